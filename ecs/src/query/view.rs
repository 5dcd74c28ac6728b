//! Views.
//!
//! Invariant: a `View<'w, Q>` holds the accesses of `Q`, to the rows that it matches, for `'w`;
//! they do not conflict with each other; and the world keeps its shape for `'w`, so the plan stays
//! current. All of that rests on borrows alone: a view has no destructor, and forgetting one is
//! harmless.
#![allow(
    unsafe_code,
    reason = "a view turns the accesses that it holds into references"
)]

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;

use super::columns::Columns;
use super::plan::{Matches, Plan};
use crate::access::{Scoped, Verdict, refuse_aliasing};
use crate::entity::{Locator, Records, TableId};
use crate::storage::{Table, Tick};
use crate::{DisjointError, Entity, Filter, Iter, Query, ReadOnlyQuery, World};

type Invariant<T> = fn(T) -> T;

/// The entities that match the query `Q`, borrowed from a [`World`]. They must also pass the [`Filter`] `F`, which adds
/// nothing to their items.
///
/// A view comes from [`World::query`], [`World::read`] or [`World::split`], or is a parameter of a
/// system. It visits tables in the order in which they were created and rows in order, so the same
/// operations give the same order in every run. A view that only reads is `Copy`, and any number of
/// threads may use [`get`](Self::get) and `for item in &view` at once.
///
/// Tables that are empty or do not match do not slow its loops. Making a view costs a step for each table that has
/// filled, emptied, grown or flipped since that query was last used.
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
pub struct View<'w, Q: Query, F: Filter = ()> {
    pub(super) locator: Locator<'w>,
    pub(super) matches: Matches<'w, Q::Columns>,
    /// The stamp of its writes.
    pub(super) now: Tick,
    /// A subtype of a component is another component.
    pub(super) query: PhantomData<(Invariant<Q>, Invariant<F>)>,
}

impl<'w, Q: Query, F: Filter> View<'w, Q, F> {
    /// # Safety
    /// `Q` must not alias, and the caller must hold its accesses to `world` for `'w`.
    #[inline]
    pub(crate) unsafe fn new(world: &'w World, now: Tick) -> Self {
        let tables = world.store.tables();
        let update = |plan: &mut Plan<Q::Columns, F>, version| {
            if version == 0 {
                check_types::<(Q, F)>(world);
            }
            plan.update(tables, version);
        };
        // SAFETY: the version changes only under `&mut World`, which owns the cache.
        let plan = unsafe { world.cache.get(tables.log().version(), update) };
        Self {
            locator: world.store.locator(),
            matches: plan.matches(tables),
            now,
            query: PhantomData,
        }
    }

    #[inline]
    #[track_caller]
    pub(crate) fn exclusive(world: &'w mut World) -> Self {
        Self::with_records(world).0
    }

    /// As [`Self::exclusive`]. No view writes the records.
    #[inline]
    #[track_caller]
    pub(crate) fn with_records(world: &'w mut World) -> (Self, &'w Records) {
        refuse_aliasing::<Scoped<Q>>("query", type_name::<Q>());
        let now = world.store.take_ticks(1);
        // SAFETY: `Q` does not alias, and the whole world is borrowed exclusively.
        (unsafe { Self::new(world, now) }, world.store.records())
    }

    #[inline]
    pub(crate) fn shared(world: &'w World) -> Self
    where
        Q: ReadOnlyQuery,
    {
        // SAFETY: `Q` only reads, and views write only under `&mut World`.
        unsafe { Self::new(world, 0) }
    }

    /// The same view for a shorter time.
    #[inline]
    pub(super) fn reborrow(&mut self) -> View<'_, Q, F> {
        View { ..*self }
    }

    /// The tables that match and have rows, in the order of iteration.
    pub(crate) fn tables(&self) -> impl Iterator<Item = (TableId, &'w Table)> + use<'w, Q, F> {
        self.matches.tables()
    }

    /// Counts every value that a loop over this view could write as changed.
    #[inline]
    pub(super) fn note_loop(&self) {
        #[inline(never)]
        fn note<C: Columns>(matches: Matches<'_, C>, now: Tick) {
            // SAFETY: the plan is current.
            matches.for_each(|run| unsafe { run.columns.note_loop(now) });
        }
        if Q::Columns::WRITES && self.matches.tracked() {
            note(self.matches, self.now);
        }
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
        self.matches.table_after(None).is_none()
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

    /// The item of every entity that matches.
    ///
    /// This borrows the view mutably, since its items may write. A view that only reads is `Copy`, so
    /// without `mut`, as inside a parallel loop, write `view.into_iter()` or `for item in &view`.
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
        self.note_loop();
        let now = self.now;
        self.matches.scan(0, move |place, run| {
            let first = *place;
            *place += run.rows.len();
            // SAFETY: each table comes once, and the view stays borrowed exclusively.
            Some((first, unsafe { Q::chunk(run.columns, run.rows, now) }))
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
        // SAFETY: shared references may overlap.
        unsafe { self.item_of(entity) }
    }

    /// The item of `entity`, if it is alive and matches, for a query that may write. Only this
    /// entity counts as changed.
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
        // SAFETY: the view stays borrowed exclusively.
        unsafe { self.item_of(entity) }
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
        // SAFETY: different entities have different rows, and the view is used up.
        Ok(entities.map(|entity| unsafe { self.item_of(entity) }.expect("found above")))
    }

    /// # Safety
    /// For `'v`, no other item of this entity may be in use, unless both only read.
    #[inline]
    unsafe fn item_of<'v>(&self, entity: Entity) -> Option<Q::Item<'v>> {
        let (columns, row) = self.find(entity)?;
        // SAFETY: the plan is current and the entity has that row; the rest is the caller's
        // promise.
        unsafe {
            columns.note_row(row, self.now);
            Some(Q::item(columns, row, self.now))
        }
    }

    #[inline]
    pub(super) fn find(&self, entity: Entity) -> Option<(Q::Columns, usize)> {
        let at = self.locator.locate(entity)?;
        // SAFETY: a live entity's record names a table, and a current plan has them all.
        let columns = unsafe { *self.matches.by_table.get_unchecked(at.table.index()) }?;
        Some((columns, at.row as usize))
    }
}

impl<Q: ReadOnlyQuery, F: Filter> Copy for View<'_, Q, F> {}

impl<Q: ReadOnlyQuery, F: Filter> Clone for View<'_, Q, F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Q: Query, F: Filter> fmt::Debug for View<'_, Q, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("View")
            .field("query", &type_name::<Q>())
            .field("len", &self.len())
            .finish()
    }
}

/// Panics if `Q` names a type that cannot be meant as a component.
fn check_types<Q: Query>(world: &World) {
    Q::admits(&|id, name| {
        world.check_asked(id, name);
        Verdict::Depends(id)
    });
}
