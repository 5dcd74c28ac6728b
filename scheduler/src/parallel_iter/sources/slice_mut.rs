//! Iterators that give each thread its own part of a mutable slice.
//!
//! Invariant: claims are disjoint (see `drive`), and distinct positions stand for distinct
//! elements. So no element is lent twice.

use std::marker::PhantomData;
use std::ops::Range;
use std::{mem, slice};

use super::slice::{elements, elements_from_end};
use crate::parallel_iter::drive::Claim;
use crate::parallel_iter::shape::Shape;
use crate::prelude::*;

/// A `&'a mut [T]` whose parts can be taken through a shared reference.
pub(crate) struct Parts<'a, T> {
    start: *mut T,
    len: usize,
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: it stands for a `&mut [T]`.
unsafe impl<T: Send> Send for Parts<'_, T> {}
// SAFETY: sharing it lets each element go to one other thread, and never to two.
unsafe impl<T: Send> Sync for Parts<'_, T> {}

impl<'a, T> Parts<'a, T> {
    pub(crate) fn new(slice: &'a mut [T]) -> Self {
        Self {
            start: slice.as_mut_ptr(),
            len: slice.len(),
            borrow: PhantomData,
        }
    }

    /// # Safety
    ///
    /// `range` must lie within the slice, and share no element with another part.
    #[inline]
    pub(crate) unsafe fn take(&self, range: Range<usize>) -> &'a mut [T] {
        debug_assert!(range.start <= range.end && range.end <= self.len);
        // SAFETY: the slice is borrowed for `'a`, and the caller vouches for the range.
        unsafe { slice::from_raw_parts_mut(self.start.add(range.start), range.end - range.start) }
    }
}

iterator_type! {
    /// Made by `par_iter_mut` on a slice, an array or a `Vec`.
    pub struct IterMut<'a, T> {
        parts: Parts<'a, T>,
    }
}

impl<'a, T: Send> ParallelIterator for IterMut<'a, T> {
    type Item = &'a mut T;
    type ParScratch = ();

    #[inline]
    fn par_shape(&self) -> Shape {
        Shape::exact(self.parts.len)
    }

    #[inline]
    fn par_items(
        &self,
        (): &mut Self::ParScratch,
        claim: Claim,
    ) -> impl Iterator<Item = Self::Item> {
        // SAFETY: a position is an element, and these are claimed.
        unsafe { self.parts.take(claim.range()) }.iter_mut()
    }
}

impl<T: Send> IndexedParallelIterator for IterMut<'_, T> {}

impl<'a, T> IterMut<'a, T> {
    pub(super) fn new(slice: &'a mut [T]) -> Self {
        Self {
            parts: Parts::new(slice),
        }
    }
}

/// Each row is an iterator's type, the method that makes it, its serial twin, and where its chunks lie.
macro_rules! chunks {
    ($($name:ident: $doc:literal, $serial:ident, $elements:ident;)+) => {$(
        iterator_type! {
            #[doc = concat!("Made by [`ParallelSliceMut::", $doc, "`].")]
            pub struct $name<'a, T> {
                parts: Parts<'a, T>,
                size: usize,
                #[allow(dead_code, reason = "it is empty but for exact chunks")]
                remainder: Exclusive<&'a mut [T]>,
            }
        }

        impl<'a, T> $name<'a, T> {
            pub(super) fn new(slice: &'a mut [T], size: usize, remainder: &'a mut [T]) -> Self {
                let (parts, remainder) = (Parts::new(slice), Exclusive(remainder));
                Self { parts, size, remainder }
            }
        }

        impl<'a, T: Send> ParallelIterator for $name<'a, T> {
            type Item = &'a mut [T];
            type ParScratch = ();

            #[inline]
            fn par_shape(&self) -> Shape {
                Shape::exact(self.parts.len.div_ceil(self.size))
            }

            #[inline]
            fn par_items(&self, (): &mut (), claim: Claim) -> impl Iterator<Item = &'a mut [T]> {
                let range = $elements(claim.range(), self.size, self.parts.len);
                // SAFETY: these are the elements of the claimed chunks.
                unsafe { self.parts.take(range) }.$serial(self.size)
            }
        }

        impl<T: Send> IndexedParallelIterator for $name<'_, T> {}
    )+};
}

chunks! {
    ChunksMut: "par_chunks_mut", chunks_mut, elements;
    ChunksExactMut: "par_chunks_exact_mut", chunks_exact_mut, elements;
    RChunksMut: "par_rchunks_mut", rchunks_mut, elements_from_end;
    RChunksExactMut: "par_rchunks_exact_mut", rchunks_exact_mut, elements_from_end;
}

macro_rules! remainders {
    ($($name:ident),+) => {$(
        impl<'a, T> $name<'a, T> {
            /// The elements that fill no chunk.
            pub fn remainder(&mut self) -> &mut [T] {
                self.remainder.0
            }

            /// Takes the [remainder](Self::remainder) out, so that it can outlive the iterator.
            pub fn take_remainder(&mut self) -> &'a mut [T] {
                mem::take(&mut self.remainder.0)
            }

            /// Gives up the chunks for the [remainder](Self::remainder).
            #[must_use]
            pub fn into_remainder(self) -> &'a mut [T] {
                self.remainder.0
            }
        }
    )+};
}

remainders!(ChunksExactMut, RChunksExactMut);

/// A value that is reached only through `&mut` or by value.
pub(super) struct Exclusive<T>(pub(super) T);

// SAFETY: nothing looks inside through a shared reference.
unsafe impl<T> Sync for Exclusive<T> {}
