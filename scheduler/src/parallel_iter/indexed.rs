//! The methods that need to know each item's index.
//!
//! **Trusted.** `adapters::reindex` relies on `len` being the number of positions.

use super::{
    Enumerate, IntoParallelIterator, MaxLen, MinLen, ParallelExtend, ParallelIterator, Rev, Skip,
    StepBy, Take, Zip, ZipEq,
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
        self.opt_len()
            .expect("the parallel iterator has more than `usize::MAX` items")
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
    /// That pays where each chunk has a cost of its own, as in `fold` and `map_init`.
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

    /// Replaces the contents of `target` with the items, in the memory that it already has.
    fn collect_into_vec(self, target: &mut Vec<Self::Item>) {
        target.clear();
        target.par_extend(self);
    }
}
