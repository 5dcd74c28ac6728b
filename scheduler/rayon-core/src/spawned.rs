//! The tasks of `spawn` that have not started. They are the scheduler's, and are listed here too, for the
//! threads that may take one although they are no free worker: the deputy, a waiter, and one that yields.
//!
//! On rayon a task shares a queue with the work that its spawner offers later, so it starts first, and
//! that work may block on it. Here they are apart. So whoever offers work first marks its waiting tasks
//! as *due*, and gives the work a *gate*: the number of the newest. No thief takes the work while a task
//! up to that number is due. Later tasks do not count, or a stream of them would hold it up for ever.

use std::collections::VecDeque;
use std::iter;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, MutexGuard};

use scheduler::__interop::{Gate, Runnable};

use crate::lock;

/// The tasks of all pools that have not started, which spares a `join` the search for its pool. Only a
/// spawner must see its own tasks here, so it is relaxed.
static WAITING_ANYWHERE: AtomicUsize = AtomicUsize::new(0);

#[inline]
pub(crate) fn any_task_waits() -> bool {
    WAITING_ANYWHERE.load(Relaxed) > 0
}

/// The tasks that were spawned from one seat.
#[derive(Default)]
struct List {
    contents: Mutex<Contents>,
    /// The number of the oldest task if that is due, and else 0. Written under the lock. The lock of the
    /// queue that has the later work orders it for a thief, as it does [`Spawned::due`].
    oldest_due: AtomicU64,
}

#[derive(Default)]
struct Contents {
    /// With their numbers, oldest first. Some may have run since.
    tasks: VecDeque<(u64, Arc<dyn Runnable>)>,
    /// How many at the front are due.
    due: usize,
}

/// A list whose lock is held.
struct Locked<'a> {
    of: &'a Spawned,
    list: &'a List,
    contents: MutexGuard<'a, Contents>,
}

impl Locked<'_> {
    fn pop(&mut self) -> Option<Arc<dyn Runnable>> {
        let (_, task) = self.contents.tasks.pop_front()?;
        if self.contents.due > 0 {
            self.contents.due -= 1;
            self.of.due.fetch_sub(1, Relaxed);
            self.show_oldest_due();
        }
        Some(task)
    }

    fn pop_due(&mut self) -> Option<Arc<dyn Runnable>> {
        (self.contents.due > 0).then(|| self.pop())?
    }

    /// Marks all as due, and returns the gate of the newest.
    fn mark_due(&mut self) -> Option<Gate> {
        let listed = self.contents.tasks.len();
        if self.contents.due < listed {
            self.of.due.fetch_add(listed - self.contents.due, Relaxed);
            self.contents.due = listed;
            self.show_oldest_due();
        }
        Some(Gate(self.contents.tasks.back()?.0))
    }

    fn show_oldest_due(&self) {
        let Contents { tasks, due } = &*self.contents;
        let oldest = tasks.front().filter(|_| *due > 0);
        (self.list.oldest_due).store(oldest.map_or(0, |it| it.0), Relaxed);
    }
}

/// An empty list keeps room for this many tasks.
const KEPT: usize = 1024;

pub(crate) struct Spawned {
    /// Those of each seat, and last those of the threads without one.
    lists: Box<[List]>,
    /// How many have been listed. They are numbered from 1, under their list's lock.
    listed: AtomicU64,
    /// The sum over the lists.
    due: AtomicUsize,
    /// How many have not started. The scheduler's fences order it between a spawner and one who parks.
    waiting: AtomicUsize,
}

impl Spawned {
    pub(crate) fn new(seats: usize) -> Self {
        Self {
            lists: (0..=seats).map(|_| List::default()).collect(),
            listed: AtomicU64::new(0),
            due: AtomicUsize::new(0),
            waiting: AtomicUsize::new(0),
        }
    }

    /// Lists the task that `offer` makes. That must call [`Self::note_start`] when it starts.
    pub(crate) fn add(&self, seat: Option<usize>, offer: impl FnOnce() -> Arc<dyn Runnable>) {
        self.waiting.fetch_add(1, Relaxed);
        WAITING_ANYWHERE.fetch_add(1, Relaxed);
        let task = offer();
        let mut list = self.list(seat);
        // Under the lock, so either this or the task's own tidying finds that it has started.
        if !task.is_taken() {
            let number = self.listed.fetch_add(1, Relaxed) + 1;
            list.contents.tasks.push_back((number, task));
        }
    }

    pub(crate) fn note_start(&self, seat: Option<usize>) {
        self.waiting.fetch_sub(1, Relaxed);
        WAITING_ANYWHERE.fetch_sub(1, Relaxed);
        self.tidy(seat);
    }

    pub(crate) fn any(&self) -> bool {
        self.waiting.load(Relaxed) > 0
    }

    pub(crate) fn any_due(&self) -> bool {
        self.due.load(Relaxed) > 0
    }

    /// Whether a task up to `gate` is due. Takes no lock.
    pub(crate) fn holds_back(&self, gate: Gate) -> bool {
        let comes_first = |list: &List| (1..=gate.0).contains(&list.oldest_due.load(Relaxed));
        self.any_due() && self.lists.iter().any(comes_first)
    }

    /// The gate of all tasks so far.
    pub(crate) fn newest(&self) -> Gate {
        Gate(self.listed.load(Relaxed))
    }

    fn list(&self, seat: Option<usize>) -> Locked<'_> {
        let list = &self.lists[seat.unwrap_or(self.lists.len() - 1)];
        Locked {
            of: self,
            list,
            contents: lock(&list.contents),
        }
    }

    /// The numbers of all lists, from that of `seat` on.
    fn lists_from(&self, seat: usize) -> impl Iterator<Item = Option<usize>> + use<> {
        (seat..self.lists.len()).chain(0..seat).map(Some)
    }

    /// Marks the tasks that were spawned from `seat` as due, and returns their gate if there are any. A
    /// thread without a seat comes after all tasks, as it does on rayon: it may have spawned from a seat
    /// that it had borrowed.
    pub(crate) fn mark_due(&self, seat: Option<usize>) -> Option<Gate> {
        match seat {
            _ if !self.any() => None,
            Some(_) => self.list(seat).mark_due(),
            None => (self.lists_from(0).filter_map(|it| self.list(it).mark_due())).max(),
        }
    }

    pub(crate) fn any_of(&self, seat: Option<usize>) -> bool {
        self.any() && (self.list(seat).contents.tasks.iter()).any(|it| !it.1.is_taken())
    }

    /// At least as many as were spawned from `seat` and have not started.
    pub(crate) fn listed_of(&self, seat: Option<usize>) -> usize {
        self.list(seat).contents.tasks.len()
    }

    /// Runs the oldest task that was spawned from `seat`, and tells whether there was one.
    pub(crate) fn run_one_of(&self, seat: Option<usize>) -> bool {
        let oldest = || self.list(seat).pop();
        self.any() && iter::from_fn(oldest).any(|task| task.run())
    }

    /// Runs those that were spawned from `seat` before now.
    pub(crate) fn run_all_of(&self, seat: Option<usize>) {
        (0..self.listed_of(seat)).all(|_| self.run_one_of(seat));
    }

    pub(crate) fn run_any(&self, own_seat: usize) -> bool {
        self.lists_from(own_seat).any(|seat| self.run_one_of(seat))
    }

    /// Runs the oldest task that is due, whoever spawned it, so that every gate opens in the end.
    pub(crate) fn run_one_due(&self) -> bool {
        let oldest = || {
            let numbers = self.lists.iter().map(|it| it.oldest_due.load(Relaxed));
            let (_, seat) = numbers.zip(0..).filter(|it| it.0 > 0).min()?;
            Some(self.list(Some(seat)).pop_due())
        };
        self.any_due() && iter::from_fn(oldest).flatten().any(|task| task.run())
    }

    /// Drops the oldest of `seat` for as long as they have started. Each keeps its pool's memory alive.
    fn tidy(&self, seat: Option<usize>) {
        let mut list = self.list(seat);
        while (list.contents.tasks.front()).is_some_and(|it| it.1.is_taken()) {
            list.pop();
        }
        if list.contents.tasks.is_empty() {
            list.contents.tasks.shrink_to(KEPT);
        }
    }

    /// For a pool that has closed.
    pub(crate) fn clear(&self) {
        self.lists_from(0).for_each(|seat| self.tidy(seat));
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
    use crate::pool::Pool;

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
