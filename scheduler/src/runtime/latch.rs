//! A count of unfinished work that one thread waits on.
//!
//! Invariant: the waiter may free the latch as soon as the count is zero, so whoever lowers the
//! count does not touch the latch again. The waiter's parker belongs to the pool, and stays.

use std::ptr::NonNull;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::parker::Parker;
use crate::sync::AtomicUsize;

pub(super) struct Latch {
    pending: AtomicUsize,
    parker: NonNull<Parker>,
}

impl Latch {
    /// A latch whose waiter parks on `parker`.
    #[inline]
    pub(super) fn new(pending: usize, parker: &Parker) -> Self {
        Self {
            pending: AtomicUsize::new(pending),
            parker: NonNull::from(parker),
        }
    }

    /// Counts more work. Only the waiter, or work that it still waits for, may do so.
    #[inline]
    pub(super) fn count_up(&self, amount: usize) {
        // Relaxed, since the caller's own work holds the wait open until a later `count_down`.
        self.pending.fetch_add(amount, Relaxed);
    }

    /// Reports work that the waiter has done itself, so there is nobody to wake.
    #[inline]
    pub(super) fn count_down_as_waiter(&self, amount: usize) {
        // Being an update, it passes the `Release` of earlier reports on to `is_open`.
        let before = self.pending.fetch_sub(amount, Relaxed);
        debug_assert!(before >= amount);
    }

    #[inline]
    pub(super) fn is_open(&self) -> bool {
        self.pending.load(Acquire) == 0 // Pairs with the `Release` in `count_down`.
    }

    /// Reports work as finished, and wakes the waiter if it was the last.
    ///
    /// # Safety
    ///
    /// The latch must be alive and still count this work. Its parker must outlive this call.
    #[inline]
    pub(super) unsafe fn count_down(this: *const Self, amount: usize) {
        // SAFETY: the latch is alive until the subtraction, and is not used after it.
        let (parker, pending) = unsafe { ((*this).parker, &(*this).pending) };
        // Pairs with the `Acquire` in `is_open`: the work happens-before the end of the wait.
        let before = pending.fetch_sub(amount, Release);
        debug_assert!(before >= amount);
        if before == amount {
            // SAFETY: the caller vouches for the parker.
            unsafe { parker.as_ref() }.notify();
        }
    }
}
