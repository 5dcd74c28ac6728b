//! The kinds of query, and how each turns the columns of a table into references.
//!
//! Invariant: a query lists in `each_access` every column that it makes a reference to, as
//! exclusive if the reference is. A [`ReadOnlyQuery`] makes no exclusive reference.
#![allow(unsafe_code, reason = "references are made from column pointers")]

use std::ops::Range;
use std::ptr::NonNull;

use super::filter::{Condition, Matched};
use crate::access::{Access, Accesses};
use crate::storage::Table;
use crate::{Component, Entity, Or, With, Without};

/// What to fetch from each entity. This trait is sealed.
///
/// | query | matches an entity that | item | chunk |
/// |---|---|---|---|
/// | `&T` | has a `T` | `&T` | `&[T]` |
/// | `&mut T` | has a `T` | `&mut T` | `&mut [T]` |
/// | [`Entity`] | lives | `Entity` | `&[Entity]` |
/// | `Option<Q>` | lives | `Some` where `Q` matches | the same |
/// | [`With`], [`Without`], [`Or`] | passes it | `()` | `()` |
/// | a tuple of up to 12 queries | matches them all | their items | their chunks |
///
/// ```
/// use ecs::{Entity, World};
///
/// let mut world = World::new();
/// let plain = world.spawn((1_u32,));
/// let named = world.spawn((2_u32, "two"));
/// let found: Vec<_> = world.read::<(Entity, &u32, Option<&&str>)>().into_iter().collect();
/// assert_eq!(found, [(plain, &1, None), (named, &2, Some(&"two"))]);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a query",
    label = "not a query",
    note = "to fetch a component, borrow it: `&{Self}` or `&mut {Self}`",
    note = "a query is `&T`, `&mut T`, `Entity`, `Option<Q>`, a filter, or a tuple of up to 12 queries"
)]
pub trait Query: Accesses {
    /// What one entity yields.
    type Item<'w>;
    /// What a run of entities in one table yields.
    type Chunk<'w>;

    #[doc(hidden)]
    type Columns: Columns;

    /// # Safety
    /// The columns must be current and have the row, and the caller must hold this query's
    /// accesses to that row for `'w`.
    #[doc(hidden)]
    unsafe fn item<'w>(columns: Self::Columns, row: usize) -> Self::Item<'w>;

    /// # Safety
    /// As for `item`, for each of the rows.
    #[doc(hidden)]
    unsafe fn chunk<'w>(columns: Self::Columns, rows: Range<usize>) -> Self::Chunk<'w>;
}

/// A [`Query`] without `&mut`. Its views can be copied, and read by many threads at once.
/// This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a read-only query",
    label = "this needs a query without `&mut`",
    note = "to write, use `World::query` in place of `World::read`, `get_mut` in place of `get`, and `&mut view` in place of `&view`",
    note = "to read a component, borrow it: `&T`"
)]
pub trait ReadOnlyQuery: Query + ReadsOnly {}

/// Seals [`ReadOnlyQuery`], which `&mut T` must never implement.
pub trait ReadsOnly {}

/// The addresses that a query needs in one table.
#[allow(
    unreachable_pub,
    reason = "it bounds a public type, which Rust before 1.95 overlooks"
)]
pub trait Columns: Copy + Send + Sync + 'static {
    /// Columns without rows.
    const EMPTY: Self;
    /// The columns of `table`, if it matches.
    fn resolve(table: &Table) -> Option<Self>;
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
    /// The column must have the rows.
    #[inline]
    unsafe fn slice(self, rows: Range<usize>) -> NonNull<[T]> {
        // SAFETY: the caller's promise.
        NonNull::slice_from_raw_parts(unsafe { self.0.add(rows.start) }, rows.len())
    }
}

impl<T: Component> Columns for Start<T> {
    const EMPTY: Self = Self(NonNull::dangling());

    fn resolve(table: &Table) -> Option<Self> {
        table.column().map(Self)
    }
}

impl Columns for Start<Entity, true> {
    const EMPTY: Self = Self(NonNull::dangling());

    fn resolve(table: &Table) -> Option<Self> {
        Some(Self(table.entity_column()))
    }
}

/// Implements [`Query`] for `&T` or `&mut T`.
macro_rules! reference_query {
    ($borrow:ident, exclusive: $exclusive:literal $(, $mutable:tt)?) => {
        impl<T: Component> Accesses for &$($mutable)? T {
            #[inline]
            fn each_access(visit: &mut impl FnMut(Access)) {
                visit(Access::new::<T>($exclusive));
            }
        }

        impl<T: Component> Query for &$($mutable)? T {
            type Item<'w> = &'w $($mutable)? T;
            type Chunk<'w> = &'w $($mutable)? [T];
            type Columns = Start<T>;

            #[inline]
            unsafe fn item<'w>(column: Start<T>, row: usize) -> Self::Item<'w> {
                // SAFETY: the caller's promise.
                unsafe { column.0.add(row).$borrow() }
            }

            #[inline]
            unsafe fn chunk<'w>(column: Start<T>, rows: Range<usize>) -> Self::Chunk<'w> {
                // SAFETY: the caller's promise.
                unsafe { column.slice(rows).$borrow() }
            }
        }
    };
}
reference_query!(as_ref, exclusive: false);
reference_query!(as_mut, exclusive: true, mut);

impl<T: Component> ReadsOnly for &T {}
impl<T: Component> ReadOnlyQuery for &T {}

impl Accesses for Entity {}
impl ReadsOnly for Entity {}
impl ReadOnlyQuery for Entity {}

impl Query for Entity {
    type Item<'w> = Entity;
    type Chunk<'w> = &'w [Entity];
    type Columns = Start<Entity, true>;

    #[inline]
    unsafe fn item<'w>(column: Self::Columns, row: usize) -> Self::Item<'w> {
        // SAFETY: the caller's promise. No view writes a table's entities.
        unsafe { column.0.add(row).read() }
    }

    #[inline]
    unsafe fn chunk<'w>(column: Self::Columns, rows: Range<usize>) -> Self::Chunk<'w> {
        // SAFETY: as above.
        unsafe { column.slice(rows).as_ref() }
    }
}

impl<C: Columns> Columns for Option<C> {
    const EMPTY: Self = None;

    fn resolve(table: &Table) -> Option<Self> {
        Some(C::resolve(table))
    }
}

impl<Q: Accesses> Accesses for Option<Q> {
    #[inline]
    fn each_access(visit: &mut impl FnMut(Access)) {
        Q::each_access(visit);
    }
}

impl<Q: ReadOnlyQuery> ReadsOnly for Option<Q> {}
impl<Q: ReadOnlyQuery> ReadOnlyQuery for Option<Q> {}

impl<Q: Query> Query for Option<Q> {
    type Item<'w> = Option<Q::Item<'w>>;
    type Chunk<'w> = Option<Q::Chunk<'w>>;
    type Columns = Option<Q::Columns>;

    #[inline]
    unsafe fn item<'w>(columns: Self::Columns, row: usize) -> Self::Item<'w> {
        // SAFETY: the caller's promise.
        columns.map(|columns| unsafe { Q::item(columns, row) })
    }

    #[inline]
    unsafe fn chunk<'w>(columns: Self::Columns, rows: Range<usize>) -> Self::Chunk<'w> {
        // SAFETY: the caller's promise.
        columns.map(|columns| unsafe { Q::chunk(columns, rows) })
    }
}

/// Implements [`Query`] for a filter, which fetches nothing.
macro_rules! filter_query {
    ($filter:ident) => {
        impl<T> Accesses for $filter<T> {}
        impl<T> ReadsOnly for $filter<T> {}
        impl<T> ReadOnlyQuery for $filter<T> where Self: Query {}

        impl<T> Query for $filter<T>
        where
            Self: Condition,
        {
            type Item<'w> = ();
            type Chunk<'w> = ();
            type Columns = Matched<Self>;

            #[inline]
            unsafe fn item<'w>(_: Self::Columns, _: usize) -> Self::Item<'w> {}

            #[inline]
            unsafe fn chunk<'w>(_: Self::Columns, _: Range<usize>) -> Self::Chunk<'w> {}
        }
    };
}
filter_query!(With);
filter_query!(Without);
filter_query!(Or);

macro_rules! tuple_query {
    ($($part:ident $index:tt)*) => {
        impl<$($part: Columns),*> Columns for ($($part,)*) {
            const EMPTY: Self = ($($part::EMPTY,)*);

            fn resolve(_table: &Table) -> Option<Self> {
                Some(($($part::resolve(_table)?,)*))
            }
        }

        impl<$($part: ReadOnlyQuery),*> ReadsOnly for ($($part,)*) {}
        impl<$($part: ReadOnlyQuery),*> ReadOnlyQuery for ($($part,)*) {}

        #[allow(clippy::unused_unit, reason = "the empty tuple is a query")]
        impl<$($part: Query),*> Query for ($($part,)*) {
            type Item<'w> = ($($part::Item<'w>,)*);
            type Chunk<'w> = ($($part::Chunk<'w>,)*);
            type Columns = ($($part::Columns,)*);

            #[inline]
            unsafe fn item<'w>(_columns: Self::Columns, _row: usize) -> Self::Item<'w> {
                // SAFETY: the caller holds the accesses of every part.
                ($(unsafe { $part::item(_columns.$index, _row) },)*)
            }

            #[inline]
            unsafe fn chunk<'w>(_columns: Self::Columns, _rows: Range<usize>) -> Self::Chunk<'w> {
                // SAFETY: the caller holds the accesses of every part.
                ($(unsafe { $part::chunk(_columns.$index, _rows.clone()) },)*)
            }
        }
    };
}
for_each_tuple!(tuple_query);
