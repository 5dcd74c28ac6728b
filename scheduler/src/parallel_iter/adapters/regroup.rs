//! Indexed adapters that put neighbouring items together, or other items between them.
//!
//! Invariant: as in `reindex`.

use std::ops::Range;

use super::fold::{Always, Folding, Start};
use super::reindex::item_at;
use crate::parallel_iter::consumer::{Consumer, SinkOf};
use crate::parallel_iter::drive::{Claim, pull};
use crate::parallel_iter::make::{Original, clone_of};
use crate::parallel_iter::shape::{Shape, TOO_LONG};
use crate::parallel_iter::sources::slice::elements;
use crate::prelude::*;

/// The `Folding` of `chunks`.
#[derive(Debug)]
pub struct IntoVec<T>(std::marker::PhantomData<fn() -> T>);

impl<T> Default for IntoVec<T> {
    fn default() -> Self {
        Self(std::marker::PhantomData)
    }
}

impl<T> Clone for IntoVec<T> {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl<T: Send> Start for IntoVec<T> {
    type Total = Vec<T>;

    fn start(&self) -> Vec<T> {
        Vec::new()
    }
}

impl<T: Send> Folding<T> for IntoVec<T> {
    #[inline]
    fn fold(&self, mut chunk: Vec<T>, items: impl Iterator<Item = T>) -> Vec<T> {
        if chunk.is_empty() {
            return items.collect();
        }
        chunk.extend(items);
        chunk
    }
}

iterator_type! {
    /// An item for each run of `size` items, which `F` folds. It goes by the names of [`Chunks`], [`FoldChunks`]
    /// and [`FoldChunksWith`].
    #[derive(Clone)]
    pub struct Chunked<I, F> {
        base: I,
        base_len: usize,
        size: usize,
        folding: F,
    }
}

/// Made by [`IndexedParallelIterator::chunks`].
pub type Chunks<I> = Chunked<I, IntoVec<<I as ParallelIterator>::Item>>;
/// Made by [`IndexedParallelIterator::fold_chunks`].
pub type FoldChunks<I, ID, F> = Chunked<I, Always<ID, F>>;
/// Made by [`IndexedParallelIterator::fold_chunks_with`].
pub type FoldChunksWith<I, T, F> = Chunked<I, Always<Original<T>, F>>;

impl<I: IndexedParallelIterator, F> Chunked<I, F> {
    #[track_caller]
    pub(crate) fn new(base: I, size: usize, folding: F) -> Self {
        assert!(size != 0, "the size of a chunk must not be 0");
        Self {
            base_len: base.len(),
            base,
            size,
            folding,
        }
    }
}

impl<I: IndexedParallelIterator, F: Folding<I::Item>> ParallelIterator for Chunked<I, F> {
    type Item = F::Total;
    type ParScratch = I::ParScratch;

    fn par_shape(&self) -> Shape {
        let mut shape = self.base.par_shape();
        shape.min_len = shape.min_len.div_ceil(self.size);
        if shape.max_len < usize::MAX {
            shape.max_len = shape.max_len.div_ceil(self.size);
        }
        shape.with_positions(self.base_len.div_ceil(self.size))
    }

    #[inline]
    fn par_items(
        &self,
        scratch: &mut I::ParScratch,
        claim: Claim,
    ) -> impl Iterator<Item = F::Total> {
        claim.range().map(|number| {
            // SAFETY: distinct chunks have distinct elements, all within the base.
            let chunk =
                unsafe { Claim::new(elements(number..number + 1, self.size, self.base_len)) };
            (self.folding).fold(self.folding.start(), self.base.par_items(scratch, chunk))
        })
    }
}

impl<I: IndexedParallelIterator, F: Folding<I::Item>> IndexedParallelIterator for Chunked<I, F> {}

iterator_type! {
    /// Made by [`IndexedParallelIterator::interleave`].
    #[derive(Clone)]
    pub struct Interleave<A, B> {
        a: A,
        b: B,
        /// How many items each side gives.
        lens: (usize, usize),
    }
}

/// Made by [`IndexedParallelIterator::interleave_shortest`].
pub type InterleaveShortest<A, B> = Interleave<A, B>;

impl<A: IndexedParallelIterator, B: IndexedParallelIterator> Interleave<A, B> {
    pub(crate) fn new(a: A, b: B) -> Self {
        let lens = (a.len(), b.len());
        Self { a, b, lens }
    }

    /// Ends where the side whose turn it is has no item.
    pub(crate) fn shortest(mut self) -> Self {
        let (a, b) = self.lens;
        self.lens = (a.min(b.saturating_add(1)), a.min(b));
        self
    }
}

impl<A: IndexedParallelIterator, B: IndexedParallelIterator<Item = A::Item>> ParallelIterator
    for Interleave<A, B>
{
    type Item = A::Item;
    type ParScratch = (A::ParScratch, B::ParScratch);

    fn par_shape(&self) -> Shape {
        let len = self.lens.0.checked_add(self.lens.1).expect(TOO_LONG);
        let shape = self.a.par_shape().with_limits_of(self.b.par_shape());
        shape.with_positions(len)
    }

    #[inline]
    fn par_items(
        &self,
        scratch: &mut Self::ParScratch,
        claim: Claim,
    ) -> impl Iterator<Item = A::Item> {
        let pairs = self.lens.0.min(self.lens.1);
        claim.range().map(move |position| {
            let (is_in_a, index) = match position / 2 < pairs {
                true => (position % 2 == 0, position / 2),
                false => (self.lens.0 > pairs, position - pairs),
            };
            // SAFETY: the positions before `2 * pairs` stand for the first `pairs` of each side, and the others
            // for the rest of the longer side.
            unsafe {
                match is_in_a {
                    true => item_at(&self.a, &mut scratch.0, index),
                    false => item_at(&self.b, &mut scratch.1, index),
                }
            }
        })
    }
}

impl<A: IndexedParallelIterator, B: IndexedParallelIterator<Item = A::Item>> IndexedParallelIterator
    for Interleave<A, B>
{
}

/// Made by [`ParallelIterator::intersperse`].
#[must_use = "a parallel iterator does nothing until it is consumed"]
pub struct Intersperse<I: ParallelIterator> {
    pub(crate) base: I,
    pub(crate) separator: Original<I::Item>,
}

impl<I: ParallelIterator> std::fmt::Debug for Intersperse<I> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Intersperse").finish_non_exhaustive()
    }
}

impl<I: ParallelIterator<Item: Clone> + Clone> Clone for Intersperse<I> {
    fn clone(&self) -> Self {
        let (base, separator) = (self.base.clone(), self.separator.clone());
        Self { base, separator }
    }
}

impl<I: ParallelIterator<Item: Clone>> ParallelIterator for Intersperse<I> {
    type Item = I::Item;
    type ParScratch = (Option<I::Item>, I::ParScratch);

    fn par_shape(&self) -> Shape {
        let shape = self.base.par_shape();
        match shape.positions.checked_mul(2) {
            Some(double) => shape.with_positions(double.saturating_sub(1)),
            None => shape.with_positions(usize::MAX).inexact(),
        }
    }

    #[inline]
    fn par_items(
        &self,
        scratch: &mut Self::ParScratch,
        claim: Claim,
    ) -> impl Iterator<Item = I::Item> {
        let Range { start, end } = claim.range();
        // SAFETY: each even position stands for the base's at half of it, and these are the claim's.
        let evens = unsafe { Claim::new(start.div_ceil(2)..end.div_ceil(2)) };
        let (own, mut items) = (&mut scratch.0, self.base.par_items(&mut scratch.1, evens));
        (start..end).map(move |position| match position % 2 {
            0 => items.next().expect("a `ParallelSource` gave too few items"),
            _ => clone_of(&self.separator, own),
        })
    }

    /// Only the whole of an inexact base shows which item is its first.
    fn par_drive<C: Consumer<I::Item>>(self, consumer: &C, sink: SinkOf<'_, C>) {
        if self.base.opt_len().is_some() {
            return pull(self, consumer, sink);
        }
        let base = self.base.collect::<Vec<_>>().into_par_iter();
        let separator = self.separator;
        pull(Intersperse { base, separator }, consumer, sink);
    }
}

impl<I: IndexedParallelIterator<Item: Clone>> IndexedParallelIterator for Intersperse<I> {}
