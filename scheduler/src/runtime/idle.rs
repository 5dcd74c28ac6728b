//! The workers that have nothing to do. Each is either *searching* for work or *parked*.
//!
//! New work wakes a worker only if none is searching, since any worker can take any work. In return,
//! the last one to stop searching must look for work once more, whether it stops to park or because
//! it has found some. `Registry` does that looking.
//!
//! Every steal changes the counts twice, so a large pool spreads them over a few *shards*. "The last
//! searcher" then means the last of its shard, which only makes for more looks than are needed.

use std::slice;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crossbeam_utils::CachePadded;

use super::parker::Parker;
use crate::sync::{AtomicU64, AtomicUsize};

/// A shard has about this many workers while there are few shards. A busy pool's `join` reads all.
const WORKERS_PER_SHARD: usize = 16;
const FEW_SHARDS: usize = 8;
/// A shard's word has a bit for each parked worker, and above these the count of its searchers. It
/// is one word, so a worker that is being woken is always seen as one or the other.
const PARKED_BITS: u32 = 56;
const SEARCHER: u64 = 1 << PARKED_BITS;

/// Except where it says otherwise, the fences of the handshake order the accesses here.
pub(super) struct IdleWorkers {
    /// The one shard of a small pool, where `join` reads it with one load. In a large pool it is
    /// not a shard, and never zero.
    sole_shard: CachePadded<AtomicU64>,
    /// Those of a large pool: a power of two. Worker `n` has bit `n / len` of shard `n % len`.
    shards: Box<[CachePadded<AtomicU64>]>,
    /// At least the number of parked workers. A push looks here first, since steals leave it alone.
    parked: CachePadded<AtomicUsize>,
    parkers: Box<[CachePadded<Parker>]>,
}

impl IdleWorkers {
    pub(super) fn new(threads: usize) -> Self {
        let wanted = threads.div_ceil(WORKERS_PER_SHARD).min(FEW_SHARDS);
        let len = (wanted.max((threads + 1).div_ceil(PARKED_BITS as usize))).next_power_of_two();
        let is_large = len > 1;
        Self {
            sole_shard: AtomicU64::new(is_large.into()).into(),
            shards: (0..len * usize::from(is_large))
                .map(|_| CachePadded::default())
                .collect(),
            parked: CachePadded::default(),
            // One more, for a spare worker.
            parkers: (0..=threads).map(|_| CachePadded::default()).collect(),
        }
    }

    #[inline]
    fn shards(&self) -> &[CachePadded<AtomicU64>] {
        match &*self.shards {
            [] => slice::from_ref(&self.sole_shard),
            shards => shards,
        }
    }

    fn shard(&self, worker: usize) -> &AtomicU64 {
        &self.shards()[worker & (self.shards().len() - 1)]
    }

    #[inline]
    fn words(&self) -> impl Iterator<Item = u64> {
        self.shards().iter().map(|shard| shard.load(Relaxed))
    }

    /// Whether a worker is searching or parked.
    pub(super) fn any(&self) -> bool {
        self.words().any(|word| word != 0)
    }

    /// Whether this is a small pool, and none is.
    #[inline]
    pub(super) fn plainly_none(&self) -> bool {
        self.sole_shard.load(Relaxed) == 0
    }

    /// About how many are searching or parked.
    pub(super) fn count(&self) -> usize {
        self.searching() + self.parked.load(Relaxed)
    }

    #[inline]
    pub(super) fn any_parked(&self) -> bool {
        self.parked.load(Relaxed) != 0
    }

    #[inline]
    pub(super) fn any_searching(&self) -> bool {
        self.words().any(|word| word >= SEARCHER)
    }

    pub(super) fn searching(&self) -> usize {
        self.words().map(|word| (word / SEARCHER) as usize).sum()
    }

    /// About how many others search beside `worker`, by its own shard.
    pub(super) fn rivals(&self, worker: usize) -> usize {
        let searching = (self.shard(worker).load(Relaxed) / SEARCHER) as usize;
        searching.saturating_sub(1) * self.shards().len()
    }

    pub(super) fn start_searching(&self, worker: usize) {
        self.shard(worker).fetch_add(SEARCHER, Relaxed);
    }

    /// For a worker that has found work. Tells whether it was the last searcher.
    pub(super) fn stop_searching(&self, worker: usize) -> bool {
        self.shard(worker).fetch_sub(SEARCHER, Relaxed) / SEARCHER == 1
    }

    /// Parks a searching worker, which is searching again afterwards. `stay_up` runs once the
    /// worker counts as parked, and learns whether it was the last searcher. Tells whether another
    /// thread woke it.
    pub(super) fn park_unless(&self, worker: usize, stay_up: impl FnOnce(bool) -> bool) -> bool {
        let (shard, bit) = (self.shard(worker), 1 << (worker / self.shards().len()));
        self.parkers[worker].arm();
        self.parked.fetch_add(1, Relaxed);
        // Pairs with the `Acquire` in `wake`: who clears the bit finds the parker armed.
        let before = shard.fetch_sub(SEARCHER - bit, Release);
        debug_assert!(before >= SEARCHER && before & bit == 0);
        // If its bit is gone, a waker has cleared it and will unpark the worker.
        let woke_itself = stay_up(before / SEARCHER == 1) && self.wake_if_parked(worker);
        self.parkers[worker].park();
        !woke_itself
    }

    /// Tells whether this thread was the one to wake it.
    pub(super) fn wake_if_parked(&self, worker: usize) -> bool {
        let (shard, bit) = (self.shard(worker), 1 << (worker / self.shards().len()));
        while let word = shard.load(Relaxed)
            && word & bit != 0
        {
            if self.wake(worker, word) {
                return true;
            }
        }
        false
    }

    /// Wakes each worker that is parked now.
    pub(super) fn wake_all(&self) {
        for worker in 0..self.parkers.len() {
            self.wake_if_parked(worker);
        }
    }

    /// Wakes a worker, unless `enough` are searching. Tells whether it did.
    ///
    /// All wakers go for the same worker. So of many threads that push at once, one succeeds, and
    /// the rest then find it searching. A light load also stays on the same few cores.
    pub(super) fn wake_one_below(&self, enough: usize) -> bool {
        while let Some((shard, word)) = self.words().enumerate().find(|it| it.1 % SEARCHER != 0)
            && self.searching() < enough
        {
            if self.wake(
                word.trailing_zeros() as usize * self.shards().len() + shard,
                word,
            ) {
                return true;
            }
        }
        false
    }

    /// Wakes a parked worker if its shard still holds `word`. It counts as searching from now, so
    /// the pushes until it runs wake nobody else.
    fn wake(&self, worker: usize, word: u64) -> bool {
        let woken = word + SEARCHER - (1 << (worker / self.shards().len()));
        // Pairs with the `Release` in `park_unless`.
        let won = (self
            .shard(worker)
            .compare_exchange(word, woken, Acquire, Relaxed))
        .is_ok();
        if won {
            self.parked.fetch_sub(1, Relaxed);
            self.parkers[worker].unpark();
        }
        won
    }
}
