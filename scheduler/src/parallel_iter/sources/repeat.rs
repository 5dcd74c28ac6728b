//! Clones of one value.

use crate::parallel_iter::Zip;
use crate::parallel_iter::consumer::{Consumer, SinkOf};
use crate::parallel_iter::drive::{Claim, pull};
use crate::parallel_iter::make::{Make, Original, clone_of};
use crate::parallel_iter::shape::{LONGEST, Shape};
use crate::prelude::*;

/// The iterator over `count` clones of `item`.
///
/// ```
/// use scheduler::{parallel_iter::repeat_n, prelude::*};
///
/// assert_eq!(repeat_n("ab", 3).collect::<String>(), "ababab");
/// ```
pub fn repeat_n<T: Clone + Send>(item: T, count: usize) -> RepeatN<T> {
    repeat(item).take(count)
}

/// The iterator over clones of `item`, without end.
pub fn repeat<T: Clone + Send>(item: T) -> Repeat<T> {
    let item = Original::new(item);
    Repeat { item }
}

iterator_type! {
    /// Made by [`repeat_n`].
    #[derive(Clone)]
    pub struct RepeatN<T> {
        item: Original<T>,
        count: usize,
    }
}

impl<T: Clone + Send> ParallelIterator for RepeatN<T> {
    type Item = T;
    type ParScratch = Option<T>;

    #[inline]
    fn par_shape(&self) -> Shape {
        Shape::exact(self.count)
    }

    #[inline]
    fn par_items(&self, own: &mut Option<T>, claim: Claim) -> impl Iterator<Item = T> {
        claim.range().map(|_| clone_of(&self.item, own))
    }
}

impl<T: Clone + Send> IndexedParallelIterator for RepeatN<T> {}

iterator_type! {
    /// Made by [`repeat`].
    #[derive(Clone)]
    pub struct Repeat<T> {
        item: Original<T>,
    }
}

impl<T: Clone + Send> Repeat<T> {
    /// The first `count` clones.
    pub fn take(self, count: usize) -> RepeatN<T> {
        let item = self.item;
        RepeatN { item, count }
    }

    /// Pairs a clone with each item of `other`.
    pub fn zip<Z>(self, other: Z) -> Zip<RepeatN<T>, Z::Iter>
    where
        Z: IntoParallelIterator<Iter: IndexedParallelIterator>,
    {
        let other = other.into_par_iter();
        self.take(other.len()).zip(other)
    }
}

impl<T: Clone + Send> ParallelIterator for Repeat<T> {
    type Item = T;
    type ParScratch = ();

    fn par_shape(&self) -> Shape {
        Shape::exact(LONGEST).inexact()
    }

    fn par_drive<C: Consumer<T>>(self, consumer: &C, mut sink: SinkOf<'_, C>) {
        while !consumer.is_done(&sink) {
            pull(repeat_n(self.item.make(), LONGEST), consumer, sink.lend());
        }
    }
}
