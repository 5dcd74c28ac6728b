//! The clock that a side runs its work under.

use std::{
    thread,
    time::{Duration, Instant},
};

use cpu_time::ProcessTime;

/// Long enough for the workers of whichever pool ran last to stop spinning and sleep.
const QUIET: Duration = Duration::from_millis(5);

/// How often one sample runs the work. It is the same for every side, so their answers must agree.
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    /// Runs before the clock starts.
    pub warm_up: u64,
    /// Timed runs.
    pub runs: u64,
}

impl Plan {
    /// One run, for checking results.
    pub const ONCE: Self = Self {
        warm_up: 0,
        runs: 1,
    };

    /// `runs` timed runs, after half as many to warm up.
    #[must_use]
    pub fn warm(runs: u64) -> Self {
        Self {
            warm_up: runs.div_ceil(2),
            runs,
        }
    }
}

/// Times one sample. What a side does before and after it calls the timer is not counted.
#[derive(Debug)]
pub struct Timer {
    plan: Plan,
    elapsed: Option<Duration>,
    /// The CPU time of the side's process during the timed runs. Only frames measure it.
    pub(crate) cpu: Option<Duration>,
}

impl Timer {
    pub(crate) fn new(plan: Plan) -> Self {
        Self {
            plan,
            elapsed: None,
            cpu: None,
        }
    }

    pub(crate) fn plan(&self) -> Plan {
        self.plan
    }

    /// Times runs that follow each other at once.
    pub(crate) fn time(&mut self, mut work: impl FnMut()) {
        self.delegate(|plan| {
            (0..plan.warm_up).for_each(|_| work());
            let start = Instant::now();
            (0..plan.runs).for_each(|_| work());
            start.elapsed()
        });
    }

    /// Times each run by itself, after an untimed `prepare`.
    pub(crate) fn time_each<S>(
        &mut self,
        state: &mut S,
        mut prepare: impl FnMut(&mut S),
        mut work: impl FnMut(&mut S),
    ) {
        let mut run = |_| {
            prepare(state);
            let start = Instant::now();
            work(state);
            start.elapsed()
        };
        self.delegate(|plan| {
            for index in 0..plan.warm_up {
                run(index);
            }
            (0..plan.runs).map(run).sum()
        });
    }

    /// Runs frames with a `pause` after each. `frame` returns the part of its time that counts, and
    /// every timed run is taken to last as long as the median one.
    ///
    /// The CPU time covers whole frames with their pauses, in which a pool may go on spinning.
    pub(crate) fn time_frames(&mut self, pause: Duration, mut frame: impl FnMut() -> Duration) {
        let mut run = |_| {
            let time = frame();
            thread::sleep(pause);
            time
        };
        let mut cpu = None;
        self.delegate(|plan| {
            for index in 0..plan.warm_up {
                run(index);
            }
            let start = ProcessTime::now();
            let mut times: Vec<Duration> = (0..plan.runs).map(run).collect();
            cpu = Some(start.elapsed());
            times.sort();
            let median = times.get(times.len() / 2).copied().unwrap_or_default();
            median.mul_f64(plan.runs as f64)
        });
        self.cpu = cpu;
    }

    /// Leaves the plan to `follow`, which returns the time of the timed runs.
    pub(crate) fn delegate(&mut self, follow: impl FnOnce(Plan) -> Duration) {
        thread::sleep(QUIET);
        self.elapsed = Some(follow(self.plan));
    }

    pub(crate) fn elapsed(&self) -> Duration {
        self.elapsed.expect("every side calls its timer")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_count_by_their_median_without_the_warm_up() {
        let mut timer = Timer::new(Plan {
            warm_up: 1,
            runs: 3,
        });
        let mut times = [50, 90, 1, 2].map(Duration::from_secs).into_iter();
        timer.time_frames(Duration::ZERO, || times.next().unwrap());
        assert_eq!(timer.elapsed(), Duration::from_secs(3 * 2));
        assert!(timer.cpu.is_some());
    }
}
