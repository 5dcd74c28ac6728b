//! forte's sides. Each sample is a run of `probes/forte`, which describes the exchange.
//!
//! forte declares a newer Rust than the other peers need, though it compiles on theirs. Cargo
//! builds it only with `--ignore-rust-version`, so it stays out of this workspace.

use std::{path::PathBuf, process::Command, sync::LazyLock, time::Duration};

use super::{
    job::{Job, Shape, Sharing},
    work::Loop,
};
use crate::{
    Answer, Plan, Row,
    probes::{Probe, output_of},
};

static PROGRAM: LazyLock<PathBuf> =
    LazyLock::new(|| Probe::new("forte").build(&["--ignore-rust-version"], ""));

pub(super) fn add_loop(row: Row, shape: Shape, work: Loop) -> Row {
    let sharings = [("", Sharing::Heartbeat), (", share_now", Sharing::AtOnce)];
    row.each(work.cuts(), |row, (cut, work)| {
        row.each(sharings, |row, (suffix, sharing)| {
            add(
                row,
                &format!("{cut}{suffix}"),
                Job::Loop(shape, sharing, work),
            )
        })
    })
}

pub(super) fn add_spawns(row: Row, work: Loop) -> Row {
    add(row, "", Job::Spawns(work))
}

pub(super) fn add_fibonacci(row: Row, n: u32) -> Row {
    add(row, "", Job::Fibonacci(n))
}

pub(super) fn add_frame(row: Row, width: usize) -> Row {
    let row = add(row, "spawns", Job::FrameBySpawns(width));
    add(row, "layer by layer", Job::FrameByLayers(width))
}

fn add(row: Row, form: &str, job: Job) -> Row {
    row.side("forte", form, move |timer| {
        let mut answer = 0;
        timer.delegate(|plan| {
            let nanoseconds;
            [nanoseconds, answer] = run(job, plan);
            Duration::from_nanos(nanoseconds)
        });
        Answer::Exact(answer)
    })
}

fn run(job: Job, Plan { warm_up, runs }: Plan) -> [u64; 2] {
    let settings = [scheduler::thread_count(), warm_up as usize, runs as usize];
    let numbers = settings.into_iter().chain(job.encode());
    let output = output_of(Command::new(&*PROGRAM).args(numbers.map(|it| it.to_string())));
    let words = output.split_whitespace();
    let numbers: Vec<u64> = words.map_while(|word| word.parse().ok()).collect();
    numbers.try_into().expect("the probe prints two numbers")
}
