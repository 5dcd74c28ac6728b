//! Tasks that outlive the call that made them.
//!
//! Such a task is a call without a parent, so no waiter takes it or its work, but for the one thread
//! that joins it. It holds its pool open until it has finished.
//!
//! Invariant: a root's call points into the registry that the root keeps alive, and all work below it
//! ends within `run`, which borrows the root.

use std::ptr;
use std::sync::Arc;

use super::call::{Call, CallRef};
use super::context::Context;
use super::registry::Registry;
use super::spin_lock::SpinLock;
use super::task_queue::Runnable;
use crate::sync::ThreadBuilder;
use crate::timeline::SpanKind;
use crate::unwind::abort_on_unwind;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Priority {
    Foreground,
    Background,
}

/// The runtime's part of a detached task.
pub(crate) struct TaskRoot {
    call: Call,
    registry: Arc<Registry>,
    priority: Priority,
    /// False if the pool had closed already.
    holds_pool: bool,
    progress: SpinLock<Progress>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    Unfinished,
    /// The call that the joiner waits for, which counts the task.
    Awaited(CallRef),
    Finished,
}

impl TaskRoot {
    /// The pool stays open until [`Self::finish`].
    pub(crate) fn new(registry: &Registry, priority: Priority) -> Self {
        let ancestry = &registry.task_ancestries[priority as usize];
        Self {
            // SAFETY: the registry outlives the call. Its latch is never used, so any parker will do.
            call: unsafe { Call::new(0, registry.queues.get(0).parker(), ancestry) },
            registry: registry.share(),
            priority,
            holds_pool: registry.hold(),
            progress: SpinLock::new(Progress::Unfinished),
        }
    }

    /// Hands `task`, whose root this is, to a thread of the pool. If the pool can have none, because
    /// it has closed, was forked or cannot start one, runs the task here and now.
    pub(crate) fn submit(&self, task: Arc<dyn Runnable>) {
        let registry = &*self.registry;
        if !self.holds_pool || registry.is_forked() {
            task.run();
            return;
        }
        let refused = match (self.priority, registry.workers()) {
            (Priority::Foreground, 1..) => Err(task),
            _ => registry.push_to_runner(self.priority, task),
        };
        match (refused, registry.workers()) {
            (Ok(()), _) => {}
            (Err(task), 0) => _ = task.run(),
            (Err(task), _) => registry.push_task(task),
        }
    }

    /// Runs the task's `body` on this thread, in the task's pool.
    pub(crate) fn run(&self, body: &mut dyn FnMut()) {
        let _span = self.call.label.resume(self.call.kind_or(SpanKind::Task));
        Context::inside(&self.registry, |context| {
            context.with_root(&self.call, |_| body());
        });
    }

    /// Ends the joiner's wait, and lets the pool close. Only the first call does anything.
    pub(crate) fn finish(&self) {
        let before = std::mem::replace(&mut *self.progress.lock(), Progress::Finished);
        if let Progress::Awaited(call) = before {
            // SAFETY: the call counts this task, and we keep the registry with its parker alive.
            unsafe { call.finish(1) };
        }
        if before != Progress::Finished && self.holds_pool {
            self.registry.release();
        }
    }

    /// Helps with the task's work until it has finished.
    ///
    /// # Panics
    ///
    /// If another thread is waiting already.
    pub(crate) fn wait(&self) {
        if *self.progress.lock() == Progress::Finished {
            return;
        }
        Context::inside(&self.registry, |context| {
            let call = context.new_call(1);
            let mut progress = self.progress.lock();
            if *progress != Progress::Finished {
                assert!(*progress == Progress::Unfinished, "a task has one joiner");
                *progress = Progress::Awaited(CallRef::new(&call));
                drop(progress);
                abort_on_unwind(|| context.wait_until(&|| call.latch.is_open(), &self.call));
            }
        });
    }
}

impl Registry {
    fn push_to_runner(
        &self,
        priority: Priority,
        task: Arc<dyn Runnable>,
    ) -> Result<(), Arc<dyn Runnable>> {
        let (limit, name) = match priority {
            Priority::Foreground => (1, "tasks"),
            Priority::Background => (self.settings.background_threads, "background"),
        };
        let start = |number: usize| {
            let mut thread = ThreadBuilder::new().name(format!("scheduler-{name}-{number}"));
            if let Some(bytes) = self.settings.stack_size {
                thread = thread.stack_size(bytes);
            }
            let registry = self.share();
            thread.spawn(move || registry.serve(priority)).ok()
        };
        self.runners.push(priority as usize, limit, task, &start)
    }

    /// A runner's life.
    fn serve(&self, priority: Priority) {
        let is_background = priority == Priority::Background;
        let hold_back = || _ = is_background.then(|| self.hold_back());
        self.runners.teams[priority as usize].serve(&hold_back, &|task| {
            Context::enter(self, |context| {
                if is_background {
                    context.allow_pauses();
                }
                task.run();
            });
        });
    }

    /// Waits for the pool's runners to return.
    pub(crate) fn join_runners(&self) {
        self.runners.join();
    }

    /// Whether the pool cannot close before this thread's present work has ended: the thread is in
    /// the pool, or runs work that comes from one of its tasks.
    pub(crate) fn awaits_this_thread(&self) -> bool {
        let is_task = |call: &Call| {
            (self.task_ancestries.iter()).any(|ancestry| ptr::eq(ancestry, call.ancestry()))
        };
        let is_awaited = |context: &Context<'_>| {
            // SAFETY: a queue's root is alive.
            let root = (context.ancestry().parent).map(|root| unsafe { root.get() });
            ptr::eq(context.registry, self) || root.is_some_and(|it| it.lineage().any(is_task))
        };
        Context::current(|context| context.is_some_and(|it| it.chain().any(is_awaited)))
    }
}
