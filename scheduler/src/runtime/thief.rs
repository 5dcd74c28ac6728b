//! Looking for work, for the spin time at most.
//!
//! A thief may pass work over, but not for ever. Before its thread parks, the registry takes an exact
//! look. And while a stream of short loops keeps it up, it turns now and then to an old offer.

use std::mem;

use super::call::{CallRef, Signature, Wanted};
use super::context::Context;
use super::pacing::Pacing;
use super::queue::{Offer, Work};
use crate::timeline;

/// A worker looks for new shares again after this many other queues.
const PROBES: usize = 4;
/// After this many looks, a thief sees whether some offer has been left standing.
const FAIRNESS_INTERVAL: u32 = 128;

pub(super) struct Thief<'a> {
    context: &'a Context<'a>,
    wanted: Wanted<'a>,
    pub(super) pacing: Pacing,
    /// The queue and the offer that it last took work from.
    last_offer: (usize, Offer),
    /// The offer that was picked at the last check for fairness, and the looks since then.
    watched: (usize, Offer),
    looks: u32,
    /// The last deal that it has drawn from.
    last_deal: u32,
    /// Whether this round has seen an offer.
    saw_offer: bool,
    /// The state of a linear congruential generator.
    seed: u32,
}

impl<'a> Thief<'a> {
    pub(super) fn new(context: &'a Context<'a>, wanted: Wanted<'a>) -> Self {
        Self {
            context,
            wanted,
            pacing: Pacing::new(context.registry, wanted.within.is_some()),
            last_offer: Default::default(),
            watched: Default::default(),
            looks: 0,
            last_deal: 0,
            saw_offer: false,
            seed: context.guard.index as u32,
        }
    }

    /// Returns work, or nothing once `done` holds or the spin time is over.
    pub(super) fn search(&mut self, done: &dyn Fn() -> bool) -> Option<Work> {
        self.pacing.start_search();
        loop {
            let work = self
                .try_an_old_offer()
                .or_else(|| match self.pacing.is_round_due() {
                    true => self.round(done),
                    false => self.look_for_a_new_loop(done),
                });
            if let Some(work) = work {
                self.pacing.took_work(matches!(work, Work::Part(_)));
                return Some(work);
            }
            if !self.pacing.go_on(done) {
                self.pacing.is_engaged = false;
                return None;
            }
        }
    }

    /// Tries each listed queue once, and waits for nothing.
    pub(super) fn look_once(&mut self, done: &dyn Fn() -> bool) -> Option<Work> {
        self.pacing.is_patient = false;
        let random = self.random();
        self.try_listed_queues(random, done)
    }

    fn random(&mut self) -> u32 {
        self.seed = (self.seed.wrapping_mul(0x2c92_77b5)).wrapping_add(0xac56_4b05);
        self.seed >> 16
    }

    /// Takes from the watched offer if it has stood for a whole interval, and picks the next.
    fn try_an_old_offer(&mut self) -> Option<Work> {
        self.looks = (self.looks + 1) % FAIRNESS_INTERVAL;
        if self.looks != 0 {
            return None;
        }
        let queues = &self.context.registry.queues;
        let (random, wanted) = (self.random(), self.wanted);
        let offer_at = |index: usize| Some((index, queues.get(index).offer_for(wanted)?));
        let has_stood = offer_at(self.watched.0) == Some(self.watched);
        // Within a word of the bitmap the queues take turns. A random start would seldom fall between two
        // neighbours, and so seldom pick the second.
        let start = random as usize / 64 * 64 + (self.watched.0 + 1) % 64;
        let next = queues.listed(start).find_map(offer_at);
        let (victim, offer) = mem::replace(&mut self.watched, next.unwrap_or_default());
        has_stood.then(|| self.steal(victim, offer))?
    }

    fn round(&mut self, done: &dyn Fn() -> bool) -> Option<Work> {
        self.saw_offer = false;
        let random = self.random();
        let work = self.try_listed_queues(random, done);
        if work.is_none() {
            let Context {
                registry, guard, ..
            } = self.context;
            let rivals =
                (self.wanted.within).map_or_else(|| registry.idle.rivals(guard.index), |_| 0);
            self.pacing.end_round(self.saw_offer, rivals as u32, random);
        }
        work
    }

    /// Between rounds, a thief that is not patient watches the one place where a new loop shows.
    fn look_for_a_new_loop(&mut self, done: &dyn Fn() -> bool) -> Option<Work> {
        let registry = self.context.registry;
        let (victim, old) = self.last_offer;
        if self.pacing.is_patient {
            return None;
        }
        self.try_new_deal(done).or_else(|| {
            // With more threads than two, a new loop comes as a deal.
            let is_new = registry.workers() == 1 && registry.queues.get(victim).offer()? != old;
            is_new.then(|| self.try_queue(victim, done))?
        })
    }

    /// Tries each listed queue once, from a random start, so that thieves spread out.
    fn try_listed_queues(&mut self, random: u32, done: &dyn Fn() -> bool) -> Option<Work> {
        let listed = self.context.registry.queues.listed(random as usize);
        for (probe, victim) in listed.enumerate() {
            if probe.is_multiple_of(PROBES) {
                if done() {
                    return None;
                }
                if let Some(work) = self.try_new_deal(done) {
                    return Some(work);
                }
            }
            if let Some(work) = self.try_queue(victim, done) {
                return Some(work);
            }
        }
        None
    }

    /// Draws once from each deal. A thief that may take any work needs no lock for that.
    fn try_new_deal(&mut self, done: &dyn Fn() -> bool) -> Option<Work> {
        let registry = self.context.registry;
        let (dealer, deal) = (!self.wanted.is_choosy()).then(|| registry.last_deal())?;
        if mem::replace(&mut self.last_deal, deal) == deal || done() {
            return None;
        }
        let shares = registry.queues.get(dealer).shares();
        let share = if self.pacing.is_patient {
            self.saw_offer = true;
            let has_stood = self.pacing.wait_out(true, done) && registry.last_deal().1 == deal;
            has_stood.then(|| shares.take_if_any())??
        } else {
            let share = shares.take(1);
            self.pacing.is_patient = share.is_none();
            share?
        };
        timeline::note_steal(dealer);
        Some(Work::Part(share))
    }

    fn try_queue(&mut self, victim: usize, done: &dyn Fn() -> bool) -> Option<Work> {
        let queue = self.context.registry.queues.get(victim);
        if victim == self.context.guard.index {
            return None;
        }
        let offer = queue.offer_for(self.wanted)?;
        let is_first = !mem::replace(&mut self.saw_offer, true);
        if self.pacing.is_patient && self.last_offer != (victim, offer) {
            // It waits out one offer in a round at most, or a round could outlast the spin time.
            let has_stood = is_first
                && self.pacing.wait_out(offer.is_of_loop(), done)
                && queue.offer() == Some(offer);
            if !has_stood {
                return None;
            }
            self.pacing.is_patient = false;
        }
        // Outside work that came before this offer shows by now, and goes first.
        (!done()).then(|| self.steal(victim, offer))?
    }

    fn steal(&mut self, victim: usize, offer: Offer) -> Option<Work> {
        let registry = self.context.registry;
        let (queue, awaited) = (registry.queues.get(victim), self.wanted.within);
        if queue.signature().has(Signature::BACKGROUND)
            && awaited.is_none()
            && (self.pacing.lingers() || registry.count_work(Wanted::FOREGROUND, 1) > 0)
        {
            return None;
        }
        let mut locked = queue.try_lock().filter(|it| it.admits(self.wanted))?;
        let work = if locked.job_comes_first() {
            Work::Job(locked.steal_job(self.wanted.is_choosy())?)
        } else if let Some(work) = locked.steal_other() {
            drop(locked);
            work
        } else {
            registry.withdraw(victim, locked);
            return None;
        };
        self.last_offer = (victim, offer);
        // On the timeline, a caller that takes back part of its own loop has not stolen.
        if !matches!(&work, Work::Part(part) if Some(part.call()) == awaited.map(CallRef::new)) {
            timeline::note_steal(victim);
        }
        Some(work)
    }
}
