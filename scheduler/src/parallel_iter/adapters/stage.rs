//! What an adapter without state does to the items on their way to the consumer.

use std::convert;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use crate::parallel_iter::consumer::{Combine, Consumer, Sink, SinkOf, feed, parts_of_next};
use crate::parallel_iter::shape::{Cut, MANY};
use crate::prelude::*;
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
        self.pass(items.filter_map(convert::identity), next, sink);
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
    const STOPS: bool = C::STOPS;

    parts_of_next!();

    #[inline]
    fn is_stopped(&self) -> bool {
        self.next.is_stopped()
    }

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

/// A function of one item: the user's closure, or a type with a name.
pub trait Mapping<T>: Send + Sync {
    /// What it returns.
    type Output;

    /// As [`Consumer::COUNTS_ITEMS`].
    const COUNTS_ITEMS: bool = false;

    /// Calls it.
    fn apply(&self, item: T) -> Self::Output;
}

impl<T, R, F: Fn(T) -> R + Send + Sync> Mapping<T> for F {
    type Output = R;

    #[inline]
    fn apply(&self, item: T) -> R {
        self(item)
    }
}

/// `mapping` as a closure. One that was written in `pass` would have the serial iterator's type in its own. That
/// would double the length of the type with each adapter, and the time to compile it.
#[inline]
pub(crate) fn closure<T, M: Mapping<T>>(mapping: &M) -> impl Fn(T) -> M::Output {
    |item| mapping.apply(item)
}

/// The same for the value in a `Some`.
#[inline]
fn closure_on_some<T, M: Mapping<T>>(mapping: &M) -> impl Fn(Option<T>) -> Option<M::Output> {
    |item| item.map(closure(mapping))
}

/// Declares types that are a `Mapping`. Each row reads `Name(field) [generics] |self, item| -> Output {..}`.
macro_rules! mappings {
    ($(
        $(#[$doc:meta])* $name:ident $(<$F:ident>)? [$($generics:tt)*]
        |$this:ident, $item:ident: $input:ty| -> $output:ty $body:block
    )+) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug)]
        pub struct $name $(<$F>(pub(crate) $F))?;

        impl<$($generics)*> Mapping<$input> for $name $(<$F>)? {
            type Output = $output;

            #[inline]
            fn apply(&$this, $item: $input) -> $output $body
        }
    )+};
}

mappings! {
    /// For `flatten`.
    Same [T] |self, item: T| -> T { item }
    /// For `cloned`.
    Clones ['a, T: Clone] |self, item: &'a T| -> T { item.clone() }
    /// For `copied`.
    Copies ['a, T: Copy] |self, item: &'a T| -> T { *item }
    /// For `inspect`.
    Looks<F> [T, F: Fn(&T) + Send + Sync] |self, item: T| -> T {
        (self.0)(&item);
        item
    }
    /// For `update`.
    Changes<F> [T, F: Fn(&mut T) + Send + Sync] |self, item: T| -> T {
        let mut item = item;
        (self.0)(&mut item);
        item
    }
    /// For `filter`.
    Keeps<F> [T, F: Fn(&T) -> bool + Send + Sync] |self, item: T| -> Option<T> {
        (self.0)(&item).then_some(item)
    }
    /// For `positions`.
    Locates<F> [T, F: Fn(T) -> bool + Send + Sync] |self, item: (usize, T)| -> Option<usize> {
        (self.0)(item.1).then_some(item.0)
    }
}

/// For `skip_any`: how many items are still to be skipped. It guards no data, so it is relaxed.
#[derive(Debug)]
pub struct Countdown(pub(crate) AtomicUsize);

impl Countdown {
    /// Counts one down, unless it is at 0.
    #[inline]
    pub(crate) fn take_one(&self) -> bool {
        (self
            .0
            .fetch_update(Relaxed, Relaxed, |it| it.checked_sub(1)))
        .is_ok()
    }
}

impl Clone for Countdown {
    fn clone(&self) -> Self {
        Self(self.0.load(Relaxed).into())
    }
}

impl<T> Mapping<T> for Countdown {
    type Output = Option<T>;
    const COUNTS_ITEMS: bool = true;

    #[inline]
    fn apply(&self, item: T) -> Option<T> {
        (!self.take_one()).then_some(item)
    }
}

/// For `skip_any_while`: the test, and whether an item has failed it. That guards no data, so it is relaxed.
#[derive(Debug)]
pub struct SkipsWhile<F>(pub(crate) F, pub(crate) AtomicBool);

impl<F: Clone> Clone for SkipsWhile<F> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), AtomicBool::new(false))
    }
}

impl<T, F: Fn(&T) -> bool + Send + Sync> Mapping<T> for SkipsWhile<F> {
    type Output = Option<T>;
    const COUNTS_ITEMS: bool = true;

    #[inline]
    fn apply(&self, item: T) -> Option<T> {
        if !self.1.load(Relaxed) {
            if (self.0)(&item) {
                return None;
            }
            self.1.store(true, Relaxed);
        }
        Some(item)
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
