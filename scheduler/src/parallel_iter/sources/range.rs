//! The iterator over a range of integers or characters.

use std::ops::{Range, RangeInclusive};

use crate::parallel_iter::consumer::{Consumer, SinkOf};
use crate::parallel_iter::drive::{Claim, pull};
use crate::parallel_iter::shape::{LONGEST, Shape};
use crate::prelude::*;

iterator_type! {
    /// Made by `into_par_iter` on `a..b` or `a..=b`.
    #[derive(Clone)]
    pub struct Iter<T> {
        first: T,
        /// Saturates, which makes no difference so far above 2⁶⁴.
        len: u128,
    }
}

/// The bounds of a range. With one impl of `IntoParallelIterator` for them all, the type of the
/// literals in `(0..10).into_par_iter()` can be inferred later.
pub trait Step: Copy + PartialOrd + Send + Sync {
    /// The number of steps up to `end`, which is not below `self`.
    fn steps_to(self, end: Self) -> u128;

    /// The value `steps` further on, which exists.
    fn forward(self, steps: u64) -> Self;
}

macro_rules! integer_steps {
    ($($integer:ty),+) => {$(
        impl Step for $integer {
            #[inline]
            fn steps_to(self, end: Self) -> u128 {
                self.abs_diff(end) as u128
            }

            #[inline]
            fn forward(self, steps: u64) -> Self {
                self.wrapping_add(steps as Self)
            }
        }
    )+};
}

integer_steps!(
    u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize
);

/// The code points that are not characters.
const SURROGATES: Range<u32> = 0xD800..0xE000;

impl Step for char {
    #[inline]
    fn steps_to(self, end: Self) -> u128 {
        let (start, end) = (u32::from(self), u32::from(end));
        u128::from(end - start - surrogates_passed(start, end))
    }

    #[inline]
    fn forward(self, steps: u64) -> Self {
        let (start, end) = (u32::from(self), u32::from(self) + steps as u32);
        char::from_u32(end + surrogates_passed(start, end)).expect("the step is within the range")
    }
}

#[inline]
fn surrogates_passed(start: u32, end: u32) -> u32 {
    let passes = start < SURROGATES.start && SURROGATES.start <= end;
    u32::from(passes) * (SURROGATES.end - SURROGATES.start)
}

impl<T: Step> IntoParallelIterator for Range<T> {
    type Iter = Iter<T>;
    type Item = T;

    fn into_par_iter(self) -> Iter<T> {
        let len = match self.is_empty() {
            true => 0,
            false => self.start.steps_to(self.end),
        };
        Iter {
            first: self.start,
            len,
        }
    }
}

impl<T: Step> IntoParallelIterator for RangeInclusive<T> {
    type Iter = Iter<T>;
    type Item = T;

    fn into_par_iter(self) -> Iter<T> {
        let first = *self.start();
        let len = match self.is_empty() {
            true => 0,
            false => first.steps_to(*self.end()).saturating_add(1),
        };
        Iter { first, len }
    }
}

impl<T: Step> ParallelIterator for Iter<T> {
    type Item = T;
    type ParScratch = ();

    #[inline]
    fn par_shape(&self) -> Shape {
        usize::try_from(self.len).map_or(Shape::exact(usize::MAX).inexact(), Shape::exact)
    }

    #[inline]
    fn par_items(&self, (): &mut Self::ParScratch, claim: Claim) -> impl Iterator<Item = T> {
        let first = self.first;
        claim.range().map(move |steps| first.forward(steps as u64))
    }

    #[inline]
    fn par_drive<C: Consumer<T>>(mut self, consumer: &C, mut sink: SinkOf<'_, C>) {
        loop {
            let len = self.len.min(LONGEST as u128);
            pull(Self { len, ..self }, consumer, sink.lend());
            if len == self.len || consumer.is_done(&sink) {
                return;
            }
            (self.first, self.len) = (self.first.forward(len as u64), self.len - len);
        }
    }
}

impl<T: Step> IndexedParallelIterator for Iter<T> {}
