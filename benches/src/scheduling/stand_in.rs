//! One program on rayon-core and on our stand-in for it. Each sample is a run of `probes/rayon-users`,
//! which describes the exchange.

use std::{path::PathBuf, sync::LazyLock};

use crate::{
    OURS, Row, SERIAL,
    harness::{RAYON, RAYON_INSIDE},
    probes::{self, Probe},
};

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
    let mut rows = vec![
        row("rapier", "a step of rapier3d, 1000 boxes", 1000 * scale, 20).target(RAYON, 0.95),
        row("resize", "a resize by image, to 640 by 360", 360 * scale, 3).target(RAYON, 0.95),
    ];
    for (len, size, runs) in [(10_000, "10,000", 200), (1_000_000, "a million", 6)] {
        for (workload, chain) in chains {
            let is_short = len < 100_000 && workload != "sort";
            let mut row = row(
                workload,
                &format!("{chain}, {size} items"),
                len * scale,
                runs,
            );
            row.id += &format!("-{len}");
            let row = add(row, SERIAL, &ON_RAYON, workload, "serial");
            rows.push(row.target(RAYON, if is_short { 1.5 } else { 0.95 }));
        }
    }
    rows
}

fn row(workload: &'static str, title: &str, size: usize, runs: u64) -> Row {
    let row = Row::new(format!("stand-in/{workload}"), title, size, runs);
    let row = add(row, OURS, &ON_OURS, workload, "outside");
    let row = add(row, RAYON, &ON_RAYON, workload, "outside");
    add(row, RAYON_INSIDE, &ON_RAYON, workload, "inside").target(RAYON_INSIDE, 0.95)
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
