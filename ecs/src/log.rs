//! A queue that several readers go through, each at its own pace. Events and removals are kept in
//! these.

use std::collections::{VecDeque, vec_deque};
use std::mem::needs_drop;

use crate::panics::FirstPanic;
use crate::retention::{Retention, bytes_of};

/// An item's *position* is the number of items that were logged before it.
pub(crate) struct Log<T> {
    pub(crate) items: VecDeque<T>,
    /// The position of the first item that is still kept.
    first: u64,
    retention: Retention,
    /// Where a restore makes its clones. Empty at other times.
    staged: Vec<T>,
}

/// A copy of a log.
pub(crate) struct LogImage<T> {
    items: Vec<T>,
    first: u64,
}

impl<T: Clone> LogImage<T> {
    pub(crate) fn take(&mut self, log: &Log<T>) {
        let (front, back) = log.items.as_slices();
        self.items.clear();
        self.items.extend_from_slice(front);
        self.items.extend_from_slice(back);
        self.first = log.first;
    }
}

impl<T> Default for LogImage<T> {
    fn default() -> Self {
        Self {
            items: Vec::new(),
            first: 0,
        }
    }
}

impl<T: Clone> Log<T> {
    pub(crate) fn stage(&mut self, image: &LogImage<T>) {
        self.staged.extend_from_slice(&image.items);
    }

    pub(crate) fn unstage(&mut self) {
        FirstPanic::run_all(self.staged.drain(..), drop);
    }

    /// Becomes as `image`, which has been staged. Never unwinds.
    pub(crate) fn commit(&mut self, image: &LogImage<T>, panic: &mut FirstPanic) {
        self.drop_before(self.end(), panic);
        self.items.extend(self.staged.drain(..));
        self.first = image.first;
    }
}

impl<T> Log<T> {
    /// The position of the next item.
    #[inline]
    pub(crate) fn end(&self) -> u64 {
        self.first + self.items.len() as u64
    }

    /// The items that are kept, from `position` on.
    #[inline]
    pub(crate) fn since(&self, position: u64) -> vec_deque::Iter<'_, T> {
        self.items
            .range(position.saturating_sub(self.first) as usize..)
    }

    pub(crate) fn get_mut(&mut self, position: u64) -> Option<&mut T> {
        let place = position.checked_sub(self.first)?;
        self.items.get_mut(place.try_into().ok()?)
    }

    /// Drops the items before `position`. Never unwinds.
    pub(crate) fn drop_before(&mut self, position: u64, panic: &mut FirstPanic) {
        let count = position.saturating_sub(self.first) as usize;
        self.first += count as u64;
        if needs_drop::<T>() {
            (0..count).for_each(|_| panic.catch(|| drop(self.items.pop_front())));
        } else {
            self.items.drain(..count);
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.items.capacity() * size_of::<T>() + bytes_of(&self.staged)
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.items.shrink_to_fit();
        self.staged = Vec::new();
    }

    /// As `drop_before`, at the end of a frame: the memory of an earlier burst may go too.
    pub(crate) fn end_round(&mut self, position: u64, panic: &mut FirstPanic) {
        let size = size_of::<T>();
        let (used, capacity) = (self.items.len() * size, self.items.capacity() * size);
        self.drop_before(position, panic);
        if let Some(bytes) = self.retention.end_round(used, capacity) {
            self.items.shrink_to(bytes / size);
        }
    }
}

impl<T> Default for Log<T> {
    fn default() -> Self {
        Self {
            items: VecDeque::new(),
            first: 0,
            retention: Retention::new(),
            staged: Vec::new(),
        }
    }
}

impl<T> Drop for Log<T> {
    fn drop(&mut self) {
        let mut panic = FirstPanic::default();
        self.drop_before(self.end(), &mut panic);
        panic.resume();
    }
}
