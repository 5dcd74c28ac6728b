//! Jobs, which a deque holds, and tasks, which can wait in a list instead.
//!
//! Invariant: neither a `Job` nor a `Batch` is `Copy`, and a task is in one of them at a time. So
//! each runs at most once.

use std::cell::Cell;
use std::ptr::NonNull;

use super::call::CallRef;

/// The most tasks in a batch. All must fit an empty deque.
pub(super) const BATCH: usize = 32;

/// The second side of a fork, or a task.
pub(super) struct Job {
    pub(super) call: CallRef,
    run: unsafe fn(*mut ()),
    data: *mut (),
}

// SAFETY: `Job::new` demands it.
unsafe impl Send for Job {}

impl Job {
    /// # Safety
    ///
    /// `call` must count this job by the time it is pushed, and outlive it. Until then `run(data)`
    /// must be sound to call once, on any thread, and must not unwind.
    #[inline]
    pub(super) unsafe fn new(call: CallRef, run: unsafe fn(*mut ()), data: *mut ()) -> Self {
        Self { call, run, data }
    }

    /// # Safety
    ///
    /// As for [`Job::new`], with the task's function and the task's address.
    #[inline]
    pub(super) unsafe fn of_task(call: CallRef, task: NonNull<Task>) -> Self {
        // SAFETY: guaranteed by the caller.
        unsafe { Self::new(call, task.as_ref().run, task.as_ptr().cast()) }
    }

    #[inline]
    pub(super) fn run(self) {
        // SAFETY: guaranteed to `Job::new`.
        unsafe { (self.run)(self.data) }
    }
}

/// The first field of a scope's boxed closure, or of a graph's node. The links let any number of
/// them wait in an [`Injector`], which so needs no memory.
pub(crate) struct Task {
    /// Gets the task's address.
    run: unsafe fn(*mut ()),
    next_in_batch: Cell<Option<NonNull<Task>>>,
    /// The same for all tasks of a batch.
    next_batch: Cell<Option<NonNull<Task>>>,
}

// SAFETY: the links are used only by the one injector or batch that holds the task.
unsafe impl Send for Task {}
// SAFETY: likewise.
unsafe impl Sync for Task {}

impl Task {
    pub(crate) fn new(run: unsafe fn(*mut ())) -> Self {
        Self {
            run,
            next_in_batch: Cell::new(None),
            next_batch: Cell::new(None),
        }
    }
}

/// The tasks of one group that are on no deque: a stack of batches, all full but the top one. A
/// thief takes a whole batch, in constant time.
#[derive(Default)]
pub(super) struct Injector {
    top: Option<NonNull<Task>>,
    len: usize,
    /// A thief takes only one task.
    pub(super) gives_singly: bool,
}

// SAFETY: `Injector::push` demands it.
unsafe impl Send for Injector {}

impl Injector {
    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// # Safety
    ///
    /// The task must be fit for [`Job::of_task`], and be in no other job or list.
    pub(super) unsafe fn push(&mut self, task: NonNull<Task>) {
        let top = self.top.replace(task);
        let (next_in_batch, next_batch) = match top {
            // SAFETY: a task lives until it has run.
            Some(top) if !self.len.is_multiple_of(BATCH) => unsafe {
                (Some(top), top.as_ref().next_batch.get())
            },
            full_or_none => (None, full_or_none),
        };
        // SAFETY: likewise.
        let task = unsafe { task.as_ref() };
        task.next_in_batch.set(next_in_batch);
        task.next_batch.set(next_batch);
        self.len += 1;
    }

    /// # Safety
    ///
    /// `group` must be the call that counts these tasks.
    pub(super) unsafe fn take(&mut self, group: CallRef) -> Option<Batch> {
        let first = self.top?;
        // SAFETY: a task lives until it has run.
        let task = unsafe { first.as_ref() };
        if self.gives_singly {
            self.top = task.next_in_batch.take().or(task.next_batch.get());
            self.len -= 1;
        } else {
            self.top = task.next_batch.get();
            self.len = (self.len - 1) / BATCH * BATCH;
        }
        Some(Batch {
            group,
            next: Some(first),
        })
    }
}

/// Up to [`BATCH`] tasks, the newest first.
pub(super) struct Batch {
    pub(super) group: CallRef,
    next: Option<NonNull<Task>>,
}

impl Iterator for Batch {
    type Item = Job;

    fn next(&mut self) -> Option<Job> {
        let task = self.next?;
        // SAFETY: guaranteed to `Injector::push` and `take`. The link is read before the task can
        // run, which may free it.
        unsafe {
            self.next = task.as_ref().next_in_batch.get();
            Some(Job::of_task(self.group, task))
        }
    }
}
