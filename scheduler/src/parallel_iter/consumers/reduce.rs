//! Consumers that make one value of all items, or none.

use std::iter;
use std::marker::PhantomData;
use std::ops::ControlFlow::{Break, Continue};

use crate::parallel_iter::consumer::{Combine, Consumer, SinkOf};
use crate::parallel_iter::fallible::{Try, try_fold};
use crate::parallel_iter::shape::Cut;

pub(crate) struct ForEach<F>(pub(crate) F);

impl<F: Sync> Combine for ForEach<F> {
    type Scratch = ();
    type Part = ();
    const CUT: Cut = Cut::Anywhere;

    fn combine(&self, (): (), (): ()) {}
}

impl<T, F: Fn(T) + Sync> Consumer<T> for ForEach<F> {
    #[inline]
    fn add(&self, _: SinkOf<'_, Self>, items: impl Iterator<Item = T>) {
        items.for_each(&self.0);
    }
}

pub(crate) struct Count;

impl Combine for Count {
    type Scratch = ();
    type Part = usize;
    const CUT: Cut = Cut::Anywhere;

    fn combine(&self, left: usize, right: usize) -> usize {
        left + right
    }
}

impl<T> Consumer<T> for Count {
    #[inline]
    fn add(&self, sink: SinkOf<'_, Self>, items: impl Iterator<Item = T>) {
        self.append(sink.part, Some(items.count()));
    }
}

pub(crate) struct Reduce<T, F>(pub(crate) F, pub(crate) PhantomData<fn() -> T>);

impl<T: Send, F: Fn(T, T) -> T + Sync> Combine for Reduce<T, F> {
    type Scratch = ();
    type Part = T;
    const CUT: Cut = Cut::reducing::<T>();

    #[inline]
    fn combine(&self, left: T, right: T) -> T {
        self.0(left, right)
    }
}

impl<T: Send, F: Fn(T, T) -> T + Sync> Consumer<T> for Reduce<T, F> {
    #[inline]
    fn add(&self, sink: SinkOf<'_, Self>, mut items: impl Iterator<Item = T>) {
        let first = sink.part.take().or_else(|| items.next());
        *sink.part = first.map(|first| items.fold(first, &self.0));
    }
}

/// Reduces the successes among items of type `R`, up to the first failure.
pub(crate) struct TryReduce<R, F>(pub(crate) F, pub(crate) PhantomData<fn() -> R>);

impl<R: Try, F: Fn(R::Output, R::Output) -> R> TryReduce<R, F> {
    #[inline]
    fn step(&self, total: R::Output, item: R) -> R {
        match item.branch() {
            Continue(value) => self.0(total, value),
            Break(failure) => failure,
        }
    }
}

impl<R: Try + Send, F: Fn(R::Output, R::Output) -> R + Sync> Combine for TryReduce<R, F> {
    type Scratch = ();
    type Part = R;
    const CUT: Cut = Cut::reducing::<R::Output>();
    const STOPS: bool = true;

    #[inline]
    fn combine(&self, left: R, right: R) -> R {
        try_fold(left, iter::once(right), |total, item| {
            self.step(total, item)
        })
    }

    #[inline]
    fn is_final(&self, part: &R) -> bool {
        part.is_failure()
    }
}

impl<R: Try + Send, F: Fn(R::Output, R::Output) -> R + Sync> Consumer<R> for TryReduce<R, F> {
    #[inline]
    fn add(&self, sink: SinkOf<'_, Self>, mut items: impl Iterator<Item = R>) {
        let first = sink.part.take().or_else(|| items.next());
        *sink.part =
            first.map(|first| try_fold(first, items, |total, item| self.step(total, item)));
    }
}

macro_rules! totals {
    ($($Trait:ident::$method:ident),+) => {$(
        pub(crate) struct $Trait<S>(pub(crate) PhantomData<fn() -> S>);

        impl<S: Send + iter::$Trait<S>> Combine for $Trait<S> {
            type Scratch = ();
            type Part = S;
            const CUT: Cut = Cut::reducing::<S>();

            #[inline]
            fn combine(&self, left: S, right: S) -> S {
                iter::once(left).chain(iter::once(right)).$method()
            }
        }

        impl<T, S: Send + iter::$Trait<T> + iter::$Trait<S>> Consumer<T> for $Trait<S> {
            #[inline]
            fn add(&self, sink: SinkOf<'_, Self>, items: impl Iterator<Item = T>) {
                self.append(sink.part, Some(items.$method()));
            }
        }
    )+};
}

totals!(Sum::sum, Product::product);
