//! A pool of the user's own, and what a thread can ask about its pool.

use std::fmt;
use std::sync::Arc;

use scheduler::__interop::{self as interop, Doing, Guest, Help, Registry};

use crate::pool::Pool;
use crate::{BroadcastContext, Scope, ScopeFifo, scope};

/// A pool with threads of its own, made by a [`ThreadPoolBuilder`](crate::ThreadPoolBuilder).
///
/// Dropping it does not wait. The threads end once all spawned tasks are done.
pub struct ThreadPool(pub(crate) Arc<Registry>);

impl ThreadPool {
    fn pool(&self) -> Pool<'_> {
        Pool::of(&self.0)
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
        self.pool().run(|_| op())
    }

    /// [`broadcast`](crate::broadcast()), in this pool.
    pub fn broadcast<OP, R>(&self, op: OP) -> Vec<R>
    where
        OP: Fn(BroadcastContext<'_>) -> R + Sync,
        R: Send,
    {
        self.pool().broadcast(op)
    }

    /// How many threads it has.
    #[must_use]
    pub fn current_num_threads(&self) -> usize {
        self.pool().state.seats
    }

    /// This thread's index, if it is one of this pool's.
    #[must_use]
    pub fn current_thread_index(&self) -> Option<usize> {
        self.pool().seat()
    }

    /// [`current_thread_has_pending_tasks`], if this thread is one of this pool's.
    #[must_use]
    pub fn current_thread_has_pending_tasks(&self) -> Option<bool> {
        Some(self.pool().has_pending_tasks(self.pool().seat()?))
    }

    /// [`join`](crate::join()), in this pool.
    pub fn join<A, B, RA, RB>(&self, oper_a: A, oper_b: B) -> (RA, RB)
    where
        A: FnOnce() -> RA + Send,
        B: FnOnce() -> RB + Send,
        RA: Send,
        RB: Send,
    {
        self.install(|| crate::join(oper_a, oper_b))
    }

    /// [`scope`](crate::scope()), in this pool.
    pub fn scope<'scope, OP, R>(&self, op: OP) -> R
    where
        OP: FnOnce(&Scope<'scope>) -> R + Send,
        R: Send,
    {
        self.install(|| crate::scope(op))
    }

    /// [`scope_fifo`](crate::scope_fifo), in this pool.
    pub fn scope_fifo<'scope, OP, R>(&self, op: OP) -> R
    where
        OP: FnOnce(&ScopeFifo<'scope>) -> R + Send,
        R: Send,
    {
        self.install(|| crate::scope_fifo(op))
    }

    /// [`in_place_scope`](crate::in_place_scope), with the tasks in this pool.
    pub fn in_place_scope<'scope, OP, R>(&self, op: OP) -> R
    where
        OP: FnOnce(&Scope<'scope>) -> R,
    {
        scope::in_place(self.pool(), op)
    }

    /// [`in_place_scope_fifo`](crate::in_place_scope_fifo), with the tasks in this pool.
    pub fn in_place_scope_fifo<'scope, OP, R>(&self, op: OP) -> R
    where
        OP: FnOnce(&ScopeFifo<'scope>) -> R,
    {
        scope::in_place_fifo(self.pool(), op)
    }

    /// [`spawn`](crate::spawn()), in this pool.
    pub fn spawn<OP>(&self, op: OP)
    where
        OP: FnOnce() + Send + 'static,
    {
        self.pool().spawn(op);
    }

    /// The same as [`Self::spawn`].
    pub fn spawn_fifo<OP>(&self, op: OP)
    where
        OP: FnOnce() + Send + 'static,
    {
        self.spawn(op);
    }

    /// [`spawn_broadcast`](crate::spawn_broadcast), in this pool.
    pub fn spawn_broadcast<OP>(&self, op: OP)
    where
        OP: Fn(BroadcastContext<'_>) + Send + Sync + 'static,
    {
        self.pool().spawn_broadcast(op);
    }

    /// [`yield_now`], if this thread is one of this pool's.
    pub fn yield_now(&self) -> Option<Yield> {
        Some(self.pool().yield_to(self.pool().seat()?, Help::Anybody))
    }

    /// [`yield_local`], if this thread is one of this pool's.
    pub fn yield_local(&self) -> Option<Yield> {
        Some(self.pool().yield_to(self.pool().seat()?, Help::Itself))
    }
}

impl Drop for ThreadPool {
    fn drop(&mut self) {
        interop::close(&self.0);
    }
}

impl fmt::Debug for ThreadPool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ThreadPool")
            .field("num_threads", &self.current_num_threads())
            .finish_non_exhaustive()
    }
}

/// What came of [`yield_now`] or [`yield_local`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Yield {
    /// The thread ran a piece of work.
    Executed,
    /// It found none.
    Idle,
}

/// The threads of the pool that this thread works in, or else of the global pool.
#[inline]
#[must_use]
pub fn current_num_threads() -> usize {
    Pool::with_current(|pool| pool.state.seats)
}

/// This thread's index in the pool that it works in. No other thread has it at the same time.
#[inline]
#[must_use]
pub fn current_thread_index() -> Option<usize> {
    Pool::with_home(|home| Some(home?.1))
}

/// Whether work that this thread has offered is still waiting. `None` outside a pool.
#[must_use]
pub fn current_thread_has_pending_tasks() -> Option<bool> {
    Pool::with_home(|home| home.map(|(pool, seat)| pool.has_pending_tasks(seat)))
}

/// Runs one piece of rayon's work from anywhere in this thread's pool. `None` outside a pool.
pub fn yield_now() -> Option<Yield> {
    Pool::with_home(|home| home.map(|(pool, seat)| pool.yield_to(seat, Help::Anybody)))
}

/// Runs one piece of the work that is this thread's own. `None` outside a pool.
pub fn yield_local() -> Option<Yield> {
    Pool::with_home(|home| home.map(|(pool, seat)| pool.yield_to(seat, Help::Itself)))
}

impl Pool<'_> {
    fn has_pending_tasks(self, seat: usize) -> bool {
        interop::offers_jobs() || self.state.spawned.any_of(Some(seat))
    }

    fn yield_to(self, seat: usize, whom: Help<'_>) -> Yield {
        let Pool { registry, state } = self;
        let takes_any = matches!(whom, Help::Anybody);
        let has_run = registry.in_seat(seat, || {
            registry.help_once(seat, Help::Itself)
                || state.spawned.run_one_of(Some(seat))
                || state.run_errand(seat, Doing::Searching)
                || takes_any && (registry.help_once(seat, whom) || state.spawned.run_any(seat))
        });
        if has_run {
            Yield::Executed
        } else {
            Yield::Idle
        }
    }
}
