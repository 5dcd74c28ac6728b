//! When a thief looks for work, and when it holds back. All of this is tuning: it changes who runs
//! what and how soon, never whether it runs.

use std::time::Duration;

use super::registry::Registry;
use crate::sync::{Instant, sleep, spin_loop, yield_now};

/// A steal costs both threads some cache misses, so work that is soon over is better left to its
/// owner. A worker takes an offer only once it has stood for this many times the cost of a steal: for
/// a loop, and for a job.
const PATIENCE: (u32, u32) = (14, 1);
/// Stolen work is worthwhile if it lasts this many times that cost.
const WORTHWHILE: u32 = 8;
/// A thief does not wait while its recent work was worthwhile on average, since a frame mixes long
/// loops and short ones. It remembers a surplus of up to this many worthwhile pieces.
const MAX_SURPLUS: u32 = 16;
/// The cost depends on how far apart the cores are, so each thief times its steals. Between these.
const STEAL_COST: (Duration, Duration) = (Duration::from_nanos(125), Duration::from_nanos(600));
/// After part of a loop, a thief keeps out of the loop's other parts for this fraction of the time
/// that its own took, and for this long at most. If they are even they end in that time, and many
/// thieves that fought over their last units would only hold them up.
const COOL_DOWN: (u32, Duration) = (4, Duration::from_nanos(3000));
/// The shortest and longest pause after an offer that came to nothing. Each look at a busy queue
/// takes a cache line from its owner.
const BACKOFF: (Duration, Duration) = (Duration::from_nanos(200), Duration::from_nanos(3200));
/// Between its rounds a worker rests this long for each other searcher. So however many search, a
/// queue is polled at about the same rate, and its owner does not stand in line for its own lock.
const REST_PER_SEARCHER: Duration = Duration::from_nanos(100);
/// A worker may share its core with the thread that has the work, so it yields this often.
const YIELD_EVERY: Duration = Duration::from_micros(10);
/// After other work, a worker keeps out of background work for this long. A frame's next loop is
/// likely to follow, and should not have to wait for the end of a background chunk.
const LINGER: Duration = Duration::from_micros(80);
/// What a standby worker sleeps in place of any pause.
const STANDBY_NAP: Duration = Duration::from_micros(100);
/// Reading the clock costs about as much as one `spin_loop`.
const SPINS_PER_READING: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Worker,
    Standby,
    Waiter,
}

/// What a thief has learnt, and where it is in its present search. A search has *rounds*, in which
/// the thief tries every listed queue, and pauses between them.
pub(super) struct Pacing {
    role: Role,
    spin_time: Duration,
    /// The start of the search, and the last reading of the clock. A thief that does not spin never
    /// reads it, so a target without a clock works.
    clock: Option<(Instant, Instant)>,
    /// When it took the work that it has just finished, and whether that was part of a loop.
    last_work: Option<(Instant, bool)>,
    steal_cost: Duration,
    /// By how much its recent work has lasted longer than is worthwhile.
    surplus: Duration,
    /// Whether it waits out an offer before it takes it.
    pub(super) is_patient: bool,
    /// Whether it has had foreground work since its last search that came to nothing.
    pub(super) is_engaged: bool,
    /// These two count from the start of the search.
    next_round: Duration,
    next_yield: Duration,
    backoff: Duration,
}

impl Pacing {
    pub(super) fn new(registry: &Registry, is_waiter: bool) -> Self {
        let (role, spin_time) = match registry.settings {
            // Nothing can happen while the only core spins.
            _ if is_waiter && registry.threads() == 1 => (Role::Waiter, Duration::ZERO),
            settings if is_waiter => (Role::Waiter, settings.spin_time),
            settings if settings.standby => (Role::Standby, STANDBY_NAP),
            settings => (Role::Worker, settings.spin_time),
        };
        Self {
            role,
            spin_time,
            clock: None,
            last_work: None,
            steal_cost: STEAL_COST.0,
            surplus: Duration::ZERO,
            is_patient: false,
            is_engaged: false,
            next_round: Duration::ZERO,
            next_yield: Duration::ZERO,
            backoff: Duration::ZERO,
        }
    }

    /// Whatever woke the thread has stood for the length of a wake-up, so it is taken at once.
    pub(super) fn woke(&mut self) {
        self.surplus = self.surplus.max(self.steal_cost);
    }

    pub(super) fn start_search(&mut self) {
        self.next_round = Duration::ZERO;
        if self.spin_time.is_zero() {
            // Without a clock it could not wait an offer out, and so would never take one.
            self.is_patient = false;
            return;
        }
        let now = Instant::now();
        if let Some((since, in_loop)) = self.last_work.take() {
            let (worked, worthwhile) = (now.duration_since(since), self.steal_cost * WORTHWHILE);
            let surplus = (self.surplus + worked).saturating_sub(worthwhile);
            self.surplus = surplus.min(worthwhile * MAX_SURPLUS);
            self.next_round = COOL_DOWN.1.min(worked / COOL_DOWN.0) * u32::from(in_loop);
        }
        self.is_patient = self.surplus.is_zero() || self.role == Role::Standby;
        self.clock = Some((now, now));
        (self.next_yield, self.backoff) = (YIELD_EVERY, BACKOFF.0);
    }

    /// Ends the search with a steal.
    pub(super) fn took_work(&mut self, in_loop: bool) {
        if let Some((_, before)) = self.clock {
            let now = Instant::now();
            // A crowd can only make a steal slower, so the estimate falls fast and rises slowly.
            let cost = (now.duration_since(before)).min(self.steal_cost + self.steal_cost / 16);
            self.steal_cost = cost.clamp(STEAL_COST.0, STEAL_COST.1);
            self.last_work = Some((now, in_loop));
        }
    }

    fn spun(&self) -> Duration {
        (self.clock).map_or(Duration::ZERO, |(start, now)| now.duration_since(start))
    }

    pub(super) fn lingers(&self) -> bool {
        self.is_engaged && self.spun() < LINGER
    }

    pub(super) fn is_round_due(&self) -> bool {
        self.spun() >= self.next_round
    }

    /// Plans the next round, after one that found nothing. `rivals` others are searching.
    pub(super) fn end_round(&mut self, saw_offer: bool, rivals: u32, random: u32) {
        // Polling lines that do not change disturbs nobody, so that needs no back-off.
        let backoff = self.backoff * u32::from(saw_offer);
        self.backoff = BACKOFF.1.min(self.backoff + backoff);
        // The rest varies, so that the searchers do not come in waves.
        let rest = REST_PER_SEARCHER * (rivals / 2 + random % (rivals + 1));
        self.next_round = self.spun() + backoff + rest;
    }

    /// Pauses between two looks. Returns false once `done` holds or the spin time is over.
    pub(super) fn go_on(&mut self, done: &dyn Fn() -> bool) -> bool {
        if !self.pause(Duration::ZERO, done) || self.spun() >= self.spin_time {
            return false;
        }
        // A waiter never yields: a busy thread would get the core for a whole time slice, and the
        // waiter's call would end that much later.
        if self.role == Role::Worker && self.spun() >= self.next_yield {
            self.next_yield = self.spun() + YIELD_EVERY;
            yield_now();
        }
        true
    }

    /// Gives the owner of a fresh offer time to finish alone. Returns false as soon as `done` holds.
    pub(super) fn wait_out(&mut self, is_loop: bool, done: &dyn Fn() -> bool) -> bool {
        match self.role {
            // Its call has had a thief already, so it is not a short one.
            Role::Waiter => true,
            _ if is_loop => self.pause(self.steal_cost * PATIENCE.0, done),
            _ => self.pause(self.steal_cost * PATIENCE.1, done),
        }
    }

    /// Lets at least `time` pass. Returns false as soon as `done` holds, or without a clock.
    fn pause(&mut self, time: Duration, done: &dyn Fn() -> bool) -> bool {
        let Some((_, now)) = &mut self.clock else {
            return false;
        };
        if self.role == Role::Standby {
            sleep(STANDBY_NAP);
        }
        let before = *now;
        loop {
            for _ in 0..SPINS_PER_READING {
                if done() {
                    return false;
                }
                spin_loop();
            }
            *now = Instant::now();
            if now.duration_since(before) >= time {
                return true;
            }
        }
    }
}

#[cfg(all(test, not(any(loom, shuttle))))]
mod tests {
    use super::super::registry::Settings;
    use super::*;

    #[test]
    fn a_thief_without_a_clock_starts_every_search_afresh() {
        let settings = Settings {
            spin_time: Duration::ZERO,
            ..Settings::new(4)
        };
        let mut pacing = Pacing::new(&Registry::new(settings), false);
        pacing.end_round(true, 2, 0);
        pacing.is_patient = true;
        assert!(!pacing.is_round_due());
        pacing.start_search();
        assert!(pacing.is_round_due() && !pacing.is_patient);
    }
}
