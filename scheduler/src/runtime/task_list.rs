//! Tasks, and lists of them that need no memory of their own.
//!
//! Invariant: a task is in one list at a time, and lives until it has been taken out and run. Neither a
//! list nor a `Job` is `Copy`, so each task runs at most once.
//!
//! A list's owner takes the newest task, and a thief takes the older half while it holds a lock. To find
//! the middle of a plain linked list, it would have to visit every task. So the list is a stack of
//! *binomial trees*: two neighbouring runs of equal length merge into one, which can be split again in
//! one step. Thirteen tasks are runs of 8, 4 and 1, and any cut takes a logarithmic number of steps.

use std::cell::Cell;
use std::ptr::NonNull;

type Link = Cell<Option<NonNull<Task>>>;

/// The first field of a fork's second side, of a scope's boxed closure, or of a graph's node. The oldest
/// task of a run stands for the run.
pub(crate) struct Task {
    /// Gets the task's address.
    run: unsafe fn(*mut ()),
    /// How many tasks its run has: a power of two.
    len: Cell<usize>,
    /// The newer half of its run.
    newer_half: Link,
    /// The run before it. For a run that is another's newer half, the half that it has displaced.
    older: Link,
}

// SAFETY: the cells are used only by the one list that holds the task, which is not `Sync`.
unsafe impl Send for Task {}
// SAFETY: likewise.
unsafe impl Sync for Task {}

impl Task {
    pub(crate) fn new(run: unsafe fn(*mut ())) -> Self {
        Self {
            run,
            len: Cell::new(1),
            newer_half: Link::default(),
            older: Link::default(),
        }
    }
}

/// A task that has left its list.
pub(super) struct Job(NonNull<Task>);

impl Job {
    pub(super) fn run(self) {
        // SAFETY: guaranteed to `TaskList::push`.
        unsafe { (self.0.as_ref().run)(self.0.as_ptr().cast()) }
    }
}

#[derive(Default)]
pub(super) struct TaskList {
    newest_run: Link,
    len: Cell<usize>,
}

// SAFETY: `push` demands that its tasks can run on any thread.
unsafe impl Send for TaskList {}

/// Only for a task that is in a list.
fn get<'a>(task: NonNull<Task>) -> &'a Task {
    // SAFETY: a task lives until it has been taken out and run.
    unsafe { task.as_ref() }
}

/// Splits the run that `link` points at in two, and has it point at the newer.
fn halve(link: &Link, run: NonNull<Task>) {
    let newer = get(run).newer_half.get().expect("it has two tasks or more");
    get(run).newer_half.set(get(newer).older.replace(Some(run)));
    get(run).len.set(get(newer).len.get());
    link.set(Some(newer));
}

impl TaskList {
    pub(super) fn len(&self) -> usize {
        self.len.get()
    }

    /// # Safety
    ///
    /// The task must be in no list, and stay in place until it has run or the list is dropped. Until then
    /// its function must be sound to call once, with that pointer and on any thread, and must not unwind.
    pub(super) unsafe fn push(&self, task: NonNull<Task>) {
        // It may have stood for a longer run in a list that was dropped.
        get(task).len.set(1);
        let (mut run, mut before) = (task, self.newest_run.get());
        while let Some(older) = before.filter(|it| get(*it).len == get(run).len) {
            before = get(older).older.get();
            get(run).older.set(get(older).newer_half.replace(Some(run)));
            get(older).len.update(|len| 2 * len);
            run = older;
        }
        get(run).older.set(before);
        self.newest_run.set(Some(run));
        self.len.update(|len| len + 1);
    }

    pub(super) fn pop_newest(&self) -> Option<Job> {
        loop {
            let run = self.newest_run.get()?;
            if get(run).len.get() == 1 {
                self.newest_run.set(get(run).older.get());
                self.len.update(|len| len - 1);
                return Some(Job(run));
            }
            halve(&self.newest_run, run);
        }
    }

    /// Takes the oldest `count` tasks, of which there must be that many.
    pub(super) fn take_oldest(&self, count: usize) -> Self {
        self.len.update(|len| len - count);
        let (mut link, mut to_keep) = (&self.newest_run, self.len());
        while let Some(run) = link.get().filter(|_| to_keep > 0) {
            match to_keep.checked_sub(get(run).len.get()) {
                Some(rest) => (link, to_keep) = (&get(run).older, rest),
                None => halve(link, run),
            }
        }
        Self {
            newest_run: Cell::new(link.take()),
            len: Cell::new(count),
        }
    }
}

#[cfg(all(test, not(any(loom, shuttle))))]
mod tests {
    use std::collections::VecDeque;
    use std::iter;

    use super::*;

    #[test]
    fn a_list_keeps_the_order_of_a_deque_in_few_runs() {
        let tasks: Vec<Task> = (0..20_000).map(|_| Task::new(|_| ())).collect();
        let (list, mut model, mut seed) = (TaskList::default(), VecDeque::new(), 1_u32);
        let address = |job: Job| job.0;
        for task in tasks.iter().map(NonNull::from) {
            // SAFETY: the tasks outlive the list, and each is pushed once.
            unsafe { list.push(task) };
            model.push_back(task);
            seed = seed.wrapping_mul(0x2c92_77b5).wrapping_add(1);
            let count = match seed >> 23 {
                0 => model.len() / 2,
                1..60 => 1,
                60..120 => {
                    assert_eq!(list.pop_newest().map(address), model.pop_back());
                    0
                }
                _ => 0,
            };
            let taken = list.take_oldest(count);
            assert!(
                iter::from_fn(|| taken.pop_newest().map(address)).eq(model.drain(..count).rev())
            );
            let runs = iter::successors(list.newest_run.get(), |it| get(*it).older.get());
            assert!(list.len() == model.len() && runs.count() < 30);
        }
    }
}
