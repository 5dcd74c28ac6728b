//! A loop as work on a queue.
//!
//! A loop is a range of *units*, and a *part* is a piece of that range that one thread has taken.
//! The thread claims its units from the front, while thieves may take the back half. If several
//! workers are idle when a loop starts, halving would spread it slowly and unevenly, so the caller
//! also deals it into equal *shares*, which they take by ticket.
//!
//! Invariant: a loop's latch counts its units. Each unit is in one share or part at a time, and is
//! reported by the thread that had it last. So whoever holds a unit keeps the loop alive.

use std::cell::Cell;
use std::ops::Range;
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::atomic_range::{AtomicRange, Claims};
use super::call::{Call, CallRef};
use crate::sync::{AtomicPtr, AtomicU64};
use crate::unwind::FirstPanic;

/// What the threads of a loop share. Lives on the caller's stack.
pub(super) struct Loop<'a> {
    pub(super) call: Call,
    /// Runs the units that it claims. Those that it leaves are skipped.
    pub(super) body: &'a (dyn Fn(&Claims<'_>) + Sync),
    pub(super) units: u32,
    /// The most units to claim at once.
    pub(super) max_stride: u32,
    /// How many shares were dealt, or 1.
    pub(super) shares: u32,
    pub(super) panic: FirstPanic,
}

impl Loop<'_> {
    pub(super) fn whole(&self) -> Part {
        Part {
            of: NonNull::from(self).cast(),
            units: 0..self.units,
        }
    }

    pub(super) fn part(&self, shares: Range<u32>) -> Part {
        let start = |share: u32| u64::from(self.units) * u64::from(share) / u64::from(self.shares);
        Part {
            units: start(shares.start) as u32..start(shares.end) as u32,
            ..self.whole()
        }
    }
}

/// Some units of a loop, at least one.
pub(super) struct Part {
    /// `'static` stands in for "as long as these units are not reported".
    pub(super) of: NonNull<Loop<'static>>,
    pub(super) units: Range<u32>,
}

impl Part {
    pub(super) fn call(&self) -> CallRef {
        // SAFETY: the units that we hold keep the loop alive.
        CallRef::new(&unsafe { self.of.as_ref() }.call)
    }
}

/// A part that a thread is running. Lives on that thread's stack, and is listed on its queue.
#[repr(align(64))] // Every claim writes to it.
pub(super) struct RunningPart {
    pub(super) unclaimed: AtomicRange,
    of: NonNull<Loop<'static>>,
    /// Whether the thread's deque held jobs when the part began.
    follows_jobs: bool,
    /// How many units thieves have taken. This and the links are used under the queue's lock.
    stolen: Cell<usize>,
    /// The thread's next part outwards and inwards.
    outer: Cell<Option<NonNull<Self>>>,
    inner: Cell<Option<NonNull<Self>>>,
}

impl RunningPart {
    #[inline]
    pub(super) fn new(part: Part, follows_jobs: bool) -> Self {
        debug_assert!(!part.units.is_empty());
        Self {
            unclaimed: AtomicRange::new(part.units),
            of: part.of,
            follows_jobs,
            stolen: Cell::new(0),
            outer: Cell::new(None),
            inner: Cell::new(None),
        }
    }
}

/// The parts that one thread is running: one for each level of nested loops.
#[derive(Default)]
pub(super) struct PartList {
    innermost: Option<NonNull<RunningPart>>,
    /// All parts outside this one are known to be used up, so no thief looks at them again.
    first_open: Option<NonNull<RunningPart>>,
}

// SAFETY: listed parts are alive, and their cells are reached only through the list.
unsafe impl Send for PartList {}

impl PartList {
    /// # Safety
    ///
    /// The part must stay in place until it is popped, and parts must be popped in reverse order.
    #[inline]
    pub(super) unsafe fn push(&mut self, part: &RunningPart) {
        let address = Some(NonNull::from(part));
        part.outer.set(self.innermost);
        if let Some(outer) = self.innermost {
            // SAFETY: listed parts are alive.
            unsafe { outer.as_ref() }.inner.set(address);
        }
        self.innermost = address;
        self.first_open = self.first_open.or(address);
    }

    /// Returns how many of the part's units were stolen.
    #[inline]
    pub(super) fn pop(&mut self, part: &RunningPart) -> usize {
        assert!(self.innermost.is_some_and(|it| ptr::eq(it.as_ptr(), part)));
        if self.first_open == self.innermost {
            self.first_open = None;
        }
        self.innermost = part.outer.get();
        if let Some(outer) = self.innermost {
            // SAFETY: listed parts are alive.
            unsafe { outer.as_ref() }.inner.set(None);
        }
        part.stolen.get()
    }

    /// The outermost part with unclaimed units, which is likely to have the most work.
    #[inline]
    fn open(&mut self) -> Option<&RunningPart> {
        loop {
            // SAFETY: listed parts are alive, and stay listed while the list is borrowed.
            let part = unsafe { self.first_open?.as_ref() };
            if !part.unclaimed.get().is_empty() {
                return Some(part);
            }
            self.first_open = part.inner.get();
        }
    }

    /// The unclaimed units of the outermost part that has any.
    #[inline]
    pub(super) fn unclaimed(&mut self) -> usize {
        // The owner may have claimed the last since, but an inner part might still have some.
        (self.open()).map_or(0, |part| part.unclaimed.get().len().max(1))
    }

    /// Whether there is a part to steal from that is older than any job on the deque.
    pub(super) fn comes_first(&mut self) -> bool {
        self.open().is_some_and(|part| !part.follows_jobs)
    }

    /// Takes up to `most` units.
    pub(super) fn steal(&mut self, most: u32) -> Option<Part> {
        loop {
            let part = self.open()?;
            if let Some(units) = part.unclaimed.take_back_half(most) {
                part.stolen.update(|stolen| stolen + units.len());
                return Some(Part { of: part.of, units });
            }
        }
    }
}

/// The shares of a loop that nobody has taken yet. Belongs to a queue, not to the loop, so that a
/// crowd of workers can draw tickets without a lock: one who comes too late touches only the pool.
#[derive(Default)]
#[repr(C)]
pub(super) struct Shares {
    /// How many are left, as a signed number. A draw that finds none still subtracts, but it would
    /// take centuries to wrap around.
    tickets: AtomicU64,
    /// Keeps the crowd's updates off the cache line that each of them reads next.
    gap: [u64; 7],
    /// Reaches other threads with the tickets.
    of: AtomicPtr<Loop<'static>>,
}

impl Shares {
    /// Offers all shares but the first.
    ///
    /// # Safety
    ///
    /// The loop that dealt here last must have ended. This one must wait for all its units.
    pub(super) unsafe fn deal(&self, of: &Loop<'_>) {
        debug_assert!(self.left() == 0 && of.shares <= of.units);
        self.of.store(ptr::from_ref(of).cast_mut().cast(), Relaxed);
        // Pairs with the `Acquire` in `take`: the taker sees the pointer, and the loop behind it.
        self.tickets.store((of.shares - 1).into(), Release);
    }

    #[inline]
    pub(super) fn left(&self) -> usize {
        (self.tickets.load(Relaxed) as i64).max(0) as usize
    }

    /// Takes up to `count` shares as one part.
    pub(super) fn take(&self, count: u16) -> Option<Part> {
        let left = self.tickets.fetch_sub(count.into(), Acquire); // Pairs with `deal`.
        let left = u32::try_from(left).ok().filter(|left| *left > 0)?;
        // SAFETY: a ticket stands for units that nobody else can report. So the loop that dealt it
        // is alive, and no later loop has replaced the pointer.
        let of = unsafe { &*self.of.load(Relaxed) };
        let first = of.shares - left;
        Some(of.part(first..first + left.min(count.into())))
    }

    /// Takes one share, and only reads if there is none.
    pub(super) fn take_if_any(&self) -> Option<Part> {
        (self.left() > 0).then(|| self.take(1))?
    }
}
