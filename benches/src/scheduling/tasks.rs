//! Loops in loops, spawned tasks, and several callers.

use rayon::prelude::*;

use super::work::{Cost, GRAIN, LOOPS_PER_CALLER, Loop};
#[cfg(feature = "peers")]
use super::{forte, job::Shape};
use crate::{
    OURS, Row, SERIAL,
    harness::{Caller, RAYON},
};

pub(super) fn nested(scale: usize) -> Row {
    let (inner, outer) = (Loop::short(1), 64 * scale);
    let all = Loop::short(outer);
    let title = "nested loops: 64 of 100 chunks each";
    let row = Row::new("scheduler/nested", title, all.len, 20)
        .each(inner.cuts(), |row, (cut, inner)| {
            row.side(OURS, cut, move |timer| {
                all.side(timer, |_, items| {
                    scheduler::parallel_for_mut(|_, part| inner.on_ours(part), items, inner.len)
                })
            })
        })
        .side(SERIAL, "", move |timer| {
            all.side(timer, |_, items| {
                items
                    .chunks_mut(inner.len)
                    .for_each(|part| inner.serially(part))
            })
        })
        .each(inner.cuts(), |row, (cut, inner)| {
            row.rayon(cut, move |timer| {
                all.side(timer, |_, items| {
                    items
                        .par_chunks_mut(inner.len)
                        .for_each(|part| inner.on_rayon(part))
                })
            })
        });
    #[cfg(feature = "peers")]
    let row = forte::add_loop(row, Shape::Nested(outer), inner);
    row.target(RAYON, 1.0)
}

pub(super) fn spawns(scale: usize) -> Row {
    /// Spawns a task for each chunk, in the given kind of scope.
    macro_rules! spawn_in {
        ($scope:path, $spawn:ident) => {
            |work: &Loop, items: &mut [u32]| {
                $scope(|scope| {
                    for (index, chunk) in items.chunks_mut(GRAIN).enumerate() {
                        scope.$spawn(move |_| work.chunk(index * GRAIN, chunk));
                    }
                });
            }
        };
    }
    let tasks = 1000 * scale;
    let work = Loop::new(tasks * GRAIN, GRAIN, Cost::Even(10));
    let title = "a scope of 1000 spawns of 0.5 µs";
    let row = Row::new("scheduler/spawns", title, tasks, 25)
        .side(OURS, "", move |timer| {
            work.side(timer, spawn_in!(scheduler::scope, spawn))
        })
        .side(SERIAL, "", move |timer| work.side(timer, Loop::serially))
        .rayon("scope", move |timer| {
            work.side(timer, spawn_in!(rayon::scope, spawn))
        })
        .rayon("in_place_scope", move |timer| {
            work.side(timer, spawn_in!(rayon::in_place_scope, spawn))
        })
        .rayon("scope_fifo", move |timer| {
            work.side(timer, spawn_in!(rayon::scope_fifo, spawn_fifo))
        });
    #[cfg(feature = "peers")]
    let row = forte::add_spawns(row, work);
    row.target(RAYON, 1.0)
}

pub(super) fn four_callers(scale: usize) -> Row {
    let work = Loop::short(scale);
    let title = format!("four callers at once, {LOOPS_PER_CALLER} loops of 10 µs each");
    let repeat = |work: Loop, run: fn(&Loop, &mut [u32]), items: &mut [u32]| {
        (0..LOOPS_PER_CALLER).for_each(|_| run(&work, items));
    };
    let row = Row::new(
        "scheduler/callers",
        title,
        4 * LOOPS_PER_CALLER * work.len,
        1,
    )
    .each(work.cuts(), |row, (cut, work)| {
        row.side(OURS, cut, move |timer| {
            work.side_of_four(timer, |items| repeat(work, Loop::on_ours, items))
        })
    })
    .side(SERIAL, "on each caller's thread", move |timer| {
        work.side_of_four(timer, |items| repeat(work, Loop::serially, items))
    })
    .each(work.cuts(), |row, (cut, work)| {
        row.each(Caller::BOTH, |row, (caller, name)| {
            row.side(name, cut, move |timer| {
                work.side_of_four(timer, |items| {
                    caller.run(|| repeat(work, Loop::on_rayon, items))
                })
            })
        })
    });
    #[cfg(feature = "peers")]
    let row = forte::add_loop(row, Shape::FourCallers, work);
    row.target(RAYON, 1.0)
}
