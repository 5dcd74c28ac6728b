//! Looking for work.
//!
//! A thief makes *rounds*: it reads each queue's mark, and visits those that may have work for it. A
//! worker also goes straight to a loop that it is invited to.
//!
//! Any other loop may be nearly over, and a steal would only delay it by some cache misses. So the thief
//! *watches* it for a moment, and steals only if it would last several such moments at that pace. A loop
//! that stands still passes that test, so no unit is ever stuck behind a slow one.

use std::ops::Range;
use std::time::Duration;

use super::call::{BACKGROUND, Call, FOREGROUND, READY, Wanted};
use super::context::Context;
use super::offer::{Offer, Stock, Work};
use super::pacing::{SHORT_SPIN, Spin};
use crate::timeline;

/// How long a thief watches a loop, and how many times as long that must last. A steal from a brief loop
/// costs that many times more, so it is watched that much longer.
const WATCH: (Duration, u32) = (Duration::from_nanos(400), 5);
/// Between its rounds a worker rests about this long for each other searcher. So however many search, a
/// queue is polled at the same rate. A look at a busy queue takes a cache line from its owner, so each
/// round that comes to nothing there doubles a *back-off*, up to this many rests.
const REST: (Duration, u32) = (Duration::from_nanos(100), 64);

pub(super) struct Thief<'a> {
    context: &'a Context<'a>,
    wanted: Wanted<'a>,
    /// A worker's index.
    index: Option<usize>,
    pub(super) spin: Spin<'a>,
    /// Whether it keeps out of the background, since a frame's next loop is likely to follow its last.
    pub(super) lingers: bool,
    /// Whether it takes tasks without watching them: its last work or sleep was not over in a moment, or it
    /// is a waiter, whose call has had a thief already.
    is_eager: bool,
    /// Where the next round starts: just past its last victim, so that the queues take turns.
    first_victim: usize,
    next_round: Duration,
    backoff: u32,
    /// What this round has met: a mark, and work or a lock that may hide some. It watches one loop at most.
    saw_mark: bool,
    saw_work: bool,
    has_watched: bool,
    /// The state of a linear congruential generator.
    seed: u32,
}

impl<'a> Thief<'a> {
    pub(super) fn worker(context: &'a Context<'a>, index: usize) -> Self {
        Self::new(context, Wanted::ANY, Some(index))
    }

    pub(super) fn waiter(context: &'a Context<'a>, awaited: &'a Call) -> Self {
        Self::new(context, Wanted::within(awaited), None)
    }

    fn new(context: &'a Context<'a>, wanted: Wanted<'a>, index: Option<usize>) -> Self {
        Self {
            context,
            wanted,
            index,
            spin: Spin::new(context.registry, index.is_some()),
            lingers: false,
            is_eager: true,
            first_victim: context.index + 1,
            next_round: Duration::ZERO,
            backoff: 0,
            saw_mark: false,
            saw_work: false,
            has_watched: false,
            seed: context.index as u32,
        }
    }

    /// Begins a new search, after some work or a sleep.
    pub(super) fn restart(&mut self) {
        self.is_eager = self.spin.restart() > WATCH.0 * WATCH.1 || self.index.is_none();
        self.backoff = 0;
        self.plan_round();
    }

    /// Returns work. Or returns nothing once `is_done` holds, the spin time is over or it stops lingering.
    pub(super) fn search(&mut self, is_done: &dyn Fn() -> bool) -> Option<Work> {
        let (idle, index) = (&self.context.registry.idle, self.index);
        let is_called = || is_done() || index.is_some_and(|it| idle.invitation(it).is_some());
        loop {
            if let Some((index, victim)) = index.and_then(|it| Some((it, idle.invitation(it)?))) {
                // While the invitation stands, no other can reach this worker in vain.
                if let Some(work) = self.accept_invitation(victim, is_done) {
                    return Some(work);
                }
                // Another thief came first, so the place that was meant for that one may be vacant.
                idle.set_open(index, true);
                self.next_round = Duration::ZERO;
            }
            if self.spin.elapsed() >= self.next_round {
                if let Some(work) = self.round(&is_called) {
                    return Some(work);
                }
                if self.saw_mark {
                    self.backoff = (2 * self.backoff).clamp(1, REST.1);
                }
                self.plan_round();
            }
            let stops_lingering = self.lingers && self.spin.elapsed() >= SHORT_SPIN;
            if stops_lingering || self.spin.is_over() {
                self.lingers = false;
                return None;
            }
            if !self.spin.pause(Duration::ZERO, &is_called) && is_done() {
                return None;
            }
        }
    }

    fn plan_round(&mut self) {
        let searching = &self.context.registry.idle.searching;
        let rivals = self.index.map_or(0, |it| searching.estimate_beside(it)) as u32;
        // The rest varies, so that the searchers do not come in waves.
        self.seed = (self.seed.wrapping_mul(0x2c92_77b5)).wrapping_add(0xac56_4b05);
        let backoff = self.backoff * u32::from(self.saw_mark);
        let rests = (self.seed >> 16) % (2 * rivals + 1) * (1 + backoff / 16) + backoff;
        self.next_round = self.spin.elapsed() + REST.0 * rests;
    }

    /// Tries each queue once. A worker turns to the background only if it has seen no other work.
    pub(super) fn round(&mut self, is_done: &dyn Fn() -> bool) -> Option<Work> {
        (self.saw_mark, self.saw_work, self.has_watched) = (false, false, false);
        let first = match self.index {
            Some(_) => self.wanted.only(FOREGROUND),
            None => self.wanted,
        };
        (self.try_each_queue(first, READY, is_done))
            .or_else(|| self.try_each_queue(first, 0, is_done))
            .or_else(|| {
                let is_free = self.index.is_some() && !self.saw_work && !self.lingers && !is_done();
                is_free.then(|| self.try_each_queue(self.wanted.only(BACKGROUND), 0, is_done))?
            })
    }

    /// Visits the queues whose marks have the `required` bit, until it has stolen or watched.
    fn try_each_queue(
        &mut self,
        wanted: Wanted<'_>,
        required: u64,
        is_done: &dyn Fn() -> bool,
    ) -> Option<Work> {
        let queues = &self.context.registry.queues;
        let len = queues.len();
        let first = self.first_victim % len;
        for victim in (first..len).chain(0..first) {
            let mark = queues.get(victim).mark();
            if self.has_watched {
                break;
            } else if mark & required == required && wanted.may_match(mark) {
                self.saw_mark = true;
                if let Some(work) = self.visit(victim, wanted, is_done) {
                    return Some(work);
                }
            } else if victim % 4 != 3 {
                continue;
            }
            if is_done() {
                break;
            }
        }
        None
    }

    fn visit(
        &mut self,
        victim: usize,
        wanted: Wanted<'_>,
        is_done: &dyn Fn() -> bool,
    ) -> Option<Work> {
        let queue = self.context.registry.queues.get(victim);
        let Some(mut locked) = queue.try_lock() else {
            self.saw_work = true;
            return None;
        };
        let mut sighting = None;
        let work = locked.steal(wanted, |offer| {
            self.saw_work = true;
            sighting = self
                .watch_time(offer)
                .map(|time| (time, offer.serial.get(), offer.left()));
            sighting.is_none() && !self.has_older_work(is_done)
        });
        drop(locked);
        let work = work.or_else(|| {
            let (time, serial, before) = sighting?;
            (self.has_watched, self.first_victim) = (true, victim + 1);
            self.spin
                .pause(time, is_done)
                .then(|| queue.try_lock())??
                .steal(wanted, |offer| {
                    offer.serial.get() == serial
                        && will_last(before, offer.left())
                        && !self.has_older_work(is_done)
                })
        });
        self.note_steal(victim, work)
    }

    fn accept_invitation(&mut self, victim: usize, is_done: &dyn Fn() -> bool) -> Option<Work> {
        let (queue, wanted) = (
            self.context.registry.queues.get(victim),
            self.wanted.only(FOREGROUND),
        );
        let is_worth = |offer: &Offer| offer.has_vacancy() && !self.has_older_work(is_done);
        let work = queue.lock().steal(wanted, is_worth);
        self.note_steal(victim, work)
    }

    /// How long to watch an offer before a steal, if at all.
    fn watch_time(&self, offer: &Offer) -> Option<Duration> {
        match &offer.stock {
            _ if self.spin.is_standby() => Some(Duration::ZERO),
            _ if offer.has_vacancy() => None,
            Stock::Units { range, .. } if range.is_brief => Some(WATCH.0 * WATCH.1),
            Stock::Units { .. } if !offer.place.is_background() => Some(WATCH.0),
            Stock::Tasks { .. } if !self.is_eager => Some(WATCH.0),
            _ => None,
        }
    }

    /// Outside work that came before an offer goes first. A worker `is_done` when there is some, and only
    /// while it holds the lock can it know that the offer is not a newer one.
    fn has_older_work(&self, is_done: &dyn Fn() -> bool) -> bool {
        self.index.is_some() && self.context.registry.outside().is_some() && is_done()
    }

    fn note_steal(&mut self, victim: usize, work: Option<Work>) -> Option<Work> {
        let work = work?;
        self.first_victim = victim + 1;
        // On the timeline, a caller that takes back part of its own loop has not stolen.
        let is_own =
            |awaited: &Call| matches!(work, Work::Part(_)) && std::ptr::eq(work.call(), awaited);
        if victim != self.context.index && !self.wanted.within.is_some_and(is_own) {
            timeline::note_steal(victim);
        }
        Some(work)
    }
}

/// Whether what is left `now` will last long enough for a steal, at the pace of a watch that began `before`.
fn will_last(before: Range<usize>, now: Range<usize>) -> bool {
    now.len() / WATCH.1 as usize >= now.start - before.start
}
