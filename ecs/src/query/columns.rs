//! The addresses that a query needs in one table.
//!
//! Invariant: the addresses are those of the table that they were resolved in, and are *current*
//! until the table log next names that table.
#![allow(unsafe_code, reason = "columns are raw pointers into tables")]

use std::ops::Range;
use std::ptr::NonNull;

use crate::storage::{Stamps, Table, Tick};
use crate::{Component, Entity};

/// The addresses that a query needs in one table.
///
/// # Safety
/// `resolve` must give the addresses of that table's columns, and `None` for a table that the
/// query does not admit.
#[allow(
    unreachable_pub,
    reason = "it bounds a public type, which Rust before 1.95 overlooks"
)]
pub unsafe trait Columns: Copy + Send + Sync + 'static {
    /// Columns without rows.
    const EMPTY: Self;
    /// Whether the query writes.
    const WRITES: bool = false;

    /// The columns of `table`, if it matches.
    fn resolve(table: &Table) -> Option<Self>;

    /// Whether the query writes a column that has stamps.
    fn is_tracked(self) -> bool {
        false
    }

    /// To be called before items are made for a loop over all rows.
    ///
    /// # Safety
    /// The columns must be current.
    unsafe fn note_loop(self, _now: Tick) {}

    /// To be called before an item is made for `row` alone.
    ///
    /// # Safety
    /// The columns must be current.
    #[inline]
    unsafe fn note_row(self, _row: usize, _now: Tick) {}
}

/// The start of a column of `T`, or with `ENTITIES` that of a table's entities.
#[derive(Debug)]
pub struct Start<T, const ENTITIES: bool = false>(NonNull<T>);

// SAFETY: this is only an address, and the values behind it are `Send` and `Sync`.
unsafe impl<T: Component, const ENTITIES: bool> Send for Start<T, ENTITIES> {}
// SAFETY: as for `Send`.
unsafe impl<T: Component, const ENTITIES: bool> Sync for Start<T, ENTITIES> {}

impl<T, const ENTITIES: bool> Copy for Start<T, ENTITIES> {}

impl<T, const ENTITIES: bool> Clone for Start<T, ENTITIES> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const ENTITIES: bool> Start<T, ENTITIES> {
    /// # Safety
    /// The column must have the row.
    #[inline]
    pub(super) unsafe fn cell(self, row: usize) -> NonNull<T> {
        // SAFETY: the caller's promise.
        unsafe { self.0.add(row) }
    }

    /// # Safety
    /// The column must have the rows.
    #[inline]
    pub(super) unsafe fn cells(self, rows: Range<usize>) -> NonNull<[T]> {
        // SAFETY: the caller's promise.
        NonNull::slice_from_raw_parts(unsafe { self.cell(rows.start) }, rows.len())
    }
}

// SAFETY: it is the table's column of `T`.
unsafe impl<T: Component> Columns for Start<T> {
    const EMPTY: Self = Self(NonNull::dangling());

    fn resolve(table: &Table) -> Option<Self> {
        table.column().map(Self)
    }
}

// SAFETY: it is the table's list of entities.
unsafe impl Columns for Start<Entity, true> {
    const EMPTY: Self = Self(NonNull::dangling());

    fn resolve(table: &Table) -> Option<Self> {
        Some(Self(table.entity_column()))
    }
}

/// A column of `T` that is lent as `&mut T`, so that whatever is lent counts as written.
#[derive(Debug)]
pub struct Written<T> {
    values: Start<T>,
    stamps: Option<NonNull<Stamps>>,
}

copy_for_any!(Written<T>);

// SAFETY: these are only addresses, of values and stamps that are `Send` and `Sync`.
unsafe impl<T: Component> Send for Written<T> {}
// SAFETY: as for `Send`.
unsafe impl<T: Component> Sync for Written<T> {}

impl<T> Written<T> {
    /// # Safety
    /// The column must be current for `'w`.
    #[inline]
    pub(super) unsafe fn stamps<'w>(self) -> Option<&'w Stamps> {
        // SAFETY: the caller's promise.
        self.stamps.map(|stamps| unsafe { stamps.as_ref() })
    }
}

impl<T> std::ops::Deref for Written<T> {
    type Target = Start<T>;

    #[inline]
    fn deref(&self) -> &Start<T> {
        &self.values
    }
}

// SAFETY: it is the table's column of `T`, with that column's stamps.
unsafe impl<T: Component> Columns for Written<T> {
    const EMPTY: Self = Self {
        values: Start::EMPTY,
        stamps: None,
    };
    const WRITES: bool = true;

    fn resolve(table: &Table) -> Option<Self> {
        Some(Self {
            values: Start::resolve(table)?,
            stamps: table.stamps::<T>().map(NonNull::from),
        })
    }

    fn is_tracked(self) -> bool {
        self.stamps.is_some()
    }

    unsafe fn note_loop(self, now: Tick) {
        // SAFETY: the caller's promise.
        if let Some(stamps) = unsafe { self.stamps() } {
            stamps.note_loop(now);
        }
    }

    #[inline]
    unsafe fn note_row(self, row: usize, now: Tick) {
        // SAFETY: the caller's promise.
        if let Some(stamps) = unsafe { self.stamps() } {
            stamps.note_write(row, now);
        }
    }
}

// SAFETY: it has the addresses of `C`, or none.
unsafe impl<C: Columns> Columns for Option<C> {
    const EMPTY: Self = None;
    const WRITES: bool = C::WRITES;

    fn resolve(table: &Table) -> Option<Self> {
        Some(C::resolve(table))
    }

    fn is_tracked(self) -> bool {
        self.is_some_and(C::is_tracked)
    }

    unsafe fn note_loop(self, now: Tick) {
        // SAFETY: the caller's promise.
        self.inspect(|columns| unsafe { columns.note_loop(now) });
    }

    #[inline]
    unsafe fn note_row(self, row: usize, now: Tick) {
        // SAFETY: the caller's promise.
        self.inspect(|columns| unsafe { columns.note_row(row, now) });
    }
}

macro_rules! tuple_columns {
    ($($part:ident $index:tt)*) => {
        // SAFETY: it has the addresses of its parts, and matches where they all do.
        unsafe impl<$($part: Columns),*> Columns for ($($part,)*) {
            const EMPTY: Self = ($($part::EMPTY,)*);
            const WRITES: bool = false $(|| $part::WRITES)*;

            fn resolve(_table: &Table) -> Option<Self> {
                Some(($($part::resolve(_table)?,)*))
            }

            fn is_tracked(self) -> bool {
                false $(|| self.$index.is_tracked())*
            }

            unsafe fn note_loop(self, _now: Tick) {
                // SAFETY: the caller's promise.
                $(unsafe { self.$index.note_loop(_now) };)*
            }

            #[inline]
            unsafe fn note_row(self, _row: usize, _now: Tick) {
                // SAFETY: the caller's promise.
                $(unsafe { self.$index.note_row(_row, _now) };)*
            }
        }
    };
}
for_each_tuple!(tuple_columns);
