//! Holds back the panics of destructors until the store is consistent again.
//!
//! **Trusted.** Unsafe code counts on `FirstPanic::catch` never to unwind.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::{mem, thread};

/// The first panic of a series of steps that must all run.
#[derive(Default)]
pub(crate) struct FirstPanic(Option<Box<dyn Any + Send>>);

impl FirstPanic {
    /// Runs `step` on every item, and then continues the first panic.
    #[inline]
    pub(crate) fn run_all<T>(items: impl Iterator<Item = T>, mut step: impl FnMut(T)) {
        let mut panic = Self::default();
        items.for_each(|item| panic.catch(|| step(item)));
        panic.resume();
    }

    /// Runs `step`. Never unwinds.
    #[inline]
    pub(crate) fn catch(&mut self, step: impl FnOnce()) {
        if let Err(payload) = catch_unwind(AssertUnwindSafe(step)) {
            self.keep(payload);
        }
    }

    pub(crate) fn is_set(&self) -> bool {
        self.0.is_some()
    }

    #[cold]
    fn keep(&mut self, payload: Box<dyn Any + Send>) {
        if self.0.is_none() {
            self.0 = Some(payload);
        } else {
            swallow(payload);
        }
    }

    /// Forgets the panic, in favour of an earlier one. Never unwinds.
    pub(crate) fn discard(self) {
        self.0.into_iter().for_each(swallow);
    }

    /// Continues the first panic, unless the thread is unwinding already: that would abort.
    #[inline]
    pub(crate) fn resume(self) {
        match self.0 {
            Some(payload) if thread::panicking() => swallow(payload),
            Some(payload) => resume_unwind(payload),
            None => {}
        }
    }
}

/// A `Vec` that drops all its values, even if several of them panic.
#[cfg(feature = "serde")]
pub(crate) struct CarefulVec<T>(pub(crate) Vec<T>);

#[cfg(feature = "serde")]
impl<T> CarefulVec<T> {
    pub(crate) fn into_vec(mut self) -> Vec<T> {
        mem::take(&mut self.0)
    }
}

#[cfg(feature = "serde")]
impl<T> Drop for CarefulVec<T> {
    fn drop(&mut self) {
        FirstPanic::run_all(self.0.drain(..), drop);
    }
}

/// Drops a panic's payload. Never unwinds.
#[cold]
fn swallow(payload: Box<dyn Any + Send>) {
    if let Err(nested) = catch_unwind(AssertUnwindSafe(|| drop(payload)))
        && let Err(further) = catch_unwind(AssertUnwindSafe(|| drop(nested)))
    {
        // Two payloads' destructors have panicked in a row, which could go on for ever.
        mem::forget(further);
    }
}
