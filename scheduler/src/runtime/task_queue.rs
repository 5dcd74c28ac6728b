//! Detached tasks that wait for a thread, oldest first.

use std::collections::VecDeque;
use std::mem;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::spin_lock::SpinLock;
use crate::sync::AtomicUsize;

/// An empty list keeps room for this many tasks, and gives the rest of a burst's memory back.
const KEPT: usize = 1024;

/// A detached task. Several threads may know of it, and the first to ask runs it.
pub(crate) trait Runnable: Send + Sync {
    /// Runs it here unless it has been taken, and tells whether it did. Never unwinds.
    fn run(self: Arc<Self>) -> bool;

    /// Whether it has started, or has been cancelled.
    fn is_taken(&self) -> bool;
}

/// A list of tasks, some of which their joiners may have taken since.
#[derive(Default)]
pub(super) struct TaskQueue {
    /// Written under the lock. The fences of the handshake order the reads outside it.
    len: AtomicUsize,
    tasks: SpinLock<VecDeque<Arc<dyn Runnable>>>,
}

impl TaskQueue {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.len.load(Relaxed)
    }

    pub(super) fn push(&self, task: Arc<dyn Runnable>) {
        let mut tasks = self.tasks.lock();
        let mut taken = Vec::new();
        if tasks.len() == tasks.capacity() && tasks.len() >= KEPT {
            // While every thread is busy, joined tasks would pile up here for ever.
            let waiting;
            (taken, waiting) = tasks.drain(..).partition(|task| task.is_taken());
            tasks.extend(waiting);
            let len = tasks.len();
            tasks.reserve(len);
        }
        tasks.push_back(task);
        self.len.store(tasks.len(), Relaxed);
        drop(tasks);
        drop(taken);
    }

    /// May fail while another thread is at the list.
    #[inline]
    pub(super) fn try_pop(&self) -> Option<Arc<dyn Runnable>> {
        let mut tasks = (self.len() > 0).then(|| self.tasks.try_lock())??;
        let task = tasks.pop_front();
        self.len.store(tasks.len(), Relaxed);
        if tasks.is_empty() && tasks.capacity() > KEPT {
            *tasks = VecDeque::new();
        }
        task
    }

    pub(super) fn clear(&self) {
        let mut tasks = self.tasks.lock();
        self.len.store(0, Relaxed);
        let old = mem::take(&mut *tasks);
        drop(tasks);
        drop(old);
    }
}
