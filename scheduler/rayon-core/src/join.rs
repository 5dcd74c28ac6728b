//! Two closures, both of which run whatever happens.
//!
//! Invariant: the caller leaves only once it has taken its job back, or the job's latch is open.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use scheduler::__interop::abort_on_unwind;

use crate::context::FnContext;
use crate::global;
use crate::job::StackJob;
use crate::thread::Thread;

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
    Thread::current(|thread| match thread {
        Some(thread) => fork(thread, false, oper_a, oper_b),
        None => fork_from_outside(oper_a, oper_b),
    })
}

#[cold]
fn fork_from_outside<RA: Send, RB: Send>(
    a: impl FnOnce(FnContext) -> RA + Send,
    b: impl FnOnce(FnContext) -> RB + Send,
) -> (RA, RB) {
    global::get().install(|thread, was_sent| fork(thread, was_sent, a, b))
}

#[inline]
fn fork<RA, RB: Send>(
    thread: Thread<'_>,
    was_sent: bool,
    a: impl FnOnce(FnContext) -> RA,
    b: impl FnOnce(FnContext) -> RB + Send,
) -> (RA, RB) {
    let second = StackJob::new(|migrated| b(FnContext::new(migrated)), thread.index);
    let first = abort_on_unwind(|| {
        // SAFETY: nothing unwinds, and we do not move `second`, before the job is back or has finished.
        thread.push(unsafe { second.as_job() });
        let first = catch_unwind(AssertUnwindSafe(|| a(FnContext::new(was_sent))));
        // Tasks that `a` has spawned lie on top of the job.
        while first.is_ok() && !second.latch.is_open() {
            match thread.pop() {
                Some(job) if second.is(&job) => return first,
                Some(job) => thread.run(job),
                None => break,
            }
        }
        thread.wait(&second.latch);
        first
    });
    match first {
        Ok(first) => (first, second.finish(was_sent)),
        Err(payload) => resume_unwind(payload),
    }
}
