//! Work on offer, and what a thief gets of it.
//!
//! Invariant: an offer's cells are used only under the lock of its queue. Its call is alive, since its
//! thread has either made that call or holds some of its count.
//!
//! A loop's latch counts units, and each is reported by the thread that had it last. The latch of a fork
//! or a group counts thieves, and each reports when it has no task left.

use std::cell::Cell;
use std::ops::Range;
use std::ptr::NonNull;

use super::call::{Ancestry, Call, CallRef};
use super::range::{Claims, SharedRange};
use super::task_list::TaskList;
use crate::sync::AtomicU64;
use crate::unwind::FirstPanic;

/// What the threads of a loop share. Lives on the caller's stack.
pub(super) struct Loop<'a> {
    pub(super) call: Call,
    /// Runs the units that it claims. Those that it leaves are skipped.
    pub(super) body: &'a (dyn Fn(&Claims<'_>) + Sync),
    /// Whether its caller knew how long it would be, and has woken as many workers as that pays for.
    pub(super) is_planned: bool,
    /// The nanoseconds that all threads have spent on its units, if it is timed. The latch orders it.
    pub(super) time: Option<AtomicU64>,
    pub(super) panic: FirstPanic,
}

/// Some units of a loop, at least one.
pub(super) struct Part {
    /// `'static` stands in for "as long as these units are not reported".
    pub(super) of: NonNull<Loop<'static>>,
    pub(super) units: Range<usize>,
    /// The threads that are to share it, by index. The first stands for the one that has it. A thief
    /// takes the upper half of these with as large a share of the units, so a loop spreads as a tree.
    pub(super) team: Range<usize>,
}

/// What a thief gets.
pub(super) enum Work {
    Part(Part),
    Tasks(CallRef, TaskList),
}

/// What is still to be had of an offer.
pub(super) enum Stock {
    Units {
        of: NonNull<Loop<'static>>,
        range: SharedRange,
        team: Cell<(usize, usize)>,
    },
    Tasks {
        of: CallRef,
        list: TaskList,
        /// A thief takes only one, so that it is soon free again.
        gives_singly: bool,
    },
}

/// Some work of one call. Lives on the stack of the thread that offers it.
#[repr(align(64))] // Every claim of a unit writes to it.
pub(super) struct Offer {
    pub(super) stock: Stock,
    /// All its work descends from the root of this.
    pub(super) place: Ancestry,
    /// What its queue keeps.
    pub(super) outer: Cell<Option<NonNull<Offer>>>,
    pub(super) inner: Cell<Option<NonNull<Offer>>>,
    /// Rises with each push on its queue.
    pub(super) serial: Cell<u64>,
    /// Its signature and those of the outer offers, merged.
    pub(super) signatures: Cell<u64>,
}

impl Offer {
    #[inline]
    pub(super) fn new(place: Ancestry, stock: Stock) -> Self {
        Self {
            stock,
            place,
            outer: Cell::default(),
            inner: Cell::default(),
            serial: Cell::default(),
            signatures: Cell::default(),
        }
    }

    /// The numbers of the units or tasks that are left. Only those of units move up as their owner works.
    #[inline]
    pub(super) fn left(&self) -> Range<usize> {
        match &self.stock {
            Stock::Units { range, .. } => range.get(),
            Stock::Tasks { list, .. } => 0..list.len(),
        }
    }

    #[inline]
    pub(super) fn tasks(&self) -> Option<&TaskList> {
        match &self.stock {
            Stock::Units { .. } => None,
            Stock::Tasks { list, .. } => Some(list),
        }
    }

    /// Whether it is part of a loop whose team is not complete.
    pub(super) fn has_vacancy(&self) -> bool {
        matches!(&self.stock, Stock::Units { team, .. } if team.get().1 - team.get().0 > 1)
    }

    /// Takes about half. Of background work it takes one unit or task, so that the thief is soon free.
    pub(super) fn steal(&self) -> Option<Work> {
        let left = Some(self.left().len()).filter(|left| *left > 0)?;
        match &self.stock {
            Stock::Units { of, range, team } => {
                let (first, end) = team.get();
                let middle = end - (end - first) / 2;
                let share = match end - first {
                    _ if self.place.is_background() => 1,
                    1 => left.div_ceil(2),
                    size => (left as u128 * (size / 2) as u128).div_ceil(size as u128) as usize,
                };
                let units = range.take_back(share)?;
                team.set((first, middle));
                let team = middle..middle + (end - middle).clamp(1, units.len());
                Some(Work::Part(Part {
                    of: *of,
                    units,
                    team,
                }))
            }
            Stock::Tasks {
                of,
                list,
                gives_singly,
            } => {
                // SAFETY: an offer's call is alive.
                unsafe { of.get() }.count_up();
                let count = if *gives_singly { 1 } else { left.div_ceil(2) };
                Some(Work::Tasks(*of, list.take_oldest(count)))
            }
        }
    }
}

impl Work {
    pub(super) fn call(&self) -> &Call {
        // SAFETY: a call outlives its work.
        unsafe {
            match self {
                Self::Part(part) => &part.of.as_ref().call,
                Self::Tasks(call, _) => call.get(),
            }
        }
    }

    /// Whether it is part of a loop whose caller has woken as many workers as it pays for.
    pub(super) fn is_planned(&self) -> bool {
        // SAFETY: a call outlives its work.
        matches!(self, Self::Part(part) if unsafe { part.of.as_ref() }.is_planned)
    }
}
