//! The scheduler's rows.

mod frame_graph;
mod loops;
mod recursion;
#[cfg(feature = "peers")]
mod spinning;
mod tasks;
mod work;

use work::Loop;

use crate::{OURS, Row, harness::Caller};

const SERIAL: &str = "serial";

pub(crate) fn rows(scale: usize) -> Vec<Row> {
    let rows = [
        loops::light,
        loops::short,
        loops::after_pause,
        loops::even,
        loops::triangular,
        loops::clumped,
        loops::trivial,
        recursion::fibonacci,
        recursion::sort,
        tasks::nested,
        tasks::spawns,
        frame_graph::row,
        tasks::four_callers,
    ];
    rows.map(|row| row(scale)).into()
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
