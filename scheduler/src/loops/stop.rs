//! Ending a loop early.
//!
//! **Trusted.** `parallel_iter` takes the items of a loop that has returned as written, so a `Stop`
//! must never be set unasked.

use std::sync::atomic::Ordering::Relaxed;

use crossbeam_utils::CachePadded;

use crate::sync::AtomicBool;
use crate::unwind;

/// Tells the threads of a loop to start no more chunks. Carries no data, so it is relaxed.
/// Every thread reads it before every chunk, so it has a cache line to itself.
#[derive(Default)]
pub(super) struct Stop(CachePadded<AtomicBool>);

impl Stop {
    pub(super) fn set(&self) {
        self.0.store(true, Relaxed);
    }

    #[inline]
    pub(super) fn is_set(&self) -> bool {
        self.0.load(Relaxed)
    }

    /// Runs `body`, and stops the loop if it panics.
    #[inline]
    pub(super) fn on_panic<R>(&self, body: impl FnOnce() -> R) -> R {
        unwind::on_panic(body, || self.set())
    }
}
