//! The pieces of a slice whose boundaries depend on its elements.
//!
//! The caller first cuts the slice into *segments* of whole pieces, by looking for a boundary near each of some
//! evenly spaced places. Threads share out the segments, and std splits each. So no thread reads an element
//! that another may be changing.

use crate::parallel_iter::consumer::{Consumer, SinkOf};
use crate::parallel_iter::shape::Shape;
use crate::prelude::*;
use crate::sync::target::Mutex;
use crate::sync::unpoisoned;

/// A slice is cut into up to this many segments.
const SEGMENTS: usize = 256;

/// The lengths of the segments of `len` elements, where `is_boundary` tells whether a piece starts at an index.
fn segment_lens(len: usize, is_boundary: impl Fn(usize) -> bool) -> Vec<usize> {
    let (mut lens, mut start) = (Vec::new(), 0);
    while let Some(end) = (start + len.div_ceil(SEGMENTS).max(1)..len).find(|it| is_boundary(*it)) {
        lens.push(end - start);
        start = end;
    }
    lens.push(len - start);
    lens
}

/// Each row is an iterator's type, the method that makes it, how a slice is cut, and its closure's arguments. Then
/// come whether a piece starts at an index, how many elements lie between two pieces, and std's method.
macro_rules! splits {
    ($(
        $name:ident: $doc:literal, $Bound:ident, [$($mut:tt)?] $split_off:ident, ($($arguments:ty),+),
        |$f:ident, $slice:ident, $at:ident| $is_boundary:expr, $gap:literal, $serial:ident;
    )+) => {$(
        iterator_type! {
            #[doc = concat!("Made by [`", $doc, "`].")]
            pub struct $name<'a, T, F> {
                /// In a lock, because the elements of a mutable slice need not be `Sync`.
                slice: Mutex<&'a $($mut)? [T]>,
                f: F,
            }
        }

        impl<'a, T, F> $name<'a, T, F> {
            pub(super) fn new(slice: &'a $($mut)? [T], f: F) -> Self {
                Self { slice: Mutex::new(slice), f }
            }
        }

        impl<'a, T: $Bound, F: Fn($($arguments),+) -> bool + Send + Sync> ParallelIterator for $name<'a, T, F> {
            type Item = &'a $($mut)? [T];
            type ParScratch = ();

            fn par_shape(&self) -> Shape {
                Shape::exact(SEGMENTS).inexact()
            }

            fn par_drive<C: Consumer<Self::Item>>(self, consumer: &C, sink: SinkOf<'_, C>) {
                let (mut $slice, $f) = (unpoisoned(self.slice.into_inner()), &self.f);
                let lens = segment_lens($slice.len(), |$at| $is_boundary);
                let segments = lens.into_iter().filter_map(|len| {
                    let mut segment = $slice.$split_off(..len)?;
                    segment.$split_off(..len - $gap * usize::from(!$slice.is_empty()))
                });
                let segments = segments.collect::<Vec<_>>().into_par_iter();
                segments.flat_map_iter(|segment| segment.$serial($f)).par_drive(consumer, sink);
            }
        }
    )+};
}

splits! {
    Split: "ParallelSlice::par_split", Sync, [] split_off, (&T),
    |f, slice, at| f(&slice[at - 1]), 1, split;
    SplitMut: "ParallelSliceMut::par_split_mut", Send, [mut] split_off_mut, (&T),
    |f, slice, at| f(&slice[at - 1]), 1, split_mut;
    SplitInclusive: "ParallelSlice::par_split_inclusive", Sync, [] split_off, (&T),
    |f, slice, at| f(&slice[at - 1]), 0, split_inclusive;
    SplitInclusiveMut: "ParallelSliceMut::par_split_inclusive_mut", Send, [mut] split_off_mut, (&T),
    |f, slice, at| f(&slice[at - 1]), 0, split_inclusive_mut;
    ChunkBy: "ParallelSlice::par_chunk_by", Sync, [] split_off, (&T, &T),
    |f, slice, at| !f(&slice[at - 1], &slice[at]), 0, chunk_by;
    ChunkByMut: "ParallelSliceMut::par_chunk_by_mut", Send, [mut] split_off_mut, (&T, &T),
    |f, slice, at| !f(&slice[at - 1], &slice[at]), 0, chunk_by_mut;
}

macro_rules! clone_the_borrow {
    ($($name:ident),+) => {$(
        impl<T, F: Clone> Clone for $name<'_, T, F> {
            fn clone(&self) -> Self {
                Self::new(*unpoisoned(self.slice.lock()), self.f.clone())
            }
        }
    )+};
}

clone_the_borrow!(Split, SplitInclusive, ChunkBy);
