//! The loops that run an iterator, and the claims that they hand out.
//!
//! Invariant: the claims that one iterator gets, over its whole life, are disjoint and lie within
//! its positions. That is what lets a source give away `&mut` and owned items through `&self`. It
//! holds because everything here takes its iterator by value, goes over the positions once, and
//! then drops it. The only other makers of claims are `adapters::{reindex, regroup}`.
//!
//! Code outside the crate can make no `Claim` or `Sink`, so it cannot call `par_items` or `par_drive`. It cannot name
//! `Shape`, so it cannot implement `ParallelIterator`, and unsafe code may trust every implementation of that.

use std::ops::Range;

use super::ParallelIterator;
use super::consumer::{Consumer, Limit, Place, Sink, SinkOf, feed};
use super::order::{Groups, Pairs};
use super::runs::in_runs;
use super::shape::{Cut, LONGEST, SHORT_LEAF, Shape, TOO_LONG};
use crate::ParallelRange;
use crate::pool::hosted;
use crate::unwind::on_panic;

/// The positions in the first wave of a search. Each further wave doubles what has been searched.
const FIRST_WAVE: usize = 1 << 16;

/// The same for a search with scratch state, which thieves make anew in each wave.
const FIRST_WAVE_WITH_SCRATCH: usize = 1 << 24;

/// The most positions that a search goes through without asking whether they are still needed.
const LONGEST_STEP: usize = 1024;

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

/// Runs a whole chain. `None` if the consumer has made nothing.
#[inline]
pub(super) fn consume<I: ParallelIterator, C: Consumer<I::Item>>(
    iter: I,
    consumer: C,
) -> Option<C::Part> {
    let mut part = None;
    hosted(|| {
        let mut scratch = C::Scratch::default();
        iter.par_drive(&consumer, Sink::new(&mut scratch, &mut part, Place::top()));
    });
    // Before the return, because Rust leaks a return value if a local's destructor panics.
    drop(consumer);
    part
}

/// Calls `task` with claims on `iter` that cover all its positions. Their sizes may vary from run to run.
#[inline]
pub(super) fn for_each_claim<I: ParallelIterator>(
    iter: I,
    task: impl Fn(&I, &mut I::ParScratch, Claim) + Sync,
) {
    hosted(|| {
        let shape = iter.par_shape();
        let leaves = shape.leaves(Cut::Anywhere, 1);
        let range = ParallelRange::new(0, leaves.count, shape.grain());
        let scratch = (&mut I::ParScratch::default(), &mut ());
        in_runs(range, scratch, &mut (), |(scratch, ()), (), _, numbers| {
            // SAFETY: we own `iter`, and the loop runs each of its leaves at most once.
            task(&iter, scratch, unsafe { Claim::new(leaves.span(numbers)) });
        });
    });
}

/// Adds the items of an iterator that has `par_items` to `sink`.
///
/// A search goes front to back in growing waves. So the work that is done beyond the item that ends it is
/// bounded by the work before that item, however long the iterator is.
#[inline]
pub(super) fn pull<I: ParallelIterator, C: Consumer<I::Item>>(
    iter: I,
    consumer: &C,
    sink: SinkOf<'_, C>,
) {
    let shape = iter.par_shape();
    let is_short = shape.is_too_short(sink.place.width);
    let is_one_leaf = || shape.leaves(C::CUT, sink.place.width).count == 1;
    if is_short || const { matches!(C::CUT, Cut::Fold { .. }) } && is_one_leaf() {
        let (mut scratch, sink) = (I::ParScratch::default(), sink.among(shape.positions));
        // SAFETY: we own `iter`, and make no other claim.
        let items = iter.par_items(&mut scratch, unsafe { Claim::new(0..shape.positions) });
        return match const { matches!(C::CUT, Cut::Fold { .. }) } {
            true => feed(items, consumer, sink),
            false => consumer.add(sink, items),
        };
    }
    let blocks = match C::CUT {
        Cut::Anywhere if C::STOPS && size_of::<(I::ParScratch, C::Scratch)>() > 0 => {
            Blocks::Doubling(FIRST_WAVE_WITH_SCRATCH)
        }
        Cut::Anywhere if C::STOPS => Blocks::Doubling(FIRST_WAVE),
        // Under the user's limit a long iterator has too many leaves to pass over.
        _ if C::STOPS && shape.grain() > 0 => Blocks::Doubling(FIRST_WAVE),
        _ => Blocks::Uniform(LONGEST),
    };
    pull_in_blocks(iter, blocks, consumer, sink);
}

/// The lengths of blocks, above 0.
#[derive(Clone, Copy)]
pub(super) enum Blocks {
    Uniform(usize),
    /// Of the first. Each further one is as long as all before it.
    Doubling(usize),
}

/// As [`pull`], with a loop for each block of positions, one after the other.
#[inline(never)]
pub(super) fn pull_in_blocks<I: ParallelIterator, C: Consumer<I::Item>>(
    iter: I,
    blocks: Blocks,
    consumer: &C,
    mut sink: SinkOf<'_, C>,
) {
    let (shape, mut scratch, mut start) = (iter.par_shape(), I::ParScratch::default(), 0);
    while start < shape.positions && !consumer.is_done(&sink) {
        let len = match blocks {
            Blocks::Uniform(len) => len,
            Blocks::Doubling(first) => first.max(start),
        };
        let block = shape.with_positions(len.min(shape.positions - start));
        // SAFETY: we own `iter`. Each block starts where the last ended, and ends within the shape.
        unsafe { run_block(&iter, &mut scratch, start, block, consumer, sink.lend()) };
        start += block.positions;
    }
    let is_cut_short = start == usize::MAX && !shape.exact && !consumer.is_done(&sink);
    assert!(!is_cut_short, "{TOO_LONG}");
}

/// Runs the `block.positions` positions from `offset` on as one loop.
///
/// # Safety
///
/// The caller must be entitled to make a claim on all of them.
#[inline]
unsafe fn run_block<I: ParallelIterator, C: Consumer<I::Item>>(
    iter: &I,
    scratch: &mut I::ParScratch,
    offset: usize,
    block: Shape,
    consumer: &C,
    mut sink: SinkOf<'_, C>,
) {
    // What a `fold` has gathered so far goes before this loop's leaves.
    consumer.end_leaf(sink.lend());
    let (leaves, limit) = (block.leaves(C::CUT, sink.place.width), Limit::new());
    let stretches = Stretches {
        iter,
        offset,
        consumer,
        limit: &limit,
        place: sink.place.enter(&limit).among(block.positions),
    };
    let range = ParallelRange::new(0, leaves.count, block.grain());
    let scratch = (scratch, &mut *sink.scratch);
    // The claims below are sound because the loop runs each leaf at most once, and the leaves
    // divide the block.
    if const { matches!(C::CUT, Cut::Anywhere) } {
        let others = in_runs(
            range,
            scratch,
            sink.part,
            move |scratch, part, start, numbers| {
                // SAFETY: see above.
                unsafe {
                    stretches.add(
                        scratch,
                        part,
                        leaves.span(numbers),
                        Some(leaves.span(start..start).start),
                    )
                };
            },
        );
        (others.into_iter()).for_each(|(_, part)| consumer.append(sink.part, part));
    } else if const { matches!(C::CUT, Cut::Plain) } {
        let mut front = Groups::default();
        let others = in_runs(
            range,
            scratch,
            &mut front,
            move |(a, b), groups, start, numbers| {
                groups.add(consumer, start, numbers, |part, numbers| {
                    // With a constant length the compiler unrolls a leaf, and vectorises across leaves.
                    // SAFETY: see above.
                    unsafe {
                        match leaves.common_len(numbers.end) {
                            Some(1) => stretches.append((a, b), part, numbers.map(of_len::<1>)),
                            Some(SHORT_LEAF) => {
                                stretches.append((a, b), part, numbers.map(of_len::<SHORT_LEAF>));
                            }
                            _ => stretches.append(
                                (a, b),
                                part,
                                numbers.map(|it| leaves.span(it..it + 1)),
                            ),
                        }
                    }
                });
            },
        );
        let total = front.finish(consumer, others);
        consumer.append(sink.part, total);
    } else {
        let pairs = Pairs::new(leaves.count);
        in_runs(range, scratch, &mut (), |(a, b), (), start, numbers| {
            // A `fold` goes on with one accumulator, so its steps change no result.
            let start = matches!(C::CUT, Cut::Fold { .. }).then(|| leaves.span(start..start).start);
            for leaf in numbers {
                let mut part = None;
                // SAFETY: see above.
                unsafe { stretches.add((a, b), &mut part, leaves.span(leaf..leaf + 1), start) };
                pairs.add(consumer, leaf, part);
            }
        });
        consumer.append(sink.part, pairs.finish());
    }
}

#[inline]
fn of_len<const LEN: usize>(leaf: usize) -> Range<usize> {
    leaf * LEN..leaf * LEN + LEN
}

/// Makes the results for stretches of one block.
struct Stretches<'a, I, C> {
    iter: &'a I,
    offset: usize,
    consumer: &'a C,
    limit: &'a Limit,
    place: Place<'a>,
}

impl<I: ParallelIterator, C: Consumer<I::Item>> Stretches<'_, I, C> {
    /// Extends `part` by the items at `span` of the block.
    ///
    /// A search takes them in steps, and asks in between whether they are still needed. If the steps may vary, they
    /// grow with what has been done since `run_start`, so that little is wasted where items are heavy.
    ///
    /// # Safety
    ///
    /// The caller must be entitled to make a claim on them.
    #[inline]
    unsafe fn add(
        &self,
        (source_scratch, scratch): (&mut I::ParScratch, &mut C::Scratch),
        part: &mut Option<C::Part>,
        mut span: Range<usize>,
        run_start: Option<usize>,
    ) {
        let (consumer, place) = (self.consumer, self.place.at(span.start));
        let mut sink = Sink::new(scratch, part, place);
        let mut add = |sink: SinkOf<'_, C>, span: Range<usize>| {
            // SAFETY: guaranteed by the caller, and the steps divide the span.
            let claim = unsafe { Claim::new(self.offset + span.start..self.offset + span.end) };
            consumer.add(sink, self.iter.par_items(source_scratch, claim));
        };
        if !C::STOPS {
            add(sink.lend(), span);
            return consumer.end_leaf(sink);
        }
        let search = || {
            while !span.is_empty() && !consumer.is_done(&sink) {
                let step = run_start.map_or(usize::MAX, |start| 1 + (span.start - start) / 2);
                let end = span.start + span.len().min(step).min(LONGEST_STEP);
                add(sink.lend(), span.start..end);
                span.start = end;
            }
            consumer.end_leaf(sink.lend());
        };
        // The other chunks may have no end.
        on_panic(search, || self.limit.cut_off_all());
        if sink.part.as_ref().is_some_and(|it| consumer.is_final(it)) {
            place.cut_off_the_rest();
        }
    }

    /// Appends the result of each of `leaves` to `total`.
    ///
    /// # Safety
    ///
    /// As for [`Self::add`].
    #[inline]
    unsafe fn append(
        &self,
        (a, b): (&mut I::ParScratch, &mut C::Scratch),
        total: &mut Option<C::Part>,
        leaves: impl Iterator<Item = Range<usize>>,
    ) {
        let mut sum = total.take();
        for span in leaves {
            let mut part = None;
            // SAFETY: guaranteed by the caller.
            unsafe { self.add((a, b), &mut part, span, None) };
            self.consumer.append(&mut sum, part);
        }
        *total = sum;
    }
}
