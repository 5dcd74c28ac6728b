//! The parallel methods of slices.

use std::cmp::Ordering;

use super::slice::{ArrayWindows, Chunks, ChunksExact, RChunks, RChunksExact, Windows};
use super::slice_mut::{ChunksExactMut, ChunksMut, RChunksExactMut, RChunksMut};
use super::slice_split::{ChunkBy, ChunkByMut, Split, SplitInclusive, SplitInclusiveMut, SplitMut};
use crate::{parallel_sort, parallel_sort_by, parallel_sort_by_key, sort};

/// Parallel iterators over the parts of a slice. Those that take a `size` panic if it is 0.
///
/// ```
/// use scheduler::prelude::*;
///
/// let steps: Vec<i32> = [1, 4, 9].par_windows(2).map(|pair| pair[1] - pair[0]).collect();
/// assert_eq!(steps, [3, 5]);
/// ```
pub trait ParallelSlice<T: Sync> {
    /// The slice that the other methods work on.
    fn as_parallel_slice(&self) -> &[T];

    /// Runs of `size` elements, of which the last may be short.
    #[track_caller]
    fn par_chunks(&self, size: usize) -> Chunks<'_, T> {
        let (slice, size) = (self.as_parallel_slice(), above_zero(size));
        Chunks { slice, size }
    }

    /// Runs of exactly `size` elements. What is left over is the iterator's `remainder`.
    #[track_caller]
    fn par_chunks_exact(&self, size: usize) -> ChunksExact<'_, T> {
        let (slice, size) = (self.as_parallel_slice(), above_zero(size));
        ChunksExact { slice, size }
    }

    /// Every run of `size` neighbours, so that the runs overlap.
    #[track_caller]
    fn par_windows(&self, size: usize) -> Windows<'_, T> {
        let (slice, size) = (self.as_parallel_slice(), above_zero(size));
        Windows { slice, size }
    }

    /// As [`par_windows`](Self::par_windows), as arrays.
    #[track_caller]
    fn par_array_windows<const N: usize>(&self) -> ArrayWindows<'_, T, N> {
        ArrayWindows(self.par_windows(N))
    }

    /// As [`par_chunks`](Self::par_chunks), from the end.
    #[track_caller]
    fn par_rchunks(&self, size: usize) -> RChunks<'_, T> {
        let (slice, size) = (self.as_parallel_slice(), above_zero(size));
        RChunks { slice, size }
    }

    /// As [`par_chunks_exact`](Self::par_chunks_exact), from the end.
    #[track_caller]
    fn par_rchunks_exact(&self, size: usize) -> RChunksExact<'_, T> {
        let (slice, size) = (self.as_parallel_slice(), above_zero(size));
        RChunksExact { slice, size }
    }

    /// The pieces between the elements that are a `separator`.
    fn par_split<F: Fn(&T) -> bool + Sync + Send>(&self, separator: F) -> Split<'_, T, F> {
        Split::new(self.as_parallel_slice(), separator)
    }

    /// The pieces that each end with a `separator`, or with the slice.
    fn par_split_inclusive<F>(&self, separator: F) -> SplitInclusive<'_, T, F>
    where
        F: Fn(&T) -> bool + Sync + Send,
    {
        SplitInclusive::new(self.as_parallel_slice(), separator)
    }

    /// The longest runs in which all neighbours are `together`.
    fn par_chunk_by<F: Fn(&T, &T) -> bool + Sync + Send>(&self, together: F) -> ChunkBy<'_, T, F> {
        ChunkBy::new(self.as_parallel_slice(), together)
    }
}

impl<T: Sync> ParallelSlice<T> for [T] {
    fn as_parallel_slice(&self) -> &[T] {
        self
    }
}

/// Parallel iterators over the parts of a mutable slice, and parallel sorts.
///
/// A sort passes on a panic of its closure, and may panic if the order is not total. The slice then
/// keeps each of its elements exactly once.
///
/// ```
/// use scheduler::prelude::*;
///
/// let mut image = [0; 6];
/// image.par_chunks_mut(3).enumerate().for_each(|(y, row)| row.fill(y));
/// image.par_sort_unstable_by(|a, b| b.cmp(a));
/// assert_eq!(image, [1, 1, 1, 0, 0, 0]);
/// ```
pub trait ParallelSliceMut<T: Send> {
    /// The slice that the other methods work on.
    fn as_parallel_slice_mut(&mut self) -> &mut [T];

    /// Runs of `size` elements, of which the last may be short. Panics if `size` is 0.
    #[track_caller]
    fn par_chunks_mut(&mut self, size: usize) -> ChunksMut<'_, T> {
        ChunksMut::new(self.as_parallel_slice_mut(), above_zero(size), &mut [])
    }

    /// Runs of exactly `size` elements, without what is left over. Panics if `size` is 0.
    #[track_caller]
    fn par_chunks_exact_mut(&mut self, size: usize) -> ChunksExactMut<'_, T> {
        let slice = self.as_parallel_slice_mut();
        let (whole, remainder) = slice.split_at_mut(slice.len() - slice.len() % above_zero(size));
        ChunksExactMut::new(whole, size, remainder)
    }

    /// As [`par_chunks_mut`](Self::par_chunks_mut), from the end.
    #[track_caller]
    fn par_rchunks_mut(&mut self, size: usize) -> RChunksMut<'_, T> {
        RChunksMut::new(self.as_parallel_slice_mut(), above_zero(size), &mut [])
    }

    /// As [`par_chunks_exact_mut`](Self::par_chunks_exact_mut), from the end.
    #[track_caller]
    fn par_rchunks_exact_mut(&mut self, size: usize) -> RChunksExactMut<'_, T> {
        let slice = self.as_parallel_slice_mut();
        let (remainder, whole) = slice.split_at_mut(slice.len() % above_zero(size));
        RChunksExactMut::new(whole, size, remainder)
    }

    /// The pieces between the elements that are a `separator`.
    fn par_split_mut<F: Fn(&T) -> bool + Sync + Send>(
        &mut self,
        separator: F,
    ) -> SplitMut<'_, T, F> {
        SplitMut::new(self.as_parallel_slice_mut(), separator)
    }

    /// The pieces that each end with a `separator`, or with the slice.
    fn par_split_inclusive_mut<F>(&mut self, separator: F) -> SplitInclusiveMut<'_, T, F>
    where
        F: Fn(&T) -> bool + Sync + Send,
    {
        SplitInclusiveMut::new(self.as_parallel_slice_mut(), separator)
    }

    /// The longest runs in which all neighbours are `together`.
    fn par_chunk_by_mut<F: Fn(&T, &T) -> bool + Sync + Send>(
        &mut self,
        together: F,
    ) -> ChunkByMut<'_, T, F> {
        ChunkByMut::new(self.as_parallel_slice_mut(), together)
    }

    /// Sorts, keeping equal elements in order. This is [`parallel_sort`].
    fn par_sort(&mut self)
    where
        T: Ord,
    {
        parallel_sort(self.as_parallel_slice_mut());
    }

    /// Sorts by `compare`, keeping equal elements in order. This is [`parallel_sort_by`].
    fn par_sort_by<F: Fn(&T, &T) -> Ordering + Sync>(&mut self, compare: F) {
        parallel_sort_by(self.as_parallel_slice_mut(), compare);
    }

    /// Sorts by `key`, keeping equal elements in order. This is [`parallel_sort_by_key`].
    fn par_sort_by_key<K: Ord, F: Fn(&T) -> K + Sync>(&mut self, key: F) {
        parallel_sort_by_key(self.as_parallel_slice_mut(), key);
    }

    /// As `par_sort_by_key`, but computes each key once, and allocates room for them all.
    fn par_sort_by_cached_key<K: Ord + Send, F: Fn(&T) -> K + Sync>(&mut self, key: F) {
        sort::sort_by_cached_key(self.as_parallel_slice_mut(), key);
    }

    /// Sorts in place, with a small buffer on each thread. Equal elements may change their order, but do so in
    /// the same way on every run, any number of threads and any machine.
    fn par_sort_unstable(&mut self)
    where
        T: Ord,
    {
        self.par_sort_unstable_by(T::cmp);
    }

    /// As [`par_sort_unstable`](Self::par_sort_unstable), by `compare`.
    fn par_sort_unstable_by<F: Fn(&T, &T) -> Ordering + Sync>(&mut self, compare: F) {
        sort::sort_unstable(self.as_parallel_slice_mut(), compare);
    }

    /// As [`par_sort_unstable`](Self::par_sort_unstable), by a key computed for every comparison.
    fn par_sort_unstable_by_key<K: Ord, F: Fn(&T) -> K + Sync>(&mut self, key: F) {
        self.par_sort_unstable_by(|a, b| key(a).cmp(&key(b)));
    }
}

impl<T: Send> ParallelSliceMut<T> for [T] {
    fn as_parallel_slice_mut(&mut self) -> &mut [T] {
        self
    }
}

#[inline]
#[track_caller]
fn above_zero(size: usize) -> usize {
    assert!(size != 0, "the size of a chunk or window must not be 0");
    size
}
