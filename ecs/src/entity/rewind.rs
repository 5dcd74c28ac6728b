//! Putting the records back as a snapshot had them.
//!
//! A generation never goes back. A record that is revived with an older one keeps its next unissued
//! generation as its *ceiling*, and goes on from there when the entity dies again.
//!
//! Invariant: between `Records::rewind` and `Rewind::finish` the free list means nothing, but each
//! issued index still has one record, which knows that index. Nothing here unwinds.

use std::iter::successors;
use std::ptr::NonNull;

use super::records::NO_INDEX;
use super::{Entity, Location, RETIRED, Record, Records, TableId};

/// In the location of a dead record during a rewind: it is in the list of spares.
const LISTED: TableId = TableId(u32::MAX);

/// Which indices the next spawns get: these, and then those from `bound` on.
#[derive(Default)]
pub(crate) struct FreeIndices {
    pub(crate) list: Vec<u32>,
    pub(crate) bound: u32,
}

impl Records {
    /// Writes the same for any two worlds whose next spawns get the same indices.
    pub(crate) fn copy_free_indices(&self, free: &mut FreeIndices) {
        let some = |index: u32| (index != NO_INDEX).then_some(index);
        // SAFETY: an index on the free list has an initialised record.
        let next = |&index: &u32| some(unsafe { self.record_at(index).as_ref() }.location.row);
        free.list.clear();
        free.list.extend(successors(some(self.first_free), next));
        free.bound = self.issued;
        while free.list.pop_if(|last| *last + 1 == free.bound).is_some() {
            free.bound -= 1;
        }
    }

    /// Starts a restore. Every reservation that has not been applied lapses.
    pub(crate) fn rewind(&mut self) -> Rewind<'_> {
        self.spares.start_epoch();
        Rewind {
            records: self,
            has_marked_spares: false,
        }
    }
}

pub(crate) struct Rewind<'a> {
    records: &'a mut Records,
    has_marked_spares: bool,
}

impl Rewind<'_> {
    /// # Safety
    /// `entity` must be alive in these records.
    #[inline]
    pub(crate) unsafe fn kill(&mut self, entity: Entity) {
        // SAFETY: the caller's promise.
        unsafe { self.records.mark_dead(entity, NO_INDEX) };
    }

    /// # Safety
    /// `entity` must once have lived in these records with `index`. Neither its record nor that index
    /// may be in use now.
    pub(crate) unsafe fn revive(&mut self, entity: Entity, index: u32, location: Location) {
        let holder = self.records.record_at(index);
        if holder != entity.record {
            self.hand_over(index, holder, entity.record);
        }
        let records = &mut *self.records;
        if records.ceilings.len() <= index as usize {
            records.ceilings.resize(records.issued as usize, 0);
        }
        // SAFETY: the record is ours, initialised and dead, and we are borrowed exclusively.
        unsafe {
            records.ceilings[index as usize] = entity.record.as_ref().generation();
            records.bring_to_life(entity, index, location);
        }
    }

    /// Gives `index` the record `wanted` in place of `holder`, which takes over the other's role. Both
    /// are dead. Only reserved handles and retirement make records change their index.
    #[cold]
    fn hand_over(&mut self, index: u32, mut holder: NonNull<Record>, mut wanted: NonNull<Record>) {
        // SAFETY: the records are ours and initialised, and we are borrowed exclusively.
        let other = unsafe { wanted.as_ref() }.index;
        if other < self.records.issued && self.records.record_at(other) == wanted {
            self.records.replace_record(other, holder);
            // SAFETY: likewise.
            unsafe { holder.as_mut() }.index = other;
        } else {
            self.mark_spares();
            // SAFETY: likewise, and the two differ.
            let (wanted, spare) = unsafe { (wanted.as_mut(), holder.as_mut()) };
            if wanted.location.table != LISTED {
                // It is retired, or some list of commands had it, and may have issued any generation.
                wanted.stamp |= RETIRED as u32;
            }
            spare.index = NO_INDEX;
            if u64::from(spare.generation()) != RETIRED {
                spare.location.table = LISTED;
                let next = self.records.handle(holder, spare.stamp ^ Record::DEAD);
                self.records.spares.with_listed(|listed| listed.push(next));
            }
        }
        self.records.replace_record(index, wanted);
    }

    /// Makes the listed spares' records say that they are, and what their next generation is.
    fn mark_spares(&mut self) {
        if !std::mem::replace(&mut self.has_marked_spares, true) {
            self.records.spares.with_listed(|listed| {
                for spare in listed {
                    let mut record = Record::dead(spare.stamp, NO_INDEX, NO_INDEX);
                    record.location.table = LISTED;
                    // SAFETY: a spare record is ours and dead, and we are borrowed exclusively.
                    unsafe { spare.record.write(record) };
                }
            });
        }
    }

    /// # Safety
    /// The indices that are not in use now must be those of `free`, which was copied from here.
    pub(crate) unsafe fn finish(self, free: &FreeIndices) {
        let records = self.records;
        if self.has_marked_spares {
            records.spares.with_listed(|listed| {
                listed.retain_mut(|spare| {
                    // SAFETY: the record is ours and initialised, and we are borrowed exclusively.
                    let table = &mut unsafe { spare.record.as_mut() }.location.table;
                    let is_still_spare = *table == LISTED;
                    if is_still_spare {
                        *table = TableId::BARE;
                    }
                    is_still_spare
                });
            });
        }
        // Indices that were first issued after the snapshot come in the order of fresh ones.
        let indices = free.list.iter().copied().chain(free.bound..records.issued);
        records.first_free = NO_INDEX;
        for index in indices.rev() {
            // SAFETY: an issued index has an initialised record, and we are borrowed exclusively.
            let record = unsafe { records.record_at(index).as_mut() };
            record.location.row = records.first_free;
            if u64::from(record.generation()) == RETIRED {
                records.retire_record_of(index);
            }
            records.first_free = index;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_revived_record_whose_generations_ran_out_is_retired_again() {
        let location = Location {
            table: TableId::BARE,
            row: 0,
        };
        let (mut records, mut free) = (Records::new(), FreeIndices::default());
        let first = records.allocate(location);
        records.copy_free_indices(&mut free);
        records.ceilings = vec![RETIRED as u32];
        for _ in 0..3 {
            // SAFETY: the entity is alive, and then the snapshot of it alone is restored.
            unsafe {
                records.release(first);
                let next = records.allocate(location);
                assert_ne!(next.address(), first.address());
                let mut rewind = records.rewind();
                rewind.kill(next);
                rewind.revive(first, 0, location);
                rewind.finish(&free);
            }
            assert_eq!((records.entity_at(0), records.live()), (Some(first), 1));
        }
    }
}
