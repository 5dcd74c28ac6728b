//! One of two values, or of two iterators.
//!
//! **Trusted.** It passes a claim on to the iterator that it holds, and has just its positions.

use super::consumer::{Consumer, SinkOf};
use super::drive::Claim;
use super::shape::Shape;
use crate::prelude::*;

/// What [`partition_map`](ParallelIterator::partition_map) sorts items into. It is also an iterator, if both its
/// sides are, so that the branches of an `if` can have one type.
///
/// ```
/// use scheduler::{parallel_iter::Either, prelude::*};
///
/// let (digits, backwards) = ((0..3).into_par_iter(), true);
/// let digits = if backwards { Either::Left(digits.rev()) } else { Either::Right(digits) };
/// assert_eq!(digits.collect::<Vec<_>>(), [2, 1, 0]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Either<L, R> {
    /// Goes to the first collection.
    Left(L),
    /// Goes to the second.
    Right(R),
}

macro_rules! either {
    ($value:expr, $inner:ident => $action:expr) => {
        match $value {
            Either::Left($inner) => $action,
            Either::Right($inner) => $action,
        }
    };
}

impl<L, R> Either<L, R> {
    /// The value, if it is a `Left`.
    pub fn left(self) -> Option<L> {
        Result::from(self).err()
    }

    /// The value, if it is a `Right`.
    pub fn right(self) -> Option<R> {
        Result::from(self).ok()
    }

    /// Whether it is a `Left`.
    pub fn is_left(&self) -> bool {
        matches!(self, Self::Left(_))
    }

    /// Whether it is a `Right`.
    pub fn is_right(&self) -> bool {
        !self.is_left()
    }

    /// Borrows the value.
    pub fn as_ref(&self) -> Either<&L, &R> {
        match self {
            Self::Left(left) => Either::Left(left),
            Self::Right(right) => Either::Right(right),
        }
    }
}

impl<L, R> From<Either<L, R>> for Result<R, L> {
    fn from(either: Either<L, R>) -> Self {
        match either {
            Either::Left(left) => Err(left),
            Either::Right(right) => Ok(right),
        }
    }
}

impl<L: Iterator, R: Iterator<Item = L::Item>> Iterator for Either<L, R> {
    type Item = L::Item;

    #[inline]
    fn next(&mut self) -> Option<L::Item> {
        either!(self, it => it.next())
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        either!(self, it => it.size_hint())
    }

    #[inline]
    fn fold<B, F: FnMut(B, L::Item) -> B>(self, init: B, f: F) -> B {
        either!(self, it => it.fold(init, f))
    }
}

impl<L: ParallelIterator, R: ParallelIterator<Item = L::Item>> ParallelIterator for Either<L, R> {
    type Item = L::Item;
    type ParScratch = (L::ParScratch, R::ParScratch);

    fn par_shape(&self) -> Shape {
        either!(self, it => it.par_shape())
    }

    #[inline]
    fn par_items(
        &self,
        scratch: &mut Self::ParScratch,
        claim: Claim,
    ) -> impl Iterator<Item = L::Item> {
        match self {
            Self::Left(left) => Either::Left(left.par_items(&mut scratch.0, claim)),
            Self::Right(right) => Either::Right(right.par_items(&mut scratch.1, claim)),
        }
    }

    #[inline]
    fn par_drive<C: Consumer<L::Item>>(self, consumer: &C, sink: SinkOf<'_, C>) {
        either!(self, it => it.par_drive(consumer, sink));
    }
}

impl<L: IndexedParallelIterator, R: IndexedParallelIterator<Item = L::Item>> IndexedParallelIterator
    for Either<L, R>
{
}

impl<T: Send, L: ParallelExtend<T>, R: ParallelExtend<T>> ParallelExtend<T> for Either<L, R> {
    fn par_extend<I: IntoParallelIterator<Item = T>>(&mut self, items: I) {
        either!(self, it => it.par_extend(items));
    }
}
