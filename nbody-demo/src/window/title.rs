//! The figures in the window's title.

use std::time::{Duration, Instant};

use super::stepper::Progress;
use crate::console;

pub(super) const NAME: &str = "nbody-demo";
/// How long the figures are averaged for.
const PERIOD: Duration = Duration::from_millis(500);

/// Measures frames per second and time per step.
#[derive(Debug)]
pub(super) struct Meter {
    /// The present period's start, and the frames since.
    since: Instant,
    before: Progress,
    frames: u32,
    frame_rate: f64,
    step_time: Option<Duration>,
}

impl Meter {
    pub(super) fn new(now: Instant) -> Self {
        Self {
            since: now,
            before: Progress::default(),
            frames: 0,
            frame_rate: 0.0,
            step_time: None,
        }
    }

    /// Starts a new period, so that a pause does not count as slow frames.
    pub(super) fn restart(&mut self, now: Instant) {
        (self.since, self.frames) = (now, 0);
    }

    /// Counts a frame. Returns whether that ended a period, and the figures are new.
    pub(super) fn count_frame(&mut self, now: Instant, progress: Progress) -> bool {
        if progress.steps < self.before.steps {
            self.before = Progress::default();
        }
        self.frames += 1;
        let elapsed = now - self.since;
        let ended = elapsed >= PERIOD;
        if progress.steps > self.before.steps && (ended || self.step_time.is_none()) {
            let stepping = progress.stepping.saturating_sub(self.before.stepping);
            self.step_time = Some(stepping.div_f64((progress.steps - self.before.steps) as f64));
        }
        if ended {
            self.frame_rate = f64::from(self.frames) / elapsed.as_secs_f64();
            self.before = progress;
            self.restart(now);
        }
        ended
    }

    pub(super) fn title(
        &self,
        progress: Progress,
        speed: u32,
        paused: bool,
        threads: usize,
        warning: Option<String>,
    ) -> String {
        let rate = match self.frame_rate {
            _ if paused => "paused".into(),
            rate @ ..10.0 => format!("{rate:.1} fps"),
            rate => format!("{rate:.0} fps"),
        };
        let time = (self.step_time).map_or("? ms".into(), |it| format!("{it:.1?}"));
        let plural = if threads == 1 { "" } else { "s" };
        // The warning comes first, since a narrow window cuts off the title's end.
        let warning = warning.map(|it| it + " | ").unwrap_or_default();
        let (now, step) = (console::rounded(progress.time), progress.steps);
        format!(
            "{NAME} | {warning}{rate} | {time}/step | {threads} thread{plural} | speed {speed} | \
             time {now} | step {step}"
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn progress(steps: u64, millis: u64) -> Progress {
        let stepping = Duration::from_millis(millis);
        Progress {
            steps,
            stepping,
            time: steps as f64 * 0.007,
        }
    }

    #[test]
    fn the_figures_are_those_of_the_last_period() {
        let start = Instant::now();
        let mut meter = Meter::new(start);
        for frame in 1..=25 {
            let now = start + Duration::from_millis(20 * frame);
            let ended = meter.count_frame(now, progress(4 * frame, 6 * frame));
            assert_eq!(ended, frame == 25);
        }
        assert_eq!(
            meter.title(progress(100, 150), 4, false, 2, None),
            "nbody-demo | 50 fps | 1.5ms/step | 2 threads | speed 4 | time 0.7 | step 100"
        );

        // A reset, and then one slow step.
        assert!(meter.count_frame(start + 5 * PERIOD, progress(1, 2000)));
        assert_eq!(
            meter.title(progress(1, 2000), 4, false, 1, Some("oh".into())),
            "nbody-demo | oh | 0.5 fps | 2.0s/step | 1 thread | speed 4 | time 0.007 | step 1"
        );
    }
}
