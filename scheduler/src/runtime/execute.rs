//! Running work.
//!
//! Invariant: a thread that runs stolen work holds some of its call's count until it has done with the
//! call, which may be gone the moment its latch is at zero. So before it offers stolen work to other
//! thieves, it keeps a piece back for itself.

use std::cell::Cell;
use std::ptr::NonNull;

use super::context::Context;
use super::offer::{Kind, Offer, Work};
use super::range::{Claims, SharedRange};
use crate::timeline::{self, SpanKind};
use crate::unwind::abort_on_unwind;

impl Context<'_> {
    /// Runs work from a queue of this pool, and reports it as done. `on_start` comes after the work has been
    /// offered to further thieves, so that it does not hold them up. `on_end` comes before the report.
    pub(super) fn run_stolen(&self, work: Work, on_start: &dyn Fn(), on_end: &dyn Fn()) {
        // SAFETY: a call outlives its work, and we use this only before the report.
        let (owner, call) = (work.call, unsafe { work.call.get() });
        let span = (call.label).resume_as(SpanKind::Stolen, call.ancestry.is_background());
        let done =
            abort_on_unwind(|| self.with_root(call, || self.offer_and_run(work, false, on_start)));
        drop(span);
        on_end();
        // SAFETY: this thread holds that much of the count, and is in the call's pool.
        unsafe { owner.report(done) };
    }

    /// Offers all of `work` but its first piece, calls `on_start`, and runs what thieves leave. Returns the
    /// count to report, which is at least one. **Trusts** its two callers to hold that count, and to abort if
    /// this unwinds.
    pub(super) fn offer_and_run(&self, work: Work, is_brief: bool, on_start: &dyn Fn()) -> usize {
        // SAFETY: a call outlives its work.
        let call = unsafe { work.call.get() };
        let (body, units, team) = match work.kind {
            Kind::Units { body, range, team } => (body, range, team),
            Kind::Tasks(tasks) => {
                let oldest = tasks.take_oldest(1).pop_newest().expect("it is not empty");
                let offer = Offer::new(call, self.place.get(), Kind::Tasks(tasks));
                // SAFETY: it is popped below, and the caller aborts if anything unwinds in between.
                unsafe { self.push(&offer) };
                on_start();
                self.work_off(&offer, || oldest.run());
                // Only this thread adds to the offer, so it is empty.
                self.queue.lock().pop(&offer);
                return 1;
            }
        };
        // SAFETY: the first unit, which we hold, keeps the loop alive.
        let (run_units, _span) = (unsafe { body.as_ref() }, timeline::loop_span());
        if units.len() == 1 {
            on_start();
            Claims::private(units, run_units);
            return 1;
        }
        let (range, mut invited) = (SharedRange::new(&units, is_brief), team.get());
        let offer = Offer::new(call, self.place.get(), Kind::Units { body, range, team });
        let Kind::Units { range, .. } = &offer.kind else {
            unreachable!("it was made above");
        };
        // SAFETY: it is popped below, and the caller aborts if anything unwinds in between.
        let is_news = unsafe { self.queue.lock().push(&offer) };
        // Each thief takes the upper half of the team that is left. Invite one for each such half.
        while invited.size > 1 {
            invited.size = invited.size.div_ceil(2);
            (self.registry.idle).invite(invited.first + invited.size, self.index);
        }
        if is_news {
            self.registry.announce(&offer.place, self.index);
        }
        on_start();

        let gives_way = self.gave_way.get().is_some() && self.is_background();
        let _background = gives_way.then(timeline::background_span);
        run_units(&Claims {
            units: Cell::new(units.clone()),
            range,
            settled_end: &|| (self.queue.lock(), range.get().end).1,
            give_way: gives_way.then_some(&|| self.give_way()),
        });
        self.queue.lock().pop(&offer);
        // All that no thief took were ours, run or skipped.
        range.get().end - units.start
    }

    /// Runs `first`, and then the tasks of `offer` until there is none. They may add to it meanwhile.
    pub(super) fn work_off(&self, offer: &Offer, first: impl FnOnce()) {
        let outer = self.group.replace(Some(NonNull::from(offer)));
        first();
        while let Some(job) = self.queue.lock().take_newest(offer) {
            job.run();
            self.give_way();
        }
        self.group.set(outer);
    }
}
