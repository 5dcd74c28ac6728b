//! Tasks that start when those they depend on are done. Allocates nothing as it runs.
//!
//! Invariant: a node is started by the one thread that takes its count to zero, so it is started at
//! most once in a run, and its task is in one place at a time.

use std::panic::{RefUnwindSafe, UnwindSafe};
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{AcqRel, Relaxed};

use super::context::Context;
use super::group::TaskGroup;
use super::job::Task;
use crate::sync::{AtomicBool, AtomicPtr, AtomicUsize};
use crate::unwind::on_panic;

/// A directed acyclic graph of numbered nodes.
pub(crate) struct Dag {
    nodes: Box<[Node]>,
    /// The nodes in an order that one thread can follow, those without dependencies first.
    order: Vec<usize>,
}

// A run starts afresh, whatever a panic has left in the nodes.
impl UnwindSafe for Dag {}
impl RefUnwindSafe for Dag {}

#[repr(C, align(64))] // The task's address is the node's. Each count has a cache line to itself.
struct Node {
    task: Task,
    /// Its dependencies that are not done.
    waiting_for: AtomicUsize,
    /// The present run. Reaches other threads with the task.
    run: AtomicPtr<Run<'static>>,
    dependencies: usize,
    dependents: Box<[usize]>,
}

/// One run of the graph. Lives on the caller's stack.
struct Run<'a> {
    nodes: &'a [Node],
    task: &'a (dyn Fn(usize) + Sync),
    /// Set before any task is added. Points at a group whose tasks hold the only `&Run`s.
    group: AtomicPtr<TaskGroup<'static>>,
    /// A task has panicked. Carries no data.
    stopped: AtomicBool,
}

impl Dag {
    /// Takes the dependencies of each node. If some form a cycle, tells for each node whether it
    /// could never start.
    pub(crate) fn new(dependencies: &[Vec<usize>]) -> Result<Self, Vec<bool>> {
        let mut dependents = vec![Vec::new(); dependencies.len()];
        for (index, earlier) in dependencies.iter().enumerate() {
            earlier.iter().for_each(|&it| dependents[it].push(index));
        }
        // Kahn's algorithm: the order is its own queue of ready nodes.
        let mut waiting_for: Vec<usize> = dependencies.iter().map(Vec::len).collect();
        let mut order: Vec<usize> = (0..waiting_for.len()).collect();
        order.retain(|&index| waiting_for[index] == 0);
        for place in 0..waiting_for.len() {
            let Some(&done) = order.get(place) else {
                return Err(waiting_for.iter().map(|count| *count > 0).collect());
            };
            for &index in &dependents[done] {
                waiting_for[index] -= 1;
                order.extend((waiting_for[index] == 0).then_some(index));
            }
        }
        let node = |(dependents, dependencies): (Vec<usize>, &Vec<usize>)| Node {
            task: Task::new(Node::run),
            waiting_for: AtomicUsize::new(0),
            run: AtomicPtr::default(),
            dependencies: dependencies.len(),
            dependents: dependents.into(),
        };
        let nodes = dependents.into_iter().zip(dependencies).map(node).collect();
        Ok(Self { nodes, order })
    }

    /// Calls `task` with the number of each node. A panic stops the run, and is passed on.
    pub(crate) fn run(&mut self, context: &Context<'_>, task: &(dyn Fn(usize) + Sync)) {
        if context.is_alone() {
            return self.order.iter().copied().for_each(task);
        }
        for node in &self.nodes {
            // Reaches other threads with the first tasks.
            node.waiting_for.store(node.dependencies, Relaxed);
        }
        let run = Run {
            nodes: &self.nodes,
            task,
            group: AtomicPtr::default(),
            stopped: AtomicBool::new(false),
        };
        context.run_group(|group| {
            (run.group).store(ptr::from_ref(group).cast_mut().cast(), Relaxed);
            let order = self.order.iter().copied();
            run.start(order.take_while(|&index| self.nodes[index].dependencies == 0));
        });
    }
}

impl Node {
    /// # Safety
    ///
    /// `this` must be a node that [`Run::offer`] has added to its group.
    unsafe fn run(this: *mut ()) {
        // SAFETY: the run and its nodes outlive the group, which waits for this task.
        let run = unsafe { &*(*this.cast::<Self>()).run.load(Relaxed) };
        let index = (this.addr() - run.nodes.as_ptr().addr()) / size_of::<Self>();
        run.group().catch(|| run.start([index].into_iter()));
    }
}

impl Run<'_> {
    fn group(&self) -> &TaskGroup<'static> {
        // SAFETY: methods of a run are called only from the group's body and tasks.
        unsafe { &*self.group.load(Relaxed) }
    }

    /// Runs the first of `ready` and offers the others. Then does the same with the nodes which
    /// that makes ready, so a chain stays on one thread and off the deque.
    fn start(&self, ready: impl Iterator<Item = usize>) {
        let mut next = self.offer(ready);
        while let Some(index) = next.filter(|_| !self.stopped.load(Relaxed)) {
            on_panic(|| (self.task)(index), || self.stopped.store(true, Relaxed));
            let dependents = self.nodes[index].dependents.iter().copied();
            // These updates pair with each other: each dependency happens-before the last one.
            let is_last = |it: &usize| self.nodes[*it].waiting_for.fetch_sub(1, AcqRel) == 1;
            next = self.offer(dependents.filter(is_last));
        }
    }

    /// Adds all of `ready` but the first to the group, and returns that one.
    fn offer(&self, mut ready: impl Iterator<Item = usize>) -> Option<usize> {
        let first = ready.next()?;
        for node in ready.map(|index| &self.nodes[index]) {
            (node.run).store(ptr::from_ref(self).cast_mut().cast(), Relaxed);
            // SAFETY: we are in the group's body or a task, and the node is ready only once. All
            // that a run refers to is `Sync`, and `Node::run` catches panics.
            unsafe { self.group().add(NonNull::from(node).cast()) };
        }
        Some(first)
    }
}
