//! The threads that have nothing to do. `sleep` says how they are used.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crossbeam_utils::CachePadded;

use super::call::{Call, CallRef};
use super::parker::Parker;
use crate::sync::{AtomicU64, AtomicUsize, Mutex, unpoisoned};

/// Every steal changes the set of searching workers twice, so only this many share a cache line.
const SEARCHERS_PER_LINE: usize = 16;

/// A set of thread indices, `N` to a word.
pub(super) struct IndexSet<const N: usize>(Box<[CachePadded<AtomicU64>]>);

impl<const N: usize> IndexSet<N> {
    fn new(len: usize) -> Self {
        Self(
            (0..len.div_ceil(N))
                .map(|_| CachePadded::default())
                .collect(),
        )
    }

    pub(super) fn insert(&self, index: usize) {
        // Pairs with the `Acquire` in `remove`: whoever takes a parked worker finds its parker armed.
        self.0[index / N].fetch_or(1 << (index % N), Release);
    }

    /// Tells whether this thread was the one to remove it.
    pub(super) fn remove(&self, index: usize) -> bool {
        let bit = 1 << (index % N);
        self.0[index / N].fetch_and(!bit, Acquire) & bit != 0 // Pairs with `insert`.
    }

    fn contains(&self, index: usize) -> bool {
        self.word_of(index) & 1 << (index % N) != 0
    }

    #[inline]
    fn word_of(&self, index: usize) -> u64 {
        self.0.get(index / N).map_or(0, |word| word.load(Relaxed))
    }

    #[inline]
    pub(super) fn lowest(&self) -> Option<usize> {
        let mut words = self.0.iter().map(|word| word.load(Relaxed)).enumerate();
        let (place, word) = words.find(|(_, word)| *word != 0)?;
        Some(place * N + word.trailing_zeros() as usize)
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.lowest().is_none()
    }

    pub(super) fn len(&self) -> usize {
        let count = |word: &CachePadded<AtomicU64>| word.load(Relaxed).count_ones() as usize;
        self.0.iter().map(count).sum()
    }

    /// A member from each word that has any, the last word first. `seed` chooses among them.
    fn one_per_word(&self, seed: usize) -> impl Iterator<Item = usize> {
        self.0
            .iter()
            .enumerate()
            .rev()
            .filter_map(move |(place, word)| {
                let (word, turn) = (word.load(Relaxed), seed % N);
                let bit = (word.rotate_right(turn as u32).trailing_zeros() as usize + turn) % 64;
                (word != 0).then_some(place * N + bit)
            })
    }

    /// About how many others there are, by the one word that holds `index`.
    pub(super) fn estimate_beside(&self, index: usize) -> usize {
        let others = self.word_of(index) & !(1 << (index % N));
        others.count_ones() as usize * self.0.len()
    }
}

/// The workers without work. Each is *searching* for some, or *parked*.
pub(super) struct IdleWorkers {
    pub(super) searching: IndexSet<SEARCHERS_PER_LINE>,
    pub(super) parked: IndexSet<64>,
    slots: Box<[CachePadded<Slot>]>,
}

const CLOSED: usize = usize::MAX;
const OPEN: usize = usize::MAX - 1;

struct Slot {
    parker: Parker,
    /// `CLOSED`, `OPEN`, or the index of a queue whose loop the worker is invited to. Only a hint.
    invitation: AtomicUsize,
}

impl IdleWorkers {
    pub(super) fn new(len: usize) -> Self {
        let new_slot = || Slot {
            parker: Parker::default(),
            invitation: AtomicUsize::new(CLOSED),
        };
        Self {
            searching: IndexSet::new(len),
            parked: IndexSet::new(len),
            slots: (0..len).map(|_| new_slot().into()).collect(),
        }
    }

    #[inline]
    pub(super) fn any(&self) -> bool {
        !self.parked.is_empty() || !self.searching.is_empty()
    }

    /// Whether a worker is parked, and none is searching. It looks `near` an index first, so that the threads
    /// of a large pool do not all read one line.
    #[inline]
    pub(super) fn are_all_parked(&self, near: usize) -> bool {
        !self.parked.is_empty() && self.searching.word_of(near) == 0 && self.searching.is_empty()
    }

    /// Parks a searching worker, unless it has a reason to stay up once it counts as parked. It is
    /// searching again afterwards. Tells whether another thread woke it.
    pub(super) fn park_unless(&self, index: usize, has_reason: impl FnOnce() -> bool) -> bool {
        let parker = &self.slots[index].parker;
        parker.arm();
        self.set_open(index, false);
        self.searching.remove(index);
        self.parked.insert(index);
        // If it cannot wake itself, another thread has taken it from the set and is about to.
        let woke_itself = has_reason() && self.wake(index);
        parker.park();
        !woke_itself
    }

    /// Wakes the worker if it is parked, and tells whether this thread was the one to do so. It counts
    /// as searching from now on, so the pushes until it runs wake nobody else.
    pub(super) fn wake(&self, index: usize) -> bool {
        let has_won = self.parked.contains(index) && self.parked.remove(index);
        if has_won {
            self.searching.insert(index);
            self.slots[index].parker.unpark();
        }
        has_won
    }

    /// Wakes the parked worker with the lowest index, so that a light load stays on the same few cores.
    /// Tells whether there was one.
    pub(super) fn wake_one(&self) -> bool {
        std::iter::from_fn(|| self.parked.lowest()).any(|index| self.wake(index))
    }

    /// Invites worker `index` to a loop on `queue`. If that one is not open to it, tries a few others, from the
    /// top down, since the lower ones are likely to be invited soon.
    pub(super) fn invite(&self, index: usize, queue: usize) {
        let accepts = |index: usize| {
            (self.slots[index].invitation)
                .compare_exchange(OPEN, queue, Relaxed, Relaxed)
                .is_ok()
        };
        let _ =
            accepts(index % self.slots.len()) || self.searching.one_per_word(index).any(accepts);
    }

    /// The queue that the worker is invited to.
    #[inline]
    pub(super) fn invitation(&self, index: usize) -> Option<usize> {
        Some(self.slots[index].invitation.load(Relaxed)).filter(|it| *it < OPEN)
    }

    /// Drops the worker's invitation, and says whether it is open to another.
    pub(super) fn set_open(&self, index: usize, is_open: bool) {
        (self.slots[index].invitation).store(if is_open { OPEN } else { CLOSED }, Relaxed);
    }
}

/// Threads that are parked while they wait for a call.
pub(super) struct ParkedWaiters {
    /// The signature bits of all their calls, so 0 if there is none. Written under the lock.
    bits: CachePadded<AtomicU64>,
    /// Each call's address, which is never followed, its bits, and where its waiter is parked.
    list: Mutex<Vec<(CallRef, u64, Arc<Parker>)>>,
}

impl ParkedWaiters {
    pub(super) fn new(threads: usize) -> Self {
        Self {
            bits: CachePadded::default(),
            list: Mutex::new(Vec::with_capacity(2 * threads)),
        }
    }

    /// Lists the thread at `parker` as waiting for `call`, while `park` runs.
    pub(super) fn while_listed(&self, call: &Call, parker: &Arc<Parker>, park: impl FnOnce()) {
        let change = |entry: Option<_>| {
            let mut list = unpoisoned(self.list.lock());
            list.retain(|(_, _, other)| !Arc::ptr_eq(other, parker));
            list.extend(entry);
            (self.bits).store(list.iter().fold(0, |bits, it| bits | it.1), Relaxed);
        };
        change(Some((CallRef::new(call), call.bits(), Arc::clone(parker))));
        park();
        change(None);
    }

    /// Wakes those whose call is part of `signature`, and `is_chosen`.
    #[inline]
    pub(super) fn wake(&self, signature: u64, is_chosen: impl Fn(CallRef) -> bool) {
        if self.bits.load(Relaxed) & signature != 0 {
            for (call, bits, parker) in unpoisoned(self.list.lock()).iter() {
                if bits & !signature == 0 && is_chosen(*call) {
                    parker.unpark();
                }
            }
        }
    }
}
