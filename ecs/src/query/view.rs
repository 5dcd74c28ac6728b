//! Views, and every way to get one.
//!
//! Invariant: a `View<'w, Q>` holds the accesses of `Q`, to all rows, for `'w`; they do not
//! conflict with each other; and the world keeps its shape for `'w`, so the plan stays current. All
//! of that rests on borrows alone: a view has no destructor, and forgetting one is harmless.
#![allow(
    unsafe_code,
    reason = "a view turns the accesses that it holds into references"
)]

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;

use super::plan::{Matches, Plan};
use crate::access::refuse_aliasing;
use crate::entity::{Locator, TableId};
use crate::{DisjointError, Entity, Iter, Query, ReadOnlyQuery, World};

/// The entities that match the query `Q`, borrowed from a [`World`].
///
/// A view comes from [`World::query`], [`World::read`] or [`World::split`], or is a parameter of a
/// system. It visits tables in the order in which they were created and rows in order, so the same
/// operations give the same order in every run. A view that only reads is `Copy`, and any number of
/// threads may use [`get`](Self::get) and `for item in &view` at once.
///
/// ```
/// let mut world = ecs::World::new();
/// world.spawn_batch([(1_u32,), (2,), (3,)]);
/// for number in world.query::<&mut u32>() {
///     *number *= 10;
/// }
/// assert_eq!(world.read::<&u32>().iter().sum::<u32>(), 60);
/// ```
#[must_use = "a view does nothing until it is used"]
pub struct View<'w, Q: Query> {
    locator: Locator<'w>,
    pub(super) matches: Matches<'w, Q::Columns>,
    /// Invariant in `Q`: a subtype of a component is another component.
    query: PhantomData<fn(Q) -> Q>,
}

impl<'w, Q: Query> View<'w, Q> {
    /// # Safety
    /// `Q` must not alias, and the caller must hold its accesses to `world` for `'w`.
    #[inline]
    pub(crate) unsafe fn new(world: &'w World) -> Self {
        let tables = world.store.tables();
        let update = |plan: &mut Plan<Q::Columns>, version| plan.update(tables, version);
        // SAFETY: the version changes only under `&mut World`, which owns the cache.
        let plan = unsafe { world.cache.get(tables.changes().version(), update) };
        Self {
            locator: world.store.locator(),
            matches: plan.matches(tables),
            query: PhantomData,
        }
    }

    #[inline]
    #[track_caller]
    pub(crate) fn exclusive(world: &'w mut World) -> Self {
        refuse_aliasing::<Q>("query", type_name::<Q>());
        // SAFETY: `Q` does not alias, and the whole world is borrowed exclusively.
        unsafe { Self::new(world) }
    }

    #[inline]
    pub(crate) fn shared(world: &'w World) -> Self
    where
        Q: ReadOnlyQuery,
    {
        // SAFETY: `Q` only reads, and views write only under `&mut World`.
        unsafe { Self::new(world) }
    }

    /// The same view for a shorter time.
    #[inline]
    pub(super) fn reborrow(&mut self) -> View<'_, Q> {
        View { ..*self }
    }

    /// The table that has the place `index` in the order of iteration.
    pub(crate) fn table(&self, index: usize) -> Option<TableId> {
        self.matches.table(index)
    }

    /// The number of entities that match. Takes a step for each table that holds some.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// world.spawn((1_u32,));
    /// world.spawn((2_u32, true));
    /// assert_eq!(world.read::<&u32>().len(), 2);
    /// ```
    #[must_use]
    pub fn len(&self) -> usize {
        self.matches.rows()
    }

    /// Whether no entity matches.
    ///
    /// ```
    /// assert!(ecs::World::new().read::<&u32>().is_empty());
    /// ```
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.table(0).is_none()
    }

    /// Whether `entity` is alive and matches.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// let entity = world.spawn((1_u32,));
    /// assert!(world.read::<&u32>().contains(entity));
    /// assert!(!world.read::<&bool>().contains(entity));
    /// ```
    #[inline]
    #[must_use]
    pub fn contains(&self, entity: Entity) -> bool {
        self.find(entity).is_some()
    }

    /// The item of every entity that matches. With only `&view`, write `for item in &view`.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// world.spawn_batch([(1_u32,), (2,)]);
    /// let mut numbers = world.query::<&mut u32>();
    /// numbers.iter().for_each(|number| *number += 1);
    /// assert_eq!(numbers.iter().map(|number| *number).max(), Some(3));
    /// ```
    #[inline]
    pub fn iter(&mut self) -> Iter<'_, Q> {
        self.reborrow().into_iter()
    }

    /// The entities of each table as plain slices, with the place of the first in the order of
    /// iteration. No chunk is empty.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// world.spawn_batch([(1.0_f32,), (2.0,)]);
    /// world.spawn((3.0_f32, true));
    ///
    /// let mut packed = [0.0; 3];
    /// for (first, values) in world.read::<&f32>().chunks() {
    ///     packed[first..][..values.len()].copy_from_slice(values);
    /// }
    /// assert_eq!(packed, [1.0, 2.0, 3.0]);
    /// ```
    #[inline]
    pub fn chunks(&mut self) -> impl Iterator<Item = (usize, Q::Chunk<'_>)> {
        self.matches.scan(0, |place, run| {
            let first = *place;
            *place += run.rows.len();
            // SAFETY: each table comes once, and the view stays borrowed exclusively.
            Some((first, unsafe { Q::chunk(run.columns, run.rows) }))
        })
    }

    /// The item of `entity`, if it is alive and matches.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// let entity = world.spawn((1_u32, true));
    /// assert_eq!(world.read::<(&u32, &bool)>().get(entity), Some((&1, &true)));
    /// ```
    #[inline]
    #[must_use]
    pub fn get(&self, entity: Entity) -> Option<Q::Item<'w>>
    where
        Q: ReadOnlyQuery,
    {
        // SAFETY: the entity has that row, and shared references may overlap.
        self.find(entity)
            .map(|(columns, row)| unsafe { Q::item(columns, row) })
    }

    /// The item of `entity`, if it is alive and matches, for a query that may write.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// let entity = world.spawn((1_u32,));
    /// *world.query::<&mut u32>().get_mut(entity).unwrap() = 2;
    /// assert_eq!(world.get::<u32>(entity), Some(&2));
    /// ```
    #[inline]
    #[must_use]
    pub fn get_mut(&mut self, entity: Entity) -> Option<Q::Item<'_>> {
        // SAFETY: the entity has that row, and the view stays borrowed exclusively.
        self.find(entity)
            .map(|(columns, row)| unsafe { Q::item(columns, row) })
    }

    /// The items of several different entities at once. Compares each pair of them.
    ///
    /// # Errors
    /// If an entity is dead, does not match, or is given twice.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// let (a, b) = (world.spawn((1_u32,)), world.spawn((2_u32,)));
    /// let mut numbers = world.query::<&mut u32>();
    /// let [x, y] = numbers.get_disjoint_mut([a, b])?;
    /// std::mem::swap(x, y);
    /// assert_eq!(world.get::<u32>(a), Some(&2));
    /// # Ok::<(), ecs::DisjointError>(())
    /// ```
    pub fn get_disjoint_mut<const N: usize>(
        &mut self,
        entities: [Entity; N],
    ) -> Result<[Q::Item<'_>; N], DisjointError> {
        self.reborrow().into_disjoint(entities)
    }

    pub(crate) fn into_disjoint<const N: usize>(
        self,
        entities: [Entity; N],
    ) -> Result<[Q::Item<'w>; N], DisjointError> {
        for (index, &entity) in entities.iter().enumerate() {
            self.locator
                .locate(entity)
                .ok_or(DisjointError::NoSuchEntity(entity))?;
            self.find(entity).ok_or(DisjointError::NoMatch(entity))?;
            if entities[..index].contains(&entity) {
                return Err(DisjointError::Repeated(entity));
            }
        }
        Ok(entities.map(|entity| {
            let (columns, row) = self.find(entity).expect("found above");
            // SAFETY: different entities have different rows, and the view is used up.
            unsafe { Q::item(columns, row) }
        }))
    }

    #[inline]
    fn find(&self, entity: Entity) -> Option<(Q::Columns, usize)> {
        let at = self.locator.locate(entity)?;
        // SAFETY: a live entity's record names a table, and a current plan has them all.
        let columns = unsafe { *self.matches.by_table.get_unchecked(at.table.index()) }?;
        Some((columns, at.row as usize))
    }
}

impl<Q: ReadOnlyQuery> Copy for View<'_, Q> {}

impl<Q: ReadOnlyQuery> Clone for View<'_, Q> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Q: Query> fmt::Debug for View<'_, Q> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("View")
            .field("query", &type_name::<Q>())
            .field("len", &self.len())
            .finish()
    }
}

/// A tuple of up to 12 queries, for [`World::split`]. This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tuple of queries",
    label = "expected one query for each view",
    note = "write `world.split::<(&A, (&mut B, &C))>()`, or use `World::query` for a single view"
)]
pub trait Split: IntoViews {
    /// A tuple with one [`View`] for each query.
    type Views<'w>;

    #[doc(hidden)]
    #[track_caller]
    fn views(world: &mut World) -> Self::Views<'_>;
}

/// Seals [`Split`].
pub trait IntoViews {}

macro_rules! tuple_split {
    ($($part:ident $index:tt)*) => {
        impl<$($part),*> IntoViews for ($($part,)*) {}

        impl<$($part: Query),*> Split for ($($part,)*) {
            type Views<'w> = ($(View<'w, $part>,)*);

            #[inline]
            #[allow(clippy::unused_unit, reason = "the empty tuple has no views")]
            fn views(_world: &mut World) -> Self::Views<'_> {
                refuse_aliasing::<Self>("split", type_name::<Self>());
                // SAFETY: no two accesses conflict, and the whole world is borrowed exclusively.
                ($(unsafe { View::<$part>::new(_world) },)*)
            }
        }
    };
}
for_each_tuple!(tuple_split);
