//! A loop, from its caller's side.
//!
//! Invariant: the caller returns only when all units are reported.

use std::ptr::NonNull;
use std::time::Duration;

use super::context::Context;
use super::offer::{Loop, Part};
use super::range::Claims;
use crate::sync::{Instant, can_fence_all_threads};
use crate::unwind::{FirstPanic, abort_on_unwind};

/// What a loop's caller expects of it. No result depends on any of this.
#[derive(Clone, Copy, Default)]
pub(crate) struct Plan {
    /// How many workers are to join it at once, and how many of those are worth waking. `None` if its
    /// length is not known: then one is invited, and the others come as they see fit.
    pub(crate) helpers: Option<(usize, usize)>,
    /// Whether it should be over before a thief could help. See `range`.
    pub(crate) is_brief: bool,
    pub(crate) is_timed: bool,
}

impl Context<'_> {
    /// Shares `0..units` out among calls of `body`, here and on other threads, and waits for them. If the
    /// plan asks for it, returns about how long they would take one thread.
    pub(crate) fn split(
        &self,
        units: usize,
        plan: Plan,
        body: &(dyn Fn(&Claims<'_>) + Sync),
    ) -> Option<Duration> {
        assert!(units > 0);
        let shared = Loop {
            call: self.new_call(units),
            body,
            is_planned: plan.helpers.is_some(),
            panic: FirstPanic::default(),
        };
        // Thieves would turn to this thread's older work first, and only a free one takes background work.
        let (helpers, to_wake) = match self.queue.mark() == 0 && !self.is_background() {
            true => plan.helpers.unwrap_or((1, 0)),
            false => (0, 0),
        };
        let size = (1 + helpers).min(units).min(self.registry.threads());
        let first = Some(self.index)
            .filter(|it| *it < self.registry.settings.threads)
            .unwrap_or(0);
        let whole = Part {
            of: NonNull::from(&shared).cast(),
            units: 0..units,
            team: first..first + size,
        };
        let is_brief = plan.is_brief && !self.is_background() && can_fence_all_threads();
        let mut start = None;
        let time = abort_on_unwind(|| {
            let done = self.run_part(whole, is_brief, &mut || {
                self.registry.wake_more(size - 1, to_wake.min(size - 1));
                start = plan.is_timed.then(Instant::now);
            });
            let elapsed = || start.map(|start| Instant::now().duration_since(start));
            let own_time = elapsed();
            // If no unit was stolen, no other thread knows of the loop.
            if done == units {
                return own_time;
            }
            shared.call.count_down_as_waiter(done);
            self.wait(&shared.call, &shared.call);
            // The units that thieves took may have been heavier, which shows in the wait.
            let at_own_pace = own_time?.as_secs_f32() * (units as f32 / done as f32);
            Duration::try_from_secs_f32(at_own_pace).ok().max(elapsed())
        });
        shared.panic.resume_or(time)
    }
}
