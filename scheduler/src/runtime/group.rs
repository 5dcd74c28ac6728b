//! A call with any number of tasks, which may add further tasks. Scopes and graph runs are groups.
//!
//! # The count
//!
//! To update the latch for every task would pass its cache line from core to core. So a thread that
//! is running tasks of the group keeps a *reserved count*: it adds a block to the latch in advance,
//! spends one for each task that it adds, gains one for each that it finishes, and reports what is
//! left when it runs out of tasks. At all times
//!
//! ```text
//! latch = tasks that are queued or running + the reserved counts of all threads
//! ```
//!
//! So while a task is running, the latch is not zero. It may be zero while the group's body runs,
//! but only the body's thread waits on it, and only afterwards. Tasks are added only while the body
//! or a task is running, so once that wait has ended nobody can add one.
//!
//! # Loose groups
//!
//! A thread runs the tasks on its deque one after another, so it may not be free for long. A *loose*
//! group keeps all its tasks in its injector, and a thread takes one at a time. That is slower. It is
//! for the background, and for a caller that has pinned tasks to see to.

use std::cell::Cell;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::{Acquire, Release};

use super::call::{Ancestry, Call, CallRef};
use super::context::{Context, Top};
use super::job::{Job, Task};
use super::queue::{QueueGuard, WorkQueue};
use super::registry::Registry;
use super::spin_lock::SpinLock;
use crate::sync::AtomicUsize;
use crate::unwind::{FirstPanic, abort_on_unwind};

/// How much a thread adds to its reserved count at once.
const BLOCK: usize = 64;

pub(crate) struct TaskGroup<'a> {
    pub(super) call: Call,
    registry: &'a Registry,
    pub(super) is_loose: bool,
    /// The queue of the thread that waits for the group.
    origin: usize,
    /// A queue of the group's own, whose injector holds the tasks that cannot go on a deque: the
    /// adding thread's is full, or it is inside some other call, in another pool, or in none.
    overflow: SpinLock<Option<QueueGuard<'a>>>,
    /// Its index, or 0 before it is needed. Saves taking the lock.
    overflow_index: AtomicUsize,
    panic: FirstPanic,
}

impl Context<'_> {
    /// Runs `body` with a new group, then waits for the group's tasks. Passes on the first panic.
    pub(crate) fn run_group<R>(&self, is_loose: bool, body: impl FnOnce(&TaskGroup<'_>) -> R) -> R {
        let group = TaskGroup {
            call: self.new_call(0),
            registry: self.registry,
            is_loose: is_loose || self.is_background(),
            origin: self.guard.index,
            overflow: SpinLock::default(),
            overflow_index: AtomicUsize::new(0),
            panic: FirstPanic::default(),
        };
        let mut result = None;
        abort_on_unwind(|| {
            let run_body = || group.catch(|| result = Some(body(&group)));
            let reserved = self.run_tasks(CallRef::new(&group.call), run_body);
            self.finish_group(&group, reserved);
        });
        (group.panic.resume_or(result)).expect("the body neither returned nor panicked")
    }

    fn finish_group(&self, group: &TaskGroup<'_>, reserved: usize) {
        let latch = &group.call.latch;
        latch.count_down_as_waiter(reserved);
        let overflow = group.overflow_queue();
        while let Some(batch) = overflow.and_then(|queue| queue.lock().take_tasks()) {
            latch.count_down_as_waiter(if self.guard.deque().is_empty() {
                self.run_batch(batch)
            } else {
                Self::enter(self.registry, |context| context.run_batch(batch))
            });
            self.give_way();
        }
        self.wait(&group.call, &group.call);
        if let Some(guard) = group
            .overflow_index()
            .and_then(|_| group.overflow.lock().take())
        {
            // SAFETY: no root is always allowed. All tasks are done, so the queue is empty.
            unsafe { guard.set_root(Ancestry::TOP_LEVEL) };
            self.registry.queues.give_back(guard);
        }
    }
}

impl TaskGroup<'_> {
    /// Runs `task`, and keeps its panic for the thread that waits for the group.
    #[inline]
    pub(crate) fn catch(&self, task: impl FnOnce()) {
        self.panic.catch(task);
    }

    /// # Safety
    ///
    /// The group's body or one of its tasks must be running throughout this call. The task must be
    /// in no job or list, and stay in place until it runs. Until the group ends, its function must
    /// be sound to call once, on any thread, and must not unwind.
    pub(crate) unsafe fn add(&self, task: NonNull<Task>) {
        let call = CallRef::new(&self.call);
        Context::current(|context| {
            let has_room = |it: &&Context<'_>| it.top.get().group == Some(call);
            let Some(context) = context.filter(has_room).filter(|_| !self.is_loose) else {
                self.call.latch.count_up(1);
                // SAFETY: the task is counted, and the caller vouches for the rest.
                return unsafe { self.inject(task) };
            };
            let mut top = context.top.get();
            if top.reserved == 0 {
                self.call.latch.count_up(BLOCK);
                top.reserved = BLOCK;
            }
            top.reserved -= 1;
            if context.is_full() {
                context.top.set(top);
                // SAFETY: likewise.
                return unsafe { self.inject(task) };
            }
            let pushed = top.pushed.saturating_add(1);
            context.top.set(Top { pushed, ..top });
            // SAFETY: likewise.
            context.push(unsafe { Job::of_task(call, task) });
            context.publish();
        });
    }

    /// # Safety
    ///
    /// As for [`Self::add`], and the latch must count the task.
    unsafe fn inject(&self, task: NonNull<Task>) {
        let index = (self.overflow_index()).unwrap_or_else(|| self.take_overflow_queue());
        let queues = &self.registry.queues;
        let queue = queues.get(index);
        // SAFETY: guaranteed by the caller.
        unsafe { queue.lock().1.injector.push(task) };
        let is_marked = || queue.offer().is_some() && queues.is_listed(index);
        (self.registry).publish(index, is_marked, Some(&self.call), &Cell::new(0));
    }

    #[inline]
    fn overflow_queue(&self) -> Option<&WorkQueue> {
        Some(self.registry.queues.get(self.overflow_index()?))
    }

    #[inline]
    fn overflow_index(&self) -> Option<usize> {
        // Pairs with the `Release` below: the queue has its root before a task goes on it.
        Some(self.overflow_index.load(Acquire)).filter(|index| *index != 0)
    }

    #[cold]
    fn take_overflow_queue(&self) -> usize {
        let mut overflow = self.overflow.lock();
        let guard = overflow.get_or_insert_with(|| {
            let guard = self.registry.take_queue(Some(self.origin));
            // SAFETY: the call is borrowed, and `finish_group` clears the root before it ends.
            unsafe { guard.set_root(&Ancestry::below(CallRef::new(&self.call))) };
            guard.queue.lock().1.injector.gives_singly = self.is_loose;
            guard
        });
        debug_assert!(guard.index != 0, "queue 0 is never a second queue");
        self.overflow_index.store(guard.index, Release);
        guard.index
    }
}
