//! A graph of tasks, built once and run every frame.

mod builder;

use std::collections::VecDeque;
use std::fmt;
use std::sync::Mutex;

pub use builder::{CycleError, GraphBuilder, TaskId};

use crate::runtime::{Swarm, swarm};
use crate::sync::unpoisoned;
use crate::timeline::label;
use crate::unwind::on_panic;

/// Tasks that each start when those they depend on are done. Made by a [`GraphBuilder`].
///
/// The tasks may borrow for `'a`. Each run lends them a `C`, for whatever changes between frames.
///
/// ```
/// use std::sync::Mutex;
///
/// let mut builder = scheduler::GraphBuilder::<Mutex<Vec<&str>>>::new();
/// let draw = builder.add_task("draw", |log| log.lock().unwrap().push("drawn"));
/// let physics = builder.add_task("physics", |log| log.lock().unwrap().push("moved"));
/// builder.add_dependency(draw, physics);
/// let mut frame = builder.build()?;
///
/// let log = Mutex::new(Vec::new());
/// frame.run(&log);
/// frame.run(&log);
/// assert_eq!(*log.lock().unwrap(), ["moved", "drawn", "moved", "drawn"]);
/// # Ok::<(), scheduler::CycleError>(())
/// ```
pub struct Graph<'a, C: ?Sized = ()> {
    nodes: Vec<Node<'a, C>>,
    progress: Mutex<Progress>,
}

type Task<'a, C> = Box<dyn FnMut(&C) + Send + 'a>;

struct Node<'a, C: ?Sized> {
    name: String,
    /// Never contended: a task runs once in a run.
    task: Mutex<Task<'a, C>>,
    dependencies: Vec<usize>,
    dependents: Vec<usize>,
}

/// How far a run has come. Both lists have room for every task.
struct Progress {
    /// For each task, its dependencies that are not done.
    waiting_for: Vec<usize>,
    ready: VecDeque<usize>,
    /// A task has panicked.
    stopped: bool,
}

impl Progress {
    fn new(tasks: usize) -> Self {
        Self {
            waiting_for: vec![0; tasks],
            ready: VecDeque::with_capacity(tasks),
            stopped: false,
        }
    }

    fn restart<C: ?Sized>(&mut self, nodes: &[Node<'_, C>]) {
        self.stopped = false;
        self.ready.clear();
        for (index, node) in nodes.iter().enumerate() {
            self.waiting_for[index] = node.dependencies.len();
            if node.dependencies.is_empty() {
                self.ready.push_back(index);
            }
        }
    }

    /// Releases the dependents of a task that is done, and takes the task that has been ready
    /// longest.
    fn advance(&mut self, dependents: &[usize]) -> Option<usize> {
        for &index in dependents {
            self.waiting_for[index] -= 1;
            if self.waiting_for[index] == 0 {
                self.ready.push_back(index);
            }
        }
        self.ready.pop_front().filter(|_| !self.stopped)
    }
}

impl<C: Sync + ?Sized> Graph<'_, C> {
    /// Runs every task once, and returns when all are done. Allocates nothing.
    ///
    /// # Panics
    ///
    /// A panic in a task stops the run. One panic is passed on, once the running tasks have ended.
    /// The graph can run again.
    pub fn run(&mut self, context: &C) {
        unpoisoned(self.progress.get_mut()).restart(&self.nodes);
        swarm(&|swarm| self.run_ready_tasks(swarm, context));
    }

    fn run_ready_tasks(&self, swarm: &Swarm<'_>, context: &C) {
        let mut dependents: &[usize] = &[];
        loop {
            let mut progress = unpoisoned(self.progress.lock());
            let Some(index) = progress.advance(dependents) else {
                return;
            };
            let others = progress.ready.len();
            drop(progress);
            swarm.recruit(others);

            let node = &self.nodes[index];
            on_panic(
                || label(&node.name, || unpoisoned(node.task.lock())(context)),
                || unpoisoned(self.progress.lock()).stopped = true,
            );
            dependents = &node.dependents;
        }
    }
}

impl<C: ?Sized> fmt::Debug for Graph<'_, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Graph")
            .field("tasks", &self.nodes)
            .finish_non_exhaustive()
    }
}

impl<C: ?Sized> fmt::Debug for Node<'_, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(f)
    }
}
