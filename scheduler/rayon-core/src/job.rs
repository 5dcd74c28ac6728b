//! Closures without their types, as the queues hold them.
//!
//! Invariant: a `Job` is not `Copy`, so it runs at most once, and what it points at lives until then.

use std::cell::UnsafeCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::{self, NonNull};
use std::{iter, thread};

use crossbeam_deque::{Injector, Steal};
use scheduler::__interop::{Origin, Registry, abort_on_unwind};
use scheduler::SpanKind;

use crate::latch::{Latch, Waiter};

/// Gets the job's data, the pool that runs it, and how it is to show on the timeline.
type Run = unsafe fn(NonNull<()>, &Registry, SpanKind) -> Option<Waiter>;

pub(crate) struct Job {
    data: NonNull<()>,
    run: Run,
}

// SAFETY: every way to make a job demands that its closure and its result are `Send`.
unsafe impl Send for Job {}

impl Job {
    /// A job that nobody waits for.
    pub(crate) fn detached(work: impl FnOnce() + Send + 'static) -> Self {
        // SAFETY: it borrows nothing, and has no latch.
        unsafe { Self::boxed(None, work) }
    }

    /// A job that `latch` counts from now on. The process aborts if `work` panics.
    ///
    /// # Safety
    ///
    /// The caller must hold a count of the latch. The latch, and all that `work` borrows, must live until
    /// the latch is open.
    pub(crate) unsafe fn boxed<F: FnOnce() + Send>(latch: Option<&Latch>, work: F) -> Self {
        type Boxed<F> = (F, Origin, Option<NonNull<Latch>>);

        unsafe fn run<F: FnOnce()>(
            data: NonNull<()>,
            registry: &Registry,
            kind: SpanKind,
        ) -> Option<Waiter> {
            // SAFETY: it is the box that was leaked below.
            let (work, origin, latch) = *unsafe { Box::from_raw(data.cast::<Boxed<F>>().as_ptr()) };
            let kind = latch.map_or(SpanKind::Task, |_| kind);
            origin.resume(registry, kind, work);
            // SAFETY: the job has held a count since it was made.
            unsafe { Latch::count_down(latch?) }
        }

        latch.inspect(|latch| latch.count_up());
        let boxed: Box<Boxed<F>> = Box::new((work, Origin::current(), latch.map(NonNull::from)));
        Self {
            data: NonNull::from(Box::leak(boxed)).cast(),
            run: run::<F>,
        }
    }

    /// Runs it on this thread of `registry`. Returns the waiter to wake, if it has ended a wait.
    #[must_use]
    pub(crate) fn run(self, registry: &Registry, kind: SpanKind) -> Option<Waiter> {
        // SAFETY: whoever made the job has paired the function with its data, and keeps that alive.
        abort_on_unwind(|| unsafe { (self.run)(self.data, registry, kind) })
    }
}

/// The second side of a `join`, on the stack of its caller.
pub(crate) struct StackJob<F, R> {
    work: UnsafeCell<Option<F>>,
    result: UnsafeCell<Option<thread::Result<R>>>,
    origin: Origin,
    pub(crate) latch: Latch,
}

impl<F: FnOnce(bool) -> R + Send, R: Send> StackJob<F, R> {
    /// `work` learns whether it has moved to another thread. The thread at `index` will wait for it.
    #[inline]
    pub(crate) fn new(work: F, index: usize) -> Self {
        Self {
            work: UnsafeCell::new(Some(work)),
            result: UnsafeCell::new(None),
            origin: Origin::current(),
            latch: Latch::new(Some(Waiter::SamePool(index))),
        }
    }

    /// # Safety
    ///
    /// Call it once, and leave `self` in place until the job has been taken back or the latch is open.
    #[inline]
    pub(crate) unsafe fn as_job(&self) -> Job {
        Job {
            data: NonNull::from(self).cast(),
            run: Self::run,
        }
    }

    #[inline]
    pub(crate) fn is(&self, job: &Job) -> bool {
        ptr::addr_eq(self, job.data.as_ptr())
    }

    unsafe fn run(data: NonNull<()>, registry: &Registry, kind: SpanKind) -> Option<Waiter> {
        let this = data.cast::<Self>().as_ptr();
        // SAFETY: the caller of `as_job` leaves both cells alone until the latch, whose one count is the
        // job's, has opened.
        unsafe {
            let work = (*(*this).work.get()).take().expect("a job runs once");
            let caught = || catch_unwind(AssertUnwindSafe(|| work(true)));
            *(*this).result.get() = Some((*this).origin.resume(registry, kind, caught));
            Latch::count_down(NonNull::from(&(*this).latch))
        }
    }

    /// Returns the result of the job, or runs it here if it was taken back.
    #[inline]
    pub(crate) fn finish(self, is_migrated: bool) -> R {
        match (self.work.into_inner(), self.result.into_inner()) {
            (Some(work), _) => work(is_migrated),
            (None, Some(Ok(result))) => result,
            (None, Some(Err(payload))) => std::panic::resume_unwind(payload),
            (None, None) => unreachable!("a finished job leaves its result"),
        }
    }
}

/// Makes jobs start oldest first, although they go on a deque whose owner takes the newest.
#[derive(Default)]
pub(crate) struct Fifo(Injector<Job>);

impl Fifo {
    /// Keeps `job`, and returns one for the deque that runs the oldest kept here.
    ///
    /// # Safety
    ///
    /// `self` must stay in place until all the jobs that it keeps have finished.
    pub(crate) unsafe fn keep(&self, job: Job) -> Job {
        unsafe fn run(data: NonNull<()>, registry: &Registry, kind: SpanKind) -> Option<Waiter> {
            // SAFETY: one job is kept for each of these, so one is still there and unfinished.
            let oldest = retry(|| unsafe { data.cast::<Fifo>().as_ref() }.0.steal());
            oldest.expect("a job was kept").run(registry, kind)
        }
        self.0.push(job);
        Job {
            data: NonNull::from(self).cast(),
            run,
        }
    }
}

/// Steals until it has a job, or has seen that there is none.
pub(crate) fn retry(steal: impl FnMut() -> Steal<Job>) -> Option<Job> {
    iter::repeat_with(steal)
        .find(|it| !it.is_retry())?
        .success()
}
