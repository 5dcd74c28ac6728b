//! The records of one world, and the dense indices that number its entities.
//!
//! Invariant: each index below `issued` has one initialised record, which knows that index. It is
//! alive, or on the free list, or else dead and not below `scan`. Records are written only through `&mut Records`.
//!
//! A spawn takes the index that was freed last, or else the lowest that is not in use. A snapshot must copy the
//! free list, so the list is forgotten when it outgrows the living.
//!
//! Which index a spawn gets depends only on the spawns and despawns before it. Which *record* it
//! gets may depend on timing, if its handle was reserved, so the living are never ordered by address.

use std::hash::{BuildHasher, RandomState};
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::reserve::MAX_BATCH;
use super::{
    Entity, GENERATION_BITS, Location, Page, RECORDS_PER_PAGE, RETIRED, Record, Reserved,
    SpareRecords,
};
use crate::locks::OnceLock;
use crate::retention::bytes_of;

/// All numbers but the last, which is that of [`Entity::PLACEHOLDER`].
const WORLD_NUMBERS: u64 = (1 << (u64::BITS - GENERATION_BITS)) - 1;
/// The end of the free list.
pub(super) const NO_INDEX: u32 = u32::MAX;
/// The free list holds at most this many indices, and two for each live entity. **What a save's later spawns get
/// depends on it.**
const FREE_LIST_BASE: usize = 256;

/// All records of one world.
pub(crate) struct Records {
    world: u64,
    live: usize,
    /// The number of indices that have ever been in use.
    pub(super) issued: u32,
    /// The index that was freed last. The list goes on through the dead records.
    pub(super) first_free: u32,
    /// The length of that list.
    pub(super) listed: usize,
    /// Where the search for a dead index goes on, once the list is empty.
    pub(super) scan: u32,
    /// An index starts out with the record at that place in these pages.
    pages: Vec<Page>,
    /// By index, the record that has taken over from that one. Empty until a handle is reserved.
    replacements: Vec<Option<NonNull<Record>>>,
    /// By index, the least generation that its live entity's successor may have. Empty until a
    /// restore. See `rewind`.
    pub(super) ceilings: Vec<u32>,
    pub(super) spares: Arc<SpareRecords>,
    /// Spare records that have yet to take over their slots, which is done in batches.
    displaced: Vec<(u32, Entity)>,
}

// SAFETY: the records are owned plain data, written only through `&mut self`.
unsafe impl Send for Records {}
// SAFETY: as for `Send`.
unsafe impl Sync for Records {}

impl Records {
    /// The most indices that can be in use. Whole pages of them stay below [`NO_INDEX`].
    pub(crate) const MAX_INDICES: usize = NO_INDEX as usize - (RECORDS_PER_PAGE - 1);

    pub(crate) fn new() -> Self {
        static WORLDS: AtomicU64 = AtomicU64::new(0);
        // A hot-reloaded library has its own copy of these statics. From a random start, its
        // numbers are all but sure to differ from ours.
        static START: OnceLock<u64> = OnceLock::new();
        let start =
            START.get_or_init(|| RandomState::new().hash_one(&raw const WORLDS) % WORLD_NUMBERS);
        let world =
            take_world_number(&WORLDS, *start).expect("a process can create only 2^40 - 1 worlds");
        Self {
            world,
            live: 0,
            issued: 0,
            first_free: NO_INDEX,
            listed: 0,
            scan: 0,
            pages: Vec::new(),
            replacements: Vec::new(),
            ceilings: Vec::new(),
            spares: Arc::new(SpareRecords::new(world)),
            displaced: Vec::new(),
        }
    }

    #[inline]
    pub(crate) fn world_number(&self) -> u64 {
        self.world
    }

    #[inline]
    pub(crate) fn live(&self) -> usize {
        self.live
    }

    /// Every index is below this.
    pub(crate) fn index_bound(&self) -> usize {
        self.issued as usize
    }

    /// The memory of the records, spare ones included, and of the tables that find them.
    pub(crate) fn bytes(&self) -> usize {
        let pages = self.pages.len() * RECORDS_PER_PAGE * size_of::<Record>();
        pages + bytes_of(&self.replacements) + bytes_of(&self.ceilings) + self.spares.lock().bytes()
    }

    pub(crate) fn spares(&self) -> &Arc<SpareRecords> {
        &self.spares
    }

    /// Whether `entity` was issued by this world, whatever has become of it.
    #[inline]
    pub(crate) fn issued(&self, entity: Entity) -> bool {
        entity.world() == self.world
    }

    #[inline]
    pub(crate) fn locator(&self) -> Locator<'_> {
        Locator {
            world: self.world,
            records: PhantomData,
        }
    }

    /// The live entity that has `index`.
    #[inline]
    pub(crate) fn entity_at(&self, index: u32) -> Option<Entity> {
        let record = (index < self.issued).then(|| self.record_at(index))?;
        // SAFETY: an issued index has an initialised record, and the records are borrowed.
        let stamp = unsafe { record.as_ref() }.stamp;
        let is_alive = (stamp ^ self.first_stamp() as u32) & Record::DEAD == 0;
        is_alive.then(|| self.handle(record, stamp))
    }

    /// How many more live entities there is room for.
    #[inline]
    pub(crate) fn room(&self) -> usize {
        self.pages.len() * RECORDS_PER_PAGE - self.live
    }

    /// Makes room for `additional` more live entities.
    pub(crate) fn reserve(&mut self, additional: usize) {
        let needed = self.live.saturating_add(additional);
        assert!(
            needed <= Self::MAX_INDICES,
            "capacity overflow: a world cannot hold {additional} more entities"
        );
        while self.room() < additional {
            self.pages.push(Page::new());
        }
    }

    /// Makes an entity at `location`, or panics without a change.
    #[inline]
    pub(crate) fn allocate(&mut self, location: Location) -> Entity {
        let (entity, index) = self.take_index();
        // SAFETY: the record is ours and dead.
        unsafe { self.bring_to_life(entity, index, location) };
        entity
    }

    /// As `allocate`, for rows of one table from `first` on: one for each of `entities`, which get the handles. It does not
    /// unwind if room has been reserved for them.
    pub(crate) fn allocate_rows(&mut self, first: Location, entities: &mut [MaybeUninit<Entity>]) {
        let at = |place: usize| Location {
            row: first.row + place as u32,
            ..first
        };
        self.reserve(entities.len());
        let mut done = entities.len().min(self.issued as usize - self.live);
        for (place, entity) in entities[..done].iter_mut().enumerate() {
            entity.write(self.allocate(at(place)));
        }
        // No dead index is left, so the rest get new records, a page at a time.
        let stamp = self.first_stamp();
        while done < entities.len() {
            let index = self.issued as usize;
            let count = (entities.len() - done).min(RECORDS_PER_PAGE - index % RECORDS_PER_PAGE);
            let start = self.pages[index / RECORDS_PER_PAGE].record(index);
            for (step, entity) in entities[done..done + count].iter_mut().enumerate() {
                let (index, location) = ((index + step) as u32, at(done + step));
                // SAFETY: the record is inside the page, no handle leads to it yet, and we are borrowed exclusively.
                unsafe {
                    let record = start.add(step);
                    record.write(Record {
                        stamp: stamp as u32,
                        index,
                        location,
                    });
                    entity.write(Entity { record, stamp });
                }
            }
            self.issued += count as u32;
            self.live += count;
            done += count;
        }
    }

    /// As `allocate`, for a handle that was reserved. It gets the index that `allocate` would have
    /// used, whose former record becomes a spare.
    ///
    /// # Safety
    /// `reserved` must be a loan of our spares that is not void, and be neither allocated nor given back.
    pub(crate) unsafe fn allocate_reserved(&mut self, reserved: Reserved, location: Location) {
        let Reserved { entity, slot, .. } = reserved;
        debug_assert!(self.issued(entity) && self.locator().locate(entity).is_none());
        let (displaced, index) = self.take_index();
        self.replace_record(index, entity.record);
        // SAFETY: both records are ours and dead, and we are borrowed exclusively.
        unsafe {
            (displaced.record).write(Record::dead(displaced.stamp, NO_INDEX, slot));
            self.bring_to_life(entity, index, location);
        }
        self.displaced
            .reserve_exact(MAX_BATCH - self.displaced.len());
        self.displaced.push((slot, displaced));
        if self.displaced.len() == MAX_BATCH {
            self.give_back_displaced();
        }
    }

    pub(super) fn give_back_displaced(&mut self) {
        let mut slots = self.spares.lock();
        (self.displaced.drain(..)).for_each(|(slot, next)| slots.give_back(slot, next));
    }

    /// # Safety
    /// `entity` must be alive in these records.
    #[inline]
    pub(crate) unsafe fn relocate(&mut self, mut entity: Entity, location: Location) {
        debug_assert!(self.locator().locate(entity).is_some());
        // SAFETY: the record is ours, and we are borrowed exclusively.
        unsafe { entity.record.as_mut() }.location = location;
    }

    /// # Safety
    /// `entity` must be alive in these records.
    #[inline]
    pub(crate) unsafe fn release(&mut self, entity: Entity) {
        // SAFETY: the caller's promise.
        self.first_free = unsafe { self.mark_dead(entity, self.first_free) };
        self.listed += 1;
        if self.listed > FREE_LIST_BASE + 2 * self.live {
            (self.first_free, self.listed, self.scan) = (NO_INDEX, 0, 0);
        }
    }

    /// Moves the entity's record on to a generation that was never issued, and returns its index.
    ///
    /// # Safety
    /// `entity` must be alive in these records.
    #[inline]
    pub(super) unsafe fn mark_dead(&mut self, mut entity: Entity, next_free: u32) -> u32 {
        debug_assert!(self.locator().locate(entity).is_some());
        // SAFETY: the record is ours, and we are borrowed exclusively.
        let record = unsafe { entity.record.as_mut() };
        let mut stamp = entity.stamp + 1;
        if let Some(ceiling) = self.ceilings.get_mut(record.index as usize) {
            stamp = stamp.max(entity.stamp & !RETIRED | u64::from(std::mem::take(ceiling)));
        }
        *record = Record::dead(stamp, record.index, next_free);
        self.live -= 1;
        record.index
    }

    /// Gives a dead index another record, and returns its first handle. The index itself stays in use, because
    /// the generation of its record may have depended on timing.
    #[cold]
    fn retire_record_of(&mut self, index: u32) -> Entity {
        let entity = self.spares.lock().new_record(NO_INDEX);
        self.replace_record(index, entity.record);
        entity
    }

    pub(super) fn replace_record(&mut self, index: u32, record: NonNull<Record>) {
        let index = index as usize;
        if self.replacements.len() <= index {
            self.replacements.resize(index + 1, None);
        }
        self.replacements[index] = Some(record);
    }

    /// The next index, and the next handle to its record. The caller must write that record.
    #[inline]
    fn take_index(&mut self) -> (Entity, u32) {
        if self.live == self.issued as usize {
            let index = self.issued;
            let page = match self.pages.get(index as usize / RECORDS_PER_PAGE) {
                Some(page) => page,
                None => self.add_page(),
            };
            let record = page.record(index as usize);
            self.issued += 1;
            let stamp = self.first_stamp();
            return (Entity { record, stamp }, index);
        }
        let mut index = self.first_free;
        let is_listed = index != NO_INDEX;
        if !is_listed {
            index = self.scan;
            while self.entity_at(index).is_some() {
                index += 1;
            }
            debug_assert!(index < self.issued);
            self.scan = index + 1;
        }
        let record = self.record_at(index);
        // SAFETY: some issued index is dead, so by the module's invariant this one is. It has an initialised record.
        let dead = unsafe { record.read() };
        if is_listed {
            self.first_free = dead.location.row;
            self.listed -= 1;
        }
        if u64::from(dead.generation()) == RETIRED {
            return (self.retire_record_of(index), index);
        }
        (self.handle(record, dead.stamp ^ Record::DEAD), index)
    }

    #[cold]
    fn add_page(&mut self) -> &Page {
        self.reserve(1);
        self.pages.last().expect("there is room for an entity")
    }

    /// # Safety
    /// The handle must point to a record of ours that is not alive.
    #[inline]
    pub(super) unsafe fn bring_to_life(&mut self, entity: Entity, index: u32, location: Location) {
        let record = Record {
            stamp: entity.stamp as u32,
            index,
            location,
        };
        // SAFETY: the caller's promise, and we are borrowed exclusively.
        unsafe { entity.record.write(record) };
        self.live += 1;
    }

    #[inline]
    pub(super) fn record_at(&self, index: u32) -> NonNull<Record> {
        let index = index as usize;
        match self.replacements.get(index) {
            Some(&Some(record)) => record,
            _ => self.pages[index / RECORDS_PER_PAGE].record(index),
        }
    }

    #[inline]
    fn first_stamp(&self) -> u64 {
        self.world << GENERATION_BITS
    }

    #[inline]
    pub(super) fn handle(&self, record: NonNull<Record>, low_half: u32) -> Entity {
        let stamp = self.first_stamp() | u64::from(low_half);
        Entity { record, stamp }
    }
}

fn take_world_number(taken: &AtomicU64, start: u64) -> Option<u64> {
    // Relaxed: the numbers need only be distinct. Counting to 2^64 would take centuries.
    let count = taken.fetch_add(1, Ordering::Relaxed);
    (count < WORLD_NUMBERS).then(|| (start + count) % WORLD_NUMBERS)
}

/// A shared borrow of [`Records`] that fits in a register.
#[derive(Clone, Copy)]
pub(crate) struct Locator<'w> {
    world: u64,
    records: PhantomData<&'w Records>,
}

impl<'w> Locator<'w> {
    /// Where `entity` is, if it is alive in these records.
    #[inline]
    pub(crate) fn locate(self, entity: Entity) -> Option<Location> {
        self.record(entity).map(|record| record.location)
    }

    /// The index of `entity`, if it is alive in these records.
    #[inline]
    pub(crate) fn index_of(self, entity: Entity) -> Option<u32> {
        self.record(entity).map(|record| record.index)
    }

    #[inline]
    fn record(self, entity: Entity) -> Option<&'w Record> {
        if entity.world() != self.world {
            return None;
        }
        // SAFETY: the handle carries our world's number, and the records are borrowed.
        let record = unsafe { entity.record.as_ref() };
        (record.stamp == entity.stamp as u32).then_some(record)
    }
}

#[cfg(test)]
mod tests {
    use super::super::TableId;
    use super::*;

    const LOCATION: Location = Location {
        table: TableId::BARE,
        row: 0,
    };

    #[test]
    fn a_record_whose_generations_ran_out_is_never_used_again_but_its_index_is() {
        let mut records = Records::new();
        let first = records.allocate(LOCATION);
        let mut last = Entity {
            stamp: first.stamp + RETIRED - 1,
            ..first
        };
        // SAFETY: the record is ours, and with this stamp `last` is its live entity.
        unsafe {
            last.record.as_mut().stamp = last.stamp as u32;
            records.release(last);
        }
        for index in 0..2 * RECORDS_PER_PAGE as u32 {
            let entity = records.allocate(LOCATION);
            assert_ne!(entity.address(), first.address());
            assert_eq!(records.entity_at(index), Some(entity));
        }
        assert!(records.locator().locate(first).is_none());
        assert!(records.locator().locate(last).is_none());
    }

    #[test]
    fn a_free_record_refuses_the_handle_of_its_next_entity() {
        let mut records = Records::new();
        let first = records.allocate(LOCATION);
        // SAFETY: it is alive.
        unsafe { records.release(first) };
        let next = first.successor().unwrap();
        assert!(records.locator().locate(next).is_none());
        assert_eq!(records.allocate(LOCATION), next);
    }

    #[test]
    fn world_numbers_wrap_past_the_placeholder_and_run_out_instead_of_repeating() {
        let taken = AtomicU64::new(1);
        assert_eq!(take_world_number(&taken, WORLD_NUMBERS - 1), Some(0));
        assert_eq!(Entity::PLACEHOLDER.world(), WORLD_NUMBERS);
        let taken = AtomicU64::new(WORLD_NUMBERS - 1);
        assert_eq!(take_world_number(&taken, 7), Some(6));
        assert_eq!(take_world_number(&taken, 7), None);
        assert_eq!(take_world_number(&taken, 7), None);
    }
}
