//! Iterators that share a slice.
//!
//! Invariant: a claim lies within its iterator's positions (see `drive`).

use std::ops::Range;

use crate::parallel_iter::drive::Claim;
use crate::parallel_iter::shape::Shape;
use crate::prelude::*;

iterator_type! {
    /// Made by `par_iter` on a slice, an array or a `Vec`.
    pub struct Iter<'a, T> {
        pub(super) slice: &'a [T],
    }
}

impl<'a, T: Sync> ParallelIterator for Iter<'a, T> {
    type Item = &'a T;

    fn par_shape(&self) -> Shape {
        Shape::exact(self.slice.len())
    }

    #[inline]
    fn par_items(&self, claim: Claim) -> impl Iterator<Item = Self::Item> {
        // `rev` claims one element at a time, and would not vectorise with a check for each.
        // SAFETY: a position is an element.
        unsafe { self.slice.get_unchecked(claim.range()) }.iter()
    }
}

impl<T: Sync> IndexedParallelIterator for Iter<'_, T> {}

iterator_type! {
    /// Made by [`ParallelSlice::par_chunks`].
    pub struct Chunks<'a, T> {
        pub(super) slice: &'a [T],
        pub(super) size: usize,
    }
}

impl<'a, T: Sync> ParallelIterator for Chunks<'a, T> {
    type Item = &'a [T];

    fn par_shape(&self) -> Shape {
        Shape::exact(self.slice.len().div_ceil(self.size))
    }

    #[inline]
    fn par_items(&self, claim: Claim) -> impl Iterator<Item = Self::Item> {
        self.slice[elements(claim.range(), self.size, self.slice.len())].chunks(self.size)
    }
}

impl<T: Sync> IndexedParallelIterator for Chunks<'_, T> {}

iterator_type! {
    /// Made by [`ParallelSlice::par_chunks_exact`].
    pub struct ChunksExact<'a, T> {
        pub(super) slice: &'a [T],
        pub(super) size: usize,
    }
}

impl<'a, T: Sync> ParallelIterator for ChunksExact<'a, T> {
    type Item = &'a [T];

    fn par_shape(&self) -> Shape {
        Shape::exact(self.slice.len() / self.size)
    }

    #[inline]
    fn par_items(&self, claim: Claim) -> impl Iterator<Item = Self::Item> {
        self.slice[elements(claim.range(), self.size, self.slice.len())].chunks_exact(self.size)
    }
}

impl<T: Sync> IndexedParallelIterator for ChunksExact<'_, T> {}

impl<'a, T> ChunksExact<'a, T> {
    /// The elements at the end that fill no chunk.
    #[must_use]
    pub fn remainder(&self) -> &'a [T] {
        self.slice.chunks_exact(self.size).remainder()
    }
}

iterator_type! {
    /// Made by [`ParallelSlice::par_windows`].
    pub struct Windows<'a, T> {
        pub(super) slice: &'a [T],
        pub(super) size: usize,
    }
}

impl<'a, T: Sync> ParallelIterator for Windows<'a, T> {
    type Item = &'a [T];

    fn par_shape(&self) -> Shape {
        Shape::exact(self.slice.len().saturating_sub(self.size - 1))
    }

    #[inline]
    fn par_items(&self, claim: Claim) -> impl Iterator<Item = Self::Item> {
        let (slice, size) = (self.slice, self.size);
        claim.range().map(move |first| &slice[first..][..size])
    }
}

impl<T: Sync> IndexedParallelIterator for Windows<'_, T> {}

// Derived impls would ask for `T: Clone`.
macro_rules! clone_the_borrow {
    ($($name:ident),+) => {$(
        impl<T> Clone for $name<'_, T> {
            fn clone(&self) -> Self {
                Self { ..*self }
            }
        }
    )+};
}

clone_the_borrow!(Iter, Chunks, ChunksExact, Windows);

/// The elements in the chunks `numbers` of a slice of `len`. Unsafe code trusts that disjoint
/// chunks give disjoint elements, all below `len`.
#[inline]
pub(super) fn elements(numbers: Range<usize>, size: usize, len: usize) -> Range<usize> {
    let boundary = |number: usize| number.saturating_mul(size).min(len);
    boundary(numbers.start)..boundary(numbers.end)
}
