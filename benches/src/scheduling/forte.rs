//! forte's sides. Each sample is a run of `probes/forte`, which describes the exchange.
//!
//! forte declares a newer Rust than the other peers need, though it compiles on theirs. Cargo
//! builds it only with `--ignore-rust-version`, so it stays out of this workspace.

use std::{path::PathBuf, sync::LazyLock};

use super::{
    job::{Job, Shape, Sharing},
    paced::Paced,
    work::Loop,
};
use crate::{
    Row,
    probes::{self, Probe},
};

static PROGRAM: LazyLock<PathBuf> =
    LazyLock::new(|| Probe::new("forte").build(&["--ignore-rust-version"], ""));

const SHARINGS: [(&str, Sharing); 2] = [("", Sharing::Heartbeat), (", share_now", Sharing::AtOnce)];

pub(super) fn add_loop(row: Row, shape: Shape, work: Loop) -> Row {
    row.each(work.cuts(), |row, (cut, work)| {
        row.each(SHARINGS, |row, (suffix, sharing)| {
            add(
                row,
                &format!("{cut}{suffix}"),
                Job::Loop(shape, sharing, work),
            )
        })
    })
}

pub(super) fn add_paced(row: Row, paced: Paced) -> Row {
    row.each(paced.cuts(), |row, (cut, paced)| {
        row.each(SHARINGS, |row, (suffix, sharing)| {
            add(row, &format!("{cut}{suffix}"), Job::Paced(sharing, paced))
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
    let job: Vec<String> = job.encode().into_iter().map(|it| it.to_string()).collect();
    row.side("forte", form, move |timer| {
        probes::sample(&PROGRAM, &job, timer)
    })
}
