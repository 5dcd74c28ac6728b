//! Links between entities. They are kept beside the tables, by entity index (`links`), so a link
//! moves no entity and no safe code can forge one. `doomed` follows a despawn along them, and `levels` orders the
//! hierarchy for `propagation`.

mod doomed;
mod levels;
mod links;
mod propagation;
#[cfg(feature = "serde")]
mod saved;

use std::any::{TypeId, type_name};
use std::fmt;
use std::marker::PhantomData;

use doomed::Doomed;
use levels::Subtrees;
pub(crate) use levels::{Hierarchy, Levels};
use links::{LinkTable, LinksImage};
use propagation::{Propagation, PropagationsImage};
#[cfg(feature = "serde")]
pub(crate) use saved::{Link, RelationInUse};

use crate::entity::Records;
use crate::misuse::OtherUse;
use crate::type_map::TypeMap;
use crate::world::{Reaction, Topic};
use crate::{Entity, LinkError, World};

/// A kind of link from a *source* entity to a *target*. A source has at most one target in each
/// relation, and a target any number of sources. A link ends when either entity is despawned.
///
/// Links are not components, so making one moves no entity. A relation takes 16 bytes an index, up to the highest that it
/// links. Nothing recurses along links, so a chain of a million builds, propagates and despawns on a small stack.
///
/// ```
/// use ecs::{Relation, World};
///
/// struct Hunts;
///
/// impl Relation for Hunts {
///     const CASCADES: bool = false;
/// }
///
/// let mut world = World::new();
/// let (wolf, deer) = (world.spawn(()), world.spawn(()));
/// world.link::<Hunts>(wolf, deer)?;
/// world.despawn(deer)?;
/// assert!(world.contains(wolf) && world.target::<Hunts>(wolf).is_none());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a relation",
    label = "not a relation",
    note = "use `ChildOf`, or implement `Relation` for `{Self}` with `const CASCADES: bool`"
)]
pub trait Relation: 'static {
    /// Whether despawning a target also despawns its sources. Such a relation has no cycles.
    const CASCADES: bool;
}

/// The hierarchy: the source is a child of the target, and is despawned with it.
///
/// See [`World::link`] and [`World::propagate`].
#[derive(Clone, Copy, Debug)]
pub struct ChildOf;

impl Relation for ChildOf {
    const CASCADES: bool = true;
}

/// All links of one world.
#[derive(Default)]
pub(crate) struct Relations {
    tables: Vec<LinkTable>,
    /// Their places in the order of first use, which is that in which a despawn cascades through
    /// them. A restore may leave some out, which are then empty.
    order: Vec<usize>,
    places: TypeMap<TypeId, usize>,
    /// Taken out during a despawn.
    pub(crate) doomed: Option<Box<Doomed>>,
    /// Of [`ChildOf`].
    hierarchy: Hierarchy,
    pub(crate) propagations: Vec<Propagation>,
    /// Scratch for those.
    subtrees: Subtrees,
}

/// A copy of all links.
#[derive(Default)]
pub(crate) struct RelationsImage {
    world: Option<u64>,
    tables: Vec<LinksImage>,
    order: Vec<usize>,
    propagations: PropagationsImage,
}

impl RelationsImage {
    pub(crate) fn take(&mut self, relations: &Relations, records: &Records) {
        if self.world.replace(records.world_number()) != self.world {
            self.tables.clear();
        }
        (self.tables).resize_with(relations.tables.len(), LinksImage::default);
        (self.tables.iter_mut().zip(&relations.tables)).for_each(|(image, it)| image.take(it));
        self.order.clone_from(&relations.order);
        self.propagations.take(&relations.propagations);
    }
}

impl Relations {
    #[inline]
    pub(crate) fn any(&self) -> bool {
        !self.order.is_empty()
    }

    pub(crate) fn restore(&mut self, image: &RelationsImage) {
        let unused = LinksImage::default();
        for (place, table) in self.tables.iter_mut().enumerate() {
            table.restore(image.tables.get(place).unwrap_or(&unused));
        }
        self.order.clone_from(&image.order);
        image.propagations.restore(&mut self.propagations);
    }

    /// The relations in use, with their places.
    fn in_order(&self) -> impl Iterator<Item = (usize, &LinkTable)> {
        self.order.iter().map(|&place| (place, &self.tables[place]))
    }

    /// Ends every link from that index and to it.
    pub(crate) fn isolate(&mut self, index: u32) {
        for &place in &self.order {
            let table = &mut self.tables[place];
            table.unlink(index);
            while let Some(source) = table.first_source(index) {
                table.unlink(source);
            }
        }
    }

    /// The caller must see to it that both are alive, and that a relation that cascades gets no cycle.
    pub(crate) fn set_target(&mut self, place: usize, source: u32, target: Option<u32>) {
        match target {
            Some(target) => self.open(place).link(source, target),
            None => _ = self.tables[place].unlink(source),
        }
    }

    /// For each relation, its name, its number of links and its memory.
    pub(crate) fn usage(&self) -> impl Iterator<Item = (&'static str, usize, usize)> {
        let links = |table: &LinkTable| table.linked().filter_map(|it| table.target(it)).count();
        self.tables
            .iter()
            .map(move |it| (it.name, links(it), it.bytes()))
    }

    #[inline]
    fn table<R: Relation>(&self) -> &LinkTable {
        static UNUSED: LinkTable = LinkTable::new("", false);
        self.place::<R>()
            .map_or(&UNUSED, |place| &self.tables[place])
    }

    pub(crate) fn clear(&mut self) {
        self.order
            .iter()
            .for_each(|&place| self.tables[place].clear());
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.tables.iter_mut().for_each(LinkTable::shrink_to_fit);
        self.doomed = None;
        self.hierarchy = Hierarchy::default();
        self.subtrees = Subtrees::default();
    }

    #[inline]
    fn place<R: Relation>(&self) -> Option<usize> {
        self.places.get(&TypeId::of::<R>()).copied()
    }

    /// The relations that have a link, with their names.
    pub(crate) fn types(&self) -> impl Iterator<Item = (TypeId, &'static str)> {
        let tables = self.places.iter().map(|(&id, &it)| (id, &self.tables[it]));
        tables.filter_map(|(id, table)| table.linked().next().map(|_| (id, table.name)))
    }

    pub(crate) fn has(&self, id: TypeId) -> bool {
        self.places.contains_key(&id)
    }

    /// Returns the place of a relation that had none.
    fn add<R: Relation>(&mut self) -> usize {
        self.places.insert(TypeId::of::<R>(), self.tables.len());
        (self.tables).push(LinkTable::new(type_name::<R>(), R::CASCADES));
        self.tables.len() - 1
    }

    fn open(&mut self, place: usize) -> &mut LinkTable {
        // Only a table that has never changed can be missing from the order.
        if self.tables[place].version == 0 && !self.order.contains(&place) {
            self.order.push(place);
        }
        &mut self.tables[place]
    }
}

#[inline]
fn linked_entity(records: &Records, index: u32) -> Entity {
    records.entity_at(index).expect("no link outlives its ends")
}

/// A system's parameter that reads the links of the relation `R`. Links change only at barriers,
/// so it conflicts with nothing.
///
/// ```
/// use ecs::{ChildOf, Links, Schedule, World};
///
/// let mut world = World::new();
/// let (turret, tank) = (world.spawn(()), world.spawn(()));
/// world.link::<ChildOf>(turret, tank)?;
/// Schedule::new()
///     .add_system(move |tree: Links<ChildOf>| assert_eq!(tree.target(turret), Some(tank)))
///     .run(&mut world);
/// # Ok::<(), ecs::LinkError>(())
/// ```
pub struct Links<'w, R> {
    table: &'w LinkTable,
    records: &'w Records,
    relation: PhantomData<fn() -> R>,
}

impl<'w, R: Relation> Links<'w, R> {
    #[inline]
    pub(crate) fn new(world: &'w World) -> Self {
        Self {
            table: world.relations.table::<R>(),
            records: world.store.records(),
            relation: PhantomData,
        }
    }

    /// As [`World::target`].
    #[inline]
    #[must_use]
    pub fn target(&self, source: Entity) -> Option<Entity> {
        let target = self
            .table
            .target(self.records.locator().index_of(source)?)?;
        Some(linked_entity(self.records, target))
    }

    /// As [`World::sources`].
    #[inline]
    pub fn sources(&self, target: Entity) -> impl Iterator<Item = Entity> + use<'w, R> {
        let Self { table, records, .. } = *self;
        let index = records.locator().index_of(target);
        table.sources(index).map(|it| linked_entity(records, it))
    }
}

impl<R> Copy for Links<'_, R> {}

impl<R> Clone for Links<'_, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R> fmt::Debug for Links<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Links").finish_non_exhaustive()
    }
}

impl World {
    /// Makes `target` the target of `source` in the relation `R`, in place of any other. `source`
    /// becomes the last of its [`sources`](Self::sources).
    ///
    /// # Errors
    /// If either entity is not alive in this world, or if `R` cascades and the link would close a
    /// cycle. The old link then stays.
    ///
    /// ```
    /// use ecs::{ChildOf, LinkError, World};
    ///
    /// let mut world = World::new();
    /// let (turret, tank) = (world.spawn(()), world.spawn(()));
    /// world.link::<ChildOf>(turret, tank)?;
    /// assert_eq!(world.link::<ChildOf>(tank, turret), Err(LinkError::Cycle));
    /// world.despawn(tank)?;
    /// assert!(!world.contains(turret));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias = "set_parent", alias = "add_child")]
    pub fn link<R: Relation>(&mut self, source: Entity, target: Entity) -> Result<(), LinkError> {
        let index_of = |entity| self.index_of(entity).ok_or(LinkError::NoSuchEntity(entity));
        let (source, target) = (index_of(source)?, index_of(target)?);
        let place = self.register_relation::<R>();
        if R::CASCADES && self.relations.tables[place].is_in_subtree(target, source) {
            return Err(LinkError::Cycle);
        }
        self.retarget(place, source, Some(target));
        Ok(())
    }

    /// As [`Relations::set_target`], with its observers.
    #[inline]
    fn retarget(&mut self, place: usize, source: u32, target: Option<u32>) {
        if !self.observers.any_links() {
            return self.relations.set_target(place, source, target);
        }
        let mut reaction = Reaction::default();
        self.notify_link(Topic::Unlinking, place, source, &mut reaction);
        self.relations.set_target(place, source, target);
        self.notify_link(Topic::Linked, place, source, &mut reaction);
        self.react(reaction);
    }

    /// Tells of the link from `source`, if there is one.
    fn notify_link(
        &mut self,
        topic: fn(usize) -> Topic,
        place: usize,
        source: u32,
        reaction: &mut Reaction,
    ) {
        if let Some(target) = self.relations.tables[place].target(source) {
            let [source, target] =
                [source, target].map(|it| linked_entity(self.store.records(), it));
            self.notify(topic(place), source, &target, reaction);
        }
    }

    /// Tells that the links from `entity` are about to end, and those to it from each index that is `wanted`.
    pub(crate) fn notify_isolation(
        &mut self,
        entity: Entity,
        wanted: impl Fn(u32) -> bool,
        reaction: &mut Reaction,
    ) {
        let index = self.index_of(entity).expect("it is alive");
        for turn in 0..self.relations.order.len() {
            let place = self.relations.order[turn];
            if self.observers.has(Topic::Unlinking(place)) {
                self.notify_link(Topic::Unlinking, place, index, reaction);
                let first = self.relations.tables[place].first_source(index);
                let mut next = first;
                while let Some(source) = next {
                    next = self.relations.tables[place].next_source(source, first);
                    if wanted(source) {
                        self.notify_link(Topic::Unlinking, place, source, reaction);
                    }
                }
            }
        }
    }

    /// The place of `R` among the relations.
    #[inline]
    pub(crate) fn register_relation<R: Relation>(&mut self) -> usize {
        (self.relations.place::<R>()).unwrap_or_else(|| {
            self.begin_other_use::<R>(OtherUse::Relation);
            self.relations.add::<R>()
        })
    }

    /// Ends the link from `source` in the relation `R`, and returns its target.
    ///
    /// ```
    /// # let mut world = ecs::World::new();
    /// let (turret, tank) = (world.spawn(()), world.spawn(()));
    /// world.link::<ecs::ChildOf>(turret, tank)?;
    /// assert_eq!(world.unlink::<ecs::ChildOf>(turret), Some(tank));
    /// assert_eq!(world.unlink::<ecs::ChildOf>(turret), None);
    /// # Ok::<(), ecs::LinkError>(())
    /// ```
    pub fn unlink<R: Relation>(&mut self, source: Entity) -> Option<Entity> {
        let (source, place) = (self.index_of(source)?, self.relations.place::<R>()?);
        let target = self.entity_at(self.relations.tables[place].target(source)?);
        self.retarget(place, source, None);
        target
    }

    /// The entity that `source` is linked to in the relation `R`. It is alive.
    ///
    /// ```
    /// # let mut world = ecs::World::new();
    /// let (turret, tank) = (world.spawn(()), world.spawn(()));
    /// world.link::<ecs::ChildOf>(turret, tank)?;
    /// assert_eq!(world.target::<ecs::ChildOf>(turret), Some(tank));
    /// # Ok::<(), ecs::LinkError>(())
    /// ```
    #[inline]
    #[must_use]
    #[doc(alias = "parent")]
    pub fn target<R: Relation>(&self, source: Entity) -> Option<Entity> {
        Links::<R>::new(self).target(source)
    }

    /// The entities that are linked to `target` in the relation `R`, in the order linked.
    ///
    /// ```
    /// # let mut world = ecs::World::new();
    /// let [tank, turret, radio] = [(); 3].map(|()| world.spawn(()));
    /// world.link::<ecs::ChildOf>(radio, tank)?;
    /// world.link::<ecs::ChildOf>(turret, tank)?;
    /// assert!(world.sources::<ecs::ChildOf>(tank).eq([radio, turret]));
    /// # Ok::<(), ecs::LinkError>(())
    /// ```
    #[inline]
    #[doc(alias = "children")]
    pub fn sources<R: Relation>(&self, target: Entity) -> impl Iterator<Item = Entity> {
        Links::<R>::new(self).sources(target)
    }
}
