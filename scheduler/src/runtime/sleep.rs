//! The sleep protocol: who is woken for what.
//!
//! # Why no wake-up is lost
//!
//! Every step below is *the handshake* that `parker` explains: each of two threads writes, fences, and
//! then reads what the other writes, so at least one of them sees the other.
//!
//! **Workers** can all take the same work, so one that is up is enough. A worker without work is *parked* or
//! *searching*, and it counts as searching from the moment that another thread decides to wake it. Work shows
//! by its queue's *mark*, a word that is zero only if the queue is empty. The protocol keeps this true:
//!
//! > While there is work and a worker is parked, some worker is searching.
//!
//! Only three things could make it false, and whoever does one of them checks it afterwards:
//!
//! | who | writes | fences, and reads | and then |
//! |---|---|---|---|
//! | `announce`: adds work | the queue's mark | whether all idle workers are parked | wakes one |
//! | `stop_searching`: has found work | leaves the searchers | the same, and whether work is left | wakes one |
//! | `park_worker`: has found none | moves to the parked | the same, and whether there is work | stays up |
//!
//! Suppose that two of them race. The one whose fence comes second sees both writes. For example, a pusher
//! sees a searcher and wakes nobody, just as that searcher parks. Then the pusher's fence came first, so
//! the searcher sees the mark, and stays up. Or the last two searchers park at once. Then the second sees
//! that no searcher is left, and it is the one to look for work. That look is `has_work`, which unlike a
//! search waits for each lock, and so misses nothing.
//!
//! A searcher may pass work over for a while, but it takes any that stands still (see `thief`). Then it
//! stops searching, and so wakes the next worker if there is more. That chain is why one announcement is
//! enough for a loop that needs every thread.
//!
//! **Waiters** cannot stand in for each other, since each takes only work that descends from its own
//! call. One lists itself, fences, and looks at its latch and for such work. Whoever brings the latch to
//! zero fences and wakes it. Whoever announces work fences and wakes every listed waiter among its ancestors.
//!
//! **A push is not announced** if an older offer on the same queue still has work, which the same threads want
//! (see `Locked::open`). Take a worker or a waiter that wants both, and parks on the strength of having found
//! none. It has held that queue's lock, or seen no mark. If it looked before the older offer was there, that
//! one's announcement has dealt with it. If it looked later, it found the older offer empty, and so does a
//! pusher who takes the lock after it. A pusher who took the lock before it has left it the new work to find.
//!
//! **Detached tasks** are announced to the workers as offers are, and their queue is their mark. A thread that
//! waits for such a task's result is a waiter, listed under the task's call. In place of a latch it looks at the
//! task's `is_finished`, and whoever sets that fences and wakes it.
//!
//! **Outside work** (see `outside`) is no part of `has_work`. Each worker asks the source by itself, as it
//! parks. An announcement fences, and then relies on an idle worker if there is one, or else on the source's
//! spare thread, or else wakes all members that wait. A member may have parked because a worker was idle. That
//! is safe, since a worker that turns to any work announces the outside work again, in `stop_searching`.
//!
//! Invitations and `wake_more` only make workers come sooner. Nothing here relies on them.
//!
//! # Why waiting cannot deadlock
//!
//! A thread waits only for work that started after its own did, and whatever it piles on its stack
//! meanwhile started later still. So the work that started last is never waiting, and can go on. A wait for a
//! detached task is the exception, since that task may be older. Tasks that wait for each other's results in a
//! circle deadlock, as threads would.

use std::sync::atomic::Ordering::{AcqRel, Relaxed, Release, SeqCst};

use super::call::{Ancestry, Call, CallRef, Wanted};
use super::outside::{OutsideWork, Reach};
use super::queue::Queue;
use super::registry::Registry;
use crate::sync::fence;
use crate::timeline;

impl Registry {
    /// Makes sure that news of work in this `place` and on this `queue` is noticed. While nobody is parked, this is a fence
    /// and two loads.
    pub(super) fn announce(&self, place: &Ancestry, queue: usize) {
        fence(SeqCst); // The handshakes with all who park or stop searching.
        self.keep_one_searching(queue);
        let is_ancestor = |call| place.lineage().any(|it| CallRef::new(it) == call);
        self.waiters.wake(place.signature, is_ancestor);
    }

    /// Makes sure that the outside work which was just added is noticed.
    pub fn announce_outside_work(&self) {
        fence(SeqCst); // The handshakes with all who park or stop searching.
        if !self.find_free_thread() {
            self.waiting_members.wake(u64::MAX, |_| true);
        }
    }

    /// Sees to it that a free thread looks for outside work, and tells whether there is one.
    pub(super) fn find_free_thread(&self) -> bool {
        if self.idle.any() {
            self.keep_one_searching(0);
            return true;
        }
        self.outside().is_some_and(OutsideWork::wake_spare)
    }

    /// About how many workers have nothing to do.
    pub(crate) fn idle_workers(&self) -> usize {
        self.idle.searching.count(usize::MAX) + self.idle.parked.count(usize::MAX)
    }

    /// Whether new work would have to wake a worker to get any help.
    pub(crate) fn needs_wake_up(&self) -> bool {
        self.idle.are_all_parked(0)
    }

    fn keep_one_searching(&self, near: usize) {
        if self.idle.are_all_parked(near) {
            self.idle.wake_one();
        }
    }

    pub(super) fn start_searching(&self, index: usize) {
        self.idle.set_open(index, true);
        self.idle.searching.insert(index);
    }

    /// Ends a worker's search. If it was the last searcher, others have relied on it, so it finds a
    /// successor for the work that is left.
    pub(super) fn stop_searching(&self, index: usize) {
        self.idle.set_open(index, false);
        self.idle.searching.remove(index);
        fence(SeqCst); // The handshake with `announce`, and with another that leaves the searchers.
        if self.idle.are_all_parked(index) && self.has_work(Wanted::Any) {
            self.idle.wake_one();
        }
        if self.has_outside_work(None, Reach::All) {
            self.announce_outside_work();
        }
    }

    /// Parks a searching worker until there is work, or it is woken since it `is_needed`. Tells whether
    /// another thread woke it.
    pub(super) fn park_worker(&self, index: usize, is_needed: &dyn Fn() -> bool) -> bool {
        let _span = timeline::sleep_span();
        self.idle.park_unless(index, || {
            fence(SeqCst); // The handshakes with `announce`, `wake` and `wake_all`, and with another worker.
            is_needed() || self.idle.searching.is_empty() && self.has_work(Wanted::Any)
        })
    }

    /// Parks the owner of `queue` until there is work of `call`, or it is woken since it `is_needed`. May
    /// return sooner.
    pub(super) fn park_waiter(&self, queue: &Queue, call: &Call, is_needed: &dyn Fn() -> bool) {
        let _span = timeline::sleep_span();
        let park =
            || (queue.parker).park_unless(&|| is_needed() || self.has_work(Wanted::Within(call)));
        self.waiters.while_listed(call, &queue.parker, park);
    }

    /// Whether there is `wanted` work. Detached tasks count unless it is for a waiter.
    pub(super) fn has_work(&self, wanted: Wanted<'_>) -> bool {
        let offers =
            |queue: &Queue| wanted.may_match(queue.mark()) && queue.lock().find(wanted).is_some();
        let takes_tasks = wanted.matches(&Ancestry::TOP_LEVEL);
        takes_tasks && !self.tasks.is_empty() || self.queues.iter().any(offers)
    }

    /// Makes the worker at `index` ask whether it is needed.
    pub fn wake(&self, index: usize) {
        fence(SeqCst); // The handshake with `park_worker`.
        self.idle.wake(index);
    }

    /// Makes every worker, and every member that waits, ask whether it is needed.
    pub fn wake_all(&self) {
        fence(SeqCst); // The handshakes with `park_worker` and `park_waiter`.
        (0..=self.settings.threads).for_each(|index| _ = self.idle.wake(index));
        self.waiting_members.wake(u64::MAX, |_| true);
    }

    /// Has `count` more workers woken. A wake-up takes the waker microseconds, so each that is up helps with
    /// the rest. Unless it is `urgent`, they are all left to those who next run out of work.
    pub(super) fn wake_more(&self, count: usize, urgent: bool) {
        if !self.idle.parked.is_empty() {
            self.to_wake.fetch_max(count, Relaxed);
            urgent.then(|| self.help_to_wake());
        }
    }

    pub(super) fn help_to_wake(&self) {
        let one_fewer = |count: usize| count.checked_sub(1);
        while (self.to_wake.fetch_update(Relaxed, Relaxed, one_fewer)).is_ok() {
            self.idle.wake_one();
        }
    }

    /// Gives up a hold. The last one tells the pool's threads to return.
    pub fn release(&self) {
        // These updates pair with each other, and the store with `is_closed`. So all that the holders did
        // happens-before the end of the pool's threads.
        if self.holds.fetch_sub(1, AcqRel) == 1 {
            self.is_closed.store(true, Release);
            self.wake_all();
            // This drains the queue, since all that are left were taken elsewhere. Each keeps the registry alive.
            self.tasks.pop();
            self.runners.iter().for_each(|it| it.close());
        }
    }
}
