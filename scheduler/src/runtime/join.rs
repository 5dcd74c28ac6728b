//! Two closures, side by side.
//!
//! Invariant: between the push of the second closure and its pop or its latch, only the thread that
//! has the job touches the closure and its result.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::Context;
use super::call::{Call, Job, Payload};
use crate::unwind::{abort_on_unwind, discard};

/// Runs `a` and `b`, side by side if a thread is free, and returns both results.
///
/// Allocates nothing. While every thread is busy and this one already has jobs on offer, it simply
/// calls `a` and then `b`, so neither may wait for the other.
///
/// # Panics
///
/// Passes on a panic of either closure (that of `a` if both panic) once neither is running. If `a`
/// panics before `b` has started, `b` does not run.
///
/// ```
/// fn sum(numbers: &[u64]) -> u64 {
///     if numbers.len() <= 100 {
///         return numbers.iter().sum();
///     }
///     let (left, right) = numbers.split_at(numbers.len() / 2);
///     let (left, right) = scheduler::join(|| sum(left), || sum(right));
///     left + right
/// }
/// assert_eq!(sum(&[2; 1000]), 2000);
/// ```
#[inline]
pub fn join<A: Send, B: Send>(
    a: impl FnOnce() -> A + Send,
    b: impl FnOnce() -> B + Send,
) -> (A, B) {
    if Context::peek(|context| context.is_some_and(Context::is_saturated)) {
        (a(), b())
    } else {
        fork(a, b)
    }
}

/// As [`join`], but `b` is always on offer while `a` runs.
#[inline]
pub(crate) fn fork<A, B: Send>(a: impl FnOnce() -> A, b: impl FnOnce() -> B + Send) -> (A, B) {
    fork_among(None, a, b)
}

/// A fork that helps anywhere in `family` while it waits.
#[inline(never)]
pub(super) fn fork_among<A, B: Send>(
    family: Option<&Call>,
    a: impl FnOnce() -> A,
    b: impl FnOnce() -> B + Send,
) -> (A, B) {
    Context::peek(|context| match context {
        Some(context) if context.threads() == 1 => (a(), b()),
        Some(context) if !context.is_crowded() => fork_in(context, family, a, b),
        _ => {
            let crew = match context {
                Some(context) => context.crew,
                None => crate::pool::global(),
            };
            Context::enter(crew, |_| fork_among(family, a, b))
        }
    })
}

/// The second closure, and then its result.
struct Second<F, B> {
    task: Option<F>,
    result: Option<Result<B, Payload>>,
}

impl<F: FnOnce() -> B + Send, B: Send> Second<F, B> {
    /// # Safety
    ///
    /// `this` must point at a `Self` that nothing else is using.
    unsafe fn run(this: *mut ()) {
        // SAFETY: guaranteed by the caller.
        let this = unsafe { &mut *this.cast::<Self>() };
        this.result = this
            .task
            .take()
            .map(|task| catch_unwind(AssertUnwindSafe(task)));
    }
}

#[inline]
fn fork_in<A, B: Send, F: FnOnce() -> B + Send>(
    context: &Context<'_>,
    family: Option<&Call>,
    a: impl FnOnce() -> A,
    b: F,
) -> (A, B) {
    let mut second = Second {
        task: Some(b),
        result: None,
    };
    let call = context.new_call(1);
    let first = abort_on_unwind(|| {
        // No scope may put a job on top of ours.
        let outer = context.top.take();
        // SAFETY: the closure and its result are `Send`, and `run` catches panics. We do not leave,
        // or touch `second`, until the job is popped or has finished.
        context.push(unsafe { Job::new(&call, Second::<F, B>::run, (&raw mut second).cast()) });
        let first = catch_unwind(AssertUnwindSafe(a));
        if context.pop().is_none() {
            context.wait(&call, family);
        }
        context.top.set(outer);
        first
    });
    match (first, second.task, second.result) {
        (Ok(first), Some(task), _) => (first, task()),
        (Ok(first), None, Some(Ok(second))) => (first, second),
        (Ok(first), None, Some(Err(payload))) => {
            discard(first);
            resume_unwind(payload)
        }
        (Err(payload), task, result) => {
            discard((task, result));
            resume_unwind(payload)
        }
        (Ok(_), None, None) => unreachable!("a finished job leaves its result"),
    }
}
