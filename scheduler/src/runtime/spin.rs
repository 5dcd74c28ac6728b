//! The bounded spin that comes before sleep.

use std::time::{Duration, Instant};
use std::{hint, thread};

/// Pauses between two looks at the deques. A look takes a cache line from each deque's owner.
const PAUSES_PER_ROUND: u32 = 8;
/// Two threads can share a core, and then spinning only delays the one that has the work.
const ROUNDS_PER_YIELD: u32 = 32;

/// One stretch of finding nothing to do.
pub(super) struct Spin {
    limit: Duration,
    rounds: u32,
    /// Read at the first yield, so that a short wait never pays for the clock.
    since: Option<Instant>,
}

impl Spin {
    pub(super) fn new(limit: Duration) -> Self {
        Self {
            limit,
            rounds: 0,
            since: None,
        }
    }

    /// Whether the stretch has lasted beyond the usual wait for the last chunk of a loop.
    pub(super) fn is_long(&self) -> bool {
        self.rounds >= 4
    }

    /// Spins for one round, or until `done`. Returns false when it is time to sleep.
    pub(super) fn round(&mut self, done: impl Fn() -> bool) -> bool {
        if self.limit.is_zero() {
            return false;
        }
        for _ in 0..PAUSES_PER_ROUND {
            if done() {
                return true;
            }
            hint::spin_loop();
        }
        self.rounds = self.rounds.wrapping_add(1);
        if self.rounds.is_multiple_of(ROUNDS_PER_YIELD) {
            if self.since.get_or_insert_with(Instant::now).elapsed() >= self.limit {
                return false;
            }
            thread::yield_now();
        }
        true
    }
}
