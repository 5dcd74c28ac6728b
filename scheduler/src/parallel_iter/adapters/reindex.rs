//! Adapters whose positions are not those of their base.
//!
//! Invariant: each adapter owns its bases, and maps distinct positions of its own to distinct
//! positions within each base. Its own claims are disjoint, so those that it makes from them are
//! too. The mapping is fixed when the adapter is made, and nothing outside this file can change it.

use std::ops::Range;

use super::stage::{Sides, Through};
use crate::parallel_iter::consumer::{Consumer, SinkOf};
use crate::parallel_iter::drive::{Claim, pull};
use crate::parallel_iter::shape::{LONGEST, Shape};
use crate::prelude::*;

iterator_type! {
    /// Made by [`IndexedParallelIterator::zip`].
    #[derive(Clone)]
    pub struct Zip<A, B> {
        a: A,
        b: B,
        len: usize,
    }
}

impl<A: IndexedParallelIterator, B: IndexedParallelIterator> Zip<A, B> {
    pub(crate) fn new(a: A, b: B) -> Self {
        let len = a.len().min(b.len());
        Self { a, b, len }
    }
}

impl<A: IndexedParallelIterator, B: IndexedParallelIterator> ParallelIterator for Zip<A, B> {
    type Item = (A::Item, B::Item);
    type ParScratch = (A::ParScratch, B::ParScratch);

    #[inline]
    fn par_shape(&self) -> Shape {
        let shape = self.a.par_shape().with_limits_of(self.b.par_shape());
        shape.with_positions(self.len)
    }

    #[inline]
    fn par_items(
        &self,
        scratch: &mut Self::ParScratch,
        claim: Claim,
    ) -> impl Iterator<Item = Self::Item> {
        // SAFETY: each side gets our positions as they are, and neither is shorter than we are.
        let (a, b) = unsafe { (Claim::new(claim.range()), Claim::new(claim.range())) };
        self.a
            .par_items(&mut scratch.0, a)
            .zip(self.b.par_items(&mut scratch.1, b))
    }
}

impl<A: IndexedParallelIterator, B: IndexedParallelIterator> IndexedParallelIterator for Zip<A, B> {}

/// Made by [`IndexedParallelIterator::zip_eq`].
pub type ZipEq<A, B> = Zip<A, B>;

iterator_type! {
    /// Made by [`ParallelIterator::chain`].
    #[derive(Clone)]
    pub struct Chain<A, B> {
        a: A,
        b: B,
        a_positions: usize,
    }
}

impl<A: ParallelIterator, B: ParallelIterator> Chain<A, B> {
    pub(crate) fn new(a: A, b: B) -> Self {
        Self {
            a_positions: a.par_shape().positions,
            a,
            b,
        }
    }
}

impl<A: ParallelIterator, B: ParallelIterator<Item = A::Item>> ParallelIterator for Chain<A, B> {
    type Item = A::Item;
    type ParScratch = (A::ParScratch, B::ParScratch);

    #[inline]
    fn par_shape(&self) -> Shape {
        let (a, b) = (self.a.par_shape(), self.b.par_shape());
        let total = self.a_positions.checked_add(b.positions);
        Shape {
            positions: total.unwrap_or(usize::MAX),
            exact: a.exact && b.exact && total.is_some(),
            is_ordered: a.is_ordered && b.is_ordered,
            ..a.with_limits_of(b)
        }
    }

    #[inline]
    fn par_items(
        &self,
        scratch: &mut Self::ParScratch,
        claim: Claim,
    ) -> impl Iterator<Item = Self::Item> {
        let Range { start, end } = claim.range();
        let in_a = |boundary: usize| boundary.min(self.a_positions);
        let in_b = |boundary: usize| boundary.saturating_sub(self.a_positions);
        // SAFETY: neither mapping of boundaries ever falls, or passes the end of its side.
        let (a, b) = unsafe {
            (
                Claim::new(in_a(start)..in_a(end)),
                Claim::new(in_b(start)..in_b(end)),
            )
        };
        self.a
            .par_items(&mut scratch.0, a)
            .chain(self.b.par_items(&mut scratch.1, b))
    }

    /// Items that can be counted are cut by their number alone. So a `VecDeque` adds up the same wherever it wraps.
    #[inline]
    fn par_drive<C: Consumer<A::Item>>(self, next: &C, sink: SinkOf<'_, C>) {
        if self.opt_len().is_some_and(|len| len <= LONGEST) {
            return pull(self, next, sink);
        }
        let stage = Sides(Some(self.a).into(), Some(self.b).into());
        pull((0..2).into_par_iter(), &Through { stage, next }, sink);
    }
}

impl<A: IndexedParallelIterator, B: IndexedParallelIterator<Item = A::Item>> IndexedParallelIterator
    for Chain<A, B>
{
}

iterator_type! {
    /// Made by [`IndexedParallelIterator::skip`].
    #[derive(Clone)]
    pub struct Skip<I> {
        base: I,
        skipped: usize,
        len: usize,
    }
}

impl<I: IndexedParallelIterator> Skip<I> {
    pub(crate) fn new(base: I, count: usize) -> Self {
        let skipped = count.min(base.len());
        let len = base.len() - skipped;
        Self { base, skipped, len }
    }
}

impl<I: IndexedParallelIterator> ParallelIterator for Skip<I> {
    type Item = I::Item;
    type ParScratch = I::ParScratch;

    #[inline]
    fn par_shape(&self) -> Shape {
        self.base.par_shape().with_positions(self.len)
    }

    #[inline]
    fn par_items(
        &self,
        scratch: &mut Self::ParScratch,
        claim: Claim,
    ) -> impl Iterator<Item = Self::Item> {
        let Range { start, end } = claim.range();
        // SAFETY: a shift, and `skipped + len` is the length of the base.
        let shifted = unsafe { Claim::new(self.skipped + start..self.skipped + end) };
        self.base.par_items(scratch, shifted)
    }
}

impl<I: IndexedParallelIterator> IndexedParallelIterator for Skip<I> {}

iterator_type! {
    /// Made by [`IndexedParallelIterator::take`].
    #[derive(Clone)]
    pub struct Take<I> {
        base: I,
        /// At most the length of the base, so that our claims are valid there.
        len: usize,
    }
}

impl<I: IndexedParallelIterator> Take<I> {
    pub(crate) fn new(base: I, count: usize) -> Self {
        let len = count.min(base.len());
        Self { base, len }
    }
}

impl<I: IndexedParallelIterator> ParallelIterator for Take<I> {
    type Item = I::Item;
    type ParScratch = I::ParScratch;

    #[inline]
    fn par_shape(&self) -> Shape {
        self.base.par_shape().with_positions(self.len)
    }

    #[inline]
    fn par_items(
        &self,
        scratch: &mut Self::ParScratch,
        claim: Claim,
    ) -> impl Iterator<Item = Self::Item> {
        self.base.par_items(scratch, claim)
    }
}

impl<I: IndexedParallelIterator> IndexedParallelIterator for Take<I> {}

iterator_type! {
    /// Made by [`IndexedParallelIterator::rev`].
    #[derive(Clone)]
    pub struct Rev<I> {
        pub(crate) base: I,
    }
}

impl<I: IndexedParallelIterator> ParallelIterator for Rev<I> {
    type Item = I::Item;
    type ParScratch = I::ParScratch;

    #[inline]
    fn par_shape(&self) -> Shape {
        self.base.par_shape()
    }

    #[inline]
    fn par_items(
        &self,
        scratch: &mut Self::ParScratch,
        claim: Claim,
    ) -> impl Iterator<Item = Self::Item> {
        let (indices, len) = (claim.range(), self.base.len());
        // SAFETY: the mirror image of our claim, each position once.
        indices.map(move |index| unsafe { item_at(&self.base, scratch, len - 1 - index) })
    }
}

impl<I: IndexedParallelIterator> IndexedParallelIterator for Rev<I> {}

iterator_type! {
    /// Made by [`IndexedParallelIterator::step_by`].
    #[derive(Clone)]
    pub struct StepBy<I> {
        base: I,
        step: usize,
        len: usize,
    }
}

impl<I: IndexedParallelIterator> StepBy<I> {
    pub(crate) fn new(base: I, step: usize) -> Self {
        let len = base.len().div_ceil(step);
        Self { base, step, len }
    }
}

impl<I: IndexedParallelIterator> ParallelIterator for StepBy<I> {
    type Item = I::Item;
    type ParScratch = I::ParScratch;

    #[inline]
    fn par_shape(&self) -> Shape {
        self.base.par_shape().with_positions(self.len)
    }

    #[inline]
    fn par_items(
        &self,
        scratch: &mut Self::ParScratch,
        claim: Claim,
    ) -> impl Iterator<Item = Self::Item> {
        // SAFETY: the step is not 0, or `new` would have panicked, so the multiples are distinct.
        // `len` is the number of them that lie within the base.
        claim
            .range()
            .map(|index| unsafe { item_at(&self.base, scratch, index * self.step) })
    }
}

impl<I: IndexedParallelIterator> IndexedParallelIterator for StepBy<I> {}

/// One item by itself, so that no source needs to run backwards or to skip.
///
/// # Safety
///
/// The caller must be entitled to make a claim on `position`.
#[inline]
pub(super) unsafe fn item_at<I: IndexedParallelIterator>(
    base: &I,
    scratch: &mut I::ParScratch,
    position: usize,
) -> I::Item {
    // SAFETY: guaranteed by the caller.
    let claim = unsafe { Claim::new(position..position + 1) };
    let item = base.par_items(scratch, claim).next();
    item.expect("a `ParallelSource` gave too few items")
}
