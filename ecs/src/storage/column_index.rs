//! How a table finds the column of a type: an open-addressed array, keyed by the type's hash.
//!
//! Invariant: the number of slots is `mask + 1`, a power of two, and at least one slot is vacant.
#![allow(unsafe_code, reason = "a masked index needs no bounds check")]

use std::any::TypeId;
use std::ptr::NonNull;

use super::column::Column;
use crate::type_map::type_hash;

/// Sparse enough that some rotation nearly always gives each type a slot of its own.
const SLOTS_PER_COLUMN: usize = 4;

#[derive(Clone, Copy, Debug)]
struct Slot {
    id: TypeId,
    data: NonNull<u8>,
    /// The column's place in its table.
    position: usize,
}

/// The type in a slot that has no column.
enum Vacant {}

#[derive(Debug)]
pub(super) struct ColumnIndex {
    slots: Box<[Slot]>,
    mask: usize,
    /// Chooses the bits of a hash that give its first slot.
    rotation: u32,
}

impl ColumnIndex {
    pub(super) fn new(columns: &[Column]) -> Self {
        let len = (columns.len() * SLOTS_PER_COLUMN).next_power_of_two();
        let vacant = Slot {
            id: TypeId::of::<Vacant>(),
            data: NonNull::dangling(),
            position: 0,
        };
        let mut index = Self {
            slots: vec![vacant; len].into(),
            mask: len - 1,
            rotation: 0,
        };
        loop {
            index.update(columns);
            let is_home = |id| index.slots[index.home(id)].id == id;
            let perfect = columns.iter().all(|column| is_home(column.component.id));
            if perfect || index.rotation == usize::BITS - 1 {
                return index;
            }
            index.slots.fill(vacant);
            index.rotation += 1;
        }
    }

    /// Takes note of the addresses of the columns, whose types must be those given to `new`.
    pub(super) fn update(&mut self, columns: &[Column]) {
        for (position, column) in columns.iter().enumerate() {
            let id = column.component.id;
            self.slots[self.probe(id)] = Slot {
                id,
                data: column.data(),
                position,
            };
        }
    }

    /// The start of the column of that type.
    #[inline]
    pub(super) fn find(&self, id: TypeId) -> Option<NonNull<u8>> {
        // SAFETY: `home` masks its result.
        let slot = unsafe { self.slots.get_unchecked(self.home(id)) };
        if slot.id == id {
            Some(slot.data)
        } else {
            Some(self.find_displaced(id)?.data)
        }
    }

    /// The place of that type's column in the table.
    #[inline]
    pub(super) fn position(&self, id: TypeId) -> Option<usize> {
        let home = self.slots.get(self.home(id)).filter(|slot| slot.id == id);
        Some(home.or_else(|| self.find_displaced(id))?.position)
    }

    #[cold]
    #[inline]
    fn find_displaced(&self, id: TypeId) -> Option<&Slot> {
        self.slots.get(self.probe(id)).filter(|slot| slot.id == id)
    }

    #[inline]
    fn home(&self, id: TypeId) -> usize {
        type_hash(id).rotate_right(self.rotation) & self.mask
    }

    /// The slot that has `id`, or the vacant one that would get it.
    #[inline]
    fn probe(&self, id: TypeId) -> usize {
        let is_other = |slot: &Slot| slot.id != id && slot.id != TypeId::of::<Vacant>();
        let mut index = self.home(id);
        while self.slots.get(index).is_some_and(is_other) {
            index = (index + 1) & self.mask;
        }
        index
    }
}
