//! Calls, and which descends from which.
//!
//! Invariant: calls outlive their work (see the parent module), so a live call's ancestors are
//! alive.

use std::ptr::{self, NonNull};

use super::latch::Latch;
use super::parker::Parker;
use crate::sync::AtomicU32;
use crate::timeline::{Label, SpanKind};

/// One fork, loop, scope or graph run, which lives on the stack of the thread that waits for it. Or
/// one detached task, on the heap.
pub(super) struct Call {
    pub(super) latch: Latch,
    /// Shared with its siblings. Made for the work that they were made in, which outlasts them.
    ancestry: NonNull<Ancestry>,
    pub(super) label: Label,
    /// How many parked threads would run its work. `waiters` says how that is ordered.
    pub(super) parked: AtomicU32,
    #[cfg(all(test, any(loom, shuttle)))]
    liveness: crate::sync::Liveness,
}

// SAFETY: its parts are atomic or never written, and its pointers lead only to such parts.
unsafe impl Sync for Call {}
// SAFETY: likewise.
unsafe impl Send for Call {}

/// The place of a call and its siblings in their tree.
#[derive(Clone, Copy)]
pub(super) struct Ancestry {
    pub(super) parent: Option<CallRef>,
    /// A further ancestor. These are skew-binary jump pointers: they span 1, 3, 7, 15... levels, in
    /// a pattern that reaches any ancestor in a logarithmic number of steps.
    jump: Option<CallRef>,
    /// 1 for a call without a parent. `None` counts as depth 0.
    depth: usize,
    jump_depth: usize,
    /// Of all the ancestors.
    pub(super) signature: Signature,
}

// SAFETY: it is never written, and its pointers stand for `&Call`s.
unsafe impl Sync for Ancestry {}

/// A Bloom filter of calls. With it, one load rules out most queues that a waiter may not use. Its
/// lowest bit is a flag instead, which a call's descendants inherit like the rest.
#[derive(Clone, Copy)]
pub(super) struct Signature(pub(super) u64);

impl Signature {
    /// The work gives way to other work. See `background`.
    pub(super) const BACKGROUND: u64 = 1;

    #[inline]
    pub(super) fn has(self, flag: u64) -> bool {
        self.0 & flag != 0
    }

    /// Three bits, by a hash of the call's address.
    #[inline]
    fn of(call: CallRef) -> u64 {
        if cfg!(all(test, loom)) {
            // Loom replays runs, and addresses differ between them. So there all calls collide.
            return 4;
        }
        let hash = (call.0.addr().get() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (1 << (hash >> 58) | 1 << (hash >> 52 & 63) | 1 << (hash >> 46 & 63)) & !Self::BACKGROUND
    }

    #[inline]
    fn may_have(self, call: &Call) -> bool {
        Self::of(CallRef::new(call)) & !self.0 == 0
    }
}

/// Which work a thread may take.
#[derive(Clone, Copy, Default)]
pub(super) struct Wanted<'a> {
    /// The call that it must descend from. `None` for a thread that waits for nothing.
    pub(super) within: Option<&'a Call>,
    /// Flags that it must not have.
    pub(super) without: u64,
}

impl Wanted<'_> {
    pub(super) const FOREGROUND: Self = Self {
        within: None,
        without: Signature::BACKGROUND,
    };

    /// What a thread takes while it waits for `call`.
    pub(super) fn within(call: &Call) -> Wanted<'_> {
        Wanted {
            within: Some(call),
            without: 0,
        }
    }

    /// Whether there can be work that it does not match.
    #[inline]
    pub(super) fn is_choosy(self) -> bool {
        self.within.is_some() || self.without != 0
    }

    /// Exact for the flags. For the call, it may err towards yes.
    #[inline]
    pub(super) fn may_match(self, signature: Signature) -> bool {
        signature.0 & self.without == 0 && self.within.is_none_or(|call| signature.may_have(call))
    }
}

impl Ancestry {
    /// For the calls that a thread makes outside any stolen work.
    pub(super) const TOP_LEVEL: &Self = &Self {
        parent: None,
        jump: None,
        depth: 1,
        jump_depth: 0,
        signature: Signature(0),
    };

    /// The same place, in the background or out of it.
    #[inline]
    pub(super) fn in_background(&self, is_background: bool) -> Self {
        let others = self.signature.0 & !Signature::BACKGROUND;
        Self {
            signature: Signature(others | u64::from(is_background)),
            ..*self
        }
    }

    /// Whether a queue with this ancestry is like a free one: without a root or flags.
    #[inline]
    pub(super) fn is_top_level(&self) -> bool {
        self.parent.is_none() && self.signature.0 == 0
    }

    /// For the children of `parent`.
    ///
    /// # Safety
    ///
    /// `parent` must be alive.
    pub(super) unsafe fn below(parent: CallRef) -> Self {
        // SAFETY: guaranteed by the caller.
        let near = unsafe { parent.get() }.ancestry();
        // SAFETY: a live call's ancestors are alive.
        let far = near.jump.map(|jump| unsafe { jump.get() }.ancestry());
        // Two jumps of equal length in a row make one longer jump.
        let (jump, jump_depth) = far
            .filter(|far| near.depth - far.depth == far.depth - far.jump_depth)
            .map_or((Some(parent), near.depth), |far| (far.jump, far.jump_depth));
        Self {
            parent: Some(parent),
            jump,
            depth: near.depth + 1,
            jump_depth,
            signature: Signature(near.signature.0 | Signature::of(parent)),
        }
    }
}

impl Call {
    /// A call with `pending` on its latch, whose waiter parks on `parker`.
    ///
    /// # Safety
    ///
    /// `ancestry` and its parent must outlive the call.
    #[inline]
    pub(super) unsafe fn new(pending: usize, parker: &Parker, ancestry: &Ancestry) -> Self {
        Self {
            latch: Latch::new(pending, parker),
            ancestry: NonNull::from(ancestry),
            label: Label::current(),
            parked: AtomicU32::new(0),
            #[cfg(all(test, any(loom, shuttle)))]
            liveness: crate::sync::Liveness::new(),
        }
    }

    #[inline]
    pub(super) fn ancestry(&self) -> &Ancestry {
        #[cfg(all(test, any(loom, shuttle)))]
        self.liveness.check();
        // SAFETY: guaranteed to `new`.
        unsafe { self.ancestry.as_ref() }
    }

    pub(super) fn is_background(&self) -> bool {
        self.ancestry().signature.has(Signature::BACKGROUND)
    }

    /// How its work shows on the timeline, if it would show as `kind` in the foreground.
    #[inline]
    pub(super) fn kind_or(&self, kind: SpanKind) -> SpanKind {
        match self.is_background() {
            true => SpanKind::Background,
            false => kind,
        }
    }

    /// The call, and then its ancestors.
    pub(super) fn lineage(&self) -> impl Iterator<Item = &Self> {
        // SAFETY: a live call's ancestors are alive.
        let parent = |call: &&Self| call.ancestry().parent.map(|it| unsafe { it.get() });
        std::iter::successors(Some(self), parent)
    }

    /// Whether this is `other`, or descends from it.
    pub(super) fn is_within(&self, other: &Self) -> bool {
        let depth = other.ancestry().depth;
        let mut call = self;
        while call.ancestry().depth > depth {
            let overshoots = call.ancestry().jump_depth < depth;
            let Ancestry { parent, jump, .. } = *call.ancestry();
            let next = if overshoots { parent } else { jump };
            // SAFETY: a live call's ancestors are alive.
            call = unsafe { next.expect("only depth 0 has no call").get() };
        }
        ptr::eq(call, other)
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

    /// Lowers the call's count by `amount`. The call may be gone afterwards.
    ///
    /// # Safety
    ///
    /// The current thread must hold that much of the count, and must be in the call's pool.
    #[inline]
    pub(super) unsafe fn finish(self, amount: usize) {
        // SAFETY: the count keeps the call alive, and the pool holds the waiter's parker.
        unsafe { Latch::count_down(&raw const (*self.0.as_ptr()).latch, amount) }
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
        // SAFETY: the parent is borrowed.
        let below = (chain.last()).map(|parent| unsafe { Ancestry::below(CallRef::new(parent)) });
        let ancestry = below.as_ref().unwrap_or(Ancestry::TOP_LEVEL);
        // SAFETY: both outlive the call.
        let call = unsafe { Call::new(0, &Parker::default(), ancestry) };
        with_chain(&[chain, &[&call]].concat(), depth - 1, check);
    }

    #[test]
    fn a_call_is_within_its_ancestors_alone() {
        with_chain(&[], 100, &|trunk| {
            with_chain(&trunk[..40], 60, &|branch| {
                for (low, call) in branch.iter().enumerate() {
                    for (high, other) in trunk.iter().enumerate() {
                        assert_eq!(call.is_within(other), high <= low && high < 40);
                    }
                }
            });
        });
    }

    #[test]
    fn the_top_is_a_few_jumps_away() {
        with_chain(&[], 500, &|chain| {
            for call in chain {
                // SAFETY: the whole chain is borrowed.
                let up = |call: &&Call| call.ancestry().jump.map(|jump| unsafe { jump.get() });
                assert!(std::iter::successors(Some(*call), up).count() <= 9);
            }
        });
    }
}
