//! Adapters that make any number of items from each item, and so lose the indices.

use super::mapping::{Countdown, Keeps, Locates, Same, SkipsWhile};
use super::stage::{Inners, SerialInners, Somes, Stage, Through};
use crate::parallel_iter::Enumerate;
use crate::parallel_iter::consumer::{Consumer, SinkOf};
use crate::parallel_iter::shape::Shape;
use crate::prelude::*;

/// Each row is an adapter's type, that of its base, and its `Stage`.
macro_rules! staged {
    ($($(#[$doc:meta])* $name:ident<I $(, $F:ident)?>: $base:ty, $stage:ty;)+) => {$(
        iterator_type! {
            $(#[$doc])*
            #[derive(Clone)]
            pub struct $name<I $(, $F)?> {
                base: $base,
                stage: $stage,
            }
        }

        impl<I $(, $F)?> $name<I $(, $F)?> {
            pub(crate) fn new(base: $base, stage: $stage) -> Self {
                Self { base, stage }
            }
        }

        impl<I, T, R: Send $(, $F)?> ParallelIterator for $name<I $(, $F)?>
        where
            $base: ParallelIterator<Item = T>,
            $stage: Stage<T, Item = R>,
        {
            type Item = R;
            type ParScratch = ();

            #[inline]
            fn par_shape(&self) -> Shape {
                self.base.par_shape().inexact()
            }

            #[inline]
            fn par_drive<C: Consumer<R>>(self, next: &C, sink: SinkOf<'_, C>) {
                let stage = self.stage;
                self.base.par_drive(&Through { stage, next }, sink);
            }
        }
    )+};
}

staged! {
    /// Made by [`ParallelIterator::filter`].
    Filter<I, F>: I, Somes<Keeps<F>>;
    /// Made by [`ParallelIterator::filter_map`].
    FilterMap<I, F>: I, Somes<F>;
    /// Made by [`ParallelIterator::flat_map`].
    FlatMap<I, F>: I, Inners<F>;
    /// Made by [`ParallelIterator::flat_map_iter`].
    FlatMapIter<I, F>: I, SerialInners<F>;
    /// Made by [`ParallelIterator::flatten`].
    Flatten<I>: I, Inners<Same>;
    /// Made by [`ParallelIterator::flatten_iter`].
    FlattenIter<I>: I, SerialInners<Same>;
    /// Made by [`ParallelIterator::skip_any`].
    SkipAny<I>: I, Somes<Countdown>;
    /// Made by [`ParallelIterator::skip_any_while`].
    SkipAnyWhile<I, F>: I, Somes<SkipsWhile<F>>;
    /// Made by [`IndexedParallelIterator::positions`].
    Positions<I, F>: Enumerate<I>, Somes<Locates<F>>;
}
