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
use crate::spawned::any_task_waits;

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

/// As [`scope`], but the tasks start in the order in which they were spawned.
pub fn scope_fifo<'scope, OP, R>(op: OP) -> R
where
    OP: FnOnce(&ScopeFifo<'scope>) -> R + Send,
    R: Send,
{
    scope(|scope| ScopeFifo::lend(scope, Arc::default(), op))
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
    in_place(pool, |scope| ScopeFifo::lend(scope, Arc::default(), op))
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

    /// Offers `body` to the scope's pool. The scope waits for it.
    pub fn spawn<BODY>(&self, body: BODY)
    where
        BODY: FnOnce(&Scope<'scope>) + Send + 'scope,
    {
        let native = self.0.get();
        let pool = any_task_waits().then(|| Pool::of(interop::pool_of(native)));
        let gate = pool.and_then(Pool::put_own_tasks_first);
        interop::spawn(native, gate, |native| Self::lend(native, body));
    }

    /// Runs `body` once for each thread index of the scope's pool. The scope waits for it.
    pub fn spawn_broadcast<BODY>(&self, body: BODY)
    where
        BODY: Fn(&Scope<'scope>, BroadcastContext<'_>) + Send + Sync + 'scope,
    {
        let (native, body) = (self.0.get(), Arc::new(body));
        let pool = Pool::of(interop::pool_of(native));
        let seats = pool.state.seats;
        pool.post((0..seats).map(|seat| {
            let body = Arc::clone(&body);
            let run = move |scope: &Self| body(scope, BroadcastContext::new(seat, seats));
            Mail::Scoped(interop::letter(native, |native| Self::lend(native, run)))
        }));
    }
}

type Queue<'scope> = Arc<Mutex<VecDeque<Box<dyn FnOnce(&ScopeFifo<'scope>) + Send + 'scope>>>>;

/// Spawns tasks that start in that order, and may borrow for `'scope`. Made by [`scope_fifo`].
pub struct ScopeFifo<'scope> {
    scope: Scope<'scope>,
    /// For each of these the scope has a task, which runs the oldest.
    queue: Queue<'scope>,
}

impl<'scope> ScopeFifo<'scope> {
    fn lend<R>(scope: &Scope<'scope>, queue: Queue<'scope>, body: impl FnOnce(&Self) -> R) -> R {
        let scope = Scope(Native(scope.0.0));
        body(&Self { scope, queue })
    }

    /// Offers `body` to the scope's pool, after those spawned before. The scope waits for it.
    pub fn spawn_fifo<BODY>(&self, body: BODY)
    where
        BODY: FnOnce(&ScopeFifo<'scope>) + Send + 'scope,
    {
        let queue = Arc::clone(&self.queue);
        lock(&queue).push_back(Box::new(body));
        self.scope.spawn(move |scope| {
            let oldest = lock(&queue).pop_front();
            Self::lend(scope, queue, oldest.expect("each task has queued one"));
        });
    }

    /// As [`Scope::spawn_broadcast`].
    pub fn spawn_broadcast<BODY>(&self, body: BODY)
    where
        BODY: Fn(&ScopeFifo<'scope>, BroadcastContext<'_>) + Send + Sync + 'scope,
    {
        let queue = Arc::clone(&self.queue);
        self.scope.spawn_broadcast(move |scope, context| {
            Self::lend(scope, Arc::clone(&queue), |scope| body(scope, context));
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
