//! What the `rayon-core` stand-in is built on. **No part of the released interface:** it changes with
//! that package, which comes from the same checkout. `runtime::guest` explains the terms.

use std::sync::Arc;

pub use crate::runtime::{Awaited, Doing, Gate, Guest, Help, Letter, Outsider, Registry, Runnable};
use crate::runtime::{Context, Priority, Settings};
use crate::task::Shared;
use crate::{Scope, pool, timeline};

/// The global pool, which starts if need be.
#[must_use]
pub fn global() -> &'static Registry {
    pool::global()
}

/// Makes a pool from [`new_pool`] the global one, unless that has started.
pub fn offer_as_global(registry: Arc<Registry>) {
    pool::offer_as_global(registry);
}

/// The cores that the process may use.
#[must_use]
pub fn cores() -> usize {
    pool::cores()
}

/// A pool with `seats` whose workers, numbered from 1, the guest starts by [`Registry::work_in_seat`].
/// If one seat is `for_caller`, there is one worker fewer.
#[must_use]
pub fn new_pool(seats: usize, for_caller: bool, stack_size: Option<usize>) -> Arc<Registry> {
    let workers = seats - usize::from(for_caller);
    let registry = Registry::new(Settings {
        is_dedicated: !for_caller,
        stack_size,
        ..Settings::new(1 + workers)
    });
    // Work is offered from the start, however late they come.
    registry.count_workers(workers);
    registry
}

/// Lets the workers of a pool from [`new_pool`] return, once its tasks are done. Call it once.
pub fn close(registry: &Registry) {
    registry.release();
}

/// Whether this thread is running the guest's work, and so has a seat in the current pool.
#[inline]
#[must_use]
pub fn is_seated_work() -> bool {
    Context::current(|context| context.is_some_and(Context::is_seated_work))
}

/// Whether this thread has jobs on offer.
#[must_use]
pub fn offers_jobs() -> bool {
    Context::current(|context| context.is_some_and(Context::offers_jobs))
}

/// Shows `body` on the timeline as a loop.
#[inline]
pub fn as_loop<R>(body: impl FnOnce() -> R) -> R {
    let _span = timeline::loop_span();
    body()
}

/// A `join` that always offers `b`, behind `gate` if there is one, and whose wait takes errands. For seated work.
#[inline]
pub fn fork<A, B: Send>(
    gate: Option<Gate>,
    a: impl FnOnce() -> A,
    b: impl FnOnce() -> B + Send,
) -> (A, B) {
    Context::current(|context| {
        context
            .expect("seated work has a pool")
            .fork_as_guest(gate, a, b)
    })
}

/// A scope whose wait takes errands. For seated work.
pub fn scope<'env, R>(body: impl FnOnce(&Scope<'env>) -> R) -> R {
    Context::current(|context| {
        let context = context.expect("seated work has a pool");
        context.run_group_as_guest(|group| Scope::lend(group, body))
    })
}

/// A scope whose tasks are seated work, for a thread without a seat. The body runs here.
pub fn scope_from_outside<'env, R>(
    registry: &Registry,
    outsider: Outsider<'_>,
    body: impl FnOnce(&Scope<'env>) -> R,
) -> R {
    registry.run_group_from_outside(outsider, |group| Scope::lend(group, body))
}

/// The scope's pool.
#[must_use]
pub fn pool_of<'a>(scope: &'a Scope<'_>) -> &'a Registry {
    scope.registry()
}

/// Spawns a task of `scope`, which is behind `gate` if there is one.
#[inline]
pub fn spawn<'env>(
    scope: &Scope<'env>,
    gate: Option<Gate>,
    task: impl FnOnce(&Scope<'env>) + Send + 'env,
) {
    scope.spawn_behind(gate, task);
}

/// A task of `scope` that the guest delivers itself.
pub fn letter<'env>(scope: &Scope<'env>, task: impl FnOnce(&Scope<'env>) + Send + 'env) -> Letter {
    scope.letter(task)
}

/// A detached task, which holds the pool open until it has run. It is offered to the workers only if
/// `is_for_workers`. It must catch its own panics.
pub fn task(
    registry: &Registry,
    is_for_workers: bool,
    closure: impl FnOnce() + Send + 'static,
) -> Arc<dyn Runnable> {
    let shared = Shared::new(registry, Priority::Foreground, closure);
    if is_for_workers {
        shared.root.submit(shared.clone());
    }
    shared
}
