//! From a range to the user's closure.
//!
//! **Trusted.** `slice` and `parallel_iter` rely on each chunk being passed on at most once, and on
//! all having run when a loop returns that nothing has stopped.

use std::ops::Range;
use std::sync::Mutex;

use super::range::Chunks;
use super::stop::Stop;
use super::{ParallelRange, grain};
use crate::join::fork_in_loop;
use crate::pool::{is_alone, with_context};
use crate::runtime::{Claims, LoopRoot, MAX_UNITS, as_call};
use crate::sync::unpoisoned;
use crate::timeline;

/// Calls `task` once for each chunk of `range`, on this thread and any that are free.
///
/// Returns when all chunks are done. Allocates nothing. Loops nest, and `task` may borrow.
///
/// # Panics
///
/// A panic in `task` stops the loop. One panic is passed on, once the running chunks have ended.
///
/// ```
/// use std::sync::atomic::{AtomicUsize, Ordering};
/// use scheduler::{ParallelRange, parallel_for};
///
/// let text = b"work stealing for frames";
/// let spaces = AtomicUsize::new(0);
/// parallel_for(
///     |chunk| {
///         let found = text[chunk].iter().filter(|byte| **byte == b' ').count();
///         spaces.fetch_add(found, Ordering::Relaxed);
///     },
///     ParallelRange::new(0, text.len(), 4),
/// );
/// assert_eq!(spaces.into_inner(), 3);
/// ```
#[inline]
pub fn parallel_for(task: impl Fn(Range<usize>) + Sync, range: impl Into<ParallelRange>) {
    parallel_for_runs(|| (), move |(), chunk| task(chunk), range.into());
}

/// As [`parallel_for`], with a state from `init` for each *run*: the neighbouring chunks that one
/// thread goes through, front to back, without a steal in between.
#[inline]
pub(crate) fn parallel_for_runs<S>(
    init: impl Fn() -> S + Sync,
    task: impl Fn(&mut S, Range<usize>) + Sync,
    range: ParallelRange,
) {
    for_each_chunk(init, task, range, &Stop::default());
}

/// As [`parallel_for`], but an `Err` stops the loop.
///
/// # Errors
///
/// Of the chunks that ran and failed, the error of the lowest. Earlier chunks may not have run.
///
/// ```
/// let lines = ["1", "2", "three", "4"];
/// let checked = scheduler::try_parallel_for(
///     |chunk| lines[chunk].iter().try_for_each(|line| line.parse::<u32>().map(drop)),
///     0..lines.len(),
/// );
/// assert!(checked.is_err());
/// ```
pub fn try_parallel_for<E: Send>(
    task: impl Fn(Range<usize>) -> Result<(), E> + Sync,
    range: impl Into<ParallelRange>,
) -> Result<(), E> {
    let stop = Stop::default();
    let lowest = Mutex::new(None);
    let run = |(): &mut (), chunk: Range<usize>| {
        let start = chunk.start;
        if let Err(error) = task(chunk) {
            stop.set();
            let mut lowest = unpoisoned(lowest.lock());
            if lowest.as_ref().is_none_or(|(other, _)| start < *other) {
                *lowest = Some((start, error));
            }
        }
    };
    for_each_chunk(|| (), run, range.into(), &stop);
    unpoisoned(lowest.into_inner()).map_or(Ok(()), |(_, error)| Err(error))
}

/// The part of a loop that is compiled for each task.
#[inline]
fn for_each_chunk<S>(
    init: impl Fn() -> S + Sync,
    task: impl Fn(&mut S, Range<usize>) + Sync,
    range: ParallelRange,
    stop: &Stop,
) {
    if range.len() <= range.grain.max(1) || is_alone() {
        let _span = timeline::loop_span();
        let (chunks, mut state) = (range.chunks(|len| len), init());
        let numbers = (0..chunks.count).take_while(|_| !stop.is_set());
        let run = |number| task(&mut state, chunks.get(number..number + 1));
        return as_call(|| numbers.for_each(run));
    }
    let (init, task) = (&init, &task);
    let run_claims = move |chunks: &Chunks, claims: &Claims<'_>| {
        // Copies on this thread's stack, which the compiler can keep in registers.
        let (task, stop, chunks) = (task, stop, *chunks);
        stop.on_panic(|| {
            let mut state = init();
            claims.run_while(
                || !stop.is_set(),
                |numbers| task(&mut state, chunks.get(numbers)),
            );
        });
    };
    Shared {
        run_claims: &run_claims,
        stop,
        limit: MAX_UNITS,
    }
    .run(range);
}

/// A loop that other threads may help with. The runtime's units are its chunks.
#[derive(Clone, Copy)]
struct Shared<'a> {
    run_claims: &'a (dyn Fn(&Chunks, &Claims<'_>) + Sync),
    stop: &'a Stop,
    /// The most chunks that the runtime takes at once.
    limit: usize,
}

impl Shared<'_> {
    fn run(self, range: ParallelRange) {
        with_context(|context| {
            let workers = context.registry.workers();
            let idle = match context.is_background() {
                true => grain::as_if_idle_in_background(workers),
                false => context.free_workers(),
            };
            let chunks = range.chunks(|len| grain::finest(len, idle, workers));
            if chunks.count > self.limit {
                let run = |root: LoopRoot<'_>| self.run_in_pieces(root, chunks);
                return context.with_loop_root(chunks.count, run);
            }
            let max_stride = match range.grain {
                0 => grain::max_stride(range.len(), chunks.grain(), workers),
                _ => 1,
            };
            let body = |claims: &Claims<'_>| (self.run_claims)(&chunks, claims);
            context.split(chunks.count, max_stride, idle, &body);
        });
    }

    #[cold]
    fn run_in_pieces(self, root: LoopRoot<'_>, chunks: Chunks) {
        if self.stop.is_set() {
            return;
        }
        if chunks.count <= self.limit {
            let Range { start, end } = chunks.get(0..chunks.count);
            return self.run(ParallelRange::new(start, end, chunks.grain()));
        }
        let middle = chunks.count / 2;
        fork_in_loop(
            root,
            || self.run_in_pieces(root, chunks.only(0..middle)),
            || self.run_in_pieces(root, chunks.only(middle..chunks.count)),
        );
    }
}

#[cfg(all(test, not(any(loom, shuttle))))]
mod tests {
    use super::*;

    #[test]
    fn a_loop_in_many_pieces_runs_every_chunk_once() {
        let seen = Mutex::new(Vec::new());
        let run_claims = |chunks: &Chunks, claims: &Claims<'_>| {
            assert!(chunks.count <= 7);
            claims.run_while(
                || true,
                |numbers| seen.lock().unwrap().push(chunks.get(numbers)),
            );
        };
        let shared = Shared {
            run_claims: &run_claims,
            stop: &Stop::default(),
            limit: 7,
        };
        let pool = crate::Pool::new(3).unwrap();
        pool.install(|| shared.run(ParallelRange::new(5, 3000, 3)));
        let mut seen = seen.into_inner().unwrap();
        seen.sort_by_key(|chunk| chunk.start);
        let expected = (5..3000).step_by(3).map(|start| start..3000.min(start + 3));
        assert!(seen.into_iter().eq(expected));
    }
}
