//! Adapters that fold each leaf into one item.

use std::marker::PhantomData;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::{iter, mem};

use crate::parallel_iter::consumer::{Combine, Consumer, Sink, SinkOf, parts_of_next};
use crate::parallel_iter::fallible::{Try, try_fold};
use crate::parallel_iter::make::{Make, Original};
use crate::parallel_iter::shape::{Cut, Shape};
use crate::prelude::*;

/// How an accumulator starts.
pub trait Start: Send + Sync {
    /// The accumulator.
    type Total: Send;

    /// Whether `has_failed` can be true.
    const CAN_FAIL: bool = false;

    /// A new one.
    fn start(&self) -> Self::Total;

    /// Whether it takes no more items.
    fn has_failed(_: &Self::Total) -> bool {
        false
    }
}

/// How it takes in items.
pub trait Folding<T>: Start {
    /// Folds `items` into `total`.
    fn fold(&self, total: Self::Total, items: impl Iterator<Item = T>) -> Self::Total;
}

/// What makes accumulators, and the closure of `fold`.
#[derive(Clone, Debug)]
pub struct Always<M, F>(pub(crate) M, pub(crate) F);

impl<M: Make<Value: Send>, F: Send + Sync> Start for Always<M, F> {
    type Total = M::Value;

    #[inline]
    fn start(&self) -> M::Value {
        self.0.make()
    }
}

impl<T, M: Make<Value: Send>, F> Folding<T> for Always<M, F>
where
    F: Fn(M::Value, T) -> M::Value + Send + Sync,
{
    #[inline]
    fn fold(&self, total: M::Value, items: impl Iterator<Item = T>) -> M::Value {
        items.fold(total, &self.1)
    }
}

/// The same for `try_fold`, whose closure returns an `R`.
#[derive(Debug)]
pub struct Trying<M, F, R>(M, F, PhantomData<fn() -> R>);

impl<M, F, R> Trying<M, F, R> {
    pub(crate) fn new(make: M, f: F) -> Self {
        Self(make, f, PhantomData)
    }
}

impl<M: Clone, F: Clone, R> Clone for Trying<M, F, R> {
    fn clone(&self) -> Self {
        Self::new(self.0.clone(), self.1.clone())
    }
}

impl<M: Make, F: Send + Sync, R: Try<Output = M::Value> + Send> Start for Trying<M, F, R> {
    type Total = R;
    const CAN_FAIL: bool = true;

    #[inline]
    fn has_failed(total: &R) -> bool {
        total.is_failure()
    }

    #[inline]
    fn start(&self) -> R {
        R::from_output(self.0.make())
    }
}

impl<T, M: Make, F, R: Try<Output = M::Value> + Send> Folding<T> for Trying<M, F, R>
where
    F: Fn(M::Value, T) -> R + Send + Sync,
{
    #[inline]
    fn fold(&self, total: R, items: impl Iterator<Item = T>) -> R {
        try_fold(total, items, &self.1)
    }
}

/// Each row is an adapter's type, and its `Folding`.
macro_rules! folds {
    ($($(#[$doc:meta])* $name:ident<I, $($P:ident),+>: $folding:ty;)+) => {$(
        iterator_type! {
            $(#[$doc])*
            pub struct $name<I, $($P),+> {
                base: I,
                folding: $folding,
            }
        }

        impl<I, $($P),+> $name<I, $($P),+> {
            pub(crate) fn new(base: I, folding: $folding) -> Self {
                Self { base, folding }
            }
        }

        impl<I: Clone, $($P),+> Clone for $name<I, $($P),+>
        where
            $folding: Clone,
        {
            fn clone(&self) -> Self {
                Self::new(self.base.clone(), self.folding.clone())
            }
        }

        impl<I: ParallelIterator, $($P),+> ParallelIterator for $name<I, $($P),+>
        where
            $folding: Folding<I::Item>,
        {
            type Item = <$folding as Start>::Total;
            type ParScratch = ();

            fn par_shape(&self) -> Shape {
                self.base.par_shape().inexact()
            }

            #[inline]
            fn par_drive<C: Consumer<Self::Item>>(self, next: &C, sink: SinkOf<'_, C>) {
                drive(self.base, self.folding, next, sink);
            }
        }
    )+};
}

folds! {
    /// Made by [`ParallelIterator::fold`].
    Fold<I, ID, F>: Always<ID, F>;
    /// Made by [`ParallelIterator::fold_with`].
    FoldWith<I, T, F>: Always<Original<T>, F>;
    /// Made by [`ParallelIterator::try_fold`].
    TryFold<I, R, ID, F>: Trying<ID, F, R>;
    /// Made by [`ParallelIterator::try_fold_with`].
    TryFoldWith<I, T, R, F>: Trying<Original<T>, F, R>;
}

#[inline]
fn drive<I: ParallelIterator, F: Folding<I::Item>, C: Consumer<F::Total>>(
    base: I,
    folding: F,
    next: &C,
    sink: SinkOf<'_, C>,
) {
    let consumer = Folder {
        folding,
        next,
        has_started: AtomicBool::new(false),
    };
    let mut scratch = (None, mem::take(sink.scratch), false);
    let mut own = Sink::new(&mut scratch, sink.part, sink.place);
    base.par_drive(&consumer, own.lend());
    // No items give one accumulator, as a serial fold does.
    if !consumer.has_started.load(Relaxed) && !next.is_stopped() {
        own.scratch.0 = Some(consumer.folding.start());
    }
    consumer.pass_on(own);
    *sink.scratch = scratch.1;
}

/// Keeps the accumulator of the current leaf in the thread's scratch, and passes it on at the leaf's end.
struct Folder<'a, F, C> {
    folding: F,
    next: &'a C,
    /// Read only after the loops, whose ends order it.
    has_started: AtomicBool,
}

impl<F: Start, C: Consumer<F::Total>> Folder<'_, F, C> {
    #[inline]
    fn pass_on(&self, sink: SinkOf<'_, Self>) {
        let (total, scratch, _) = sink.scratch;
        // After a stop it may lack some of its items.
        if let Some(total) = total.take().filter(|_| !self.next.is_stopped()) {
            (self.next).add(Sink::new(scratch, sink.part, sink.place), iter::once(total));
        }
    }
}

impl<F: Start, C: Consumer<F::Total>> Combine for Folder<'_, F, C> {
    /// The accumulator, the scratch of `next`, and whether the leaf has failed.
    type Scratch = (Option<F::Total>, C::Scratch, bool);
    const CUT: Cut = Cut::Fold {
        owns: mem::needs_drop::<F::Total>(),
    };

    parts_of_next!(and_stops);

    #[inline]
    fn end_leaf(&self, mut sink: SinkOf<'_, Self>) {
        self.pass_on(sink.lend());
        sink.scratch.2 = false;
        (self.next).end_leaf(Sink::new(&mut sink.scratch.1, sink.part, sink.place));
    }
}

impl<T, F: Folding<T>, C: Consumer<F::Total>> Consumer<T> for Folder<'_, F, C> {
    const COUNTS_ITEMS: bool = C::COUNTS_ITEMS;

    #[inline]
    fn add(&self, mut sink: SinkOf<'_, Self>, mut items: impl Iterator<Item = T>) {
        let so_far = |total: &mut Option<F::Total>| {
            total.take().unwrap_or_else(|| {
                self.has_started.store(true, Relaxed);
                self.folding.start()
            })
        };
        let (total, _, has_failed) = &mut *sink.scratch;
        if !F::CAN_FAIL {
            *total = Some(self.folding.fold(so_far(total), items));
            return;
        }
        if !*has_failed {
            let folded = self.folding.fold(so_far(total), &mut items);
            *has_failed = F::has_failed(total.insert(folded));
        }
        if *has_failed {
            // At once, since it may end the whole iterator.
            self.pass_on(sink.lend());
            // If it does not, an earlier `while_some` must still see whether its end is in this leaf.
            if sink.place.is_provisional && !self.is_done(&sink) {
                items.for_each(drop);
            }
        }
    }
}
