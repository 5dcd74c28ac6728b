//! The loops that run an iterator, and the claims that they hand out.
//!
//! Invariant: the claims that one iterator gets, over its whole life, are disjoint and lie within
//! its positions, or a stream's turns. That is what lets a source give away `&mut` and owned items through `&self`. It
//! holds because everything here takes its iterator by value, goes over the positions once, and
//! then drops it. The only other maker of claims is `adapters::reindex`.
//!
//! Code outside the crate cannot name `Claim`. So it can neither call `ParallelIterator::par_items`
//! nor implement that trait, and unsafe code may trust every implementation of it.

use std::ops::Range;

use super::ParallelIterator;
use super::shape::{FIRST_TURN, Shape};
use crate::loops::parallel_for_runs;
use crate::{ParallelRange, parallel_for_mut, parallel_reduce, thread_count};

/// The positions in the first wave of a search. Each further wave doubles what has been searched.
const FIRST_WAVE: usize = 1 << 16;

/// How many turns at a stream make one loop, for each thread. Threads stand idle at the end of each.
const TURNS_PER_THREAD: usize = 64;

/// The sole right to the items at a range of an iterator's positions, which may be empty.
///
/// An adapter that keeps its base's positions passes its claim on. It cannot do that twice, because
/// a claim is not `Clone`.
#[derive(Debug)]
pub struct Claim(Range<usize>);

impl Claim {
    /// # Safety
    ///
    /// `range` must not run backwards, must lie within the positions of the iterator that gets the
    /// claim, and must share no position with another claim on that iterator.
    #[inline]
    pub(super) unsafe fn new(range: Range<usize>) -> Self {
        debug_assert!(range.start <= range.end);
        Self(range)
    }

    #[inline]
    pub(super) fn range(&self) -> Range<usize> {
        self.0.clone()
    }
}

/// A claim, with the iterator that it is for.
pub(super) struct Chunk<'a, I>(&'a I, Claim);

impl<'a, I: ParallelIterator> Chunk<'a, I> {
    #[inline]
    pub(super) fn range(&self) -> Range<usize> {
        self.1.range()
    }

    #[inline]
    pub(super) fn items(self) -> impl Iterator<Item = I::Item> + use<'a, I> {
        self.0.par_items(self.1)
    }

    #[inline]
    pub(super) fn push_on(self, buffer: &mut Vec<I::Item>) {
        self.0.par_push_items(self.1, buffer);
    }

    /// The claim may be used on this iterator only.
    #[inline]
    pub(super) fn into_parts(self) -> (&'a I, Claim) {
        (self.0, self.1)
    }
}

/// Calls `task` for chunks that cover all positions. Their sizes may vary from run to run.
#[inline]
pub(super) fn for_each<I: ParallelIterator>(iter: I, task: impl Fn(Chunk<'_, I>) + Sync) {
    for_each_in_runs(iter, || (), move |(), chunk| task(chunk));
}

/// As [`for_each`], with a state for each run of neighbouring chunks that one thread goes through.
#[inline]
pub(super) fn for_each_in_runs<I: ParallelIterator, S>(
    iter: I,
    init: impl Fn() -> S + Sync,
    task: impl Fn(&mut S, Chunk<'_, I>) + Sync,
) {
    for (start, window) in turns(&iter).chain([(0, iter.par_shape())]) {
        // SAFETY: we own `iter`, and no two of these windows overlap.
        unsafe { run_window(&iter, start, window, &init, &task) }
    }
}

/// The starts and shapes of disjoint windows of turns, for as long as `iter` is a stream.
#[inline]
fn turns<I: ParallelIterator>(iter: &I) -> impl Iterator<Item = (usize, Shape)> {
    let mut end = FIRST_TURN;
    std::iter::from_fn(move || {
        let len = (iter.par_shape().is_stream).then(|| TURNS_PER_THREAD * thread_count())?;
        let mut window = Shape::exact(len);
        window.max_len = 1;
        end = end.checked_add(len)?;
        Some((end - len, window))
    })
}

/// As [`for_each_in_runs`], but front to back in growing waves, and no further once `is_done`.
///
/// So the work done beyond the item that ends a search is bounded by the work before it, however
/// long the iterator is.
pub(super) fn in_waves<I: ParallelIterator, S>(
    iter: I,
    init: impl Fn() -> S + Sync,
    task: impl Fn(&mut S, Chunk<'_, I>) + Sync,
    is_done: impl Fn() -> bool,
) {
    let shape = iter.par_shape();
    let mut end = 0;
    let waves = std::iter::from_fn(|| {
        let len = end.max(FIRST_WAVE).min(shape.positions - end);
        end += len;
        (len > 0).then(|| (end - len, shape.with_positions(len)))
    });
    for (start, window) in turns(&iter).chain(waves).take_while(|_| !is_done()) {
        // SAFETY: we own `iter`. Each wave starts where the last ended, and ends within the shape.
        unsafe { run_window(&iter, start, window, &init, &task) };
    }
}

/// Runs the `window.positions` positions from `start` on.
///
/// # Safety
///
/// The caller must be entitled to make a claim on all of them.
#[inline]
unsafe fn run_window<I: ParallelIterator, S>(
    iter: &I,
    start: usize,
    window: Shape,
    init: &(impl Fn() -> S + Sync),
    task: &(impl Fn(&mut S, Chunk<'_, I>) + Sync),
) {
    // Under the user's limits a chunk is one leaf. Otherwise the loop chooses, with grain 0.
    let (leaves, grain) = match window.has_limits() {
        true => (window.leaves(), 1),
        false => (window.single_leaves(), 0),
    };
    let run = move |state: &mut S, numbers| {
        let span = leaves.span(numbers);
        // SAFETY: the loop runs each leaf at most once, and the leaves divide the window.
        let claim = unsafe { Claim::new(start + span.start..start + span.end) };
        task(state, Chunk(iter, claim));
    };
    parallel_for_runs(init, run, ParallelRange::new(0, leaves.count, grain));
}

/// Calls `task` for each leaf, and combines the results in order, by a fixed tree.
pub(super) fn reduce<I: ParallelIterator, R: Send>(
    iter: I,
    task: impl Fn(Chunk<'_, I>) -> R + Sync,
    combine: impl Fn(R, R) -> R + Sync,
) -> Option<R> {
    let mut total = None;
    for (start, window) in turns(&iter).chain([(0, iter.par_shape())]) {
        let leaves = window.leaves();
        let run = |numbers| {
            let span = leaves.span(numbers);
            // SAFETY: we own `iter`, no two windows overlap, and the loop runs each leaf at most once.
            task(Chunk(&iter, unsafe {
                Claim::new(start + span.start..start + span.end)
            }))
        };
        let part = parallel_reduce(run, &combine, ParallelRange::new(0, leaves.count, 1));
        total = total.into_iter().chain(part).reduce(&combine);
    }
    // Before the return, because Rust leaks a return value if a local's destructor panics.
    drop(iter);
    total
}

/// Calls `task` for each leaf. Returns the front of `slots`, which then holds the results in order.
/// Panics if there are more leaves than slots.
pub(super) fn map_leaves<I: ParallelIterator, R: Send>(
    iter: I,
    task: impl Fn(Chunk<'_, I>) -> R + Sync,
    slots: &mut [Option<R>],
) -> &mut [Option<R>] {
    let leaves = iter.par_shape().leaves();
    let run = |first: usize, slots: &mut [Option<R>]| {
        for (slot, number) in slots.iter_mut().zip(first..) {
            // SAFETY: we own `iter`, and the loop runs each of its leaves at most once.
            let claim = unsafe { Claim::new(leaves.span(number..number + 1)) };
            *slot = Some(task(Chunk(&iter, claim)));
        }
    };
    let slots = &mut slots[..leaves.count];
    // Without limits from the user, a chunk may hold a few leaves.
    parallel_for_mut(run, slots, usize::from(iter.par_shape().has_limits()));
    slots
}

/// An iterator whose positions are claimed front to back, by one thread.
pub(super) struct Cursor<I> {
    iter: I,
    unclaimed: Range<usize>,
}

impl<I: ParallelIterator> Cursor<I> {
    #[inline]
    pub(super) fn new(iter: I) -> Self {
        let unclaimed = 0..iter.par_shape().positions;
        Self { iter, unclaimed }
    }

    /// The next `count` positions, or as many as are left. `None` at the end.
    #[inline]
    pub(super) fn advance(&mut self, count: usize) -> Option<Chunk<'_, I>> {
        if self.unclaimed.is_empty() {
            return None;
        }
        let start = self.unclaimed.start;
        self.unclaimed.start += count.min(self.unclaimed.len());
        // SAFETY: we own `iter`, and these positions have just left `unclaimed`.
        let claim = unsafe { Claim::new(start..self.unclaimed.start) };
        Some(Chunk(&self.iter, claim))
    }
}
