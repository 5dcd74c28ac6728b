//! Calls, their latches, and which call descends from which.
//!
//! Invariant: calls outlive their work (see the parent module), so a live call's ancestors are alive.

use std::iter;
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::parker::Parker;
use crate::sync::AtomicUsize;
use crate::timeline::{Label, SpanKind};

/// The two lowest bits of a *signature* say whether work gives way to other work. The third is a queue's own,
/// and the rest is a Bloom filter of its ancestors: each sets three bits. So one load rules out most queues that a thief may
/// not use.
pub(super) const FOREGROUND: u64 = 1;
pub(super) const BACKGROUND: u64 = 2;
pub(super) const READY: u64 = 4;
const PRIORITIES: u64 = FOREGROUND | BACKGROUND;

/// One fork, loop, scope or graph run, which lives on the stack of the thread that waits for it. Or
/// one detached task, on the heap.
pub(super) struct Call {
    /// How much of its work thieves have yet to report.
    latch: AtomicUsize,
    /// Where its waiter parks. That belongs to the pool, since the call may be gone the moment its
    /// latch is at zero.
    waiter: NonNull<Parker>,
    pub(super) ancestry: Ancestry,
    pub(super) label: Label,
    #[cfg(all(test, any(loom, shuttle)))]
    liveness: crate::sync::Liveness,
}

// SAFETY: its parts are atomic or never written, and its pointers lead only to such parts.
unsafe impl Sync for Call {}
// SAFETY: likewise.
unsafe impl Send for Call {}

/// A place in the tree of calls. Whoever holds one must be running work of its `root`, or hold the
/// lock of a queue that offers some.
#[derive(Clone, Copy)]
pub(super) struct Ancestry {
    root: Option<CallRef>,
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
    pub(super) fn in_background(mut self, is_background: bool) -> Self {
        self.signature &= !PRIORITIES;
        self.signature |= if is_background {
            BACKGROUND
        } else {
            FOREGROUND
        };
        self
    }

    #[inline]
    pub(super) fn is_background(&self) -> bool {
        self.signature & BACKGROUND != 0
    }

    #[inline]
    pub(super) fn is_top_level(&self) -> bool {
        self.root.is_none()
    }

    #[inline]
    pub(super) fn has_same_root(&self, other: &Self) -> bool {
        self.root == other.root
    }

    /// The root, and then its ancestors.
    pub(super) fn lineage(&self) -> impl Iterator<Item = &Call> {
        // SAFETY: the root is alive for whoever holds its ancestry, and so are a live call's ancestors.
        let root_of = |ancestry: &Self| ancestry.root.map(|it| unsafe { it.get() });
        iter::successors(root_of(self), move |call| root_of(call.ancestry()))
    }

    /// Whether work in this place descends from `call`.
    pub(super) fn is_within(&self, call: &Call) -> bool {
        let steps = self.depth.checked_sub(call.ancestry.depth + 1);
        steps.is_some_and(|steps| {
            self.lineage()
                .nth(steps)
                .is_some_and(|it| ptr::eq(it, call))
        })
    }
}

/// Which work a thread may take.
#[derive(Clone, Copy)]
pub(super) struct Wanted<'a> {
    /// The call that it must descend from. `None` for a thread that waits for nothing.
    pub(super) within: Option<&'a Call>,
    /// `FOREGROUND`, `BACKGROUND` or both.
    pub(super) priorities: u64,
}

impl<'a> Wanted<'a> {
    pub(super) const ANY: Self = Self {
        within: None,
        priorities: PRIORITIES,
    };

    pub(super) fn within(call: &'a Call) -> Self {
        let within = Some(call);
        Self {
            within,
            ..Self::ANY
        }
    }

    pub(super) fn only(self, priorities: u64) -> Self {
        Self { priorities, ..self }
    }

    /// Whether some work with this signature, or with one that is part of it, may be wanted.
    #[inline]
    pub(super) fn may_match(self, signature: u64) -> bool {
        signature & self.priorities != 0 && self.within.is_none_or(|it| it.bits() & !signature == 0)
    }

    pub(super) fn matches(self, place: &Ancestry) -> bool {
        self.may_match(place.signature) && self.within.is_none_or(|call| place.is_within(call))
    }
}

impl Call {
    /// A call with `pending` on its latch.
    ///
    /// # Safety
    ///
    /// The root of `ancestry` must outlive the call, and `waiter` every report to it.
    #[inline]
    pub(super) unsafe fn new(pending: usize, waiter: &Parker, ancestry: Ancestry) -> Self {
        Self {
            latch: AtomicUsize::new(pending),
            waiter: NonNull::from(waiter),
            ancestry,
            label: Label::current(),
            #[cfg(all(test, any(loom, shuttle)))]
            liveness: crate::sync::Liveness::new(),
        }
    }

    #[inline]
    fn ancestry(&self) -> &Ancestry {
        #[cfg(all(test, any(loom, shuttle)))]
        self.liveness.check();
        &self.ancestry
    }

    /// The place of this call's work.
    #[inline]
    pub(super) fn below(&self) -> Ancestry {
        Ancestry {
            root: Some(CallRef::new(self)),
            depth: self.ancestry().depth + 1,
            signature: self.ancestry.signature | self.bits(),
        }
    }

    /// What it adds to a signature: three bits, by a hash of its address.
    #[inline]
    pub(super) fn bits(&self) -> u64 {
        if cfg!(all(test, loom)) {
            // Loom replays runs, and addresses differ between them. So there all calls collide.
            return 8;
        }
        let hash = (ptr::from_ref(self).addr() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let bit = |shift: u32| 1 << (hash >> shift & 63).max(3);
        bit(58) | bit(52) | bit(46)
    }

    /// How its work shows on the timeline, if it would show as `kind` in the foreground.
    #[inline]
    pub(super) fn kind_or(&self, kind: SpanKind) -> SpanKind {
        match self.ancestry().is_background() {
            true => SpanKind::Background,
            false => kind,
        }
    }

    pub(super) fn has_waiter(&self, parker: &Parker) -> bool {
        self.waiter == NonNull::from(parker)
    }

    /// Counts one more thief, which holds the lock of a queue that offers the call's work.
    #[inline]
    pub(super) fn count_up(&self) {
        // The lock orders it before that offer's pop, and so before the end of the wait.
        self.latch.fetch_add(1, Relaxed);
    }

    /// Reports work that the waiter has done itself, so there is nobody to wake.
    #[inline]
    pub(super) fn count_down_as_waiter(&self, amount: usize) {
        // Being an update, it passes the `Release` of earlier reports on to `is_done`.
        self.latch.fetch_sub(amount, Relaxed);
    }

    #[inline]
    pub(super) fn is_done(&self) -> bool {
        self.latch.load(Acquire) == 0 // Pairs with the `Release` in `report`.
    }
}

/// The address of a call. A reference would not do, since the call may end while one is in scope.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct CallRef(NonNull<Call>);

// SAFETY: it stands for a `&Call`, and `Call` is `Sync`.
unsafe impl Send for CallRef {}

impl CallRef {
    #[inline]
    pub(super) fn new(call: &Call) -> Self {
        Self(NonNull::from(call))
    }

    /// # Safety
    ///
    /// The call must stay alive for `'a`.
    #[inline]
    pub(super) unsafe fn get<'a>(self) -> &'a Call {
        // SAFETY: guaranteed by the caller.
        unsafe { self.0.as_ref() }
    }

    /// Lowers the latch by `amount`, and wakes the waiter at zero. The call may be gone afterwards.
    ///
    /// # Safety
    ///
    /// This thread must hold that much of the count, and keep the call's pool alive.
    #[inline]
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
                        let is_wanted = Wanted::within(other).matches(&call.below());
                        assert_eq!(is_wanted, high <= low && high < 40);
                    }
                }
            });
        });
    }
}
