//! Two closures, both of which run whatever happens.

use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr;

use scheduler::__interop::{self as interop, Gate};

use crate::pool::Pool;
use crate::spawned::any_task_waits;

/// Tells a closure of [`join_context`] how it was called.
#[derive(Debug)]
pub struct FnContext {
    migrated: bool,
    /// It is about one thread, and stays there.
    not_send: PhantomData<*const ()>,
}

impl FnContext {
    #[inline]
    fn new(migrated: bool) -> Self {
        Self {
            migrated,
            not_send: PhantomData,
        }
    }

    /// Whether the closure runs on another thread than the one that passed it, or was passed from
    /// outside the pool.
    #[inline]
    #[must_use]
    pub fn migrated(&self) -> bool {
        self.migrated
    }
}

/// Runs both closures, side by side if a thread is free, and returns both results.
///
/// # Panics
///
/// Both closures run even if one panics. Then that panic is passed on: the first's if both do.
#[inline]
pub fn join<A, B, RA, RB>(oper_a: A, oper_b: B) -> (RA, RB)
where
    A: FnOnce() -> RA + Send,
    B: FnOnce() -> RB + Send,
    RA: Send,
    RB: Send,
{
    join_context(|_| oper_a(), |_| oper_b())
}

/// As [`join`], and tells each closure whether it has moved to another thread.
#[inline]
pub fn join_context<A, B, RA, RB>(oper_a: A, oper_b: B) -> (RA, RB)
where
    A: FnOnce(FnContext) -> RA + Send,
    B: FnOnce(FnContext) -> RB + Send,
    RA: Send,
    RB: Send,
{
    if interop::is_seated_work() {
        fork(false, oper_a, oper_b)
    } else {
        Pool::with_current(|pool| pool.run(|from_outside| fork(from_outside, oper_a, oper_b)))
    }
}

/// Differs between threads that are alive.
#[inline]
fn thread_mark() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| ptr::from_ref(mark).addr())
}

#[cold]
fn put_own_tasks_first() -> Option<Gate> {
    Pool::with_current(|pool| pool.put_own_tasks_first())
}

#[inline(never)]
fn fork<RA, RB: Send>(
    from_outside: bool,
    a: impl FnOnce(FnContext) -> RA,
    b: impl FnOnce(FnContext) -> RB + Send,
) -> (RA, RB) {
    let gate = any_task_waits().then(put_own_tasks_first).flatten();
    let origin = thread_mark();
    let b = move || b(FnContext::new(from_outside || thread_mark() != origin));
    // The scheduler would skip `b` after a panic of `a`, so it must see none.
    let results = interop::fork(
        gate,
        || catch_unwind(AssertUnwindSafe(|| a(FnContext::new(from_outside)))),
        || catch_unwind(AssertUnwindSafe(b)),
    );
    match results {
        (Ok(first), Ok(second)) => (first, second),
        (Err(payload), _) | (_, Err(payload)) => resume_unwind(payload),
    }
}
