//! The loop in which a caller searches, runs what it finds, and parks.
//!
//! **Trusted.** A caller frees what its thieves use as soon as its wait returns.

use super::call::Call;
use super::context::Context;
use super::guest::{Awaited, Doing};
use super::thief::Thief;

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
        let mut thief = Thief::new(self, wanted).errands_first(is_guest);
        while !is_done() {
            match thief.search(&|| is_needed(searching)) {
                Some(work) => self.run_stolen(work, &|| ()),
                None if is_done() => {}
                None if self.run_errand(parking) => {
                    // An errand ends a search before it starts, and more may come for ever.
                    if is_guest && let Some(work) = thief.look_once() {
                        self.run_stolen(work, &|| ());
                    }
                }
                None => (self.registry).park_waiter(&self.guard, wanted, &|| is_needed(parking)),
            }
        }
    }
}
