//! The row that runs a [`Frame`] as a task graph.

use rayon::prelude::*;
use scheduler::GraphBuilder;

use super::frame::{Frame, LAYERS};
use crate::{OURS, Row, SERIAL, Timer, harness::RAYON};

pub(super) fn row(scale: usize) -> Row {
    let width = 8 * scale;
    let by = move |time: fn(&Frame, &mut Timer)| {
        move |timer: &mut Timer| Frame::side(width, timer, time)
    };
    let title = "a frame graph of 32 tasks of about 5 µs";
    let row = Row::new("scheduler/graph", title, LAYERS * width, 60)
        .side(OURS, "", by(on_ours))
        .side(SERIAL, "", by(serially))
        .rayon("layer by layer", by(by_layers))
        .rayon("spawns", by(by_spawns));
    #[cfg(feature = "peers")]
    let row = super::spinning::add_frame(super::forte::add_frame(row, width), width);
    row.target(RAYON, 1.0)
}

fn on_ours(frame: &Frame, timer: &mut Timer) {
    let mut builder = GraphBuilder::<Frame>::new();
    let mut ids = Vec::new();
    for task in frame.tasks() {
        ids.push(builder.add_task(task.to_string(), move |frame: &Frame| frame.run(task)));
        for input in frame.inputs(task) {
            builder.add_dependency(ids[task], ids[input]);
        }
    }
    let mut graph = builder.build().expect("layers have no cycle");
    timer.time(|| graph.run(frame));
}

fn serially(frame: &Frame, timer: &mut Timer) {
    timer.time(|| frame.tasks().for_each(|task| frame.run(task)));
}

fn by_layers(frame: &Frame, timer: &mut Timer) {
    timer.time(|| {
        for layer in frame.layers() {
            layer
                .into_par_iter()
                .with_max_len(1)
                .for_each(|task| frame.run(task));
        }
    });
}

fn by_spawns(frame: &Frame, timer: &mut Timer) {
    fn spawn<'s>(frame: &'s Frame, scope: &rayon::Scope<'s>, task: usize) {
        scope.spawn(move |scope| frame.run_and_release(task, |next| spawn(frame, scope, next)));
    }
    timer.time(|| {
        rayon::in_place_scope(|scope| (0..frame.width).for_each(|task| spawn(frame, scope, task)));
    });
}
