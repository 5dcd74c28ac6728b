//! The query that stamps each row as it is written.
//!
//! Invariant: the stamp arrays of a current column have an entry for each of its rows and blocks.
#![allow(unsafe_code, reason = "references are made from column pointers")]

use std::fmt;
use std::ops::{Deref, DerefMut, Range};
use std::ptr::NonNull;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::columns::{Columns, Written};
use crate::access::{Access, Accesses, Has, Scope, Verdict};
use crate::storage::{FAN_OUT, Table, Tick, Ticks, raise};
use crate::{Component, Query};

/// A query like `&mut T`, for a loop that writes only some of its items.
///
/// The item derefs to the `T`, which counts as [`Changed`](crate::Changed) only once it has been
/// borrowed mutably. In a loop over `&mut T`, every value counts. A chunk of `Mut<T>` is a plain
/// slice, and all of it counts.
///
/// ```
/// use ecs::{Changed, Mut, SystemState, World};
///
/// let mut world = World::new();
/// world.spawn_batch([(1_u32,), (200,)]);
/// let mut watcher = SystemState::<Changed<u32>>::new();
/// assert_eq!(watcher.run(&mut world, |mut changed| changed.iter().count()), 2);
///
/// for mut health in world.query::<Mut<u32>>() {
///     if *health > 100 {
///         *health = 100;
///     }
/// }
/// assert_eq!(watcher.run(&mut world, |mut changed| changed.iter().count()), 1);
/// ```
pub struct Mut<'w, T> {
    value: &'w mut T,
    /// If the type is tracked, and the row is yet to be stamped.
    stamp: Option<Stamp<'w>>,
}

/// What `Ticks::set` does, without its bounds checks.
struct Stamp<'w> {
    ticks: &'w Ticks,
    row: usize,
    own: &'w AtomicU64,
    block: &'w AtomicU64,
    now: Tick,
}

impl Stamp<'_> {
    #[inline]
    fn apply(self) {
        // Relaxed: see `storage/ticks.rs`.
        self.own.store(self.now, Relaxed);
        if raise(self.block, self.now) {
            (self.ticks).raise_from(2, self.row / FAN_OUT / FAN_OUT, self.now);
        }
    }
}

impl<T> Deref for Mut<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.value
    }
}

impl<T> DerefMut for Mut<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        // Only once: the compiler does not merge atomic stores.
        if let Some(stamp) = self.stamp.take() {
            stamp.apply();
        }
        self.value
    }
}

impl<T: fmt::Debug> fmt::Debug for Mut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Mut").field(&self.value).finish()
    }
}

/// A column of `T` whose items stamp their own rows.
#[derive(Debug)]
pub struct SelfStamping<T> {
    column: Written<T>,
    /// See [`Ticks::arrays`]. They dangle unless the column is tracked.
    arrays: [NonNull<AtomicU64>; 2],
}

copy_for_any!(SelfStamping<T>);

// SAFETY: these are only addresses, of values and stamps that are `Send` and `Sync`.
unsafe impl<T: Component> Send for SelfStamping<T> {}
// SAFETY: as for `Send`.
unsafe impl<T: Component> Sync for SelfStamping<T> {}

// SAFETY: it is the table's column of `T`, with that column's stamps.
unsafe impl<T: Component> Columns for SelfStamping<T> {
    const EMPTY: Self = Self {
        column: Written::EMPTY,
        arrays: [NonNull::dangling(); 2],
    };
    const WRITES: bool = true;

    fn resolve(table: &Table) -> Option<Self> {
        Some(Self {
            column: Written::resolve(table)?,
            arrays: (table.stamps::<T>()).map_or(Self::EMPTY.arrays, |it| it.changed.arrays()),
        })
    }

    fn is_tracked(self) -> bool {
        self.column.is_tracked()
    }
}

// SAFETY: it borrows and matches what `&mut T` does.
unsafe impl<T: Component> Accesses for Mut<'_, T> {
    #[inline]
    fn each_access(scope: Option<&Scope<'_>>, visit: &mut impl FnMut(Access, Option<&Scope<'_>>)) {
        <&mut T>::each_access(scope, visit);
    }

    fn admits(has: Has<'_>) -> Verdict {
        <&mut T>::admits(has)
    }
}

impl<T: Component> Query for Mut<'_, T> {
    type Item<'w> = Mut<'w, T>;
    type Chunk<'w> = &'w mut [T];
    type Columns = SelfStamping<T>;
    type Loan<'s> = &'s ();

    #[inline]
    unsafe fn item<'w>(columns: Self::Columns, row: usize, now: Tick) -> Self::Item<'w> {
        // SAFETY: the caller's promise, and the module's invariant.
        unsafe {
            Mut {
                value: columns.column.cell(row).as_mut(),
                stamp: columns.column.stamps().map(|stamps| Stamp {
                    ticks: &stamps.changed,
                    row,
                    own: columns.arrays[0].add(row).as_ref(),
                    block: columns.arrays[1].add(row / FAN_OUT).as_ref(),
                    now,
                }),
            }
        }
    }

    #[inline]
    unsafe fn chunk<'w>(columns: Self::Columns, rows: Range<usize>, now: Tick) -> Self::Chunk<'w> {
        // SAFETY: the caller's promise.
        unsafe {
            if let Some(stamps) = columns.column.stamps() {
                stamps.note_writes(rows.clone(), now);
            }
            columns.column.cells(rows).as_mut()
        }
    }
}
