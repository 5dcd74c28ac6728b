//! Flat loops.

use std::time::Duration;

use rayon::prelude::*;

use super::{
    SERIAL,
    work::{Cost, GRAIN, Loop, step},
};
use crate::{
    OURS, Row,
    harness::{Caller, RAYON, RAYON_INSIDE},
};

pub(super) fn light(scale: usize) -> Row {
    let work = Loop::new(2000 * scale, 20, Cost::Light);
    row("light", "2000 light items, grain 20", work, 1000)
        .target(RAYON, 8.0)
        .target(RAYON_INSIDE, 1.5)
}

pub(super) fn short(scale: usize) -> Row {
    let work = Loop::short(scale);
    row("short", "a 10 µs loop of 100 chunks", work, 600)
        .target(RAYON, 2.5)
        .target("fork_union", 0.9)
}

pub(super) fn after_pause(scale: usize) -> Row {
    let work = Loop {
        cost: Cost::Even(26),
        pause: Some(Duration::from_millis(2)),
        ..Loop::short(scale)
    };
    let mut row = row("pause", "a 120 µs loop after a 2 ms pause", work, 15);
    row.plan.warm_up = 2;
    row.target(RAYON, 1.3)
}

pub(super) fn even(scale: usize) -> Row {
    let work = Loop::new(1000 * GRAIN * scale, GRAIN, Cost::Even(200));
    long(row("even", "a long even loop", work, 3))
}

pub(super) fn triangular(scale: usize) -> Row {
    let work = Loop::new(1000 * GRAIN * scale, GRAIN, Cost::Triangular(400));
    let row = row("triangular", "a long triangular loop", work, 3);
    long(with_rayon_split_fully(row, work))
}

pub(super) fn clumped(scale: usize) -> Row {
    let work = Loop::new(4096 * scale, 1, Cost::Clumped(40_000));
    let title = "4096 items, nearly all the cost in the first 64";
    with_rayon_split_fully(row("clumped", title, work, 4), work).target(RAYON, 1.7)
}

pub(super) fn trivial(scale: usize) -> Row {
    let work = Loop::new(1_000_000 * scale, 0, Cost::Trivial);
    let chunked = Loop {
        grain: 8192,
        ..work
    };
    let title = "a million trivial items, grain 0";
    Row::new("scheduler/trivial", title, work.len, 80)
        .side(OURS, "", move |timer| work.side(timer, Loop::on_ours))
        .rayon("par_iter_mut", move |timer| {
            work.side(timer, |_, items| items.par_iter_mut().for_each(step))
        })
        .rayon("par_chunks_mut", move |timer| {
            chunked.side(timer, Loop::on_rayon)
        })
        .side(SERIAL, "", move |timer| chunked.side(timer, Loop::serially))
        .target(RAYON, 1.0)
}

fn row(id: &str, title: &str, work: Loop, runs: u64) -> Row {
    let row = Row::new(format!("scheduler/{id}"), title, work.len, runs)
        .side(OURS, "", move |timer| work.side(timer, Loop::on_ours))
        .rayon("", move |timer| work.side(timer, Loop::on_rayon));
    #[cfg(feature = "peers")]
    let row = super::spinning::add_sides(row, work);
    row.side(SERIAL, "", move |timer| work.side(timer, Loop::serially))
}

fn long(mut row: Row) -> Row {
    row.best_peer_target = Some(0.97);
    row.target(SERIAL, 1.9)
}

/// Adds the setting that a rayon user reaches for once they know that a loop is uneven.
fn with_rayon_split_fully(row: Row, work: Loop) -> Row {
    let run = |work: &Loop, items: &mut [u32]| {
        let chunks = items.par_chunks_mut(work.grain).enumerate().with_max_len(1);
        chunks.for_each(|(index, chunk)| work.chunk(index * work.grain, chunk));
    };
    Caller::BOTH.into_iter().fold(row, |row, (caller, name)| {
        row.side(format!("{name}, with_max_len(1)"), "", move |timer| {
            caller.run(|| work.side(timer, run))
        })
    })
}
