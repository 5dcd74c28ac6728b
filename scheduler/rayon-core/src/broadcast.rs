//! Running a closure once on every thread.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex};

use crate::context::BroadcastContext;
use crate::global::with_current_pool;
use crate::pool::Pool;

/// Runs `op` once on each thread of the current pool, and returns the results by thread index.
///
/// A thread runs its part once its own deque is empty.
///
/// # Panics
///
/// Passes on the panic of the lowest index, once all have ended.
pub fn broadcast<OP, R>(op: OP) -> Vec<R>
where
    OP: Fn(BroadcastContext<'_>) -> R + Sync,
    R: Send,
{
    with_current_pool(|pool| pool.broadcast(op))
}

/// As [`broadcast`], without waiting. A panic is handled as in [`spawn`](crate::spawn()).
pub fn spawn_broadcast<OP>(op: OP)
where
    OP: Fn(BroadcastContext<'_>) + Send + Sync + 'static,
{
    with_current_pool(|pool| pool.spawn_broadcast(op));
}

impl Pool {
    pub(crate) fn broadcast<R: Send>(
        &self,
        op: impl Fn(BroadcastContext<'_>) -> R + Sync,
    ) -> Vec<R> {
        let results: Vec<_> = (0..self.threads()).map(|_| Mutex::new(None)).collect();
        self.in_place_scope(|scope| {
            scope.spawn_broadcast(|_, context| {
                let place = &results[context.index()];
                let result = catch_unwind(AssertUnwindSafe(|| op(context)));
                *place.lock().expect("only this part locks it") = Some(result);
            });
        });
        let results = results.into_iter().flat_map(Mutex::into_inner).flatten();
        (results.map(|it| it.unwrap_or_else(|payload| resume_unwind(payload)))).collect()
    }

    pub(crate) fn spawn_broadcast(
        &self,
        op: impl Fn(BroadcastContext<'_>) + Send + Sync + 'static,
    ) {
        let (threads, op) = (self.threads(), Arc::new(op));
        self.post(|index| {
            let op = Arc::clone(&op);
            self.detach(move || op(BroadcastContext::new(index, threads)))
        });
    }
}
