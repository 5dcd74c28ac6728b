//! Workloads that are timed beside their peers.
//!
//! Each workload is a [`Row`], defined once. `cargo bench -p benches` gives the rows to criterion,
//! and the `table` program runs their sides in alternation.
#![deny(unsafe_code)]

mod harness;
pub mod nbody;
pub mod probes;
mod scheduling;
pub mod stores;

pub use harness::{
    Answer, Cpu, Line, OURS, PEERS, Plan, RAYON_INSIDE, Row, SERIAL, Side, Spread, Timer, is_peer,
    measure,
};
pub use scheduling::{sweep, with_each_short_loop};

/// The title of the section whose rows the page sums up, since none of them is tuned.
pub const IDIOMS: &str = "rayon's idioms";

/// Rows that are shown together: a table, or a panel of the sweep.
#[derive(Debug)]
pub struct Section {
    /// Its heading.
    pub title: &'static str,
    /// In the order shown.
    pub rows: Vec<Row>,
}

/// The rows of the tables, at `scale` times its size. Nothing large is allocated until a side runs.
#[must_use]
pub fn sections(scale: usize) -> [Section; 7] {
    [
        ("Scheduler", scheduling::rows(scale)),
        ("Frames", scheduling::frames::rows(scale)),
        ("Parallel iterators", scheduling::iterators::rows(scale)),
        (IDIOMS, scheduling::idioms::rows(scale)),
        (
            "rayon's users on our pool",
            scheduling::stand_in::rows(scale),
        ),
        ("Entity store", stores::rows(scale)),
        ("N-body", nbody::rows(scale)),
    ]
    .map(|(title, rows)| Section { title, rows })
}

/// The manual's examples run from here, since a published package does not contain its pages.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/first-game.md")]
#[doc = include_str!("../../docs/ecs.md")]
#[doc = include_str!("../../docs/scheduler.md")]
#[doc = include_str!("../../docs/iterators.md")]
#[doc = include_str!("../../docs/tasks.md")]
#[doc = include_str!("../../docs/systems.md")]
#[doc = include_str!("../../docs/structure.md")]
#[doc = include_str!("../../docs/rollback.md")]
mod manual {}
