//! How background work gives way. Like `pacing`, it decides when work runs, never whether.
//!
//! Three kinds of thread run background work, and each gives way in its own manner:
//!
//! - A *worker* takes one chunk or task at a time, and only while it sees no foreground work. So it
//!   is free again within a chunk, without being told.
//! - A *runner* holds a task back while the pool has no core to spare.
//! - The *caller*, which may be a runner, cannot leave its own work. It pauses between chunks while
//!   foreground work waits for a core.
//!
//! The last two delays are bounded, since the foreground may be waiting for the background, for a lock
//! or a result.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::call::Wanted;
use super::context::{Context, Look};
use super::member::Member;
use super::outside::Reach;
use super::registry::Registry;
use crate::sync::{Instant, sleep};
use crate::timeline;

/// A caller works for at least this long between two looks at the pool.
const SLICE: Duration = Duration::from_micros(50);
/// It then pauses for at most this many times as long as it has worked, up to a limit.
const LONGEST_PAUSE: (u32, Duration) = (24, Duration::from_millis(100));
/// What a thread that is giving way sleeps between its looks. Each look interrupts a busy core.
const NAP: Duration = Duration::from_micros(400);
/// A task is held back for this many naps at most: about a second.
const MAX_NAPS: usize = 2000;

impl Look {
    fn now(has_intruded: bool) -> Self {
        Self {
            at: Instant::now(),
            has_intruded,
        }
    }
}

impl Context<'_> {
    /// Runs `body` so that the work which comes from it gives way.
    pub(crate) fn in_background<R>(&self, body: impl FnOnce() -> R) -> R {
        if self.is_background() {
            return body();
        }
        // To pause in the middle of foreground work would hold that up.
        let is_free = self.chain().all(|it| {
            it.ancestry().is_top_level() && it.parts.get() == 0 && it.guard.deque().is_empty()
        });
        let _span = timeline::background_span();
        Self::enter_as(self.registry, Some(true), |context| {
            if is_free {
                context.allow_pauses();
            }
            body()
        })
    }

    pub(super) fn allow_pauses(&self) {
        // A pool without workers is serial, and its target may have no clock.
        self.gave_way
            .set((!self.is_alone()).then(|| Look::now(false)));
    }

    /// Pauses if this is a caller of background work, and its core is needed.
    #[inline]
    pub(super) fn give_way(&self) {
        if self.gave_way.get().is_some() {
            self.pause_if_needed();
        }
    }

    #[cold]
    fn pause_if_needed(&self) {
        let Some(last) = self.gave_way.get() else {
            return;
        };
        let worked = Instant::now().duration_since(last.at);
        // Outside work may be waiting for a member.
        if worked < SLICE || !self.is_background() || Member::with(|it| it.is_some()) {
            return;
        }
        let mut is_needed = last.has_intruded || self.registry.is_short_of_cores();
        if is_needed {
            let _span = timeline::sleep_span();
            let longest = LONGEST_PAUSE.1.min(worked * LONGEST_PAUSE.0);
            // One look could fall between two loops of a frame.
            let mut quiet_looks = 0;
            for _ in 0..longest.as_nanos() / NAP.as_nanos() {
                sleep(NAP);
                let is_quiet = !self.registry.is_short_of_cores();
                quiet_looks = if is_quiet { quiet_looks + 1 } else { 0 };
                if quiet_looks == 2 {
                    is_needed = false;
                    break;
                }
            }
        }
        self.gave_way.set(Some(Look::now(is_needed)));
    }
}

impl Registry {
    /// Whether foreground work is on offer, and no parked worker has left a core for it. A standby
    /// worker has none to leave.
    fn is_short_of_cores(&self) -> bool {
        (self.settings.standby || !self.idle.any_parked())
            && (self.count_work(Wanted::FOREGROUND, 1) > 0
                || self.has_outside_work(None, Reach::Foreground))
    }

    /// Sleeps until a background task may start.
    pub(super) fn hold_back(&self) {
        let is_busy = || match self.workers() {
            0 => self.runners.teams[0].is_busy(),
            _ => self.tasks.len() > 0 || !self.idle.any() && self.in_background.load(Relaxed) == 0,
        };
        for _ in 0..MAX_NAPS {
            if self.is_closing() || !is_busy() {
                return;
            }
            sleep(NAP);
        }
    }
}
