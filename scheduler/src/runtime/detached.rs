//! Tasks that outlive the call that made them.
//!
//! Such a task is a call without a parent, so no waiter takes it or its work, but for the one thread
//! that joins it. It holds its pool open until it has finished.
//!
//! Invariant: all work below a task's call ends within `run`, which borrows the call.

use std::cell::Cell;
use std::ptr;
use std::sync::Arc;

use super::call::{Ancestry, Call, CallRef};
use super::context::Context;
use super::lock::SpinLock;
use super::registry::Registry;
use super::task_queue::Runnable;
use crate::sync::{JoinHandle, ThreadBuilder, thread_local};
use crate::timeline::SpanKind;
use crate::unwind::abort_on_unwind;

/// A joiner runs a task that has not started, and that task may join another. This many may nest on an
/// ordinary stack. A longer chain goes on on a new thread, with room for this many of this size.
const NESTED_JOINS: (usize, usize, usize) = (32, 8192, 16 << 10);

thread_local! {
    static JOINS_LEFT: Cell<usize> = const { Cell::new(NESTED_JOINS.0) };
}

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
        let place = Ancestry::TOP_LEVEL.in_background(priority == Priority::Background);
        Self {
            // SAFETY: it has no parent, and nobody reports to it.
            call: unsafe { Call::new(0, &registry.task_parker, place) },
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
            return task.run();
        }
        let refused = match (self.priority, registry.workers()) {
            (Priority::Foreground, 1..) => Some(task),
            (priority, _) => registry.runners[priority as usize]
                .push(task, &|number| registry.start_runner(priority, number)),
        };
        match (refused, registry.workers()) {
            (None, _) => {}
            (Some(task), 0) => task.run(),
            (Some(task), _) => registry.push_task(task),
        }
    }

    /// Notes that a joiner has taken or cancelled the task, which may still be in its queue.
    pub(crate) fn note_taken_early(&self) {
        match (self.priority, self.registry.workers()) {
            (Priority::Foreground, 1..) => self.registry.tasks.note_stale(),
            (priority, _) => self.registry.runners[priority as usize].tasks.note_stale(),
        }
    }

    /// Runs the task's `body` on this thread, in the task's pool.
    pub(crate) fn run(&self, body: &mut dyn FnMut()) {
        let _span = self.call.label.resume(self.call.kind_or(SpanKind::Task));
        Context::enter(&self.registry, |context| {
            context.with_root(&self.call, body)
        });
    }

    /// Runs `task`, whose root this is, for its joiner: here, or on a new thread if the stack may be short.
    pub(crate) fn run_for_joiner(
        &self,
        task: &dyn Runnable,
        share: &dyn Fn() -> Arc<dyn Runnable>,
    ) {
        self.note_taken_early();
        let left = JOINS_LEFT.with(Cell::get);
        if left == 0 {
            let (task, (_, joins, bytes)) = (share(), NESTED_JOINS);
            let stack =
                (self.registry.settings.stack_size.unwrap_or(0)).saturating_add(joins * bytes);
            let main = move || {
                JOINS_LEFT.with(|it| it.set(joins));
                task.run();
            };
            if self
                .registry
                .start_thread("scheduler-joins".into(), Some(stack), main)
                .is_ok()
            {
                return;
            }
        }
        let set_left = |left| JOINS_LEFT.with(|it| it.set(left));
        set_left(left.saturating_sub(1));
        task.run();
        set_left(left);
    }

    /// Ends the joiner's wait, and lets the pool close. Only the first call does anything.
    pub(crate) fn finish(&self) {
        let before = std::mem::replace(&mut *self.progress.lock(), Progress::Finished);
        if let Progress::Awaited(call) = before {
            // SAFETY: the call counts this task, and we keep the registry with its parker alive.
            unsafe { call.report(1) };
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
        Context::enter(&self.registry, |context| {
            let call = context.new_call(1);
            let mut progress = self.progress.lock();
            if *progress != Progress::Finished {
                assert!(*progress == Progress::Unfinished, "a task has one joiner");
                *progress = Progress::Awaited(CallRef::new(&call));
                drop(progress);
                abort_on_unwind(|| context.wait(&call, &self.call));
            }
        });
    }
}

impl Registry {
    /// Starts a thread on the pool's CPUs, however the present one is pinned.
    ///
    /// # Errors
    ///
    /// If it cannot start.
    pub(crate) fn start_thread(
        &self,
        name: String,
        stack_size: Option<usize>,
        main: impl FnOnce() + Send + 'static,
    ) -> std::io::Result<JoinHandle<()>> {
        let mut thread = ThreadBuilder::new().name(name);
        if let Some(bytes) = stack_size.or(self.settings.stack_size) {
            thread = thread.stack_size(bytes);
        }
        self.settings.cpus.with(|| thread.spawn(main))
    }

    fn start_runner(&self, priority: Priority, number: usize) -> Option<JoinHandle<()>> {
        let name = format!(
            "scheduler-{}-{number}",
            ["tasks", "background"][priority as usize]
        );
        let registry = self.share();
        self.start_thread(name, None, move || registry.serve(priority, number))
            .ok()
    }

    /// A runner's life.
    fn serve(&self, priority: Priority, number: usize) {
        let is_background = priority == Priority::Background;
        let hold_back = || _ = is_background.then(|| self.hold_back());
        let start = |number| self.start_runner(priority, number);
        self.runners[priority as usize].serve(number, &start, &hold_back, &|task| {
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
        self.runners.iter().for_each(|it| it.join());
    }

    /// Whether the pool cannot close before this thread's present work has ended: the thread is in
    /// the pool, or runs work that comes from one of its tasks.
    pub(crate) fn awaits_this_thread(&self) -> bool {
        let is_task = |call: &Call| call.has_waiter(&self.task_parker);
        let is_awaited =
            |it: &Context<'_>| ptr::eq(it.registry, self) || it.place().lineage().any(is_task);
        Context::current(|context| context.is_some_and(|it| it.chain().any(is_awaited)))
    }
}
