//! What a source of outside work needs to know of a thread: its index, and whether it is in a call.
//!
//! Invariant: the pool of this thread's `Member` is alive.

use std::cell::Cell;
use std::ptr::NonNull;

use super::registry::Registry;
use crate::sync::thread_local;
use crate::unwind::{abort_on_unwind, finally};

thread_local! {
    static MEMBER: Cell<Option<Member>> = const { Cell::new(None) };
    static IS_IN_CALL: Cell<bool> = const { Cell::new(false) };
    static AT_END: Cell<Option<fn()>> = const { Cell::new(None) };
}

/// A pool, and an index in it. A worker has one for life. A source may give one to any other thread.
#[derive(Clone, Copy, Debug)]
pub struct Member(NonNull<Registry>, usize);

impl Member {
    /// Index `index` of `registry`.
    pub fn new(registry: &Registry, index: usize) -> Self {
        Self(NonNull::from(registry), index)
    }

    /// Makes `member` this thread's, and returns the one before.
    ///
    /// # Safety
    ///
    /// Its pool must live until it is replaced, and until each [`Self::with`] that saw it has returned.
    pub unsafe fn replace(member: Option<Self>) -> Option<Self> {
        MEMBER.with(|it| it.replace(member))
    }

    /// Runs `body` as the member `index` of `registry`. It starts outside any call, so whatever waits for
    /// the end of one in there runs in there.
    pub(super) fn run_as(registry: &Registry, index: usize, body: impl FnOnce()) {
        let call = (IS_IN_CALL.with(Cell::take), AT_END.with(Cell::take));
        // SAFETY: the pool is borrowed until it is replaced, since nothing unwinds in between.
        let outer = unsafe { Self::replace(Some(Self::new(registry, index))) };
        abort_on_unwind(body);
        // SAFETY: whoever set the outer one has not replaced it yet.
        unsafe { Self::replace(outer) };
        IS_IN_CALL.with(|it| it.set(call.0));
        AT_END.with(|it| it.set(call.1));
    }

    /// Calls `body` with this thread's pool and index.
    pub fn with<R>(body: impl FnOnce(Option<(&Registry, usize)>) -> R) -> R {
        // SAFETY: guaranteed to `replace`.
        body((MEMBER.with(Cell::get)).map(|it| (unsafe { it.0.as_ref() }, it.1)))
    }
}

/// Runs `body`, which counts as one of the scheduler's calls.
#[inline]
pub fn as_call<R>(body: impl FnOnce() -> R) -> R {
    let is_outermost = !IS_IN_CALL.with(|it| it.replace(true));
    finally(body, || _ = is_outermost.then(end_call))
}

#[inline]
fn end_call() {
    IS_IN_CALL.with(|it| it.set(false));
    AT_END.with(Cell::take).inspect(|action| action());
}

/// Whether this thread is inside one of the scheduler's calls, or runs work that came from one.
pub fn is_in_call() -> bool {
    IS_IN_CALL.with(Cell::get)
}

/// Runs `action` on this thread when its outermost call ends, in place of any earlier one.
pub fn at_end_of_call(action: fn()) {
    AT_END.with(|it| it.set(Some(action)));
}
