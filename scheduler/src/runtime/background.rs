//! How background work gives way. Like `pacing`, it decides when work runs, never whether.
//!
//! Background is one bit of a call's signature, which its descendants inherit. Three kinds of thread run
//! such work, and each gives way in its own manner:
//!
//! - A *worker* takes one unit or task at a time, and only while it sees no other work. So it is free
//!   again within a chunk, without being told.
//! - A *runner* holds a task back while the pool has no core to spare.
//! - The *caller*, which may be a runner, cannot leave its own work. It pauses between chunks while
//!   foreground work waits for a core.
//!
//! The last two delays are bounded, since the foreground may be waiting for the background, for a lock
//! or a result. They go by the clock, since a sleep may last much longer than it was asked to.

use std::time::Duration;

use super::call::Wanted;
use super::context::Context;
use super::member::Member;
use super::outside::Reach;
use super::pacing::SHORT_SPIN;
use super::registry::Registry;
use crate::sync::{Instant, sleep};
use crate::timeline;

/// What a thread that is giving way sleeps between its looks. Each look interrupts a busy core.
const NAP: Duration = Duration::from_micros(400);
/// A caller pauses for at most this many times as long as it has just worked, and a tenth of this time.
/// A task is held back for all of it at most.
const LONGEST_DELAY: (u32, Duration) = (24, Duration::from_secs(1));

impl Context<'_> {
    /// Runs `body` so that the work which comes from it gives way.
    pub(crate) fn in_background<R>(&self, body: impl FnOnce() -> R) -> R {
        if self.is_background() {
            return body();
        }
        // To pause in the middle of foreground work would hold that up.
        let is_free = (self.chain())
            .all(|it| it.place.get().root.is_none() && it.queue.lock().has_no_offer());
        let _span = timeline::background_span();
        Self::enter(self.registry, |context| {
            context.set_background(true);
            if is_free {
                context.allow_pauses();
            }
            body()
        })
    }

    pub(super) fn allow_pauses(&self) {
        // A pool without workers is serial, so there is nothing to give way to.
        (self.gave_way).set((!self.is_alone).then(|| (Instant::now(), false)));
    }

    /// Pauses if this is a caller of background work, and its core is needed.
    #[inline]
    pub(super) fn give_way(&self) {
        let Some((since, was_needed)) = self.gave_way.get() else {
            return;
        };
        let worked = Instant::now().duration_since(since);
        // Outside work may be waiting for a member.
        if worked < SHORT_SPIN / 2 || !self.is_background() || Member::with(|it| it.is_some()) {
            return;
        }
        // If its last pause ran out, it has woken on the core of a foreground thread, which may hold the
        // last chunk of a loop. A look would then see no work on offer, and mislead.
        let mut is_needed = was_needed || self.registry.is_short_of_cores();
        if is_needed {
            let _span = timeline::sleep_span();
            // One look could fall between two loops of a frame, so it takes two in a row.
            let mut last_look = true;
            is_needed = nap_while((worked * LONGEST_DELAY.0).min(LONGEST_DELAY.1 / 10), || {
                std::mem::replace(&mut last_look, self.registry.is_short_of_cores()) | last_look
            });
        }
        self.gave_way.set(Some((Instant::now(), is_needed)));
    }
}

impl Registry {
    fn has_foreground_work(&self) -> bool {
        self.has_work(Wanted::Foreground) || self.has_outside_work(None, Reach::Foreground)
    }

    /// Whether foreground work is on offer, and no parked worker has left a core for it. A standby
    /// worker has none to leave.
    fn is_short_of_cores(&self) -> bool {
        (self.settings.standby || self.idle.parked.is_empty()) && self.has_foreground_work()
    }

    /// Sleeps until a background task may start: when no other task is queued, and a worker is idle or has
    /// only background work to do.
    pub(super) fn hold_back(&self) {
        let is_in_background = || self.has_work(Wanted::Background) && !self.has_foreground_work();
        let is_busy = || match self.workers() {
            _ if self.is_closed() => false,
            0 => self.runners[0].is_busy(),
            _ => !self.tasks.is_empty() || !self.idle.any() && !is_in_background(),
        };
        if is_busy() {
            nap_while(LONGEST_DELAY.1, is_busy);
        }
    }
}

/// Sleeps, and goes on doing so while `condition` holds, for about `longest`. Tells whether it still holds.
fn nap_while(longest: Duration, mut condition: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    loop {
        sleep(NAP);
        let holds = condition();
        if !holds || Instant::now().duration_since(start) >= longest {
            return holds;
        }
    }
}
