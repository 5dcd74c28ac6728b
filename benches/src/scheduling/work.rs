//! The work that every side of a loop row calls.
//!
//! A *chunk* is `grain` items, and one call of [`Loop::chunk`]. A *piece* is what a scheduler hands
//! to a thread at a time: one chunk, or several in a tuned form. At grain 0 the row fixes no chunks,
//! so each piece is one call.
//!
//! `probes/forte` compiles this file too, so it knows no scheduler.

use std::{ops::Range, thread, time::Duration};

use crate::{Answer, Timer};

/// Two cache lines of items.
pub(super) const GRAIN: usize = 32;

/// Enough that starting the callers' threads, and entering a pool, is lost in the time.
pub(super) const LOOPS_PER_CALLER: usize = 250;

/// What the items cost. Each number counts rounds of [`mix`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Cost {
    /// One multiply-add on an `f32`, which vectorises.
    Light,
    /// This many for each item.
    Compute(usize),
    /// This many for a 64th of the items, from the middle on. The rest are light.
    MiddleClump(usize),
    /// This many for each chunk. This kind and those below need a grain above 0, since their
    /// results depend on where chunks start.
    PerChunk(usize),
    /// This many for each item, which waits for the one before it in its chunk.
    Even(usize),
    /// As `Even`, but grows with the index, from none to this many.
    Triangular(usize),
    /// As `Even`, with this many in the first 64th of the items, and one in the rest.
    FrontClump(usize),
}

/// A loop that changes every item in place. A chunk that runs twice, or never, shows in the answer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Loop {
    pub(super) len: usize,
    pub(super) grain: usize,
    /// The items in a piece: a multiple of `grain`. 0 leaves it to our scheduler.
    pub(super) piece: usize,
    pub(super) cost: Cost,
    /// An untimed sleep before each run.
    pub(super) pause: Option<Duration>,
}

impl Loop {
    pub(super) fn new(len: usize, grain: usize, cost: Cost) -> Self {
        Self {
            len,
            grain,
            piece: grain,
            cost,
            pause: None,
        }
    }

    /// About 10 µs in 100 chunks, times `scale`.
    pub(super) fn short(scale: usize) -> Self {
        Self::new(100 * GRAIN * scale, GRAIN, Cost::Even(2))
    }

    /// Each holds the bits of an `f32`, so that one type of item serves every [`Cost`].
    pub(super) fn items(&self) -> Vec<u32> {
        (0..self.len)
            .map(|index| ((index % 1024) as f32).to_bits())
            .collect()
    }

    /// Never inlined, so that all sides run the same machine code.
    #[inline(never)]
    pub(super) fn chunk(&self, first: usize, items: &mut [u32]) {
        let rounds = match self.cost {
            Cost::Light => return items.iter_mut().for_each(light),
            Cost::Compute(rounds) => return compute(items, rounds),
            Cost::MiddleClump(rounds) => {
                let Range { start, end } = self.middle_clump();
                let [start, end] = [start, end].map(|it| it.saturating_sub(first).min(items.len()));
                items[..start].iter_mut().for_each(light);
                compute(&mut items[start..end], rounds);
                return items[end..].iter_mut().for_each(light);
            }
            Cost::PerChunk(rounds) => return compute(&mut items[..1], rounds),
            Cost::Even(rounds) => rounds,
            Cost::Triangular(most) => most * first / self.len,
            Cost::FrontClump(rounds) if first < self.len / 64 => rounds,
            Cost::FrontClump(_) => 1,
        };
        let mut carry = first as u32;
        for item in items {
            carry = mix(carry ^ *item, rounds);
            *item = carry;
        }
    }

    /// It starts at the middle. Centred there, it would be shared evenly by any split in two.
    fn middle_clump(&self) -> Range<usize> {
        self.len / 2..self.len / 2 + self.len / 64
    }

    /// Runs the chunks of one piece, or of any longer stretch that starts where a chunk does.
    #[inline]
    pub(super) fn run(&self, first: usize, items: &mut [u32]) {
        if self.grain == 0 || items.len() <= self.grain {
            return self.chunk(first, items);
        }
        for (index, chunk) in items.chunks_mut(self.grain).enumerate() {
            self.chunk(first + index * self.grain, chunk);
        }
    }

    pub(super) fn serially(&self, items: &mut [u32]) {
        self.run(0, items);
    }

    /// A whole side, which calls `run` on fresh items.
    pub(super) fn side(&self, timer: &mut Timer, run: impl Fn(&Self, &mut [u32])) -> Answer {
        let mut items = self.items();
        self.time(timer, || run(self, &mut items));
        Answer::exact([items])
    }

    /// A whole side, in which four threads at once each hand fresh items to `call`.
    pub(super) fn side_of_four(
        &self,
        timer: &mut Timer,
        call: impl Fn(&mut [u32]) + Sync,
    ) -> Answer {
        let mut lists = [(); 4].map(|()| self.items());
        timer.time(|| {
            thread::scope(|threads| {
                for items in &mut lists {
                    threads.spawn(|| call(items));
                }
            });
        });
        Answer::exact(lists)
    }

    pub(super) fn time(&self, timer: &mut Timer, mut run: impl FnMut()) {
        match self.pause {
            None => timer.time(run),
            Some(pause) => timer.time_each(&mut (), |()| thread::sleep(pause), |()| run()),
        }
    }
}

/// The factor is just under 1, so that the value stays finite and changes for millions of runs.
#[inline]
pub(super) fn light(item: &mut u32) {
    *item = (f32::from_bits(*item) * 0.999_999 + 1.0).to_bits();
}

#[inline]
fn compute(items: &mut [u32], rounds: usize) {
    items.iter_mut().for_each(|item| *item = mix(*item, rounds));
}

/// A chain of six cycles a round, which the compiler cannot shorten.
#[inline]
pub(super) fn mix(value: u32, rounds: usize) -> u32 {
    (0..rounds).fold(value, |value, _| {
        (value ^ (value >> 15))
            .wrapping_mul(0x2c92_77b5)
            .wrapping_add(1)
    })
}
