//! One thread's place in a pool: pushing, running stolen jobs, and waiting.
//!
//! Invariant: `CURRENT` is null, or points at the innermost context on this thread's stack. The
//! three invariants of the parent module are kept here.

use std::cell::Cell;
use std::ptr;

use super::Crew;
use super::call::{Call, CallRef, Job};
use super::lane::{Lease, prepare_to_steal};
use super::latch::Latch;
use crate::pool;
use crate::unwind::{abort_on_unwind, on_panic};

/// A deque allocates when it grows past 64 jobs and again when it shrinks. Short of that, the
/// thread goes on in a further lane, which the pool keeps.
const CROWDED: usize = 60;
/// The jobs that a deque holds for thieves before `join` stops adding to them.
const RESERVE: usize = 3;
/// How many jobs from elsewhere in a loop a waiter piles on its stack. Beyond that, it helps only
/// below the fork that it waits for, where every job is smaller than the last.
const MAX_DETOURS: u32 = 8;

thread_local! {
    static CURRENT: Cell<*const Context<'static>> = const { Cell::new(ptr::null()) };
    static HAS_ENTERED: Cell<bool> = const { Cell::new(false) };
}

pub(crate) struct Context<'a> {
    pub(super) crew: &'a Crew,
    lease: Lease<'a>,
    /// The thread's first lane in this pool: a small number that no other thread has right now.
    pub(crate) home: usize,
    /// The waits on this thread's stack that help beyond their own fork.
    detours: Cell<u32>,
    /// The root of the lane: the call of the innermost stolen job or loop on this thread.
    root: Cell<Option<CallRef>>,
    /// Whose jobs may go on top of the deque now.
    pub(super) top: Cell<Top>,
}

/// The uppermost run of jobs on a deque.
#[derive(Clone, Copy, Default)]
pub(super) struct Top {
    /// The scope or graph that they belong to.
    pub(super) group: Option<CallRef>,
    /// Pushed and not popped. Thieves may have taken some.
    pub(super) jobs: usize,
    /// What this thread holds of the group's latch count, beyond its unfinished jobs. A push spends
    /// one and a finished job returns one, so most jobs never touch the shared count.
    pub(super) credit: usize,
}

impl Context<'_> {
    /// Calls `body` with the thread's context, if it is in a pool.
    #[inline]
    pub(crate) fn peek<R>(body: impl FnOnce(Option<&Context<'_>>) -> R) -> R {
        // SAFETY: the context is further up this thread's stack, so it outlives `body`.
        body(unsafe { CURRENT.get().as_ref() })
    }

    /// Calls `body` with the thread's context, in the global pool if it is in no other.
    #[inline]
    pub(crate) fn with<R>(body: impl FnOnce(&Context<'_>) -> R) -> R {
        Self::peek(|context| match context {
            Some(context) => body(context),
            None => Self::enter(pool::global(), body),
        })
    }

    /// Runs `body` on a free lane of `crew`.
    #[inline(never)]
    pub(crate) fn enter<R>(crew: &Crew, body: impl FnOnce(&Context<'_>) -> R) -> R {
        struct Leave<'a>(&'a Context<'a>, *const Context<'static>);
        impl Drop for Leave<'_> {
            #[inline]
            fn drop(&mut self) {
                CURRENT.set(self.1);
                // SAFETY: the deque is empty again, as deques are stacks.
                unsafe { self.0.set_root(None) };
            }
        }
        let context = Context::new(crew);
        let _leave = Leave(&context, CURRENT.replace(ptr::from_ref(&context).cast()));
        body(&context)
    }

    /// A context that carries on the thread's ancestry, even from another pool.
    fn new(crew: &Crew) -> Context<'_> {
        if !HAS_ENTERED.replace(true) {
            prepare_to_steal();
        }
        let (home, detours, root) = Self::peek(|outer| match outer {
            Some(outer) => (
                ptr::eq(outer.crew, crew).then_some(outer.home),
                outer.detours.get(),
                outer.root.get(),
            ),
            None => (None, 0, None),
        });
        let lease = crew.lease(home);
        let context = Context {
            crew,
            home: home.unwrap_or(lease.index),
            lease,
            detours: Cell::new(detours),
            root: Cell::new(None),
            top: Cell::default(),
        };
        // SAFETY: a free lane is empty. The outer root's job runs further up this stack, and
        // `enter` clears the root before it returns there.
        unsafe { context.set_root(root) };
        context
    }

    /// # Safety
    ///
    /// As for [`Lease::set_root`].
    #[inline]
    unsafe fn set_root(&self, root: Option<CallRef>) {
        if self.root.replace(root) != root {
            // SAFETY: guaranteed by the caller.
            unsafe { self.lease.set_root(root) };
        }
    }

    #[inline]
    pub(crate) fn threads(&self) -> usize {
        self.crew.threads()
    }

    #[inline]
    pub(super) fn queued(&self) -> usize {
        self.lease.deque().len()
    }

    #[inline]
    pub(super) fn is_crowded(&self) -> bool {
        self.queued() >= CROWDED
    }

    /// Whether one more job on the deque would be of no use to anybody.
    #[inline]
    pub(super) fn is_saturated(&self) -> bool {
        (self.queued() >= RESERVE && self.crew.nobody_is_idle()) || self.threads() == 1
    }

    /// A call that this context will wait for.
    #[inline]
    pub(super) fn new_call(&self, jobs: usize) -> Call {
        Call::new(Latch::new(jobs, self.lease.bed()), self.root.get())
    }

    #[inline]
    pub(super) fn push(&self, job: Job) {
        self.lease.deque().push(job);
        // SAFETY: a lane's root is alive.
        self.crew
            .announce_job(unsafe { CallRef::lineage(self.root.get()) });
    }

    #[inline]
    pub(super) fn pop(&self) -> Option<Job> {
        self.lease.deque().pop()
    }

    /// Runs `first`, then those jobs of `group` that it left on the deque, and those that they
    /// leave. Returns the credit that is left, which the caller must report to the group.
    pub(super) fn run_group(&self, group: CallRef, first: impl FnOnce()) -> usize {
        let outer = self.top.replace(Top {
            group: Some(group),
            ..Top::default()
        });
        first();
        while self.top.get().jobs > 0
            && let Some(job) = self.pop()
        {
            self.top.update(|top| Top {
                jobs: top.jobs - 1,
                ..top
            });
            job.run();
            self.top.update(|top| Top {
                credit: top.credit + 1,
                ..top
            });
        }
        self.top.replace(outer).credit
    }

    /// Runs a stolen job and what it spawns here. Returns the count to report to its call.
    fn run_stolen(&self, job: Job) -> usize {
        if self.queued() != 0 {
            // These jobs do not descend from the stolen one, so they cannot share a lane with it.
            return Self::enter(self.crew, |context| context.run_stolen(job));
        }
        let (call, outer) = (job.call, self.root.get());
        // SAFETY: the deque is empty, and the call lives until its jobs are reported.
        let _span = unsafe {
            self.set_root(Some(call));
            call.label().resume()
        };
        let done = 1 + self.run_group(call, || job.run());
        // SAFETY: the deque is empty again, and the outer root's job runs further up this stack.
        unsafe { self.set_root(outer) };
        done
    }

    /// Runs `body` with a new call as the root, so that all the jobs that it pushes descend from
    /// that.
    pub(super) fn under_new_root<R>(&self, body: impl FnOnce(&Call) -> R) -> R {
        if self.queued() != 0 {
            return Self::enter(self.crew, |context| context.under_new_root(body));
        }
        // An outer scope's tasks do not descend from the new root, so they must go elsewhere.
        let (call, outer, top) = (self.new_call(0), self.root.get(), self.top.take());
        // SAFETY: the deque is empty, and the root is replaced before `call` ends.
        unsafe { self.set_root(Some(CallRef::new(&call))) };
        let restore = || {
            self.top.set(top);
            // SAFETY: the deque is empty again, and the outer root is further up this stack.
            unsafe { self.set_root(outer) };
        };
        let result = on_panic(|| body(&call), restore);
        restore();
        result
    }

    /// Helps with the work that came from `call`, or from its `family`, until `call` is done.
    pub(super) fn wait(&self, call: &Call, family: Option<&Call>) {
        let detours = self.detours.get();
        let family = family.filter(|_| detours < MAX_DETOURS);
        let helped = family.unwrap_or(call);
        self.detours.set(detours + u32::from(family.is_some()));
        let mut spin = self.crew.spin();
        let mut idle = None;
        while !call.latch.is_open() {
            if let Some(job) = self.crew.steal(self.lease.index, Some(helped)) {
                idle = None;
                let owner = job.call;
                let done = self.run_stolen(job);
                // SAFETY: this thread ran them, in this pool.
                unsafe { owner.finish(done) };
                spin = self.crew.spin();
                continue;
            }
            let tired = !spin.round(|| call.latch.is_open());
            if tired || spin.is_long() {
                idle.get_or_insert_with(|| self.crew.count_idle());
            }
            if tired {
                self.crew.sleep_as_waiter(&self.lease, call, helped);
                spin = self.crew.spin();
            }
        }
        self.detours.set(detours);
    }

    /// A worker's life: calls `ready` once it counts as one, then takes any job until the pool
    /// closes.
    pub(crate) fn work(&self, ready: impl FnOnce()) {
        self.crew.enlist();
        let mut idle = self.crew.count_idle();
        ready();
        let mut spin = self.crew.spin();
        abort_on_unwind(|| {
            while !self.crew.is_closing() {
                if let Some(job) = self.crew.steal(self.lease.index, None) {
                    drop(idle);
                    let owner = job.call;
                    let done = self.run_stolen(job);
                    // Before the report, so that the caller's next `join` sees this thread as idle.
                    idle = self.crew.count_idle();
                    // SAFETY: this thread ran them, in this pool.
                    unsafe { owner.finish(done) };
                } else if spin.round(|| false) {
                    continue;
                } else {
                    self.crew.sleep_as_worker();
                }
                spin = self.crew.spin();
            }
        });
    }
}
