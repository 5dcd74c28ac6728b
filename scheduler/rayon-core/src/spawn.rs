//! Detached tasks. They are the scheduler's, and are listed here too, for the threads that may take
//! one although they are no free worker: the deputy, a waiter, and one that yields.

use std::collections::VecDeque;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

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

type List = Mutex<VecDeque<Arc<dyn Runnable>>>;

/// An empty list keeps room for this many tasks.
const KEPT: usize = 1024;

pub(crate) struct Spawned {
    /// Those of each seat, and last those of the threads without one. Some may have run since.
    lists: Box<[List]>,
    /// How many have not started. The scheduler's fences order it between a spawner and one who parks.
    waiting: AtomicUsize,
}

impl Spawned {
    pub(crate) fn new(seats: usize) -> Self {
        Self {
            lists: (0..=seats).map(|_| List::default()).collect(),
            waiting: AtomicUsize::new(0),
        }
    }

    pub(crate) fn any(&self) -> bool {
        self.waiting.load(Relaxed) > 0
    }

    fn list(&self, seat: Option<usize>) -> &List {
        &self.lists[seat.unwrap_or(self.lists.len() - 1)]
    }

    pub(crate) fn any_of(&self, seat: Option<usize>) -> bool {
        self.any() && lock(self.list(seat)).iter().any(|it| !it.is_taken())
    }

    /// Runs the oldest task that was spawned from `seat`, and tells whether there was one.
    pub(crate) fn run_one_of(&self, seat: Option<usize>) -> bool {
        let oldest = || lock(self.list(seat)).pop_front();
        self.any() && std::iter::from_fn(oldest).any(|task| task.run())
    }

    /// Runs those that were spawned from `seat` before now.
    pub(crate) fn run_all_of(&self, seat: Option<usize>) {
        let listed = lock(self.list(seat)).len();
        (0..listed).all(|_| self.run_one_of(seat));
    }

    pub(crate) fn run_any(&self, own_seat: usize) -> bool {
        let mut seats = (own_seat..self.lists.len()).chain(0..own_seat);
        seats.any(|seat| self.run_one_of(Some(seat)))
    }

    /// Drops the oldest of `seat` for as long as they have started. Each keeps its pool's memory alive.
    fn tidy(&self, seat: Option<usize>) {
        let mut list = lock(self.list(seat));
        while list.front().is_some_and(|it| it.is_taken()) {
            list.pop_front();
        }
        if list.is_empty() {
            list.shrink_to(KEPT);
        }
    }

    /// For a pool that has closed.
    pub(crate) fn clear(&self) {
        (0..self.lists.len()).for_each(|seat| self.tidy(Some(seat)));
    }
}

impl Pool<'_> {
    pub(crate) fn spawn(self, func: impl FnOnce() + Send + 'static) {
        let (spawned, seat) = (&self.state.spawned, self.seat());
        let start = move |spawned: &Spawned| {
            spawned.waiting.fetch_sub(1, Relaxed);
            spawned.tidy(seat);
        };
        spawned.waiting.fetch_add(1, Relaxed);
        let is_for_workers = self.registry.seated_workers() > 0;
        let task = self.detach(is_for_workers, move |pool| {
            start(&pool.state.spawned);
            func();
        });
        let mut list = lock(spawned.list(seat));
        // Under the lock, so either this or the task's own tidying finds that it has started.
        if !task.is_taken() {
            list.push_back(task);
        }
        drop(list);
        self.registry.announce_errands(false);
        if !self.registry.has_idle_worker() {
            self.urge_deputy();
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
