//! The sides of fork_union and paralight. Their pools live for one sample each: fork_union's
//! workers never stop spinning.

use fork_union::{for_each_prong_mut, for_each_prong_mut_dynamic};
use paralight::prelude::*;
use scheduler::thread_count;

use super::{frame::Frame, work::Loop};
use crate::{Answer, Row, Timer};

const FORK_UNION: &str = "fork_union";

/// A piece's first index and its items.
type Piece<'a> = (usize, &'a mut [u32]);

pub(super) fn add_fork_union(row: Row, work: Loop) -> Row {
    row.each(work.cuts(), |row, (cut, work)| {
        let run = move |(first, items): &mut Piece, _| work.run(*first, items);
        if is_worth_dealing(work) {
            row.side(FORK_UNION, format!("static, {cut}"), move |timer| {
                let mut pool = fork_union::spawn(thread_count());
                side(work, timer, |pieces| {
                    for_each_prong_mut(&mut pool, pieces, run)
                })
            })
        } else {
            row.side(FORK_UNION, format!("dynamic, {cut}"), move |timer| {
                let mut pool = fork_union::spawn(thread_count());
                side(work, timer, |pieces| {
                    for_each_prong_mut_dynamic(&mut pool, pieces, run)
                })
            })
        }
    })
}

/// paralight's caller only waits, so its pool has a worker for each of our threads.
pub(super) fn add_paralight(row: Row, work: Loop) -> Row {
    let pinnings = [
        ("", CpuPinningPolicy::No),
        (", pinned", CpuPinningPolicy::IfSupported),
    ];
    row.each(work.cuts(), |row, (cut, work)| {
        let (strategy, range_strategy) = if is_worth_dealing(work) {
            ("fixed", RangeStrategy::Fixed)
        } else {
            ("stealing", RangeStrategy::WorkStealing)
        };
        row.each(pinnings, |row, (pinning, cpu_pinning)| {
            row.side(
                "paralight",
                format!("{strategy}, {cut}{pinning}"),
                move |timer| {
                    let num_threads = thread_count().try_into().expect("at least one thread");
                    let mut pool = ThreadPoolBuilder {
                        num_threads,
                        range_strategy,
                        cpu_pinning,
                    }
                    .build();
                    side(work, timer, |pieces| {
                        let pieces = pieces.par_iter_mut().with_thread_pool(&mut pool);
                        pieces.for_each(|(first, items)| work.run(*first, items));
                    })
                },
            )
        })
    })
}

/// Whether to deal out the pieces in advance, instead of letting threads claim them. Dealing gives
/// each thread one stretch of the loop however it is cut, so only the coarsest cut is tried that way.
fn is_worth_dealing(work: Loop) -> bool {
    work.is_even() && work.len.div_ceil(work.piece) <= thread_count()
}

/// Both libraries hand out single elements, so they get a list of pieces, cut before the timing.
fn side(work: Loop, timer: &mut Timer, mut run: impl FnMut(&mut [Piece])) -> Answer {
    let mut items = work.items();
    let firsts = (0..).step_by(work.piece);
    let mut pieces: Vec<Piece> = firsts.zip(items.chunks_mut(work.piece)).collect();
    work.time(timer, || run(&mut pieces));
    Answer::exact([items])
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
