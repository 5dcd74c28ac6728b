//! A loop, from its caller's side. `part` explains units, parts and shares.
//!
//! Invariant: the caller returns only when all units are reported.

use super::atomic_range::{Claims, MAX_UNITS};
use super::context::Context;
use super::part::Loop;
use crate::unwind::{FirstPanic, abort_on_unwind};

/// While no worker has come, the caller takes this many times more shares each time. The loop may
/// well be over before one does, and should not cost a ticket for every worker.
const APPETITE: u16 = 4;

impl Context<'_> {
    /// Shares `0..units` out among calls of `body`, here and on other threads, and waits for them.
    /// A claim has at most `max_stride` units. `idle` workers are expected to join in.
    pub(crate) fn split(
        &self,
        units: usize,
        max_stride: u32,
        idle: usize,
        body: &(dyn Fn(&Claims<'_>) + Sync),
    ) {
        assert!((1..=MAX_UNITS).contains(&units) && (1..1 << 16).contains(&max_stride));
        // For two threads, a steal of half is as good as a share. In the background, both would hold
        // a worker for too long.
        let may_deal = || !self.is_dealing.get() && !self.is_background();
        let shares = Some(units.min(1 + idle)).filter(|it| *it > 2 && may_deal());
        let shared = Loop {
            call: self.new_call(units),
            body,
            units: units as u32,
            max_stride,
            shares: shares.unwrap_or(1) as u32,
            panic: FirstPanic::default(),
        };
        abort_on_unwind(|| {
            let done = match shares {
                Some(_) => self.deal(&shared),
                None => self.run_part(shared.whole()),
            };
            // If no unit was stolen, no other thread knows of the loop.
            if done < units {
                shared.call.latch.count_down_as_waiter(done);
                self.wait(&shared.call, &shared.call);
            }
            if shares.is_some() {
                self.is_dealing.set(false);
            }
        });
        shared.panic.resume_or(());
    }

    /// Offers the loop's shares, and runs those that no worker takes. Returns the units to report.
    fn deal(&self, shared: &Loop<'_>) -> usize {
        let shares = self.guard.queue.shares();
        self.is_dealing.set(true);
        // SAFETY: `is_dealing` was false, and stays true until `split` has waited for this loop.
        unsafe { shares.deal(shared) };
        // An older offer keeps its number, or thieves would never see that it has stood.
        if self.guard.queue.offer().is_none() {
            self.guard.queue.make_offer(true);
        }
        self.registry.announce_deal(self.guard.index);
        self.publish();
        // Tasks must not take the queue for empty, even if a part is too short to be listed.
        self.parts.update(|parts| parts + 1);
        let (mut done, mut count) = (self.run_part(shared.part(0..1)), APPETITE);
        while let Some(part) = shares.take(count) {
            // While no worker has come, we have had all the units before these.
            let is_alone = part.units.start as usize == done;
            count = if is_alone {
                count.saturating_mul(APPETITE)
            } else {
                1
            };
            done += self.run_part(part);
        }
        self.parts.update(|parts| parts - 1);
        done
    }
}
