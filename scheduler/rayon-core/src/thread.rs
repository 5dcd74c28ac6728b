//! A thread of a pool: how it gets its index, and what it does with it.
//!
//! Invariant: `CURRENT` names a slot that this thread has taken, in a pool that is alive. It is replaced
//! only after every `Thread` that was read from it has gone.

use std::any::Any;
use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::{mem, ptr};

use scheduler::__interop::{self as interop, Member, Origin, OutsideWork, Reach, abort_on_unwind};
use scheduler::SpanKind;

use crate::job::Job;
use crate::latch::{Latch, Waiter};
use crate::pool::Pool;
use crate::queues::{Next, Queues};
use crate::slot::Owned;
use crate::sync::{fence, lock, thread_local};

thread_local! {
    /// `'static` stands in for "until it is replaced".
    static CURRENT: Cell<Option<Thread<'static>>> = const { Cell::new(None) };
    /// What `Pool::lend_for_the_call` has replaced.
    static LOAN: Cell<Option<Outer>> = const { Cell::new(None) };
}

/// This thread, at its index in a pool. It is not `Send`.
#[derive(Clone, Copy)]
pub(crate) struct Thread<'a> {
    pub(crate) pool: &'a Pool,
    pub(crate) index: usize,
    owned: &'a Owned,
}

/// What a thread was before it took an index.
struct Outer(Option<Thread<'static>>, Option<Member>);

impl Thread<'_> {
    /// Calls `body` with this thread, if it has an index.
    #[inline]
    pub(crate) fn current<R>(body: impl FnOnce(Option<Thread<'_>>) -> R) -> R {
        body(CURRENT.with(Cell::get).or_else(Thread::of_worker))
    }

    /// A worker of a shared pool has been running since before the pool was made. So it takes its index,
    /// for life, when it first needs it.
    #[cold]
    fn of_worker() -> Option<Thread<'static>> {
        let (pool, index) = Member::with(|member| {
            let (registry, index) = member?;
            let hook: &dyn Any = registry.outside()?;
            Some((hook.downcast_ref::<Hook>()?.shared?, index))
        })?;
        let owned = pool.slots.get(index)?.take()?;
        CURRENT.with(|current| current.set(Some(Thread { pool, index, owned })));
        CURRENT.with(Cell::get)
    }

    #[inline]
    pub(crate) fn is_in(self, pool: &Pool) -> bool {
        ptr::eq(self.pool, pool)
    }

    #[inline]
    pub(crate) fn push(self, job: Job) {
        let Pool {
            queues, registry, ..
        } = self.pool;
        queues.push(self.index, &self.owned.deque, job, registry);
        registry.announce_outside_work();
    }

    /// Pushes a detached job, which starts after those that were pushed in this way before.
    pub(crate) fn push_fifo(self, job: Job) {
        // SAFETY: only the pool's threads run its jobs, and each of them keeps the pool alive.
        self.push(unsafe { self.owned.fifo.keep(job) });
    }

    #[inline]
    pub(crate) fn pop(self) -> Option<Job> {
        self.owned.deque.pop()
    }

    pub(crate) fn has_pending_jobs(self) -> bool {
        !self.owned.deque.is_empty()
    }

    /// Runs a job that this thread has popped.
    pub(crate) fn run(self, job: Job) {
        let registry = &self.pool.registry;
        (job.run(registry, SpanKind::Loop).into_iter()).for_each(|it| it.wake(registry));
    }

    /// Takes the next piece of work within `reach`, calls `on_taken`, and runs the piece. Tells whether
    /// there was one.
    pub(crate) fn run_next(self, reach: Reach, on_taken: &mut dyn FnMut()) -> bool {
        let registry = &self.pool.registry;
        let has_run = self.run_next_quietly(reach, on_taken);
        (has_run.map(|waiter| waiter.map(|it| it.wake(registry)))).is_some()
    }

    /// Likewise, but leaves it to the caller to wake the waiter whose wait the piece has ended.
    pub(crate) fn run_next_quietly(
        self,
        reach: Reach,
        on_taken: &mut dyn FnMut(),
    ) -> Option<Option<Waiter>> {
        let (Thread { pool, index, owned }, step) = (self, 2 * self.index as u32 + 1);
        (owned.seed).update(|seed| seed.wrapping_mul(0x2c92_77b5).wrapping_add(step));
        let first_victim = ((owned.seed.get() >> 16) as usize * pool.threads()) >> 16;
        loop {
            match (pool.queues).next((index, &owned.deque), reach, first_victim)? {
                Next::Job(job, kind) => {
                    on_taken();
                    return Some(job.run(&pool.registry, kind));
                }
                Next::Scheduler if pool.registry.help_once(&|| false, on_taken) => {
                    return Some(None);
                }
                Next::Scheduler => {}
            }
        }
    }

    /// As [`Self::run_next`], for the scheduler's work that no job here goes before.
    pub(crate) fn help_scheduler(self, on_taken: &mut dyn FnMut()) -> bool {
        let has_job = || (self.pool.queues).has_work(Some(self.index), Reach::Foreground);
        self.pool.registry.help_once(&has_job, on_taken)
    }

    /// Runs any work of its pool, the scheduler's too, until the latch is open.
    pub(crate) fn wait(self, latch: &Latch) {
        abort_on_unwind(|| {
            while !latch.is_open() {
                if !self.run_next(Reach::Foreground, &mut || ()) {
                    (self.pool.registry).work_until(self.index, &|| latch.is_open());
                }
            }
        });
    }
}

impl Pool {
    /// Has a thread of this pool `push` the job. Any other thread injects it.
    #[inline]
    pub(crate) fn submit(&self, job: Job, push: impl FnOnce(Thread<'_>, Job)) {
        Thread::current(|thread| match thread.filter(|it| it.is_in(self)) {
            Some(thread) => push(thread, job),
            None => self.inject(job),
        });
    }

    /// Makes this thread the one at `index`, if that is free.
    ///
    /// # Safety
    ///
    /// The pool must live until `leave` gets the result, and for ever if it never does.
    unsafe fn enter(&self, index: usize) -> Option<Outer> {
        let (pool, owned) = (self, self.slots[index].take()?);
        // SAFETY: guaranteed by the caller.
        unsafe {
            let thread =
                mem::transmute::<Thread<'_>, Thread<'static>>(Thread { pool, index, owned });
            Some(Outer(
                CURRENT.with(|current| current.replace(Some(thread))),
                Member::replace(Some(Member::new(&self.registry, index))),
            ))
        }
    }

    /// Runs `body` with this thread at `index`. Returns it unrun if the index is taken.
    pub(crate) fn with_index<R, F: FnOnce(Thread<'_>) -> R>(
        &self,
        index: usize,
        body: F,
    ) -> Result<R, F> {
        // SAFETY: the pool is borrowed until the guard has left.
        match unsafe { self.enter(index) } {
            Some(outer) => Ok(Visit(Some(outer)).run(body)),
            None => Err(body),
        }
    }

    /// Makes this thread the one at index 0 for life, if it has no index and that one is free.
    pub(crate) fn adopt(&'static self) {
        if Thread::current(|thread| thread.is_none()) {
            // SAFETY: the pool lives for ever.
            unsafe { self.enter(0) };
        }
    }

    /// Lends index 0 of a shared pool to a thread that is in one of the scheduler's calls, and has no index.
    ///
    /// On rayon its work would go to the injector, and a free thread would take that only after all other
    /// work. So the loan, which lets it start at once, is made only if there is no other work.
    ///
    /// # Safety
    ///
    /// As for [`Self::enter`].
    unsafe fn lend(&self) -> Option<Outer> {
        let spare = self.spare.as_ref()?;
        if !interop::is_in_call() || Thread::current(|it| it.is_some()) {
            return None;
        }
        // A look that finds nothing must not cost this thread the loan.
        let between_looks = lock(&spare.looking);
        // SAFETY: guaranteed by the caller.
        let outer = unsafe { self.enter(0) }?;
        drop(between_looks);
        // Pairs with the fence in `wake_spare`: either we see the job, or its maker sees the index taken.
        fence(SeqCst);
        let reach = match Origin::current().is_background {
            true => Reach::All,
            false => Reach::Foreground,
        };
        if self.queues.has_work(Some(0), reach) {
            // SAFETY: no `Thread` has been read since.
            unsafe { outer.leave() };
            return None;
        }
        Some(outer)
    }

    /// Calls `body` with this thread if it has an index in any pool, or can borrow one here meanwhile.
    pub(crate) fn with_loan<R>(&self, body: impl FnOnce(Option<Thread<'_>>) -> R) -> R {
        // SAFETY: the pool is borrowed until the guard has left.
        match unsafe { self.lend() } {
            Some(outer) => Visit(Some(outer)).run(|thread| {
                Origin::current().resume(&self.registry, SpanKind::Loop, || body(Some(thread)))
            }),
            None => Thread::current(body),
        }
    }

    /// Lends this thread an index, if it can, until its outermost call of the scheduler's ends.
    pub(crate) fn lend_for_the_call(&'static self) {
        // SAFETY: the pool lives for ever.
        if let Some(outer) = unsafe { self.lend() } {
            LOAN.with(|loan| loan.set(Some(outer)));
            interop::at_end_of_call(|| {
                if let Some(outer) = LOAN.with(Cell::take) {
                    // SAFETY: the thread had no index when the loan began. So all that has read or replaced
                    // `CURRENT` since then did so inside the call, and has returned.
                    unsafe { outer.leave() };
                }
            });
        }
    }
}

impl Outer {
    /// Gives the thread's index back.
    ///
    /// # Safety
    ///
    /// This must be from the thread's innermost `enter`, and no `Thread` from since then may be left.
    unsafe fn leave(self) {
        let thread = CURRENT.with(|current| current.replace(self.0));
        let Thread { pool, index, .. } = thread.expect("the thread has entered");
        pool.queues.unlist_if_empty(index);
        // SAFETY: the outer member has not been replaced by its maker yet. The rest is the caller's word.
        unsafe {
            Member::replace(self.1);
            pool.slots[index].give_back();
        }
        pool.wake_spare();
    }
}

/// Gives an index back when it is dropped.
struct Visit(Option<Outer>);

impl Visit {
    fn run<R>(self, body: impl FnOnce(Thread<'_>) -> R) -> R {
        body(CURRENT.with(Cell::get).expect("the thread has entered"))
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        if let Some(outer) = self.0.take() {
            // SAFETY: the body has ended, and with it all that it entered and read.
            unsafe { outer.leave() };
        }
    }
}

/// A pool's queues, as the scheduler sees them.
struct Hook {
    queues: Arc<Queues>,
    /// A dedicated pool's threads know their pool, and its hook must not keep it alive.
    shared: Option<&'static Pool>,
}

impl Pool {
    /// Has the scheduler's workers poll this pool. It is given again as `shared` if it is so.
    pub(crate) fn attach(&self, shared: Option<&'static Self>) {
        let queues = Arc::clone(&self.queues);
        self.registry.attach(Box::new(Hook { queues, shared }));
    }
}

impl OutsideWork for Hook {
    fn has_work(&self, index: Option<usize>, reach: Reach) -> bool {
        index.inspect(|&own| self.queues.unlist_if_empty(own));
        self.queues.has_work(index, reach)
    }

    fn run(&self, reach: Reach, on_taken: &mut dyn FnMut()) -> bool {
        Thread::current(|thread| thread.is_some_and(|it| it.run_next(reach, on_taken)))
    }

    fn wake_spare(&self) -> bool {
        (self.shared).is_some_and(|pool| !pool.slots[0].is_taken() && pool.wake_spare())
    }
}
