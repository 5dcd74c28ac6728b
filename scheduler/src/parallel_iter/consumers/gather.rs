//! Collecting in order, where the number of items is not known in advance.
//!
//! Each run of chunks fills a buffer of its own, and the caller joins them. That makes a few allocations for each
//! steal, however many chunks there are.

use std::iter;
use std::marker::PhantomData;

use super::fill::push_somes;
use crate::parallel_iter::consumer::{Combine, Consumer, SinkOf};
use crate::parallel_iter::drive::consume;
use crate::parallel_iter::shape::Cut;
use crate::parallel_iter::{Either, ParallelIterator};

/// Takes in items of type `T`, in order.
pub(crate) trait Buffer<T>: Default + Send {
    fn push_all(&mut self, items: impl Iterator<Item = T>);

    #[inline]
    fn push_somes(&mut self, items: impl Iterator<Item = Option<T>>) {
        self.push_all(items.flatten());
    }
}

impl<T: Send> Buffer<T> for Vec<T> {
    #[inline]
    fn push_all(&mut self, items: impl Iterator<Item = T>) {
        // `extend` is the fastest for a known length. For any other it calls `next`, and checks for room each time.
        match items.size_hint() {
            (least, Some(most)) if least == most => self.extend(items),
            _ => self.push_somes(items.map(Some)),
        }
    }

    #[inline]
    fn push_somes(&mut self, items: impl Iterator<Item = Option<T>>) {
        push_somes(items.map(|item| (item, None::<()>)), self, &mut Vec::new());
    }
}

impl<T> Buffer<T> for String
where
    Self: Extend<T>,
{
    #[inline]
    fn push_all(&mut self, items: impl Iterator<Item = T>) {
        self.extend(items);
    }
}

impl<A: Send, B: Send> Buffer<(A, B)> for (Vec<A>, Vec<B>) {
    #[inline]
    fn push_all(&mut self, items: impl Iterator<Item = (A, B)>) {
        self.extend(items);
    }
}

impl<A: Send, B: Send> Buffer<Either<A, B>> for (Vec<A>, Vec<B>) {
    #[inline]
    fn push_all(&mut self, items: impl Iterator<Item = Either<A, B>>) {
        let halves = items.map(|item| match item {
            Either::Left(left) => (Some(left), None),
            Either::Right(right) => (None, Some(right)),
        });
        push_somes(halves, &mut self.0, &mut self.1);
    }
}

/// Buffers, in order. One alone needs no list.
#[derive(Default)]
pub(crate) struct Buffers<B> {
    earlier: Vec<B>,
    last: B,
}

impl<B> Buffers<B> {
    pub(crate) fn into_each(self) -> impl Iterator<Item = B> {
        self.earlier.into_iter().chain(iter::once(self.last))
    }
}

/// The consumer that fills buffers of type `B`: one for each run, or if `FIXED` for each leaf.
pub(crate) struct Gather<B, const FIXED: bool = false>(pub(crate) PhantomData<fn() -> B>);

impl<B: Send, const FIXED: bool> Combine for Gather<B, FIXED> {
    type Scratch = ();
    type Part = Buffers<B>;
    const CUT: Cut = if FIXED { Cut::Owning } else { Cut::Anywhere };

    fn combine(&self, left: Buffers<B>, right: Buffers<B>) -> Buffers<B> {
        let mut earlier = left.earlier;
        earlier.extend(iter::once(left.last).chain(right.earlier));
        Buffers { earlier, ..right }
    }
}

impl<T, B: Buffer<T>, const FIXED: bool> Consumer<T> for Gather<B, FIXED> {
    #[inline]
    fn add(&self, sink: SinkOf<'_, Self>, items: impl Iterator<Item = T>) {
        sink.part.get_or_insert_default().last.push_all(items);
    }

    #[inline]
    fn add_somes(&self, sink: SinkOf<'_, Self>, items: impl Iterator<Item = Option<T>>) {
        sink.part.get_or_insert_default().last.push_somes(items);
    }
}

pub(crate) fn gather<B: Buffer<I::Item>, I: ParallelIterator>(iter: I) -> Buffers<B> {
    consume(iter, Gather::<B>(PhantomData)).unwrap_or_default()
}

impl<T> Buffers<Vec<T>> {
    /// Moves the items to the end of `target`.
    pub(crate) fn append_to(self, target: &mut Vec<T>) {
        let len = self.earlier.iter().map(Vec::len).sum::<usize>() + self.last.len();
        let (mut buffers, is_new) = (self.into_each(), target.capacity() == 0);
        let total = target.len() + len;
        if is_new {
            // The first buffer need not be copied, and is often the only one.
            *target = buffers.next().unwrap_or_default();
        }
        target.reserve(total - target.len());
        buffers.for_each(|mut buffer| target.append(&mut buffer));
        // A filter makes room for items that it may not keep.
        if is_new && target.capacity() / 4 > target.len() {
            target.shrink_to_fit();
        }
    }
}

impl<A, B> Buffers<(Vec<A>, Vec<B>)> {
    pub(crate) fn unzip(self) -> (Vec<A>, Vec<B>) {
        fn join<T>(earlier: Vec<Vec<T>>, last: Vec<T>) -> Vec<T> {
            let mut all = Vec::new();
            Buffers { earlier, last }.append_to(&mut all);
            all
        }
        let (lefts, rights) = self.earlier.into_iter().unzip();
        (join(lefts, self.last.0), join(rights, self.last.1))
    }
}
