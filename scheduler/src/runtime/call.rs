//! Calls, their ancestry and their jobs.
//!
//! Invariant: calls outlive their jobs (see the parent module).

use std::any::Any;
use std::ptr::NonNull;
use std::sync::atomic::AtomicUsize;

use super::latch::Latch;

use crate::timeline::Label;

/// What a panic carries.
pub(super) type Payload = Box<dyn Any + Send>;

/// One fork, loop, scope or graph run. Lives on the stack of the thread that waits for it.
pub(super) struct Call {
    pub(super) latch: Latch,
    /// The root of the lane that this call was made on.
    parent: Option<CallRef>,
    /// Threads that sleep until there is work from this call. Ordered by the sleep protocol's
    /// fences.
    pub(super) sleepers: AtomicUsize,
    pub(super) label: Label,
}

// SAFETY: its parts are atomic or never written, and its pointers lead only to such parts.
unsafe impl Sync for Call {}

impl Call {
    #[inline]
    pub(super) fn new(latch: Latch, parent: Option<CallRef>) -> Self {
        Self {
            latch,
            parent,
            sleepers: AtomicUsize::new(0),
            label: Label::current(),
        }
    }
}

/// The address of a call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct CallRef(NonNull<Call>);

// SAFETY: it stands for a `&Call`, and `Call` is `Sync`.
unsafe impl Send for CallRef {}

impl CallRef {
    #[inline]
    pub(super) fn new(call: &Call) -> Self {
        Self(NonNull::from(call))
    }

    /// The call and then its ancestors.
    ///
    /// # Safety
    ///
    /// The call must stay alive for `'a`.
    pub(super) unsafe fn lineage<'a>(call: Option<Self>) -> impl Iterator<Item = &'a Call> {
        // SAFETY: a call's ancestors outlive it.
        let follow = |call: Option<Self>| call.map(|call| unsafe { call.0.as_ref() });
        std::iter::successors(follow(call), move |call| follow(call.parent))
    }

    /// # Safety
    ///
    /// The call must be alive.
    pub(super) unsafe fn label(self) -> Label {
        // SAFETY: guaranteed by the caller.
        unsafe { self.0.as_ref() }.label
    }

    /// Reports `jobs` of this call as finished. The call may be gone afterwards.
    ///
    /// # Safety
    ///
    /// The current thread must have run these jobs, or counted them and not pushed them, and must
    /// still be in the call's pool.
    #[inline]
    pub(super) unsafe fn finish(self, jobs: usize) {
        // SAFETY: the unreported jobs keep the call alive, and the pool holds the waiter's bed.
        unsafe { Latch::count_down(&raw const (*self.0.as_ptr()).latch, jobs) }
    }
}

/// What a deque holds. Not `Copy`, so that it runs at most once.
pub(super) struct Job {
    pub(super) call: CallRef,
    run: unsafe fn(*mut ()),
    data: *mut (),
}

// SAFETY: `Job::new` demands it.
unsafe impl Send for Job {}

impl Job {
    /// # Safety
    ///
    /// `call` must count this job by the time it is pushed, and outlive it. Until then `run(data)`
    /// must be sound to call once, on any thread, and must not unwind.
    #[inline]
    pub(super) unsafe fn new(call: &Call, run: unsafe fn(*mut ()), data: *mut ()) -> Self {
        Self {
            call: CallRef::new(call),
            run,
            data,
        }
    }

    #[inline]
    pub(super) fn run(self) {
        // SAFETY: guaranteed to `Job::new`.
        unsafe { (self.run)(self.data) }
    }
}
