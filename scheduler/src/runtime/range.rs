//! A range of a loop's *units*, which its owner claims from the front while thieves take the back. A unit is
//! the smallest piece that can be claimed: one chunk of the user's indices.
//!
//! **Trusted.** Loops hand out `&mut` slices on the strength of this invariant: each unit goes to one
//! thread.
//!
//! This is the THE protocol of Cilk-5. The owner alone moves `next`, with no lock. A thief moves `end`,
//! under the queue's lock. Each writes its own end, fences, and then reads the other's:
//!
//! ```text
//! owner, to claim unit u               thief, to take m..end
//! next = u + 1                         end = m
//! fence                                fence
//! has it, if u < end                   has what `next` has not passed
//! ```
//!
//! So if both want a unit, at least one sees the other. A thief that sees it leaves the unit to the
//! owner, and moves `end` back. An owner that sees it takes the lock, to learn what the thief decided.
//!
//! The owner's fence costs as much as a very light unit. So in a *brief* loop, which nobody is expected
//! to steal from, the owner leaves it out. A thief that comes all the same has the operating system put
//! a fence into every running thread, which takes microseconds.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::compiler_fence;

use crate::sync::{AtomicUsize, fence, fence_all_threads};

/// It hands no data over, so all is relaxed: a thief learns of the loop through its queue's lock.
pub(super) struct SharedRange {
    next: AtomicUsize,
    end: AtomicUsize,
    pub(super) is_brief: bool,
}

impl SharedRange {
    /// All of `units` but the first, which the owner has from the start.
    #[inline]
    pub(super) fn new(units: &Range<usize>, is_brief: bool) -> Self {
        Self {
            next: AtomicUsize::new(units.start + 1),
            end: AtomicUsize::new(units.end),
            is_brief,
        }
    }

    /// What is left. Its start may lie beyond its end.
    pub(super) fn get(&self) -> Range<usize> {
        self.next.load(Relaxed)..self.end.load(Relaxed)
    }

    /// Takes up to `count` units from the back. The caller holds the queue's lock.
    pub(super) fn take_back(&self, count: usize) -> Option<Range<usize>> {
        let end = self.end.load(Relaxed);
        self.end.store(end - count, Relaxed);
        fence(SeqCst); // Pairs with the fence in `claim`.
        let start = match !self.is_brief || fence_all_threads() {
            true => self.next.load(Relaxed).clamp(end - count, end),
            false => end,
        };
        if start != end - count {
            self.end.store(start, Relaxed);
        }
        (start < end).then_some(start..end)
    }
}

/// The units of a loop that one thread is to run. It claims each only as it gets to it, so that none
/// is stuck behind a slow one.
pub(crate) struct Claims<'a> {
    /// Taken by the first `run_while`. The first of them is claimed from the start.
    pub(super) units: Cell<Range<usize>>,
    pub(super) range: &'a SharedRange,
    /// Reads the range's end under the queue's lock.
    pub(super) settled_end: &'a dyn Fn() -> usize,
    /// Called before each claim of a loop that is not brief.
    pub(super) give_way: Option<&'a dyn Fn()>,
}

impl Claims<'_> {
    /// Calls `body` with units that no other thread knows of.
    #[inline]
    pub(crate) fn private(units: Range<usize>, body: &dyn Fn(&Claims<'_>)) {
        let (range, end) = (SharedRange::new(&units, true), units.end);
        body(&Claims {
            units: Cell::new(units),
            range: &range,
            settled_end: &|| end,
            give_way: None,
        });
    }

    /// Calls `run` with each unit that it can claim, for as long as `go_on` holds before it.
    #[inline]
    pub(crate) fn run_while(&self, go_on: impl Fn() -> bool, mut run: impl FnMut(usize)) {
        let (Range { mut start, end }, range) = (self.units.take(), self.range);
        let is_brief = range.is_brief;
        let claim = |unit: usize| {
            if is_brief {
                range.next.store(unit + 1, Relaxed);
                compiler_fence(SeqCst); // Pairs with `fence_all_threads` in `take_back`.
                #[cfg(all(test, loom))]
                fence(SeqCst); // Loom cannot put a fence into another thread.
            } else {
                self.give_way.inspect(|give_way| give_way());
                range.next.store(unit + 1, Relaxed);
                fence(SeqCst); // Pairs with the fence in `take_back`.
            }
            unit < range.end.load(Relaxed) || unit < (self.settled_end)()
        };
        let mut has_unit = start < end;
        while has_unit && go_on() {
            run(start);
            start += 1;
            has_unit = start < end && claim(start);
        }
    }
}
