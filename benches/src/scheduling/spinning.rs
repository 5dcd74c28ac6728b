//! The loop rows on fork_union and paralight. Their pools live for one sample each: fork_union's
//! workers never stop spinning.

use fork_union::{for_each_prong_mut, for_each_prong_mut_dynamic};
use paralight::prelude::*;
use scheduler::thread_count;

use super::work::Loop;
use crate::{Answer, Row, Timer};

/// A chunk's first index and its items.
type Chunk<'a> = (usize, &'a mut [u32]);

pub(super) fn add_sides(row: Row, work: Loop) -> Row {
    let run = move |(first, items): &mut Chunk| work.chunk(*first, items);
    let on_paralight = move |range_strategy| {
        move |timer: &mut Timer| {
            let builder = ThreadPoolBuilder {
                num_threads: thread_count().try_into().expect("at least one thread"),
                range_strategy,
                cpu_pinning: CpuPinningPolicy::No,
            };
            let mut pool = builder.build();
            side(work, timer, |chunks| {
                let chunks = chunks.par_iter_mut();
                chunks.with_thread_pool(&mut pool).for_each(run);
            })
        }
    };
    row.side("fork_union", "static", move |timer| {
        let mut pool = fork_union::spawn(thread_count());
        side(work, timer, |chunks| {
            for_each_prong_mut(&mut pool, chunks, |chunk, _| run(chunk));
        })
    })
    .side("fork_union", "dynamic", move |timer| {
        let mut pool = fork_union::spawn(thread_count());
        side(work, timer, |chunks| {
            for_each_prong_mut_dynamic(&mut pool, chunks, |chunk, _| run(chunk));
        })
    })
    .side("paralight", "fixed", on_paralight(RangeStrategy::Fixed))
    .side(
        "paralight",
        "stealing",
        on_paralight(RangeStrategy::WorkStealing),
    )
}

/// Both libraries hand out single elements, so they get a list of chunks, cut before the timing.
fn side(work: Loop, timer: &mut Timer, mut run: impl FnMut(&mut [Chunk])) -> Answer {
    let mut items = work.items();
    let firsts = (0..).step_by(work.grain);
    let mut chunks: Vec<Chunk> = firsts.zip(items.chunks_mut(work.grain)).collect();
    work.time(timer, || run(&mut chunks));
    Answer::exact([items])
}
