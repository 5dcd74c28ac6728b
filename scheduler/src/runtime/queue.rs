//! One thread's offers: a stack, with an entry for each call that it is inside.
//!
//! Invariant: queues are stacks (see the parent module), so every offer that is linked here is alive.
//!
//! A thief takes from the outermost offer that has work, since that is likely to last longest. It finds
//! the queue by its *mark*, which is the one way in which work is advertised: zero if the queue is known
//! to be empty, and else the signatures of its offers, with `READY` if it has tasks or a loop that
//! lacks part of its team. Every change holds the lock and ends in `publish`,
//! so a queue with work always has a mark. Only a loop can run out without the lock, which leaves a mark
//! too many until the next visit.

use std::iter;
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crossbeam_utils::CachePadded;

use super::call::{READY, Wanted};
use super::lock::{Guard, SpinLock};
use super::offer::{Offer, Work};
use super::parker::Parker;
use super::task_list::{Job, Task};
use crate::sync::{AtomicBool, AtomicU64, AtomicUsize};

/// The tasks that a queue holds for thieves before `join` stops adding to them.
const RESERVE: usize = 3;

/// A worker owns one queue for life, any other thread for the length of a call.
#[derive(Default)]
pub(super) struct Queue {
    /// On a line of its own, since thieves poll it. The fences in `sleep` order it.
    mark: CachePadded<AtomicU64>,
    /// Likewise, or those who try the lock would slow its holder down.
    stack: CachePadded<SpinLock<Stack>>,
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
    innermost: Option<NonNull<Offer>>,
    /// The offers outside this one are known to be empty. `None` if all are.
    first_open: Option<NonNull<Offer>>,
    pushes: u64,
}

// SAFETY: the offers are alive, their cells are reached only under the lock, and their work is `Send`.
unsafe impl Send for Stack {}

impl Queue {
    #[inline]
    pub(super) fn mark(&self) -> u64 {
        self.mark.load(Relaxed)
    }

    #[inline]
    pub(super) fn tasks(&self) -> usize {
        self.tasks.load(Relaxed)
    }

    #[inline]
    pub(super) fn is_saturated(&self) -> bool {
        self.is_saturated.load(Relaxed)
    }

    /// Sets `is_saturated` if the queue holds its reserve and `nobody_is_idle`, and tells whether it has.
    /// A thread that becomes idle later will steal from the reserve, which ends that.
    #[inline]
    pub(super) fn saturate_if(&self, nobody_is_idle: impl FnOnce() -> bool) -> bool {
        self.tasks() >= RESERVE && nobody_is_idle() && {
            let _locked = self.lock();
            self.is_saturated.store(self.tasks() >= RESERVE, Relaxed);
            self.is_saturated()
        }
    }

    /// Takes the queue for a call, if it is free. A lock that is held in a forked child stays held, so
    /// a queue that is locked does not count as free there.
    #[inline]
    pub(super) fn try_borrow(&self, is_forked: bool) -> bool {
        let is_unusable = self.is_borrowed.load(Relaxed) || is_forked && self.stack.is_locked();
        // Pairs with the `Release` in `give_back`: the last owner has popped all that it pushed.
        !is_unusable && !self.is_borrowed.swap(true, Acquire)
    }

    #[inline]
    pub(super) fn give_back(&self) {
        self.is_borrowed.store(false, Release); // Pairs with the `Acquire` in `try_borrow`.
    }

    #[inline]
    pub(super) fn lock(&self) -> Locked<'_> {
        let stack = self.stack.lock();
        Locked { queue: self, stack }
    }

    pub(super) fn try_lock(&self) -> Option<Locked<'_>> {
        let stack = self.stack.try_lock()?;
        Some(Locked { queue: self, stack })
    }
}

/// A queue whose lock is held.
pub(super) struct Locked<'a> {
    queue: &'a Queue,
    stack: Guard<'a, Stack>,
}

impl Locked<'_> {
    #[inline]
    fn get(&self, link: Option<NonNull<Offer>>) -> Option<&Offer> {
        // SAFETY: a linked offer is alive, and it cannot be popped while we hold the lock.
        link.map(|offer| unsafe { offer.as_ref() })
    }

    pub(super) fn has_no_offer(&self) -> bool {
        self.stack.innermost.is_none()
    }

    /// Pushes an offer, and tells whether that is news, as [`Self::open`] does.
    ///
    /// # Safety
    ///
    /// This thread must own the queue. It must pop the offer before that moves or ends, and before it
    /// pops any earlier one.
    #[inline]
    pub(super) unsafe fn push(&mut self, offer: &Offer) -> bool {
        let (outer, address) = (self.get(self.stack.innermost), Some(NonNull::from(offer)));
        outer.inspect(|outer| outer.inner.set(address));
        let outer_signatures = outer.map_or(0, |outer| outer.signatures.get());
        offer
            .signatures
            .set(outer_signatures | offer.place.signature);
        offer.outer.set(self.stack.innermost);
        self.stack.innermost = address;
        self.stack.pushes += 1;
        offer.serial.set(self.stack.pushes);
        !offer.left().is_empty() && self.open(offer, offer.tasks().map_or(0, |it| it.len()))
    }

    /// Adds a task to an offer of tasks, and tells whether that is news.
    ///
    /// # Safety
    ///
    /// The offer must be on this queue, and the task fit for `TaskList::push`.
    #[inline]
    pub(super) unsafe fn add(&mut self, offer: &Offer, task: NonNull<Task>) -> bool {
        // SAFETY: guaranteed by the caller.
        unsafe { offer.tasks().expect("an offer of tasks").push(task) };
        self.open(offer, 1)
    }

    /// Notes that `offer` has new work. That is *news*, which must be announced, unless the queue has been
    /// advertising work of the same root. Whoever could take the new work could take that too, and so is
    /// not asleep, or has left it to a thread that is awake.
    #[inline]
    fn open(&mut self, offer: &Offer, new_tasks: usize) -> bool {
        let first = self.get(self.stack.first_open);
        let is_news = first.is_none_or(|first| {
            !first.place.has_same_root(&offer.place)
                || offer.signatures.get() != first.signatures.get()
        });
        if first.is_none_or(|first| offer.serial < first.serial) {
            self.stack.first_open = Some(NonNull::from(offer));
        }
        self.publish(self.queue.tasks() + new_tasks);
        is_news
    }

    /// Pops the innermost offer, and returns how many units or tasks were left.
    #[inline]
    pub(super) fn pop(&mut self, offer: &Offer) -> usize {
        assert!(
            self.get(self.stack.innermost)
                .is_some_and(|it| ptr::eq(it, offer))
        );
        if self.stack.first_open == self.stack.innermost {
            self.stack.first_open = None;
        }
        self.stack.innermost = offer.outer.get();
        (self.get(offer.outer.get())).inspect(|outer| outer.inner.set(None));
        self.publish(self.queue.tasks() - offer.tasks().map_or(0, |it| it.len()));
        offer.left().len()
    }

    /// Takes the newest task of an offer on this queue.
    #[inline]
    pub(super) fn take_newest(&mut self, offer: &Offer) -> Option<Job> {
        let job = offer.tasks()?.pop_newest()?;
        self.refresh(self.queue.tasks() - 1);
        Some(job)
    }

    /// The outermost offer with `wanted` work.
    pub(super) fn find(&mut self, wanted: Wanted<'_>) -> Option<&Offer> {
        self.refresh(self.queue.tasks());
        iter::successors(self.get(self.stack.first_open), |it| {
            self.get(it.inner.get())
        })
        .find(|offer| !offer.left().is_empty() && wanted.matches(&offer.place))
    }

    /// Steals from the outermost offer with `wanted` work, if that `is_worth` it.
    pub(super) fn steal(
        &mut self,
        wanted: Wanted<'_>,
        is_worth: impl FnOnce(&Offer) -> bool,
    ) -> Option<Work> {
        let offer = self.find(wanted)?;
        let work = is_worth(offer).then(|| offer.steal())??;
        self.refresh(match &work {
            Work::Part(_) => self.queue.tasks(),
            Work::Tasks(_, list) => self.queue.tasks() - list.len(),
        });
        Some(work)
    }

    /// Passes over the offers that have run out, and publishes.
    #[inline]
    fn refresh(&mut self, tasks: usize) {
        while let Some(first) = self.get(self.stack.first_open)
            && first.left().is_empty()
        {
            self.stack.first_open = first.inner.get();
        }
        self.publish(tasks);
    }

    /// Brings the mark and the count of `tasks` up to date.
    #[inline]
    fn publish(&mut self, tasks: usize) {
        let open = self
            .get(self.stack.first_open)
            .zip(self.get(self.stack.innermost));
        let mark = open.map_or(0, |(first, last)| match last.signatures.get() {
            signatures @ 1.. if first.tasks().is_some() || first.has_vacancy() => {
                signatures | READY
            }
            signatures => signatures,
        });
        // A store that changes nothing would still take the line from those who poll it.
        if mark != self.queue.mark() {
            self.queue.mark.store(mark, Relaxed);
        }
        self.queue.tasks.store(tasks, Relaxed);
        if tasks < RESERVE {
            self.queue.is_saturated.store(false, Relaxed);
        }
    }
}
