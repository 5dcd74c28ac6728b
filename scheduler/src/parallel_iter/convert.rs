//! From a collection to a parallel iterator, and back.

use std::ops::RangeBounds;

use super::ParallelIterator;

/// What can become a parallel iterator: ranges, std's collections, references to them, tuples of
/// indexed sources, and every parallel iterator.
///
/// A wrapper can forward to what it holds. For anything else, see
/// [`ParallelSource`](super::ParallelSource).
///
/// ```
/// use scheduler::{parallel_iter::slice, prelude::*};
///
/// struct Masses(Vec<f64>);
///
/// impl<'a> IntoParallelIterator for &'a Masses {
///     type Iter = slice::Iter<'a, f64>;
///     type Item = &'a f64;
///
///     fn into_par_iter(self) -> Self::Iter {
///         self.0.par_iter()
///     }
/// }
/// assert_eq!(Masses(vec![1.0, 2.0]).par_iter().sum::<f64>(), 3.0);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot become a parallel iterator",
    note = "pass a range or a collection; in place of `.iter()`, `.iter_mut()` or `.into_iter()`, write `.par_iter()`, `.par_iter_mut()` or `.into_par_iter()`"
)]
pub trait IntoParallelIterator {
    /// The iterator that it becomes.
    type Iter: ParallelIterator<Item = Self::Item>;
    /// That iterator's items.
    type Item: Send;

    /// Makes the iterator, which does nothing until it is consumed.
    fn into_par_iter(self) -> Self::Iter;
}

#[diagnostic::do_not_recommend]
impl<I: ParallelIterator> IntoParallelIterator for I {
    type Iter = I;
    type Item = I::Item;

    fn into_par_iter(self) -> I {
        self
    }
}

/// [`IntoParallelIterator`], with the advice for an inner iterator of `flat_map`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot become a parallel iterator",
    note = "to flatten serial iterators, use `flat_map_iter` or `flatten_iter`"
)]
pub trait Inner: IntoParallelIterator {}

#[diagnostic::do_not_recommend]
impl<I: IntoParallelIterator> Inner for I {}

/// `par_iter`, for each `C` whose `&C` is [`IntoParallelIterator`].
pub trait IntoParallelRefIterator<'data> {
    /// The iterator that borrows `self`.
    type Iter: ParallelIterator<Item = Self::Item>;
    /// That iterator's items, which are usually references.
    type Item: Send + 'data;

    /// The parallel form of `iter`.
    fn par_iter(&'data self) -> Self::Iter;
}

impl<'data, C: ?Sized + 'data> IntoParallelRefIterator<'data> for C
where
    &'data C: IntoParallelIterator,
{
    type Iter = <&'data C as IntoParallelIterator>::Iter;
    type Item = <&'data C as IntoParallelIterator>::Item;

    fn par_iter(&'data self) -> Self::Iter {
        self.into_par_iter()
    }
}

/// `par_iter_mut`, for each `C` whose `&mut C` is [`IntoParallelIterator`].
pub trait IntoParallelRefMutIterator<'data> {
    /// The iterator that borrows `self`.
    type Iter: ParallelIterator<Item = Self::Item>;
    /// That iterator's items, which are usually mutable references.
    type Item: Send + 'data;

    /// The parallel form of `iter_mut`.
    fn par_iter_mut(&'data mut self) -> Self::Iter;
}

impl<'data, C: ?Sized + 'data> IntoParallelRefMutIterator<'data> for C
where
    &'data mut C: IntoParallelIterator,
{
    type Iter = <&'data mut C as IntoParallelIterator>::Iter;
    type Item = <&'data mut C as IntoParallelIterator>::Item;

    fn par_iter_mut(&'data mut self) -> Self::Iter {
        self.into_par_iter()
    }
}

/// What [`collect`](ParallelIterator::collect) can make.
///
/// To implement it, collect into a `Vec`, or fold and reduce.
#[diagnostic::on_unimplemented(
    message = "a parallel iterator over `{T}` cannot be collected into `{Self}`",
    note = "if the items are references, `.copied()` or `.cloned()` makes values of them"
)]
pub trait FromParallelIterator<T: Send> {
    /// Builds the collection from `items`.
    fn from_par_iter<I: IntoParallelIterator<Item = T>>(items: I) -> Self;

    /// Whether `item` is a failure, which ends the collecting and alone decides the result. An
    /// outer `Result` or `Option` asks, so that its own later failure does not win.
    #[doc(hidden)]
    fn par_stops_at(_item: &T) -> bool {
        false
    }
}

/// A collection that can take in a parallel iterator.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be extended by a parallel iterator over `{T}`"
)]
pub trait ParallelExtend<T: Send> {
    /// Adds `items`, as `extend` would. If a closure panics, std's collections stay as they were.
    ///
    /// ```
    /// use scheduler::prelude::*;
    ///
    /// let mut numbers = vec![0];
    /// numbers.par_extend((1..10).into_par_iter().filter(|n| n % 3 == 0));
    /// assert_eq!(numbers, [0, 3, 6, 9]);
    /// ```
    fn par_extend<I: IntoParallelIterator<Item = T>>(&mut self, items: I);
}

/// `par_drain` for a `Vec`, a `VecDeque` or a `String`.
pub trait ParallelDrainRange<Idx = usize> {
    /// The iterator over what is removed.
    type Iter: ParallelIterator<Item = Self::Item>;
    /// That iterator's items.
    type Item: Send;

    /// Removes `range`, whether or not the iterator is used up. The collection keeps its memory.
    ///
    /// # Panics
    ///
    /// If the range is out of bounds, or cuts a character.
    ///
    /// ```
    /// use scheduler::prelude::*;
    ///
    /// let mut queue = vec![1, 2, 3, 4];
    /// assert_eq!(queue.par_drain(..3).sum::<u32>(), 6);
    /// assert_eq!(queue, [4]);
    /// ```
    fn par_drain<R: RangeBounds<Idx>>(self, range: R) -> Self::Iter;
}

/// `par_drain` for a `HashMap`, a `HashSet` or a `BinaryHeap`.
pub trait ParallelDrainFull {
    /// The iterator over what is removed.
    type Iter: ParallelIterator<Item = Self::Item>;
    /// That iterator's items.
    type Item: Send;

    /// Removes all items, whether or not the iterator is used up. The collection keeps its memory.
    fn par_drain(self) -> Self::Iter;
}
