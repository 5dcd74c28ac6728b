//! Running work.
//!
//! Invariant: a thread that runs stolen work holds some of its call's count until it has done with the
//! call, which may be gone the moment its latch is at zero. So before it offers stolen work to other
//! thieves, it keeps a piece back for itself.

use std::cell::Cell;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::Relaxed;

use super::call::{Ancestry, Call, CallRef};
use super::context::Context;
use super::offer::{Offer, Part, Stock, Work};
use super::range::{Claims, SharedRange};
use super::task_list::TaskList;
use crate::sync::Instant;
use crate::timeline::{self, SpanKind};
use crate::unwind::abort_on_unwind;

impl Context<'_> {
    /// Runs work from a queue of this pool, and reports it as done. `before_start` comes after the work has been
    /// offered to further thieves, so that it does not hold them up.
    pub(super) fn run_stolen(&self, work: Work, before_start: &dyn Fn(), before_report: &dyn Fn()) {
        let owner = CallRef::new(work.call());
        // SAFETY: a call outlives its work, and we use this only before the report.
        let call = unsafe { owner.get() };
        let span = call.label.resume(call.kind_or(SpanKind::Stolen));
        let run = || match work {
            Work::Part(part) => self.run_part(part, false, before_start),
            Work::Tasks(_, tasks) => self.run_tasks(call, tasks, before_start),
        };
        let done = abort_on_unwind(|| self.with_root(call, run));
        drop(span);
        before_report();
        // SAFETY: this thread holds that much of the count, and is in the call's pool.
        unsafe { owner.report(done) };
    }

    /// Offers part of a loop, calls `before_start`, and runs what thieves leave of it. Returns the units to
    /// report, which is at least one. The caller aborts if it unwinds.
    pub(super) fn run_part(&self, part: Part, is_brief: bool, before_start: &dyn Fn()) -> usize {
        let (Part { of, units, team }, _span) = (part, timeline::loop_span());
        // SAFETY: the units that we hold keep the loop alive.
        let shared = unsafe { of.as_ref() };
        let run = |claims: &Claims<'_>| {
            let timer = shared.time.as_ref().map(|time| (time, Instant::now()));
            shared.panic.catch(|| (shared.body)(claims));
            if let Some((time, start)) = timer {
                time.fetch_add(
                    Instant::now().duration_since(start).as_nanos() as u64,
                    Relaxed,
                );
            }
        };
        if units.len() == 1 {
            before_start();
            Claims::private(units, &run);
            return 1;
        }
        let offer = Offer::new(
            self.place(),
            Stock::Units {
                of,
                range: SharedRange::new(&units, is_brief),
                team: Cell::new((team.start, team.end)),
            },
        );
        let Stock::Units { range, .. } = &offer.stock else {
            unreachable!("it was made above");
        };
        // SAFETY: it is popped below, and the caller aborts if anything unwinds in between.
        let is_news = unsafe { self.queue.lock().push(&offer) };
        // Each thief takes the upper half of the team that is left. Invite one for each such half.
        let mut size = team.len();
        while size > 1 {
            size = size.div_ceil(2);
            self.registry.idle.invite(team.start + size, self.index);
        }
        if is_news {
            self.registry.announce(&offer.place, self.index);
        }
        before_start();

        let gives_way = self.gave_way.get().is_some() && self.is_background();
        let _background = gives_way.then(timeline::background_span);
        let first = units.start;
        run(&Claims {
            units: Cell::new(units),
            range,
            settled_end: &|| (self.queue.lock(), range.get().end).1,
            give_way: gives_way.then_some(&|| self.give_way()),
        });
        self.queue.lock().pop(&offer);
        // All that no thief took were ours, run or skipped.
        range.get().end - first
    }

    /// Runs the oldest of some stolen tasks while it offers the rest, and then those. Returns the count to
    /// report. The caller aborts if it unwinds.
    fn run_tasks(&self, call: &Call, tasks: TaskList, before_start: &dyn Fn()) -> usize {
        let oldest = tasks.take_oldest(1).pop_newest();
        let offer = offer_of_tasks(call, call.below(), tasks, false);
        // SAFETY: it is popped below, and the caller aborts if anything unwinds in between.
        unsafe { self.push(&offer) };
        before_start();
        self.work_off(&offer, || oldest.expect("a thief takes at least one").run());
        // Only this thread adds to the offer, so it is empty.
        self.queue.lock().pop(&offer);
        1
    }

    /// Runs `first`, and then the tasks of `offer` until there is none. They may add to it meanwhile.
    pub(super) fn work_off(&self, offer: &Offer, first: impl FnOnce()) {
        let outer = self.group.replace(Some(NonNull::from(offer)));
        first();
        let next = || self.queue.lock().take_newest(offer);
        while let Some(job) = next() {
            job.run();
            self.give_way();
        }
        self.group.set(outer);
    }
}

#[inline]
pub(super) fn offer_of_tasks(
    call: &Call,
    place: Ancestry,
    list: TaskList,
    gives_singly: bool,
) -> Offer {
    let of = CallRef::new(call);
    Offer::new(
        place,
        Stock::Tasks {
            of,
            list,
            gives_singly,
        },
    )
}
