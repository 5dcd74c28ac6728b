//! The loop in which a caller searches, runs what it finds, and parks.
//!
//! **Trusted.** A caller frees what its thieves use as soon as its wait returns.

use std::cell::Cell;

use super::call::Call;
use super::context::Context;
use super::member::Member;
use super::outside::Reach;
use super::registry::Registry;
use super::thief::Thief;

impl Context<'_> {
    /// Until `call` is done, runs the work of `helped`, which is `call` or an ancestor, and of its
    /// descendants. That a waiter takes nothing else is known as leapfrogging.
    #[inline]
    pub(super) fn wait(&self, call: &Call, helped: &Call) {
        if !call.is_done() {
            self.wait_until(&|| call.is_done(), helped);
        }
    }

    /// As [`Self::wait`], for any condition. Whoever makes it true must notify this queue's parker.
    pub(super) fn wait_until(&self, is_done: &dyn Fn() -> bool, helped: &Call) {
        let mut thief = Thief::waiter(self, helped);
        while !is_done() {
            match thief.search(is_done) {
                Some(work) => self.run_stolen(work, &|| (), &|| ()),
                None if is_done() => return,
                None => Member::with(|member| match member {
                    Some((home, index)) => self.park_as_member(home, index, is_done, helped),
                    None => self.registry.park_waiter(self.queue, helped, is_done),
                }),
            }
            thief.restart();
        }
    }

    /// Parks, or runs the outside work of `home` that no other thread can.
    fn park_as_member(
        &self,
        home: &Registry,
        index: usize,
        is_done: &dyn Fn() -> bool,
        helped: &Call,
    ) {
        let needed_for = Cell::new(None);
        let is_needed = || {
            let has_work = |reach| home.has_outside_work(Some(index), reach);
            if has_work(Reach::Pinned) {
                needed_for.set(Some(Reach::Pinned));
            } else if has_work(Reach::All) && !home.find_free_thread() {
                needed_for.set(Some(Reach::All));
            }
            needed_for.get().is_some()
        };
        home.waiting_members
            .while_listed(helped, &self.queue.parker, || {
                (self.registry).park_waiter(self.queue, helped, &|| is_done() || is_needed());
            });
        if let (Some(reach), Some(outside)) = (needed_for.get(), home.outside()) {
            outside.run(reach, &mut || ());
        }
    }
}
