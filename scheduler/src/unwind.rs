//! What to do when a panic passes by.
//!
//! **Trusted.** Unsafe code relies on these guards to run, and on `catch` not to unwind.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use crate::sync::target::Mutex;
use crate::sync::unpoisoned;

/// What a panic carries.
pub(crate) type Payload = Box<dyn Any + Send>;

/// The first panic among the tasks of a call, kept for the caller.
#[derive(Debug, Default)]
pub struct FirstPanic(Mutex<Option<Payload>>);

impl FirstPanic {
    /// Runs `task`, and never unwinds.
    #[inline]
    pub fn catch(&self, task: impl FnOnce()) {
        if let Err(payload) = catch_unwind(AssertUnwindSafe(task)) {
            self.keep(payload);
        }
    }

    #[cold]
    fn keep(&self, payload: Payload) {
        let mut first = unpoisoned(self.0.lock());
        if first.is_none() {
            *first = Some(payload);
        } else {
            drop(first);
            discard(payload);
        }
    }

    /// Passes the panic on, if there was one.
    pub fn resume(&self) {
        let first = unpoisoned(self.0.lock()).take();
        if let Some(payload) = first {
            resume_unwind(payload);
        }
    }

    /// Passes the panic on if there was one, and else returns `result`.
    #[inline]
    pub(crate) fn resume_or<R>(self, result: R) -> R {
        if let Some(payload) = unpoisoned(self.0.into_inner()) {
            discard(result);
            resume_unwind(payload);
        }
        result
    }
}

struct Guard<F: FnMut()>(F);

impl<F: FnMut()> Drop for Guard<F> {
    #[inline]
    fn drop(&mut self) {
        (self.0)();
    }
}

/// Runs `body`, and `cleanup` too if it panics.
#[inline]
pub(crate) fn on_panic<R>(body: impl FnOnce() -> R, cleanup: impl FnMut()) -> R {
    let guard = Guard(cleanup);
    let result = body();
    std::mem::forget(guard);
    result
}

/// Runs `body`, and then `cleanup`, whether or not it panics.
#[inline]
pub(crate) fn finally<R>(body: impl FnOnce() -> R, cleanup: impl FnMut()) -> R {
    let _guard = Guard(cleanup);
    body()
}

/// Runs scheduler code that must not unwind, because other threads point into its stack frame.
/// Tasks' panics are caught before they get here.
#[inline]
pub fn abort_on_unwind<R>(body: impl FnOnce() -> R) -> R {
    on_panic(body, || std::process::abort())
}

/// Drops what lost to an earlier panic, even if its destructor panics too.
pub(crate) fn discard<T>(value: T) {
    if let Err(payload) = catch_unwind(AssertUnwindSafe(|| drop(value)))
        && let Err(nested) = catch_unwind(AssertUnwindSafe(|| drop(payload)))
    {
        // This could go on for ever.
        std::mem::forget(nested);
    }
}
