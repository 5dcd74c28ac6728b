//! The locks and the clock of a target with an operating system: std's.

pub use std::sync::{Condvar, Mutex, MutexGuard, OnceLock, RwLock};
pub use std::thread::sleep;
pub use std::time::Instant;

/// Whether an [`Instant`] measures the work between two readings.
pub(crate) const HAS_CLOCK: bool = true;

/// Whether this thread may sleep.
#[must_use]
pub const fn may_block() -> bool {
    true
}

/// Notes that this thread may sleep.
pub(crate) const fn allow_blocking() {}
