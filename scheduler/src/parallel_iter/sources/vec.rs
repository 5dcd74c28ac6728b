//! The iterator that owns its items.
//!
//! Invariant: an element belongs to `IntoIter` until its position is claimed, and from then on to
//! that claim's `Unread`. Each drops what it still owns. The `Vec` owns only the
//! memory, and the elements before a drained range, so forgetting either of them leaks and does nothing worse.

use std::ops::{Bound, RangeBounds};
use std::ptr::{self, NonNull};
use std::{mem, slice};

use super::slice_mut::Exclusive;
use crate::parallel_iter::bitmap::Bitmap;
use crate::parallel_iter::drive::Claim;
use crate::parallel_iter::shape::Shape;
use crate::prelude::*;
use crate::sync::target::{Condvar, Mutex};
use crate::sync::unpoisoned;

iterator_type! {
    /// Made by `into_par_iter` on a `Vec`, and from any collection that is not made of
    /// slices, whose items are first gathered on the caller's thread.
    pub struct IntoIter<T> {
        buffer: Vec<T>,
        /// The end of the elements that `buffer` owns, with the right to write.
        start: NonNull<T>,
        len: usize,
        claimed: Bitmap,
    }
}

// SAFETY: it owns its elements, as a `Vec` does.
unsafe impl<T: Send> Send for IntoIter<T> {}
// SAFETY: through `&self`, an element can only be moved to the one thread that claims it, or be
// cloned by the one thread that holds the iterator's `CloneLock`.
unsafe impl<T: Send> Sync for IntoIter<T> {}

impl<T> IntoIter<T> {
    pub(super) fn new(buffer: Vec<T>) -> Self {
        Self::after(buffer, 0)
    }

    /// The iterator over all but the first `kept` elements.
    fn after(mut buffer: Vec<T>, kept: usize) -> Self {
        let len = buffer[kept..].len();
        let claimed = Bitmap::for_drops_of::<T>(len);
        // SAFETY: the elements from `kept` on, which is in bounds, become ours. A `Vec`'s pointer is never null.
        let start = unsafe {
            buffer.set_len(kept);
            NonNull::new_unchecked(buffer.as_mut_ptr()).add(kept)
        };
        Self {
            buffer,
            start,
            len,
            claimed,
        }
    }

    /// Takes the `Vec` out, with the unclaimed elements that need a drop moved up to those that it owns.
    fn take_buffer(&mut self) -> Vec<T> {
        let mut left = 0;
        for index in mem::take(&mut self.claimed).indices(false) {
            // SAFETY: the element at `index` is ours. The place `left` is the same, or else an
            // earlier one, whose element has been moved.
            unsafe { self.start.add(index).copy_to(self.start.add(left), 1) };
            left += 1;
        }
        let mut buffer = mem::take(&mut self.buffer);
        // SAFETY: the next `left` places have just been filled.
        unsafe { buffer.set_len(buffer.len() + left) };
        self.len = 0;
        buffer
    }
}

impl<T: Send> ParallelIterator for IntoIter<T> {
    type Item = T;
    type ParScratch = ();

    #[inline]
    fn par_shape(&self) -> Shape {
        Shape::exact(self.len)
    }

    #[inline]
    fn par_items(&self, (): &mut Self::ParScratch, claim: Claim) -> impl Iterator<Item = T> {
        let range = claim.range();
        self.claimed.mark::<T>(range.clone());
        // SAFETY: the claim lies within `len` and overlaps no other, so these elements are still
        // there. Now that they are marked, our `drop` leaves them alone.
        let first = unsafe { self.start.add(range.start) };
        let mut unread = Unread(ptr::slice_from_raw_parts_mut(first.as_ptr(), range.len()));
        // Over a range, and not an iterator of our own, because std's adapters can then count the
        // items in advance. Otherwise every vectorised loop would end in a scalar tail.
        // SAFETY: the closure runs once for each element at most.
        (0..range.len()).map(move |_| unsafe { unread.next() })
    }

    fn par_append_to(mut self, target: &mut Vec<T>) {
        let mut items = mem::take(&mut self.buffer);
        // With an empty record, our `drop` finds nothing left.
        self.claimed = Bitmap::default();
        // SAFETY: whoever makes claims on an iterator drops it afterwards, so ours has had none. Only
        // a `Drain` keeps elements in the `Vec`, and it never comes here.
        unsafe { items.set_len(self.len) };
        if target.capacity() == 0 {
            *target = items;
        } else {
            target.append(&mut items);
        }
    }
}

impl<T: Send> IndexedParallelIterator for IntoIter<T> {}

impl<T: Clone> Clone for IntoIter<T> {
    fn clone(&self) -> Self {
        let _lock = CloneLock::new(ptr::from_ref(self).addr());
        // SAFETY: whoever makes claims on an iterator never clones it, so all elements are there.
        // They need not be `Sync`, because the lock keeps other threads from them.
        Self::new(unsafe { slice::from_raw_parts(self.start.as_ptr(), self.len) }.to_vec())
    }
}

impl<T> Drop for IntoIter<T> {
    /// The `Vec` drops all the unclaimed elements, even if one of their destructors panics.
    fn drop(&mut self) {
        drop(self.take_buffer());
    }
}

iterator_type! {
    /// Made by [`par_drain`](ParallelDrainRange::par_drain) on a `Vec`.
    pub struct Drain<'a, T> {
        items: IntoIter<T>,
        /// The vector, which is empty meanwhile, and its elements after the range.
        rest: Exclusive<(&'a mut Vec<T>, Vec<T>)>,
    }
}

impl<'a, T: Send> ParallelDrainRange for &'a mut Vec<T> {
    type Iter = Drain<'a, T>;
    type Item = T;

    #[track_caller]
    fn par_drain<R: RangeBounds<usize>>(self, range: R) -> Drain<'a, T> {
        let (start, end) = (range.start_bound().cloned(), range.end_bound().cloned());
        // Indexing checks the range.
        let (len, end) = (
            self[(start, end)].len(),
            self[(Bound::Unbounded, end)].len(),
        );
        let tail = self.split_off(end);
        Drain {
            items: IntoIter::after(mem::take(self), end - len),
            rest: Exclusive((self, tail)),
        }
    }
}

impl<T: Send> ParallelIterator for Drain<'_, T> {
    type Item = T;
    type ParScratch = ();

    #[inline]
    fn par_shape(&self) -> Shape {
        self.items.par_shape()
    }

    #[inline]
    fn par_items(&self, scratch: &mut (), claim: Claim) -> impl Iterator<Item = T> {
        self.items.par_items(scratch, claim)
    }
}

impl<T: Send> IndexedParallelIterator for Drain<'_, T> {}

impl<T> Drop for Drain<'_, T> {
    fn drop(&mut self) {
        let ((vec, tail), kept) = (&mut self.rest.0, self.items.buffer.len());
        **vec = self.items.take_buffer();
        let unclaimed = kept..vec.len();
        vec.append(tail);
        // Last, so that the vector is whole even if a destructor panics.
        vec.drain(unclaimed);
    }
}

/// Owns the elements of a claim that have yet to be read.
struct Unread<T>(*mut [T]);

impl<T> Unread<T> {
    /// # Safety
    ///
    /// An element must be left.
    #[inline]
    unsafe fn next(&mut self) -> T {
        debug_assert!(!self.0.is_empty());
        let first = self.0.cast::<T>();
        // SAFETY: the element is ours, and once it is passed nothing reads or drops it again.
        unsafe {
            self.0 = ptr::slice_from_raw_parts_mut(first.add(1), self.0.len() - 1);
            first.read()
        }
    }
}

impl<T> Drop for Unread<T> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the elements that were not read are still ours.
        unsafe { self.0.drop_in_place() };
    }
}

/// The sole right to clone the iterator at an address.
///
/// A `Mutex` in the iterator would be simpler, but the compiler hoists no loads from a struct that
/// has a cell in it, and a chain that starts from the iterator would not vectorise.
pub(super) struct CloneLock(usize);

static CLONING: Mutex<Vec<usize>> = Mutex::new(Vec::new());
static CLONED: Condvar = Condvar::new();

impl CloneLock {
    pub(super) fn new(address: usize) -> Self {
        let mut cloning = unpoisoned(CLONING.lock());
        while cloning.contains(&address) {
            cloning = unpoisoned(CLONED.wait(cloning));
        }
        cloning.push(address);
        Self(address)
    }
}

impl Drop for CloneLock {
    fn drop(&mut self) {
        unpoisoned(CLONING.lock()).retain(|address| *address != self.0);
        CLONED.notify_all();
    }
}
