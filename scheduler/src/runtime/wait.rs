//! The loop in which a caller searches, runs what it finds, and parks.
//!
//! **Trusted.** A caller frees what its thieves use as soon as its wait returns.

use super::call::{Call, Wanted};
use super::context::Context;
use super::guest::{Awaited, Doing, PATIENCE};
use super::thief::Thief;
use crate::sync::Instant;

impl Context<'_> {
    /// Until `call` is done, runs the work of `helped`, which is `call` or an ancestor, and of its
    /// descendants. That a waiter takes nothing else is known as leapfrogging.
    pub(super) fn wait(&self, call: &Call, helped: &Call) {
        debug_assert!(call.is_within(helped));
        self.wait_until(&|| call.latch.is_open(), helped, false);
    }

    /// As [`Self::wait`], for any condition. Whoever makes it true must notify this queue's parker.
    pub(super) fn wait_until(&self, is_done: &dyn Fn() -> bool, helped: &Call, is_guest: bool) {
        let (searching, parking) = match Doing::Waiting(Awaited(helped)) {
            _ if is_guest => (Doing::Searching, Doing::Parking),
            waiting => (waiting, waiting),
        };
        let is_needed = |doing| is_done() || self.has_errand(doing);
        let wanted = self.wants(Some(helped));
        let mut thief = Thief::new(self, wanted);
        let mut stalled_since = None;
        while !is_done() {
            match thief.search(&|| is_needed(searching)) {
                Some(work) => self.run_stolen(work, &|| ()),
                None if is_done() || self.run_errand(parking) => {}
                None => self.park(wanted, &|| is_needed(parking), &mut stalled_since),
            }
        }
    }

    /// Parks a waiter. If it is leaving errands standing, it parks for a while only, and runs one once
    /// it has been [stalled](Doing::Stalled) for too long.
    fn park(&self, wanted: Wanted<'_>, is_needed: &dyn Fn() -> bool, since: &mut Option<Instant>) {
        let is_stalled = self.has_errand(Doing::Stalled);
        *since = is_stalled.then(|| since.unwrap_or_else(Instant::now));
        let limit = since.map(|it| PATIENCE.saturating_sub(Instant::now().duration_since(it)));
        if limit.is_some_and(|it| it.is_zero()) {
            self.run_errand(Doing::Stalled);
        } else {
            let is_needed = || is_needed() || !is_stalled && self.has_errand(Doing::Stalled);
            (self.registry).park_waiter(&self.guard, wanted, &is_needed, limit);
        }
    }
}
