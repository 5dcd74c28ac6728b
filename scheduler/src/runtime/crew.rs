//! What the threads of one pool share.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Duration;

use crossbeam_utils::CachePadded;

use super::call::{Call, Job};
use super::lane::{Lane, Lease};
use super::sleep::{Bed, Published};
use super::spin::Spin;
use crate::shelf::Shelf;
use crate::timeline;

/// No atomic here hands data over, so all are relaxed. Those that decide whether a thread may sleep
/// are ordered by the fences of the sleep protocol.
pub(crate) struct Crew {
    lanes: Shelf<Lane>,
    /// One more than the highest lane ever leased.
    lanes_used: AtomicUsize,
    /// The workers that have started, and one for the caller.
    threads: AtomicUsize,
    spin_time: Duration,
    closing: AtomicBool,
    /// Threads that are looking for work or asleep. A hint for `join`.
    idle: CachePadded<AtomicUsize>,
    /// Waiters that are asleep, each in the bed of its own lane.
    sleeping_waiters: CachePadded<AtomicUsize>,
    /// Where workers sleep.
    dormitory: CachePadded<Bed>,
}

/// Counts the thread as idle while it lives.
pub(super) struct Idle<'a>(&'a AtomicUsize);

impl Drop for Idle<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

impl Crew {
    pub(crate) fn new(spin_time: Duration) -> Self {
        let crew = Self {
            lanes: Shelf::new(),
            lanes_used: AtomicUsize::new(0),
            threads: AtomicUsize::new(1),
            spin_time,
            closing: AtomicBool::new(false),
            idle: CachePadded::default(),
            sleeping_waiters: CachePadded::default(),
            dormitory: CachePadded::default(),
        };
        crew.lanes.get(0);
        crew
    }

    #[inline]
    pub(crate) fn threads(&self) -> usize {
        self.threads.load(Relaxed)
    }

    /// Tells the workers to return.
    pub(crate) fn close(&self) {
        self.closing.store(true, Relaxed);
        let published = Published::now();
        while self.dormitory.wake_one(published) {}
    }

    pub(super) fn is_closing(&self) -> bool {
        self.closing.load(Relaxed)
    }

    /// Counts a new worker, and makes spare lanes now, so that a warm call finds them ready.
    pub(super) fn enlist(&self) {
        let threads = self.threads.fetch_add(1, Relaxed) + 1;
        (1..=4).for_each(|times| _ = self.lanes.get(times * threads));
    }

    #[inline]
    pub(super) fn nobody_is_idle(&self) -> bool {
        self.idle.load(Relaxed) == 0
    }

    pub(super) fn count_idle(&self) -> Idle<'_> {
        self.idle.fetch_add(1, Relaxed);
        Idle(&self.idle)
    }

    pub(super) fn spin(&self) -> Spin {
        Spin::new(self.spin_time)
    }

    /// A free lane beyond those of the workers. Lanes are reused. A thread that is in the pool
    /// already starts its search at a place of its own, by its `home`, so that threads do not
    /// compete for the same spare lanes.
    pub(super) fn lease(&self, home: Option<usize>) -> Lease<'_> {
        let threads = self.threads();
        let mut index = home.map_or(threads - 1, |home| threads + 2 * home.min(threads - 1));
        loop {
            if let Some(lease) = self.lanes.get(index).try_lease(index) {
                if index >= self.lanes_used.load(Relaxed) {
                    self.lanes_used.fetch_max(index + 1, Relaxed);
                }
                return lease;
            }
            index += 1;
        }
    }

    /// Steals for the holder of lane `own`. Each thief starts at its neighbour, which spreads them.
    pub(super) fn steal(&self, own: usize, awaited: Option<&Call>) -> Option<Job> {
        (own + 1..self.lanes_used.load(Relaxed))
            .chain(0..own)
            .find_map(|index| {
                let job = self.lanes.get(index).steal_for(awaited)?;
                timeline::note_steal(index);
                Some(job)
            })
    }

    fn used_lanes(&self) -> impl Iterator<Item = &Lane> {
        (0..self.lanes_used.load(Relaxed)).map(|index| self.lanes.get(index))
    }

    fn has_work_for(&self, awaited: Option<&Call>) -> bool {
        self.used_lanes().any(|lane| lane.has_work_for(awaited))
    }

    /// Follows every push. `lineage` is that of the lane's root.
    ///
    /// One worker is woken, since any worker can take any job. Waiters are not interchangeable, so
    /// all those that may take this job are woken.
    #[inline]
    pub(super) fn announce_job<'a>(&self, lineage: impl Iterator<Item = &'a Call>) {
        let published = Published::now();
        self.dormitory.wake_one(published);
        if self.sleeping_waiters.load(Relaxed) != 0 {
            self.wake_waiters(lineage, published);
        }
    }

    #[cold]
    fn wake_waiters<'a>(&self, lineage: impl Iterator<Item = &'a Call>, published: Published) {
        for call in lineage.filter(|call| call.sleepers.load(Relaxed) != 0) {
            self.used_lanes()
                .for_each(|lane| lane.wake_for(call, published));
        }
    }

    pub(super) fn sleep_as_worker(&self) {
        let _span = timeline::sleep_span();
        self.dormitory
            .sleep_unless(|| self.is_closing() || self.has_work_for(None));
    }

    /// Sleeps until `call` is done or there is work from `helped`, which is `call` or an ancestor.
    pub(super) fn sleep_as_waiter(&self, lease: &Lease<'_>, call: &Call, helped: &Call) {
        let _span = timeline::sleep_span();
        self.sleeping_waiters.fetch_add(1, Relaxed);
        lease.sleep_for(helped, || {
            call.latch.is_open() || self.has_work_for(Some(helped))
        });
        self.sleeping_waiters.fetch_sub(1, Relaxed);
    }
}
