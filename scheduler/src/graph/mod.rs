//! A graph of tasks, built once and run every frame.

mod builder;

use std::fmt;

pub use builder::{CycleError, GraphBuilder, TaskId};

use crate::pool::with_context;
use crate::runtime::Dag;
use crate::sync::target::Mutex;
use crate::sync::unpoisoned;
use crate::timeline::label;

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
    dag: Dag,
}

type Task<'a, C> = Box<dyn FnMut(&C) + Send + 'a>;

struct Node<'a, C: ?Sized> {
    name: String,
    /// Never contended: a task runs once in a run.
    task: Mutex<Task<'a, C>>,
}

impl<C: Sync + ?Sized> Graph<'_, C> {
    /// Runs every task once, and returns when all are done. Allocates nothing.
    ///
    /// # Panics
    ///
    /// A panic in a task stops the run. One panic is passed on, once the running tasks have ended.
    /// The graph can run again.
    pub fn run(&mut self, context: &C) {
        let run_task = |index: usize| {
            let node = &self.nodes[index];
            label(&node.name, || unpoisoned(node.task.lock())(context));
        };
        with_context(|thread| self.dag.run(thread, &run_task));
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
