//! Looking for work. All of it is tuning, but for this: a thief that searches for long enough takes any
//! work that it wants and that stands still.
//!
//! A loop's caller knows best how many threads it needs, so it *invites* searching workers, and they come
//! at once. Beside that, a thief makes *rounds*: it reads each queue's mark, and visits those that may have
//! work for it. It takes tasks, and any vacant place in a loop's team.
//!
//! Any other loop may be nearly over, and a steal would only delay it by some cache misses. So the thief
//! *watches* it for a moment, and steals only if it would last several such moments at that pace. A loop
//! that stands still passes that test, so no unit is ever stuck behind a slow one.

use std::time::Duration;

use super::call::{CallRef, Wanted};
use super::context::Context;
use super::offer::{Kind, Offer, Work};
use super::pacing::{SHORT_SPIN, Spin};
use super::queue::READY;
use crate::timeline;

/// How long a thief watches a loop, and how many times as long that must last. A steal from a brief loop
/// costs that many times more, so it is watched that much longer.
const WATCH: (Duration, u32) = (Duration::from_nanos(400), 5);
/// Between its rounds a worker rests about this long for each other searcher. So however many search, a
/// queue is polled at the same rate. A look at a busy queue takes a cache line from its owner, so each
/// round that comes to nothing there doubles a *back-off*, up to this many, which lengthens the rest. No rest
/// outlasts the shortest spin, or new tasks would get a worker that is up later than one that is parked.
const REST: (Duration, u32) = (Duration::from_nanos(100), 64);

/// Whether a thief has something else to do.
type IsDone<'a> = &'a dyn Fn() -> bool;

pub(super) struct Thief<'a> {
    pub(super) context: &'a Context<'a>,
    wanted: Wanted<'a>,
    /// A worker's index.
    index: Option<usize>,
    pub(super) spin: Spin<'a>,
    pub(super) memory: Memory,
}

#[derive(Default)]
pub(super) struct Memory {
    /// Whether it keeps out of the background, since a frame's next loop is likely to follow its last.
    pub(super) lingers: bool,
    /// Whether another thread has woken it since its last work.
    pub(super) was_woken: bool,
    /// Whether a worker's last work was over in a moment. It then watches tasks too.
    is_wary: bool,
    /// The next round starts just past this queue, so that the queues take turns.
    last_victim: Option<usize>,
    next_round: Duration,
    backoff: u32,
    /// The state of a linear congruential generator.
    seed: u32,
    /// What the present round has met: a mark, and work or a lock that may hide some. It watches once at most.
    saw_mark: bool,
    saw_work: bool,
    has_watched: bool,
}

impl<'a> Thief<'a> {
    pub(super) fn new(context: &'a Context<'a>, wanted: Wanted<'a>, index: Option<usize>) -> Self {
        Self {
            context,
            wanted,
            index,
            spin: Spin::new(context.registry, index.is_some()),
            memory: Memory::default(),
        }
    }

    /// Begins a new search, after some work or a sleep.
    pub(super) fn restart(&mut self) {
        self.memory.is_wary = self.spin.restart() <= WATCH.0 * WATCH.1 && self.index.is_some();
        self.memory.backoff = 0;
        self.plan_round();
    }

    /// Returns work. Or returns nothing once `is_done` holds, the spin time is over or it stops lingering.
    pub(super) fn search(&mut self, is_done: IsDone<'_>) -> Option<Work> {
        let (pool, index) = (self.context.registry, self.index);
        let invitation = || index.and_then(|it| Some((it, pool.idle.invitation(it)?)));
        let is_called = || is_done() || invitation().is_some();
        loop {
            // While the invitation stands, no other can reach this worker in vain.
            if let Some((index, victim)) = invitation() {
                let mut pays = |offer: &Offer| offer.has_vacancy() && !self.has_older_work(is_done);
                let locked = pool.queues.get(victim).lock();
                if let Some(work) = locked.steal(Wanted::Foreground, &mut pays) {
                    return Some(self.note_steal(victim, work));
                }
                // Another thief came first, so the place that was meant for that one may be vacant.
                pool.idle.set_open(index, true);
                self.memory.next_round = Duration::ZERO;
            }
            if self.spin.elapsed >= self.memory.next_round {
                if let Some(work) = self.round(&is_called) {
                    return Some(work);
                } else if self.memory.saw_mark {
                    self.memory.backoff = (2 * self.memory.backoff).clamp(1, REST.1);
                }
                self.plan_round();
            }
            if self.spin.is_over() || self.memory.lingers && self.spin.elapsed >= SHORT_SPIN {
                self.memory.lingers = false;
                return None;
            } else if !self.spin.pause(Duration::ZERO, &is_called) && is_done() {
                return None;
            }
        }
    }

    fn plan_round(&mut self) {
        let (idle, memory) = (&self.context.registry.idle, &mut self.memory);
        let rivals = self.index.map_or(0, |it| idle.rivals(it));
        // The rest varies, so that the searchers do not come in waves.
        let step = 2 * self.context.index as u32 + 1;
        memory.seed = memory.seed.wrapping_add(step).wrapping_mul(0x2c92_77b5);
        let backoff = memory.backoff * u32::from(memory.saw_mark);
        let rests = (memory.seed >> 16) % (2 * rivals + 1) * (1 + backoff) + backoff;
        memory.next_round = self.spin.elapsed + SHORT_SPIN.min(REST.0 * rests);
    }

    /// Tries each queue once. A worker turns to the background only if it has seen no other work.
    pub(super) fn round(&mut self, is_done: IsDone<'_>) -> Option<Work> {
        let memory = &mut self.memory;
        (memory.saw_mark, memory.saw_work, memory.has_watched) = Default::default();
        let first = self.index.map_or(self.wanted, |_| Wanted::Foreground);
        let mut try_all = |required| self.try_all(first, required, is_done);
        let work = try_all(READY).or_else(|| try_all(0));
        if work.is_some() || self.index.is_none() || self.memory.saw_work || self.memory.lingers {
            return work;
        }
        (!is_done()).then(|| self.try_all(Wanted::Background, 0, is_done))?
    }

    /// Visits the queues whose marks have the `required` bit, until it has stolen or watched.
    fn try_all(&mut self, wanted: Wanted<'_>, required: u64, is_done: IsDone<'_>) -> Option<Work> {
        let queues = &self.context.registry.queues;
        let (len, last) = (queues.len(), self.memory.last_victim);
        let first = (last.unwrap_or(self.context.index) + 1) % len;
        let is_open = !self.memory.has_watched;
        // A round is over once it has watched.
        for victim in (first..len).chain(0..first).filter(|_| is_open) {
            let mark = queues.get(victim).mark();
            let is_likely = mark & required == required && wanted.may_match(mark);
            if is_likely && let Some(work) = self.visit(victim, wanted, is_done) {
                return Some(self.note_steal(victim, work));
            } else if self.memory.has_watched || (is_likely || victim % 4 == 3) && is_done() {
                break;
            }
        }
        None
    }

    fn visit(&mut self, victim: usize, wanted: Wanted<'_>, is_done: IsDone<'_>) -> Option<Work> {
        let (queue, mut sighting) = (self.context.registry.queues.get(victim), None);
        let locked = queue.try_lock();
        self.memory.saw_mark = true;
        self.memory.saw_work |= locked.is_none();
        let work = locked?.steal(wanted, &mut |offer| {
            self.memory.saw_work = true;
            sighting =
                (self.watch_time(offer)).map(|it| (it, offer.links.serial.get(), offer.left()));
            sighting.is_none() && !self.has_older_work(is_done)
        });
        let Some((time, serial, before)) = sighting else {
            return work;
        };
        (self.memory.has_watched, self.memory.last_victim) = (true, Some(victim));
        // A brief loop is seldom worth a steal, and a look costs it most, so the back-off goes to its limit.
        self.memory.backoff |= REST.1 * u32::from(time > WATCH.0);
        let locked = self.spin.pause(time, is_done).then(|| queue.try_lock())??;
        locked.steal(wanted, &mut |offer| {
            let (is_same, now) = (offer.links.serial.get() == serial, offer.left());
            let will_last = || now.len() / WATCH.1 as usize >= now.start - before.start;
            is_same && will_last() && !self.has_older_work(is_done)
        })
    }

    /// How long to watch an offer before a steal, if at all.
    fn watch_time(&self, offer: &Offer) -> Option<Duration> {
        match &offer.kind {
            _ if self.spin.is_standby() => Some(Duration::ZERO),
            _ if offer.has_vacancy() => None,
            Kind::Units { range, .. } if range.is_brief => Some(WATCH.0 * WATCH.1),
            Kind::Units { .. } => (!offer.place.is_background()).then_some(WATCH.0),
            Kind::Tasks(_) => self.memory.is_wary.then_some(WATCH.0),
        }
    }

    /// Outside work that came before an offer goes first. A worker `is_done` when there is some, and only
    /// while it holds the lock can it know that the offer is not a newer one.
    fn has_older_work(&self, is_done: IsDone<'_>) -> bool {
        self.index.is_some() && self.context.registry.outside().is_some() && is_done()
    }

    fn note_steal(&mut self, victim: usize, work: Work) -> Work {
        self.memory.last_victim = Some(victim);
        // On the timeline, a caller that takes back part of its own loop has not stolen.
        let is_own = matches!(self.wanted, Wanted::Within(call) if work.call == CallRef::new(call));
        if victim != self.context.index && !(is_own && matches!(work.kind, Kind::Units { .. })) {
            timeline::note_steal(victim);
        }
        work
    }
}
