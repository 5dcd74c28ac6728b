//! The work of the frame rows: loops with serial stretches between them, and then a pause.
//!
//! `probes/forte` compiles this file too, so it knows no scheduler.

use std::time::{Duration, Instant};

use super::work::{Cost, Loop};
use crate::{Answer, Timer};

/// Longer than a pool spins, unless it never stops.
const PAUSE: Duration = Duration::from_millis(6);

/// About 60 ns. Our scheduler remembers an item's cost by the task's code, which all these loops
/// share, so they differ in length only.
const ITEM: Cost = Cost::Compute(40);

/// Which loops a frame has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Pattern {
    Mixed,
    ManyShort,
    FewLong,
    OneTiny,
}

impl Pattern {
    /// In the order of their declaration.
    #[allow(dead_code, reason = "the probe decodes")]
    pub(super) const ALL: [Self; 4] = [Self::Mixed, Self::ManyShort, Self::FewLong, Self::OneTiny];

    /// The items of each loop, and the microseconds of serial work after it.
    fn loops(self) -> &'static [(usize, u64)] {
        match self {
            Self::Mixed => &[
                (10, 0),
                (1000, 200),
                (100, 0),
                (400, 5),
                (4000, 300),
                (20, 0),
                (1000, 200),
                (200, 0),
            ],
            Self::ManyShort => &[(160, 10); 50],
            Self::FewLong => &[(6400, 900), (6400, 900), (6400, 0)],
            Self::OneTiny => &[(16, 0)],
        }
    }
}

/// A frame that is run again and again, with a pause after each run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Paced {
    pub(super) pattern: Pattern,
    /// Multiplies the length of every loop.
    pub(super) scale: usize,
    /// The most pieces that a loop is cut into. 0 leaves it to our scheduler.
    pub(super) pieces: usize,
}

impl Paced {
    pub(super) fn loops(self) -> impl Iterator<Item = Loop> {
        self.pattern.loops().iter().map(move |&(len, _)| {
            let len = len * self.scale;
            let piece = match self.pieces {
                0 => 0,
                pieces => len.div_ceil(pieces),
            };
            Loop {
                piece,
                ..Loop::new(len, 0, ITEM)
            }
        })
    }

    /// A whole side, which calls `run` for each loop of each frame.
    pub(super) fn side(self, timer: &mut Timer, run: impl Fn(&Loop, &mut [u32])) -> Answer {
        self.side_with(timer, |timer, loops| {
            Self::time(timer, || {
                self.frame(loops, |(work, items)| run(work, items))
            });
        })
    }

    /// A whole side, which hands `play` each loop with fresh items of its own.
    pub(super) fn side_with(
        self,
        timer: &mut Timer,
        play: impl FnOnce(&mut Timer, &mut [(Loop, Vec<u32>)]),
    ) -> Answer {
        let mut loops: Vec<_> = self.loops().map(|work| (work, work.items())).collect();
        play(timer, &mut loops);
        Answer::exact(loops.iter().map(|(_, items)| items))
    }

    /// Follows the timer's plan with `frame`, which returns the time of its loops.
    pub(super) fn time(timer: &mut Timer, frame: impl FnMut() -> Duration) {
        timer.time_frames(PAUSE, frame);
    }

    /// Calls `run` on each of `loops`, and stays busy for the serial stretch after it. Returns the
    /// time spent in `run`.
    pub(super) fn frame<L>(self, loops: &mut [L], mut run: impl FnMut(&mut L)) -> Duration {
        let mut in_loops = Duration::ZERO;
        for (work, &(_, gap)) in loops.iter_mut().zip(self.pattern.loops()) {
            let start = Instant::now();
            run(work);
            let spent = start.elapsed();
            in_loops += spent;
            while start.elapsed() < spent + Duration::from_micros(gap) {}
        }
        in_loops
    }
}
