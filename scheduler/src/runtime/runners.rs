//! Threads that run detached tasks and nothing else. Each starts when it is first needed.
//!
//! A background task runs on such a *runner*, never on a worker. A worker could not be given back
//! before the task's end, except by running other work on top of the task, which may hold a lock that
//! the other work needs. A pool without workers also has one runner for its other tasks.
//!
//! Only so many tasks run at once, to leave cores for the frame. But a task that is blocked uses no core,
//! and may stay blocked for good. So unless the limit was chosen, one runner waits beside the queue,
//! reads the others' CPU clocks, and does not count those that stand still.

use std::collections::BTreeMap;
use std::time::Duration;

use super::task_queue::{Runnable, SharedTask, TaskQueue};
use crate::os::CpuClock;
use crate::sync::{Condvar, Instant, JoinHandle, Mutex, MutexGuard, unpoisoned};

/// A task counts as blocked if over this long it has used a core for less than this fraction of it.
const BLOCKED: (Duration, u32) = (Duration::from_millis(40), 50);

#[derive(Default)]
pub(crate) struct Runners {
    /// Added to under the lock of `state`.
    pub(super) tasks: TaskQueue,
    /// How many tasks may run at once, and whether any number may be blocked beside them.
    pub(super) limit: usize,
    pub(super) ignores_blocked: bool,
    state: Mutex<State>,
    changed: Condvar,
}

/// A runner is known by its id: how many had been started with it.
#[derive(Default)]
struct State {
    /// Each has its handle until that is taken to be joined.
    threads: BTreeMap<usize, Option<JoinHandle<()>>>,
    running: Vec<Running>,
    started: usize,
    is_closed: bool,
}

struct Running {
    id: usize,
    clock: CpuClock,
    /// When the clock was last read, what it showed, and whether the task was blocked until then.
    reading: (Instant, Duration, bool),
}

/// Starts the runner with this id, if it can.
type Start<'a> = &'a dyn Fn(usize) -> Option<JoinHandle<()>>;
type Run<'a> = &'a dyn Fn(&dyn Runnable);

impl Runners {
    fn lock(&self) -> MutexGuard<'_, State> {
        unpoisoned(self.state.lock())
    }

    /// Queues `task`, and tells whether it has. It fails if there is no runner and none can start.
    pub(super) fn push(&self, task: &SharedTask, start: Start<'_>) -> bool {
        let mut state = self.lock();
        self.keep_one_waiting(&mut state, start);
        let has_runner = !state.threads.is_empty();
        has_runner.then(|| self.tasks.push(task.clone())).is_some()
    }

    /// Sees to it that a runner looks at the queue, unless none could take a task before another ends.
    fn keep_one_waiting(&self, state: &mut State, start: Start<'_>) {
        let may_grow = self.ignores_blocked || state.running.len() < self.limit;
        if state.threads.len() > state.running.len() {
            self.changed.notify_one();
        } else if may_grow && let Some(thread) = start(state.started + 1) {
            state.started += 1;
            state.threads.insert(state.started, Some(thread));
        }
    }

    /// Whether a task is queued or running.
    pub(super) fn is_busy(&self) -> bool {
        !self.lock().running.is_empty() || !self.tasks.is_empty()
    }

    fn has_room(&self, running: &mut [Running]) -> bool {
        let counts = |it: &mut Running| usize::from(!(self.ignores_blocked && it.is_blocked()));
        running.len() < self.limit || running.iter_mut().map(counts).sum::<usize>() < self.limit
    }

    /// The life of a runner. `hold_back` may delay the start of each task, and `run` runs it.
    pub(super) fn serve(&self, id: usize, start: Start<'_>, hold_back: &dyn Fn(), run: Run<'_>) {
        let (clock, mut state) = (CpuClock::of_this_thread(), self.lock());
        while !state.is_closed {
            let waiting = state.threads.len() - state.running.len();
            if self.tasks.is_empty() && waiting > self.limit + 1 {
                // A burst of blocked tasks has left it over.
                return drop(state.threads.remove(&id));
            } else if self.tasks.is_empty() {
                state = unpoisoned(self.changed.wait(state));
            } else if !self.has_room(&mut state.running) {
                state = unpoisoned(self.changed.wait_timeout(state, BLOCKED.0)).0;
            } else {
                drop(state);
                hold_back();
                self.take(id, clock, start).inspect(|task| run(&**task));
                state = self.lock();
                state.running.retain(|it| it.id != id);
            }
        }
    }

    fn take(&self, id: usize, clock: CpuClock, start: Start<'_>) -> Option<SharedTask> {
        let mut state = self.lock();
        let task = (self.has_room(&mut state.running)).then(|| self.tasks.pop())??;
        let reading = (Instant::now(), clock.read(), false);
        state.running.push(Running { id, clock, reading });
        if !self.tasks.is_empty() {
            self.keep_one_waiting(&mut state, start);
        }
        Some(task)
    }

    /// Tells the runners to return. No task is left to run.
    pub(super) fn close(&self) {
        self.lock().is_closed = true;
        self.changed.notify_all();
        // This drains the queue, since all that are left were taken elsewhere. Each keeps the registry alive.
        self.tasks.pop();
    }

    /// Waits for the runners to return, as they do once the last task has finished.
    pub(crate) fn join(&self) {
        let next = || self.lock().threads.values_mut().find_map(Option::take);
        // A runner never unwinds.
        std::iter::from_fn(next).for_each(|thread| _ = thread.join());
    }
}

impl Running {
    fn is_blocked(&mut self) -> bool {
        let (now, (then, used_then, _)) = (Instant::now(), self.reading);
        let passed = now.duration_since(then);
        if passed >= BLOCKED.0 {
            let used = self.clock.read();
            self.reading = (now, used, used < used_then + passed / BLOCKED.1);
        }
        self.reading.2
    }
}
