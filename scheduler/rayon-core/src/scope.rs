//! Tasks that borrow, on the scheduler's scopes.
//!
//! Invariant: a `Native` is made from a reference that outlasts it, and users only ever get a shared
//! borrow of what holds it.

use std::collections::VecDeque;
use std::fmt;
use std::ptr::NonNull;
use std::sync::{Arc, Mutex};

use scheduler::__interop as interop;

use crate::broadcast::BroadcastContext;
use crate::lock;
use crate::mail::Mail;
use crate::pool::Pool;
use crate::spawn::any_task_waits;

/// Runs `op` in the current pool, and returns its result once all tasks spawned in the scope are done.
///
/// # Panics
///
/// Passes on one panic of `op` or a task. All other tasks still run before that.
pub fn scope<'scope, OP, R>(op: OP) -> R
where
    OP: FnOnce(&Scope<'scope>) -> R + Send,
    R: Send,
{
    if interop::is_seated_work() {
        interop::scope(|native| Scope::lend(native, op))
    } else {
        Pool::with_current(|pool| pool.run(|_| interop::scope(|native| Scope::lend(native, op))))
    }
}

/// As [`scope`], but each thread's tasks start in the order in which it spawned them.
pub fn scope_fifo<'scope, OP, R>(op: OP) -> R
where
    OP: FnOnce(&ScopeFifo<'scope>) -> R + Send,
    R: Send,
{
    scope(|scope| ScopeFifo::begin(scope, op))
}

/// As [`scope`], but `op` runs on this thread, and takes up none of the pool's.
pub fn in_place_scope<'scope, OP, R>(op: OP) -> R
where
    OP: FnOnce(&Scope<'scope>) -> R,
{
    Pool::with_current(|pool| in_place(pool, op))
}

/// As [`scope_fifo`], but `op` runs on this thread, and takes up none of the pool's.
pub fn in_place_scope_fifo<'scope, OP, R>(op: OP) -> R
where
    OP: FnOnce(&ScopeFifo<'scope>) -> R,
{
    Pool::with_current(|pool| in_place_fifo(pool, op))
}

pub(crate) fn in_place<'scope, R>(pool: Pool<'_>, op: impl FnOnce(&Scope<'scope>) -> R) -> R {
    pool.scope_in_place(false, |native| Scope::lend(native, op))
}

pub(crate) fn in_place_fifo<'scope, R>(
    pool: Pool<'_>,
    op: impl FnOnce(&ScopeFifo<'scope>) -> R,
) -> R {
    in_place(pool, |scope| ScopeFifo::begin(scope, op))
}

/// A reference to one of the scheduler's scopes, without the reference's lifetime.
struct Native<'scope>(NonNull<scheduler::Scope<'scope>>);

// SAFETY: it stands for a shared reference, and the scheduler's scope is `Sync`.
unsafe impl Sync for Native<'_> {}
// SAFETY: likewise.
unsafe impl Send for Native<'_> {}

impl<'scope> Native<'scope> {
    fn get(&self) -> &scheduler::Scope<'scope> {
        // SAFETY: the reference that it was made from outlasts it.
        unsafe { self.0.as_ref() }
    }
}

/// Spawns tasks that may borrow for `'scope`. Made by [`scope`].
pub struct Scope<'scope>(Native<'scope>);

impl<'scope> Scope<'scope> {
    fn lend<R>(native: &scheduler::Scope<'scope>, body: impl FnOnce(&Self) -> R) -> R {
        body(&Self(Native(NonNull::from(native))))
    }

    fn pool(&self) -> Pool<'_> {
        Pool::of(interop::pool_of(self.0.get()))
    }

    /// Offers `body` to the scope's pool. The scope waits for it.
    pub fn spawn<BODY>(&self, body: BODY)
    where
        BODY: FnOnce(&Scope<'scope>) + Send + 'scope,
    {
        let native = self.0.get();
        if any_task_waits() {
            self.pool().put_own_tasks_first();
        }
        native.spawn(|native| Self::lend(native, body));
    }

    /// Runs `body` once for each thread index of the scope's pool. The scope waits for it.
    pub fn spawn_broadcast<BODY>(&self, body: BODY)
    where
        BODY: Fn(&Scope<'scope>, BroadcastContext<'_>) + Send + Sync + 'scope,
    {
        let (native, body) = (self.0.get(), Arc::new(body));
        let pool = self.pool();
        let seats = pool.state.seats;
        pool.post((0..seats).map(|seat| {
            let body = Arc::clone(&body);
            let run = move |scope: &Self| body(scope, BroadcastContext::new(seat, seats));
            Mail::Scoped(interop::letter(native, |native| Self::lend(native, run)))
        }));
    }
}

type Queue<'scope> = Mutex<VecDeque<Box<dyn FnOnce(&ScopeFifo<'scope>) + Send + 'scope>>>;

/// Spawns tasks that may borrow for `'scope`. Each thread's start in order. Made by [`scope_fifo`].
pub struct ScopeFifo<'scope> {
    scope: Scope<'scope>,
    /// For each entry the scope has a task, which runs the oldest of that queue. Each seat has a queue,
    /// and the last is for threads without one. With a shared queue, a thread that runs a task of its
    /// own would take another thread's work, ahead of that one's detached tasks.
    queues: Arc<[Queue<'scope>]>,
}

impl<'scope> ScopeFifo<'scope> {
    fn begin<R>(scope: &Scope<'scope>, body: impl FnOnce(&Self) -> R) -> R {
        let queues = (0..=scope.pool().state.seats).map(|_| Queue::default());
        Self::lend(scope, queues.collect(), body)
    }

    fn lend<R>(
        scope: &Scope<'scope>,
        queues: Arc<[Queue<'scope>]>,
        body: impl FnOnce(&Self) -> R,
    ) -> R {
        let scope = Scope(Native(scope.0.0));
        body(&Self { scope, queues })
    }

    /// Offers `body` to the scope's pool, after this thread's earlier ones. The scope waits for it.
    pub fn spawn_fifo<BODY>(&self, body: BODY)
    where
        BODY: FnOnce(&ScopeFifo<'scope>) + Send + 'scope,
    {
        let queues = Arc::clone(&self.queues);
        let own = self.scope.pool().seat().unwrap_or(queues.len() - 1);
        lock(&queues[own]).push_back(Box::new(body));
        self.scope.spawn(move |scope| {
            let oldest = lock(&queues[own]).pop_front();
            Self::lend(scope, queues, oldest.expect("each task has queued one"));
        });
    }

    /// As [`Scope::spawn_broadcast`].
    pub fn spawn_broadcast<BODY>(&self, body: BODY)
    where
        BODY: Fn(&ScopeFifo<'scope>, BroadcastContext<'_>) + Send + Sync + 'scope,
    {
        let queues = Arc::clone(&self.queues);
        self.scope.spawn_broadcast(move |scope, context| {
            Self::lend(scope, Arc::clone(&queues), |scope| body(scope, context));
        });
    }
}

impl fmt::Debug for Scope<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scope").finish_non_exhaustive()
    }
}

impl fmt::Debug for ScopeFifo<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ScopeFifo").finish_non_exhaustive()
    }
}
