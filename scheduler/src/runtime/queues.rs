//! All queues of a pool: finding a free one, and finding those that may hold work.
//!
//! Queue 0 is for the first caller, and queue `n` for worker `n`. The rest are spare: for further
//! callers, and for threads that need a second queue.
//!
//! **Trusted.** `group` relies on a second queue never being queue 0.

use std::iter;
use std::sync::atomic::Ordering::Relaxed;

use super::queue::{QueueGuard, WorkQueue};
use crate::segmented_vec::SegmentedVec;
use crate::sync::{AtomicU64, AtomicUsize};

/// The spare queues that are made in advance for each thread, so that a warm call finds them ready.
const SPARES_PER_THREAD: usize = 3;
/// How many more always keep their deques once they are made. Those beyond serve a burst.
const KEPT: usize = 64;
/// A burst that went this much further gives its deques back when it ends. Without the margin, one
/// caller just beyond the kept queues would make and free a deque in every call.
const MARGIN: usize = 64;

pub(super) struct Queues {
    queues: SegmentedVec<WorkQueue>,
    threads: usize,
    /// A bit for each queue that is *listed*: it has had an offer lately. Bits are cleared only as
    /// the pool goes to sleep or a burst ends, so a busy pool never writes here. Ordered by the fences in
    /// `Registry::publish` and `Registry::unlist`.
    listed: SegmentedVec<AtomicU64>,
    /// How many words of `listed` have ever been used, and how many queues serve a burst now. With
    /// none, nobody reads the words of those queues. Ordered likewise.
    words: AtomicUsize,
    in_burst: AtomicUsize,
    /// One past the last queue of a burst that may have a deque. A hint.
    burst_end: AtomicUsize,
}

impl Queues {
    pub(super) fn new(threads: usize) -> Self {
        let queues = Self {
            queues: SegmentedVec::new(),
            threads,
            listed: SegmentedVec::new(),
            words: AtomicUsize::new(1),
            in_burst: AtomicUsize::new(0),
            burst_end: AtomicUsize::new(0),
        };
        for index in 0..threads * (1 + SPARES_PER_THREAD) {
            queues.try_own(index);
        }
        queues
    }

    #[inline]
    pub(super) fn get(&self, index: usize) -> &WorkQueue {
        self.queues.get(index)
    }

    #[inline]
    pub(super) fn try_own(&self, index: usize) -> Option<QueueGuard<'_>> {
        self.get(index).try_own(index, self.listed.get(index / 64))
    }

    /// A free queue that is `usable`, for a thread that owns queue `outer` already, or none. Each
    /// thread starts its search at a place of its own, so it mostly ends at the first try.
    #[inline]
    pub(super) fn take_free(
        &self,
        outer: Option<usize>,
        usable: impl Fn(&WorkQueue) -> bool,
    ) -> QueueGuard<'_> {
        let mut index = match outer {
            None => 0,
            Some(outer) if outer < self.threads => self.threads + SPARES_PER_THREAD * outer,
            Some(outer) => outer + 1,
        };
        loop {
            if usable(self.get(index))
                && let Some(guard) = self.try_own(index)
            {
                if self.serves_a_burst(index) {
                    self.in_burst.fetch_add(1, Relaxed);
                    self.burst_end.fetch_max(index + 1, Relaxed);
                }
                return guard;
            }
            index = self.threads.max(index + 1);
        }
    }

    /// Ends the use of an empty queue without a root.
    #[inline]
    pub(super) fn give_back(&self, guard: QueueGuard<'_>) {
        let served_a_burst = self.serves_a_burst(guard.index);
        drop(guard);
        if served_a_burst && self.in_burst.fetch_sub(1, Relaxed) == 1 {
            self.end_burst();
        }
    }

    #[cold]
    fn end_burst(&self) {
        if self.burst_end.load(Relaxed) > self.kept() + MARGIN {
            for index in self.kept()..self.burst_end.swap(0, Relaxed) {
                if let Some(guard) = self.try_own(index) {
                    self.unlist(index);
                    guard.free_deque();
                } else {
                    // It serves the next burst, whose end will see to it.
                    self.burst_end.fetch_max(index + 1, Relaxed);
                }
            }
        }
    }

    #[inline]
    fn kept(&self) -> usize {
        self.threads * (1 + SPARES_PER_THREAD) + KEPT
    }

    #[inline]
    pub(super) fn serves_a_burst(&self, index: usize) -> bool {
        index >= self.kept()
    }

    #[inline]
    pub(super) fn is_listed(&self, index: usize) -> bool {
        self.listed.get(index / 64).load(Relaxed) & 1 << (index % 64) != 0
    }

    pub(super) fn list(&self, index: usize) {
        self.words.fetch_max(index / 64 + 1, Relaxed);
        (self.listed.get(index / 64)).fetch_or(1 << (index % 64), Relaxed);
    }

    pub(super) fn unlist(&self, index: usize) {
        (self.listed.get(index / 64)).fetch_and(!(1 << (index % 64)), Relaxed);
    }

    /// The index of each listed queue, in an order that `shuffle` chooses.
    pub(super) fn listed(&self, shuffle: usize) -> impl Iterator<Item = usize> {
        let (mut words, turn) = (self.words.load(Relaxed), shuffle % 64);
        if words > self.kept().div_ceil(64) && self.in_burst.load(Relaxed) == 0 {
            words = self.kept().div_ceil(64);
        }
        let first = shuffle / 64 % words;
        (first..words).chain(0..first).flat_map(move |word| {
            let mut bits = (self.listed.get(word).load(Relaxed)).rotate_right(turn as u32);
            iter::from_fn(move || {
                let bit = bits.trailing_zeros() as usize;
                bits &= bits.checked_sub(1)?;
                Some(word * 64 + (bit + turn) % 64)
            })
        })
    }
}
