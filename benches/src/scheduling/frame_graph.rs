//! A frame as a task graph: layers of uneven tasks, each of which needs two of the layer before.

use std::sync::atomic::{
    AtomicBool, AtomicU32,
    Ordering::{AcqRel, Relaxed},
};

use rayon::prelude::*;
use scheduler::GraphBuilder;

use super::{SERIAL, work::mix};
use crate::{Answer, OURS, Row, Timer, harness::RAYON};

const LAYERS: usize = 4;

struct Frame {
    width: usize,
    /// Each task's result. `Relaxed`, because the order under test is what publishes them.
    values: Vec<AtomicU32>,
}

impl Frame {
    fn side(width: usize, timer: &mut Timer, time: fn(&Self, &mut Timer)) -> Answer {
        let values = (0..LAYERS * width).map(|task| AtomicU32::new(task as u32));
        let values = values.collect();
        let frame = Self { width, values };
        time(&frame, timer);
        Answer::exact(frame.values.into_iter().map(AtomicU32::into_inner))
    }

    /// In `layer`, the task in the same column as `task`, and the one `shift` columns on.
    fn pair(&self, task: usize, layer: usize, shift: usize) -> [usize; 2] {
        [task, task + shift].map(|column| layer * self.width + column % self.width)
    }

    fn inputs(&self, task: usize) -> impl Iterator<Item = usize> {
        let layer = (task / self.width).checked_sub(1);
        layer.into_iter().flat_map(move |it| self.pair(task, it, 1))
    }

    fn dependents(&self, task: usize) -> impl Iterator<Item = usize> {
        let layer = Some(task / self.width + 1).filter(|&it| it < LAYERS);
        (layer.into_iter()).flat_map(move |it| self.pair(task, it, self.width - 1))
    }

    #[inline(never)]
    fn run(&self, task: usize) {
        let read = |task: usize| self.values[task].load(Relaxed);
        let seed = self
            .inputs(task)
            .map(read)
            .fold(read(task), u32::wrapping_add);
        self.values[task].store(mix(seed, 1000 * (1 + task % 5)), Relaxed);
    }

    fn on_ours(&self, timer: &mut Timer) {
        let mut builder = GraphBuilder::<Self>::new();
        let mut ids = Vec::new();
        for task in 0..self.values.len() {
            ids.push(builder.add_task(task.to_string(), move |frame: &Self| frame.run(task)));
            for input in self.inputs(task) {
                builder.add_dependency(ids[task], ids[input]);
            }
        }
        let mut graph = builder.build().expect("layers have no cycle");
        timer.time(|| graph.run(self));
    }

    fn by_layers(&self, timer: &mut Timer) {
        timer.time(|| {
            for first in (0..self.values.len()).step_by(self.width) {
                let layer = (first..first + self.width).into_par_iter();
                layer.for_each(|task| self.run(task));
            }
        });
    }

    fn by_spawns(&self, timer: &mut Timer) {
        let half_ready: Vec<_> = self.values.iter().map(|_| AtomicBool::default()).collect();
        timer.time(|| {
            rayon::in_place_scope(|scope| {
                (0..self.width).for_each(|task| self.spawn(scope, task, &half_ready));
            });
        });
    }

    fn spawn<'s>(&'s self, scope: &rayon::Scope<'s>, task: usize, half_ready: &'s [AtomicBool]) {
        scope.spawn(move |scope| {
            self.run(task);
            for next in self.dependents(task) {
                // The second input to finish acquires the first one's result, and resets the flag.
                if half_ready[next].fetch_xor(true, AcqRel) {
                    self.spawn(scope, next, half_ready);
                }
            }
        });
    }

    fn serially(&self, timer: &mut Timer) {
        timer.time(|| (0..self.values.len()).for_each(|task| self.run(task)));
    }
}

pub(super) fn row(scale: usize) -> Row {
    let width = 8 * scale;
    let by = move |time| move |timer: &mut Timer| Frame::side(width, timer, time);
    let title = "a frame graph of 32 tasks of about 5 µs";
    Row::new("scheduler/graph", title, LAYERS * width, 100)
        .side(OURS, "", by(Frame::on_ours as fn(&Frame, &mut Timer)))
        .rayon("layer by layer", by(Frame::by_layers))
        .rayon("spawns", by(Frame::by_spawns))
        .side(SERIAL, "", by(Frame::serially))
        .target(RAYON, 1.0)
}
