//! The sides of fork_union and paralight. Their pools live for one sample each: fork_union's
//! workers never stop spinning.

use fork_union::{for_each_prong_mut, for_each_prong_mut_dynamic};
use paralight::prelude::*;
use scheduler::thread_count;

use super::{frame::Frame, paced::Paced, work::Loop};
use crate::{Answer, Row, Timer};

const FORK_UNION: &str = "fork_union";

/// A piece's first index and its items.
type Piece<'a> = (usize, &'a mut [u32]);

/// What a side runs: one loop, or frames of several.
trait Workload: Copy + 'static {
    /// Whether to deal out the pieces in advance, instead of letting threads claim them. Dealing gives
    /// each thread one stretch of a loop however it is cut, so only the coarsest cut is tried that way.
    fn is_worth_dealing(self) -> bool;

    /// A whole side. Both libraries hand out single elements, so `run` gets a loop with a list of its
    /// pieces, cut before the timing.
    fn side_in_pieces(self, timer: &mut Timer, run: impl FnMut(Loop, &mut [Piece])) -> Answer;
}

impl Workload for Loop {
    fn is_worth_dealing(self) -> bool {
        self.is_even() && self.len.div_ceil(self.piece) <= thread_count()
    }

    fn side_in_pieces(self, timer: &mut Timer, mut run: impl FnMut(Loop, &mut [Piece])) -> Answer {
        let mut items = self.items();
        let mut pieces = cut(self, &mut items);
        self.time(timer, || run(self, &mut pieces));
        Answer::exact([items])
    }
}

impl Workload for Paced {
    fn is_worth_dealing(self) -> bool {
        self.loops().all(Loop::is_worth_dealing)
    }

    fn side_in_pieces(self, timer: &mut Timer, mut run: impl FnMut(Loop, &mut [Piece])) -> Answer {
        self.side_with(timer, |timer, loops| {
            let loops = loops.iter_mut();
            let mut loops: Vec<_> = loops
                .map(|(work, items)| (*work, cut(*work, items)))
                .collect();
            Self::time(timer, || {
                self.frame(&mut loops, |(work, pieces)| run(*work, pieces))
            });
        })
    }
}

fn cut(work: Loop, items: &mut [u32]) -> Vec<Piece<'_>> {
    let firsts = (0..).step_by(work.piece);
    firsts.zip(items.chunks_mut(work.piece)).collect()
}

pub(super) fn add_fork_union(row: Row, work: Loop) -> Row {
    row.each(work.cuts(), add_cut_on_fork_union)
}

pub(super) fn add_paralight(row: Row, work: Loop) -> Row {
    row.each(work.cuts(), add_cut_on_paralight)
}

/// Adds the sides of both libraries.
pub(super) fn add_paced(row: Row, paced: Paced) -> Row {
    row.each(paced.cuts(), add_cut_on_fork_union)
        .each(paced.cuts(), add_cut_on_paralight)
}

fn add_cut_on_fork_union(row: Row, (cut, load): (&str, impl Workload)) -> Row {
    let task = |work: Loop| move |(first, items): &mut Piece, _| work.run(*first, items);
    if load.is_worth_dealing() {
        row.side(FORK_UNION, format!("static, {cut}"), move |timer| {
            let mut pool = fork_union::spawn(thread_count());
            load.side_in_pieces(timer, |work, pieces| {
                for_each_prong_mut(&mut pool, pieces, task(work))
            })
        })
    } else {
        row.side(FORK_UNION, format!("dynamic, {cut}"), move |timer| {
            let mut pool = fork_union::spawn(thread_count());
            load.side_in_pieces(timer, |work, pieces| {
                for_each_prong_mut_dynamic(&mut pool, pieces, task(work))
            })
        })
    }
}

/// paralight's caller only waits, so its pool has a worker for each of our threads.
fn add_cut_on_paralight(row: Row, (cut, load): (&str, impl Workload)) -> Row {
    let pinnings = [
        ("", CpuPinningPolicy::No),
        (", pinned", CpuPinningPolicy::IfSupported),
    ];
    let (strategy, range_strategy) = if load.is_worth_dealing() {
        ("fixed", RangeStrategy::Fixed)
    } else {
        ("stealing", RangeStrategy::WorkStealing)
    };
    row.each(pinnings, |row, (pinning, cpu_pinning)| {
        let form = format!("{strategy}, {cut}{pinning}");
        row.side("paralight", form, move |timer| {
            let num_threads = thread_count().try_into().expect("at least one thread");
            let mut pool = ThreadPoolBuilder {
                num_threads,
                range_strategy,
                cpu_pinning,
            }
            .build();
            load.side_in_pieces(timer, |work, pieces| {
                let pieces = pieces.par_iter_mut().with_thread_pool(&mut pool);
                pieces.for_each(|(first, items)| work.run(*first, items));
            })
        })
    })
}

/// fork_union has no tasks, so it runs the frame as a loop for each layer.
pub(super) fn add_frame(row: Row, width: usize) -> Row {
    row.side(FORK_UNION, "dynamic, layer by layer", move |timer| {
        let mut pool = fork_union::spawn(thread_count());
        Frame::side(width, timer, |frame, timer| {
            timer.time(|| {
                for layer in frame.layers() {
                    fork_union::for_n_dynamic(&mut pool, width, |prong| {
                        frame.run(layer.start + prong.task_index)
                    });
                }
            });
        })
    })
}
