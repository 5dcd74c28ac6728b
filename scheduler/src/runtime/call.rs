//! Calls, their latches, and which call descends from which.
//!
//! Invariant: calls outlive their work (see the parent module), so a live call's ancestors are alive.

use std::iter;
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::parker::Parker;
use crate::sync::{AtomicUsize, Liveness};
use crate::timeline::Label;

/// The *signature* of some work lets one load rule out most queues that a thief may not use. Its two lowest
/// bits are the work's priority, and the third is left to `queue`. The rest is a Bloom filter of the calls
/// that the work descends from: each sets three bits.
const FOREGROUND: u64 = 1;
const BACKGROUND: u64 = 2;

/// One fork, loop, scope or graph run, which lives on the stack of the thread that waits for it. Or
/// one detached task, on the heap.
pub(super) struct Call {
    /// How much of its work thieves have yet to report.
    latch: AtomicUsize,
    /// Where its waiter parks. That belongs to the pool, since the call may be gone the moment its
    /// latch is at zero.
    pub(super) waiter: NonNull<Parker>,
    pub(super) ancestry: Ancestry,
    pub(super) label: Label,
    /// Whether its caller knew how long it would be, and has woken as many workers as that pays for.
    pub(super) is_planned: bool,
    /// Whether a thief takes only one unit or task, so that it is soon free again.
    pub(super) is_loose: bool,
    liveness: Liveness,
}

// SAFETY: its parts are atomic or never written while shared, and its pointers lead only to such parts.
unsafe impl Sync for Call {}
// SAFETY: likewise.
unsafe impl Send for Call {}

/// A place in the tree of calls. Whoever holds one must be running work of its `root`, or hold the
/// lock of a queue that offers some.
#[derive(Clone, Copy)]
pub(super) struct Ancestry {
    pub(super) root: Option<CallRef>,
    /// How many ancestors there are, the root included.
    depth: usize,
    pub(super) signature: u64,
}

impl Ancestry {
    /// For the calls that a thread makes outside any stolen work.
    pub(super) const TOP_LEVEL: Self = Self {
        root: None,
        depth: 0,
        signature: FOREGROUND,
    };

    /// The same place, in the background or out of it.
    pub(super) fn in_background(self, is_background: bool) -> Self {
        let signature = self.signature & !(FOREGROUND | BACKGROUND) | 1 << u8::from(is_background);
        Self { signature, ..self }
    }

    pub(super) fn is_background(&self) -> bool {
        self.signature & BACKGROUND != 0
    }

    /// The root, and then its ancestors.
    pub(super) fn lineage(&self) -> impl Iterator<Item = &Call> {
        // SAFETY: the root is alive for whoever holds its ancestry, and so are a live call's ancestors.
        let root_of = |ancestry: &Self| ancestry.root.map(|it| unsafe { it.get() });
        iter::successors(root_of(self), move |call| root_of(&call.ancestry))
    }
}

/// Which work a thread may take.
#[derive(Clone, Copy)]
pub(super) enum Wanted<'a> {
    Any,
    Foreground,
    Background,
    /// For a waiter: what descends from this call.
    Within(&'a Call),
}

impl Wanted<'_> {
    /// Whether some work with this signature, or with one that is part of it, may be wanted.
    pub(super) fn may_match(self, signature: u64) -> bool {
        match self {
            Self::Any => signature != 0,
            Self::Foreground => signature & FOREGROUND != 0,
            Self::Background => signature & BACKGROUND != 0,
            Self::Within(call) => call.bits() & !signature == 0,
        }
    }

    pub(super) fn matches(self, place: &Ancestry) -> bool {
        let is_ancestor = |call: &Call| {
            let steps = place.depth.checked_sub(call.ancestry.depth + 1);
            let at_its_depth = steps.and_then(|steps| place.lineage().nth(steps));
            at_its_depth.is_some_and(|it| ptr::eq(it, call))
        };
        self.may_match(place.signature) && !matches!(self, Self::Within(call) if !is_ancestor(call))
    }
}

impl Call {
    /// A call with `pending` on its latch.
    ///
    /// # Safety
    ///
    /// The root of `ancestry` must outlive the call, and `waiter` every report to it.
    pub(super) unsafe fn new(pending: usize, waiter: &Parker, ancestry: Ancestry) -> Self {
        Self {
            latch: AtomicUsize::new(pending),
            waiter: NonNull::from(waiter),
            ancestry,
            label: Label::current(),
            is_planned: false,
            is_loose: ancestry.is_background(),
            liveness: Liveness::new(),
        }
    }

    /// The place of this call's work.
    pub(super) fn below(&self) -> Ancestry {
        Ancestry {
            root: Some(CallRef::new(self)),
            depth: self.ancestry.depth + 1,
            signature: self.ancestry.signature | self.bits(),
        }
    }

    /// What it adds to a signature: three bits, by a hash of its address.
    pub(super) fn bits(&self) -> u64 {
        // Loom replays runs, and addresses differ between them. So there all calls collide.
        let address = ptr::from_ref(self).addr() * usize::from(cfg!(not(all(test, loom))));
        let hash = (address as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let bit = |shift: u32| 1 << (hash >> shift & 63).max(3);
        bit(58) | bit(52) | bit(46)
    }

    /// Counts one more thief, which holds the lock of a queue that offers the call's work.
    pub(super) fn count_up(&self) {
        // The lock orders it before that offer's pop, and so before the end of the wait.
        self.latch.fetch_add(1, Relaxed);
    }

    pub(super) fn is_done(&self) -> bool {
        self.latch.load(Acquire) == 0 // Pairs with the `Release` in `report`.
    }
}

/// The address of a call. A reference would not do, since the call may end while one is in scope.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct CallRef(NonNull<Call>);

// SAFETY: it is a bare address, or stands for a `&Call`, which is `Sync`.
unsafe impl Send for CallRef {}

impl CallRef {
    pub(super) fn new(call: &Call) -> Self {
        Self(NonNull::from(call))
    }

    /// # Safety
    ///
    /// The call must stay alive for `'a`.
    pub(super) unsafe fn get<'a>(self) -> &'a Call {
        // SAFETY: guaranteed by the caller.
        let call = unsafe { self.0.as_ref() };
        call.liveness.check();
        call
    }

    /// Lowers the latch by `amount`, and wakes the waiter at zero. The call may be gone afterwards.
    ///
    /// # Safety
    ///
    /// This thread must hold that much of the count, and keep the call's pool alive.
    pub(super) unsafe fn report(self, amount: usize) {
        let call = self.0.as_ptr();
        // SAFETY: the count keeps the call alive until the subtraction, and it is not used after that.
        let (waiter, latch) = unsafe { ((*call).waiter, &(*call).latch) };
        // Pairs with the `Acquire` in `is_done`: the work happens-before the end of the wait.
        if latch.fetch_sub(amount, Release) == amount {
            // SAFETY: the parker belongs to the pool.
            unsafe { waiter.as_ref() }.notify();
        }
    }
}

#[cfg(all(test, not(any(loom, shuttle))))]
mod tests {
    use super::*;

    /// Calls `check` with a chain of `depth` more calls below `chain`.
    fn with_chain(chain: &[&Call], depth: usize, check: &dyn Fn(&[&Call])) {
        if depth == 0 {
            return check(chain);
        }
        let ancestry = chain.last().map_or(Ancestry::TOP_LEVEL, |it| it.below());
        // SAFETY: the parent is borrowed, and nobody reports.
        let call = unsafe { Call::new(0, &Parker::default(), ancestry) };
        with_chain(&[chain, &[&call]].concat(), depth - 1, check);
    }

    #[test]
    fn a_calls_work_is_wanted_within_its_ancestors_alone() {
        with_chain(&[], 100, &|trunk| {
            with_chain(&trunk[..40], 60, &|branch| {
                for (low, call) in branch.iter().enumerate() {
                    for (high, other) in trunk.iter().enumerate() {
                        let is_wanted = Wanted::Within(other).matches(&call.below());
                        assert_eq!(is_wanted, high <= low && high < 40);
                    }
                }
            });
        });
    }
}
