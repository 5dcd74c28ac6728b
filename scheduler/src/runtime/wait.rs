//! The loop in which a caller searches, runs what it finds, and parks.
//!
//! **Trusted.** A caller frees what its thieves use as soon as its wait returns.

use super::call::{Call, Wanted};
use super::context::Context;
use super::member::Member;
use super::outside::Reach;
use super::thief::Thief;

impl Context<'_> {
    /// Until `call` is done, runs the work of `helped`, which is `call` or an ancestor, and of its
    /// descendants. That a waiter takes nothing else is known as leapfrogging.
    pub(super) fn wait(&self, call: &Call, helped: &Call) {
        if !call.is_done() {
            self.wait_until(&|| call.is_done(), helped);
        }
    }

    /// As [`Self::wait`], for any condition. Whoever makes it true must then wake this thread.
    pub(super) fn wait_until(&self, is_done: &dyn Fn() -> bool, helped: &Call) {
        let mut thief = Thief::new(self, Wanted::Within(helped), None);
        while !is_done() {
            match thief.search(is_done) {
                Some(work) => self.run_stolen(work, &|| (), &|| ()),
                None if is_done() => return,
                None => self.park(is_done, helped),
            }
            thief.restart();
        }
    }

    /// Parks. But a member of a pool runs that pool's outside work, if no other thread can.
    fn park(&self, is_done: &dyn Fn() -> bool, helped: &Call) {
        let park =
            |is_needed: &dyn Fn() -> bool| self.registry.park_waiter(self.queue, helped, is_needed);
        Member::with(|member| {
            let Some((home, index)) = member else {
                return park(is_done);
            };
            let has_work = |reach| home.has_outside_work(Some(index), reach);
            let needed_for = || match has_work(Reach::Pinned) {
                true => Some(Reach::Pinned),
                false => (has_work(Reach::All) && !home.find_free_thread()).then_some(Reach::All),
            };
            let is_needed = || is_done() || needed_for().is_some();
            (home.waiting_members).while_listed(helped, &self.queue.parker, || park(&is_needed));
            if !is_done()
                && let Some((reach, outside)) = needed_for().zip(home.outside())
            {
                outside.run(reach, &mut || ());
            }
        });
    }
}
