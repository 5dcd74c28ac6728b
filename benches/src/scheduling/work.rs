//! The work that every side of a loop row calls: the same machine code, never inlined.

use std::{thread, time::Duration};

use rayon::prelude::*;

use crate::{Answer, Timer};

/// Two cache lines of items.
pub(super) const GRAIN: usize = 32;

/// How many rounds of [`mix`] each item costs.
#[derive(Clone, Copy, Debug)]
pub(super) enum Cost {
    /// No rounds: one [`step`], which vectorises.
    Trivial,
    /// Two, which vectorise. In all the kinds below, each item waits for the one before.
    Light,
    Even(usize),
    /// Grows with the index, from none to this many.
    Triangular(usize),
    /// This many in the first 64th of the items, and one in the rest.
    Clumped(usize),
}

/// A loop that changes every item in place. A chunk that runs twice, or never, shows in the answer.
#[derive(Clone, Copy, Debug)]
pub(super) struct Loop {
    pub(super) len: usize,
    pub(super) grain: usize,
    pub(super) cost: Cost,
    /// An untimed sleep before each run.
    pub(super) pause: Option<Duration>,
}

impl Loop {
    pub(super) fn new(len: usize, grain: usize, cost: Cost) -> Self {
        Self {
            len,
            grain,
            cost,
            pause: None,
        }
    }

    /// About 10 µs in 100 chunks, times `scale`.
    pub(super) fn short(scale: usize) -> Self {
        Self::new(100 * GRAIN * scale, GRAIN, Cost::Even(2))
    }

    pub(super) fn items(&self) -> Vec<u32> {
        (0..self.len as u32).collect()
    }

    #[inline(never)]
    pub(super) fn chunk(&self, first: usize, items: &mut [u32]) {
        let rounds = match self.cost {
            Cost::Trivial => return items.iter_mut().for_each(step),
            Cost::Light => return items.iter_mut().for_each(|it| *it = mix(*it, 2)),
            Cost::Even(rounds) => rounds,
            Cost::Triangular(most) => most * first / self.len,
            Cost::Clumped(rounds) if first < self.len / 64 => rounds,
            Cost::Clumped(_) => 1,
        };
        let mut carry = first as u32;
        for item in items {
            carry = mix(carry ^ *item, rounds);
            *item = carry;
        }
    }

    pub(super) fn on_ours(&self, items: &mut [u32]) {
        scheduler::parallel_for_mut(|first, chunk| self.chunk(first, chunk), items, self.grain);
    }

    pub(super) fn on_rayon(&self, items: &mut [u32]) {
        let chunks = items.par_chunks_mut(self.grain).enumerate();
        chunks.for_each(|(index, chunk)| self.chunk(index * self.grain, chunk));
    }

    pub(super) fn serially(&self, items: &mut [u32]) {
        for (index, chunk) in items.chunks_mut(self.grain).enumerate() {
            self.chunk(index * self.grain, chunk);
        }
    }

    /// A whole side, which calls `run` on fresh items.
    pub(super) fn side(&self, timer: &mut Timer, run: impl Fn(&Self, &mut [u32])) -> Answer {
        let mut items = self.items();
        self.time(timer, || run(self, &mut items));
        Answer::exact([items])
    }

    pub(super) fn time(&self, timer: &mut Timer, mut run: impl FnMut()) {
        match self.pause {
            None => timer.time(run),
            Some(pause) => timer.time_each(&mut (), |()| thread::sleep(pause), |()| run()),
        }
    }
}

#[inline]
pub(super) fn step(item: &mut u32) {
    *item = item.wrapping_mul(0x2c92_77b5).wrapping_add(1);
}

/// A chain of six cycles a round, which the compiler cannot shorten.
#[inline]
pub(super) fn mix(value: u32, rounds: usize) -> u32 {
    (0..rounds).fold(value, |mut value, _| {
        value ^= value >> 15;
        step(&mut value);
        value
    })
}
