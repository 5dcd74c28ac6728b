//! All queues of a pool. Queue `n` is that of thread index `n`, where 0 is the first caller. Those
//! beyond are for further callers.
//!
//! **Trusted.** A queue has one owner at a time: the thread that has borrowed it.

use std::sync::atomic::Ordering::Relaxed;

use crossbeam_utils::CachePadded;

use super::queue::Queue;
use crate::segmented_vec::SegmentedVec;
use crate::sync::AtomicU64;

#[derive(Default)]
pub(super) struct Queues {
    indexed: Box<[Queue]>,
    /// False in a pool that has a worker for index 0.
    lends_first: bool,
    further: SegmentedVec<Queue>,
    /// How many further queues are lent, in the low half. In the high half, how many thieves must look
    /// at, which falls to zero with the first count. Written before a queue gets a mark.
    lent: CachePadded<AtomicU64>,
}

impl Queues {
    pub(super) fn new(threads: usize, lends_first: bool) -> Self {
        Self {
            indexed: (0..threads).map(|_| Queue::default()).collect(),
            lends_first,
            ..Self::default()
        }
    }

    pub(super) fn get(&self, index: usize) -> &Queue {
        let further = || self.further.get(index - self.indexed.len());
        self.indexed.get(index).unwrap_or_else(further)
    }

    /// One past the last queue that may be in use.
    pub(super) fn len(&self) -> usize {
        self.indexed.len() + (self.lent.load(Relaxed) >> 32) as usize
    }

    /// The queues that may be in use.
    pub(super) fn iter(&self) -> impl Iterator<Item = &Queue> {
        (0..self.len()).map(|index| self.get(index))
    }

    pub(super) fn have_marks(&self) -> bool {
        self.iter().any(|queue| queue.mark() != 0)
    }

    /// Lends a free queue, and returns its index.
    pub(super) fn borrow(&self, is_forked: bool) -> usize {
        if self.lends_first && self.indexed[0].try_borrow(is_forked) {
            return 0;
        }
        let mut number = 0;
        while !self.further.get(number).try_borrow(is_forked) {
            number += 1;
        }
        let one_more =
            |lent: u64| (lent + 1).max((number as u64 + 1) << 32 | (lent as u32 + 1) as u64);
        let _ = (self.lent).fetch_update(Relaxed, Relaxed, |lent| Some(one_more(lent)));
        self.indexed.len() + number
    }

    pub(super) fn give_back(&self, index: usize) {
        self.get(index).give_back();
        if index > 0 {
            let one_fewer = |lent: u64| Some(if lent as u32 == 1 { 0 } else { lent - 1 });
            let _ = self.lent.fetch_update(Relaxed, Relaxed, one_fewer);
        }
    }
}
