//! What an adapter without state does to the items on their way to the consumer.

use super::mapping::{Mapping, closure, closure_on_some};
use crate::parallel_iter::consumer::{Combine, Consumer, Sink, SinkOf, feed, parts_of_next};
use crate::parallel_iter::shape::{Cut, MANY};
use crate::prelude::*;
use crate::sync::target::Mutex;
use crate::sync::unpoisoned;

/// Turns items of type `T` into any number of others.
pub trait Stage<T>: Send + Sync {
    /// What comes out.
    type Item: Send;

    /// As [`Consumer::COUNTS_ITEMS`].
    const COUNTS_ITEMS: bool = false;

    /// Adds what comes of `items` to `next`.
    fn pass<C: Consumer<Self::Item>>(
        &self,
        items: impl Iterator<Item = T>,
        next: &C,
        sink: SinkOf<'_, C>,
    );

    /// The same for [`Consumer::add_somes`].
    #[inline]
    fn pass_somes<C: Consumer<Self::Item>>(
        &self,
        items: impl Iterator<Item = Option<T>>,
        next: &C,
        sink: SinkOf<'_, C>,
    ) {
        self.pass(items.flatten(), next, sink);
    }
}

/// The consumer that puts items through `stage`, and then into `next`.
pub(crate) struct Through<'a, S, C> {
    pub(crate) stage: S,
    pub(crate) next: &'a C,
}

impl<S: Sync, C: Combine> Combine for Through<'_, S, C> {
    type Scratch = C::Scratch;
    const CUT: Cut = C::CUT;

    parts_of_next!(and_stops);

    #[inline]
    fn end_leaf(&self, sink: Sink<'_, C::Scratch, C::Part>) {
        self.next.end_leaf(sink);
    }
}

impl<T, S: Stage<T>, C: Consumer<S::Item>> Consumer<T> for Through<'_, S, C> {
    const COUNTS_ITEMS: bool = S::COUNTS_ITEMS || C::COUNTS_ITEMS;

    #[inline]
    fn add(&self, sink: SinkOf<'_, Self>, items: impl Iterator<Item = T>) {
        self.stage.pass(items, self.next, sink);
    }

    #[inline]
    fn add_somes(&self, sink: SinkOf<'_, Self>, items: impl Iterator<Item = Option<T>>) {
        self.stage.pass_somes(items, self.next, sink);
    }
}

/// One item for each.
pub(crate) struct Each<M>(pub(crate) M);

impl<T, M: Mapping<T, Output: Send>> Stage<T> for Each<M> {
    type Item = M::Output;

    #[inline]
    fn pass<C: Consumer<M::Output>>(
        &self,
        items: impl Iterator<Item = T>,
        next: &C,
        sink: SinkOf<'_, C>,
    ) {
        next.add(sink, items.map(closure(&self.0)));
    }

    #[inline]
    fn pass_somes<C: Consumer<M::Output>>(
        &self,
        items: impl Iterator<Item = Option<T>>,
        next: &C,
        sink: SinkOf<'_, C>,
    ) {
        next.add_somes(sink, items.map(closure_on_some(&self.0)));
    }
}

/// The values that come in a `Some`.
#[derive(Clone, Debug)]
pub struct Somes<M>(pub(crate) M);

impl<T, R: Send, M: Mapping<T, Output = Option<R>>> Stage<T> for Somes<M> {
    type Item = R;
    const COUNTS_ITEMS: bool = M::COUNTS_ITEMS;

    #[inline]
    fn pass<C: Consumer<R>>(&self, items: impl Iterator<Item = T>, next: &C, sink: SinkOf<'_, C>) {
        next.add_somes(sink, items.map(closure(&self.0)));
    }

    #[inline]
    fn pass_somes<C: Consumer<R>>(
        &self,
        items: impl Iterator<Item = Option<T>>,
        next: &C,
        sink: SinkOf<'_, C>,
    ) {
        next.add_somes(
            sink,
            items.map(closure_on_some(&self.0)).map(Option::flatten),
        );
    }
}

/// The items of a serial iterator for each.
#[derive(Clone, Debug)]
pub struct SerialInners<M>(pub(crate) M);

impl<T, R: Send, M: Mapping<T, Output: IntoIterator<Item = R>>> Stage<T> for SerialInners<M> {
    type Item = R;

    #[inline]
    fn pass<C: Consumer<R>>(&self, items: impl Iterator<Item = T>, next: &C, sink: SinkOf<'_, C>) {
        feed(items.flat_map(closure(&self.0)), next, sink.among(MANY));
    }
}

/// The items of a parallel iterator for each, which may start a loop of its own.
#[derive(Clone, Debug)]
pub struct Inners<M>(pub(crate) M);

impl<T, R: Send, M: Mapping<T, Output: IntoParallelIterator<Item = R>>> Stage<T> for Inners<M> {
    type Item = R;

    #[inline]
    fn pass<C: Consumer<R>>(
        &self,
        mut items: impl Iterator<Item = T>,
        next: &C,
        mut sink: SinkOf<'_, C>,
    ) {
        items.all(|item| {
            self.0
                .apply(item)
                .into_par_iter()
                .par_drive(next, sink.lend());
            !next.is_done(&sink)
        });
    }
}

/// For `chain`: the items of one iterator for the item 0, and those of the other for 1.
pub(crate) struct Sides<A, B>(pub(crate) Mutex<Option<A>>, pub(crate) Mutex<Option<B>>);

impl<A: ParallelIterator, B: ParallelIterator<Item = A::Item>> Stage<u8> for Sides<A, B> {
    type Item = A::Item;

    fn pass<C: Consumer<A::Item>>(
        &self,
        sides: impl Iterator<Item = u8>,
        next: &C,
        mut sink: SinkOf<'_, C>,
    ) {
        fn take<I>(side: &Mutex<Option<I>>) -> I {
            unpoisoned(side.lock()).take().expect("each side runs once")
        }
        for side in sides {
            match side {
                _ if next.is_done(&sink) => {}
                0 => take(&self.0).par_drive(next, sink.lend()),
                _ => take(&self.1).par_drive(next, sink.lend()),
            }
        }
    }
}
