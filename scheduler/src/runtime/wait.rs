//! The two loops in which a thread searches, runs what it finds, and parks.
//!
//! **Trusted.** A caller frees what its thieves use as soon as `wait` returns.

use super::call::Call;
use super::context::Context;
use super::thief::Thief;
use crate::unwind::abort_on_unwind;

impl Context<'_> {
    /// Until `call` is done, runs the work of `helped`, which is `call` or an ancestor, and of its
    /// descendants. That a waiter takes nothing else is known as leapfrogging.
    pub(super) fn wait(&self, call: &Call, helped: &Call) {
        debug_assert!(call.is_within(helped));
        let is_done = || call.latch.is_open();
        let mut thief = Thief::new(self, Some(helped));
        while !is_done() {
            match thief.search(&is_done) {
                Some(work) => self.run_stolen(work, &|| ()),
                None if is_done() => return,
                None => self.registry.park_waiter(&self.guard, call, helped),
            }
        }
    }

    /// A worker's life: calls `ready` once it counts as one, then takes any work until the pool
    /// closes.
    pub(crate) fn work(&self, ready: &dyn Fn()) {
        let (registry, worker) = (self.registry, self.guard.index);
        registry.add_worker(worker);
        ready();
        let (mut thief, mut just_woken) = (Thief::new(self, None), false);
        abort_on_unwind(|| {
            while !registry.is_closing() {
                just_woken = match thief.search(&|| registry.is_closing()) {
                    Some(work) => {
                        registry.found_work(worker, just_woken);
                        // Before the report, so that the caller's next call sees it as idle.
                        self.run_stolen(work, &|| registry.idle.start_searching(worker));
                        false
                    }
                    None if registry.is_closing() => return,
                    None => registry.park_worker(worker),
                };
                if just_woken {
                    thief.pacing.woke();
                }
            }
        });
    }
}
