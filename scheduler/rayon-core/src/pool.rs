//! What the threads of one pool share.
//!
//! A pool stands on one of the scheduler's, whose workers poll its queues, and whose sleep protocol
//! wakes them. A *dedicated* pool has a worker for each index. A *shared* one has none for index 0,
//! which is lent to a caller of the scheduler's, or else served by a spare thread.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use crossbeam_deque::Worker;
use crossbeam_utils::CachePadded;
use scheduler::__interop::{Parker, Reach, Registry, abort_on_unwind};

use crate::job::Job;
use crate::queues::Queues;
use crate::slot::Slot;
use crate::sync::{AtomicUsize, Mutex, fence};

pub(crate) type PanicHandler = Box<dyn Fn(Box<dyn Any + Send>) + Send + Sync>;

pub(crate) struct Pool {
    pub(crate) registry: Arc<Registry>,
    pub(crate) queues: Arc<Queues>,
    /// One for each index.
    pub(crate) slots: Box<[CachePadded<Slot>]>,
    /// Only a shared pool has one.
    pub(crate) spare: Option<Spare>,
    on_panic: Option<PanicHandler>,
}

/// What the pool knows of its spare thread.
#[derive(Default)]
pub(crate) struct Spare {
    /// Where it sleeps while it is not needed.
    pub(crate) parker: Parker,
    /// The unfinished detached jobs, and calls from outside. The parker's fences order it.
    activities: CachePadded<AtomicUsize>,
    /// Held while it has index 0 only to look for work, which never blocks.
    pub(crate) looking: Mutex<()>,
}

/// Work that no thread of the pool waits for. It keeps all the pool's threads at hand.
#[must_use = "it ends by `Pool::end`"]
pub(crate) struct Activity {
    holds_registry: bool,
}

impl Pool {
    pub(crate) fn new(
        registry: Arc<Registry>,
        is_breadth_first: bool,
        spare: Option<Spare>,
        on_panic: Option<PanicHandler>,
    ) -> Self {
        let new_deque = |_| match is_breadth_first {
            true => Worker::new_fifo(),
            false => Worker::new_lifo(),
        };
        let deques: Vec<_> = (0..registry.threads()).map(new_deque).collect();
        Self {
            registry,
            queues: Arc::new(Queues::new(&deques)),
            slots: deques.into_iter().map(|it| Slot::new(it).into()).collect(),
            spare,
            on_panic,
        }
    }

    #[inline]
    pub(crate) fn threads(&self) -> usize {
        self.slots.len()
    }

    /// Adds a job from a thread that is not one of the pool's.
    pub(crate) fn inject(&self, job: Job) {
        self.queues.inject(job, &self.registry);
        self.registry.announce_outside_work();
    }

    /// Gives each thread the job that `part` makes for its index.
    pub(crate) fn post(&self, part: impl FnMut(usize) -> Job) {
        self.queues.broadcast(part, &self.registry);
        self.registry.wake_all();
        self.wake_spare();
    }

    pub(crate) fn begin(&self) -> Activity {
        if let Some(spare) = &self.spare
            && spare.activities.fetch_add(1, Relaxed) == 0
        {
            self.wake_spare();
        }
        Activity {
            holds_registry: self.spare.is_none() && self.registry.hold(),
        }
    }

    pub(crate) fn end(&self, activity: Activity) {
        if let Some(spare) = &self.spare {
            spare.activities.fetch_sub(1, Relaxed);
        } else if activity.holds_registry {
            self.registry.release();
        }
    }

    /// Whether the spare thread is to work. It would be one thread too many beside a caller of the
    /// scheduler's, so it helps with the scheduler's work only during an activity.
    pub(crate) fn needs_spare(&self) -> bool {
        let is_active = |spare: &Spare| spare.activities.load(Relaxed) > 0;
        !self.slots[0].is_taken()
            && (self.spare.as_ref().is_some_and(is_active)
                || self.queues.has_work(Some(0), Reach::All))
    }

    /// Wakes the spare thread if it is needed, and tells whether it is. Whoever may have made it needed
    /// calls this.
    pub(crate) fn wake_spare(&self) -> bool {
        self.spare.as_ref().is_some_and(|spare| {
            // Of two threads that each give one half of the reason, such as a job and a free index, the
            // second to pass this fence sees both.
            fence(SeqCst);
            let is_needed = self.needs_spare();
            if is_needed {
                spare.parker.notify();
            }
            is_needed
        })
    }

    /// Runs `work`, which nobody waits for. Its panic goes to the handler, or else aborts.
    pub(crate) fn run_handling_panics(&self, work: impl FnOnce()) {
        if let Err(payload) = catch_unwind(AssertUnwindSafe(work)) {
            match &self.on_panic {
                Some(handler) => abort_on_unwind(|| handler(payload)),
                None => process::abort(),
            }
        }
    }
}
