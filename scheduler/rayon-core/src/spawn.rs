//! Detached tasks. They are the scheduler's, and are listed here too, for the threads that may take
//! one although they are no free worker: the deputy, a waiter, and one that yields.
//!
//! On rayon a task shares a queue with the work that its spawner offers later, so it starts first, and
//! that work may block on it. Here they are apart. So whoever offers work first marks its waiting
//! tasks as *due*, and a thief runs a due task before it steals.

use std::collections::VecDeque;
use std::iter;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard};

use scheduler::__interop::{self as interop, Runnable};

use crate::pool::Pool;
use crate::{global, lock};

/// Runs `func` on the current pool, without waiting for it. Tasks start oldest first.
///
/// A panic goes to the pool's [handler](crate::ThreadPoolBuilder::panic_handler), or aborts.
pub fn spawn<F>(func: F)
where
    F: FnOnce() + Send + 'static,
{
    Pool::with_current(|pool| pool.spawn(func));
}

/// The same as [`spawn`].
pub fn spawn_fifo<F>(func: F)
where
    F: FnOnce() + Send + 'static,
{
    spawn(func);
}

/// The tasks of all pools that have not started, which spares a `join` the search for its pool. Only a
/// spawner must see its own tasks here, so it is relaxed.
static WAITING_ANYWHERE: AtomicUsize = AtomicUsize::new(0);

#[inline]
pub(crate) fn any_task_waits() -> bool {
    WAITING_ANYWHERE.load(Relaxed) > 0
}

/// Oldest first. Some may have run since.
#[derive(Default)]
struct List {
    tasks: VecDeque<Arc<dyn Runnable>>,
    /// How many at the front are due.
    due: usize,
}

/// An empty list keeps room for this many tasks.
const KEPT: usize = 1024;

pub(crate) struct Spawned {
    /// Those of each seat, and last those of the threads without one.
    lists: Box<[Mutex<List>]>,
    /// The sum over the lists. The lock of the queue that has the later work orders it for a thief.
    due: AtomicUsize,
    /// How many have not started. The scheduler's fences order it between a spawner and one who parks.
    waiting: AtomicUsize,
}

impl Spawned {
    pub(crate) fn new(seats: usize) -> Self {
        Self {
            lists: (0..=seats).map(|_| Mutex::default()).collect(),
            due: AtomicUsize::new(0),
            waiting: AtomicUsize::new(0),
        }
    }

    pub(crate) fn any(&self) -> bool {
        self.waiting.load(Relaxed) > 0
    }

    pub(crate) fn any_due(&self) -> bool {
        self.due.load(Relaxed) > 0
    }

    fn list(&self, seat: Option<usize>) -> MutexGuard<'_, List> {
        lock(&self.lists[seat.unwrap_or(self.lists.len() - 1)])
    }

    /// The numbers of all lists, from that of `seat` on.
    fn lists_from(&self, seat: usize) -> impl Iterator<Item = Option<usize>> + use<> {
        (seat..self.lists.len()).chain(0..seat).map(Some)
    }

    fn pop(&self, list: &mut List) -> Option<Arc<dyn Runnable>> {
        if list.due > 0 {
            list.due -= 1;
            self.due.fetch_sub(1, Relaxed);
        }
        list.tasks.pop_front()
    }

    /// Marks all that were spawned from `seat` as due, and tells whether there are any.
    fn mark_due(&self, seat: Option<usize>) -> bool {
        let mut list = self.list(seat);
        let listed = list.tasks.len();
        if list.due < listed {
            self.due.fetch_add(listed - list.due, Relaxed);
            list.due = listed;
        }
        listed > 0
    }

    pub(crate) fn any_of(&self, seat: Option<usize>) -> bool {
        self.any() && self.list(seat).tasks.iter().any(|it| !it.is_taken())
    }

    /// Runs the oldest task that was spawned from `seat`, and tells whether there was one.
    pub(crate) fn run_one_of(&self, seat: Option<usize>) -> bool {
        let oldest = || self.pop(&mut self.list(seat));
        self.any() && iter::from_fn(oldest).any(|task| task.run())
    }

    /// Runs those that were spawned from `seat` before now.
    pub(crate) fn run_all_of(&self, seat: Option<usize>) {
        let listed = self.list(seat).tasks.len();
        (0..listed).all(|_| self.run_one_of(seat));
    }

    pub(crate) fn run_any(&self, own_seat: usize) -> bool {
        self.lists_from(own_seat).any(|seat| self.run_one_of(seat))
    }

    fn pop_due(&self, seat: Option<usize>) -> Option<Arc<dyn Runnable>> {
        self.pop(&mut *Some(self.list(seat)).filter(|it| it.due > 0)?)
    }

    /// Runs those of `seat` that are due now, and tells whether there were any.
    pub(crate) fn run_due_of(&self, seat: usize) -> bool {
        let due = self.list(Some(seat)).due;
        let tasks = iter::from_fn(|| self.pop_due(Some(seat))).take(due);
        tasks.fold(false, |has_run, task| task.run() | has_run)
    }

    pub(crate) fn run_one_due(&self, own_seat: usize) -> bool {
        let run_one_of = |seat| iter::from_fn(|| self.pop_due(seat)).any(|task| task.run());
        self.any_due() && self.lists_from(own_seat).any(run_one_of)
    }

    /// Drops the oldest of `seat` for as long as they have started. Each keeps its pool's memory alive.
    fn tidy(&self, seat: Option<usize>) {
        let mut list = self.list(seat);
        while list.tasks.front().is_some_and(|it| it.is_taken()) {
            self.pop(&mut list);
        }
        if list.tasks.is_empty() {
            list.tasks.shrink_to(KEPT);
        }
    }

    /// For a pool that has closed.
    pub(crate) fn clear(&self) {
        self.lists_from(0).for_each(|seat| self.tidy(seat));
    }
}

impl Pool<'_> {
    pub(crate) fn spawn(self, func: impl FnOnce() + Send + 'static) {
        let (spawned, seat) = (&self.state.spawned, self.seat());
        let start = move |spawned: &Spawned| {
            spawned.waiting.fetch_sub(1, Relaxed);
            WAITING_ANYWHERE.fetch_sub(1, Relaxed);
            spawned.tidy(seat);
        };
        spawned.waiting.fetch_add(1, Relaxed);
        WAITING_ANYWHERE.fetch_add(1, Relaxed);
        let is_for_workers = self.registry.seated_workers() > 0;
        let task = self.detach(is_for_workers, move |pool| {
            start(&pool.state.spawned);
            func();
        });
        let mut list = spawned.list(seat);
        // Under the lock, so either this or the task's own tidying finds that it has started.
        if !task.is_taken() {
            list.tasks.push_back(task);
        }
        drop(list);
        self.registry.announce_errands(false);
        if !self.registry.has_idle_worker() {
            self.urge_deputy();
        }
    }

    /// To be called before this thread offers work here. A thread without a seat comes after all tasks,
    /// as it does on rayon: it may have spawned from a seat that it had borrowed.
    #[cold]
    pub(crate) fn put_own_tasks_first(self) {
        let spawned = &self.state.spawned;
        if !spawned.any() {
            return;
        }
        match self.seat() {
            None => (spawned.lists_from(0)).for_each(|seat| _ = spawned.mark_due(seat)),
            seat if spawned.mark_due(seat) => interop::wait_out_thieves(),
            _ => {}
        }
    }

    /// A task that runs `func` in the seat of the thread that takes it.
    pub(crate) fn detach(
        self,
        is_for_workers: bool,
        func: impl FnOnce(Pool<'_>) + Send + 'static,
    ) -> Arc<dyn Runnable> {
        // Only the global pool has a spare seat, and that one lives for ever.
        let watch = (self.state.spare_seat.as_ref()).and_then(|_| global::get().watch());
        let registry = self.registry.share();
        interop::task(self.registry, is_for_workers, move || {
            let (pool, _watch) = (Pool::of(&registry), watch);
            pool.run(|_| pool.run_handling_panics(|| func(pool)));
        })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::{Barrier, mpsc};
    use std::thread;
    use std::time::{Duration, Instant};

    use scheduler::__interop::Doing;

    use super::*;
    use crate::ThreadPoolBuilder;

    const WATCHDOG: Duration = Duration::from_secs(10);

    #[test]
    fn overdue_work_finds_the_free_worker_after_a_due_task_was_slow_to_start() {
        let threads = ThreadPoolBuilder::new().num_threads(2).build().unwrap();
        let state = Pool::of(&threads.0).state;
        let gate = Arc::new(Barrier::new(3));
        for gate in [gate.clone(), gate.clone()] {
            threads.spawn(move || _ = [gate.wait(), gate.wait()]);
        }
        gate.wait();

        let ((send, receive), (report, outcome)) = (mpsc::channel(), mpsc::channel());
        threads.spawn(move || _ = report.send(receive.recv_timeout(WATCHDOG)));
        thread::scope(|scope| {
            scope.spawn(|| threads.install(move || _ = send.send(())));
            let since = Instant::now();
            while !state.mail.has_overdue(Doing::Idle) && since.elapsed() < WATCHDOG {
                thread::sleep(Duration::from_millis(5));
            }
            // One worker takes the task, which stays due for longer than the other one searches.
            let list = state.spawned.list(None);
            gate.wait();
            thread::sleep(Duration::from_millis(200));
            drop(list);
        });
        assert_eq!(outcome.recv_timeout(WATCHDOG), Ok(Ok(())));
    }
}
