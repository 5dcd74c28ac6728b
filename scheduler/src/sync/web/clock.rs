//! A clock that counts, for want of one that measures.
//!
//! Each thread has its own, which moves on a little whenever it is read, and by the length of each sleep.
//! A thread that spins reads it all the time, so its spin lasts about as long as it should. But a task
//! does not read it, so all work seems to take no time.

use std::cell::Cell;
use std::thread;
use std::time::Duration;

use super::may_block;

/// Whether an [`Instant`] measures the work between two readings.
pub(crate) const HAS_CLOCK: bool = false;

/// Roughly what passes between two readings of a thread that spins.
const READING: Duration = Duration::from_nanos(25);

thread_local! {
    static NOW: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

/// Moves this thread's clock on.
pub(super) fn advance(time: Duration) {
    NOW.set(NOW.get() + time);
}

#[derive(Clone, Copy)]
pub(crate) struct Instant(Duration);

impl Instant {
    pub(crate) fn now() -> Self {
        advance(READING);
        Self(NOW.get())
    }

    pub(crate) fn duration_since(self, earlier: Self) -> Duration {
        self.0.saturating_sub(earlier.0)
    }
}

/// A thread that may not sleep returns at once. That only shortens a pause between two looks for work.
pub(crate) fn sleep(time: Duration) {
    if may_block() {
        thread::sleep(time);
    }
    advance(time);
}
