//! What the threads of one pool share, and the protocol by which no work goes unnoticed.
//!
//! Work is found by two marks: its queue is *listed* in a bitmap, and has an *offer*. Three uses of
//! the handshake (see `parker`) keep the marks true and the right threads awake:
//!
//! | one side writes, fences, reads | the other side writes, fences, reads |
//! |---|---|
//! | `publish`: the work; the offer | `withdraw`: no offer; the work |
//! | `publish`: the offer; the bit | `unlist`: no bit; the offer |
//! | `publish`: both marks; who is parked or searching | `park_*`, `found_work`: its own state; the marks |
//!
//! In the first two, either the publisher sees the mark gone and sets it again, or the thread that
//! cleared it sees that this was wrong, and publishes the work itself. A detached task needs no
//! marks, so it has only the third.
//!
//! **Trusted.** As for `queues`, whose second queues `take_queue` passes on. The protocol is not.

use std::cell::Cell;
use std::fmt;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use crossbeam_utils::CachePadded;

use super::call::{Ancestry, Call, Wanted};
use super::idle::IdleWorkers;
use super::outside::{OutsideWork, Reach};
use super::process;
use super::queue::{Locked, QueueGuard, WorkQueue};
use super::queues::Queues;
use super::runners::Runners;
use super::task_queue::{Runnable, TaskQueue};
use super::waiters::ParkedWaiters;
use crate::sync::{AtomicBool, AtomicU64, AtomicUsize, Mutex, fence, unpoisoned};
use crate::timeline;

/// How many workers a newly woken one wakes, if there is work for them. So a pool wakes as a tree.
const WAKE_FAN_OUT: usize = 6;

/// What a pool is to be like.
#[derive(Clone, Copy, Default)]
pub(crate) struct Settings {
    /// The caller included.
    pub(crate) threads: usize,
    pub(crate) spin_time: Duration,
    /// The one worker shares a single core with the caller, so it takes only work that has been
    /// left standing, as it is when the caller blocks.
    pub(crate) standby: bool,
    /// The workers fill the pool's cores by themselves, so no caller is counted.
    pub(crate) is_dedicated: bool,
    /// How many background tasks may run at once.
    pub(crate) background_threads: usize,
    /// For the threads that start when they are first needed.
    pub(crate) stack_size: Option<usize>,
}

impl Settings {
    pub(crate) const SPIN_TIME: Duration = Duration::from_micros(100);

    /// The defaults for a pool of `threads`.
    pub(crate) fn new(threads: usize) -> Self {
        Self {
            threads,
            spin_time: Self::SPIN_TIME,
            background_threads: ((threads - 1) / 2).max(1),
            ..Self::default()
        }
    }
}

/// What the threads of a pool share.
// No atomic here hands data over, so all are relaxed.
pub struct Registry {
    pub(super) settings: Settings,
    pub(super) queues: Queues,
    pub(super) idle: IdleWorkers,
    waiters: CachePadded<ParkedWaiters>,
    /// The last deal of shares, where workers look first: its queue in the low half, and a serial
    /// number in the high half. A hint.
    last_deal: CachePadded<AtomicU64>,
    /// The detached tasks that workers take, and the threads for the others.
    pub(super) tasks: CachePadded<TaskQueue>,
    pub(super) runners: Runners,
    /// Of every detached task: of those in the foreground, and of those in the background.
    pub(super) task_ancestries: [Ancestry; 2],
    /// The workers that are running background work. A hint.
    pub(super) in_background: CachePadded<AtomicUsize>,
    /// One for the pool's owner, and one for each unfinished task. The pool closes at zero.
    holds: CachePadded<AtomicUsize>,
    pub(super) outside: OnceLock<Box<dyn OutsideWork>>,
    /// The members that are parked in a wait: the pool of each wait, and its queue there.
    pub(super) parked_members: Mutex<Vec<(Arc<Self>, usize)>>,
    /// Whether there are any. Written under that lock.
    pub(super) has_parked_members: AtomicBool,
    this: Weak<Self>,
    /// The workers that have started.
    workers: AtomicUsize,
    closing: AtomicBool,
    /// The process that the pool's threads live in, if there can be any.
    process: Option<u32>,
}

impl Registry {
    pub(crate) fn new(settings: Settings) -> Arc<Self> {
        let ancestry = |is_background| Ancestry::TOP_LEVEL.in_background(is_background);
        Arc::new_cyclic(|this| Self {
            settings,
            queues: Queues::new(settings.threads),
            idle: IdleWorkers::new(settings.threads),
            waiters: ParkedWaiters::new(settings.threads).into(),
            last_deal: CachePadded::default(),
            tasks: CachePadded::default(),
            runners: Runners::default(),
            task_ancestries: [false, true].map(ancestry),
            in_background: CachePadded::default(),
            holds: AtomicUsize::new(1).into(),
            outside: OnceLock::new(),
            parked_members: Mutex::new(Vec::with_capacity(settings.threads)),
            has_parked_members: AtomicBool::new(false),
            this: this.clone(),
            workers: AtomicUsize::new(0),
            closing: AtomicBool::new(false),
            process: process::id(),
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

    /// The threads that can run at once, the caller included.
    #[inline]
    pub fn threads(&self) -> usize {
        let Settings {
            standby,
            is_dedicated,
            ..
        } = self.settings;
        (self.workers() + usize::from(!standby && !is_dedicated)).max(1)
    }

    pub(crate) fn stack_size(&self) -> Option<usize> {
        self.settings.stack_size
    }

    /// The queue that dealt shares last, and a number that tells the deal from those before.
    #[inline]
    pub(super) fn last_deal(&self) -> (usize, u32) {
        let word = self.last_deal.load(Relaxed);
        (word as u32 as usize, (word >> 32) as u32)
    }

    pub(super) fn announce_deal(&self, queue: usize) {
        let serial = self.last_deal().1.wrapping_add(1);
        (self.last_deal).store(u64::from(serial) << 32 | queue as u64, Relaxed);
    }

    /// Counts new workers, and returns how many there are now.
    pub(crate) fn count_workers(&self, new: usize) -> usize {
        self.workers.fetch_add(new, Relaxed) + new
    }

    /// Whether this is a copy that `fork` made in a child process. It has no workers, and a lock
    /// that one of them held at that moment stays locked.
    #[inline]
    pub(crate) fn is_forked(&self) -> bool {
        self.process != process::id()
    }

    /// Keeps the pool open until a matching [`Self::release`]. Fails if it has closed.
    pub fn hold(&self) -> bool {
        let one_more = |holds: usize| (holds > 0).then_some(holds + 1);
        self.holds.fetch_update(Relaxed, Relaxed, one_more).is_ok()
    }

    /// Gives up a hold. The last one tells the pool's threads to return.
    pub fn release(&self) {
        if self.holds.fetch_sub(1, Relaxed) == 1 {
            self.closing.store(true, Relaxed);
            self.wake_all();
            // Those that are still listed have run elsewhere, and each keeps the registry alive.
            self.tasks.clear();
            self.runners.close();
        }
    }

    /// Makes every worker, and every member that waits, ask whether it is needed.
    pub fn wake_all(&self) {
        fence(SeqCst); // The handshakes with `park_worker` and `park_waiter`.
        if self.idle.any_parked() {
            self.idle.wake_all();
        }
        self.wake_members();
    }

    /// Makes worker `index` ask whether it is needed.
    #[inline]
    pub fn wake(&self, index: usize) {
        fence(SeqCst); // The handshake with `park_worker`.
        self.idle.wake_if_parked(index);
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

    /// Makes sure that the outside work which was just added is noticed.
    #[inline]
    pub fn announce(&self) {
        fence(SeqCst); // The handshakes with `park_worker`, `park_waiter` and `found_work`.
        if !self.find_free_worker() {
            self.wake_members();
        }
    }

    /// Sees to it that a free thread looks for outside work, and tells whether there is one.
    #[inline]
    pub(super) fn find_free_worker(&self) -> bool {
        if self.idle.any() {
            // If that one has just turned to other work, `found_work` makes up for it.
            self.wake_a_searcher();
            return true;
        }
        self.outside().is_some_and(OutsideWork::wake_spare)
    }

    #[inline]
    fn wake_members(&self) {
        if self.has_parked_members.load(Relaxed) {
            let members = unpoisoned(self.parked_members.lock());
            (members.iter()).for_each(|(pool, queue)| pool.queues.get(*queue).parker().unpark());
        }
    }

    /// Queues a task for the workers, and makes sure that it is noticed.
    pub(super) fn push_task(&self, task: Arc<dyn Runnable>) {
        self.tasks.push(task);
        fence(SeqCst); // The handshakes with `park_worker` and `found_work`.
        self.wake_a_searcher();
    }

    /// Whether the pool's threads are to return.
    pub fn is_closing(&self) -> bool {
        self.closing.load(Relaxed)
    }

    /// A queue for a thread that owns queue `outer` already, or none.
    #[inline]
    pub(super) fn take_queue(&self, outer: Option<usize>) -> QueueGuard<'_> {
        let usable = |queue: &WorkQueue| !(queue.is_locked() && self.is_forked());
        self.queues.take_free(outer, usable)
    }

    /// Follows the adding of any work to a queue, which has `root`. `waiters_seen` belongs to that
    /// root, and starts at 0. `is_marked` may spare a look at the marks.
    ///
    /// While nobody is parked, this is a fence and a few loads.
    #[inline]
    pub(super) fn publish(
        &self,
        index: usize,
        is_marked: impl FnOnce() -> bool,
        root: Option<&Call>,
        waiters_seen: &Cell<u64>,
    ) {
        fence(SeqCst); // The handshakes in this file's table.
        if !is_marked() {
            self.mark(index);
        }
        self.wake_a_searcher();
        if let Some(root) = root {
            (self.waiters).wake_for(&self.queues, root, waiters_seen);
        }
    }

    #[cold]
    fn mark(&self, index: usize) {
        let queue = self.queues.get(index);
        if queue.offer().is_none() {
            queue.make_offer(false);
            fence(SeqCst); // The handshake with `unlist`, and with those who park.
        }
        if !self.queues.is_listed(index) {
            self.queues.list(index);
            fence(SeqCst); // The handshake with those who park.
        }
    }

    #[inline]
    fn wake_a_searcher(&self) {
        if self.idle.any_parked() && !self.idle.any_searching() {
            self.wake_workers(1, 1);
        }
    }

    /// Wakes up to `count` workers, while fewer than `enough` are searching.
    #[cold]
    fn wake_workers(&self, count: usize, enough: usize) {
        if !self.is_forked() {
            (0..count).all(|_| self.idle.wake_one_below(enough));
        }
    }

    /// Makes up for a mark that was cleared wrongly. Others may have parked while it was missing.
    #[cold]
    fn publish_again(&self, index: usize) {
        self.mark(index);
        self.wake_a_searcher();
        let signature = self.queues.get(index).signature();
        if !self.waiters.is_empty() {
            let may_want = |awaited: &Call| Wanted::within(awaited).may_match(signature);
            self.waiters.wake(&self.queues, &may_want);
        }
    }

    /// Withdraws the offer of a queue that was found empty, so that nobody locks it again in vain.
    pub(super) fn withdraw(&self, index: usize, mut locked: Locked<'_>) {
        locked.withdraw_offer();
        fence(SeqCst); // The handshake with `publish`: the owner pushes without the lock.
        if locked.count() > 0 {
            drop(locked);
            self.publish_again(index);
        }
    }

    /// Takes the queues without an offer off the list.
    fn unlist(&self) {
        for index in self.queues.listed(0) {
            let queue = self.queues.get(index);
            if queue.offer().is_none() {
                self.queues.unlist(index);
                fence(SeqCst); // The handshake with `publish`: it may have made an offer since.
                if queue.offer().is_some() {
                    self.publish_again(index);
                }
            }
        }
    }

    /// Counts the `wanted` work, until there is `enough`. Unlike a thief's look, it waits for each
    /// lock, so it misses nothing. Detached tasks count if it is for a free worker.
    pub(super) fn count_work(&self, wanted: Wanted<'_>, enough: usize) -> usize {
        let is_for_worker = wanted.within.is_none();
        let mut total = if is_for_worker { self.tasks.len() } else { 0 };
        for index in self.queues.listed(0) {
            let queue = self.queues.get(index);
            if total >= enough {
                break;
            } else if queue.offer_for(wanted).is_some() {
                let mut locked = queue.lock();
                match locked.count() {
                    0 => self.withdraw(index, locked),
                    count if locked.admits(wanted) => total += count,
                    _ => {}
                }
            }
        }
        total
    }

    /// Ends a worker's search. If it was the last searcher, pushes have relied on it and woken
    /// nobody, so it wakes a successor for the work that is left.
    pub(super) fn found_work(&self, worker: usize, just_woken: bool) {
        if self.idle.stop_searching(worker) || just_woken {
            fence(SeqCst); // The handshake with `publish`.
            if self.idle.any_parked() {
                let count = if just_woken { WAKE_FAN_OUT } else { 1 };
                let work = self.count_work(Wanted::default(), self.idle.searching() + count);
                if work > 0 {
                    self.wake_workers(count, work);
                }
            }
            if self.has_outside_work(None, Reach::All) {
                self.announce();
            }
        }
    }

    /// Parks a searching worker until there is work, or it is woken since it `is_needed`. Tells
    /// whether another thread woke it.
    pub(super) fn park_worker(&self, worker: usize, is_needed: &dyn Fn() -> bool) -> bool {
        let _span = timeline::sleep_span();
        self.idle.park_unless(worker, |was_last_searcher| {
            fence(SeqCst); // The handshakes with `publish`, `push_task` and `wake_all`.
            if was_last_searcher {
                if self.count_work(Wanted::default(), 1) > 0 {
                    return true;
                }
                self.unlist();
            }
            is_needed()
        })
    }

    /// Parks the owner of `guard` until there is work of `call`, or it is woken since it `is_needed`.
    /// May return sooner.
    pub(super) fn park_waiter(
        &self,
        guard: &QueueGuard<'_>,
        call: &Call,
        is_needed: &dyn Fn() -> bool,
    ) {
        let _span = timeline::sleep_span();
        let parker = guard.queue.parker();
        parker.arm();
        self.waiters.listed(guard.index, call, || {
            fence(SeqCst); // The handshakes with `publish`, `Parker::notify` and `wake_all`.
            if is_needed() || self.count_work(Wanted::within(call), 1) > 0 {
                parker.disarm();
            }
            parker.park();
        });
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Registry").finish_non_exhaustive()
    }
}
