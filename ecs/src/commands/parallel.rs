//! Recording from a parallel loop, in the order of a serial one.
//!
//! Each run of neighbouring chunks has a list of its own, whichever thread takes it. So neither the
//! order nor the memory that is needed depends on timing.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use scheduler::{ParallelRange, parallel_for_mut};

use super::Commands;
use crate::panics::FirstPanic;

/// Several for each of many cores, and few enough to keep.
const MAX_PARTS: usize = 1024;
/// Every part gets as much room as the fullest needed, up to this many bytes. Otherwise each would
/// allocate when the busy entities first came its way.
const SHARED_ROOM: usize = 1024;

/// What a run of neighbouring chunks records.
#[derive(Default)]
#[repr(align(64))] // Neighbours may be on different cores.
pub(super) struct Part {
    recorded: Commands,
    /// Lent in place of `recorded` once that has commands, since each chunk gets an empty list.
    scratch: Commands,
}

impl Commands {
    /// Runs `task` in parallel, with a list for each chunk of `range`, and appends the lists in the
    /// order of their chunks. The chunks depend only on the range and its grain, even if that is 0.
    /// If the loop panics, nothing is appended.
    ///
    /// ```
    /// # let (mut world, mut commands) = (ecs::World::new(), ecs::Commands::new());
    /// commands.par_record(|chunk, commands| chunk.for_each(|n| commands.spawn((n,))), 0..1000);
    /// commands.apply(&mut world);
    /// assert!(world.read::<&usize>().iter().copied().eq(0..1000));
    /// ```
    pub fn par_record(
        &mut self,
        task: impl Fn(Range<usize>, &mut Commands) + Sync,
        range: impl Into<ParallelRange>,
    ) {
        let ParallelRange { begin, end, grain } = range.into();
        let len = end.saturating_sub(begin);
        // Users' results depend on this choice, so it stays as it is.
        let grain = match grain {
            0 => len.div_ceil(512).max(len.isqrt() / 4).max(1),
            _ => grain,
        };
        let part_len = grain * len.div_ceil(grain).div_ceil(MAX_PARTS).max(1);
        let count = len.div_ceil(part_len);
        let record = |number: usize, part: &mut [Part]| {
            let Part { recorded, scratch } = &mut part[0];
            let first = begin + number * part_len;
            for start in (first..first + part_len.min(end - first)).step_by(grain) {
                let chunk = start..start + grain.min(end - start);
                if recorded.is_empty() {
                    task(chunk, recorded);
                } else {
                    task(chunk, scratch);
                    recorded.append(scratch);
                }
            }
        };

        let mut parts = std::mem::take(&mut self.parts);
        parts.resize_with(count.max(parts.len()), Part::default);
        let used = &mut parts[..count];
        if let Err(payload) = catch_unwind(AssertUnwindSafe(|| parallel_for_mut(record, used, 1))) {
            // The task's panic comes before those of the commands' destructors.
            let mut later = FirstPanic::default();
            for Part { recorded, scratch } in used {
                recorded.drain(None, &mut later);
                scratch.drain(None, &mut later);
            }
            later.discard();
            resume_unwind(payload);
        }
        let fullest = used.iter().map(|part| part.recorded.arena.bytes()).max();
        let room = fullest.unwrap_or(0).min(SHARED_ROOM);
        for Part { recorded, scratch } in used {
            let bytes = recorded.arena.bytes();
            self.append(recorded);
            for list in [&mut *recorded, &mut *scratch] {
                list.reservations.give_back();
                list.end_round(bytes);
            }
            recorded.arena.reserve(room);
            if part_len > grain {
                scratch.arena.reserve(room);
            }
        }
        self.parts = parts;
    }

    /// Moves the commands of `other` to the end of this list.
    fn append(&mut self, other: &mut Self) {
        if !other.is_empty() {
            self.reservations.adopt(&other.reservations);
            self.arena.append(&mut other.arena);
        }
    }

    /// As [`Self::append`], for a list that is done with until its next round. Never unwinds.
    #[inline]
    pub(crate) fn take_over(&mut self, other: &mut Self) {
        let bytes = other.arena.bytes();
        self.append(other);
        other.reservations.give_back();
        other.end_round(bytes);
    }
}
