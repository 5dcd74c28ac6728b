//! Two closures, side by side.
//!
//! **Trusted.** `sort::merge` relies on both closures having run when a fork returns.

use crate::pool::with_context;
use crate::runtime::{Context, LoopRoot};

/// Runs `a` and `b`, side by side if a thread is free, and returns both results.
///
/// Allocates nothing. While every worker is busy and this one already has jobs on offer, it simply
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
    if Context::current(|context| context.is_some_and(Context::is_plainly_saturated)) {
        (a(), b())
    } else {
        fork_unless_saturated(a, b)
    }
}

#[inline(never)]
fn fork_unless_saturated<A, B: Send>(
    a: impl FnOnce() -> A,
    b: impl FnOnce() -> B + Send,
) -> (A, B) {
    if Context::current(|context| context.is_some_and(Context::is_saturated)) {
        (a(), b())
    } else {
        fork(a, b)
    }
}

/// As [`join()`], but `b` is always on offer while `a` runs.
#[inline]
pub(crate) fn fork<A, B: Send>(a: impl FnOnce() -> A, b: impl FnOnce() -> B + Send) -> (A, B) {
    fork_in_loop(LoopRoot::default(), a, b)
}

/// A fork that helps anywhere below `root` while it waits.
#[inline(never)]
pub(crate) fn fork_in_loop<A, B: Send>(
    root: LoopRoot<'_>,
    a: impl FnOnce() -> A,
    b: impl FnOnce() -> B + Send,
) -> (A, B) {
    Context::current(|context| match context {
        Some(context) => context.fork(root, a, b),
        // By way of this function again, so that the fork is compiled once.
        None => with_context(|_| fork_in_loop(root, a, b)),
    })
}
