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

/// Runs the units of a loop that it claims, and never unwinds. Those that it leaves are skipped.
pub(super) type Body<'a> = dyn Fn(&Claims<'_>) + Sync + 'a;

/// Some work of one call, which only the thread that holds this knows of.
pub(super) struct Work {
    pub(super) call: CallRef,
    pub(super) kind: Kind<Range<usize>>,
}

/// What some work consists of. `R` is a kind of range.
pub(super) enum Kind<R> {
    Units {
        /// `'static` stands in for "as long as these units are not reported".
        body: NonNull<Body<'static>>,
        range: R,
        team: Cell<Team>,
    },
    Tasks(TaskList),
}

/// The threads that are to share some units: so many, from this index on. The first stands for the one that
/// has them. A thief takes the upper half of the team with as large a share of the units, so a loop spreads as
/// a tree, and each thread tends to get the same units each time.
#[derive(Clone, Copy)]
pub(super) struct Team {
    pub(super) first: usize,
    pub(super) size: usize,
}

/// Some work of one call that thieves may take. Lives on the stack of the thread that offers it.
#[repr(align(64))] // Every claim of a unit writes to it.
pub(super) struct Offer {
    pub(super) call: CallRef,
    pub(super) kind: Kind<SharedRange>,
    /// All its work descends from the root of this.
    pub(super) place: Ancestry,
    pub(super) links: Links,
}

/// What a queue keeps in each of its offers.
#[derive(Default)]
pub(super) struct Links {
    pub(super) outer: Cell<Option<NonNull<Offer>>>,
    pub(super) inner: Cell<Option<NonNull<Offer>>>,
    /// Rises with each push on the queue.
    pub(super) serial: Cell<u64>,
    /// The signatures of this offer and of the outer ones, merged.
    pub(super) signatures: Cell<u64>,
}

impl Work {
    pub(super) fn call(&self) -> &Call {
        // SAFETY: a call outlives its work.
        unsafe { self.call.get() }
    }
}

impl Offer {
    pub(super) fn new(call: &Call, place: Ancestry, kind: Kind<SharedRange>) -> Self {
        Self {
            call: CallRef::new(call),
            kind,
            place,
            links: Links::default(),
        }
    }

    /// The numbers of the units or tasks that are left. Only those of units move up as their owner works.
    pub(super) fn left(&self) -> Range<usize> {
        match &self.kind {
            Kind::Units { range, .. } => range.get(),
            Kind::Tasks(list) => 0..list.len(),
        }
    }

    pub(super) fn tasks(&self) -> Option<&TaskList> {
        match &self.kind {
            Kind::Units { .. } => None,
            Kind::Tasks(list) => Some(list),
        }
    }

    /// Whether it is part of a loop whose team is not complete.
    pub(super) fn has_vacancy(&self) -> bool {
        matches!(&self.kind, Kind::Units { team, .. } if team.get().size > 1)
    }

    /// Takes about half.
    pub(super) fn steal(&self) -> Option<Work> {
        let left = Some(self.left().len()).filter(|left| *left > 0)?;
        // SAFETY: an offer's call is alive.
        let (call, of) = (self.call, unsafe { self.call.get() });
        let half = if of.is_loose { 1 } else { left.div_ceil(2) };
        let Kind::Units { body, range, team } = &self.kind else {
            of.count_up();
            let kind = Kind::Tasks(self.tasks()?.take_oldest(half));
            return Some(Work { call, kind });
        };
        let (body, Team { first, size }) = (*body, team.get());
        let range = range.take_back(match size {
            1 => half,
            _ => (left as u128 * (size / 2) as u128).div_ceil(size as u128) as usize,
        })?;
        let (kept, size) = (size.div_ceil(2), (size / 2).clamp(1, range.len()));
        team.set(Team { first, size: kept });
        let first = first + kept;
        let team = Cell::new(Team { first, size });
        let kind = Kind::Units { body, range, team };
        Some(Work { call, kind })
    }
}
