//! Entities. A handle is a generational handle whose index is an address: that of a record, which
//! says where the entity's components are. `records` owns the records, `reserve` hands out handles
//! ahead of their spawns, `rewind` restores them, and `numbering` saves them.
//!
//! Invariant: a handle whose stamp carries a world's number points to an initialised record in
//! that world's pages, which neither move nor are freed before the world is. World numbers are
//! never repeated, so comparing the number first makes it safe to follow the pointer. A record's
//! stamp equals a handle's only while that entity lives.
#![allow(unsafe_code, reason = "a handle is a raw pointer to its record")]

mod indices;
#[cfg(feature = "serde")]
mod numbering;
mod records;
mod reserve;
mod rewind;

use std::fmt;
use std::mem::MaybeUninit;
use std::ptr::NonNull;

pub use indices::Indices;
#[cfg(feature = "serde")]
pub(crate) use numbering::{
    Subset, in_any_order, while_hashing, while_loading, while_saving, with_compact_handles,
};
pub(crate) use records::{Locator, Records};
pub(crate) use reserve::{Reservations, Reserved, SpareRecords};
pub(crate) use rewind::FreeIndices;

/// A stamp is a world number above this many bits of generation.
const GENERATION_BITS: u32 = 24;
/// The last generation. No handle gets it: a record that reaches it is never used again.
const RETIRED: u64 = (1 << GENERATION_BITS) - 1;
const RECORDS_PER_PAGE: usize = 1024;

/// A handle to an entity: the address of its record, and a stamp that tells when that went stale.
///
/// A handle is plain data, and may be stored in components or sent to other threads. Once its
/// entity is gone every lookup refuses it, for ever, unless a [`restore`](crate::World::restore) brings
/// that very entity back. Every other world always refuses it. Handles have no
/// order, and their hashes differ from run to run, because addresses do. For a number that is the
/// same in every run, see [`World::index_of`](crate::World::index_of).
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
    /// A handle that every world refuses, for a field that is filled in later.
    ///
    /// ```
    /// assert!(!ecs::World::new().contains(ecs::Entity::PLACEHOLDER));
    /// ```
    pub const PLACEHOLDER: Entity = Entity {
        record: NonNull::dangling(),
        // No world gets the last number.
        stamp: u64::MAX,
    };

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

    /// Whether any two at the same place differ. It has no branch, so it vectorises.
    #[inline]
    pub(crate) fn any_differ(a: &[Self], b: &[Self]) -> bool {
        let bits = |(a, b): (&Self, &Self)| (a.address() ^ b.address()) as u64 | a.stamp ^ b.stamp;
        a.iter().zip(b).map(bits).fold(0, |all, it| all | it) != 0
    }

    /// The number of the world that issued this handle.
    #[inline]
    fn world(self) -> u64 {
        self.stamp >> GENERATION_BITS
    }

    /// The next handle to the same record, unless its generations have run out.
    #[inline]
    fn successor(self) -> Option<Self> {
        let stamp = self.stamp + 1;
        (stamp & RETIRED != RETIRED).then_some(Self { stamp, ..self })
    }
}

impl fmt::Debug for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self == Self::PLACEHOLDER {
            return f.write_str("Entity::PLACEHOLDER");
        }
        let (world, generation) = (self.world(), self.stamp & RETIRED);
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
    /// The low half of the entity's stamp, which has all of the generation. A dead record has that
    /// of its next entity, with [`Record::DEAD`] flipped.
    stamp: u32,
    /// See [`World::index_of`](crate::World::index_of). It keys every side table of the world.
    index: u32,
    /// In a record on the free list, the row is the next free index. In a spare, it is its slot.
    location: Location,
}

impl Record {
    /// One of the stamp's bits of the world number. Flipped, it matches no handle of that world.
    const DEAD: u32 = 1 << 31;

    /// That of its entity, or of its next one.
    #[inline]
    fn generation(&self) -> u32 {
        self.stamp & RETIRED as u32
    }

    /// A dead record whose next entity gets `stamp`.
    #[inline]
    fn dead(stamp: u64, index: u32, next_free: u32) -> Self {
        Self {
            stamp: stamp as u32 ^ Self::DEAD,
            index,
            location: Location {
                table: TableId::BARE,
                row: next_free,
            },
        }
    }
}

/// The memory of [`RECORDS_PER_PAGE`] records. Not a `Box`, which would claim that no handle points
/// into it.
struct Page(NonNull<[MaybeUninit<Record>]>);

// SAFETY: a page is owned plain data.
unsafe impl Send for Page {}

impl Page {
    fn new() -> Self {
        Self(Box::leak(Box::new_uninit_slice(RECORDS_PER_PAGE)).into())
    }

    /// The address of the record at `place`, modulo the size of a page.
    #[inline]
    fn record(&self, place: usize) -> NonNull<Record> {
        // SAFETY: the remainder is inside the page.
        unsafe { self.0.cast().add(place % RECORDS_PER_PAGE) }
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        // SAFETY: the page is a leaked box, and has one owner.
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}
