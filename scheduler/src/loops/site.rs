//! What a thread remembers of the loops that it has called, and the plan that it makes of that.
//!
//! Frames repeat, so the best guess at a loop's length is what an item cost the last times at the same
//! *site*, which is the address of the task's code. The guess decides who runs which chunk, and with
//! grain 0 where chunks begin. A result that is to be the same on every run cannot depend on either.

use std::cell::Cell;
use std::time::Duration;

use crate::runtime::Plan;
use crate::sync::target::HAS_CLOCK;
use crate::sync::{Instant, thread_local};

/// Times here are in nanoseconds.
///
/// A loop below this is *short*: a steal would cost about as much as it saves.
const SHORT: f32 = 5000.0;
/// A wake-up is worth this much work. A run that is this much longer than expected is a surprise.
const WAKE_UP: f32 = 30_000.0;
/// What one more thread costs a loop, since all report to one latch. So a loop of length t is shared by
/// √(t / this) threads. It is also about the least that a chunk should last, to outweigh its claim.
const THREAD: f32 = 120.0;
/// With grain 0 a loop is cut this finely for each thread, to spread a cost that sits in 1/64 of it.
const CUTS_PER_THREAD: usize = 64;
/// Chunks are a multiple of this where they can be, or each would end in a scalar tail.
const VECTOR: usize = 16;
/// The table has this many sets of this many sites.
const TABLE: (usize, usize) = (64, 4);

thread_local! {
    static SITES: [[Cell<Site>; TABLE.1]; TABLE.0] = const { [const { [const { Cell::new(Site::NONE) }; TABLE.1] }; TABLE.0] };
    /// When this thread last ran a loop alone for want of a worker that was up, and how much such work it
    /// has had in a row.
    static UNHELPED: Cell<Option<(Instant, f32)>> = const { Cell::new(None) };
}

#[derive(Clone, Copy)]
pub(super) struct Site {
    address: usize,
    /// Of one item. It rises at once, and falls over a few runs. 0 if the site is new.
    cost: f32,
    /// For this many more runs a surprise is remembered, and the site is not taken for short.
    wary_runs: u8,
    /// For this many more runs, the loop is not timed, which would cost a short one a tenth.
    untimed_runs: u8,
}

/// Calls `body` with the place of the site at `address`, and what is there if that is the site.
#[inline]
fn with_place<R>(address: usize, body: impl FnOnce(&[Cell<Site>], Option<&Cell<Site>>) -> R) -> R {
    SITES.with(|sites| {
        let set =
            &sites[((address as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize % TABLE.0];
        body(set, set.iter().find(|it| it.get().address == address))
    })
}

impl Site {
    const NONE: Self = Self {
        address: 0,
        cost: 0.0,
        wary_runs: 0,
        untimed_runs: 0,
    };

    #[inline]
    pub(super) fn at(address: usize) -> Self {
        with_place(address, |_, found| {
            found.map_or(
                Self {
                    address,
                    ..Self::NONE
                },
                Cell::get,
            )
        })
    }

    /// Whether this run can go without being timed, and if so whether `len` items are short.
    ///
    /// A short one needs no clock while the pool `is_busy`, as it is around most inner loops. Nobody could help, even
    /// if it were long this time.
    #[inline]
    pub(super) fn skip_clock(
        address: usize,
        len: usize,
        is_busy: impl FnOnce() -> bool,
    ) -> Option<bool> {
        with_place(address, |_, found| {
            let mut site = found?.get();
            let is_short = site.cost * (len as f32) < SHORT;
            if site.untimed_runs == 0 {
                return (is_short && site.wary_runs == 0 && is_busy()).then_some(true);
            }
            site.untimed_runs -= 1;
            found?.set(site);
            Some(is_short)
        })
    }

    /// Notes that `len` items would have taken one thread `time`.
    #[inline]
    pub(super) fn record(mut self, len: usize, time: Duration) {
        if !HAS_CLOCK {
            // Every loop would seem short, and none would be shared. A site that stays new is always offered.
            return;
        }
        let (expected, nanos) = (self.cost * len as f32, time.as_secs_f32().max(1e-9) * 1e9);
        let is_surprise = expected > 0.0 && nanos > 8.0 * expected + WAKE_UP;
        self.wary_runs = if is_surprise {
            u8::MAX
        } else {
            self.wary_runs.saturating_sub(1)
        };
        self.cost = nanos.max(0.5 * expected) / len as f32;
        // Up to three, by chance, or a frame of a fixed number of loops could have one that is never timed.
        // Up to seven where the clock would cost a good part of the loop.
        let bits = if nanos < SHORT / 8.0 { 3 } else { 2 };
        let chance = (time.subsec_nanos().wrapping_mul(0x9e37_79b9) >> (32 - bits)) as u8;
        let is_settled = self.wary_runs == 0 && nanos > 0.5 * expected && expected > 0.0;
        self.untimed_runs = if is_settled { chance } else { 0 };
        with_place(self.address, |set, found| match found {
            Some(place) => place.set(self),
            // The set's oldest site goes.
            None => _ = set.iter().fold(self, |site, place| place.replace(site)),
        });
    }

    /// What is left of the `time` of a shared loop without the cost of its `chunks`. Or a light loop that was
    /// once cut finely would go on looking long enough for that.
    pub(super) fn without_claims(time: Duration, chunks: usize) -> Duration {
        let claims = Duration::from_nanos((chunks as f32 * THREAD / 6.0) as u64);
        time.saturating_sub(claims).max(time / 4)
    }

    /// How long `len` items should take, if the site can be trusted.
    fn expected(self, len: usize) -> Option<f32> {
        (self.cost > 0.0 && self.wary_runs == 0).then_some(self.cost * len as f32)
    }

    /// Whether a loop of `len` items is better run by its caller alone, which starts `now`.
    ///
    /// So it is if it is short, or if it `needs_wake_up` and is not worth one. But several such loops in a
    /// row are worth one together.
    #[inline]
    pub(super) fn is_for_caller(
        self,
        len: usize,
        now: Instant,
        needs_wake_up: impl FnOnce() -> bool,
    ) -> bool {
        self.expected(len).is_some_and(|time| {
            time < SHORT
                || time < WAKE_UP
                    && needs_wake_up()
                    && UNHELPED.with(|unhelped| {
                        let is_recent =
                            |it: &(Instant, f32)| now.duration_since(it.0).as_millis() == 0;
                        let total = time + unhelped.take().filter(is_recent).map_or(0.0, |it| it.1);
                        unhelped.set((total < WAKE_UP).then_some((now, total)));
                        total < WAKE_UP
                    })
        })
    }

    /// Whether the rest of a loop is long after all, if an eighth of it has taken `time`.
    #[inline]
    pub(super) fn is_long_after(time: Duration) -> bool {
        time.as_secs_f32() * 8e9 > 2.0 * WAKE_UP
    }

    pub(super) fn plan(self, len: usize) -> Plan {
        let helpers = |time: f32| match time < SHORT {
            true => (0, 0),
            false => (
                (time / THREAD).sqrt() as usize - 1,
                (time / WAKE_UP / 1.5) as usize,
            ),
        };
        Plan {
            helpers: self.expected(len).map(helpers),
            is_brief: self.expected(len).is_some_and(|time| time < SHORT),
        }
    }

    /// The length of a chunk, for grain 0. A chunk that has started cannot be shared. So chunks must be
    /// small enough to spread a clump of heavy items, and large enough to cost light items little. `overhead` is what the task's
    /// own steps cost for each chunk, if that is known.
    pub(super) fn grain(self, len: usize, threads: usize, overhead: f32) -> usize {
        let fine = len / (threads * CUTS_PER_THREAD);
        // A thread loses the overhead on each chunk, and half a chunk at the end. This time makes the sum least.
        let best_time = |cost: f32| (2.0 * overhead * cost * (len / threads) as f32).sqrt();
        let worthwhile = (self.expected(1)).map_or(0, |cost| {
            (best_time(cost).max(2.5 * THREAD) / cost) as usize
        });
        match fine.max(worthwhile.min(len / threads)) {
            short @ ..VECTOR => short,
            long => (long + VECTOR / 2) / VECTOR * VECTOR,
        }
    }
}
