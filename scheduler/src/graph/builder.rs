//! Describing a graph, and checking it for cycles.

use std::error::Error;
use std::fmt;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::{Graph, Node};
use crate::runtime::Dag;
use crate::sync::target::Mutex;

/// Names a task to the [`GraphBuilder`] that it was added to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TaskId {
    builder: u64,
    index: usize,
}

/// Collects tasks and dependencies, in any order. See [`Graph`] for an example.
pub struct GraphBuilder<'a, C: ?Sized = ()> {
    number: u64,
    nodes: Vec<Node<'a, C>>,
    /// For each task, those that it waits for.
    dependencies: Vec<Vec<usize>>,
    pinned: Vec<usize>,
}

impl<'a, C: ?Sized> GraphBuilder<'a, C> {
    /// No tasks yet.
    #[must_use]
    pub fn new() -> Self {
        static BUILDERS: AtomicU64 = AtomicU64::new(0);
        // The number has only to be unique.
        Self {
            number: BUILDERS.fetch_add(1, Relaxed),
            nodes: Vec::new(),
            dependencies: Vec::new(),
            pinned: Vec::new(),
        }
    }

    /// Adds a task. Its name appears on the timeline and in a [`CycleError`].
    pub fn add_task(
        &mut self,
        name: impl Into<String>,
        task: impl FnMut(&C) + Send + 'a,
    ) -> TaskId {
        self.nodes.push(Node {
            name: name.into(),
            task: Mutex::new(Box::new(task)),
        });
        self.dependencies.push(Vec::new());
        TaskId {
            builder: self.number,
            index: self.nodes.len() - 1,
        }
    }

    /// Lets `task` start only when `runs_after` is done.
    ///
    /// # Panics
    ///
    /// If either is a task of another builder.
    #[track_caller]
    pub fn add_dependency(&mut self, task: TaskId, runs_after: TaskId) {
        assert!(
            task.builder == self.number && runs_after.builder == self.number,
            "a dependency names a task of another graph"
        );
        self.dependencies[task.index].push(runs_after.index);
    }

    /// Lets `task` run only on the thread that calls [`Graph::run`], as window and GPU calls must.
    ///
    /// That thread takes it as soon as it is between two tasks, and never while it waits inside one.
    /// Loops inside `task` are parallel as usual. A graph with such a task costs a little more for
    /// each of its tasks.
    ///
    /// # Panics
    ///
    /// If it is a task of another builder.
    ///
    /// ```
    /// let main_thread = std::thread::current().id();
    /// let mut builder = scheduler::GraphBuilder::new();
    /// let cull = builder.add_task("cull", |()| {});
    /// let present = builder.add_task("present", |()| assert_eq!(std::thread::current().id(), main_thread));
    /// builder.add_dependency(present, cull);
    /// builder.pin_to_caller(present);
    /// builder.build()?.run(&());
    /// # Ok::<(), scheduler::CycleError>(())
    /// ```
    #[track_caller]
    pub fn pin_to_caller(&mut self, task: TaskId) {
        assert!(
            task.builder == self.number,
            "the task to pin is of another graph"
        );
        self.pinned.push(task.index);
    }

    /// Finishes the graph, in time linear in its tasks and dependencies.
    ///
    /// # Errors
    ///
    /// If some tasks wait for each other.
    pub fn build(self) -> Result<Graph<'a, C>, CycleError> {
        match Dag::new(&self.dependencies, &self.pinned) {
            Ok(dag) => Ok(Graph {
                nodes: self.nodes,
                dag,
            }),
            Err(stuck) => Err(self.find_cycle(&stuck).expect("some tasks are stuck")),
        }
    }

    /// Every stuck task has a stuck dependency, so following those comes round to one of them
    /// again.
    fn find_cycle(&self, stuck: &[bool]) -> Option<CycleError> {
        let is_stuck = |index: &usize| stuck[*index];
        let mut index = (0..self.nodes.len()).find(is_stuck)?;
        let mut path = Vec::new();
        let mut place_in_path = vec![None; self.nodes.len()];
        loop {
            if let Some(start) = place_in_path[index] {
                return Some(CycleError {
                    tasks: path.split_off(start),
                });
            }
            place_in_path[index] = Some(path.len());
            path.push(self.nodes[index].name.clone());
            index = self.dependencies[index].iter().copied().find(is_stuck)?;
        }
    }
}

impl<C: ?Sized> Default for GraphBuilder<'_, C> {
    fn default() -> Self {
        Self::new()
    }
}

impl<C: ?Sized> fmt::Debug for GraphBuilder<'_, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GraphBuilder")
            .field("tasks", &self.nodes)
            .finish_non_exhaustive()
    }
}

/// Some tasks of a graph wait for each other.
///
/// ```
/// let mut builder = scheduler::GraphBuilder::new();
/// let hen = builder.add_task("hen", |()| {});
/// let egg = builder.add_task("egg", |()| {});
/// builder.add_dependency(hen, egg);
/// builder.add_dependency(egg, hen);
/// assert_eq!(builder.build().unwrap_err().tasks(), ["hen", "egg"]);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CycleError {
    tasks: Vec<String>,
}

impl CycleError {
    /// The names of the tasks in one cycle. Each waits for the next, and the last for the first.
    #[must_use]
    pub fn tasks(&self) -> &[String] {
        &self.tasks
    }
}

impl fmt::Display for CycleError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the task graph has a cycle: ")?;
        for name in &self.tasks {
            write!(f, "`{name}` waits for ")?;
        }
        write!(f, "`{}`", self.tasks[0])
    }
}

impl Error for CycleError {}
