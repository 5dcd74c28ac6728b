//! A loop, from its caller's side.
//!
//! Invariant: the caller returns only when all stolen units are reported. The latch starts at the number of
//! units, and a steal adds nothing to it. If nothing was stolen, the caller neither reports nor waits.

use std::cell::Cell;
use std::mem;
use std::ptr::NonNull;

use super::call::CallRef;
use super::context::Context;
use super::offer::{Body, Kind, Team, Work};
use super::range::Claims;
use crate::sync::can_fence_all_threads;
use crate::unwind::{FirstPanic, abort_on_unwind};

/// What a loop's caller expects of it. No result depends on any of this.
#[derive(Clone, Copy, Default)]
pub(crate) struct Plan {
    /// How many workers are to join it at once, and how many of those are worth a wake-up. `None` if its
    /// length is not known: then one is invited, and the others come as they see fit.
    pub(crate) helpers: Option<(usize, usize)>,
    /// Whether it should be over before a thief could help. See `range`.
    pub(crate) is_brief: bool,
}

impl Context<'_> {
    /// Shares `0..units` out among calls of `body`, here and on other threads, and waits for them.
    pub(crate) fn split(&self, units: usize, plan: Plan, body: &Body<'_>) {
        assert!(units > 0);
        let (registry, mut call) = (self.registry, self.new_call(units));
        call.is_planned = plan.helpers.is_some();
        // Thieves would turn to this thread's older work first, and only a free one takes background work.
        let invites = self.queue.mark() == 0 && !call.is_loose;
        let (helpers, worth_waking) = plan.helpers.unwrap_or((1, 0));
        let wanted = helpers.min(units - 1).min(registry.threads() - 1) * usize::from(invites);
        let (up, needed) = (
            registry.idle.searching.count(wanted),
            worth_waking.min(wanted),
        );
        let first = self.index * usize::from(self.index < registry.settings.threads);
        let size = 1 + up.max(needed);
        let (range, team) = (0..units, Cell::new(Team { first, size }));
        let panic = FirstPanic::default();
        let caught = |claims: &Claims<'_>| panic.catch(|| body(claims));
        // SAFETY: only the lifetime changes. We wait below until nobody uses it.
        let body = unsafe { mem::transmute::<&Body<'_>, NonNull<Body<'static>>>(&caught) };
        let whole = Work {
            call: CallRef::new(&call),
            kind: Kind::Units { body, range, team },
        };
        let is_brief = plan.is_brief && !call.is_loose && can_fence_all_threads();
        let wake = || match up {
            // The announcement has woken one, if none was up.
            _ if up < needed => registry.wake_more(needed - up.max(1), true),
            // Some were up, so more such loops are likely to follow. Let as many again be up for those.
            1.. if up < wanted => registry.wake_more(up.min(wanted - up), false),
            _ => {}
        };
        abort_on_unwind(|| {
            let done = self.offer_and_run(whole, is_brief, &wake);
            // If no unit was stolen, no other thread knows of the loop.
            if done < units {
                // SAFETY: these units were ours, and we are in the call's pool.
                unsafe { CallRef::new(&call).report(done) };
                self.wait(&call, &call);
            }
        });
        panic.resume_or(());
    }
}
