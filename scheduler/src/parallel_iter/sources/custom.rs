//! Sources defined outside this crate.
//!
//! **Trusted.** A source's own unsafe code may rely on getting each claimed range as it is, once.

use std::ops::Range;

use crate::parallel_iter::drive::Claim;
use crate::parallel_iter::shape::Shape;
use crate::prelude::*;

/// A source of your own: a length, and a serial iterator for any range of it. [`from_source`] makes
/// an indexed parallel iterator of it.
///
/// If the length and the items disagree, results are wrong or a consumer panics, but no behaviour
/// is undefined.
///
/// ```
/// use std::ops::Range;
/// use scheduler::{parallel_iter::from_source, prelude::*};
///
/// struct Grid {
///     width: usize,
///     height: usize,
/// }
///
/// impl ParallelSource for Grid {
///     type Item = (usize, usize);
///
///     fn len(&self) -> usize {
///         self.width * self.height
///     }
///
///     fn items(&self, range: Range<usize>) -> impl Iterator<Item = (usize, usize)> {
///         range.map(|index| (index % self.width, index / self.width))
///     }
/// }
///
/// let cells: Vec<_> = from_source(Grid { width: 2, height: 2 }).collect();
/// assert_eq!(cells, [(0, 0), (1, 0), (0, 1), (1, 1)]);
/// ```
#[allow(clippy::len_without_is_empty, reason = "nothing would call it")]
pub trait ParallelSource: Send + Sync {
    /// What it yields.
    type Item: Send;

    /// The number of items. [`from_source`] asks once.
    fn len(&self) -> usize;

    /// The items whose indices are in `range`, in order.
    ///
    /// The ranges that [`from_source`] asks for lie within the length, and **no index is in two of
    /// them**. Unsafe code may rely on that to give out `&mut` items, provided that its type is
    /// private, so that nobody else can call this method, and is not `Clone`.
    ///
    /// A range may be empty, some indices may never be asked for, and the iterator may be dropped
    /// before its end.
    fn items(&self, range: Range<usize>) -> impl Iterator<Item = Self::Item>;
}

/// The indexed parallel iterator over a [`ParallelSource`].
pub fn from_source<S: ParallelSource>(source: S) -> FromSource<S> {
    let len = source.len();
    FromSource { source, len }
}

iterator_type! {
    /// Made by [`from_source`].
    #[derive(Clone)]
    pub struct FromSource<S> {
        source: S,
        /// Kept, because unsafe code trusts that a shape does not change.
        len: usize,
    }
}

impl<S: ParallelSource> ParallelIterator for FromSource<S> {
    type Item = S::Item;
    type ParScratch = ();

    #[inline]
    fn par_shape(&self) -> Shape {
        Shape::exact(self.len)
    }

    #[inline]
    fn par_items(&self, (): &mut Self::ParScratch, claim: Claim) -> impl Iterator<Item = S::Item> {
        self.source.items(claim.range())
    }
}

impl<S: ParallelSource> IndexedParallelIterator for FromSource<S> {}
