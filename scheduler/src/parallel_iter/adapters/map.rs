//! Adapters that make one item from each item, and so keep the indices.
//!
//! **Trusted.** Each passes a claim on to its base alone, and has just that base's positions.

use super::mapping::{Changes, Clones, Copies, Looks, Mapping, Same, closure};
use super::stage::{Each, Through};
use crate::parallel_iter::consumer::{Consumer, SinkOf};
use crate::parallel_iter::drive::Claim;
use crate::parallel_iter::shape::Shape;
use crate::prelude::*;

/// Each row is an adapter's type, and its `Mapping`.
macro_rules! one_for_each {
    ($($(#[$doc:meta])* $name:ident<I $(, $F:ident)?>: $mapping:ty;)+) => {$(
        iterator_type! {
            $(#[$doc])*
            #[derive(Clone)]
            pub struct $name<I $(, $F)?> {
                base: I,
                mapping: $mapping,
            }
        }

        impl<I $(, $F)?> $name<I $(, $F)?> {
            pub(crate) fn new(base: I, mapping: $mapping) -> Self {
                Self { base, mapping }
            }
        }

        impl<I: ParallelIterator, R: Send $(, $F)?> ParallelIterator for $name<I $(, $F)?>
        where
            $mapping: Mapping<I::Item, Output = R>,
        {
            type Item = R;
            type ParScratch = I::ParScratch;

            #[inline]
            fn par_shape(&self) -> Shape {
                self.base.par_shape()
            }

            #[inline]
            fn par_items(&self, scratch: &mut I::ParScratch, claim: Claim) -> impl Iterator<Item = R> {
                self.base.par_items(scratch, claim).map(closure(&self.mapping))
            }

            #[inline]
            fn par_drive<C: Consumer<R>>(self, next: &C, sink: SinkOf<'_, C>) {
                let stage = Each(self.mapping);
                self.base.par_drive(&Through { stage, next }, sink);
            }
        }

        impl<I: IndexedParallelIterator, R: Send $(, $F)?> IndexedParallelIterator for $name<I $(, $F)?>
        where
            $mapping: Mapping<I::Item, Output = R>,
        {
        }
    )+};
}

one_for_each! {
    /// Made by [`ParallelIterator::map`].
    Map<I, F>: F;
    /// Made by [`ParallelIterator::inspect`].
    Inspect<I, F>: Looks<F>;
    /// Made by [`ParallelIterator::update`].
    Update<I, F>: Changes<F>;
    /// Made by [`ParallelIterator::cloned`].
    Cloned<I>: Clones;
    /// Made by [`ParallelIterator::copied`].
    Copied<I>: Copies;
    /// Made by [`ParallelIterator::panic_fuse`].
    PanicFuse<I>: Same;
}

iterator_type! {
    /// Made by [`IndexedParallelIterator::enumerate`].
    #[derive(Clone)]
    pub struct Enumerate<I> {
        pub(crate) base: I,
    }
}

impl<I: IndexedParallelIterator> ParallelIterator for Enumerate<I> {
    type Item = (usize, I::Item);
    type ParScratch = I::ParScratch;

    #[inline]
    fn par_shape(&self) -> Shape {
        self.base.par_shape()
    }

    #[inline]
    fn par_items(
        &self,
        scratch: &mut I::ParScratch,
        claim: Claim,
    ) -> impl Iterator<Item = Self::Item> {
        let first = claim.range().start;
        let items = self.base.par_items(scratch, claim).enumerate();
        items.map(move |(offset, item)| (first + offset, item))
    }
}

impl<I: IndexedParallelIterator> IndexedParallelIterator for Enumerate<I> {}
