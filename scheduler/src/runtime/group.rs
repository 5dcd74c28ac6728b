//! A call with any number of jobs, which may add further jobs. Scopes and graphs are groups.
//!
//! Invariant: jobs are added only while the group's body or one of its jobs is running, so the wait
//! cannot end while somebody can still add one.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Mutex;

use super::call::{Call, CallRef, Job, Payload};
use super::context::Top;
use super::lane::Lease;
use super::{Context, Crew};
use crate::sync::unpoisoned;
use crate::unwind::{abort_on_unwind, discard};

/// How many jobs a thread counts on the latch at once, ahead of pushing them.
const CREDIT: usize = 64;

pub(super) struct Group<'a> {
    call: Call,
    crew: &'a Crew,
    /// A lane of the group's own, for jobs that cannot go on top of the adding thread's deque: that
    /// thread is inside some other call, in another pool, or in none.
    mailbox: Mutex<Option<Lease<'a>>>,
    first_panic: Mutex<Option<Payload>>,
}

impl<'a> Group<'a> {
    pub(super) fn new(context: &Context<'a>) -> Self {
        Self {
            call: context.new_call(0),
            crew: context.crew,
            mailbox: Mutex::new(None),
            first_panic: Mutex::new(None),
        }
    }

    /// Runs `body`, then waits for the jobs. Passes on the first panic. `context` is the one that
    /// made the group.
    pub(super) fn run<R>(&self, context: &Context<'_>, body: impl FnOnce() -> R) -> R {
        let mut result = None;
        abort_on_unwind(|| {
            let call = CallRef::new(&self.call);
            let credit = context.run_group(call, || self.catch(|| result = Some(body())));
            // SAFETY: this thread holds that much of the count, and is in the pool.
            unsafe { call.finish(credit) };
            context.wait(&self.call, None);
            if let Some(mailbox) = unpoisoned(self.mailbox.lock()).take() {
                // SAFETY: all jobs are done, so the deque is empty.
                unsafe { mailbox.set_root(None) };
            }
        });
        let first_panic = unpoisoned(self.first_panic.lock()).take();
        if let Some(payload) = first_panic {
            discard(result);
            resume_unwind(payload);
        }
        result.expect("the body neither returned nor panicked")
    }

    /// Runs `task`, and keeps its panic for the caller of [`Group::run`].
    pub(super) fn catch(&self, task: impl FnOnce()) {
        if let Err(payload) = catch_unwind(AssertUnwindSafe(task)) {
            let mut first = unpoisoned(self.first_panic.lock());
            if first.is_none() {
                *first = Some(payload);
            } else {
                drop(first);
                discard(payload);
            }
        }
    }

    /// # Safety
    ///
    /// The group's body or one of its jobs must be running throughout this call. Until the group
    /// ends, `run(data)` must be sound to call once, on any thread, and must not unwind.
    pub(super) unsafe fn add(&self, run: unsafe fn(*mut ()), data: *mut ()) {
        // SAFETY: the job is counted before it is pushed, so `Group::run` waits for it. The caller
        // vouches for the rest.
        let job = unsafe { Job::new(&self.call, run, data) };
        Context::peek(|context| match context {
            Some(context) if context.top.get().group == Some(job.call) => {
                let mut top = context.top.get();
                if top.credit == 0 {
                    self.call.latch.count_up(CREDIT);
                    top.credit = CREDIT;
                }
                context.top.set(Top {
                    jobs: top.jobs.saturating_add(1),
                    credit: top.credit - 1,
                    ..top
                });
                context.push(job);
            }
            _ => self.post(job),
        });
    }

    fn post(&self, job: Job) {
        self.call.latch.count_up(1);
        let root = Some(job.call);
        let lease_mailbox = || {
            let lease = self.crew.lease(None);
            // SAFETY: a free lane is empty, and `Group::run` clears the root before the call ends.
            unsafe { lease.set_root(root) };
            lease
        };
        unpoisoned(self.mailbox.lock())
            .get_or_insert_with(lease_mailbox)
            .deque()
            .push(job);
        // SAFETY: the call is borrowed through `self`.
        self.crew.announce_job(unsafe { CallRef::lineage(root) });
    }
}
