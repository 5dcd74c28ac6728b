//! A pool of the user's own.

use std::fmt;
use std::sync::Arc;

use scheduler::__interop::Reach;

use crate::context::BroadcastContext;
use crate::current::{Yield, yield_in};
use crate::pool::Pool;
use crate::scope::{Scope, ScopeFifo};
use crate::thread::Thread;

/// A pool with threads of its own, made by a [`ThreadPoolBuilder`](crate::ThreadPoolBuilder).
///
/// Dropping it does not wait. The threads end once all spawned tasks are done.
pub struct ThreadPool(pub(crate) Arc<Pool>);

impl ThreadPool {
    /// Calls `body` with this thread, if it is one of this pool's.
    fn on_own_thread<R>(&self, body: impl FnOnce(Thread<'_>) -> R) -> Option<R> {
        Thread::current(|thread| thread.filter(|it| it.is_in(&self.0)).map(body))
    }

    /// Runs `op` on one of the pool's threads, and waits for it. Parallel calls inside it use this
    /// pool, the scheduler's own too.
    ///
    /// # Panics
    ///
    /// Passes on a panic of `op`.
    pub fn install<OP, R>(&self, op: OP) -> R
    where
        OP: FnOnce() -> R + Send,
        R: Send,
    {
        self.0.install(|_, _| op())
    }

    /// [`broadcast`](crate::broadcast()), in this pool.
    pub fn broadcast<OP, R>(&self, op: OP) -> Vec<R>
    where
        OP: Fn(BroadcastContext<'_>) -> R + Sync,
        R: Send,
    {
        self.0.broadcast(op)
    }

    /// How many threads it has.
    #[must_use]
    pub fn current_num_threads(&self) -> usize {
        self.0.threads()
    }

    /// This thread's index, if it is one of this pool's.
    #[must_use]
    pub fn current_thread_index(&self) -> Option<usize> {
        self.on_own_thread(|thread| thread.index)
    }

    /// [`current_thread_has_pending_tasks`](crate::current_thread_has_pending_tasks), if this thread is one of this pool's.
    #[must_use]
    pub fn current_thread_has_pending_tasks(&self) -> Option<bool> {
        self.on_own_thread(|thread| thread.has_pending_jobs())
    }

    /// [`join`](crate::join()), in this pool.
    pub fn join<A, B, RA, RB>(&self, oper_a: A, oper_b: B) -> (RA, RB)
    where
        A: FnOnce() -> RA + Send,
        B: FnOnce() -> RB + Send,
        RA: Send,
        RB: Send,
    {
        self.install(|| crate::join::join(oper_a, oper_b))
    }

    /// [`scope`](crate::scope()), in this pool.
    pub fn scope<'scope, OP, R>(&self, op: OP) -> R
    where
        OP: FnOnce(&Scope<'scope>) -> R + Send,
        R: Send,
    {
        self.install(|| self.in_place_scope(op))
    }

    /// [`scope_fifo`](crate::scope_fifo), in this pool.
    pub fn scope_fifo<'scope, OP, R>(&self, op: OP) -> R
    where
        OP: FnOnce(&ScopeFifo<'scope>) -> R + Send,
        R: Send,
    {
        self.install(|| self.in_place_scope_fifo(op))
    }

    /// [`in_place_scope`](crate::in_place_scope), with the tasks in this pool.
    pub fn in_place_scope<'scope, OP, R>(&self, op: OP) -> R
    where
        OP: FnOnce(&Scope<'scope>) -> R,
    {
        self.0.in_place_scope(op)
    }

    /// [`in_place_scope_fifo`](crate::in_place_scope_fifo), with the tasks in this pool.
    pub fn in_place_scope_fifo<'scope, OP, R>(&self, op: OP) -> R
    where
        OP: FnOnce(&ScopeFifo<'scope>) -> R,
    {
        self.0.in_place_scope_fifo(op)
    }

    /// [`spawn`](crate::spawn()), in this pool.
    pub fn spawn<OP>(&self, op: OP)
    where
        OP: FnOnce() + Send + 'static,
    {
        self.0.spawn(op);
    }

    /// [`spawn_fifo`](crate::spawn_fifo), in this pool.
    pub fn spawn_fifo<OP>(&self, op: OP)
    where
        OP: FnOnce() + Send + 'static,
    {
        self.0.spawn_fifo(op);
    }

    /// [`spawn_broadcast`](crate::spawn_broadcast), in this pool.
    pub fn spawn_broadcast<OP>(&self, op: OP)
    where
        OP: Fn(BroadcastContext<'_>) + Send + Sync + 'static,
    {
        self.0.spawn_broadcast(op);
    }

    /// [`yield_now`](crate::yield_now), if this thread is one of this pool's.
    pub fn yield_now(&self) -> Option<Yield> {
        self.on_own_thread(|thread| yield_in(thread, Reach::All))
    }

    /// [`yield_local`](crate::yield_local), if this thread is one of this pool's.
    pub fn yield_local(&self) -> Option<Yield> {
        self.on_own_thread(|thread| yield_in(thread, Reach::Pinned))
    }
}

impl Drop for ThreadPool {
    fn drop(&mut self) {
        self.0.registry.release();
    }
}

impl fmt::Debug for ThreadPool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ThreadPool")
            .field("num_threads", &self.current_num_threads())
            .finish_non_exhaustive()
    }
}
