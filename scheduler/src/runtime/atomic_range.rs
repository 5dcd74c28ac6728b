//! A range of numbers that several threads take from: the basis of range stealing.
//!
//! **Trusted.** Loops hand out `&mut` slices on the strength of this invariant: a number leaves the
//! range only by an atomic update of the one word that holds both ends, so it leaves once.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use crate::sync::AtomicU64;

/// The highest end of a range. The start can overshoot the end, and must stay within 32 bits.
pub(crate) const MAX_UNITS: usize = 1 << 31;

/// The start in the low half, the end in the high half. It hands no data over, so all is relaxed: a
/// thief learns of the loop through its queue's lock.
pub(super) struct AtomicRange(AtomicU64);

#[inline]
fn pack(range: Range<u32>) -> u64 {
    debug_assert!(range.end as usize <= MAX_UNITS);
    u64::from(range.end) << 32 | u64::from(range.start)
}

#[inline]
fn unpack(word: u64) -> Range<u32> {
    word as u32..(word >> 32) as u32
}

impl AtomicRange {
    #[inline]
    pub(super) fn new(range: Range<u32>) -> Self {
        Self(AtomicU64::new(pack(range)))
    }

    /// What is left. Its start may lie beyond its end.
    #[inline]
    pub(super) fn get(&self) -> Range<u32> {
        unpack(self.0.load(Relaxed))
    }

    /// Takes up to `count` numbers from the front. Returns them, and whether any are left.
    ///
    /// It cannot fail and retry, but it moves the start of an empty range too. So a thread must not
    /// go on calling it on a range that it has seen empty.
    #[inline]
    pub(super) fn take_front(&self, count: u32) -> (Range<u32>, bool) {
        let Range { start, end } = unpack(self.0.fetch_add(count.into(), Relaxed));
        (start..end.min(start + count), start + count < end)
    }

    /// Takes about the back half, rounded up, so that a last number can be taken too, but `most` at
    /// most. Only one thread at a time may do so, or the end could fall below zero.
    ///
    /// A compare-and-swap could lose to a quick owner again and again. So this moves the end
    /// whatever the start has done meanwhile, and takes only what the start had not passed.
    pub(super) fn take_back_half(&self, most: u32) -> Option<Range<u32>> {
        let half = self.get().len().div_ceil(2) as u32;
        let count = Some(half.min(most)).filter(|count| *count > 0)?;
        let Range { start, end } = unpack(self.0.fetch_sub(u64::from(count) << 32, Relaxed));
        Some(start.max(end - count)..end).filter(|taken| !taken.is_empty())
    }
}

/// The units of a loop that one thread is to run, each claimed only as it is asked for. Until then
/// a thief can take it, so nothing is stuck behind a slow one.
pub(crate) struct Claims<'a> {
    /// Claimed from the start, and taken by the first `run_while`.
    first: Cell<Range<u32>>,
    has_started: Cell<bool>,
    rest: Option<&'a AtomicRange>,
}

impl<'a> Claims<'a> {
    /// `first`, and then as many units at a time from `rest`. That must start where `first` ends, and
    /// nobody else may take from its front.
    #[inline]
    pub(super) fn new(first: Range<u32>, rest: Option<&'a AtomicRange>) -> Self {
        debug_assert!((1..1 << 16).contains(&first.len()));
        Self {
            first: Cell::new(first),
            has_started: Cell::new(false),
            rest,
        }
    }

    /// Whether any unit has started. If not, the loop has been stopped.
    pub(super) fn has_started(&self) -> bool {
        self.has_started.get()
    }

    /// Calls `run` with each claim, for as long as `go_on` holds before it.
    #[inline]
    pub(crate) fn run_while(&self, go_on: impl Fn() -> bool, mut run: impl FnMut(Range<usize>)) {
        let (mut units, mut rest) = (self.first.take(), self.rest);
        let stride = units.end - units.start;
        if units.is_empty() || !go_on() {
            return;
        }
        self.has_started.set(true);
        loop {
            run(units.start as usize..units.end as usize);
            let Some(range) = rest else { return };
            let (taken, more) = range.take_front(stride);
            debug_assert!(taken.start == units.end);
            units = if more {
                // The same numbers. But the processor can work with these while the update is under way.
                units.end..units.end + stride
            } else {
                last_claim();
                rest = None;
                taken
            };
            if units.is_empty() || !go_on() {
                return;
            }
        }
    }
}

/// Keeps its branch a branch, where a conditional move would wait for both sides.
#[cold]
#[inline]
fn last_claim() {}
