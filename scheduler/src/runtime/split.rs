//! A loop, from its caller's side.
//!
//! Invariant: the caller returns only when all units are reported.

use std::ptr::NonNull;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::context::Context;
use super::offer::{Loop, Part};
use super::range::Claims;
use crate::sync::{AtomicU64, can_fence_all_threads};
use crate::unwind::{FirstPanic, abort_on_unwind};

/// What a loop's caller expects of it. No result depends on any of this.
#[derive(Clone, Copy, Default)]
pub(crate) struct Plan {
    /// How many workers are to join it at once, and how many are to be up for it. `None` if its
    /// length is not known: then one is invited, and the others come as they see fit.
    pub(crate) helpers: Option<(usize, usize)>,
    /// Whether it should be over before a thief could help. See `range`.
    pub(crate) is_brief: bool,
    pub(crate) is_timed: bool,
}

impl Context<'_> {
    /// Shares `0..units` out among calls of `body`, here and on other threads, and waits for them. If the
    /// plan asks for it, returns how long all threads together have worked on them.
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
            time: plan.is_timed.then(AtomicU64::default),
            panic: FirstPanic::default(),
        };
        // Thieves would turn to this thread's older work first, and only a free one takes background work.
        let (helpers, to_wake) = match self.queue.mark() == 0 && !self.is_background() {
            true => plan.helpers.unwrap_or((1, 0)),
            false => (0, 0),
        };
        let wanted = helpers.min(units - 1).min(self.registry.threads() - 1);
        let (to_wake, up) = (
            to_wake.min(wanted),
            if wanted > 0 {
                self.registry.idle.searching.len().min(wanted)
            } else {
                0
            },
        );
        let size = 1 + up.max(to_wake);
        let first = Some(self.index)
            .filter(|it| *it < self.registry.settings.threads)
            .unwrap_or(0);
        let whole = Part {
            of: NonNull::from(&shared).cast(),
            units: 0..units,
            team: first..first + size,
        };
        let is_brief = plan.is_brief && !self.is_background() && can_fence_all_threads();
        abort_on_unwind(|| {
            let done = self.run_part(whole, is_brief, &|| {
                self.registry.wake_for_loop(to_wake, up, wanted)
            });
            // If no unit was stolen, no other thread knows of the loop.
            if done < units {
                shared.call.count_down_as_waiter(done);
                self.wait(&shared.call, &shared.call);
            }
        });
        let time = (shared.time).map(|nanos| Duration::from_nanos(nanos.load(Relaxed)));
        shared.panic.resume_or(time)
    }
}
