//! A count of unfinished jobs that one thread waits on.
//!
//! Invariant: the waiter may free the latch as soon as the count is zero, so whoever lowers the
//! count does not touch the latch again. The waiter's bed belongs to the pool and stays.

use std::ptr::NonNull;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::sleep::{Bed, Published};
use crate::sync::AtomicUsize;

pub(crate) struct Latch {
    pending: AtomicUsize,
    bed: NonNull<Bed>,
}

impl Latch {
    /// A latch whose waiter sleeps in `bed`.
    #[inline]
    pub(crate) fn new(pending: usize, bed: &Bed) -> Self {
        Self {
            pending: AtomicUsize::new(pending),
            bed: NonNull::from(bed),
        }
    }

    /// Counts more jobs. Only the waiter, or work that it still waits for, may do so.
    #[inline]
    pub(crate) fn count_up(&self, jobs: usize) {
        // Reaches the waiter through the `count_down` of the work that is calling.
        self.pending.fetch_add(jobs, Relaxed);
    }

    #[inline]
    pub(crate) fn is_open(&self) -> bool {
        self.pending.load(Acquire) == 0 // Pairs with the `Release` in `count_down`.
    }

    /// Reports `jobs` as finished, and wakes the waiter if they were the last.
    ///
    /// # Safety
    ///
    /// The latch must be alive and still count these jobs. Its bed must outlive this call.
    #[inline]
    pub(crate) unsafe fn count_down(this: *const Self, jobs: usize) {
        // SAFETY: the latch is alive until the subtraction, and is not used after it.
        let (bed, pending) = unsafe { ((*this).bed, &(*this).pending) };
        // Pairs with the `Acquire` in `is_open`: hands the jobs' writes to the waiter.
        if pending.fetch_sub(jobs, Release) == jobs {
            // SAFETY: the caller vouches for the bed.
            unsafe { bed.as_ref() }.wake_one(Published::now());
        }
    }
}
