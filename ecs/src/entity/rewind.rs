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
use super::{Entity, Location, RETIRED, Record, Records};

/// Which indices the next spawns get: these, and then the lowest that are not in use.
#[derive(Default)]
pub(crate) struct FreeIndices {
    pub(crate) list: Vec<u32>,
    /// None of those is below this.
    scan: u32,
}

impl Records {
    pub(crate) fn copy_free_indices(&self, free: &mut FreeIndices) {
        let some = |index: u32| (index != NO_INDEX).then_some(index);
        // SAFETY: an index on the free list has an initialised record.
        let next = |&index: &u32| some(unsafe { self.record_at(index).as_ref() }.location.row);
        free.list.clear();
        free.list.extend(successors(some(self.first_free), next));
        let are_all_listed = self.live() + self.listed == self.index_bound();
        free.scan = if are_all_listed {
            self.issued
        } else {
            self.scan
        };
    }

    /// Starts a restore. Every reservation that has not been applied lapses.
    pub(crate) fn rewind(&mut self) -> Rewind<'_> {
        self.give_back_displaced();
        self.spares.start_epoch();
        Rewind { records: self }
    }
}

pub(crate) struct Rewind<'a> {
    records: &'a mut Records,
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
    fn hand_over(&mut self, index: u32, mut holder: NonNull<Record>, wanted: NonNull<Record>) {
        // SAFETY: the records are ours and initialised, and we are borrowed exclusively.
        let other = unsafe { wanted.as_ref() }.index;
        if other < self.records.issued && self.records.record_at(other) == wanted {
            self.records.replace_record(other, holder);
            // SAFETY: likewise.
            unsafe { holder.as_mut() }.index = other;
        } else {
            let mut slots = self.records.spares.lock();
            let is_its_slot = |&slot: &u32| {
                (slots.handles.get(slot as usize)).is_some_and(|it| it.record == wanted)
            };
            // SAFETY: likewise, and the two differ.
            let (own, spare) = unsafe { (&mut *wanted.as_ptr(), holder.as_mut()) };
            let slot = Some(own.location.row).filter(is_its_slot);
            // A spare's next generation is kept in its slot. A record without one is retired.
            own.stamp = slot.map_or(own.stamp | RETIRED as u32, |it| {
                slots.handles[it as usize].stamp as u32 ^ Record::DEAD
            });
            let slot = slot.unwrap_or_else(|| slots.add());
            (spare.index, spare.location.row) = (NO_INDEX, slot);
            slots.handles[slot as usize] = match u64::from(spare.generation()) {
                RETIRED => slots.new_record(slot),
                _ => self.records.handle(holder, spare.stamp ^ Record::DEAD),
            };
        }
        self.records.replace_record(index, wanted);
    }

    /// # Safety
    /// The indices of `free` must be issued, dead and different, and no other dead one may be below its `scan`. That
    /// holds if the living are those of the moment at which it was copied.
    pub(crate) unsafe fn finish(self, free: &FreeIndices) {
        let records = self.records;
        (records.first_free, records.listed, records.scan) = (NO_INDEX, free.list.len(), free.scan);
        for &index in free.list.iter().rev() {
            // SAFETY: an issued index has an initialised record, and we are borrowed exclusively.
            unsafe { records.record_at(index).as_mut() }.location.row = records.first_free;
            records.first_free = index;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::TableId;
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
