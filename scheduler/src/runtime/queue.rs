//! One thread's work, and the right to add to it.
//!
//! Invariants: a queue has one root (see the parent module), and at most one `QueueGuard`.
//!
//! The owner pushes and pops jobs on a Chase-Lev deque without a lock. All else is under the
//! queue's lock, so a waiter can check the root and steal in one step.

use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crossbeam_utils::CachePadded;

use super::call::{Ancestry, CallRef, Signature, Wanted};
use super::job::{Batch, Injector, Job};
use super::parker::Parker;
use super::part::{Part, PartList, Shares};
use super::spin_lock::{Guard, SpinLock};
use crate::sync::{AtomicBool, AtomicU32, AtomicU64, Steal, Stealer, Worker};

/// A crossbeam deque allocates when it grows past 64 jobs, and gives that memory back late. So a
/// deque that holds this many takes no more.
pub(super) const DEQUE_LIMIT: usize = 60;

/// What a thief gets.
pub(super) enum Work {
    Job(Job),
    Part(Part),
    Tasks(Batch),
}

/// Names a period in which a queue may hold work: two flags, and a serial number.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Offer(u32);

impl Offer {
    const STANDS: u32 = 1;
    const OF_LOOP: u32 = 2;

    /// Whether the period began with part of a loop. A hint.
    pub(super) fn is_of_loop(self) -> bool {
        self.0 & Self::OF_LOOP != 0
    }
}

/// A worker owns one queue for life, any other thread for the length of a call.
#[derive(Default)]
pub(super) struct WorkQueue {
    public: CachePadded<Public>,
    private: CachePadded<Private>,
}

/// The cache lines that thieves poll.
#[derive(Default)]
#[repr(C)]
struct Public {
    /// An [`Offer`]. `registry` has the protocol, whose fences order it.
    offer: AtomicU32,
    /// Of the root and its ancestors. Written under the lock, before the work is published.
    signature: AtomicU64,
    /// Keeps the lock off the line that every push and every poll reads.
    gap: [u64; 6],
    contents: SpinLock<Contents>,
}

/// The cache lines that are left alone while nothing happens.
#[derive(Default)]
#[repr(C)]
struct Private {
    shares: Shares,
    owned: AtomicBool,
    /// Used through the guard alone.
    deque: UnsafeCell<Option<Worker<Job>>>,
    /// For the owner, while it waits for a call.
    parker: Parker,
}

// SAFETY: `deque` is the only field that is not `Sync`. It is `Send`, and is reached only through
// the one guard, which is not `Sync`.
unsafe impl Sync for Private {}

#[derive(Default)]
#[repr(C)] // What a loop needs comes first, on the lock's cache line.
pub(super) struct Contents {
    root: Option<CallRef>,
    pub(super) parts: PartList,
    stealer: Option<Stealer<Job>>,
    /// Only on a queue that a group owns, whose call is then the root.
    pub(super) injector: Injector,
}

impl WorkQueue {
    /// Takes the queue, if it is free. A free queue is empty and has no root.
    #[inline]
    pub(super) fn try_own<'a>(
        &'a self,
        index: usize,
        listing: &'a AtomicU64,
    ) -> Option<QueueGuard<'a>> {
        let owned = &self.private.owned;
        // Pairs with the `Release` in `QueueGuard::drop`: takes the deque over from its last owner.
        if owned.load(Relaxed) || owned.swap(true, Acquire) {
            return None;
        }
        let mut guard = QueueGuard {
            queue: self,
            index,
            listing,
            not_sync: PhantomData,
        };
        if guard.slot().is_none() {
            guard.replace_deque(Some(Worker::new_lifo()));
        }
        Some(guard)
    }

    #[inline]
    pub(super) fn shares(&self) -> &Shares {
        &self.private.shares
    }

    #[inline]
    pub(super) fn parker(&self) -> &Parker {
        &self.private.parker
    }

    #[inline]
    pub(super) fn signature(&self) -> Signature {
        Signature(self.public.signature.load(Relaxed))
    }

    #[inline]
    pub(super) fn is_locked(&self) -> bool {
        self.public.contents.is_locked()
    }

    #[inline]
    pub(super) fn lock(&self) -> Locked<'_> {
        Locked(self, self.public.contents.lock())
    }

    pub(super) fn try_lock(&self) -> Option<Locked<'_>> {
        Some(Locked(self, self.public.contents.try_lock()?))
    }

    /// The standing offer, if the queue may hold work.
    #[inline]
    pub(super) fn offer(&self) -> Option<Offer> {
        Some(Offer(self.public.offer.load(Relaxed))).filter(|offer| offer.0 & Offer::STANDS != 0)
    }

    /// As [`Self::offer`], if the work may be `wanted`.
    #[inline]
    pub(super) fn offer_for(&self, wanted: Wanted<'_>) -> Option<Offer> {
        (self.offer()).filter(|_| wanted.may_match(self.signature()))
    }

    #[inline]
    pub(super) fn make_offer(&self, of_loop: bool) {
        let offer = &self.public.offer;
        let serial = (offer.load(Relaxed) | Offer::STANDS | Offer::OF_LOOP).wrapping_add(1);
        offer.store(
            serial | Offer::STANDS | (u32::from(of_loop) * Offer::OF_LOOP),
            Relaxed,
        );
    }
}

/// A queue whose lock is held.
pub(super) struct Locked<'a>(&'a WorkQueue, pub(super) Guard<'a, Contents>);

impl Locked<'_> {
    /// Whether the work here is `wanted`.
    pub(super) fn admits(&self, wanted: Wanted<'_>) -> bool {
        // SAFETY: a queue's root is alive, and stays its root while we hold the lock.
        let root = self.1.root.map(|root| unsafe { root.get() });
        let descends_from = |awaited| root.is_some_and(|root| root.is_within(awaited));
        wanted.may_match(self.0.signature()) && wanted.within.is_none_or(descends_from)
    }

    /// About how many thieves could find work here. Zero only if there is none.
    pub(super) fn count(&mut self) -> usize {
        self.count_beside_deque() + self.1.stealer.as_ref().map_or(0, Stealer::len)
    }

    #[inline]
    fn count_beside_deque(&mut self) -> usize {
        self.0.shares().left() + self.1.parts.unclaimed() + self.1.injector.len()
    }

    /// Whether the deque's oldest job is the oldest work here, and so is likely to last longest.
    pub(super) fn job_comes_first(&mut self) -> bool {
        // The check is much cheaper than a failed steal, which pins an epoch.
        !self.1.parts.comes_first() && self.1.stealer.as_ref().is_some_and(|it| !it.is_empty())
    }

    /// Takes the oldest job. A choosy thief needs what it has checked to hold until then. Any other
    /// unlocks first, since a steal now and then frees garbage of crossbeam's, which can be any crate's.
    pub(super) fn steal_job(self, is_choosy: bool) -> Option<Job> {
        // A thief that loses a race backs off, as it does at a lock that is taken.
        let steal = |stealer: &Stealer<Job>| match stealer.steal() {
            Steal::Success(job) => Some(job),
            Steal::Empty | Steal::Retry => None,
        };
        if is_choosy {
            return steal(self.1.stealer.as_ref()?);
        }
        let stealer = self.1.stealer.clone();
        drop(self);
        steal(&stealer?)
    }

    /// Takes any work but a job. Of a background loop that is one unit, so the thief is soon free.
    pub(super) fn steal_other(&mut self) -> Option<Work> {
        let is_background = self.0.signature().has(Signature::BACKGROUND);
        let most = if is_background { 1 } else { u32::MAX };
        let part = (self.0.shares().take_if_any()).or_else(|| self.1.parts.steal(most));
        (part.map(Work::Part)).or_else(|| self.take_tasks().map(Work::Tasks))
    }

    pub(super) fn take_tasks(&mut self) -> Option<Batch> {
        let group = self.1.root?;
        // SAFETY: only a group adds tasks, to a queue that has its call as the root.
        unsafe { self.1.injector.take(group) }
    }

    /// Says that the queue is empty. Anybody but the owner must look again after a fence.
    #[inline]
    pub(super) fn withdraw_offer(&self) {
        let offer = &self.0.public.offer;
        offer.store(offer.load(Relaxed) & !Offer::STANDS, Relaxed);
    }
}

/// The owner's end of a queue.
pub(super) struct QueueGuard<'a> {
    pub(super) queue: &'a WorkQueue,
    pub(super) index: usize,
    /// The word that has the queue's bit in the list of `Queues`. At hand, since every push reads it.
    pub(super) listing: &'a AtomicU64,
    not_sync: PhantomData<Worker<Job>>,
}

impl QueueGuard<'_> {
    /// Whether a thief can find the queue, and sees an offer there.
    #[inline]
    pub(super) fn is_marked(&self) -> bool {
        self.queue.offer().is_some() && self.listing.load(Relaxed) & 1 << (self.index % 64) != 0
    }

    #[inline]
    fn slot(&self) -> &Option<Worker<Job>> {
        // SAFETY: this is the queue's only guard, and it writes only through `&mut self`.
        unsafe { &*self.queue.private.deque.get() }
    }

    #[inline]
    pub(super) fn deque(&self) -> &Worker<Job> {
        debug_assert!(self.slot().is_some());
        // SAFETY: `try_own` has made one, and only `free_deque` removes it, which ends the guard.
        unsafe { self.slot().as_ref().unwrap_unchecked() }
    }

    /// Gives the queue up, and frees its empty deque.
    pub(super) fn free_deque(mut self) {
        self.replace_deque(None);
    }

    #[cold]
    fn replace_deque(&mut self, deque: Option<Worker<Job>>) {
        debug_assert!(self.slot().as_ref().is_none_or(Worker::is_empty));
        let mut stealer = deque.as_ref().map(Worker::stealer);
        std::mem::swap(&mut self.queue.lock().1.stealer, &mut stealer);
        // SAFETY: this is the queue's only guard, and it is borrowed mutably.
        unsafe { *self.queue.private.deque.get() = deque };
    }

    /// Withdraws the offer if the queue is empty, and tells whether it is. It then stays so until
    /// the owner adds to it.
    #[inline]
    pub(super) fn settle(&self, locked: &mut Locked<'_>) -> bool {
        let is_empty = locked.count_beside_deque() == 0 && self.deque().is_empty();
        if is_empty {
            locked.withdraw_offer();
        }
        is_empty
    }

    /// Makes the parent in `ancestry` the root if the queue is empty, and tells whether it was.
    ///
    /// # Safety
    ///
    /// A root must stay alive until it is replaced, and be replaced by none before the guard ends.
    pub(super) unsafe fn try_set_root(&self, ancestry: &Ancestry) -> bool {
        let mut locked = self.queue.lock();
        let is_empty = self.settle(&mut locked);
        if is_empty {
            locked.1.root = ancestry.parent;
            (self.queue.public.signature).store(ancestry.signature.0, Relaxed);
        }
        is_empty
    }

    /// Changes the root of a queue that is known to be empty.
    ///
    /// # Safety
    ///
    /// As for [`Self::try_set_root`].
    pub(super) unsafe fn set_root(&self, ancestry: &Ancestry) {
        // SAFETY: guaranteed by the caller.
        if !unsafe { self.try_set_root(ancestry) } {
            // Unwinding would leave the old root dangling.
            std::process::abort();
        }
    }
}

impl Drop for QueueGuard<'_> {
    #[inline]
    fn drop(&mut self) {
        // Pairs with the `Acquire` in `try_own`.
        self.queue.private.owned.store(false, Release);
    }
}
