//! Jobs that nobody waits for.

use crate::global::with_current_pool;
use crate::job::Job;
use crate::pool::Pool;

/// Runs `func` on the current pool, without waiting for it. A thread starts its own newest task first.
///
/// A panic goes to the pool's [handler](crate::ThreadPoolBuilder::panic_handler), or aborts.
pub fn spawn<F>(func: F)
where
    F: FnOnce() + Send + 'static,
{
    with_current_pool(|pool| pool.spawn(func));
}

/// As [`spawn`], but the tasks of one thread start in the order in which they were spawned.
pub fn spawn_fifo<F>(func: F)
where
    F: FnOnce() + Send + 'static,
{
    with_current_pool(|pool| pool.spawn_fifo(func));
}

impl Pool {
    pub(crate) fn spawn(&self, func: impl FnOnce() + Send + 'static) {
        self.submit(self.detach(func), |thread, job| thread.push(job));
    }

    pub(crate) fn spawn_fifo(&self, func: impl FnOnce() + Send + 'static) {
        self.submit(self.detach(func), |thread, job| thread.push_fifo(job));
    }

    /// A job for this pool, which stays open until that has run.
    pub(crate) fn detach(&self, func: impl FnOnce() + Send + 'static) -> Job {
        let activity = self.begin();
        Job::detached(|| {
            with_current_pool(|pool| {
                pool.run_handling_panics(func);
                pool.end(activity);
            });
        })
    }
}
