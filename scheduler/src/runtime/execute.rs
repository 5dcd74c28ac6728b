//! Running work.
//!
//! Invariant: a thread that runs stolen work holds some of its call's count until it has done with
//! the call, which may be gone the moment its latch opens. So before it offers stolen work to other
//! thieves, it keeps a piece back for itself.

use std::ops::Range;

use super::atomic_range::{AtomicRange, Claims};
use super::call::CallRef;
use super::context::{Context, Top};
use super::job::Batch;
use super::part::{Part, RunningPart};
use super::queue::Work;
use crate::timeline::{self, SpanKind};

/// A part is claimed in at least this many steps, if it has the units.
const CLAIMS_PER_PART: u32 = 32;

impl Work {
    fn call(&self) -> CallRef {
        match self {
            Self::Job(job) => job.call,
            Self::Part(part) => part.call(),
            Self::Tasks(batch) => batch.group,
        }
    }

    pub(super) fn is_background(&self) -> bool {
        // SAFETY: a call outlives its work.
        unsafe { self.call().get() }.is_background()
    }
}

impl Context<'_> {
    /// Runs work from another queue of this pool, then `before_report`, and reports it as done.
    pub(super) fn run_stolen(&self, work: Work, before_report: &dyn Fn()) {
        let owner = work.call();
        // SAFETY: a call outlives its work, and we use this only before the report.
        let call = unsafe { owner.get() };
        let span = call.label.resume(call.kind_or(SpanKind::Stolen));
        let done = self.with_root(call, |context| match work {
            Work::Job(job) => 1 + context.run_tasks(owner, || job.run()),
            Work::Part(part) => context.run_part(part),
            Work::Tasks(batch) => context.run_batch(batch),
        });
        drop(span);
        before_report();
        debug_assert!(done > 0);
        // SAFETY: this thread holds that much of the count, and is in the call's pool.
        unsafe { owner.finish(done) };
    }

    /// Runs a part of a loop, while thieves may shorten it. Returns the units to report, which is
    /// at least one. Never unwinds.
    pub(super) fn run_part(&self, Part { of, units }: Part) -> usize {
        let _span = timeline::loop_span();
        // SAFETY: the units that we hold keep the loop alive.
        let shared = unsafe { of.as_ref() };
        let run = |claims: &Claims<'_>| shared.panic.catch(|| (shared.body)(claims));
        let stride = (units.len() as u32 / CLAIMS_PER_PART).clamp(1, shared.max_stride);
        let (first, rest) = (
            units.start..units.start + stride,
            units.start + stride..units.end,
        );
        if rest.is_empty() {
            run(&Claims::new(first, None));
            return units.len();
        }
        let running = RunningPart::new(Part { of, units: rest }, !self.guard.deque().is_empty());
        let queue = self.guard.queue;
        let mut locked = queue.lock();
        // SAFETY: it is popped below. Nothing in between unwinds, and inner parts end before it.
        unsafe { locked.1.parts.push(&running) };
        if queue.offer().is_none() {
            queue.make_offer(true);
        }
        drop(locked);
        self.parts.update(|parts| parts + 1);
        self.publish();

        if self.gave_way.get().is_some() && self.is_background() {
            self.run_giving_way(first, &running.unclaimed, &run);
        } else {
            run(&Claims::new(first, Some(&running.unclaimed)));
        }

        self.parts.update(|parts| parts - 1);
        let mut locked = queue.lock();
        let stolen = locked.1.parts.pop(&running);
        self.guard.settle(&mut locked);
        // All the rest were ours, run or skipped.
        units.len() - stolen
    }

    /// Runs `first` and then claims of its length from `rest`, and may pause before each claim.
    #[cold]
    fn run_giving_way(&self, first: Range<u32>, rest: &AtomicRange, run: &dyn Fn(&Claims<'_>)) {
        let _span = timeline::background_span();
        let (stride, mut units, mut more) = (first.end - first.start, first, true);
        while !units.is_empty() {
            let claims = Claims::new(units, None);
            run(&claims);
            if !more || !claims.has_started() {
                return;
            }
            self.give_way();
            (units, more) = rest.take_front(stride);
        }
    }

    /// Runs a batch of tasks, which it offers on the deque. Returns the count to report.
    pub(super) fn run_batch(&self, mut batch: Batch) -> usize {
        debug_assert!(self.guard.deque().is_empty());
        let (group, first) = (batch.group, batch.next().expect("no batch is empty"));
        1 + self.run_tasks(group, || {
            let pushed = batch.map(|job| self.push(job)).count();
            if pushed > 0 {
                self.top.update(|top| Top { pushed, ..top });
                self.publish();
            }
            first.run();
        })
    }

    /// Runs `first`, then those tasks of `group` that it left on the deque, and those that they
    /// leave. Returns the thread's reserved count, which the caller must report to the group.
    pub(super) fn run_tasks(&self, group: CallRef, first: impl FnOnce()) -> usize {
        let outer = self.top.replace(Top {
            group: Some(group),
            ..Top::default()
        });
        first();
        while self.top.get().pushed > 0
            && let Some(job) = self.guard.deque().pop()
        {
            debug_assert!(job.call == group);
            self.top.update(|top| Top {
                pushed: top.pushed - 1,
                ..top
            });
            job.run();
            self.top.update(|top| Top {
                reserved: top.reserved + 1,
                ..top
            });
        }
        self.top.replace(outer).reserved
    }
}
