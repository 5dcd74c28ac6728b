//! A reduction over a fixed tree.

use std::ops::Range;

use super::ParallelRange;
use super::range::Chunks;
use super::run::Stop;
use crate::runtime::Family;
use crate::timeline;

/// Calls `task` for each chunk of `range` and combines the results. `None` for an empty range.
///
/// `combine` gets its arguments in index order, so it need not commute. The chunks and the tree of
/// combinations depend on the length and the grain alone: a floating-point sum has the same bits on
/// every run and any number of threads. Allocates nothing.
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
    Family::with(chunks.count, |family| tree.reduce(family, 0..chunks.count))
}

struct Tree<T, C> {
    task: T,
    combine: C,
    chunks: Chunks,
    stop: Stop,
}

impl<R: Send, T: Fn(Range<usize>) -> R + Sync, C: Fn(R, R) -> R + Sync> Tree<T, C> {
    /// `None` if there are no chunks, or if a panic is on its way to the caller.
    fn reduce(&self, family: Family<'_>, numbers: Range<usize>) -> Option<R> {
        if numbers.is_empty() || self.stop.is_set() {
            return None;
        }
        if numbers.len() == 1 {
            return Some(
                self.stop
                    .on_panic(|| (self.task)(self.chunks.get(numbers.start))),
            );
        }
        let middle = numbers.start + numbers.len() / 2;
        let (left, right) = family.fork(
            move || self.reduce(family, numbers.start..middle),
            move || self.reduce(family, middle..numbers.end),
        );
        self.stop.on_panic(|| Some((self.combine)(left?, right?)))
    }
}
