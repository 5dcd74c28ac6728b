//! `--checkpoint`: when the state is saved during a run.

use std::time::{Duration, Instant};

#[derive(Debug)]
pub(super) struct Checkpoints {
    interval: Duration,
    /// When the last attempt ended, so that slow writes still leave time for steps.
    since: Instant,
    /// This run's step at the last attempt, and the step that the file holds.
    attempted: u64,
    saved: Option<u64>,
}

impl Checkpoints {
    pub(super) fn every(interval: Duration) -> Self {
        Self {
            interval,
            since: Instant::now(),
            attempted: 0,
            saved: None,
        }
    }

    /// How long until a run at `step` is to be saved. `None` if it has nothing new.
    pub(super) fn due_in(&self, step: u64) -> Option<Duration> {
        (step != self.attempted).then(|| self.interval.saturating_sub(self.since.elapsed()))
    }

    pub(super) fn record(&mut self, step: u64, succeeded: bool) {
        (self.since, self.attempted) = (Instant::now(), step);
        self.saved = succeeded.then_some(step).or(self.saved);
    }

    /// The step of the last checkpoint.
    pub(super) fn saved(&self) -> Option<u64> {
        self.saved
    }
}
