//! The workloads. This file is compiled twice: for the real scheduler, and for the simulated one.

use std::ops::Range;

use super::library::{GraphBuilder, ParallelRange, Pool, join, keep_awake, parallel_for, scope};
use super::{now, rest, work};
use crate::{FRAME, HEAD_START, MICROSECOND, Shape, Workload};

/// The mean time of one run on a pool of `threads`, in nanoseconds. `mark` is called before and
/// after the runs that count.
pub fn time(workload: Workload, threads: usize, runs: u32, mark: &mut dyn FnMut()) -> f64 {
    let pool = Pool::new(threads).expect("threads for a pool");
    // Long enough to wake every worker.
    let wake = |_| work(400_000.0);
    pool.install(|| {
        keep_awake(|| {
            (
                work(400_000.0),
                parallel_for(wake, ParallelRange::new(0, threads, 1)),
            )
        })
    });
    let mut run = prepare(workload);
    let serial = match workload.shape {
        Shape::Frame => FRAME.iter().map(|it| it.1 * MICROSECOND).sum(),
        _ => 0.0,
    };
    let mut sample = |_| {
        if workload.pause > 0.0 {
            rest(workload.pause);
        }
        match workload.is_kept_awake {
            true => pool.install(|| keep_awake(|| (work(HEAD_START), timed(&mut run)).1)),
            false => timed(|| pool.install(&mut run)),
        }
    };
    for round in 0..runs.div_ceil(2) {
        sample(round);
    }
    mark();
    let total: f64 = (0..runs).map(sample).sum();
    mark();
    total / f64::from(runs) - serial
}

fn timed(body: impl FnOnce()) -> f64 {
    let start = now();
    body();
    now() - start
}

fn prepare(Workload { shape, total, .. }: Workload) -> Box<dyn FnMut()> {
    let each = move |parts: usize| total / parts as f64;
    match shape {
        Shape::Even { items, grain } => Box::new(move || even(items, grain, total)),
        Shape::Clumped { items, heavy } => {
            let (start, end) = (items / 3, items / 3 + heavy);
            let task = move |chunk: Range<usize>| {
                let hit = chunk.start.max(start)..chunk.end.min(end);
                let light = total / 100.0;
                work(hit.len() as f64 * (total - light) / heavy as f64);
                work(chunk.len() as f64 * light / items as f64);
            };
            Box::new(move || parallel_for(task, 0..items))
        }
        Shape::Nested { outer, inner } => {
            let task = move |_| even(inner, 1, each(outer));
            Box::new(move || parallel_for(task, ParallelRange::new(0, outer, 1)))
        }
        Shape::Frame => Box::new(|| {
            for (length, serial) in FRAME {
                even((length / 0.06) as usize, 0, length * MICROSECOND);
                work(serial * MICROSECOND);
            }
        }),
        Shape::JoinTree { leaves } => Box::new(move || tree(leaves, each(leaves))),
        Shape::Scope { tasks } => Box::new(move || {
            scope(|scope| (0..tasks).for_each(|_| scope.spawn(move |_| work(each(tasks)))));
        }),
        Shape::Graph { layers, width } => {
            let (mut builder, mut ids) = (GraphBuilder::new(), Vec::new());
            for task in 0..layers * width {
                let cost = each(layers * width) * [0.5, 1.25, 0.75, 1.5][(task + task / width) % 4];
                ids.push(builder.add_task("task", move |()| work(cost)));
                if let Some(layer) = (task / width).checked_sub(1) {
                    for column in [task % width, (task + 1) % width] {
                        builder.add_dependency(ids[task], ids[layer * width + column]);
                    }
                }
            }
            let mut graph = builder.build().expect("layers have no cycle");
            Box::new(move || graph.run(&()))
        }
    }
}

fn even(items: usize, grain: usize, total: f64) {
    let each = total / items as f64;
    let task = |chunk: Range<usize>| work(chunk.len() as f64 * each);
    parallel_for(task, ParallelRange::new(0, items, grain));
}

fn tree(leaves: usize, each: f64) {
    if leaves == 1 {
        return work(each);
    }
    join(
        || tree(leaves / 2, each),
        || tree(leaves - leaves / 2, each),
    );
}
