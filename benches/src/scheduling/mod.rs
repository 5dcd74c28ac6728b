//! The scheduler's rows.

mod busy_pool;
mod detached;
mod forms;
#[cfg(feature = "peers")]
mod forte;
mod frame;
mod frame_graph;
pub(crate) mod frames;
pub(crate) mod idioms;
pub(crate) mod iterators;
#[cfg(feature = "peers")]
mod job;
mod loops;
mod paced;
mod recursion;
#[cfg(feature = "peers")]
mod spinning;
pub(crate) mod stand_in;
mod sweep;
mod tasks;
mod work;

pub use sweep::sweep;
use work::Loop;

use crate::{OURS, Row, SERIAL, harness::Caller};

pub(crate) fn rows(scale: usize) -> Vec<Row> {
    let others = [
        busy_pool::row,
        tasks::nested,
        tasks::four_callers,
        tasks::spawns,
        frame_graph::row,
        recursion::fibonacci,
        recursion::sort,
    ];
    let mut rows = loops::rows(scale);
    rows.extend(others.map(|row| row(scale)));
    rows.extend(detached::rows(scale));
    rows
}

/// Calls `visit` with each side's name and its 10 µs loop, on the thread that the side calls from.
pub fn with_each_short_loop(mut visit: impl FnMut(&str, &mut dyn FnMut()) + Send) {
    let work = Loop::short(1);
    let mut items = work.items();
    visit(OURS, &mut || work.on_ours(&mut items));
    for (caller, name) in Caller::BOTH {
        caller.run(|| visit(name, &mut || work.on_rayon(&mut items)));
    }
    visit(SERIAL, &mut || work.serially(&mut items));
}
