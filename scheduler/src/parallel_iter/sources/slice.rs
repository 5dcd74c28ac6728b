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
    type ParScratch = ();

    #[inline]
    fn par_shape(&self) -> Shape {
        Shape::exact(self.slice.len())
    }

    #[inline]
    fn par_items(
        &self,
        (): &mut Self::ParScratch,
        claim: Claim,
    ) -> impl Iterator<Item = Self::Item> {
        // `rev` claims one element at a time, and would not vectorise with a check for each.
        // SAFETY: a position is an element.
        unsafe { self.slice.get_unchecked(claim.range()) }.iter()
    }
}

impl<T: Sync> IndexedParallelIterator for Iter<'_, T> {}

/// Each row is an iterator's type, the method that makes it, its serial twin, how its chunks are counted and where
/// they lie.
macro_rules! chunks {
    ($($name:ident: $doc:literal, $serial:ident, $count:path, $elements:ident;)+) => {$(
        iterator_type! {
            #[doc = concat!("Made by [`ParallelSlice::", $doc, "`].")]
            pub struct $name<'a, T> {
                pub(super) slice: &'a [T],
                pub(super) size: usize,
            }
        }

        impl<'a, T: Sync> ParallelIterator for $name<'a, T> {
            type Item = &'a [T];
            type ParScratch = ();

            #[inline]
            fn par_shape(&self) -> Shape {
                Shape::exact($count(self.slice.len(), self.size))
            }

            #[inline]
            fn par_items(&self, (): &mut (), claim: Claim) -> impl Iterator<Item = &'a [T]> {
                self.slice[$elements(claim.range(), self.size, self.slice.len())].$serial(self.size)
            }
        }

        impl<T: Sync> IndexedParallelIterator for $name<'_, T> {}
    )+};
}

chunks! {
    Chunks: "par_chunks", chunks, usize::div_ceil, elements;
    ChunksExact: "par_chunks_exact", chunks_exact, usize::div_euclid, elements;
    RChunks: "par_rchunks", rchunks, usize::div_ceil, elements_from_end;
    RChunksExact: "par_rchunks_exact", rchunks_exact, usize::div_euclid, elements_from_end;
}

impl<'a, T> ChunksExact<'a, T> {
    /// The elements at the end that fill no chunk.
    #[must_use]
    pub fn remainder(&self) -> &'a [T] {
        self.slice.chunks_exact(self.size).remainder()
    }
}

impl<'a, T> RChunksExact<'a, T> {
    /// The elements at the start that fill no chunk.
    #[must_use]
    pub fn remainder(&self) -> &'a [T] {
        self.slice.rchunks_exact(self.size).remainder()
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
    type ParScratch = ();

    #[inline]
    fn par_shape(&self) -> Shape {
        Shape::exact(self.slice.len().saturating_sub(self.size - 1))
    }

    #[inline]
    fn par_items(
        &self,
        (): &mut Self::ParScratch,
        claim: Claim,
    ) -> impl Iterator<Item = Self::Item> {
        let Range { start, end } = claim.range();
        let covered = self.slice.get(start..end + (self.size - 1));
        covered.unwrap_or_default().windows(self.size)
    }
}

impl<T: Sync> IndexedParallelIterator for Windows<'_, T> {}

/// Made by [`ParallelSlice::par_array_windows`].
#[must_use = "a parallel iterator does nothing until it is consumed"]
#[derive(Debug)]
pub struct ArrayWindows<'a, T, const N: usize>(pub(super) Windows<'a, T>);

impl<'a, T: Sync, const N: usize> ParallelIterator for ArrayWindows<'a, T, N> {
    type Item = &'a [T; N];
    type ParScratch = ();

    #[inline]
    fn par_shape(&self) -> Shape {
        self.0.par_shape()
    }

    #[inline]
    fn par_items(&self, scratch: &mut (), claim: Claim) -> impl Iterator<Item = &'a [T; N]> {
        (self.0.par_items(scratch, claim))
            .map(|window| window.first_chunk().expect("it has that length"))
    }
}

impl<T: Sync, const N: usize> IndexedParallelIterator for ArrayWindows<'_, T, N> {}

impl<T, const N: usize> Clone for ArrayWindows<'_, T, N> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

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

clone_the_borrow!(Iter, Chunks, ChunksExact, RChunks, RChunksExact, Windows);

/// The elements in the chunks `numbers` of a slice of `len`. Unsafe code trusts that disjoint
/// chunks give disjoint elements, all below `len`.
#[inline]
pub(crate) fn elements(numbers: Range<usize>, size: usize, len: usize) -> Range<usize> {
    let boundary = |number: usize| number.saturating_mul(size).min(len);
    boundary(numbers.start)..boundary(numbers.end)
}

/// The same for chunks that are counted from the end.
#[inline]
pub(super) fn elements_from_end(numbers: Range<usize>, size: usize, len: usize) -> Range<usize> {
    let mirrored = elements(numbers, size, len);
    len - mirrored.end..len - mirrored.start
}
