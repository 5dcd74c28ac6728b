//! A loop whose threads keep state from one chunk to the next.
//!
//! A thread gets one chunk after the next, until it steals: a *run*. Each run has scratch and a result of its own,
//! so there are a few of them for each steal, however many chunks there are. The caller brings its own, which
//! serve all of a loop that nobody helps with. Such a loop takes no lock and allocates nothing.
//!
//! **Trusted.** `drive` relies on each chunk being passed on at most once, and `fill` on all having run.

use std::ops::Range;

use super::home::Home;
use crate::ParallelRange;
use crate::loops::{Shared, run_alone};
use crate::sync::target::Mutex;
use crate::sync::unpoisoned;

/// About what it takes to get from a claimed chunk to its first item.
const CHUNK_NANOS: f32 = 30.0;

/// What a run has made.
pub(super) trait Made: Default + Send {
    fn is_nothing(&self) -> bool;
}

impl Made for () {
    fn is_nothing(&self) -> bool {
        true
    }
}

impl<P: Send> Made for Option<P> {
    fn is_nothing(&self) -> bool {
        self.is_none()
    }
}

/// Calls `task` for each chunk of `range`, which begins at 0, with its thread's two kinds of scratch, what its run has made, and where
/// the run began.
///
/// `front` is for the run from the range's start. Returns where the others began and what they have made, in order.
#[inline]
pub(super) fn in_runs<A: Default, B: Default, M: Made, T>(
    range: ParallelRange,
    (a, b): (&mut A, &mut B),
    front: &mut M,
    task: T,
) -> Vec<(usize, M)>
where
    T: Fn((&mut A, &mut B), &mut M, usize, Range<usize>) + Sync,
{
    // Not inlined, so that the task is compiled once, and has an address to stand for the loop's site.
    #[inline(never)]
    fn call<A, B, M>(
        task: &impl Fn((&mut A, &mut B), &mut M, usize, Range<usize>),
        scratch: (&mut A, &mut B),
        made: &mut M,
        start: usize,
        chunk: Range<usize>,
    ) {
        task(scratch, made, start, chunk);
    }
    let call: Call<T, A, B, M> = call;
    match Shared::new(call as usize, range) {
        Some(shared) => share(shared, (a, b), front, &|scratch, made, start, chunk| {
            call(&task, scratch, made, start, chunk);
        }),
        None => {
            run_alone(range, || true, |chunk| call(&task, (a, b), front, 0, chunk));
            Vec::new()
        }
    }
}

type Call<T, A, B, M> = fn(&T, (&mut A, &mut B), &mut M, usize, Range<usize>);
type Task<'a, A, B, M> = &'a (dyn Fn((&mut A, &mut B), &mut M, usize, Range<usize>) + Sync);

#[inline(never)]
fn share<A: Default, B: Default, M: Made>(
    shared: Shared,
    (a, b): (&mut A, &mut B),
    front: &mut M,
    task: Task<'_, A, B, M>,
) -> Vec<(usize, M)> {
    // The last field is where the front run ends.
    let home = Home::new((a, b, front, 0));
    let others = Mutex::new(Vec::new());
    shared.for_each_run(CHUNK_NANOS, &|run| {
        home.with(|home| {
            let (mut own_a, mut own_b, mut made) = <(A, B, M)>::default();
            let (a, b, mut front) = match home {
                Some((a, b, front, end)) => (&mut **a, &mut **b, Some((&mut **front, end))),
                None => (&mut own_a, &mut own_b, None),
            };
            let mut start = None;
            run.for_each(|chunk| {
                let (made, start) = match &mut front {
                    Some((front, end)) if **end == chunk.start => {
                        **end = chunk.end;
                        (&mut **front, 0)
                    }
                    _ => (&mut made, *start.get_or_insert(chunk.start)),
                };
                task((a, b), made, start, chunk);
            });
            if let Some(start) = start.filter(|_| !made.is_nothing()) {
                unpoisoned(others.lock()).push((start, made));
            }
        });
    });
    let mut others = unpoisoned(others.into_inner());
    others.sort_unstable_by_key(|(start, _)| *start);
    others
}
