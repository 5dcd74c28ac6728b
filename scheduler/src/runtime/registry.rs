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
//! cleared it sees that this was wrong, and publishes the work itself.

use std::cell::Cell;
use std::process;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::Duration;

use crossbeam_utils::CachePadded;

use super::call::Call;
use super::idle::IdleWorkers;
use super::queue::{Locked, QueueGuard, WorkQueue};
use super::queues::Queues;
use super::waiters::ParkedWaiters;
use crate::sync::{AtomicBool, AtomicU64, AtomicUsize, fence};
use crate::timeline;

/// How many workers a newly woken one wakes, if there is work for them. So a pool wakes as a tree.
const WAKE_FAN_OUT: usize = 6;

/// What a pool is to be like.
#[derive(Clone, Copy)]
pub(crate) struct Settings {
    /// The caller included.
    pub(crate) threads: usize,
    pub(crate) spin_time: Duration,
    /// The one worker shares a single core with the caller, so it takes only work that has been
    /// left standing, as it is when the caller blocks.
    pub(crate) standby: bool,
}

/// No atomic here hands data over, so all are relaxed.
pub(crate) struct Registry {
    pub(super) settings: Settings,
    pub(super) queues: Queues,
    pub(super) idle: IdleWorkers,
    waiters: CachePadded<ParkedWaiters>,
    /// The last deal of shares, where workers look first: its queue in the low half, and a serial
    /// number in the high half. A hint.
    last_deal: CachePadded<AtomicU64>,
    /// The workers that have started.
    workers: AtomicUsize,
    closing: AtomicBool,
    /// The process that the workers live in, if there can be any.
    process: Option<u32>,
}

impl Registry {
    pub(crate) fn new(settings: Settings) -> Self {
        let has_threads = settings.threads > 1 && !cfg!(target_family = "wasm");
        Self {
            settings,
            queues: Queues::new(settings.threads),
            idle: IdleWorkers::new(settings.threads),
            waiters: ParkedWaiters::new(settings.threads).into(),
            last_deal: CachePadded::default(),
            workers: AtomicUsize::new(0),
            closing: AtomicBool::new(false),
            process: has_threads.then(process::id),
        }
    }

    #[inline]
    pub(crate) fn workers(&self) -> usize {
        self.workers.load(Relaxed)
    }

    /// The threads that can run at once, the caller included.
    #[inline]
    pub(crate) fn threads(&self) -> usize {
        if self.settings.standby {
            1
        } else {
            1 + self.workers()
        }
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

    /// Counts a new worker, as searching.
    pub(super) fn add_worker(&self, worker: usize) {
        self.idle.start_searching(worker);
        self.workers.fetch_add(1, Relaxed);
    }

    /// Whether this is a copy that `fork` made in a child process. It has no workers, and a lock
    /// that one of them held at that moment stays locked.
    #[cold]
    pub(crate) fn is_forked(&self) -> bool {
        self.process.is_some_and(|owner| owner != process::id())
    }

    /// Tells the workers to return.
    pub(crate) fn close(&self) {
        self.closing.store(true, Relaxed);
        fence(SeqCst); // The handshake with `park_worker`.
        while self.idle.wake_one_below(usize::MAX) {}
    }

    pub(super) fn is_closing(&self) -> bool {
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
            self.waiters.wake_for(&self.queues, root, waiters_seen);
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
        if !self.waiters.is_empty() {
            let signature = self.queues.get(index).signature();
            (self.waiters).wake(&self.queues, &|awaited| signature.may_have(awaited));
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

    /// Counts the work that a thread which waits for `awaited` may take, until there is `enough`.
    /// Unlike a thief's look, it waits for each lock, so it misses nothing.
    fn count_work(&self, awaited: Option<&Call>, enough: usize) -> usize {
        let mut total = 0;
        for index in self.queues.listed(0) {
            let queue = self.queues.get(index);
            if total >= enough {
                break;
            } else if queue.offer_for(awaited).is_some() {
                let mut locked = queue.lock();
                match locked.count() {
                    0 => self.withdraw(index, locked),
                    count if locked.admits(awaited) => total += count,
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
                let work = self.count_work(None, self.idle.searching() + count);
                if work > 0 {
                    self.wake_workers(count, work);
                }
            }
        }
    }

    /// Parks a searching worker until there is work or the pool closes. Tells whether another
    /// thread woke it.
    pub(super) fn park_worker(&self, worker: usize) -> bool {
        let _span = timeline::sleep_span();
        self.idle.park_unless(worker, |was_last_searcher| {
            fence(SeqCst); // The handshakes with `publish` and `close`.
            if was_last_searcher {
                if self.count_work(None, 1) > 0 {
                    return true;
                }
                self.unlist();
            }
            self.is_closing()
        })
    }

    /// Parks the owner of `guard` until `call` is done, or there is work of `helped`, which is
    /// `call` or an ancestor. May return sooner.
    pub(super) fn park_waiter(&self, guard: &QueueGuard<'_>, call: &Call, helped: &Call) {
        let _span = timeline::sleep_span();
        let parker = guard.queue.parker();
        parker.arm();
        self.waiters.listed(guard.index, helped, || {
            fence(SeqCst); // The handshakes with `publish` and `Latch::count_down`.
            if call.latch.is_open() || self.count_work(Some(helped), 1) > 0 {
                parker.disarm();
            }
            parker.park();
        });
    }
}
