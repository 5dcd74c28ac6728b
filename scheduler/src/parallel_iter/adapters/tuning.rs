//! Adapters that leave the items alone, and change how they are shared out.
//!
//! **Trusted.** Each passes a claim on to its base alone, and has just that base's positions.

use crate::parallel_iter::consumer::{Consumer, SinkOf};
use crate::parallel_iter::drive::{Blocks, Claim, pull_in_blocks};
use crate::parallel_iter::shape::{MANY, Shape};
use crate::prelude::*;

/// Each row is an adapter's type, and what it does to the shape.
macro_rules! limits {
    ($($(#[$doc:meta])* $name:ident: |$shape:ident, $len:ident| $limit:expr;)+) => {$(
        iterator_type! {
            $(#[$doc])*
            #[derive(Clone)]
            pub struct $name<I> {
                pub(crate) base: I,
                pub(crate) len: usize,
            }
        }

        impl<I: IndexedParallelIterator> ParallelIterator for $name<I> {
            type Item = I::Item;
            type ParScratch = I::ParScratch;

            #[inline]
            fn par_shape(&self) -> Shape {
                let (mut $shape, $len) = (self.base.par_shape(), self.len.max(1));
                $limit;
                $shape
            }

            #[inline]
            fn par_items(&self, scratch: &mut I::ParScratch, claim: Claim) -> impl Iterator<Item = I::Item> {
                self.base.par_items(scratch, claim)
            }
        }

        impl<I: IndexedParallelIterator> IndexedParallelIterator for $name<I> {}
    )+};
}

limits! {
    /// Made by [`IndexedParallelIterator::with_min_len`].
    MinLen: |shape, len| shape.min_len = shape.min_len.max(len);
    /// Made by [`IndexedParallelIterator::with_max_len`].
    MaxLen: |shape, len| shape.max_len = shape.max_len.min(len);
}

iterator_type! {
    /// Made by [`IndexedParallelIterator::by_uniform_blocks`].
    #[derive(Clone)]
    pub struct UniformBlocks<I> {
        base: I,
        blocks: Blocks,
    }
}

/// Made by [`IndexedParallelIterator::by_exponential_blocks`].
pub type ExponentialBlocks<I> = UniformBlocks<I>;

impl<I> UniformBlocks<I> {
    /// With blocks of `len`, which is not 0, or else with blocks that double.
    pub(crate) fn new(base: I, len: Option<usize>) -> Self {
        let blocks = len.map_or(Blocks::Doubling(MANY), Blocks::Uniform);
        Self { base, blocks }
    }
}

impl<I: IndexedParallelIterator> ParallelIterator for UniformBlocks<I> {
    type Item = I::Item;
    type ParScratch = ();

    fn par_shape(&self) -> Shape {
        self.base.par_shape().inexact()
    }

    fn par_drive<C: Consumer<I::Item>>(self, consumer: &C, sink: SinkOf<'_, C>) {
        pull_in_blocks(self.base, self.blocks, consumer, sink);
    }
}

/// An iterator that has turned out to be exact, and so is indexed whatever its type says.
pub(crate) struct Counted<I>(I);

impl<I: ParallelIterator> Counted<I> {
    pub(crate) fn new(base: I) -> Result<Self, I> {
        match base.opt_len() {
            Some(_) => Ok(Self(base)),
            None => Err(base),
        }
    }
}

impl<I: ParallelIterator> ParallelIterator for Counted<I> {
    type Item = I::Item;
    type ParScratch = I::ParScratch;

    #[inline]
    fn par_shape(&self) -> Shape {
        self.0.par_shape()
    }

    #[inline]
    fn par_items(
        &self,
        scratch: &mut I::ParScratch,
        claim: Claim,
    ) -> impl Iterator<Item = I::Item> {
        self.0.par_items(scratch, claim)
    }
}

impl<I: ParallelIterator> IndexedParallelIterator for Counted<I> {}
