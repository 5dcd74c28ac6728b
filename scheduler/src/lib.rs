//! The loop interface, run on the calling thread.
#![allow(missing_docs, reason = "the signatures come before the thread pool")]
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ParallelRange {
    pub begin: usize,
    pub end: usize,
    pub grain: usize,
}
impl ParallelRange {
    pub const fn new(begin: usize, end: usize, grain: usize) -> Self {
        Self { begin, end, grain }
    }
    fn chunks(self) -> impl Iterator<Item = Range<usize>> {
        let grain = if self.grain == 0 { 64 } else { self.grain };
        (self.begin..self.end)
            .step_by(grain)
            .map(move |i| i..i.saturating_add(grain).min(self.end))
    }
}
impl From<Range<usize>> for ParallelRange {
    fn from(r: Range<usize>) -> Self {
        Self::new(r.start, r.end, 0)
    }
}
pub fn parallel_for(task: impl Fn(Range<usize>) + Sync, range: impl Into<ParallelRange>) {
    range.into().chunks().for_each(task)
}
pub fn try_parallel_for<E: Send>(
    task: impl Fn(Range<usize>) -> Result<(), E> + Sync,
    range: impl Into<ParallelRange>,
) -> Result<(), E> {
    range.into().chunks().try_for_each(task)
}
pub fn parallel_for_mut<T: Send>(
    task: impl Fn(usize, &mut [T]) + Sync,
    items: &mut [T],
    grain: usize,
) {
    for chunk in ParallelRange::new(0, items.len(), grain).chunks() {
        task(chunk.start, &mut items[chunk])
    }
}
pub fn parallel_reduce<R: Send>(
    task: impl Fn(Range<usize>) -> R + Sync,
    combine: impl Fn(R, R) -> R + Sync,
    range: impl Into<ParallelRange>,
) -> Option<R> {
    range.into().chunks().map(task).reduce(combine)
}
pub fn join<A: Send, B: Send>(
    a: impl FnOnce() -> A + Send,
    b: impl FnOnce() -> B + Send,
) -> (A, B) {
    (a(), b())
}
