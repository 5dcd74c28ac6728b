//! What the threads of one pool share, and how long it stays open.

use std::fmt;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use crossbeam_utils::CachePadded;

use super::idle::{IdleWorkers, ParkedWaiters};
use super::outside::{OutsideWork, Reach};
use super::parker::Parker;
use super::queues::Queues;
use super::runners::{Limit, Runners};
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
    pub(super) runners: [Runners; 2],
    /// Nobody parks here. A call that names it as its waiter is one of this pool's detached tasks.
    pub(super) task_parker: Parker,
    outside: OnceLock<Box<dyn OutsideWork>>,
    /// One for the pool's owner, and one for each unfinished task. The pool closes at zero.
    holds: CachePadded<AtomicUsize>,
    is_closed: AtomicBool,
    /// The workers that have started.
    workers: AtomicUsize,
    process: Process,
    this: Weak<Self>,
}

impl Registry {
    pub(crate) fn new(settings: Settings) -> Arc<Self> {
        let threads = settings.threads;
        let half_the_workers = Limit::Unblocked(((threads - 1) / 2).max(1));
        let background = settings
            .background_threads
            .map_or(half_the_workers, Limit::Exactly);
        Arc::new_cyclic(|this| Self {
            queues: Queues::new(threads, !settings.is_dedicated),
            settings,
            // One more index, for a spare worker.
            idle: IdleWorkers::new(threads + 1),
            to_wake: CachePadded::default(),
            kept_awake: CachePadded::default(),
            waiters: ParkedWaiters::new(threads),
            waiting_members: ParkedWaiters::new(threads),
            tasks: TaskQueue::default(),
            runners: [Limit::Exactly(1), background].map(Runners::new),
            task_parker: Parker::default(),
            outside: OnceLock::new(),
            holds: AtomicUsize::new(1).into(),
            is_closed: AtomicBool::new(false),
            workers: AtomicUsize::new(0),
            process: Process::current(),
            this: this.clone(),
        })
    }

    /// A further owner of the registry, which does not keep the pool open.
    #[must_use]
    pub fn share(&self) -> Arc<Self> {
        self.this.upgrade().expect("it is borrowed from an `Arc`")
    }

    #[inline]
    pub(crate) fn workers(&self) -> usize {
        self.workers.load(Relaxed)
    }

    pub(crate) fn count_workers(&self, new: usize) {
        self.workers.fetch_add(new, Relaxed);
    }

    /// The threads that can run at once, the caller included.
    #[inline]
    pub fn threads(&self) -> usize {
        let has_caller = !self.settings.standby && !self.settings.is_dedicated;
        (self.workers() + usize::from(has_caller)).max(1)
    }

    /// Whether this is a copy that `fork` made in a child process. It has no workers, and a lock
    /// that one of them held at that moment stays locked.
    #[inline]
    pub(crate) fn is_forked(&self) -> bool {
        !self.process.is_current()
    }

    /// Whether nobody could ever take work from a caller.
    #[inline]
    pub(crate) fn is_serial(&self) -> bool {
        self.workers() == 0 || self.is_forked()
    }

    /// Keeps the pool open until a matching [`Self::release`]. Fails if it has closed.
    pub fn hold(&self) -> bool {
        let one_more = |holds: usize| (holds > 0).then_some(holds + 1);
        self.holds.fetch_update(Relaxed, Relaxed, one_more).is_ok()
    }

    /// Gives up a hold, and tells whether it was the last. The pool has closed then.
    pub(super) fn give_up_hold(&self) -> bool {
        // These updates pair with each other, and the store with `is_closed`. So all that the holders did
        // happens-before the end of the pool's threads.
        let is_last = self.holds.fetch_sub(1, AcqRel) == 1;
        if is_last {
            self.is_closed.store(true, Release);
        }
        is_last
    }

    /// Whether the pool's threads are to return.
    pub fn is_closed(&self) -> bool {
        self.is_closed.load(Acquire) // Pairs with the `Release` in `give_up_hold`.
    }

    /// Attaches the pool's one source of outside work. A second is dropped.
    pub fn attach(&self, source: Box<dyn OutsideWork>) {
        let _ = self.outside.set(source);
    }

    /// The pool's source of outside work.
    #[inline]
    pub fn outside(&self) -> Option<&dyn OutsideWork> {
        self.outside.get().map(Box::as_ref)
    }

    #[inline]
    pub(super) fn has_outside_work(&self, index: Option<usize>, reach: Reach) -> bool {
        self.outside().is_some_and(|it| it.has_work(index, reach))
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Registry").finish_non_exhaustive()
    }
}
