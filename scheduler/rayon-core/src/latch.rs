//! A count of unfinished jobs that one thread waits on.
//!
//! Invariant: the waiter may free the latch as soon as it is open. So the job that opens it takes the
//! waiter's address out first, and does not touch the latch again.

use std::cell::Cell;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use scheduler::__interop::{Parker, Registry};

use crate::sync::{AtomicBool, AtomicUsize};

/// Where a latch's waiter sleeps.
pub(crate) enum Waiter {
    /// At this index of the pool that runs the jobs.
    SamePool(usize),
    /// At this index of another pool.
    OtherPool(Arc<Registry>, usize),
    /// In no pool.
    Outside(Arc<Parker>),
}

impl Waiter {
    /// `registry` is that of the pool which ran the jobs.
    pub(crate) fn wake(self, registry: &Registry) {
        match self {
            Self::SamePool(index) => registry.wake(index),
            Self::OtherPool(other, index) => other.wake(index),
            Self::Outside(parker) => parker.notify(),
        }
    }
}

pub(crate) struct Latch {
    pending: AtomicUsize,
    is_open: AtomicBool,
    /// Written by the holder of a count, and read by whoever lowers the count to zero.
    waiter: Cell<Option<Waiter>>,
}

// SAFETY: the count orders the accesses to `waiter`, and a `Waiter` is `Send`.
unsafe impl Sync for Latch {}

impl Latch {
    /// A latch with a count of one.
    #[inline]
    pub(crate) fn new(waiter: Option<Waiter>) -> Self {
        Self {
            pending: AtomicUsize::new(1),
            is_open: AtomicBool::new(false),
            waiter: Cell::new(waiter),
        }
    }

    /// Counts one more job. Only the holder of a count may, so nothing needs ordering.
    #[inline]
    pub(crate) fn count_up(&self) {
        self.pending.fetch_add(1, Relaxed);
    }

    #[inline]
    pub(crate) fn is_open(&self) -> bool {
        self.is_open.load(Acquire) // Pairs with the `Release` in `count_down`.
    }

    /// Gives up the first count, and says where this thread will wait for the others.
    ///
    /// # Safety
    ///
    /// This thread must have made the latch, and still hold that count.
    pub(crate) unsafe fn start_waiting(&self, waiter: Waiter) {
        self.waiter.set(Some(waiter));
        // SAFETY: guaranteed by the caller. If it was the last count, nobody sleeps yet.
        drop(unsafe { Self::count_down(NonNull::from(self)) });
    }

    /// Gives up a count. If it was the last, returns the waiter, whom the caller must wake.
    ///
    /// # Safety
    ///
    /// The caller must hold a count.
    #[inline]
    pub(crate) unsafe fn count_down(this: NonNull<Self>) -> Option<Waiter> {
        let this = this.as_ptr();
        // SAFETY: the latch lives until it is open. After a count that was not the last, it is not used.
        unsafe {
            // These updates pair with each other: every job happens-before the last one's report.
            if (*this).pending.fetch_sub(1, AcqRel) > 1 {
                return None;
            }
            let waiter = (*this).waiter.take();
            (*this).is_open.store(true, Release); // Pairs with the `Acquire` in `is_open`.
            waiter
        }
    }
}
