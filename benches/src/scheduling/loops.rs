//! Flat loops.

use std::time::Duration;

use super::{
    forms::{add_ours_as_given, add_ours_tuned, add_rayon, add_serial},
    work::{Cost, GRAIN, Loop},
};
use crate::{
    OURS, Row, SERIAL,
    harness::{Caller, RAYON},
};

/// Our line for pieces of several chunks, in the rows that hold us to one chunk at a time.
pub(super) const OURS_TUNED: &str = "ours with a larger grain";
const SERIAL_CHUNKS: &str = "serial over the same chunks";
pub(super) const RAYON_UNTUNED: &str = "untuned rayon inside its pool";

pub(super) fn rows(scale: usize) -> Vec<Row> {
    let automatic = |size, len: usize, runs| {
        let work = Loop::new(len * scale, 0, Cost::Light);
        let title = format!("{size} light items, grain 0");
        at_given_grain(&format!("light-{len}"), &title, work, runs)
    };
    let hundred_chunks = |micros, cost| {
        let work = Loop::new(100 * GRAIN * scale, GRAIN, cost);
        let title = format!("100 chunks, about {micros} µs in all");
        at_given_grain(&format!("chunks-{micros}us"), &title, work, 600)
    };
    let long = |id, title, cost| {
        let mut row = at_any_grain(id, title, Loop::new(1000 * GRAIN * scale, GRAIN, cost), 2);
        row.best_peer_target = Some(0.97);
        row.target(SERIAL, 1.9)
    };
    let front = Loop::new(4096 * scale, 1, Cost::FrontClump(40_000));
    let middle = Loop::new(4096 * scale, 0, Cost::MiddleClump(40_000));
    vec![
        automatic("2000", 2000, 1000).target(SERIAL, 0.75),
        automatic("20,000", 20_000, 600).target(SERIAL, 0.95),
        automatic("200,000", 200_000, 200).target(SERIAL, 1.5),
        automatic("1,000,000", 1_000_000, 50).target(RAYON, 1.0),
        small_grain(scale),
        hundred_chunks(1, Cost::PerChunk(10)).target(SERIAL, 0.6),
        hundred_chunks(3, Cost::PerChunk(24)).target(SERIAL, 1.1),
        hundred_chunks(10, Cost::PerChunk(58))
            .target(SERIAL, 1.6)
            .target(RAYON, 2.5)
            .target("fork_union", 0.9),
        after_pause(scale),
        long("even", "a long even loop", Cost::Even(200)),
        long(
            "triangular",
            "a long triangular loop",
            Cost::Triangular(400),
        ),
        at_any_grain("clump-front", "4096 items, the first 64 heavy", front, 2).target(RAYON, 1.7),
        at_given_grain(
            "clump-middle",
            "4096 items, 64 heavy in the middle, grain 0",
            middle,
            2,
        )
        .target(SERIAL, 1.7),
    ]
}

/// Shows what a chunk costs us, so two more lines run exactly our chunks.
fn small_grain(scale: usize) -> Row {
    let work = Loop::new(2000 * scale, 20, Cost::Light);
    at_given_grain("grain-20", "2000 light items, grain 20", work, 1000)
        .side(SERIAL_CHUNKS, "", move |timer| {
            work.side(timer, Loop::serially)
        })
        .side(RAYON_UNTUNED, "", move |timer| {
            Caller::Inside.run(|| work.side(timer, Loop::on_rayon))
        })
        .target(SERIAL_CHUNKS, 0.45)
        .target(RAYON, 8.0)
        .target(RAYON_UNTUNED, 1.5)
}

fn after_pause(scale: usize) -> Row {
    let work = Loop {
        cost: Cost::Even(26),
        pause: Some(Duration::from_millis(2)),
        ..Loop::short(scale)
    };
    let mut row = at_any_grain("pause", "a 160 µs loop after a 2 ms pause", work, 10);
    row.plan.warm_up = 2;
    row.target(RAYON, 1.3)
}

/// A row whose title names our grain or our chunks. We keep to that, and the peers need not.
fn at_given_grain(id: &str, title: &str, work: Loop, runs: u64) -> Row {
    let row = Row::new(format!("scheduler/{id}"), title, work.len, runs);
    let row = add_others(add_ours_as_given(row, work), work);
    match work.grain {
        0 => row,
        _ => add_ours_tuned(row, OURS_TUNED, work),
    }
}

/// A row in which we, like the peers, run in the fastest cut.
fn at_any_grain(id: &str, title: &str, work: Loop, runs: u64) -> Row {
    let row = Row::new(format!("scheduler/{id}"), title, work.len, runs);
    add_others(add_ours_tuned(row, OURS, work), work)
}

fn add_others(row: Row, work: Loop) -> Row {
    let row = add_rayon(add_serial(row, work), work);
    #[cfg(feature = "peers")]
    let row = {
        use super::{forte, job::Shape, spinning};
        let row = forte::add_loop(row, Shape::Flat, work);
        spinning::add_paralight(spinning::add_fork_union(row, work), work)
    };
    row
}
