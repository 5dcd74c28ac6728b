//! Adapters that end the items early.

use std::marker::PhantomData;
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::atomic::Ordering::Relaxed;

use super::mapping::Countdown;
use crate::parallel_iter::consumer::{Combine, Consumer, Sink, SinkOf, parts_of_next};
use crate::parallel_iter::consumers::gather::Gather;
use crate::parallel_iter::drive::consume;
use crate::parallel_iter::shape::{Cut, Shape};
use crate::prelude::*;

/// The result of the items before a break, and the break.
type Ended<P, B> = (Option<P>, Option<B>);

/// The consumer that passes items on to `next`, up to the first for which `test` gives a `Break` with a `B`.
struct Until<'a, F, B, C> {
    test: F,
    next: &'a C,
    /// Otherwise an item at a later position than a break may be an earlier item, so it is kept.
    is_ordered: bool,
    ending: PhantomData<fn() -> B>,
}

impl<'a, F, B, C> Until<'a, F, B, C> {
    fn new(shape: Shape, test: F, next: &'a C) -> Self {
        Self {
            test,
            next,
            is_ordered: shape.is_ordered,
            ending: PhantomData,
        }
    }
}

impl<F, B, C: Combine> Until<'_, F, B, C> {
    /// Calls `body` with the sink of `next`, and the place for a break.
    #[inline]
    fn open(
        sink: Sink<'_, C::Scratch, Ended<C::Part, B>>,
        body: impl FnOnce(SinkOf<'_, C>, &mut Option<B>),
    ) {
        let (mut part, mut ending) = sink.part.take().unwrap_or((None, None));
        let mut place = sink.place;
        place.is_provisional = true;
        body(Sink::new(sink.scratch, &mut part, place), &mut ending);
        *sink.part = (part.is_some() || ending.is_some()).then_some((part, ending));
    }
}

impl<F: Sync, B: Send, C: Combine> Combine for Until<'_, F, B, C> {
    type Scratch = C::Scratch;
    type Part = Ended<C::Part, B>;
    const CUT: Cut = C::CUT;
    const STOPS: bool = true;

    #[inline]
    fn combine(&self, mut left: Self::Part, right: Self::Part) -> Self::Part {
        // What is not kept is dropped before the return, because Rust leaks a return value if a destructor panics.
        let (mut part, mut ending) = right;
        if left.1.is_none() || !self.is_ordered {
            self.next.append(&mut left.0, part.take());
        }
        left.1 = left.1.or_else(|| ending.take());
        drop((part, ending));
        left
    }

    #[inline]
    fn is_final(&self, (part, ending): &Self::Part) -> bool {
        ending.is_some() || part.as_ref().is_some_and(|it| self.next.is_final(it))
    }

    #[inline]
    fn is_stopped(&self) -> bool {
        self.next.is_stopped()
    }

    #[inline]
    fn end_leaf(&self, sink: SinkOf<'_, Self>) {
        Self::open(sink, |sink, _| self.next.end_leaf(sink));
    }
}

impl<T, R, F, B: Send, C: Consumer<R>> Consumer<T> for Until<'_, F, B, C>
where
    F: Fn(T) -> ControlFlow<B, R> + Sync,
{
    const COUNTS_ITEMS: bool = C::COUNTS_ITEMS;

    #[inline]
    fn add(&self, sink: SinkOf<'_, Self>, items: impl Iterator<Item = T>) {
        Self::open(sink, |sink, ending| {
            if ending.is_none() {
                (self.next).add(sink, items.map_while(noting(&self.test, ending)).fuse());
            }
        });
    }
}

/// `test`, but with its break put in `ending`. See `mapping::closure` for why it stands apart.
#[inline]
fn noting<T, B, R>(
    test: &impl Fn(T) -> ControlFlow<B, R>,
    ending: &mut Option<B>,
) -> impl FnMut(T) -> Option<R> {
    |item| match test(item) {
        Continue(value) => Some(value),
        Break(value) => {
            *ending = Some(value);
            None
        }
    }
}

/// The values of `test` up to its first break, and that break.
pub(crate) fn gather_until<I: ParallelIterator, B: Send, R: Send>(
    items: I,
    test: impl Fn(I::Item) -> ControlFlow<B, R> + Sync,
) -> (Vec<R>, Option<B>) {
    let (next, mut values) = (Gather::<Vec<R>>(PhantomData), Vec::new());
    let consumer = Until::new(items.par_shape(), test, &next);
    let (buffers, ending) = consume(items, consumer).unwrap_or_default();
    buffers.unwrap_or_default().append_to(&mut values);
    (values, ending)
}

/// Adds the values of `test` to `sink`, up to its first `None`.
#[inline]
fn drive_while<I: ParallelIterator, R: Send, C: Consumer<R>>(
    base: I,
    test: impl Fn(I::Item) -> Option<R> + Sync,
    next: &C,
    sink: SinkOf<'_, C>,
) {
    let test = |item| test(item).map_or(Break(()), Continue);
    if C::COUNTS_ITEMS {
        let values = gather_until(base, test).0;
        return values.into_par_iter().par_drive(next, sink);
    }
    let consumer = Until::new(base.par_shape(), test, next);
    let mut part = Some((sink.part.take(), None));
    base.par_drive(&consumer, Sink::new(sink.scratch, &mut part, sink.place));
    *sink.part = part.and_then(|it| it.0);
}

iterator_type! {
    /// Made by [`ParallelIterator::while_some`].
    #[derive(Clone)]
    pub struct WhileSome<I> {
        pub(crate) base: I,
    }
}

impl<I: ParallelIterator<Item = Option<T>>, T: Send> ParallelIterator for WhileSome<I> {
    type Item = T;
    type ParScratch = ();

    fn par_shape(&self) -> Shape {
        self.base.par_shape().inexact()
    }

    #[inline]
    fn par_drive<C: Consumer<T>>(self, next: &C, sink: SinkOf<'_, C>) {
        drive_while(self.base, |item| item, next, sink);
    }
}

iterator_type! {
    /// Made by [`ParallelIterator::take_any_while`].
    #[derive(Clone)]
    pub struct TakeAnyWhile<I, F> {
        pub(crate) base: I,
        pub(crate) f: F,
    }
}

impl<I: ParallelIterator, F: Fn(&I::Item) -> bool + Send + Sync> ParallelIterator
    for TakeAnyWhile<I, F>
{
    type Item = I::Item;
    type ParScratch = ();

    fn par_shape(&self) -> Shape {
        self.base.par_shape().inexact()
    }

    #[inline]
    fn par_drive<C: Consumer<I::Item>>(self, next: &C, sink: SinkOf<'_, C>) {
        drive_while(self.base, |item| Some(item).filter(&self.f), next, sink);
    }
}

iterator_type! {
    /// Made by [`ParallelIterator::take_any`].
    #[derive(Clone)]
    pub struct TakeAny<I> {
        pub(crate) base: I,
        pub(crate) count: usize,
    }
}

impl<I: ParallelIterator> ParallelIterator for TakeAny<I> {
    type Item = I::Item;
    type ParScratch = ();

    fn par_shape(&self) -> Shape {
        self.base.par_shape().inexact()
    }

    #[inline]
    fn par_drive<C: Consumer<I::Item>>(self, next: &C, sink: SinkOf<'_, C>) {
        let left = Countdown(self.count.into());
        self.base.par_drive(&Taker { left, next }, sink);
    }
}

struct Taker<'a, C> {
    left: Countdown,
    next: &'a C,
}

impl<C: Combine> Combine for Taker<'_, C> {
    type Scratch = C::Scratch;
    const CUT: Cut = C::CUT;
    const STOPS: bool = true;

    parts_of_next!();

    #[inline]
    fn is_stopped(&self) -> bool {
        self.left.0.load(Relaxed) == 0 || self.next.is_stopped()
    }

    #[inline]
    fn end_leaf(&self, sink: SinkOf<'_, Self>) {
        self.next.end_leaf(sink);
    }
}

impl<T, C: Consumer<T>> Consumer<T> for Taker<'_, C> {
    const COUNTS_ITEMS: bool = true;

    #[inline]
    fn add(&self, sink: SinkOf<'_, Self>, items: impl Iterator<Item = T>) {
        self.next
            .add(sink, items.take_while(|_| self.left.take_one()));
    }
}
