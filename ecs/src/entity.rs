//! Entities, and the records whose addresses they are.
//!
//! Invariant: a handle whose stamp carries a world's number points into that world's pages, which
//! neither move nor are freed before the world is. World numbers are never repeated, so comparing
//! the number first makes it safe to follow the pointer. A record's stamp equals a handle's only
//! while that entity lives. Records are written only through `&mut Records`.
#![allow(unsafe_code, reason = "a handle is a raw pointer to its record")]

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU64, Ordering};

/// A stamp is a world number above this many bits of generation.
const GENERATION_BITS: u32 = 24;
/// The last generation. No handle gets it: a record that reaches it is never used again.
const RETIRED: u64 = (1 << GENERATION_BITS) - 1;
const WORLD_NUMBERS: u64 = 1 << (u64::BITS - GENERATION_BITS);
const RECORDS_PER_PAGE: usize = 1024;

/// A handle to an entity: the address of its record, and a stamp that tells when that went stale.
///
/// A handle is plain data, and may be stored in components or sent to other threads. Once its
/// entity is gone every lookup refuses it, for ever, and so does every other world. Handles have no
/// order, and their hashes differ from run to run, because addresses do.
///
/// ```
/// let mut world = ecs::World::new();
/// let old = world.spawn(());
/// world.despawn(old)?;
/// let new = world.spawn(());
/// assert_ne!(old, new);
/// assert!(!world.contains(old));
/// # Ok::<(), ecs::NoSuchEntity>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Entity {
    record: NonNull<Record>,
    stamp: u64,
}

// SAFETY: the pointer is followed only under a borrow of the `Records` that own it.
unsafe impl Send for Entity {}
// SAFETY: as for `Send`.
unsafe impl Sync for Entity {}

impl Entity {
    /// The address of the entity's record. It is fixed for the entity's life, and may pass to
    /// another entity afterwards.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// let (a, b) = (world.spawn(()), world.spawn(()));
    /// assert_ne!(a.address(), b.address());
    /// ```
    #[inline]
    #[must_use]
    pub fn address(self) -> usize {
        self.record.addr().get()
    }
}

impl fmt::Debug for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (world, generation) = (self.stamp >> GENERATION_BITS, self.stamp & RETIRED);
        write!(
            f,
            "Entity({:p}, world {world}, generation {generation})",
            self.record
        )
    }
}

/// A table's place in the order of creation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct TableId(pub(crate) u32);

impl TableId {
    /// The table of the entities that have no component.
    pub(crate) const BARE: Self = Self(0);

    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// Where an entity's components are.
#[derive(Clone, Copy)]
pub(crate) struct Location {
    pub(crate) table: TableId,
    pub(crate) row: u32,
}

#[derive(Clone, Copy)]
struct Record {
    /// The low half of the stamp, which has all of the generation. The rest is the world's number.
    stamp: u32,
    location: Location,
}

impl Record {
    /// The stamp of this record's entity, given the number of the world that it is in.
    #[inline]
    fn whole_stamp(&self, world: u64) -> u64 {
        world << GENERATION_BITS | u64::from(self.stamp)
    }
}

/// All records of one world.
pub(crate) struct Records {
    world: u64,
    live: usize,
    free: Vec<NonNull<Record>>,
    pages: Vec<NonNull<[Record]>>,
    /// Each page's place in `pages`, by its address.
    page_numbers: BTreeMap<usize, usize>,
}

// SAFETY: the pages are owned plain data, written only through `&mut self`.
unsafe impl Send for Records {}
// SAFETY: as for `Send`.
unsafe impl Sync for Records {}

impl Records {
    pub(crate) fn new() -> Self {
        static NEXT_WORLD: AtomicU64 = AtomicU64::new(0);
        let world = take_world_number(&NEXT_WORLD).expect("a process can create only 2^40 worlds");
        Self {
            world,
            live: 0,
            free: Vec::new(),
            pages: Vec::new(),
            page_numbers: BTreeMap::new(),
        }
    }

    #[inline]
    pub(crate) fn live(&self) -> usize {
        self.live
    }

    #[inline]
    pub(crate) fn locator(&self) -> Locator<'_> {
        Locator {
            world: self.world,
            records: PhantomData,
        }
    }

    pub(crate) fn reserve(&mut self, additional: usize) {
        let known = self.pages.len();
        for _ in 0..additional
            .saturating_sub(self.free.len())
            .div_ceil(RECORDS_PER_PAGE)
        {
            let location = Location {
                table: TableId::BARE,
                row: 0,
            };
            let blank = Record {
                stamp: (self.world << GENERATION_BITS) as u32,
                location,
            };
            let page = NonNull::from(Box::leak(vec![blank; RECORDS_PER_PAGE].into_boxed_slice()));
            self.page_numbers
                .insert(page.addr().get(), self.pages.len());
            self.pages.push(page);
        }
        let records = self.pages[known..].iter().flat_map(|page| {
            // SAFETY: every index is inside the page.
            (0..page.len()).map(|index| unsafe { page.cast::<Record>().add(index) })
        });
        // Under the others, so that reserving does not change which record a spawn gets.
        let older = self.free.len();
        self.free.extend(records.rev());
        self.free.rotate_left(older);
    }

    #[inline]
    pub(crate) fn allocate(&mut self, location: Location) -> Entity {
        let mut pointer = loop {
            match self.free.pop() {
                Some(pointer) => break pointer,
                None => self.reserve(1),
            }
        };
        // SAFETY: the free list points into our pages, and we are borrowed exclusively.
        let record = unsafe { pointer.as_mut() };
        record.location = location;
        self.live += 1;
        Entity {
            record: pointer,
            stamp: record.whole_stamp(self.world),
        }
    }

    /// # Safety
    /// `entity` must be alive in these records.
    #[inline]
    pub(crate) unsafe fn relocate(&mut self, mut entity: Entity, location: Location) {
        // SAFETY: the record is ours, and we are borrowed exclusively.
        unsafe { entity.record.as_mut() }.location = location;
    }

    /// # Safety
    /// `entity` must be alive in these records.
    #[inline]
    pub(crate) unsafe fn release(&mut self, mut entity: Entity) {
        let stamp = entity.stamp + 1;
        // SAFETY: the record is ours, and we are borrowed exclusively.
        unsafe { entity.record.as_mut() }.stamp = stamp as u32;
        self.live -= 1;
        if stamp & RETIRED != RETIRED {
            self.free.push(entity.record);
        }
    }

    /// Appends `entities` to `list` by page and slot: an order that depends neither on their tables
    /// nor on the allocator. `marks` is scratch, with a bit for each record.
    ///
    /// # Safety
    /// The entities must be alive in these records.
    pub(crate) unsafe fn list_in_order(
        &self,
        entities: impl Iterator<Item = Entity>,
        marks: &mut Vec<u64>,
        list: &mut Vec<Entity>,
    ) {
        const BITS: usize = u64::BITS as usize;
        marks.clear();
        marks.resize(self.pages.len() * RECORDS_PER_PAGE / BITS, 0);
        // Neighbours in a table often share a page, so the last one found is tried first.
        let (mut addresses, mut page) = (0..0, 0);
        entities.map(Entity::address).for_each(|address| {
            if !addresses.contains(&address) {
                let found = self.page_numbers.range(..=address).next_back();
                let (&start, &number) = found.expect("a record is in a page");
                (addresses, page) = (
                    start..start + RECORDS_PER_PAGE * size_of::<Record>(),
                    number,
                );
            }
            let place = page * RECORDS_PER_PAGE + (address - addresses.start) / size_of::<Record>();
            marks[place / BITS] |= 1 << (place % BITS);
        });
        for (index, mut word) in marks.iter().copied().enumerate() {
            while word != 0 {
                let place = index * BITS + word.trailing_zeros() as usize;
                word &= word - 1;
                let page = self.pages[place / RECORDS_PER_PAGE].cast::<Record>();
                // SAFETY: the slot is inside the page, and the records are borrowed. It was marked,
                // so its stamp is that of a live entity.
                list.push(unsafe {
                    let record = page.add(place % RECORDS_PER_PAGE);
                    Entity {
                        record,
                        stamp: record.as_ref().whole_stamp(self.world),
                    }
                });
            }
        }
    }
}

impl Drop for Records {
    fn drop(&mut self) {
        for page in &self.pages {
            // SAFETY: the page is a leaked box, and is listed once.
            drop(unsafe { Box::from_raw(page.as_ptr()) });
        }
    }
}

fn take_world_number(next: &AtomicU64) -> Option<u64> {
    // Relaxed: the numbers need only be distinct. Counting to 2^64 would take centuries.
    Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&number| number < WORLD_NUMBERS)
}

/// A shared borrow of [`Records`] that fits in a register.
#[derive(Clone, Copy)]
pub(crate) struct Locator<'w> {
    world: u64,
    records: PhantomData<&'w Records>,
}

impl Locator<'_> {
    /// Where `entity` is, if it is alive in these records.
    #[inline]
    pub(crate) fn locate(self, entity: Entity) -> Option<Location> {
        if entity.stamp >> GENERATION_BITS != self.world {
            return None;
        }
        // SAFETY: the handle carries our world's number, and the records are borrowed.
        let record = unsafe { entity.record.as_ref() };
        (record.stamp == entity.stamp as u32).then_some(record.location)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_whose_generations_ran_out_is_never_used_again() {
        let location = Location {
            table: TableId::BARE,
            row: 0,
        };
        let mut records = Records::new();
        let first = records.allocate(location);
        let mut last = Entity {
            stamp: first.stamp + RETIRED - 1,
            ..first
        };
        // SAFETY: the record is ours, and with this stamp `last` is its live entity.
        unsafe {
            last.record.as_mut().stamp = last.stamp as u32;
            records.release(last);
        }
        for _ in 0..2 * RECORDS_PER_PAGE {
            assert_ne!(records.allocate(location).address(), first.address());
        }
        assert!(records.locator().locate(first).is_none());
        assert!(records.locator().locate(last).is_none());
    }

    #[test]
    fn world_numbers_run_out_instead_of_repeating() {
        let next = AtomicU64::new(WORLD_NUMBERS - 1);
        assert_eq!(take_world_number(&next), Some(WORLD_NUMBERS - 1));
        assert_eq!(take_world_number(&next), None);
        assert_eq!(take_world_number(&next), None);
    }
}
