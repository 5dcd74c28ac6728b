//! Jobs that borrow, and calls from outside the pool, which are scopes of one job.
//!
//! Invariant: a scope stays in place until its latch is open, and a `&Scope` exists only in its body and
//! its jobs. Each of those holds a count.

use std::fmt;
use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::Arc;

use scheduler::__interop::{FirstPanic, Parker, abort_on_unwind};

use crate::context::BroadcastContext;
use crate::global::with_current_pool;
use crate::job::{Fifo, Job};
use crate::latch::{Latch, Waiter};
use crate::pool::Pool;
use crate::thread::Thread;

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
    with_current_pool(|pool| pool.install(|_, _| pool.in_place_scope(op)))
}

/// As [`scope`], but the tasks of one thread start in the order in which they were spawned.
pub fn scope_fifo<'scope, OP, R>(op: OP) -> R
where
    OP: FnOnce(&ScopeFifo<'scope>) -> R + Send,
    R: Send,
{
    with_current_pool(|pool| pool.install(|_, _| pool.in_place_scope_fifo(op)))
}

/// As [`scope`], but `op` runs on this thread.
pub fn in_place_scope<'scope, OP, R>(op: OP) -> R
where
    OP: FnOnce(&Scope<'scope>) -> R,
{
    with_current_pool(|pool| pool.in_place_scope(op))
}

/// As [`scope_fifo`], but `op` runs on this thread.
pub fn in_place_scope_fifo<'scope, OP, R>(op: OP) -> R
where
    OP: FnOnce(&ScopeFifo<'scope>) -> R,
{
    with_current_pool(|pool| pool.in_place_scope_fifo(op))
}

impl Pool {
    /// Runs `op` on a thread of this pool, and tells it whether it had to be sent there.
    pub(crate) fn install<R: Send>(&self, op: impl FnOnce(Thread<'_>, bool) -> R + Send) -> R {
        self.with_loan(|thread| {
            if let Some(thread) = thread.filter(|it| it.is_in(self)) {
                return op(thread, false);
            }
            let mut result = None;
            let run = |thread: Option<Thread<'_>>| op(thread.expect("it runs a job"), true);
            let scope = Scope::new(self);
            scope.complete(|| scope.spawn(|_| result = Some(Thread::current(run))));
            result.expect("the scope has waited for it")
        })
    }

    pub(crate) fn in_place_scope<'scope, R>(&self, op: impl FnOnce(&Scope<'scope>) -> R) -> R {
        let scope = Scope::new(self);
        self.with_loan(|_| scope.complete(|| op(&scope)))
    }

    pub(crate) fn in_place_scope_fifo<'scope, R>(
        &self,
        op: impl FnOnce(&ScopeFifo<'scope>) -> R,
    ) -> R {
        let fifo = ScopeFifo {
            scope: Scope::new(self),
            fifos: (0..self.threads()).map(|_| Fifo::default()).collect(),
        };
        self.with_loan(|_| fifo.scope.complete(|| op(&fifo)))
    }
}

/// Spawns tasks that may borrow for `'scope`. Made by [`scope`].
pub struct Scope<'scope> {
    /// Borrowed by the function that has made the scope.
    pool: NonNull<Pool>,
    latch: Latch,
    panic: FirstPanic,
    /// Invariant, so that `'scope` cannot shrink to a borrow that ends before the scope does.
    borrows: PhantomData<fn(&'scope ()) -> &'scope ()>,
}

// SAFETY: the pointer stands for a `&Pool`, and `Pool` is `Sync`.
unsafe impl Sync for Scope<'_> {}
// SAFETY: likewise.
unsafe impl Send for Scope<'_> {}

impl<'scope> Scope<'scope> {
    /// Offers `body` to the scope's pool. The scope waits for it.
    pub fn spawn<BODY>(&self, body: BODY)
    where
        BODY: FnOnce(&Scope<'scope>) + Send + 'scope,
    {
        self.pool().submit(self.job(|| body(self)), |thread, job| {
            thread.push(job);
        });
    }

    /// Runs `body` once on each thread of the scope's pool. The scope waits for it.
    pub fn spawn_broadcast<BODY>(&self, body: BODY)
    where
        BODY: Fn(&Scope<'scope>, BroadcastContext<'_>) + Send + Sync + 'scope,
    {
        self.post(move |context| body(self, context));
    }

    fn new(pool: &Pool) -> Self {
        Self {
            pool: NonNull::from(pool),
            latch: Latch::new(None),
            panic: FirstPanic::default(),
            borrows: PhantomData,
        }
    }

    fn pool(&self) -> &Pool {
        // SAFETY: the function that has made the scope borrows the pool until the scope has ended.
        unsafe { self.pool.as_ref() }
    }

    /// **Trusted:** `work` may borrow only the scope itself, and what lives for `'scope`.
    fn job(&self, work: impl FnOnce() + Send) -> Job {
        // SAFETY: we have a `&Scope`, so the body or a job holds a count. `complete` waits for the latch,
        // within `'scope`.
        unsafe { Job::boxed(Some(&self.latch), || self.panic.catch(work)) }
    }

    /// **Trusted:** as for [`Self::job`].
    fn post(&self, part: impl Fn(BroadcastContext<'_>) + Send + Sync) {
        let (part, threads) = (Arc::new(part), self.pool().threads());
        // The scope may end with the last part, so this thread lets go of `part` while it holds a count.
        self.pool().post(|index| {
            let part = Arc::clone(&part);
            self.job(move || part(BroadcastContext::new(index, threads)))
        });
    }

    /// Runs the scope's body, and waits for its jobs. Call it once, on the thread that made the scope.
    fn complete<R>(&self, body: impl FnOnce() -> R) -> R {
        let (pool, latch, mut result) = (self.pool(), &self.latch, None);
        abort_on_unwind(|| {
            let is_inside = Thread::current(|it| it.is_some_and(|it| it.is_in(pool)));
            let activity = (!is_inside).then(|| pool.begin());
            self.panic.catch(|| result = Some(body()));
            // SAFETY: this thread has made the latch, and gives its count up here alone.
            let start_waiting = |waiter| unsafe { latch.start_waiting(waiter) };
            Thread::current(|thread| {
                if let Some(thread) = thread {
                    start_waiting(match thread.is_in(pool) {
                        true => Waiter::SamePool(thread.index),
                        false => Waiter::OtherPool(thread.pool.registry.share(), thread.index),
                    });
                    return thread.wait(latch);
                }
                let parker = Arc::<Parker>::default();
                start_waiting(Waiter::Outside(Arc::clone(&parker)));
                while !latch.is_open() {
                    parker.park_unless(&|| latch.is_open());
                }
            });
            activity.into_iter().for_each(|it| pool.end(it));
        });
        self.panic.resume();
        result.expect("the body neither returned nor panicked")
    }
}

/// Spawns tasks that start in that order, and may borrow for `'scope`. Made by [`scope_fifo`].
pub struct ScopeFifo<'scope> {
    scope: Scope<'scope>,
    /// One for each thread of the pool.
    fifos: Box<[Fifo]>,
}

impl<'scope> ScopeFifo<'scope> {
    /// Offers `body` to the scope's pool, after those that this thread has spawned. The scope waits for it.
    pub fn spawn_fifo<BODY>(&self, body: BODY)
    where
        BODY: FnOnce(&ScopeFifo<'scope>) + Send + 'scope,
    {
        let job = self.scope.job(|| body(self));
        self.scope.pool().submit(job, |thread, job| {
            // SAFETY: the scope stays in place until its jobs have finished.
            thread.push(unsafe { self.fifos[thread.index].keep(job) });
        });
    }

    /// As [`Scope::spawn_broadcast`].
    pub fn spawn_broadcast<BODY>(&self, body: BODY)
    where
        BODY: Fn(&ScopeFifo<'scope>, BroadcastContext<'_>) + Send + Sync + 'scope,
    {
        self.scope.post(move |context| body(self, context));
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
