//! A better error for indexed methods on iterators that are not indexed.
//!
//! Left to itself, the compiler answers `filter(..).enumerate()` with "`Filter` is not an
//! `Iterator`". These methods can never be called, but they are found first, and their unmet bound
//! brings up the advice on `IndexedParallelIterator`.

use super::{
    Enumerate, Filter, FilterMap, FlatMap, FlatMapIter, Flatten, FlattenIter, Fold,
    IndexedParallelIterator, IntoParallelIterator, IterBridge, MaxLen, MinLen, Rev, Skip, StepBy,
    Take, Zip,
};

macro_rules! not_indexed {
    ($($name:ident<$($parameter:ident),+>),+) => {$(
        #[doc(hidden)]
        impl<$($parameter),+> $name<$($parameter),+> {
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
    Filter<I, F>, FilterMap<I, F>, FlatMap<I, F>, FlatMapIter<I, F>, Flatten<I>, FlattenIter<I>,
    Fold<I, ID, F>, IterBridge<I>
}
