//! Threads that run detached tasks and nothing else. Each starts when it is first needed.
//!
//! A background task runs on such a *runner*, never on a worker. A worker could not be given back
//! before the task's end, except by running other work on top of the task, which may hold a lock that
//! the other work needs. A pool without workers also has one runner for its other tasks.

use std::iter;
use std::sync::Arc;

use super::task_queue::{Runnable, TaskQueue};
use crate::sync::{Condvar, JoinHandle, Mutex, MutexGuard, unpoisoned};

#[derive(Default)]
pub(super) struct Runners {
    /// For the foreground tasks of a pool without workers, and for background tasks.
    pub(super) teams: [Team; 2],
    threads: Mutex<Vec<JoinHandle<()>>>,
}

/// The runners of one kind of task.
#[derive(Default)]
pub(super) struct Team {
    /// Added to under the lock of `state`.
    pub(super) tasks: TaskQueue,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    started: usize,
    /// Those that are running a task.
    busy: usize,
    is_closed: bool,
}

impl Runners {
    /// Queues `task` for a team of up to `limit`, and calls `start` if one more runner is needed.
    /// Gives the task back if there is no runner and none can start.
    pub(super) fn push(
        &self,
        team: usize,
        limit: usize,
        task: Arc<dyn Runnable>,
        start: &dyn Fn(usize) -> Option<JoinHandle<()>>,
    ) -> Result<(), Arc<dyn Runnable>> {
        let team = &self.teams[team];
        let mut state = team.lock();
        if state.started < limit
            && state.started <= state.busy + team.tasks.len()
            && let Some(thread) = start(state.started + 1)
        {
            state.started += 1;
            unpoisoned(self.threads.lock()).push(thread);
        }
        if state.started == 0 {
            return Err(task);
        }
        team.tasks.push(task);
        drop(state);
        team.changed.notify_one();
        Ok(())
    }

    /// Tells the runners to return. No task is left to run.
    pub(super) fn close(&self) {
        for team in &self.teams {
            team.lock().is_closed = true;
            team.changed.notify_all();
            team.tasks.clear();
        }
    }

    /// Waits for the runners to return, as they do once the last task has finished.
    pub(super) fn join(&self) {
        let next = || unpoisoned(self.threads.lock()).pop();
        while let Some(thread) = next() {
            // A runner never unwinds.
            let _ = thread.join();
        }
    }
}

impl Team {
    fn lock(&self) -> MutexGuard<'_, State> {
        unpoisoned(self.state.lock())
    }

    /// Whether a task is queued or running.
    pub(super) fn is_busy(&self) -> bool {
        self.lock().busy + self.tasks.len() > 0
    }

    /// A runner's life. `hold_back` may delay the start of each task, and `run` runs it.
    pub(super) fn serve(&self, hold_back: &dyn Fn(), run: &dyn Fn(Arc<dyn Runnable>)) {
        let mut state = self.lock();
        while !state.is_closed {
            if self.tasks.len() == 0 {
                state = unpoisoned(self.changed.wait(state));
                continue;
            }
            drop(state);
            hold_back();
            state = self.lock();
            // One that was joined or cancelled must not use up the turn.
            if let Some(task) = iter::from_fn(|| self.tasks.try_pop()).find(|it| !it.is_taken()) {
                state.busy += 1;
                drop(state);
                run(task);
                state = self.lock();
                state.busy -= 1;
            }
        }
    }
}
