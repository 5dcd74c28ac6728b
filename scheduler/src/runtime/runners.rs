//! Threads that run detached tasks and nothing else. Each starts when it is first needed.
//!
//! A background task runs on such a *runner*, never on a worker. A worker could not be given back
//! before the task's end, except by running other work on top of the task, which may hold a lock that
//! the other work needs. A pool without workers also has one runner for its other tasks.
//!
//! Only so many tasks run at once, to leave cores for the frame. But a task that is blocked uses no core,
//! and may stay blocked for good. So unless the limit was chosen, one runner waits beside the queue,
//! reads the others' CPU clocks, and does not count those that stand still.

use std::sync::Arc;
use std::time::Duration;

use super::task_queue::{Runnable, TaskQueue};
use crate::os::CpuClock;
use crate::sync::{Condvar, Instant, JoinHandle, Mutex, MutexGuard, unpoisoned};

/// A task counts as blocked if over this long it has used a core for less than this fraction of it.
const BLOCKED: (Duration, u32) = (Duration::from_millis(40), 50);

/// How many tasks may run at once.
#[derive(Clone, Copy)]
pub(crate) enum Limit {
    Exactly(usize),
    /// Beside any number that are blocked.
    Unblocked(usize),
}

pub(super) struct Runners {
    /// Added to under the lock of `state`.
    pub(super) tasks: TaskQueue,
    limit: Limit,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    running: Vec<Running>,
    /// The runners without a task.
    waiting: usize,
    /// Every thread that has not been joined, by its number, and the last one that has retired.
    threads: Vec<(usize, JoinHandle<()>)>,
    retired: Option<usize>,
    started: usize,
    is_closed: bool,
}

struct Running {
    runner: usize,
    clock: CpuClock,
    /// When the clock was last read, and what it showed.
    reading: (Instant, Duration),
    is_blocked: bool,
}

/// Starts the runner with this number, if it can.
pub(super) type Start<'a> = &'a dyn Fn(usize) -> Option<JoinHandle<()>>;

impl Runners {
    pub(super) fn new(limit: Limit) -> Self {
        Self {
            tasks: TaskQueue::default(),
            limit,
            state: Mutex::default(),
            changed: Condvar::default(),
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        unpoisoned(self.state.lock())
    }

    /// Queues `task`. Gives it back if there is no runner and none can start.
    pub(super) fn push(
        &self,
        task: Arc<dyn Runnable>,
        start: Start<'_>,
    ) -> Option<Arc<dyn Runnable>> {
        let mut state = self.lock();
        self.keep_one_waiting(&mut state, start);
        if state.threads.is_empty() {
            return Some(task);
        }
        self.tasks.push(task);
        None
    }

    /// Sees to it that a runner looks at the queue, unless none could take a task before another ends.
    fn keep_one_waiting(&self, state: &mut State, start: Start<'_>) {
        let is_full = matches!(self.limit, Limit::Exactly(it) if state.running.len() >= it);
        if state.waiting > 0 {
            self.changed.notify_one();
        } else if !is_full && let Some(thread) = start(state.started + 1) {
            (state.started, state.waiting) = (state.started + 1, 1);
            state.threads.push((state.started, thread));
        }
    }

    /// Whether a task is queued or running.
    pub(super) fn is_busy(&self) -> bool {
        !self.lock().running.is_empty() || !self.tasks.is_empty()
    }

    fn has_room(&self, running: &mut [Running]) -> bool {
        match self.limit {
            Limit::Exactly(limit) | Limit::Unblocked(limit) if running.len() < limit => true,
            Limit::Exactly(_) => false,
            Limit::Unblocked(limit) => {
                running.iter_mut().for_each(Running::check);
                running.iter().filter(|it| !it.is_blocked).count() < limit
            }
        }
    }

    /// The life of `runner`. `hold_back` may delay the start of each task, and `run` runs it.
    pub(super) fn serve(
        &self,
        runner: usize,
        start: Start<'_>,
        hold_back: &dyn Fn(),
        run: &dyn Fn(Arc<dyn Runnable>),
    ) {
        let (clock, mut state) = (CpuClock::of_this_thread(), self.lock());
        let (Limit::Exactly(limit) | Limit::Unblocked(limit)) = self.limit;
        while !state.is_closed {
            if self.tasks.is_empty() {
                if state.waiting > limit + 1 {
                    return self.retire(runner, state);
                }
                state = unpoisoned(self.changed.wait(state));
                continue;
            } else if !self.has_room(&mut state.running) {
                state = unpoisoned(self.changed.wait_timeout(state, BLOCKED.0)).0;
                continue;
            }
            drop(state);
            hold_back();
            state = self.lock();
            let has_room = self.has_room(&mut state.running);
            if let Some(task) = has_room.then(|| self.tasks.pop()).flatten() {
                state.waiting -= 1;
                state.running.push(Running::new(runner, clock));
                if !self.tasks.is_empty() {
                    self.keep_one_waiting(&mut state, start);
                }
                drop(state);
                run(task);
                state = self.lock();
                state.running.retain(|it| it.runner != runner);
                state.waiting += 1;
            }
        }
    }

    /// Ends a runner that a burst of blocked tasks has left over. It joins the one that ended before.
    fn retire(&self, runner: usize, mut state: MutexGuard<'_, State>) {
        state.waiting -= 1;
        let before = state.retired.replace(runner);
        let place = state.threads.iter().position(|it| Some(it.0) == before);
        let thread = place.map(|place| state.threads.swap_remove(place).1);
        drop(state);
        let _ = thread.map(JoinHandle::join);
    }

    /// Tells the runners to return. No task is left to run.
    pub(super) fn close(&self) {
        self.lock().is_closed = true;
        self.changed.notify_all();
        // Those that are still queued have run elsewhere, and each keeps the registry alive.
        self.tasks.pop();
    }

    /// Waits for the runners to return, as they do once the last task has finished.
    pub(super) fn join(&self) {
        let next = || self.lock().threads.pop();
        while let Some((_, thread)) = next() {
            // A runner never unwinds.
            let _ = thread.join();
        }
    }
}

impl Running {
    fn new(runner: usize, clock: CpuClock) -> Self {
        Self {
            runner,
            clock,
            reading: (Instant::now(), clock.read()),
            is_blocked: false,
        }
    }

    fn check(&mut self) {
        let (now, (then, used_then)) = (Instant::now(), self.reading);
        let passed = now.duration_since(then);
        if passed >= BLOCKED.0 {
            self.reading = (now, self.clock.read());
            self.is_blocked = self.reading.1.saturating_sub(used_then) < passed / BLOCKED.1;
        }
    }
}
