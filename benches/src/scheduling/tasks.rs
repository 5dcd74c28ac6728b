//! Loops in loops, spawned tasks, and several callers.

use std::thread;

use rayon::prelude::*;

use super::{
    SERIAL,
    work::{Cost, GRAIN, Loop},
};
use crate::{
    Answer, OURS, Row, Timer,
    harness::{Caller, RAYON},
};

pub(super) fn nested(scale: usize) -> Row {
    let inner = Loop::short(1);
    let all = Loop::short(64 * scale);
    let on_ours = move |_: &Loop, items: &mut [u32]| {
        scheduler::parallel_for_mut(|_, part| inner.on_ours(part), items, inner.len);
    };
    let on_rayon = move |_: &Loop, items: &mut [u32]| {
        let parts = items.par_chunks_mut(inner.len);
        parts.for_each(|part| inner.on_rayon(part));
    };
    let title = "nested loops: 64 of 100 chunks each";
    Row::new("scheduler/nested", title, all.len, 25)
        .side(OURS, "", move |timer| all.side(timer, on_ours))
        .rayon("", move |timer| all.side(timer, on_rayon))
        .target(RAYON, 1.0)
}

pub(super) fn spawns(scale: usize) -> Row {
    /// Spawns a task for each chunk, in the given kind of scope.
    macro_rules! spawn_in {
        ($scope:path) => {
            |work: &Loop, items: &mut [u32]| {
                $scope(|scope| {
                    for (index, chunk) in items.chunks_mut(GRAIN).enumerate() {
                        scope.spawn(move |_| work.chunk(index * GRAIN, chunk));
                    }
                });
            }
        };
    }
    let tasks = 1000 * scale;
    let work = Loop::new(tasks * GRAIN, GRAIN, Cost::Even(10));
    let title = "a scope of 1000 spawns of 0.5 µs";
    Row::new("scheduler/spawns", title, tasks, 25)
        .side(OURS, "", move |timer| {
            work.side(timer, spawn_in!(scheduler::scope))
        })
        .rayon("scope", move |timer| {
            work.side(timer, spawn_in!(rayon::scope))
        })
        .rayon("in_place_scope", move |timer| {
            work.side(timer, spawn_in!(rayon::in_place_scope))
        })
        .side(SERIAL, "", move |timer| work.side(timer, Loop::serially))
        .target(RAYON, 1.0)
}

/// Enough that starting the callers' threads, and entering rayon's pool, is lost in the time.
const LOOPS_PER_CALLER: usize = 500;

pub(super) fn four_callers(scale: usize) -> Row {
    let work = Loop::short(scale);
    let title = "four callers at once, 500 loops of 10 µs each";
    let items = 4 * LOOPS_PER_CALLER * work.len;
    let row = Row::new("scheduler/callers", title, items, 1).side(OURS, "", move |timer| {
        call_from_four(work, timer, |items| {
            (0..LOOPS_PER_CALLER).for_each(|_| work.on_ours(items));
        })
    });
    let with_rayon = Caller::BOTH.into_iter().fold(row, |row, (caller, name)| {
        row.side(name, "", move |timer| {
            call_from_four(work, timer, |items| {
                caller.run(|| (0..LOOPS_PER_CALLER).for_each(|_| work.on_rayon(items)));
            })
        })
    });
    with_rayon.target(RAYON, 1.0)
}

fn call_from_four(work: Loop, timer: &mut Timer, call: impl Fn(&mut [u32]) + Sync) -> Answer {
    let mut lists = [(); 4].map(|()| work.items());
    timer.time(|| {
        thread::scope(|threads| {
            for items in &mut lists {
                threads.spawn(|| call(items));
            }
        });
    });
    Answer::exact(lists)
}
