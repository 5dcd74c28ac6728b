//! The methods that need to know each item's index.
//!
//! **Trusted.** `adapters::reindex` relies on `len` being the number of positions.

use std::cmp::Ordering;

use super::adapters::fold::Always;
use super::adapters::mapping::Locates;
use super::adapters::regroup::{Chunked, IntoVec};
use super::adapters::stage::Somes;
use super::consumers::collect::append_pairs;
use super::make::Original;
use super::shape::TOO_LONG;
use super::{
    Chunks, Enumerate, ExponentialBlocks, FoldChunks, FoldChunksWith, Interleave,
    InterleaveShortest, IntoParallelIterator, MaxLen, MinLen, ParallelExtend, ParallelIterator,
    Positions, Rev, Skip, StepBy, Take, UniformBlocks, Zip, ZipEq,
};

/// A parallel iterator that can go straight to the item at any index.
///
/// Ranges, slices and collections are indexed, and stay so through most adapters. `filter`,
/// `filter_map`, `flat_map`, `flatten`, `fold` and `par_bridge` are not.
///
/// Items that `zip`, `skip`, `take` and `step_by` leave out are never made: an earlier `map` is not
/// called for them. If the source owns them, it drops them.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an indexed parallel iterator",
    label = "the index of each item must be known in advance",
    note = "`filter`, `flat_map`, `fold` and `par_bridge` lose the indices: call this before them, or collect into a `Vec` first"
)]
#[allow(clippy::len_without_is_empty, reason = "as in `ExactSizeIterator`")]
pub trait IndexedParallelIterator: ParallelIterator {
    /// The number of items.
    ///
    /// # Panics
    ///
    /// If that exceeds `usize::MAX`, as in `0..=u64::MAX`. So do the adapters that need it.
    fn len(&self) -> usize {
        self.opt_len().expect(TOO_LONG)
    }

    /// Pairs each item with its index.
    fn enumerate(self) -> Enumerate<Self> {
        Enumerate { base: self }
    }

    /// Pairs these items with those of `other`, as far as the shorter goes.
    ///
    /// ```
    /// # use scheduler::prelude::*;
    /// let (mut a, mut b) = ([1, 2, 3], [4, 5]);
    /// a.par_iter_mut().zip(&mut b).for_each(|(a, b)| std::mem::swap(a, b));
    /// assert_eq!((a, b), ([4, 5, 3], [1, 2]));
    /// ```
    fn zip<Z>(self, other: Z) -> Zip<Self, Z::Iter>
    where
        Z: IntoParallelIterator<Iter: IndexedParallelIterator>,
    {
        Zip::new(self, other.into_par_iter())
    }

    /// As [`zip`](Self::zip), for iterators of one length.
    ///
    /// # Panics
    ///
    /// If the lengths differ.
    #[track_caller]
    fn zip_eq<Z>(self, other: Z) -> ZipEq<Self, Z::Iter>
    where
        Z: IntoParallelIterator<Iter: IndexedParallelIterator>,
    {
        let other = other.into_par_iter();
        assert_eq!(self.len(), other.len(), "`zip_eq` needs equal lengths");
        Zip::new(self, other)
    }

    /// These items and those of `other` by turns, and then the rest of the longer.
    fn interleave<Z>(self, other: Z) -> Interleave<Self, Z::Iter>
    where
        Z: IntoParallelIterator<Item = Self::Item, Iter: IndexedParallelIterator>,
    {
        Interleave::new(self, other.into_par_iter())
    }

    /// As [`interleave`](Self::interleave), until the one whose turn it is has no item.
    fn interleave_shortest<Z>(self, other: Z) -> InterleaveShortest<Self, Z::Iter>
    where
        Z: IntoParallelIterator<Item = Self::Item, Iter: IndexedParallelIterator>,
    {
        self.interleave(other).shortest()
    }

    /// Vectors of `size` items, of which the last may be short. Panics if `size` is 0.
    ///
    /// ```
    /// # use scheduler::prelude::*;
    /// assert_eq!((0..3).into_par_iter().chunks(2).collect::<Vec<_>>(), [vec![0, 1], vec![2]]);
    /// ```
    #[track_caller]
    fn chunks(self, size: usize) -> Chunks<Self> {
        Chunked::new(self, size, IntoVec::default())
    }

    /// Folds each run of `size` items, starting from `identity()`. Panics if `size` is 0.
    #[track_caller]
    fn fold_chunks<T: Send, ID, F>(self, size: usize, identity: ID, f: F) -> FoldChunks<Self, ID, F>
    where
        ID: Fn() -> T + Send + Sync,
        F: Fn(T, Self::Item) -> T + Send + Sync,
    {
        Chunked::new(self, size, Always(identity, f))
    }

    /// As [`fold_chunks`](Self::fold_chunks), starting from clones of `start`.
    #[track_caller]
    fn fold_chunks_with<T: Send + Clone, F>(
        self,
        size: usize,
        start: T,
        f: F,
    ) -> FoldChunksWith<Self, T, F>
    where
        F: Fn(T, Self::Item) -> T + Send + Sync,
    {
        Chunked::new(self, size, Always(Original::new(start), f))
    }

    /// The items from last to first.
    fn rev(self) -> Rev<Self> {
        Rev { base: self }
    }

    /// All but the first `count` items.
    fn skip(self, count: usize) -> Skip<Self> {
        Skip::new(self, count)
    }

    /// At most the first `count` items.
    fn take(self, count: usize) -> Take<Self> {
        Take::new(self, count)
    }

    /// The items whose index is a multiple of `step`.
    ///
    /// # Panics
    ///
    /// If `step` is 0.
    #[track_caller]
    fn step_by(self, step: usize) -> StepBy<Self> {
        assert!(step != 0, "the step must not be 0");
        StepBy::new(self, step)
    }

    /// Gives a thread at least `len` items at a time, if there are so many.
    ///
    /// That pays where each leaf has a cost of its own, as in `fold`.
    ///
    /// ```
    /// # use scheduler::prelude::*;
    /// let leaves = (0..1000).into_par_iter().with_min_len(300).fold(|| 0, |count, _| count + 1);
    /// assert_eq!(leaves.collect::<Vec<u32>>(), [300, 300, 400]);
    /// ```
    fn with_min_len(self, len: usize) -> MinLen<Self> {
        MinLen { base: self, len }
    }

    /// Gives a thread at most `len` items at a time, unless `with_min_len` asks for more.
    ///
    /// That pays where a few neighbours in a long iterator hold nearly all the work.
    fn with_max_len(self, len: usize) -> MaxLen<Self> {
        MaxLen { base: self, len }
    }

    /// Runs blocks of `len` items one after the other, and shares out each. Panics if `len` is 0.
    #[track_caller]
    fn by_uniform_blocks(self, len: usize) -> UniformBlocks<Self> {
        assert!(len != 0, "the length of a block must not be 0");
        UniformBlocks::new(self, Some(len))
    }

    /// The same with blocks that start short and double. A search has such blocks anyway, but longer ones.
    fn by_exponential_blocks(self) -> ExponentialBlocks<Self> {
        UniformBlocks::new(self, None)
    }

    /// The indices of the items for which `f` is true.
    fn positions<F: Fn(Self::Item) -> bool + Sync + Send>(self, f: F) -> Positions<Self, F> {
        Positions::new(self.enumerate(), Somes(Locates(f)))
    }

    /// The index of an item for which `f` is true: whichever a thread comes to soonest.
    fn position_any<F: Fn(Self::Item) -> bool + Sync + Send>(self, f: F) -> Option<usize> {
        self.enumerate()
            .find_map_any(|(index, item)| f(item).then_some(index))
    }

    /// The index of the first item for which `f` is true. `f` may see some later items too.
    fn position_first<F: Fn(Self::Item) -> bool + Sync + Send>(self, f: F) -> Option<usize> {
        self.enumerate()
            .find_map_first(|(index, item)| f(item).then_some(index))
    }

    /// The index of the last item for which `f` is true. `f` may see some earlier items too.
    fn position_last<F: Fn(Self::Item) -> bool + Sync + Send>(self, f: F) -> Option<usize> {
        let len = self.len();
        self.rev().position_first(f).map(|index| len - 1 - index)
    }

    /// Compares these items with those of `other`, as a dictionary does words.
    fn cmp<Z>(self, other: Z) -> Ordering
    where
        Z: IntoParallelIterator<Item = Self::Item, Iter: IndexedParallelIterator>,
        Self::Item: Ord,
    {
        let other = other.into_par_iter();
        let by_length = self.len().cmp(&other.len());
        let orders = self.zip(other).map(|(a, b)| Ord::cmp(&a, &b));
        orders
            .find_first(|order| order.is_ne())
            .unwrap_or(by_length)
    }

    /// As [`cmp`](Self::cmp), but `None` if the first items that are not equal have no order.
    fn partial_cmp<Z: IntoParallelIterator<Iter: IndexedParallelIterator>>(
        self,
        other: Z,
    ) -> Option<Ordering>
    where
        Self::Item: PartialOrd<Z::Item>,
    {
        let other = other.into_par_iter();
        let by_length = Some(self.len().cmp(&other.len()));
        let orders = self
            .zip(other)
            .map(|(a, b)| PartialOrd::partial_cmp(&a, &b));
        orders
            .find_first(|order| *order != Some(Ordering::Equal))
            .unwrap_or(by_length)
    }

    /// Whether these items are equal to those of `other`.
    fn eq<Z: IntoParallelIterator<Iter: IndexedParallelIterator>>(self, other: Z) -> bool
    where
        Self::Item: PartialEq<Z::Item>,
    {
        let other = other.into_par_iter();
        self.len() == other.len() && self.zip(other).all(|(a, b)| a == b)
    }

    /// Whether these items are not equal to those of `other`.
    fn ne<Z: IntoParallelIterator<Iter: IndexedParallelIterator>>(self, other: Z) -> bool
    where
        Self::Item: PartialEq<Z::Item>,
    {
        !self.eq(other)
    }

    /// Whether these items are less than those of `other`.
    fn lt<Z: IntoParallelIterator<Iter: IndexedParallelIterator>>(self, other: Z) -> bool
    where
        Self::Item: PartialOrd<Z::Item>,
    {
        self.partial_cmp(other).is_some_and(Ordering::is_lt)
    }

    /// Whether these items are less than or equal to those of `other`.
    fn le<Z: IntoParallelIterator<Iter: IndexedParallelIterator>>(self, other: Z) -> bool
    where
        Self::Item: PartialOrd<Z::Item>,
    {
        self.partial_cmp(other).is_some_and(Ordering::is_le)
    }

    /// Whether these items are greater than those of `other`.
    fn gt<Z: IntoParallelIterator<Iter: IndexedParallelIterator>>(self, other: Z) -> bool
    where
        Self::Item: PartialOrd<Z::Item>,
    {
        self.partial_cmp(other).is_some_and(Ordering::is_gt)
    }

    /// Whether these items are greater than or equal to those of `other`.
    fn ge<Z: IntoParallelIterator<Iter: IndexedParallelIterator>>(self, other: Z) -> bool
    where
        Self::Item: PartialOrd<Z::Item>,
    {
        self.partial_cmp(other).is_some_and(Ordering::is_ge)
    }

    /// Replaces the contents of `target` with the items, in the memory that it already has.
    fn collect_into_vec(self, target: &mut Vec<Self::Item>) {
        target.clear();
        target.par_extend(self);
    }

    /// The same for the two halves of each pair.
    fn unzip_into_vecs<A: Send, B: Send>(self, left: &mut Vec<A>, right: &mut Vec<B>)
    where
        Self: IndexedParallelIterator<Item = (A, B)>,
    {
        left.clear();
        right.clear();
        append_pairs(self, (left, right));
    }
}
