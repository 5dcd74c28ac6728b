//! Handles that are issued before their entity is spawned.
//!
//! A *spare* record is dead and has no index. It sits in a slot, as the next handle that it will have, so
//! reserving only lends a slot, and touches no record. The record comes to life in
//! `Records::allocate_reserved`, and the record that it displaces takes over the slot.
//!
//! Invariant: a slot is free, or lent to one holder: a lease, the command that will spawn its handle, or
//! the records' list of displaced ones. The handle of a free slot has never been issued to a user.
//!
//! A restore may revive any record, and cannot reach leases and commands. So it takes back every slot and starts
//! a new *epoch*. A loan from an earlier one is void.

use std::mem;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, PoisonError, Weak};

use super::records::NO_INDEX;
use super::{Entity, GENERATION_BITS, Page, RECORDS_PER_PAGE, Record};
use crate::bit_set::BitSet;
use crate::locks::{Mutex, MutexGuard};
use crate::retention::bytes_of;

/// The first and the most slots that are lent or returned under one lock.
const FIRST_BATCH: usize = 8;
pub(super) const MAX_BATCH: usize = 64;

/// The spare records of one world, which all threads share.
pub(crate) struct SpareRecords {
    world: u64,
    /// The number of restores. Relaxed: it changes under both the lock and `&mut World`, and is read
    /// under one of them.
    epoch: AtomicU64,
    slots: Mutex<Slots>,
}

/// The loan of a slot.
#[derive(Clone, Copy)]
pub(crate) struct Reserved {
    pub(crate) entity: Entity,
    pub(super) slot: u32,
    epoch: u64,
}

impl Reserved {
    /// Whether it may be spawned in the world of `spares`.
    #[inline]
    pub(crate) fn is_valid_in(self, spares: &SpareRecords) -> bool {
        (self.entity.world(), self.epoch) == (spares.world, spares.epoch())
    }
}

pub(super) struct Slots {
    first_stamp: u64,
    pub(super) handles: Vec<Entity>,
    free: Vec<u32>,
    lent: BitSet,
    pages: Vec<Page>,
    /// The number of records that have been taken from the pages.
    made: usize,
}

impl Slots {
    /// A dead record that has never been used, and that names `slot`.
    pub(super) fn new_record(&mut self, slot: u32) -> Entity {
        if self.made == self.pages.len() * RECORDS_PER_PAGE {
            self.pages.push(Page::new());
        }
        let record = self.pages[self.made / RECORDS_PER_PAGE].record(self.made);
        self.made += 1;
        let stamp = self.first_stamp;
        // SAFETY: nobody else has this address yet.
        unsafe { record.write(Record::dead(stamp, NO_INDEX, slot)) };
        Entity { record, stamp }
    }

    pub(super) fn bytes(&self) -> usize {
        self.made * size_of::<Record>() + bytes_of(&self.handles) + bytes_of(&self.free)
    }

    /// Adds a free slot.
    pub(super) fn add(&mut self) -> u32 {
        let slot = u32::try_from(self.handles.len()).expect("fewer than 2^32 handles are pending");
        let handle = self.new_record(slot);
        self.handles.push(handle);
        self.lent.resize(self.handles.len());
        // Room for every slot, so that giving back never allocates.
        self.free.reserve(self.handles.len() - self.free.len());
        self.free.push(slot);
        slot
    }

    /// Ends a loan. `next` must never have been issued.
    #[inline]
    pub(super) fn give_back(&mut self, slot: u32, next: Entity) {
        self.handles[slot as usize] = next;
        self.lent.set(slot as usize, false);
        self.free.push(slot);
    }

    /// What follows the handle of a slot, which may have been issued and is then refused for ever.
    fn successor(&mut self, slot: u32) -> Entity {
        let next = self.handles[slot as usize].successor();
        next.unwrap_or_else(|| self.new_record(slot))
    }
}

impl SpareRecords {
    pub(super) fn new(world: u64) -> Self {
        Self {
            world,
            epoch: AtomicU64::new(0),
            slots: Mutex::new(Slots {
                first_stamp: world << GENERATION_BITS,
                handles: Vec::new(),
                free: Vec::new(),
                lent: BitSet::new(),
                pages: Vec::new(),
                made: 0,
            }),
        }
    }

    #[inline]
    pub(crate) fn epoch(&self) -> u64 {
        self.epoch.load(Relaxed)
    }

    /// Revokes every loan. The displaced records must have been given back.
    pub(super) fn start_epoch(&self) {
        let mut slots = self.lock();
        self.epoch.fetch_add(1, Relaxed);
        if slots.free.len() < slots.handles.len() {
            let mut lent = mem::take(&mut slots.lent);
            lent.drain(|slot| {
                slots.handles[slot] = slots.successor(slot as u32);
                slots.free.push(slot as u32);
            });
            slots.lent = lent;
        }
    }

    fn lend(&self, count: usize, loans: &mut Vec<Reserved>) {
        let (mut slots, epoch) = (self.lock(), self.epoch());
        if slots.free.len() < count {
            (0..RECORDS_PER_PAGE).for_each(|_| _ = slots.add());
        }
        let Slots {
            handles,
            free,
            lent,
            ..
        } = &mut *slots;
        loans.extend(free.drain(free.len() - count..).map(|slot| {
            lent.set(slot as usize, true);
            let entity = handles[slot as usize];
            Reserved {
                entity,
                slot,
                epoch,
            }
        }));
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Slots> {
        self.slots.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The slots that one list of commands holds, for each world that it has reserved in since it was last empty.
#[derive(Default)]
pub(crate) struct Reservations(Vec<Lease>);

struct Lease {
    world: u64,
    /// Weak, because commands may outlive their world. Their handles are then never followed.
    spares: Weak<SpareRecords>,
    /// All of one epoch.
    unused: Vec<Reserved>,
    batch: usize,
    /// Whether no command of the list needs it, so that it can serve another world.
    is_idle: bool,
}

impl Lease {
    /// Calls `end` with the slots, unless a loan of `epoch` is void.
    fn end_loans(&self, epoch: u64, end: impl FnOnce(&mut Slots)) {
        if let Some(spares) = self.spares.upgrade() {
            let mut slots = spares.lock();
            if epoch == spares.epoch() {
                end(&mut slots);
            }
        }
    }

    fn give_back(&mut self) {
        if let Some(first) = self.unused.first() {
            self.end_loans(first.epoch, |slots| {
                (self.unused.iter()).for_each(|it| slots.give_back(it.slot, it.entity));
            });
        }
        self.unused.clear();
        self.batch = FIRST_BATCH;
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.give_back();
    }
}

impl Reservations {
    pub(crate) const fn new() -> Self {
        Self(Vec::new())
    }

    /// A handle that has never been issued. It must end in `allocate_reserved` or in `cancel`.
    #[inline]
    pub(crate) fn reserve(&mut self, spares: &Arc<SpareRecords>) -> Reserved {
        let lease = self.lease(spares.world, || Arc::downgrade(spares));
        loop {
            match lease.unused.pop() {
                Some(reserved) if reserved.epoch == spares.epoch() => return reserved,
                _ => lease.unused.clear(),
            }
            spares.lend(lease.batch, &mut lease.unused);
            lease.batch = MAX_BATCH.min(2 * lease.batch);
        }
    }

    /// Takes back the record of a handle whose spawn will not happen.
    pub(crate) fn cancel(&mut self, reserved: Reserved) {
        if let Some(lease) = self.0.iter().find(|it| it.world == reserved.entity.world()) {
            lease.end_loans(reserved.epoch, |slots| {
                let next = slots.successor(reserved.slot);
                slots.give_back(reserved.slot, next);
            });
        }
    }

    /// Prepares to answer for the commands of `other`, which are moving to our list.
    #[inline]
    pub(crate) fn adopt(&mut self, other: &Self) {
        for lease in &other.0 {
            self.lease(lease.world, || lease.spares.clone());
        }
    }

    /// Returns the unused records to their worlds. The list must be empty. It keeps the leases of this round for their
    /// memory, and at least one.
    #[inline]
    pub(crate) fn give_back(&mut self) {
        let mut is_first = true;
        self.0.retain_mut(|lease| {
            lease.give_back();
            let was_idle = mem::replace(&mut lease.is_idle, true);
            mem::take(&mut is_first) || !was_idle
        });
    }

    #[inline]
    fn lease(&mut self, world: u64, spares: impl FnOnce() -> Weak<SpareRecords>) -> &mut Lease {
        let known = self.0.iter().position(|lease| lease.world == world);
        let place = known.unwrap_or_else(|| self.add_lease(world, spares()));
        self.0[place].is_idle = false;
        &mut self.0[place]
    }

    /// Returns its place.
    fn add_lease(&mut self, world: u64, spares: Weak<SpareRecords>) -> usize {
        let unused = match self.0.iter().position(|lease| lease.is_idle) {
            Some(idle) => mem::take(&mut self.0.swap_remove(idle).unused),
            None => Vec::with_capacity(MAX_BATCH),
        };
        self.0.reserve_exact(1);
        self.0.push(Lease {
            world,
            spares,
            unused,
            batch: FIRST_BATCH,
            is_idle: false,
        });
        self.0.len() - 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_that_serves_many_worlds_in_turn_keeps_one_lease() {
        let worlds = Vec::from_iter((0..50).map(|world| Arc::new(SpareRecords::new(world))));
        let mut list = Reservations::new();
        for at_once in [1, 50, 1, 1] {
            for batch in worlds.chunks(at_once) {
                let reserved = Vec::from_iter(batch.iter().map(|spares| list.reserve(spares)));
                reserved.into_iter().for_each(|it| list.cancel(it));
                list.give_back();
            }
            assert_eq!(list.0.len(), at_once);
        }
        assert!(
            worlds
                .iter()
                .all(|it| it.lock().free.len() == RECORDS_PER_PAGE)
        );
    }
}
