//! Whether a stage is worth sharing. Frames repeat, so one that has been short runs on its caller and wakes nobody.
//! No result depends on that.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// About what it costs to wake a worker, and to move the systems' data to its cache.
const SHORT: Duration = Duration::from_micros(30);
/// A run that takes this long is no noise, so the stage is shared for a good while.
const LONG: Duration = Duration::from_micros(300);

/// Two readings of the clock would be a noticeable part of a run this brief, so the next few go untimed.
const BRIEF: Duration = Duration::from_micros(5);
const UNTIMED_RUNS: u8 = 7;

/// A short run gains one, and another loses one.
const CREDIT_TO_STAY_ALONE: i16 = 4;
const MOST_CREDIT: i16 = 8;
const CREDIT_AFTER_A_SURPRISE: i16 = -256;

#[derive(Default)]
pub(super) struct Pace {
    credit: i16,
    /// The runs on the caller that are left before one is timed.
    untimed: u8,
    /// Whether the last shared run was so long that its systems need no timing.
    was_long: bool,
}

/// Adds up the time of the systems of a shared run.
pub(super) struct Stopwatch(Option<AtomicU64>);

/// A browser has no clock, so there every stage is shared.
fn now() -> Option<Instant> {
    (!cfg!(target_family = "wasm")).then(Instant::now)
}

fn timed(body: impl FnOnce()) -> Duration {
    let start = now();
    body();
    start.map_or(LONG, |it| it.elapsed())
}

impl Stopwatch {
    #[inline]
    pub(super) fn time(&self, system: impl FnOnce()) {
        match &self.0 {
            // Relaxed: it is read once the graph has ended.
            Some(nanos) => _ = nanos.fetch_add(timed(system).as_nanos() as u64, Relaxed),
            None => system(),
        }
    }
}

impl Pace {
    pub(super) fn is_short(&self) -> bool {
        self.credit >= CREDIT_TO_STAY_ALONE
    }

    pub(super) fn run_alone(&mut self, systems: impl FnOnce()) {
        if let Some(left) = self.untimed.checked_sub(1) {
            self.untimed = left;
            return systems();
        }
        let time = timed(systems);
        self.untimed = if time < BRIEF { UNTIMED_RUNS } else { 0 };
        self.credit = match time {
            time if time < SHORT => MOST_CREDIT.min(self.credit + 1),
            time if time < LONG => self.credit - 1,
            _ => CREDIT_AFTER_A_SURPRISE,
        };
    }

    pub(super) fn run_shared(&mut self, graph: impl FnOnce(&Stopwatch)) {
        let stopwatch = Stopwatch((!self.was_long).then(AtomicU64::default));
        self.was_long = timed(|| graph(&stopwatch)) >= LONG;
        let work = stopwatch.0.map(|it| Duration::from_nanos(it.into_inner()));
        self.credit = match work {
            Some(work) if work < SHORT => self.credit + 1,
            _ => self.credit.min(0),
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_long_run_alone_makes_a_stage_shared_for_a_good_while() {
        let mut pace = Pace {
            credit: MOST_CREDIT,
            ..Pace::default()
        };
        pace.run_alone(|| std::thread::sleep(LONG));
        for _ in 0..200 {
            pace.run_shared(|_| ());
            assert!(!pace.is_short());
        }
        (0..10_000)
            .take_while(|_| (pace.run_shared(|_| ()), !pace.is_short()).1)
            .for_each(drop);
        assert!(pace.is_short());
    }
}
