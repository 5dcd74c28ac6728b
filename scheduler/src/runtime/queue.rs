//! One thread's offers: a stack, with an entry for each call that it is inside.
//!
//! Invariant: queues are stacks (see the parent module), so every offer that is linked here is alive.
//!
//! A thief takes from the outermost offer that has work, since that is likely to last longest. It finds
//! the queue by its *mark*, which is the one way in which work is advertised. The mark is zero if the queue
//! is known to be empty, and else the signatures of its offers. Every change holds the lock and ends in
//! `publish`, so a queue with work always has a mark. Only a loop can run out without the lock, which
//! leaves a mark too many until the next visit.

use std::cell::Cell;
use std::iter;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crossbeam_utils::CachePadded;

use super::call::Wanted;
use super::lock::SpinLock;
use super::offer::{Offer, Work};
use super::parker::Parker;
use super::task_list::{Job, Task, TaskList};
use crate::sync::{AtomicBool, AtomicU64, AtomicUsize};

/// The tasks that a queue holds for thieves before `join` stops adding to them.
const RESERVE: usize = 3;
/// Part of the mark if the outermost work is tasks, or a loop that lacks part of its team.
pub(super) const READY: u64 = 4;

/// A worker owns one queue for life, any other thread for the length of a call.
#[derive(Default)]
pub(super) struct Queue {
    /// On a line of its own, since thieves poll it. The fences in `sleep` order it.
    mark: CachePadded<AtomicU64>,
    /// Likewise, or those who try the lock would slow its holder down.
    stack: CachePadded<Stack>,
    /// How many tasks are on offer. Written under the lock.
    tasks: AtomicUsize,
    /// Whether one more task would be of no use to anybody. Written under the lock.
    is_saturated: AtomicBool,
    is_borrowed: AtomicBool,
    /// For the owner, while it waits for a call.
    pub(super) parker: Arc<Parker>,
}

#[derive(Default)]
struct Stack {
    lock: SpinLock,
    innermost: Cell<Option<NonNull<Offer>>>,
    /// The offers outside this one are known to be empty. `None` if all are.
    first_open: Cell<Option<NonNull<Offer>>>,
    pushes: Cell<u64>,
}

// SAFETY: its cells and those of its offers are reached only under the lock, and their work is `Send`.
unsafe impl Sync for Stack {}
// SAFETY: likewise.
unsafe impl Send for Stack {}

impl Queue {
    pub(super) fn mark(&self) -> u64 {
        self.mark.load(Relaxed)
    }

    pub(super) fn tasks(&self) -> usize {
        self.tasks.load(Relaxed)
    }

    #[inline]
    pub(super) fn is_saturated(&self) -> bool {
        self.is_saturated.load(Relaxed)
    }

    /// Sets `is_saturated` if the queue holds its reserve and `nobody_is_idle`, and tells whether it has.
    /// A thread that becomes idle later will steal from the reserve, which ends that.
    pub(super) fn saturate_if(&self, nobody_is_idle: impl FnOnce() -> bool) -> bool {
        if self.tasks() >= RESERVE && nobody_is_idle() {
            let _locked = self.lock();
            self.is_saturated.store(self.tasks() >= RESERVE, Relaxed);
        }
        self.is_saturated()
    }

    /// Takes the queue for a call, if it is free. A lock that is held in a forked child stays held, so
    /// a queue that is locked does not count as free there.
    pub(super) fn try_borrow(&self, is_forked: bool) -> bool {
        let is_stuck = is_forked && self.stack.lock.is_locked();
        // Pairs with the `Release` in `give_back`: the last owner has popped all that it pushed.
        !is_stuck && !self.is_borrowed.load(Relaxed) && !self.is_borrowed.swap(true, Acquire)
    }

    pub(super) fn give_back(&self) {
        self.is_borrowed.store(false, Release); // Pairs with the `Acquire` in `try_borrow`.
    }

    pub(super) fn lock(&self) -> Locked<'_> {
        self.stack.lock.lock();
        Locked { queue: self }
    }

    pub(super) fn try_lock(&self) -> Option<Locked<'_>> {
        (self.stack.lock.try_lock()).then(|| Locked { queue: self })
    }
}

/// Whether a steal from an offer would pay.
type Pays<'a> = &'a mut dyn FnMut(&Offer) -> bool;

/// A queue, while this thread holds the lock. It never leaves the function that has locked.
pub(super) struct Locked<'a> {
    queue: &'a Queue,
}

impl Drop for Locked<'_> {
    fn drop(&mut self) {
        self.queue.stack.lock.unlock();
    }
}

impl Locked<'_> {
    fn get(&self, link: &Cell<Option<NonNull<Offer>>>) -> Option<&Offer> {
        // SAFETY: a linked offer is alive, and it cannot be popped while we hold the lock.
        link.get().map(|offer| unsafe { offer.as_ref() })
    }

    pub(super) fn has_no_offer(&self) -> bool {
        self.queue.stack.innermost.get().is_none()
    }

    /// Pushes an offer, and tells whether that is news, as [`Self::open`] does.
    ///
    /// # Safety
    ///
    /// This thread must own the queue. It must pop the offer before that moves or ends, and before it
    /// pops any earlier one.
    #[inline]
    pub(super) unsafe fn push(self, offer: &Offer) -> bool {
        let (stack, links, address) = (&self.queue.stack, &offer.links, Some(NonNull::from(offer)));
        links.signatures.set(offer.place.signature);
        if let Some(outer) = self.get(&stack.innermost) {
            outer.links.inner.set(address);
            (links.signatures).update(|own| own | outer.links.signatures.get());
        }
        links.outer.set(stack.innermost.replace(address));
        links.serial.set(stack.pushes.get());
        stack.pushes.update(|pushes| pushes + 1);
        !offer.left().is_empty() && self.open(offer, offer.tasks().map_or(0, TaskList::len))
    }

    /// Adds a task to an offer of tasks, and tells whether that is news.
    ///
    /// # Safety
    ///
    /// The offer must be on this queue, and the task fit for `TaskList::push`.
    pub(super) unsafe fn add(self, offer: &Offer, task: NonNull<Task>) -> bool {
        // SAFETY: guaranteed by the caller.
        unsafe { offer.tasks().expect("an offer of tasks").push(task) };
        self.open(offer, 1)
    }

    /// Notes that `offer` has new work. That is *news*, which must be announced, unless the first open offer
    /// still has work and has the same *takers*: the same root and signatures, so that the same threads want it.
    #[inline]
    fn open(&self, offer: &Offer, new_tasks: usize) -> bool {
        let first = self.get(&self.queue.stack.first_open);
        let takers = |it: &Offer| (it.place.root, it.links.signatures.get());
        let is_news = first.is_none_or(|it| it.left().is_empty() || takers(it) != takers(offer));
        if first.is_none_or(|first| offer.links.serial < first.links.serial) {
            self.queue.stack.first_open.set(Some(NonNull::from(offer)));
        }
        self.publish(self.queue.tasks() + new_tasks);
        is_news
    }

    /// Pops the innermost offer, and returns how many units or tasks were left.
    #[inline]
    pub(super) fn pop(self, offer: &Offer) -> usize {
        let (stack, address) = (&self.queue.stack, Some(NonNull::from(offer)));
        assert!(stack.innermost.replace(offer.links.outer.get()) == address);
        (stack.first_open).update(|first| first.filter(|_| first != address));
        (self.get(&stack.innermost)).inspect(|outer| outer.links.inner.set(None));
        self.publish(self.queue.tasks() - offer.tasks().map_or(0, TaskList::len));
        offer.left().len()
    }

    /// Takes the newest task of an offer on this queue.
    pub(super) fn take_newest(self, offer: &Offer) -> Option<Job> {
        let job = offer.tasks()?.pop_newest()?;
        self.refresh(self.queue.tasks() - 1);
        Some(job)
    }

    /// The outermost offer with `wanted` work.
    pub(super) fn find(&self, wanted: Wanted<'_>) -> Option<&Offer> {
        self.refresh(self.queue.tasks());
        let first = self.get(&self.queue.stack.first_open);
        iter::successors(first, |it| self.get(&it.links.inner))
            .find(|offer| !offer.left().is_empty() && wanted.matches(&offer.place))
    }

    /// Steals from the outermost offer with `wanted` work, if that `pays`.
    pub(super) fn steal(self, wanted: Wanted<'_>, pays: Pays<'_>) -> Option<Work> {
        let offer = self.find(wanted).filter(|offer| pays(offer))?;
        let tasks_left = || offer.tasks().map_or(0, TaskList::len);
        let (other_tasks, work) = (self.queue.tasks() - tasks_left(), offer.steal());
        self.refresh(other_tasks + tasks_left());
        work
    }

    /// Passes over the offers that have run out, and publishes.
    fn refresh(&self, tasks: usize) {
        let first = || self.get(&self.queue.stack.first_open);
        while let Some(empty) = first().filter(|it| it.left().is_empty()) {
            self.queue.stack.first_open.set(empty.links.inner.get());
        }
        self.publish(tasks);
    }

    /// Brings the mark and the count of `tasks` up to date.
    fn publish(&self, tasks: usize) {
        let (queue, stack) = (self.queue, &self.queue.stack);
        let open = self.get(&stack.first_open).zip(self.get(&stack.innermost));
        let mark = open.map_or(0, |(first, last)| match last.links.signatures.get() {
            all @ 1.. if first.tasks().is_some() || first.has_vacancy() => all | READY,
            all => all,
        });
        // A store that changes nothing would still take the line from those who poll it.
        if mark != queue.mark() {
            queue.mark.store(mark, Relaxed);
        }
        queue.tasks.store(tasks, Relaxed);
        if tasks < RESERVE {
            queue.is_saturated.store(false, Relaxed);
        }
    }
}
