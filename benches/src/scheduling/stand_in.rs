//! One program on rayon-core and on our stand-in for it. Each sample is a run of `probes/rayon-users`,
//! which describes the exchange.

use std::{path::PathBuf, sync::LazyLock};

use crate::{
    OURS, Row, SERIAL,
    harness::{RAYON, RAYON_INSIDE},
    probes::{self, Probe},
};

const TWO_POOLS: &str = "rayon beside our pool";

static ON_RAYON: LazyLock<PathBuf> = LazyLock::new(|| build("on-rayon"));
static ON_OURS: LazyLock<PathBuf> = LazyLock::new(|| build("on-ours"));

fn build(variant: &'static str) -> PathBuf {
    Probe::new("rayon-users").variant(variant).build(&[], "")
}

pub(crate) fn rows(scale: usize) -> Vec<Row> {
    if !cfg!(feature = "peers") {
        // rapier takes minutes to build.
        return Vec::new();
    }
    let chains = [
        ("for-each", "`par_iter_mut` and `for_each`"),
        ("sum", "`map` and `sum`"),
        ("collect", "`map` and `collect`"),
        ("filter", "`filter` and `collect`"),
        ("sort", "`par_sort_unstable`"),
    ];
    let mut rows = Vec::new();
    rows.extend(pair(
        "rapier",
        "",
        "a step of rapier3d, 1000 boxes",
        1000 * scale,
        20,
    ));
    rows.extend(pair(
        "resize",
        "",
        "a resize by image, to 640 by 360",
        360 * scale,
        3,
    ));
    for (len, size, runs) in [(10_000, "10,000", 200), (1_000_000, "a million", 6)] {
        for (workload, chain) in chains {
            let (suffix, title) = (format!("-{len}"), format!("{chain}, {size} items"));
            let both = pair(workload, &suffix, &title, len * scale, runs);
            rows.extend(both.map(|row| add(row, SERIAL, &ON_RAYON, workload, "serial")));
        }
    }
    let title = "20 loops of ours and 20 of rayon's by turns, of 60 µs each, in one scope";
    let turns = Row::new("stand-in/turns", title, 900 * scale, 10);
    let turns = add(turns, OURS, &ON_OURS, "turns", "in-call");
    rows.push(add(turns, TWO_POOLS, &ON_RAYON, "turns", "in-call").target(TWO_POOLS, 1.3));
    rows
}

/// The workload from an ordinary thread, and from inside a call: each beside the like on rayon.
fn pair(workload: &'static str, suffix: &str, title: &str, size: usize, runs: u64) -> [Row; 2] {
    let id = format!("stand-in/{workload}{suffix}");
    let outside = Row::new(&id, title, size, runs);
    let outside = add(outside, OURS, &ON_OURS, workload, "outside");
    let inside = Row::new(
        id + "-in-call",
        "the same, inside one of our calls",
        size,
        runs,
    );
    let inside = add(inside, OURS, &ON_OURS, workload, "in-call");
    [
        add(outside, RAYON, &ON_RAYON, workload, "outside").target(RAYON, 0.95),
        add(inside, RAYON_INSIDE, &ON_RAYON, workload, "inside").target(RAYON_INSIDE, 0.95),
    ]
}

fn add(
    row: Row,
    name: &str,
    program: &'static LazyLock<PathBuf>,
    workload: &'static str,
    caller: &'static str,
) -> Row {
    let job = [
        workload.to_owned(),
        caller.to_owned(),
        row.items.to_string(),
    ];
    row.side(name, "", move |timer| probes::sample(program, &job, timer))
}
