//! The same loop at lengths from about 100 ns to about 10 ms of serial time.

use super::{
    forms::{add_ours_as_given, add_rayon, add_serial},
    work::{Cost, Loop},
};
use crate::{Row, Section};

/// A kind of item, and the lengths to run it at.
struct Items {
    id: &'static str,
    cost: Cost,
    /// As many as take about 100 ns. Each further length is √10 times the one before.
    fewest: usize,
    lengths: i32,
}

/// One length fewer than below, since the longest loops wait for memory and take longer an item.
const LIGHT: Items = Items {
    id: "light",
    cost: Cost::Light,
    fewest: 1000,
    lengths: 10,
};
const COMPUTE: Items = Items {
    id: "compute",
    cost: Cost::Compute(16),
    fewest: 5,
    lengths: 11,
};

/// The panels of the sweep's chart. Each has a row for each length, shortest first.
#[must_use]
pub fn sweep() -> [Section; 4] {
    [
        ("Light items, grain 0", LIGHT, 0),
        ("Light items, grain 1024", LIGHT, 1024),
        ("Compute-bound items, grain 0", COMPUTE, 0),
        ("Compute-bound items, grain 8", COMPUTE, 8),
    ]
    .map(|(title, items, grain)| {
        let rows = (0..items.lengths)
            .map(|step| row(&items, grain, step))
            .collect();
        Section { title, rows }
    })
}

fn row(items: &Items, grain: usize, step: i32) -> Row {
    let growth = 10_f64.powf(f64::from(step) / 2.0);
    let len = (items.fewest as f64 * growth).round() as usize;
    let work = Loop::new(len, grain, items.cost);
    // A sample of about 4 ms, if a scheduler adds 4 µs to a loop.
    let runs = (4e-3 / (100e-9 * growth + 4e-6)).ceil() as u64;
    let id = format!("sweep/{}-grain-{grain}/{len}", items.id);
    let row = Row::new(id, format!("{len} items"), len, runs);
    let row = add_rayon(add_serial(add_ours_as_given(row, work), work), work);
    #[cfg(feature = "peers")]
    let row = super::spinning::add_fork_union(row, work);
    row
}
