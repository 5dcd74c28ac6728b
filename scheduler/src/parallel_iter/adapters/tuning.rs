//! Adapters that leave the items alone, and limit the size of the chunks.
//!
//! **Trusted.** Each passes a claim on to its base alone, and has just that base's positions.

use crate::parallel_iter::drive::Claim;
use crate::parallel_iter::shape::Shape;
use crate::prelude::*;

iterator_type! {
    /// Made by [`IndexedParallelIterator::with_min_len`].
    #[derive(Clone)]
    pub struct MinLen<I> {
        pub(crate) base: I,
        pub(crate) len: usize,
    }
}

impl<I: IndexedParallelIterator> ParallelIterator for MinLen<I> {
    type Item = I::Item;

    fn par_shape(&self) -> Shape {
        let mut shape = self.base.par_shape();
        shape.min_len = shape.min_len.max(self.len);
        shape
    }

    #[inline]
    fn par_items(&self, claim: Claim) -> impl Iterator<Item = Self::Item> {
        self.base.par_items(claim)
    }
}

impl<I: IndexedParallelIterator> IndexedParallelIterator for MinLen<I> {}

iterator_type! {
    /// Made by [`IndexedParallelIterator::with_max_len`].
    #[derive(Clone)]
    pub struct MaxLen<I> {
        pub(crate) base: I,
        pub(crate) len: usize,
    }
}

impl<I: IndexedParallelIterator> ParallelIterator for MaxLen<I> {
    type Item = I::Item;

    fn par_shape(&self) -> Shape {
        let mut shape = self.base.par_shape();
        shape.max_len = shape.max_len.min(self.len.max(1));
        shape
    }

    #[inline]
    fn par_items(&self, claim: Claim) -> impl Iterator<Item = Self::Item> {
        self.base.par_items(claim)
    }
}

impl<I: IndexedParallelIterator> IndexedParallelIterator for MaxLen<I> {}
