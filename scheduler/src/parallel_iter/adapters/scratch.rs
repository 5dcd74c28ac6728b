//! Adapters that lend each item a scratch state, which a thread keeps for a whole run of chunks.
//!
//! **Trusted.** Each passes a claim on to its base alone, and has just that base's positions.

use std::mem;

use crate::parallel_iter::consumer::{Combine, Consumer, Sink, SinkOf, parts_of_next};
use crate::parallel_iter::drive::Claim;
use crate::parallel_iter::make::{Make, Original};
use crate::parallel_iter::shape::{Cut, Shape};
use crate::prelude::*;

/// Each row is an adapter's type, and what makes its states.
macro_rules! with_scratch {
    ($($(#[$doc:meta])* $name:ident<I, $INIT:ident, F>: $make:ty;)+) => {$(
        iterator_type! {
            $(#[$doc])*
            #[derive(Clone)]
            pub struct $name<I, $INIT, F> {
                base: I,
                mapping: Stateful<$make, F>,
            }
        }

        impl<I, $INIT, F> $name<I, $INIT, F> {
            pub(crate) fn new(base: I, make: $make, f: F) -> Self {
                let mapping = Stateful { make, f };
                Self { base, mapping }
            }
        }

        impl<I: ParallelIterator, $INIT, F, S, R: Send> ParallelIterator for $name<I, $INIT, F>
        where
            $make: Make<Value = S>,
            F: Fn(&mut S, I::Item) -> R + Sync + Send,
        {
            type Item = R;
            type ParScratch = (Option<S>, I::ParScratch);

            #[inline]
            fn par_shape(&self) -> Shape {
                self.base.par_shape()
            }

            #[inline]
            fn par_items(&self, scratch: &mut Self::ParScratch, claim: Claim) -> impl Iterator<Item = R> {
                (self.base.par_items(&mut scratch.1, claim)).map(self.mapping.with(&mut scratch.0))
            }

            #[inline]
            fn par_drive<C: Consumer<R>>(self, next: &C, sink: SinkOf<'_, C>) {
                let consumer = WithScratch { mapping: self.mapping, next };
                let mut scratch = (None, mem::take(sink.scratch));
                self.base.par_drive(&consumer, Sink::new(&mut scratch, sink.part, sink.place));
                *sink.scratch = scratch.1;
            }
        }

        impl<I: IndexedParallelIterator, $INIT, F, S, R: Send> IndexedParallelIterator for $name<I, $INIT, F>
        where
            $make: Make<Value = S>,
            F: Fn(&mut S, I::Item) -> R + Sync + Send,
        {
        }
    )+};
}

with_scratch! {
    /// Made by [`ParallelIterator::map_init`].
    MapInit<I, INIT, F>: INIT;
    /// Made by [`ParallelIterator::map_with`].
    MapWith<I, T, F>: Original<T>;
}

#[derive(Clone)]
struct Stateful<M, F> {
    make: M,
    f: F,
}

impl<M: Make, F> Stateful<M, F> {
    /// The function of one item. The state is not made unless there is one.
    #[inline]
    fn with<T, R>(&self, state: &mut Option<M::Value>) -> impl FnMut(T) -> R
    where
        F: Fn(&mut M::Value, T) -> R,
    {
        |item| (self.f)(state.get_or_insert_with(|| self.make.make()), item)
    }
}

struct WithScratch<'a, M, F, C> {
    mapping: Stateful<M, F>,
    next: &'a C,
}

impl<M: Make, F: Sync, C: Combine> Combine for WithScratch<'_, M, F, C> {
    type Scratch = (Option<M::Value>, C::Scratch);
    const CUT: Cut = C::CUT;

    parts_of_next!(and_stops);

    #[inline]
    fn end_leaf(&self, sink: SinkOf<'_, Self>) {
        (self.next).end_leaf(Sink::new(&mut sink.scratch.1, sink.part, sink.place));
    }
}

impl<T, R, M: Make, F, C: Consumer<R>> Consumer<T> for WithScratch<'_, M, F, C>
where
    F: Fn(&mut M::Value, T) -> R + Sync,
{
    const COUNTS_ITEMS: bool = C::COUNTS_ITEMS;

    #[inline]
    fn add(&self, sink: SinkOf<'_, Self>, items: impl Iterator<Item = T>) {
        let (state, scratch) = sink.scratch;
        let items = items.map(self.mapping.with(state));
        self.next
            .add(Sink::new(scratch, sink.part, sink.place), items);
    }
}
