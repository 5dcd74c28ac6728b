//! A better error for indexed methods on iterators that are not indexed.
//!
//! Left to itself, the compiler answers `filter(..).enumerate()` with "`Filter` is not an
//! `Iterator`". These methods can never be called, but they are found first, and their unmet bound
//! brings up the advice on `IndexedParallelIterator`.

use super::{
    Chain, Cloned, Copied, Enumerate, Filter, FilterMap, FlatMap, FlatMapIter, Flatten,
    FlattenIter, Fold, FoldWith, IndexedParallelIterator, Inspect, IntoParallelIterator,
    IterBridge, Map, MapInit, MapWith, MaxLen, MinLen, PanicFuse, Positions, Rev, Skip, SkipAny,
    SkipAnyWhile, StepBy, Take, TakeAny, TakeAnyWhile, TryFold, TryFoldWith, Update, WhileSome,
    Zip, str,
};

/// An iterator that has lost its indices, or never had any.
pub trait Unindexed {}

/// Each row is a type, with the bounds under which it is not indexed.
macro_rules! not_indexed {
    ($([$($generics:tt)*] $type:ty),+ $(,)?) => {$(
        impl<$($generics)*> Unindexed for $type {}

        #[doc(hidden)]
        impl<$($generics)*> $type {
            pub fn enumerate(self) -> Enumerate<Self> where Self: IndexedParallelIterator {
                IndexedParallelIterator::enumerate(self)
            }

            pub fn rev(self) -> Rev<Self> where Self: IndexedParallelIterator {
                IndexedParallelIterator::rev(self)
            }

            pub fn skip(self, count: usize) -> Skip<Self> where Self: IndexedParallelIterator {
                IndexedParallelIterator::skip(self, count)
            }

            pub fn take(self, count: usize) -> Take<Self> where Self: IndexedParallelIterator {
                IndexedParallelIterator::take(self, count)
            }

            pub fn step_by(self, step: usize) -> StepBy<Self> where Self: IndexedParallelIterator {
                IndexedParallelIterator::step_by(self, step)
            }

            pub fn with_min_len(self, len: usize) -> MinLen<Self>
            where
                Self: IndexedParallelIterator,
            {
                IndexedParallelIterator::with_min_len(self, len)
            }

            pub fn with_max_len(self, len: usize) -> MaxLen<Self>
            where
                Self: IndexedParallelIterator,
            {
                IndexedParallelIterator::with_max_len(self, len)
            }

            pub fn zip<Z>(self, other: Z) -> Zip<Self, Z::Iter>
            where
                Self: IndexedParallelIterator,
                Z: IntoParallelIterator<Iter: IndexedParallelIterator>,
            {
                IndexedParallelIterator::zip(self, other)
            }
        }
    )+};
}

not_indexed! {
    [I, F] Filter<I, F>, [I, F] FilterMap<I, F>, [I, F] FlatMap<I, F>, [I, F] FlatMapIter<I, F>,
    [I] Flatten<I>, [I] FlattenIter<I>, [I, F] Positions<I, F>, [I] IterBridge<I>,
    [I, ID, F] Fold<I, ID, F>, [I, T, F] FoldWith<I, T, F>,
    [I, R, ID, F] TryFold<I, R, ID, F>, [I, T, R, F] TryFoldWith<I, T, R, F>,
    [I] WhileSome<I>, [I] TakeAny<I>, [I, F] TakeAnyWhile<I, F>, [I] SkipAny<I>, [I, F] SkipAnyWhile<I, F>,
    ['a] str::Chars<'a>, ['a] str::Lines<'a>, ['a] str::SplitWhitespace<'a>, ['a, P] str::Split<'a, P>,

    [I: Unindexed, F] Map<I, F>, [I: Unindexed, F] Inspect<I, F>, [I: Unindexed, F] Update<I, F>,
    [I: Unindexed] Cloned<I>, [I: Unindexed] Copied<I>, [I: Unindexed] PanicFuse<I>,
    [I: Unindexed, INIT, F] MapInit<I, INIT, F>, [I: Unindexed, T, F] MapWith<I, T, F>,
    [A: Unindexed, B] Chain<A, B>,
}
