//! A deque, and the right to push on it.
//!
//! Invariants: a lane has one root (see the parent module), and at most one `Lease` at a time.

use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr};

use crossbeam_deque::{Steal, Stealer, Worker};
use crossbeam_utils::CachePadded;

use super::call::{Call, CallRef, Job};
use super::sleep::{Bed, Published};
use crate::sync::unpoisoned;

/// A worker leases one lane for life, any other thread for the length of a call.
pub(super) struct Lane {
    stealer: Stealer<Job>,
    /// Used by the lease's holder alone.
    deque: UnsafeCell<Worker<Job>>,
    leased: CachePadded<AtomicBool>,
    /// Written by the lease's holder. A waiter keeps it locked while it steals.
    root: CachePadded<Mutex<Option<CallRef>>>,
    /// Where the lease's holder sleeps while it waits for a call.
    bed: CachePadded<Bed>,
    /// The call whose work would wake that sleeper, or null. Only compared, and written by the
    /// lease's holder. Ordered by the sleep protocol's fences.
    asleep_for: CachePadded<AtomicPtr<Call>>,
}

// SAFETY: `deque` is the only field that is not `Sync`. It is `Send`, and is reached only through
// the one lease, which is not `Sync`.
unsafe impl Sync for Lane {}

impl Default for Lane {
    fn default() -> Self {
        let deque = Worker::new_lifo();
        Self {
            stealer: deque.stealer(),
            deque: UnsafeCell::new(deque),
            leased: CachePadded::default(),
            root: CachePadded::default(),
            bed: CachePadded::default(),
            asleep_for: CachePadded::default(),
        }
    }
}

impl Lane {
    /// The lease, if nobody has it. A free lane is empty and has no root.
    #[inline]
    pub(super) fn try_lease(&self, index: usize) -> Option<Lease<'_>> {
        // Pairs with the `Release` in `Lease::drop`: takes the deque over from its last user.
        let won = !self.leased.load(Relaxed) && !self.leased.swap(true, Acquire);
        won.then(|| Lease {
            lane: self,
            index,
            not_sync: PhantomData,
        })
    }

    /// Whether there is a job here for a thread that waits for `awaited`, or for nothing.
    pub(super) fn has_work_for(&self, awaited: Option<&Call>) -> bool {
        self.if_allowed(awaited, || Some(())).is_some()
    }

    /// Takes the oldest job, if a thread that waits for `awaited` may run it.
    #[inline]
    pub(super) fn steal_for(&self, awaited: Option<&Call>) -> Option<Job> {
        self.if_allowed(awaited, || self.steal())
    }

    #[inline]
    fn if_allowed<R>(&self, awaited: Option<&Call>, act: impl FnOnce() -> Option<R>) -> Option<R> {
        // Much cheaper than a failed steal, which pins an epoch.
        if self.stealer.is_empty() {
            return None;
        }
        let Some(awaited) = awaited else { return act() };
        let root = unpoisoned(self.root.lock());
        // SAFETY: a lane's root is alive, and stays its root while we hold the lock.
        let related = unsafe { CallRef::lineage(*root) }.any(|call| ptr::eq(call, awaited));
        if related { act() } else { None }
    }

    /// Wakes the lease's holder if it sleeps until there is work from `call`.
    pub(super) fn wake_for(&self, call: &Call, published: Published) {
        if ptr::eq(self.asleep_for.load(Relaxed), call) {
            self.bed.wake_one(published);
        }
    }

    fn steal(&self) -> Option<Job> {
        loop {
            match self.stealer.steal() {
                Steal::Success(job) => return Some(job),
                Steal::Empty => return None,
                Steal::Retry => {}
            }
        }
    }
}

/// A thread's first steal allocates its epoch record. This gets that over with.
pub(super) fn prepare_to_steal() {
    let _ = Worker::<()>::new_lifo().stealer().steal();
}

/// The owner's end of a lane.
pub(super) struct Lease<'a> {
    lane: &'a Lane,
    pub(super) index: usize,
    not_sync: PhantomData<Worker<Job>>,
}

impl<'a> Lease<'a> {
    #[inline]
    pub(super) fn deque(&self) -> &Worker<Job> {
        // SAFETY: this is the lane's only lease, and nothing makes a `&mut` to the deque.
        unsafe { &*self.lane.deque.get() }
    }

    #[inline]
    pub(super) fn bed(&self) -> &'a Bed {
        &self.lane.bed
    }

    /// Sleeps until there is work from `call` or a latch of this lane opens, unless `stay_up`.
    pub(super) fn sleep_for(&self, call: &Call, stay_up: impl FnOnce() -> bool) {
        call.sleepers.fetch_add(1, Relaxed);
        self.lane
            .asleep_for
            .store(ptr::from_ref(call).cast_mut(), Relaxed);
        self.lane.bed.sleep_unless(stay_up);
        self.lane.asleep_for.store(ptr::null_mut(), Relaxed);
        call.sleepers.fetch_sub(1, Relaxed);
    }

    /// # Safety
    ///
    /// The deque must be empty. `root` must stay alive until it is replaced, and must be replaced
    /// by `None` before the lease ends.
    pub(super) unsafe fn set_root(&self, root: Option<CallRef>) {
        debug_assert!(self.deque().is_empty());
        *unpoisoned(self.lane.root.lock()) = root;
    }
}

impl Drop for Lease<'_> {
    #[inline]
    fn drop(&mut self) {
        self.lane.leased.store(false, Release); // Pairs with the `Acquire` in `try_lease`.
    }
}
