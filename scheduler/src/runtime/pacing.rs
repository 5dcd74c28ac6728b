//! How long a thread without work spins before it parks. This is tuning: it changes how soon work runs,
//! never whether.
//!
//! A wake-up costs its waker about 10 µs, and the worker comes some 50 µs later. A game's frame has serial
//! stretches between its loops, and should not pay that after each. So a worker spins for somewhat longer
//! than the gaps that it has lately seen end, and falls back each time that one does not.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::registry::Registry;
use crate::sync::{Instant, sleep, spin_loop, yield_now};
use crate::unwind::finally;

/// The default spin time lies between these. The shorter is also how long a worker keeps out of the
/// background after other work, and what a standby worker sleeps in place of any pause.
pub(super) const SHORT_SPIN: Duration = Duration::from_micros(100);
const LONG_SPIN: Duration = Duration::from_millis(1);
/// A worker may share its core with the thread that has the work, so it yields this often. The second is for a
/// pool with outside work, whose caller sleeps and then needs a core to go on.
const YIELD_EVERY: [Duration; 2] = [Duration::from_micros(10), Duration::from_nanos(1500)];

/// The clock of one thread's search.
pub(super) struct Spin<'a> {
    registry: &'a Registry,
    /// A waiter's time does not adapt, and it never yields: a busy thread would get the core for a whole
    /// time slice, and the waiter's call would end that much later.
    is_worker: bool,
    limit: Duration,
    start: Instant,
    /// These two count from `start`. The first is as of the last pause.
    pub(super) elapsed: Duration,
    yielded: Duration,
}

impl<'a> Spin<'a> {
    pub(super) fn new(registry: &'a Registry, is_worker: bool) -> Self {
        let limit = match registry.settings.standby {
            true if is_worker => SHORT_SPIN,
            // Nothing can happen while the only core spins.
            _ if !is_worker && registry.threads() == 1 => Duration::ZERO,
            _ => registry.settings.spin_time.unwrap_or(SHORT_SPIN),
        };
        Self {
            registry,
            is_worker,
            limit,
            start: Instant::now(),
            elapsed: Duration::ZERO,
            yielded: Duration::ZERO,
        }
    }

    /// Returns how long it is since the last pause.
    pub(super) fn restart(&mut self) -> Duration {
        let (start, elapsed) = (self.start, self.elapsed);
        (self.start, self.elapsed, self.yielded) = (Instant::now(), Duration::ZERO, Duration::ZERO);
        self.start.duration_since(start).saturating_sub(elapsed)
    }

    pub(super) fn is_standby(&self) -> bool {
        self.is_worker && self.registry.settings.standby
    }

    fn is_kept_awake(&self) -> bool {
        self.is_worker && self.registry.kept_awake.load(Relaxed) > 0
    }

    pub(super) fn is_over(&self) -> bool {
        self.elapsed >= self.limit && (self.elapsed >= 2 * LONG_SPIN || !self.is_kept_awake())
    }

    /// Learns from a gap that has ended now, with work or with a wake-up.
    pub(super) fn note_gap(&mut self, has_parked: bool) {
        let settings = &self.registry.settings;
        if settings.spin_time.is_some() || settings.standby {
            return;
        }
        let since_start = has_parked.then(|| Instant::now().duration_since(self.start));
        let gap = since_start.unwrap_or(self.elapsed);
        if gap > LONG_SPIN {
            self.limit = SHORT_SPIN.max(self.limit * 3 / 4);
        } else if gap * 3 > self.limit * 2 && !self.is_kept_awake() {
            self.limit = LONG_SPIN.min(gap * 3 / 2);
        }
    }

    /// Lets at least `time` pass. Returns false as soon as `is_done`.
    pub(super) fn pause(&mut self, time: Duration, is_done: &dyn Fn() -> bool) -> bool {
        let next_yield = self.yielded + YIELD_EVERY[usize::from(self.registry.outside().is_some())];
        if self.is_standby() {
            sleep(SHORT_SPIN);
        } else if self.is_worker && self.elapsed >= next_yield {
            self.yielded = self.elapsed;
            yield_now();
        }
        let until = self.elapsed + time;
        loop {
            // Reading the clock costs about as much as one of these.
            for _ in 0..3 {
                if is_done() {
                    return false;
                }
                spin_loop();
            }
            self.elapsed = Instant::now().duration_since(self.start);
            if self.elapsed >= until {
                return true;
            }
        }
    }
}

impl Registry {
    /// Runs `body` with every worker up, and spinning for twice the longest default.
    pub(crate) fn keep_awake<R>(&self, body: impl FnOnce() -> R) -> R {
        if self.is_serial() || self.settings.standby {
            return body();
        }
        self.kept_awake.fetch_add(1, Relaxed);
        self.wake_more(self.idle.parked.count(usize::MAX), true);
        finally(body, || _ = self.kept_awake.fetch_sub(1, Relaxed))
    }
}
