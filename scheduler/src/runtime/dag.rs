//! Tasks that start when those they depend on are done. Allocates nothing as it runs.
//!
//! Invariant: a node is started by the one thread that takes its count to zero, so it is started at
//! most once in a run, and its task is in one place at a time.
//!
//! A *pinned* node is one that only the graph's caller may run. It goes on a list of the run's own, not to the group. The caller takes it from there
//! in the group's body, between two pieces of other work, and so never inside another task's wait.

use std::panic::{RefUnwindSafe, UnwindSafe};
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{AcqRel, Relaxed};

use super::context::Context;
use super::group::TaskGroup;
use super::parker::Parker;
use super::task_list::{Task, TaskList};
use crate::sync::{AtomicBool, AtomicPtr, AtomicUsize, Mutex, unpoisoned};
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
    is_pinned: bool,
}

/// One run of the graph. Lives on the caller's stack.
struct Run<'a> {
    nodes: &'a [Node],
    task: &'a (dyn Fn(usize) + Sync),
    /// Set before any task is added. Points at a group whose tasks hold the only `&Run`s.
    group: AtomicPtr<TaskGroup<'static>>,
    /// A task has panicked. Carries no data.
    stopped: AtomicBool,
    /// The pinned nodes that are ready, and how many have ever been. The lock hands them over.
    ready_pinned: Mutex<TaskList>,
    pinned_so_far: AtomicUsize,
    caller: &'a Parker,
}

impl Dag {
    /// Takes the dependencies of each node, and which are left to the thread that runs the graph. If some form a cycle, tells for each node whether it
    /// could never start.
    pub(crate) fn new(dependencies: &[Vec<usize>], pinned: &[usize]) -> Result<Self, Vec<bool>> {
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
            is_pinned: false,
        };
        let mut nodes: Box<[_]> = dependents.into_iter().zip(dependencies).map(node).collect();
        pinned.iter().for_each(|&it| nodes[it].is_pinned = true);
        Ok(Self { nodes, order })
    }

    /// Calls `task` with the number of each node. A panic stops the run, and is passed on.
    pub(crate) fn run(&mut self, context: &Context<'_>, task: &(dyn Fn(usize) + Sync)) {
        if context.is_alone {
            return self.order.iter().copied().for_each(task);
        }
        let mut pinned = 0;
        for node in &self.nodes {
            pinned += usize::from(node.is_pinned);
            // Reaches other threads with the first tasks.
            node.waiting_for.store(node.dependencies, Relaxed);
        }
        let run = Run {
            nodes: &self.nodes,
            task,
            group: AtomicPtr::default(),
            stopped: AtomicBool::new(false),
            ready_pinned: Mutex::default(),
            pinned_so_far: AtomicUsize::new(0),
            caller: &context.queue.parker,
        };
        context.run_group(pinned > 0, |group| {
            (run.group).store(ptr::from_ref(group).cast_mut().cast(), Relaxed);
            let order = self.order.iter().copied();
            run.run_from(run.offer(order.take_while(|&it| self.nodes[it].dependencies == 0)));
            (0..pinned).all(|done| run.run_next_pinned(context, done));
        });
    }
}

impl Node {
    /// # Safety
    ///
    /// `this` must be a node that [`Run::offer`] has offered, in a run that is still going.
    unsafe fn run(this: *mut ()) {
        // SAFETY: the run and its nodes outlive the group, which waits for this task or runs it in
        // its body.
        let run = unsafe { &*(*this.cast::<Self>()).run.load(Relaxed) };
        let index = (this.addr() - run.nodes.as_ptr().addr()) / size_of::<Self>();
        run.group().panic.catch(|| run.run_from(Some(index)));
    }
}

impl Run<'_> {
    fn group(&self) -> &TaskGroup<'static> {
        // SAFETY: methods of a run are called only from the group's body and tasks.
        unsafe { &*self.group.load(Relaxed) }
    }

    /// Runs a node. Of those which that makes ready, it offers all but one, and goes on with that.
    /// So a chain stays on one thread and off the queue.
    fn run_from(&self, mut next: Option<usize>) {
        let stop = || {
            self.stopped.store(true, Relaxed);
            self.caller.notify();
        };
        while let Some(index) = next.filter(|_| !self.stopped.load(Relaxed)) {
            on_panic(|| (self.task)(index), stop);
            let dependents = self.nodes[index].dependents.iter().copied();
            // These updates pair with each other: each dependency happens-before the last one.
            let is_last = |it: &usize| self.nodes[*it].waiting_for.fetch_sub(1, AcqRel) == 1;
            next = self.offer(dependents.filter(is_last));
        }
    }

    /// Offers all of `ready` but the first, and returns that one. In a loose group, offers them all.
    fn offer(&self, mut ready: impl Iterator<Item = usize>) -> Option<usize> {
        let first = (!self.group().call.is_loose).then(|| ready.next());
        if first == Some(None) {
            return None;
        }
        for node in ready.map(|index| &self.nodes[index]) {
            (node.run).store(ptr::from_ref(self).cast_mut().cast(), Relaxed);
            let task = NonNull::from(node).cast();
            if node.is_pinned {
                // SAFETY: the node is ready only once, and outlives the list.
                unsafe { unpoisoned(self.ready_pinned.lock()).push(task) };
                self.pinned_so_far.fetch_add(1, Relaxed);
                self.caller.notify();
            } else {
                // SAFETY: we are in the group's body or a task, and the node is ready only once. All
                // that a run refers to is `Sync`, and `Node::run` catches panics.
                unsafe { self.group().add(task) };
            }
        }
        first.flatten()
    }

    /// Helps with the graph until a pinned node is ready, beyond the `done` ones, and runs that.
    /// Tells whether the run goes on.
    fn run_next_pinned(&self, context: &Context<'_>, done: usize) -> bool {
        let (group, is_stopped) = (self.group().call, || self.stopped.load(Relaxed));
        let is_ready = || self.pinned_so_far.load(Relaxed) > done || is_stopped();
        context.wait_until(&is_ready, group);
        let ready = unpoisoned(self.ready_pinned.lock()).pop_newest();
        ready.into_iter().for_each(|job| job.run());
        !is_stopped()
    }
}
