//! Queries that choose entities by their component types, and borrow nothing.

use std::marker::PhantomData;

use super::fetch::Columns;
use crate::storage::Table;
use crate::{Component, ReadOnlyQuery};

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
    note = "a filter is `With<T>`, `Without<T>`, `Or<(F, G, ..)>`, or a tuple of filters"
)]
pub trait Filter: ReadOnlyQuery + Condition {}

/// The test that a filter makes.
pub trait Condition: 'static {
    /// Whether the entities of `table` pass.
    #[doc(hidden)]
    fn passes(table: &Table) -> bool;
}

/// A tuple of filters, as [`Or`] sees it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tuple of filters",
    note = "write `Or<(With<A>, Without<B>)>`"
)]
pub trait Alternatives: 'static {
    /// Whether the entities of `table` pass at least one.
    fn any_passes(table: &Table) -> bool;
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

impl<T: Component> Filter for With<T> {}
impl<T: Component> Condition for With<T> {
    fn passes(table: &Table) -> bool {
        table.column::<T>().is_some()
    }
}

impl<T: Component> Filter for Without<T> {}
impl<T: Component> Condition for Without<T> {
    fn passes(table: &Table) -> bool {
        !With::<T>::passes(table)
    }
}

impl<Fs: Alternatives> Filter for Or<Fs> {}
impl<Fs: Alternatives> Condition for Or<Fs> {
    fn passes(table: &Table) -> bool {
        Fs::any_passes(table)
    }
}

macro_rules! tuple_filter {
    ($($part:ident $index:tt)*) => {
        impl<$($part: Filter),*> Filter for ($($part,)*) {}

        impl<$($part: Filter),*> Condition for ($($part,)*) {
            fn passes(_table: &Table) -> bool {
                true $(&& $part::passes(_table))*
            }
        }

        impl<$($part: Filter),*> Alternatives for ($($part,)*) {
            fn any_passes(_table: &Table) -> bool {
                false $(|| $part::passes(_table))*
            }
        }
    };
}
for_each_tuple!(tuple_filter);

/// The columns of a filter: none, but only a table that passes has them.
#[derive(Debug)]
pub struct Matched<F>(PhantomData<fn() -> F>);

impl<F> Copy for Matched<F> {}

impl<F> Clone for Matched<F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<F: Condition> Columns for Matched<F> {
    const EMPTY: Self = Self(PhantomData);

    fn resolve(table: &Table) -> Option<Self> {
        F::passes(table).then_some(Self::EMPTY)
    }
}
