//! The threads that have nothing to do. `sleep` says how they are used.

use std::cell::Cell;
use std::iter::{from_fn, once, successors};
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crossbeam_utils::CachePadded;

use super::call::{Call, CallRef};
use super::parker::Parker;
use crate::sync::{AtomicU64, AtomicUsize, Mutex, unpoisoned};

/// Every steal changes the set of searching workers twice, so only this many share a cache line.
const SEARCHERS_PER_LINE: usize = 16;

fn defaults<T: Default>(len: usize) -> Box<[T]> {
    (0..len).map(|_| T::default()).collect()
}

/// A set of thread indices, `N` to a word.
#[derive(Default)]
pub(super) struct IndexSet<const N: usize>(Box<[CachePadded<AtomicU64>]>);

impl<const N: usize> IndexSet<N> {
    pub(super) fn insert(&self, index: usize) {
        // Pairs with the `Acquire` in `remove`: whoever takes a parked worker finds its parker armed.
        self.0[index / N].fetch_or(1 << (index % N), Release);
    }

    /// Tells whether this thread was the one to remove it.
    pub(super) fn remove(&self, index: usize) -> bool {
        let bit = 1 << (index % N);
        self.0[index / N].fetch_and(!bit, Acquire) & bit != 0 // Pairs with `insert`.
    }

    fn word_of(&self, index: usize) -> u64 {
        self.0.get(index / N).map_or(0, |word| word.load(Relaxed))
    }

    fn words(&self) -> impl DoubleEndedIterator<Item = (usize, u64)> {
        let words = self.0.iter().map(|word| word.load(Relaxed)).enumerate();
        words.filter(|(_, word)| *word != 0)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.words().next().is_none()
    }

    /// Its size, or `most` if that is less. It reads no more words than it must.
    pub(super) fn count(&self, most: usize) -> usize {
        let mut sizes = self.words().map(|it| it.1.count_ones() as usize);
        let sums = successors(Some(0), |sum| {
            Some(sum + (*sum < most).then(|| sizes.next())??)
        });
        sums.last().map_or(0, |sum| sum.min(most))
    }

    /// From each word that has any, its first member from bit `turn` on, going round.
    fn one_per_word(&self, turn: u32) -> impl DoubleEndedIterator<Item = usize> {
        let bit = move |word: u64| (word.rotate_right(turn).trailing_zeros() + turn) % 64;
        (self.words()).map(move |(place, word)| place * N + bit(word) as usize)
    }
}

/// The workers without work. Each is *searching* for some, or *parked*.
#[derive(Default)]
pub(super) struct IdleWorkers {
    pub(super) searching: IndexSet<SEARCHERS_PER_LINE>,
    pub(super) parked: IndexSet<64>,
    slots: Box<[CachePadded<Slot>]>,
}

#[derive(Default)]
struct Slot {
    parker: Parker,
    /// 0 if the worker takes no invitation, 1 if it is open to one, and else 2 more than the index of a queue
    /// whose loop it is invited to. Only a hint.
    invitation: AtomicUsize,
}

impl IdleWorkers {
    pub(super) fn new(len: usize) -> Self {
        Self {
            searching: IndexSet(defaults(len.div_ceil(SEARCHERS_PER_LINE))),
            parked: IndexSet(defaults(len.div_ceil(64))),
            slots: defaults(len),
        }
    }

    pub(super) fn any(&self) -> bool {
        !self.parked.is_empty() || !self.searching.is_empty()
    }

    /// About how many search beside this worker, by its own word of that busy set.
    pub(super) fn rivals(&self, index: usize) -> u32 {
        let others = self.searching.word_of(index) & !(1 << (index % SEARCHERS_PER_LINE));
        let awake = self.slots.len() - self.parked.count(usize::MAX);
        others.count_ones() * awake.div_ceil(SEARCHERS_PER_LINE) as u32
    }

    /// Whether a worker is parked, and none is searching. It looks `near` an index first, so that the threads
    /// of a large pool do not all read one line.
    pub(super) fn are_all_parked(&self, near: usize) -> bool {
        !self.parked.is_empty() && self.searching.word_of(near) == 0 && self.searching.is_empty()
    }

    /// Parks a searching worker, unless it has a reason to stay up once it counts as parked. It is
    /// searching again afterwards. Tells whether another thread woke it.
    pub(super) fn park_unless(&self, index: usize, has_reason: impl Fn() -> bool) -> bool {
        let woke_itself = Cell::new(false);
        self.slots[index].parker.park_unless(&|| {
            self.set_open(index, false);
            self.searching.remove(index);
            self.parked.insert(index);
            // If it cannot wake itself, another thread has taken it from the set and is about to.
            woke_itself.set(has_reason() && self.wake(index));
            woke_itself.get()
        });
        !woke_itself.get()
    }

    /// Wakes the worker if it is parked, and tells whether this thread was the one to do so. It counts
    /// as searching from now on, so the pushes until it runs wake nobody else.
    pub(super) fn wake(&self, index: usize) -> bool {
        let has_won =
            self.parked.word_of(index) & 1 << (index % 64) != 0 && self.parked.remove(index);
        if has_won {
            self.searching.insert(index);
            self.slots[index].parker.unpark();
        }
        has_won
    }

    /// Wakes the parked worker with the lowest index, so that a light load stays on the same few cores.
    pub(super) fn wake_one(&self) {
        from_fn(|| self.parked.one_per_word(0).next()).any(|index| self.wake(index));
    }

    /// Invites worker `index` to a loop on `queue`. If that one is not open to it, tries a few others, from the
    /// top down, since the lower ones are likely to be invited soon.
    pub(super) fn invite(&self, index: usize, queue: usize) {
        let invitation = |index: usize| &self.slots[index % self.slots.len()].invitation;
        let accepts =
            |it| (invitation(it).compare_exchange(1, queue + 2, Relaxed, Relaxed)).is_ok();
        let others = (self.searching).one_per_word((index % SEARCHERS_PER_LINE) as u32);
        once(index).chain(others.rev()).any(accepts);
    }

    /// The queue that the worker is invited to.
    pub(super) fn invitation(&self, index: usize) -> Option<usize> {
        self.slots[index].invitation.load(Relaxed).checked_sub(2)
    }

    /// Drops the worker's invitation, and says whether it is open to another.
    pub(super) fn set_open(&self, index: usize, is_open: bool) {
        self.slots[index].invitation.store(is_open.into(), Relaxed);
    }
}

/// Threads that are parked while they wait for a call.
#[derive(Default)]
pub(super) struct ParkedWaiters {
    /// The signature bits of all their calls, so 0 if there is none. Written under the lock.
    bits: CachePadded<AtomicU64>,
    /// Each call's address, which is never followed, its bits, and where its waiter is parked.
    list: Mutex<Vec<(CallRef, u64, Arc<Parker>)>>,
}

impl ParkedWaiters {
    /// So that parking need not allocate.
    pub(super) fn reserve(&self, waiters: usize) {
        unpoisoned(self.list.lock()).reserve(waiters);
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
