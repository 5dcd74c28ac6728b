//! The loop in which a caller searches, runs what it finds, and parks.
//!
//! **Trusted.** A caller frees what its thieves use as soon as its wait returns.

use std::cell::Cell;
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;

use super::call::{Call, Wanted};
use super::context::Context;
use super::member::Member;
use super::outside::Reach;
use super::registry::Registry;
use super::thief::Thief;
use crate::sync::unpoisoned;

impl Context<'_> {
    /// Until `call` is done, runs the work of `helped`, which is `call` or an ancestor, and of its
    /// descendants. That a waiter takes nothing else is known as leapfrogging.
    pub(super) fn wait(&self, call: &Call, helped: &Call) {
        debug_assert!(call.is_within(helped));
        self.wait_until(&|| call.latch.is_open(), helped);
    }

    /// As [`Self::wait`], for any condition. Whoever makes it true must notify this queue's parker.
    pub(super) fn wait_until(&self, is_done: &dyn Fn() -> bool, helped: &Call) {
        let mut thief = Thief::new(self, Wanted::within(helped));
        while !is_done() {
            match thief.search(is_done) {
                Some(work) => self.run_stolen(work, &|| ()),
                None if is_done() => {}
                None => Member::with(|member| match member {
                    Some((home, index)) => self.park_as_member(home, index, is_done, helped),
                    None => self.registry.park_waiter(&self.guard, helped, is_done),
                }),
            }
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
        let needed = Cell::new(None);
        let is_needed = || {
            let has_work = |reach| home.has_outside_work(Some(index), reach);
            if has_work(Reach::Pinned) {
                needed.set(Some(Reach::Pinned));
            } else if has_work(Reach::All) && !home.find_free_worker() {
                needed.set(Some(Reach::All));
            }
            needed.get().is_some()
        };
        let mut members = unpoisoned(home.parked_members.lock());
        members.push((self.registry.share(), self.guard.index));
        home.has_parked_members.store(true, Relaxed);
        drop(members);
        (self.registry).park_waiter(&self.guard, helped, &|| is_done() || is_needed());
        let mut members = unpoisoned(home.parked_members.lock());
        members.retain(|it| !ptr::eq(&*it.0, self.registry) || it.1 != self.guard.index);
        home.has_parked_members.store(!members.is_empty(), Relaxed);
        drop(members);
        if let (Some(reach), Some(outside)) = (needed.get(), home.outside()) {
            outside.run(reach, &mut || ());
        }
    }
}
