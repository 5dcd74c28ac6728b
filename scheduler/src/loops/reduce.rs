//! A reduction over a fixed tree.
//!
//! **Trusted.** `parallel_map` relies on each chunk running at most once, and on all having run if
//! there is a result.

use std::ops::Range;

use super::range::Chunks;
use super::stop::Stop;
use super::{ParallelRange, parallel_for_mut};
use crate::join::fork_in_loop;
use crate::pool::with_context;
use crate::runtime::LoopRoot;
use crate::timeline;

/// A wave of a background reduction has up to this many chunks for each thread.
const CHUNKS_PER_THREAD: usize = 16;

/// Calls `task` for each chunk of `range` and combines the results. `None` for an empty range.
///
/// `combine` gets its arguments in index order, so it need not commute. The chunks and the tree of
/// combinations depend on the length and the grain alone: a floating-point sum has the same bits on
/// every run and any number of threads. Allocates nothing, but in the
/// [background](crate::background).
///
/// # Panics
///
/// A panic in either closure stops the loop. One panic is passed on, once the running chunks have
/// ended.
///
/// ```
/// let words = ["in ", "index ", "order"];
/// let text = scheduler::parallel_reduce(|chunk| words[chunk].concat(), |a, b| a + &b, 0..3);
/// assert_eq!(text.as_deref(), Some("in index order"));
/// ```
#[must_use = "use `parallel_for` for a loop without a result"]
pub fn parallel_reduce<R: Send>(
    task: impl Fn(Range<usize>) -> R + Sync,
    combine: impl Fn(R, R) -> R + Sync,
    range: impl Into<ParallelRange>,
) -> Option<R> {
    // Users' results depend on this choice, so it stays as it is. Short ranges get single items,
    // which may be heavy; long ones at most 512 chunks.
    let chunks = range
        .into()
        .chunks(|len| len.div_ceil(512).max(len.isqrt() / 4));
    let _span = timeline::loop_span();
    let tree = Tree {
        task,
        combine,
        chunks,
        stop: Stop::default(),
    };
    let mut total = None;
    with_context(|context| {
        if context.is_background() {
            let wave = CHUNKS_PER_THREAD * context.registry.threads();
            return reduce_in_waves(&tree, wave, 0..chunks.count, &mut total);
        }
        context.with_loop_root(chunks.count, |root| {
            tree.reduce(root, 0..chunks.count, &mut total)
        })
    });
    total
}

struct Tree<T, C> {
    task: T,
    combine: C,
    chunks: Chunks,
    stop: Stop,
}

impl<R: Send, T: Fn(Range<usize>) -> R + Sync, C: Fn(R, R) -> R + Sync> Tree<T, C> {
    /// Leaves `total` empty if there are no chunks, or if a panic is on its way to the caller.
    ///
    /// Results travel by reference, and are moved only in functions that have returned before the
    /// recursion goes on. So each level of the tree holds one `R` on the stack, however large that
    /// is.
    fn reduce(&self, root: LoopRoot<'_>, numbers: Range<usize>, total: &mut Option<R>) {
        if numbers.is_empty() || self.stop.is_set() {
            return;
        }
        if numbers.len() == 1 {
            return self.run_chunk(numbers.start, total);
        }
        let middle = numbers.start + numbers.len() / 2;
        let mut right = None;
        fork_in_loop(
            root,
            || self.reduce(root, numbers.start..middle, total),
            || self.reduce(root, middle..numbers.end, &mut right),
        );
        self.combine_into(total, &mut right);
    }
}

/// The two steps of a reduction.
trait Steps<R>: Sync {
    fn run_chunk(&self, number: usize, total: &mut Option<R>);
    fn combine_into(&self, left: &mut Option<R>, right: &mut Option<R>);
}

impl<R, T: Fn(Range<usize>) -> R + Sync, C: Fn(R, R) -> R + Sync> Steps<R> for Tree<T, C> {
    #[inline(never)]
    fn run_chunk(&self, number: usize, total: &mut Option<R>) {
        self.stop
            .on_panic(|| *total = Some((self.task)(self.chunks.get(number))));
    }

    #[inline(never)]
    fn combine_into(&self, left: &mut Option<R>, right: &mut Option<R>) {
        if let (Some(first), Some(second)) = (left.take(), right.take()) {
            self.stop
                .on_panic(|| *left = Some((self.combine)(first, second)));
        }
    }
}

/// The same tree without forks, since a worker could not leave a stolen subtree when other work needs
/// it. Each subtree of up to `wave` chunks runs as a loop, and this thread combines the results.
#[cold]
fn reduce_in_waves<R: Send>(
    steps: &dyn Steps<R>,
    wave: usize,
    numbers: Range<usize>,
    total: &mut Option<R>,
) {
    if numbers.len() > wave {
        let (middle, mut right) = (numbers.start + numbers.len() / 2, None);
        reduce_in_waves(steps, wave, numbers.start..middle, total);
        reduce_in_waves(steps, wave, middle..numbers.end, &mut right);
        return steps.combine_into(total, &mut right);
    }
    run_wave(steps, numbers, total);
}

#[inline(never)]
fn run_wave<R: Send>(steps: &dyn Steps<R>, numbers: Range<usize>, total: &mut Option<R>) {
    fn combine<R>(steps: &dyn Steps<R>, results: &mut [Option<R>]) {
        if results.len() > 1 {
            let (left, right) = results.split_at_mut(results.len() / 2);
            combine(steps, left);
            combine(steps, right);
            steps.combine_into(&mut left[0], &mut right[0]);
        }
    }
    let mut results: Vec<Option<R>> = numbers.clone().map(|_| None).collect();
    let run = |offset, result: &mut [_]| steps.run_chunk(numbers.start + offset, &mut result[0]);
    parallel_for_mut(run, &mut results, 1);
    combine(steps, &mut results);
    *total = results.first_mut().and_then(Option::take);
}
