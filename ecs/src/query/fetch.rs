//! The kinds of query, and how each turns the columns of a table into references.
//!
//! Invariant: a query lists in `each_access` every column that it makes a reference to, as
//! exclusive if the reference is. A [`ReadOnlyQuery`] makes no exclusive reference.
#![allow(unsafe_code, reason = "references are made from column pointers")]

use std::any::{TypeId, type_name};
use std::ops::Range;

use super::columns::{Columns, Start, Written};
use crate::access::{Access, Accesses, Has, Scope, Scoped, Verdict};
use crate::storage::Tick;
use crate::{Component, Entity, misuse};

/// What to fetch from each entity. This trait is sealed.
///
/// | query | matches an entity that | item | chunk |
/// |---|---|---|---|
/// | `&T` | has a `T` | `&T` | `&[T]` |
/// | `&mut T` | has a `T` | `&mut T` | `&mut [T]` |
/// | [`Mut<T>`](crate::Mut) | has a `T` | `Mut<T>` | `&mut [T]` |
/// | [`Entity`] | lives | `Entity` | `&[Entity]` |
/// | `Option<Q>` | lives | `Some` where `Q` matches | the same |
/// | a [`Filter`](crate::Filter) | passes it | `()` | `()` |
/// | a tuple of up to 12 queries | matches them all | their items | their chunks |
/// | a struct with `#[derive(Query)]` | matches all its fields | the struct | a tuple of their chunks |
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
    note = "only the component itself is borrowed, as in `(Entity, &Position, Option<&mut Velocity>)`",
    note = "a query is `&T`, `&mut T`, `Mut<T>`, `Entity`, `Option<Q>`, a filter, or a tuple of up to 12 queries",
    note = "`Added<T>`, `Changed<T>` and `Removed<T>` are not filters but parameters: write `Changed<Health, (&Health, &mut Bar)>` in place of the view"
)]
pub trait Query: Accesses {
    /// What one entity yields.
    type Item<'w>: Send;
    /// What a run of entities in one table yields.
    type Chunk<'w>;

    #[doc(hidden)]
    type Columns: Columns;

    /// Lives for just `'s` if the query writes. Items that are lent from a borrow `'s` may live as long as this does.
    #[doc(hidden)]
    type Loan<'s>: 's;

    /// # Safety
    /// The columns must be current and have the row, and the caller must hold this query's
    /// accesses to that row for `'w`.
    #[doc(hidden)]
    unsafe fn item<'w>(columns: Self::Columns, row: usize, now: Tick) -> Self::Item<'w>;

    /// # Safety
    /// As for `item`, for each of the rows.
    #[doc(hidden)]
    unsafe fn chunk<'w>(columns: Self::Columns, rows: Range<usize>, now: Tick) -> Self::Chunk<'w>;
}

/// A [`Query`] without `&mut`. Its views can be copied, and read by many threads at once.
/// This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a read-only query",
    label = "this needs a query without `&mut`",
    note = "to write, use `World::query` in place of `World::read`, `get_mut` in place of `get`, and `&mut view` in place of `&view`",
    note = "only the component itself is borrowed, as in `(Entity, &Position, Option<&Velocity>)`"
)]
pub trait ReadOnlyQuery: Query + ReadsOnly {}

/// Seals [`ReadOnlyQuery`], which `&mut T` must never implement.
///
/// # Safety
/// The query must make no exclusive reference.
pub unsafe trait ReadsOnly {}

/// Implements [`Query`] for `&T` or `&mut T`.
macro_rules! reference_query {
    ($columns:ident, $borrow:ident, $loan:lifetime, exclusive: $exclusive:literal $(, $mutable:tt)?) => {
        // SAFETY: it borrows the `T` of the entities that have one.
        unsafe impl<T: Component> Accesses for &$($mutable)? T {
            #[inline]
            fn each_access(
                scope: Option<&Scope<'_>>,
                visit: &mut impl FnMut(Access, Option<&Scope<'_>>),
            ) {
                visit(Access::component::<T>($exclusive), scope);
            }

            fn admits(has: Has<'_>) -> Verdict {
                misuse::check_component::<T>();
                has(TypeId::of::<T>(), type_name::<T>())
            }
        }

        impl<T: Component> Query for &$($mutable)? T {
            type Item<'w> = &'w $($mutable)? T;
            type Chunk<'w> = &'w $($mutable)? [T];
            type Columns = $columns<T>;
            type Loan<'s> = &$loan ();

            #[inline]
            unsafe fn item<'w>(column: $columns<T>, row: usize, _: Tick) -> Self::Item<'w> {
                // SAFETY: the caller's promise.
                unsafe { column.cell(row).$borrow() }
            }

            #[inline]
            unsafe fn chunk<'w>(column: $columns<T>, rows: Range<usize>, _: Tick) -> Self::Chunk<'w> {
                // SAFETY: the caller's promise.
                unsafe { column.cells(rows).$borrow() }
            }
        }
    };
}
reference_query!(Start, as_ref, 'static, exclusive: false);
reference_query!(Written, as_mut, 's, exclusive: true, mut);

// SAFETY: its references are shared.
unsafe impl<T: Component> ReadsOnly for &T {}
impl<T: Component> ReadOnlyQuery for &T {}

// SAFETY: it borrows only a table's entities, which no view writes.
unsafe impl Accesses for Entity {}
// SAFETY: as above.
unsafe impl ReadsOnly for Entity {}
impl ReadOnlyQuery for Entity {}

impl Query for Entity {
    type Item<'w> = Entity;
    type Chunk<'w> = &'w [Entity];
    type Columns = Start<Entity, true>;
    type Loan<'s> = ();

    #[inline]
    unsafe fn item<'w>(column: Self::Columns, row: usize, _: Tick) -> Self::Item<'w> {
        // SAFETY: the caller's promise. No view writes a table's entities.
        unsafe { column.cell(row).read() }
    }

    #[inline]
    unsafe fn chunk<'w>(column: Self::Columns, rows: Range<usize>, _: Tick) -> Self::Chunk<'w> {
        // SAFETY: as above.
        unsafe { column.cells(rows).as_ref() }
    }
}

// SAFETY: it matches every entity, and borrows from those that `Q` matches.
unsafe impl<Q: Accesses> Accesses for Option<Q> {
    #[inline]
    fn each_access(scope: Option<&Scope<'_>>, visit: &mut impl FnMut(Access, Option<&Scope<'_>>)) {
        Scoped::<Q>::each_access(scope, visit);
    }

    fn admits(has: Has<'_>) -> Verdict {
        Q::admits(has).or(Verdict::Yes)
    }
}

// SAFETY: it makes only the references of `Q`.
unsafe impl<Q: ReadOnlyQuery> ReadsOnly for Option<Q> {}
impl<Q: ReadOnlyQuery> ReadOnlyQuery for Option<Q> {}

impl<Q: Query> Query for Option<Q> {
    type Item<'w> = Option<Q::Item<'w>>;
    type Chunk<'w> = Option<Q::Chunk<'w>>;
    type Columns = Option<Q::Columns>;
    type Loan<'s> = Q::Loan<'s>;

    #[inline]
    unsafe fn item<'w>(columns: Self::Columns, row: usize, now: Tick) -> Self::Item<'w> {
        // SAFETY: the caller's promise.
        columns.map(|columns| unsafe { Q::item(columns, row, now) })
    }

    #[inline]
    unsafe fn chunk<'w>(columns: Self::Columns, rows: Range<usize>, now: Tick) -> Self::Chunk<'w> {
        // SAFETY: the caller's promise.
        columns.map(|columns| unsafe { Q::chunk(columns, rows, now) })
    }
}

macro_rules! tuple_query {
    ($($part:ident $index:tt)*) => {
        // SAFETY: it makes only the references of its parts.
        unsafe impl<$($part: ReadOnlyQuery),*> ReadsOnly for ($($part,)*) {}
        impl<$($part: ReadOnlyQuery),*> ReadOnlyQuery for ($($part,)*) {}

        #[allow(clippy::unused_unit, reason = "the empty tuple is a query")]
        impl<$($part: Query),*> Query for ($($part,)*) {
            type Item<'w> = ($($part::Item<'w>,)*);
            type Chunk<'w> = ($($part::Chunk<'w>,)*);
            type Columns = ($($part::Columns,)*);
            type Loan<'s> = ($($part::Loan<'s>,)*);

            #[inline]
            unsafe fn item<'w>(_columns: Self::Columns, _row: usize, _now: Tick) -> Self::Item<'w> {
                // SAFETY: the caller holds the accesses of every part.
                ($(unsafe { $part::item(_columns.$index, _row, _now) },)*)
            }

            #[inline]
            unsafe fn chunk<'w>(
                _columns: Self::Columns,
                _rows: Range<usize>,
                _now: Tick,
            ) -> Self::Chunk<'w> {
                // SAFETY: the caller holds the accesses of every part.
                ($(unsafe { $part::chunk(_columns.$index, _rows.clone(), _now) },)*)
            }
        }
    };
}
for_each_tuple!(tuple_query);
