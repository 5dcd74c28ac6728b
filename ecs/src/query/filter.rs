//! Queries that choose entities by their component types, and borrow nothing.
//!
//! Invariant: a filter matches a table exactly if `admits` says so, which is also what proves two
//! views disjoint.
#![allow(unsafe_code, reason = "it implements the traits that views trust")]

use std::marker::PhantomData;
use std::ops::Range;

use super::columns::Columns;
use super::fetch::{Query, ReadOnlyQuery, ReadsOnly};
use crate::Component;
use crate::access::{Accesses, Has, Verdict};
use crate::storage::{Table, Tick};

/// [`With`], [`Without`], [`Or`], or a tuple of filters that must all pass. This trait is sealed.
///
/// A filter is a query that borrows nothing, so it never conflicts. Its item is `()`, or for a
/// tuple the items of its parts.
///
/// ```
/// use ecs::{Filter, With, Without, World};
///
/// fn count<F: Filter>(world: &World) -> usize {
///     world.read::<(&u8, F)>().len()
/// }
///
/// let mut world = World::new();
/// world.spawn((1_u8,));
/// world.spawn((2_u8, true));
/// assert_eq!(count::<(With<bool>, Without<char>)>(&world), 1);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a filter",
    label = "not a filter",
    note = "a filter is `With<T>`, `Without<T>`, `Or<(F, G, ..)>`, or a tuple of filters",
    note = "`Added<T>`, `Changed<T>` and `Removed<T>` are not filters but parameters: write `Changed<Health, (&Health, &mut Bar)>` in place of the view"
)]
pub trait Filter: ReadOnlyQuery + BorrowsNothing {}

/// Seals [`Filter`].
pub trait BorrowsNothing: 'static {}

/// A tuple of filters, as [`Or`] sees it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tuple of filters",
    note = "write `Or<(With<A>, Without<B>)>`"
)]
pub trait Alternatives: 'static {
    /// Whether an entity passes at least one.
    fn any_admits(has: Has<'_>) -> Verdict;
}

/// Passes the entities that have a `T`.
///
/// ```
/// use ecs::{With, World};
///
/// struct Player;
/// let mut world = World::new();
/// world.spawn((1_u32, Player));
/// world.spawn((2_u32,));
/// let found: Vec<_> = world.read::<(&u32, With<Player>)>().into_iter().collect();
/// assert_eq!(found, [(&1, ())]);
/// ```
#[derive(Debug)]
pub struct With<T>(PhantomData<fn() -> T>);

/// Passes the entities that have no `T`.
///
/// ```
/// use ecs::{Without, World};
///
/// struct Frozen;
/// let mut world = World::new();
/// world.spawn((1_u32, Frozen));
/// world.spawn((2_u32,));
/// let found: Vec<_> = world.read::<(&u32, Without<Frozen>)>().into_iter().collect();
/// assert_eq!(found, [(&2, ())]);
/// ```
#[derive(Debug)]
pub struct Without<T>(PhantomData<fn() -> T>);

/// Passes the entities that pass at least one filter of the tuple `Fs`.
///
/// ```
/// use ecs::{Or, With, World};
///
/// struct Cat;
/// struct Dog;
/// let mut world = World::new();
/// world.spawn((Cat,));
/// world.spawn((Dog,));
/// world.spawn(());
/// assert_eq!(world.read::<Or<(With<Cat>, With<Dog>)>>().len(), 2);
/// ```
#[derive(Debug)]
pub struct Or<Fs>(PhantomData<fn() -> Fs>);

/// Makes `$filter` a filter that passes where `$verdict` says so.
macro_rules! filter {
    ($filter:ident<$inner:ident: $bound:ident>, |$has:ident| $verdict:expr) => {
        impl<$inner: $bound> Filter for $filter<$inner> {}
        impl<$inner: $bound> BorrowsNothing for $filter<$inner> {}
        impl<$inner: $bound> ReadOnlyQuery for $filter<$inner> {}
        // SAFETY: it makes no reference.
        unsafe impl<$inner: $bound> ReadsOnly for $filter<$inner> {}

        // SAFETY: the module's invariant.
        unsafe impl<$inner: $bound> Accesses for $filter<$inner> {
            fn admits($has: Has<'_>) -> Verdict {
                $verdict
            }
        }

        impl<$inner: $bound> Query for $filter<$inner> {
            type Item<'w> = ();
            type Chunk<'w> = ();
            type Columns = Matched<Self>;
            type Loan<'s> = ();

            #[inline]
            unsafe fn item<'w>(_: Self::Columns, _: usize, _: Tick) -> Self::Item<'w> {}

            #[inline]
            unsafe fn chunk<'w>(_: Self::Columns, _: Range<usize>, _: Tick) -> Self::Chunk<'w> {}
        }
    };
}
filter!(With<T: Component>, |has| <&T>::admits(has));
filter!(Without<T: Component>, |has| <&T>::admits(has).not());
filter!(Or<Fs: Alternatives>, |has| Fs::any_admits(has));

macro_rules! tuple_filter {
    ($($part:ident $index:tt)*) => {
        impl<$($part: Filter),*> Filter for ($($part,)*) {}
        impl<$($part: Filter),*> BorrowsNothing for ($($part,)*) {}

        impl<$($part: Filter),*> Alternatives for ($($part,)*) {
            fn any_admits(_has: Has<'_>) -> Verdict {
                Verdict::No$(.or($part::admits(_has)))*
            }
        }
    };
}
for_each_tuple!(tuple_filter);

/// The columns of a filter: none, but only a table that passes has them.
#[derive(Debug)]
pub struct Matched<F>(PhantomData<fn() -> F>);

copy_for_any!(Matched<F>);

// SAFETY: it has no address.
unsafe impl<F: Filter> Columns for Matched<F> {
    const EMPTY: Self = Self(PhantomData);

    fn resolve(table: &Table) -> Option<Self> {
        (F::admits(&|id, _| Verdict::of(table.has(id))) == Verdict::Yes).then_some(Self::EMPTY)
    }
}
