//! What to do when a panic passes by.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs `body`, and `cleanup` too if it panics.
#[inline]
pub(crate) fn on_panic<R>(body: impl FnOnce() -> R, cleanup: impl FnMut()) -> R {
    struct Guard<F: FnMut()>(F);
    impl<F: FnMut()> Drop for Guard<F> {
        fn drop(&mut self) {
            (self.0)();
        }
    }
    let guard = Guard(cleanup);
    let result = body();
    std::mem::forget(guard);
    result
}

/// Runs scheduler code that must not unwind, because other threads point into its stack frame.
/// Tasks' panics are caught before they get here.
#[inline]
pub(crate) fn abort_on_unwind<R>(body: impl FnOnce() -> R) -> R {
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
