//! Adapters whose positions are not those of their base.
//!
//! Invariant: each adapter owns its bases, and maps distinct positions of its own to distinct
//! positions within each base. Its own claims are disjoint, so those that it makes from them are
//! too. The mapping is fixed when the adapter is made, and nothing outside this file can change it.

use std::ops::Range;

use crate::parallel_iter::drive::Claim;
use crate::parallel_iter::shape::{Leaves, Shape};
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

    fn par_shape(&self) -> Shape {
        let shape = self.a.par_shape().with_limits_of(self.b.par_shape());
        shape.with_positions(self.len)
    }

    #[inline]
    fn par_items(&self, claim: Claim) -> impl Iterator<Item = Self::Item> {
        // SAFETY: each side gets our positions as they are, and neither is shorter than we are.
        let (a, b) = unsafe { (Claim::new(claim.range()), Claim::new(claim.range())) };
        self.a.par_items(a).zip(self.b.par_items(b))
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
        b_positions: usize,
    }
}

impl<A: ParallelIterator, B: ParallelIterator> Chain<A, B> {
    pub(crate) fn new(a: A, b: B) -> Self {
        Self {
            a_positions: a.par_shape().positions,
            b_positions: b.par_shape().positions,
            a,
            b,
        }
    }
}

impl<A: ParallelIterator, B: ParallelIterator<Item = A::Item>> ParallelIterator for Chain<A, B> {
    type Item = A::Item;

    fn par_shape(&self) -> Shape {
        let (a, b) = (self.a.par_shape(), self.b.par_shape());
        let total = self.a_positions.checked_add(self.b_positions);
        Shape {
            positions: total.unwrap_or(usize::MAX),
            exact: a.exact && b.exact && total.is_some(),
            fans_out: a.fans_out || b.fans_out || total.is_none(),
            is_stream: false,
            ..a.with_limits_of(b)
        }
    }

    #[inline]
    fn par_items(&self, claim: Claim) -> impl Iterator<Item = Self::Item> {
        let Range { start, end } = claim.range();
        let in_a = |boundary: usize| boundary.min(self.a_positions);
        // If the sum of their positions overflows, our last one takes all that is left of `b`.
        let in_b = |boundary: usize| match boundary {
            usize::MAX => self.b_positions,
            _ => boundary.saturating_sub(self.a_positions),
        };
        // SAFETY: neither mapping of boundaries ever falls, or passes the end of its side.
        let (a, b) = unsafe {
            (
                Claim::new(in_a(start)..in_a(end)),
                Claim::new(in_b(start)..in_b(end)),
            )
        };
        self.a.par_items(a).chain(self.b.par_items(b))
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

    fn par_shape(&self) -> Shape {
        self.base.par_shape().with_positions(self.len)
    }

    #[inline]
    fn par_items(&self, claim: Claim) -> impl Iterator<Item = Self::Item> {
        let Range { start, end } = claim.range();
        // SAFETY: a shift, and `skipped + len` is the length of the base.
        let shifted = unsafe { Claim::new(self.skipped + start..self.skipped + end) };
        self.base.par_items(shifted)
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

    fn par_shape(&self) -> Shape {
        self.base.par_shape().with_positions(self.len)
    }

    #[inline]
    fn par_items(&self, claim: Claim) -> impl Iterator<Item = Self::Item> {
        self.base.par_items(claim)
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

    fn par_shape(&self) -> Shape {
        self.base.par_shape()
    }

    #[inline]
    fn par_items(&self, claim: Claim) -> impl Iterator<Item = Self::Item> {
        let (indices, len) = (claim.range(), self.base.len());
        // SAFETY: the mirror image of our claim, each position once.
        indices.map(move |index| unsafe { item_at(&self.base, len - 1 - index) })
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

    fn par_shape(&self) -> Shape {
        self.base.par_shape().with_positions(self.len)
    }

    #[inline]
    fn par_items(&self, claim: Claim) -> impl Iterator<Item = Self::Item> {
        // SAFETY: the step is not 0, or `new` would have panicked, so the multiples are distinct.
        // `len` is the number of them that lie within the base.
        claim
            .range()
            .map(|index| unsafe { item_at(&self.base, index * self.step) })
    }
}

impl<I: IndexedParallelIterator> IndexedParallelIterator for StepBy<I> {}

/// One item by itself, so that no source needs to run backwards or to skip.
///
/// # Safety
///
/// The caller must be entitled to make a claim on `position`.
#[inline]
unsafe fn item_at<I: IndexedParallelIterator>(base: &I, position: usize) -> I::Item {
    // SAFETY: guaranteed by the caller.
    let claim = unsafe { Claim::new(position..position + 1) };
    let item = base.par_items(claim).next();
    item.expect("a `ParallelSource` gave too few items")
}

iterator_type! {
    /// Made by [`ParallelIterator::fold`].
    #[derive(Clone)]
    pub struct Fold<I, ID, F> {
        base: I,
        /// Each is one of our positions, so no consumer can change what is folded together.
        leaves: Leaves,
        identity: ID,
        f: F,
    }
}

impl<I: ParallelIterator, ID, F> Fold<I, ID, F> {
    pub(crate) fn new(base: I, identity: ID, f: F) -> Self {
        let leaves = base.par_shape().leaves();
        Self {
            base,
            leaves,
            identity,
            f,
        }
    }
}

impl<I: ParallelIterator, ID, F, T: Send> ParallelIterator for Fold<I, ID, F>
where
    ID: Fn() -> T + Sync + Send,
    F: Fn(T, I::Item) -> T + Sync + Send,
{
    type Item = T;

    fn par_shape(&self) -> Shape {
        // An empty base gives one accumulator, as a serial fold does.
        let mut shape = Shape::exact(self.leaves.count.max(1));
        shape.max_len = 1;
        shape.is_stream = self.base.par_shape().is_stream;
        shape.exact = !shape.is_stream;
        shape
    }

    #[inline]
    fn par_items(&self, claim: Claim) -> impl Iterator<Item = Self::Item> {
        claim.range().map(|number| {
            let span = match number < self.leaves.count.max(1) {
                true => self.leaves.span(number..number + 1),
                false => number..number + 1,
            };
            // SAFETY: the leaves are disjoint, and if there are none the span is empty. Any other
            // position is a turn, which we have only if our base has it.
            let leaf = unsafe { Claim::new(span) };
            self.base.par_items(leaf).fold((self.identity)(), &self.f)
        })
    }
}
