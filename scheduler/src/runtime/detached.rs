//! Tasks that outlive the call that made them.
//!
//! Such a *detached* task is `'static`, and borrows nothing. It is a call without a parent, so no waiter takes
//! it or its work, but for its *joiner*: the one thread that waits for its result. Its latch is unused. It holds
//! its pool open until it has finished.
//!
//! Invariant: all work below a task's call ends within `run`, which borrows the call.

use std::cell::Cell;
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Release, SeqCst};

use super::call::{Ancestry, Call, CallRef};
use super::context::Context;
use super::registry::Registry;
use super::runners::Runners;
use super::task_queue::{Runnable, SharedTask};
use crate::sync::{AtomicBool, JoinHandle, ThreadBuilder, fence, thread_local};
use crate::timeline::SpanKind;

/// A joiner runs a task that has not started, and that task may join another. This many may nest on an
/// ordinary stack. A longer chain goes on on a new thread, with room for this many of this size.
const NESTED_JOINS: (usize, usize, usize) = (32, 8192, 16 << 10);

thread_local! {
    static JOINS_LEFT: Cell<usize> = const { Cell::new(NESTED_JOINS.0) };
}

/// The runtime's part of a detached task.
pub(crate) struct TaskRoot {
    call: Call,
    registry: Arc<Registry>,
    /// False if the pool had closed already.
    holds_pool: bool,
    is_finished: AtomicBool,
}

impl TaskRoot {
    /// The pool stays open until [`Self::finish`].
    pub(crate) fn new(registry: &Registry, is_background: bool) -> Self {
        let place = Ancestry::TOP_LEVEL.in_background(is_background);
        Self {
            // SAFETY: it has no parent, and nobody reports to it.
            call: unsafe { Call::new(0, &registry.task_parker, place) },
            registry: registry.share(),
            holds_pool: registry.hold(),
            is_finished: AtomicBool::new(false),
        }
    }

    /// The runners that the task is for, unless it is for the workers.
    fn runners(&self) -> Option<&Runners> {
        let (pool, is_background) = (&self.registry, self.call.ancestry.is_background());
        (is_background || pool.workers() == 0).then(|| &pool.runners[usize::from(is_background)])
    }

    /// Hands `task`, whose root this is, to a thread of the pool. If the pool can have none, because
    /// it has closed, was forked or cannot start one, runs the task here and now.
    pub(crate) fn submit(&self, task: SharedTask) {
        let pool = &*self.registry;
        let start = |number| pool.start_runner(self.call.ancestry.is_background(), number);
        let is_open = self.holds_pool && !pool.is_forked();
        if is_open && self.runners().is_some_and(|it| it.push(&task, &start)) {
            // A runner will take it.
        } else if is_open && pool.workers() > 0 {
            pool.tasks.push(task);
            pool.announce(&Ancestry::TOP_LEVEL, 0);
        } else {
            task.run();
        }
    }

    /// Notes that a joiner has taken or cancelled the task, which may still be in its queue.
    pub(crate) fn note_taken_early(&self) {
        (self.runners().map_or(&self.registry.tasks, |it| &it.tasks)).note_stale();
    }

    /// Runs the task's `body` on this thread, in the task's pool.
    pub(crate) fn run(&self, body: &mut dyn FnMut()) {
        let (call, is_background) = (&self.call, self.call.ancestry.is_background());
        let _span = call.label.resume_as(SpanKind::Task, is_background);
        Context::enter(&self.registry, |context| context.with_root(call, body));
    }

    /// Runs `task`, whose root this is, for its joiner: here, or on a new thread if the stack may be short.
    pub(crate) fn run_for_joiner(&self, task: &dyn Runnable, share: impl Fn() -> SharedTask) {
        let run = |task: &dyn Runnable, joins_left: usize| {
            let outer = JOINS_LEFT.with(|it| it.replace(joins_left));
            task.run();
            JOINS_LEFT.with(|it| it.set(outer));
        };
        let run_elsewhere = |task: SharedTask| {
            let (pool, (_, joins, bytes)) = (&self.registry, NESTED_JOINS);
            pool.start_thread("scheduler-joins", joins * bytes, move || run(&*task, joins))
        };
        self.note_taken_early();
        let left = JOINS_LEFT.with(Cell::get);
        if left > 0 || self.registry.is_forked() || run_elsewhere(share()).is_err() {
            run(task, left.saturating_sub(1));
        }
    }

    /// Ends the joiner's wait, and lets the pool close. It is called once.
    pub(crate) fn finish(&self) {
        self.is_finished.store(true, Release); // Pairs with the `Acquire` in `wait`.
        fence(SeqCst); // The handshake with `park_waiter`.
        let is_this = |call| call == CallRef::new(&self.call);
        // In a forked child nobody waits, and the waiters' lock may be held for good.
        if !self.registry.is_forked() {
            self.registry.waiters.wake(self.call.bits(), is_this);
        }
        self.holds_pool.then(|| self.registry.release());
    }

    /// Helps with the task's work until it has finished. Panics in a forked child, where its thread is gone.
    pub(crate) fn wait(&self) {
        assert!(
            !self.registry.is_forked(),
            "a task that ran at a fork never ends"
        );
        let is_done = || self.is_finished.load(Acquire); // Pairs with the `Release` in `finish`.
        Context::enter(&self.registry, |it| it.wait_until(&is_done, &self.call));
    }
}

impl Registry {
    /// Starts a thread on the pool's CPUs, whichever the present one is confined to, and with `extra` bytes of stack.
    pub(crate) fn start_thread(
        &self,
        name: &str,
        extra: usize,
        main: impl FnOnce() + Send + 'static,
    ) -> std::io::Result<JoinHandle<()>> {
        let thread = ThreadBuilder::new().name(name.into());
        let thread = match self.settings.stack_size.unwrap_or(0).saturating_add(extra) {
            0 => thread,
            bytes => thread.stack_size(bytes),
        };
        self.settings.cpus.with(|| thread.spawn(main))
    }

    fn start_runner(&self, is_background: bool, number: usize) -> Option<JoinHandle<()>> {
        let (pool, kind) = (self.share(), usize::from(is_background));
        let name = format!("scheduler-{}-{number}", ["tasks", "background"][kind]);
        let life = move || {
            let start = |number| pool.start_runner(is_background, number);
            let hold_back = || _ = is_background.then(|| pool.hold_back());
            pool.runners[kind].serve(number, &start, &hold_back, &|task| {
                Context::enter(&pool, |context| {
                    is_background.then(|| context.allow_pauses());
                    task.run();
                });
            });
        };
        self.start_thread(&name, 0, life).ok()
    }

    /// Whether the pool cannot close before this thread's present work has ended: the thread is in
    /// the pool, or runs work that comes from one of its tasks.
    pub(crate) fn awaits_this_thread(&self) -> bool {
        let is_task = |call: &Call| call.waiter == NonNull::from(&self.task_parker);
        let is_awaited =
            |it: &Context<'_>| ptr::eq(it.registry, self) || it.place.get().lineage().any(is_task);
        Context::current(|context| context.is_some_and(|it| it.chain().any(is_awaited)))
    }
}
