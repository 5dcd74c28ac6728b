//! Detached tasks that wait for a thread, oldest first.

use std::iter;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use crate::sync::{AtomicUsize, Injector};

/// A queue is cleared of the tasks that were taken elsewhere once it holds this many, and few others.
const STALE_LIMIT: usize = 1024;

/// A detached task. Several threads may know of it, and the first to ask runs it.
pub(crate) trait Runnable: Send + Sync {
    /// Runs it here unless it has been taken. Never unwinds.
    fn run(&self);

    /// Whether it has started, or has been cancelled.
    fn is_taken(&self) -> bool;
}

pub(super) type SharedTask = Arc<dyn Runnable>;

/// Tasks, some of which their joiners may have taken since. The fences in `sleep` order the accesses.
#[derive(Default)]
pub(super) struct TaskQueue {
    tasks: Injector<SharedTask>,
    /// An upper bound on the tasks that are still queued though they have been taken.
    stale: AtomicUsize,
}

impl TaskQueue {
    pub(super) fn is_empty(&self) -> bool {
        self.tasks.is_empty()
    }

    pub(super) fn len(&self) -> usize {
        if self.is_empty() { 0 } else { self.tasks.len() }
    }

    /// Adds a task. The caller must then announce all that are here, since they may have moved.
    pub(super) fn push(&self, task: SharedTask) {
        // While every thread is busy, joined tasks would pile up here for ever.
        let stale = self.stale.load(Relaxed);
        if stale >= STALE_LIMIT && (STALE_LIMIT..2 * stale).contains(&self.len()) {
            self.stale.store(0, Relaxed);
            let all = iter::from_fn(|| self.steal()).take(self.len());
            let waiting: Vec<_> = all.filter(|it| !it.is_taken()).collect();
            waiting.into_iter().for_each(|it| self.tasks.push(it));
        }
        self.tasks.push(task);
    }

    /// Notes that a task has been taken without being popped.
    pub(super) fn note_stale(&self) {
        self.stale.fetch_add(1, Relaxed);
    }

    /// The oldest task that nobody has taken yet.
    pub(super) fn pop(&self) -> Option<SharedTask> {
        iter::from_fn(|| self.steal()).find(|it| !it.is_taken())
    }

    fn steal(&self) -> Option<SharedTask> {
        let mut tries = iter::repeat_with(|| self.tasks.steal());
        tries.find(|it| !it.is_retry())?.success()
    }
}
