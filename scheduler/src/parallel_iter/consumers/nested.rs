//! Sharing out the inner iterators of a `flat_map` that has few outer items.
//!
//! Its positions are the outer items, so a loop over them could use only that many threads. Instead
//! the consumer is handed down the chain by `ParallelIterator::par_nested`, wrapped in each adapter
//! that it passes, and is run once for each inner iterator:
//!
//! ```text
//! outer.flat_map(f).map(g).sum()   becomes   outer.map(|item| f(item).map(g).sum()).sum()
//! ```

use std::iter;
use std::marker::PhantomData;

use super::{collect, sum};
use crate::parallel_iter::drive;
use crate::parallel_iter::serial::serial;
use crate::prelude::*;

/// From this many outer items on, a loop for each inner iterator costs more than it is likely to
/// gain. It decides how floats round, so it must not depend on the number of threads.
const MANY_OUTER: usize = 32;

/// What `par_nested` returns: the consumer's output, or else the iterator, untouched.
pub(crate) type Nested<C, I> =
    Result<Option<<C as Consumer<<I as ParallelIterator>::Item>>::Output>, I>;

/// A consumer that can be run on each of several iterators in place of their concatenation.
pub trait Consumer<T>: Sync {
    /// The result for a stretch of the items.
    type Output: Send;

    /// Runs a loop over the positions of `iter`. May return `None` if there are no items.
    fn run(&self, iter: impl ParallelIterator<Item = T>) -> Option<Self::Output>;

    /// The result for two neighbouring stretches.
    fn combine(&self, left: Self::Output, right: Self::Output) -> Self::Output;
}

#[inline]
pub(crate) fn consume<I: ParallelIterator, C: Consumer<I::Item>>(
    iter: I,
    consumer: &C,
) -> Option<C::Output> {
    iter.par_nested(consumer)
        .unwrap_or_else(|iter| consumer.run(iter))
}

/// `par_nested` for `outer.flat_map(f)`. It gives back only `outer`.
#[inline]
pub(crate) fn flatten<I: ParallelIterator, R: IntoParallelIterator, C: Consumer<R::Item>>(
    outer: I,
    f: impl Fn(I::Item) -> R + Sync,
    consumer: &C,
) -> Result<Option<C::Output>, I> {
    let shape = outer.par_shape();
    if shape.positions >= MANY_OUTER || shape.fans_out {
        // An earlier `flat_map` may still have few outer items.
        return pass_on(outer, |item| serial(f(item).into_par_iter()), consumer);
    }
    let combine = |left, right| consumer.combine(left, right);
    let run = |item| consume(f(item).into_par_iter(), consumer);
    let leaf = |leaf: drive::Chunk<'_, I>| leaf.items().filter_map(run).reduce(combine);
    Ok(drive::reduce(outer, leaf, |a, b| either_or_both(a, b, combine)).flatten())
}

/// `par_nested` for an adapter that is equivalent to `base.flat_map_iter(f)`. It gives back only
/// `base`.
#[inline]
pub(crate) fn pass_on<I: ParallelIterator, R: IntoIterator<Item: Send>, C: Consumer<R::Item>>(
    base: I,
    f: impl Fn(I::Item) -> R + Sync,
    consumer: &C,
) -> Result<Option<C::Output>, I> {
    base.par_nested(&Adapted { f, consumer })
}

/// Passes an output on, or else puts an adapter together again from its base and its closure `f`.
#[inline]
pub(crate) fn or_rebuild<T, I, F, Adapter>(
    outcome: Result<T, I>,
    f: F,
    rebuild: impl FnOnce(I, F) -> Adapter,
) -> Result<T, Adapter> {
    match outcome {
        Ok(output) => {
            // Before the return, because Rust leaks a return value if a local's destructor panics.
            drop(f);
            Ok(output)
        }
        Err(base) => Err(rebuild(base, f)),
    }
}

struct Adapted<'a, F, C> {
    f: F,
    consumer: &'a C,
}

impl<T, F, R: IntoIterator<Item: Send>, C: Consumer<R::Item>> Consumer<T> for Adapted<'_, F, C>
where
    F: Fn(T) -> R + Sync,
{
    type Output = C::Output;

    fn run(&self, iter: impl ParallelIterator<Item = T>) -> Option<C::Output> {
        self.consumer.run(iter.flat_map_iter(&self.f))
    }

    fn combine(&self, left: C::Output, right: C::Output) -> C::Output {
        self.consumer.combine(left, right)
    }
}

fn either_or_both<T>(left: Option<T>, right: Option<T>, f: impl Fn(T, T) -> T) -> Option<T> {
    match (left, right) {
        (Some(left), Some(right)) => Some(f(left, right)),
        (left, right) => left.or(right),
    }
}

pub(crate) struct ForEach<F>(pub(crate) F);

impl<T, F: Fn(T) + Sync> Consumer<T> for ForEach<F> {
    type Output = ();

    fn run(&self, iter: impl ParallelIterator<Item = T>) -> Option<()> {
        drive::for_each(iter, |chunk| chunk.items().for_each(&self.0));
        None
    }

    fn combine(&self, (): (), (): ()) {}
}

pub(crate) struct Reduce<F>(pub(crate) F);

impl<T: Send, F: Fn(T, T) -> T + Sync> Consumer<T> for Reduce<F> {
    type Output = T;

    fn run(&self, iter: impl ParallelIterator<Item = T>) -> Option<T> {
        let combine = |left, right| either_or_both(left, right, &self.0);
        drive::reduce(iter, |leaf| leaf.items().reduce(&self.0), combine).flatten()
    }

    fn combine(&self, left: T, right: T) -> T {
        self.0(left, right)
    }
}

/// Makes a buffer for each iterator.
pub(crate) struct Collect;

impl<T: Send> Consumer<T> for Collect {
    type Output = Vec<Vec<T>>;

    fn run(&self, iter: impl ParallelIterator<Item = T>) -> Option<Vec<Vec<T>>> {
        let mut buffer = Vec::new();
        collect::append_by_position(iter, &mut buffer);
        Some(vec![buffer])
    }

    fn combine(&self, mut left: Vec<Vec<T>>, right: Vec<Vec<T>>) -> Vec<Vec<T>> {
        left.extend(right);
        left
    }
}

macro_rules! totals {
    ($($Trait:ident::$method:ident),+) => {$(
        pub(crate) struct $Trait<S>(PhantomData<fn() -> S>);

        impl<S> $Trait<S> {
            #[inline]
            pub(crate) fn of<I: ParallelIterator>(items: I) -> S
            where
                S: Send + iter::$Trait<I::Item> + iter::$Trait<S>,
            {
                consume(items, &Self(PhantomData)).unwrap_or_else(|| iter::empty::<S>().$method())
            }
        }

        impl<T, S: Send + iter::$Trait<T> + iter::$Trait<S>> Consumer<T> for $Trait<S> {
            type Output = S;

            #[inline]
            fn run(&self, iter: impl ParallelIterator<Item = T>) -> Option<S> {
                Some(sum::total(iter, |leaf| leaf.items().$method(), |parts| parts.$method()))
            }

            fn combine(&self, left: S, right: S) -> S {
                [left, right].into_iter().$method()
            }
        }
    )+};
}

totals!(Sum::sum, Product::product);

pub(crate) struct Count;

impl<T> Consumer<T> for Count {
    type Output = usize;

    fn run(&self, iter: impl ParallelIterator<Item = T>) -> Option<usize> {
        Some(sum::total(
            iter,
            |leaf| leaf.items().count(),
            |parts| parts.sum(),
        ))
    }

    fn combine(&self, left: usize, right: usize) -> usize {
        left + right
    }
}
