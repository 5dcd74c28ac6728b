//! A frame's work: layers of uneven tasks, each of which needs two of the layer before.
//!
//! `probes/forte` compiles this file too, so it knows no scheduler.

use std::{
    ops::Range,
    sync::atomic::{
        AtomicBool, AtomicU32,
        Ordering::{AcqRel, Relaxed},
    },
};

use super::work::mix;
use crate::{Answer, Timer};

pub(super) const LAYERS: usize = 4;

pub(super) struct Frame {
    pub(super) width: usize,
    /// Each task's result. `Relaxed`, because the order under test is what publishes them.
    values: Vec<AtomicU32>,
    /// For the sides that have no graph of their own: whether one of a task's two inputs is done.
    half_ready: Vec<AtomicBool>,
}

impl Frame {
    pub(super) fn side(
        width: usize,
        timer: &mut Timer,
        time: impl FnOnce(&Self, &mut Timer),
    ) -> Answer {
        let values = (0..LAYERS * width).map(|task| AtomicU32::new(task as u32));
        let values = values.collect();
        let half_ready = (0..LAYERS * width).map(|_| AtomicBool::default()).collect();
        let frame = Self {
            width,
            values,
            half_ready,
        };
        time(&frame, timer);
        Answer::exact(frame.values.into_iter().map(AtomicU32::into_inner))
    }

    pub(super) fn tasks(&self) -> Range<usize> {
        0..self.values.len()
    }

    pub(super) fn layers(&self) -> impl Iterator<Item = Range<usize>> {
        (0..LAYERS).map(|layer| layer * self.width..(layer + 1) * self.width)
    }

    /// Runs `task`, and calls `start` with each task that this makes ready.
    pub(super) fn run_and_release(&self, task: usize, start: impl FnMut(usize)) {
        self.run(task);
        // The second input to finish acquires the first one's result, and resets the flag.
        let is_ready = |&next: &usize| self.half_ready[next].fetch_xor(true, AcqRel);
        self.dependents(task).filter(is_ready).for_each(start);
    }

    /// In `layer`, the task in the same column as `task`, and the one `shift` columns on.
    fn pair(&self, task: usize, layer: usize, shift: usize) -> [usize; 2] {
        [task, task + shift].map(|column| layer * self.width + column % self.width)
    }

    pub(super) fn inputs(&self, task: usize) -> impl Iterator<Item = usize> {
        let layer = (task / self.width).checked_sub(1);
        layer.into_iter().flat_map(move |it| self.pair(task, it, 1))
    }

    fn dependents(&self, task: usize) -> impl Iterator<Item = usize> {
        let layer = Some(task / self.width + 1).filter(|&it| it < LAYERS);
        (layer.into_iter()).flat_map(move |it| self.pair(task, it, self.width - 1))
    }

    #[inline(never)]
    pub(super) fn run(&self, task: usize) {
        let read = |task: usize| self.values[task].load(Relaxed);
        let seed = self
            .inputs(task)
            .map(read)
            .fold(read(task), u32::wrapping_add);
        self.values[task].store(mix(seed, 1000 * (1 + task % 5)), Relaxed);
    }
}
