//! bevy's task pool, with as many threads as ours.

use bevy_tasks::{ComputeTaskPool, TaskPoolBuilder};

/// Runs `body` on a worker of the pool, while this thread sleeps.
///
/// An outside caller helps with a parallel query, which would give bevy one thread more than us.
/// One worker fewer is no remedy: bevy cuts a query by the number of workers, and with a single
/// one it does not go parallel at all. The workers sleep when idle, so they may outlive the sample.
pub(in crate::stores) fn inside_bevy_pool<R: Send + 'static>(body: impl FnOnce() -> R + Send) -> R {
    let builder = TaskPoolBuilder::new().num_threads(scheduler::thread_count());
    let pool = ComputeTaskPool::get_or_init(|| builder.build());
    let caller_helps = false;
    let mut results =
        pool.scope_with_executor(caller_helps, None, |scope| scope.spawn(async { body() }));
    results.pop().expect("one task gives one result")
}
