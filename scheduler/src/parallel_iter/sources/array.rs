//! The iterator that holds its items in itself, so that it allocates nothing.
//!
//! Invariant: a slot is touched only by the claim on its position, by a clone under the `CloneLock`, or by the drop.
//! Whoever makes claims on an iterator never clones it.

use std::cell::UnsafeCell;
use std::{fmt, ptr};

use super::vec::CloneLock;
use crate::parallel_iter::drive::Claim;
use crate::parallel_iter::shape::Shape;
use crate::prelude::*;

/// Made by `into_par_iter` on an array, an `Option` or a `Result`.
#[must_use = "a parallel iterator does nothing until it is consumed"]
pub struct IntoIter<T, const N: usize> {
    slots: [UnsafeCell<Option<T>>; N],
    /// So many slots are full to begin with.
    len: usize,
}

// SAFETY: by the invariant, no two threads touch a slot at once.
unsafe impl<T: Send, const N: usize> Sync for IntoIter<T, N> {}

impl<T, const N: usize> IntoIter<T, N> {
    #[inline]
    pub(super) fn new(slots: [Option<T>; N], len: usize) -> Self {
        let slots = slots.map(UnsafeCell::new);
        Self { slots, len }
    }
}

impl<T: Send, const N: usize> ParallelIterator for IntoIter<T, N> {
    type Item = T;
    type ParScratch = ();

    #[inline]
    fn par_shape(&self) -> Shape {
        Shape::exact(self.len.min(N))
    }

    #[inline]
    fn par_items(&self, (): &mut (), claim: Claim) -> impl Iterator<Item = T> {
        // SAFETY: these slots are claimed.
        let take = |slot: &UnsafeCell<Option<T>>| unsafe { (*slot.get()).take() };
        (self.slots[claim.range()].iter()).map(move |slot| take(slot).expect("it is claimed once"))
    }
}

impl<T: Send, const N: usize> IndexedParallelIterator for IntoIter<T, N> {}

impl<T: Clone, const N: usize> Clone for IntoIter<T, N> {
    fn clone(&self) -> Self {
        // By the length's address, since the iterator's own may be that of an iterator in its first slot.
        let _lock = CloneLock::new(ptr::from_ref(&self.len).addr());
        // SAFETY: no claim is made meanwhile. The items need not be `Sync`, because of the lock.
        let slots = (self.slots.each_ref()).map(|slot| unsafe { (*slot.get()).clone() });
        Self::new(slots, self.len)
    }
}

impl<T, const N: usize> fmt::Debug for IntoIter<T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("IntoIter").finish_non_exhaustive()
    }
}

/// Made by [`once`].
pub type Once<T> = IntoIter<T, 1>;

/// The iterator over one item.
pub fn once<T: Send>(item: T) -> Once<T> {
    [item].into_par_iter()
}

/// Made by [`empty`].
pub type Empty<T> = IntoIter<T, 0>;

/// The iterator over no items.
pub fn empty<T: Send>() -> Empty<T> {
    [].into_par_iter()
}
