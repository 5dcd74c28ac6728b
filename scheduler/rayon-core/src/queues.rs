//! A pool's queues, and the order in which a thread takes from them.
//!
//! Programs that block count on this order, so it is rayon's:
//!
//! 1. the newest job on the thread's own deque,
//! 2. its part of the oldest broadcast,
//! 3. the oldest job on any other thread's deque,
//! 4. the oldest job in the injector, which holds what came from outside the pool.
//!
//! The scheduler's work is on other queues. So that the oldest goes first across both, a queue here
//! knows how many pieces of that are *ahead* of it, and sends as many thieves there first. Background
//! jobs come last of all.
//!
//! The atomics here hand no data over. The fences of the scheduler's sleep protocol order them.

use std::sync::atomic::Ordering::Relaxed;

use crossbeam_deque::{Injector, Steal, Stealer, Worker};
use crossbeam_utils::CachePadded;
use scheduler::__interop::{Origin, Reach, Registry, note_steal};
use scheduler::SpanKind;

use crate::job::{Job, retry};
use crate::sync::{AtomicBool, AtomicU64, AtomicUsize, Mutex, RwLock, lock};

/// What a thread is to do next.
pub(crate) enum Next {
    /// Run this, which shows on the timeline as that.
    Job(Job, SpanKind),
    /// Run a piece of the scheduler's work, if one is left.
    Scheduler,
}

pub(crate) struct Queues {
    deques: Box<[CachePadded<Deque>]>,
    /// A bit for each deque that may hold jobs, so that a poll need not visit them all. Only the
    /// deque's owner changes its bit.
    listed: Box<[CachePadded<AtomicU64>]>,
    broadcasts: Box<[Inbox]>,
    /// Held while a broadcast is posted, so that all threads get broadcasts in one order.
    posting: Mutex<()>,
    /// For the foreground, and for the background.
    injectors: [Inbox; 2],
}

/// The thieves' end of a deque. Its owner sets the other fields when it pushes on an empty deque.
struct Deque {
    stealer: Stealer<Job>,
    ahead: Ahead,
    is_background: AtomicBool,
}

/// A first-in, first-out queue that any thread may add to.
#[derive(Default)]
struct Inbox {
    jobs: Injector<Job>,
    ahead: Ahead,
}

/// How many pieces of the scheduler's work come before a queue's jobs.
#[derive(Default)]
struct Ahead {
    pieces: AtomicUsize,
    /// Thieves share it from their look at `pieces` until they have stolen. So none takes a new job on
    /// the word of an old count.
    stealing: RwLock<()>,
}

impl Ahead {
    /// Notes the scheduler's work that is waiting now, before a job is added.
    #[inline]
    fn set(&self, registry: &Registry) {
        let pieces = registry.pending_work();
        if pieces > 0 || self.pieces.load(Relaxed) > 0 {
            let _no_thief = self.stealing.write();
            self.pieces.store(pieces, Relaxed);
        }
    }

    /// What comes next from a queue that was seen to hold a job.
    fn next(&self, steal: impl FnMut() -> Steal<Job>) -> Option<Next> {
        let _stealing = self.stealing.read();
        match (self.pieces).fetch_update(Relaxed, Relaxed, |it| it.checked_sub(1)) {
            Ok(_) => Some(Next::Scheduler),
            Err(_) => Some(Next::Job(retry(steal)?, SpanKind::Stolen)),
        }
    }
}

impl Inbox {
    fn push(&self, job: Job, registry: &Registry) {
        self.ahead.set(registry);
        self.jobs.push(job);
    }

    fn next(&self) -> Option<Next> {
        (!self.jobs.is_empty()).then(|| self.ahead.next(|| self.jobs.steal()))?
    }
}

impl Deque {
    fn has_job(&self, reach: Reach) -> bool {
        (reach == Reach::All || !self.is_background.load(Relaxed)) && !self.stealer.is_empty()
    }
}

impl Queues {
    /// The queues of a pool with these deques.
    pub(crate) fn new(deques: &[Worker<Job>]) -> Self {
        let thieves_end = |deque: &Worker<Job>| Deque {
            stealer: deque.stealer(),
            ahead: Ahead::default(),
            is_background: AtomicBool::new(false),
        };
        Self {
            deques: deques.iter().map(|it| thieves_end(it).into()).collect(),
            listed: deques.chunks(64).map(|_| CachePadded::default()).collect(),
            broadcasts: deques.iter().map(|_| Inbox::default()).collect(),
            posting: Mutex::new(()),
            injectors: Default::default(),
        }
    }

    /// Pushes on `own`, which is deque `index`.
    #[inline]
    pub(crate) fn push(&self, index: usize, own: &Worker<Job>, job: Job, registry: &Registry) {
        if own.is_empty() {
            self.prepare(index, registry);
        }
        own.push(job);
    }

    fn prepare(&self, index: usize, registry: &Registry) {
        let (deque, is_background) = (&self.deques[index], Origin::current().is_background);
        deque.ahead.set(registry);
        if deque.is_background.load(Relaxed) != is_background {
            deque.is_background.store(is_background, Relaxed);
        }
        if !self.is_listed(index) {
            self.listed[index / 64].fetch_or(1 << (index % 64), Relaxed);
        }
    }

    pub(crate) fn inject(&self, job: Job, registry: &Registry) {
        self.injectors[usize::from(Origin::current().is_background)].push(job, registry);
    }

    /// Gives each thread the job that `part` makes for its index.
    pub(crate) fn broadcast(&self, mut part: impl FnMut(usize) -> Job, registry: &Registry) {
        let _posting = lock(&self.posting);
        for (index, inbox) in self.broadcasts.iter().enumerate() {
            inbox.push(part(index), registry);
        }
    }

    #[inline]
    fn is_listed(&self, index: usize) -> bool {
        self.listed[index / 64].load(Relaxed) & 1 << (index % 64) != 0
    }

    /// Takes deque `index` off the list if it is empty. For its owner.
    pub(crate) fn unlist_if_empty(&self, index: usize) {
        if self.is_listed(index) && self.deques[index].stealer.is_empty() {
            self.listed[index / 64].fetch_and(!(1 << (index % 64)), Relaxed);
        }
    }

    /// The deques that hold a job within `reach`, from `first` on and round again.
    fn victims(&self, first: usize, reach: Reach) -> impl Iterator<Item = usize> {
        let any = self.listed.iter().any(|word| word.load(Relaxed) != 0);
        let all = any.then(|| (first..self.deques.len()).chain(0..first));
        let has_job = move |it: &usize| self.is_listed(*it) && self.deques[*it].has_job(reach);
        all.into_iter().flatten().filter(has_job)
    }

    fn injectors(&self, reach: Reach) -> &[Inbox] {
        &self.injectors[..1 + usize::from(reach == Reach::All)]
    }

    /// Whether there is a job for the thread at `index`, or else one that any thread can take.
    pub(crate) fn has_work(&self, index: Option<usize>, reach: Reach) -> bool {
        let has_shared = || {
            self.victims(0, reach).next().is_some()
                || self.injectors(reach).iter().any(|it| !it.jobs.is_empty())
        };
        index.is_some_and(|index| self.has_part(index)) || reach > Reach::Pinned && has_shared()
    }

    fn has_part(&self, index: usize) -> bool {
        !self.broadcasts[index].jobs.is_empty()
    }

    /// What the owner of `own`, which is deque `index`, does next. It tries victim `first` first.
    pub(crate) fn next(
        &self,
        (index, own): (usize, &Worker<Job>),
        reach: Reach,
        first: usize,
    ) -> Option<Next> {
        let gives_way = reach == Reach::Foreground
            && self.deques[index].is_background.load(Relaxed)
            && !self.has_part(index);
        if !gives_way && let Some(job) = own.pop() {
            return Some(Next::Job(job, SpanKind::Loop));
        }
        if reach == Reach::Pinned {
            let part = retry(|| self.broadcasts[index].jobs.steal())?;
            return Some(Next::Job(part, SpanKind::Stolen));
        }
        let steal = |victim: usize| {
            let deque = &self.deques[victim];
            (deque.ahead.next(|| deque.stealer.steal())).inspect(|_| note_steal(victim))
        };
        let shared = |reach| {
            (self.victims(first, reach).find_map(steal))
                .or_else(|| self.injectors(reach).iter().find_map(Inbox::next))
        };
        (self.broadcasts[index].next())
            .or_else(|| shared(Reach::Foreground))
            .or_else(|| (reach == Reach::All).then(|| shared(reach))?)
    }
}
