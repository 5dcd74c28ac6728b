//! What the threads of one pool share, and how long it stays open.

use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use crossbeam_utils::CachePadded;

use super::idle::{IdleWorkers, ParkedWaiters};
use super::outside::{OutsideWork, Reach};
use super::parker::Parker;
use super::queues::Queues;
use super::runners::Runners;
use super::task_queue::TaskQueue;
use crate::os::{Cpus, Process};
use crate::sync::{AtomicBool, AtomicUsize};

/// What a pool is to be like.
#[derive(Clone, Default)]
pub(crate) struct Settings {
    /// How many thread indices it has. The first is left to a caller, unless it `is_dedicated`.
    pub(crate) threads: usize,
    pub(crate) is_dedicated: bool,
    /// The one worker shares a single core with the caller, so it takes only work that has been
    /// left standing, as it is when the caller blocks.
    pub(crate) standby: bool,
    /// These two follow the load unless they are chosen.
    pub(crate) spin_time: Option<Duration>,
    pub(crate) background_threads: Option<usize>,
    /// For the threads that start when they are first needed.
    pub(crate) stack_size: Option<usize>,
    pub(crate) cpus: Cpus,
}

/// What the threads of a pool share.
#[derive(Default)]
#[expect(missing_debug_implementations, reason = "it has nothing to show")]
pub struct Registry {
    pub(crate) settings: Settings,
    pub(super) queues: Queues,
    pub(super) idle: IdleWorkers,
    /// How many more workers are to be woken, by whoever is up. A hint.
    pub(super) to_wake: CachePadded<AtomicUsize>,
    /// How many calls of `keep_awake` are running. A hint.
    pub(super) kept_awake: CachePadded<AtomicUsize>,
    /// The threads that wait in this pool, and this pool's members that wait in any.
    pub(super) waiters: ParkedWaiters,
    pub(super) waiting_members: ParkedWaiters,
    /// The detached tasks that workers take. Then the threads for the foreground tasks of a pool without
    /// workers, and those for background tasks.
    pub(super) tasks: TaskQueue,
    pub(crate) runners: [Runners; 2],
    /// Nobody parks here. A call that names it as its waiter is one of this pool's detached tasks.
    pub(super) task_parker: Parker,
    outside: OnceLock<Box<dyn OutsideWork>>,
    /// One for the pool's owner, and one for each unfinished task. The pool closes at zero.
    pub(super) holds: CachePadded<AtomicUsize>,
    pub(super) is_closed: AtomicBool,
    /// The workers that have started.
    workers: AtomicUsize,
    /// By default, the present one.
    process: Process,
    this: Weak<Self>,
}

impl Registry {
    pub(crate) fn new(settings: Settings) -> Arc<Self> {
        let (mut pool, threads) = (Self::default(), settings.threads);
        pool.queues = Queues::new(threads, !settings.is_dedicated);
        // One more index, for a spare worker.
        pool.idle = IdleWorkers::new(threads + 1);
        pool.waiters.reserve(2 * threads);
        pool.waiting_members.reserve(threads);
        let [foreground, background] = &mut pool.runners;
        foreground.limit = 1;
        background.limit = (settings.background_threads).unwrap_or(((threads - 1) / 2).max(1));
        background.ignores_blocked = settings.background_threads.is_none();
        (pool.settings, *pool.holds) = (settings, AtomicUsize::new(1));
        Arc::new_cyclic(|this| {
            pool.this = this.clone();
            pool
        })
    }

    /// A further owner of the registry, which does not keep the pool open.
    pub fn share(&self) -> Arc<Self> {
        self.this.upgrade().expect("it is borrowed from an `Arc`")
    }

    pub(crate) fn workers(&self) -> usize {
        self.workers.load(Relaxed)
    }

    pub(crate) fn count_workers(&self, new: usize) {
        self.workers.fetch_add(new, Relaxed);
    }

    /// The threads that can run at once, the caller included.
    pub fn threads(&self) -> usize {
        let has_caller = !self.settings.standby && !self.settings.is_dedicated;
        (self.workers() + usize::from(has_caller)).max(1)
    }

    /// Whether this is a copy that `fork` made in a child process. It has no workers, and a lock
    /// that one of them held at that moment stays locked.
    pub(crate) fn is_forked(&self) -> bool {
        !self.process.is_current()
    }

    /// Whether nobody could ever take work from a caller.
    pub(crate) fn is_serial(&self) -> bool {
        self.workers() == 0 || self.is_forked()
    }

    /// Keeps the pool open until a matching [`Self::release`]. Fails if it has closed.
    pub fn hold(&self) -> bool {
        let one_more = |holds: usize| (holds > 0).then_some(holds + 1);
        self.holds.fetch_update(Relaxed, Relaxed, one_more).is_ok()
    }

    /// Whether the pool's threads are to return.
    pub fn is_closed(&self) -> bool {
        self.is_closed.load(Acquire) // Pairs with the `Release` in `release`.
    }

    /// Attaches the pool's one source of outside work. A second is dropped.
    pub fn attach(&self, source: Box<dyn OutsideWork>) {
        let _ = self.outside.set(source);
    }

    /// The pool's source of outside work.
    pub fn outside(&self) -> Option<&dyn OutsideWork> {
        self.outside.get().map(Box::as_ref)
    }

    pub(super) fn has_outside_work(&self, index: Option<usize>, reach: Reach) -> bool {
        self.outside().is_some_and(|it| it.has_work(index, reach))
    }
}
