//! The world, and the lives of its entities. Its other methods are in the modules below.

mod components;
mod events;
mod hooks;
mod inspect;
mod lists;
mod observers;
mod operations;
mod removals;
mod resources;
mod run;
mod states;
mod unlisted;
mod views;

use std::any::TypeId;
use std::fmt;
use std::mem::MaybeUninit;

pub use components::EntityRef;
use events::Events;
pub(crate) use events::Gate;
use observers::Observers;
pub(crate) use observers::{Reaction, Recorded, Topic};
use removals::RemovalLogs;
pub(crate) use removals::{Removals, RemovalsImage};
use resources::Resources;
pub(crate) use resources::{SharedCell, Stamped};
use run::Running;
pub(crate) use run::{Timeline, as_one_run};
pub use states::State;
use states::States;
pub(crate) use states::{Moment, StateType};
pub(crate) use unlisted::Role;

use crate::bundle::{Owned, refuse_duplicates};
use crate::cache::Cache;
use crate::cursors::Cursors;
use crate::entity::TableId;
use crate::relations::Relations;
use crate::sparse::SparseSets;
use crate::storage::Store;
use crate::type_map::TypeMap;
use crate::{Bundle, DynamicBundle, Entity, NoSuchEntity};

/// Entities with their components and links, resources, and events.
///
/// If a component's `Drop` or a hook panics inside one of these methods, the method still does all
/// of its work, and then continues the first such panic. The world stays usable. If the thread is
/// already unwinding, that panic is swallowed, since a second one would abort.
///
/// A world holds up to 2³² − 1024 entities, and panics beyond that. Each has a record of 16 bytes, dead or alive, which
/// is freed only with the world, and is retired after 2²⁴ − 1 entities.
///
/// ```
/// let mut world = ecs::World::new();
/// let ship = world.spawn(("Argo", 50_u32));
/// world.add(ship, 2.5_f32)?;
/// assert_eq!(world.get::<u32>(ship), Some(&50));
/// world.despawn(ship)?;
/// assert!(world.is_empty());
/// # Ok::<(), ecs::NoSuchEntity>(())
/// ```
#[doc(alias = "EntitySystem")]
pub struct World {
    pub(crate) store: Store,
    /// Boxed, so that the compiler knows that nothing in a `&World` itself can change.
    pub(crate) cache: Box<Cache>,
    pub(crate) resources: Resources,
    pub(crate) events: Events,
    pub(crate) relations: Relations,
    pub(crate) sparse: SparseSets,
    pub(crate) observers: Observers,
    pub(crate) removals: RemovalLogs,
    states: States,
    /// For each system that reads changes, the tick of its last run.
    pub(crate) change_cursors: Cursors,
    /// The types of the `Local`s of the systems that have met this world, with their names.
    pub(crate) locals: TypeMap<TypeId, &'static str>,
    pub(crate) running: Running,
    /// What `spawn_batch` returns in a world with observers.
    last_batch: Vec<Entity>,
    /// Scratch.
    pub(crate) table_list: Vec<TableId>,
}

impl World {
    /// An empty world.
    ///
    /// # Panics
    /// If the process has already created 2⁴⁰ − 1 worlds.
    ///
    /// ```
    /// assert!(ecs::World::new().is_empty());
    /// ```
    #[must_use]
    pub fn new() -> World {
        World {
            store: Store::new(),
            cache: Box::default(),
            resources: Resources::default(),
            events: Events::default(),
            relations: Relations::default(),
            sparse: SparseSets::default(),
            observers: Observers::default(),
            removals: RemovalLogs::default(),
            states: States::default(),
            change_cursors: Cursors::default(),
            locals: TypeMap::default(),
            running: Running::default(),
            last_batch: Vec::new(),
            table_list: Vec::new(),
        }
    }

    /// Creates an entity with a [`Bundle`] of components.
    ///
    /// # Panics
    /// If the bundle names a type twice.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// let entity = world.spawn((7_u32, "seven"));
    /// assert_eq!(world.get::<&str>(entity), Some(&"seven"));
    /// ```
    #[inline]
    #[track_caller]
    #[doc(alias = "createEntity")]
    pub fn spawn(&mut self, components: impl Bundle) -> Entity {
        refuse_duplicates_in(&components);
        let mut slot = MaybeUninit::uninit();
        self.spawn_values(Owned::new(&mut slot, components))
    }

    /// Creates an entity with the components of a bundle that was built at run time.
    ///
    /// ```
    /// let mut bundle = ecs::DynamicBundle::new();
    /// bundle.add(7_u32).add("seven");
    /// let mut world = ecs::World::new();
    /// let entity = world.spawn_dynamic(bundle);
    /// assert_eq!(world.get::<&str>(entity), Some(&"seven"));
    /// ```
    pub fn spawn_dynamic(&mut self, bundle: DynamicBundle) -> Entity {
        self.spawn_values(bundle)
    }

    /// Creates an entity for each bundle, and returns them in order.
    ///
    /// If the iterator panics, the entities that it had yielded stay. Its length is only a hint.
    ///
    /// # Panics
    /// If the bundle names a type twice.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// let entities = world.spawn_batch((0..100_u32).map(|n| (n,))).to_vec();
    /// assert_eq!(world.get::<u32>(entities[42]), Some(&42));
    /// ```
    #[track_caller]
    pub fn spawn_batch(&mut self, bundles: impl IntoIterator<Item: Bundle>) -> &[Entity] {
        self.spawn_all(bundles.into_iter())
    }

    #[track_caller]
    fn spawn_all<B: Bundle>(&mut self, bundles: impl Iterator<Item = B>) -> &[Entity] {
        refuse_duplicates::<B>();
        if self.observers.any() {
            return self.spawn_batch_observed(bundles);
        }
        self.store.spawn_batch(bundles)
    }

    /// Ends an entity and drops its components. The last entity of its table takes its place in
    /// the order of iteration.
    ///
    /// Its links end. Its sources in a [`Relation`](crate::Relation) that cascades are despawned
    /// before it, in the order linked, and each after its own.
    ///
    /// # Errors
    /// If the entity is not alive in this world.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// let entity = world.spawn(());
    /// assert_eq!(world.despawn(entity), Ok(()));
    /// assert_eq!(world.despawn(entity), Err(ecs::NoSuchEntity));
    /// ```
    pub fn despawn(&mut self, entity: Entity) -> Result<(), NoSuchEntity> {
        if self.observers.any() || self.relations.any() || !self.sparse.all.is_empty() {
            return self.despawn_observed(entity);
        }
        self.store.despawn(entity)
    }

    /// Despawns every entity. Resources, events and hooks stay, and so does the memory, for reuse.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// let entity = world.spawn(());
    /// world.clear();
    /// assert!(!world.contains(entity));
    /// ```
    pub fn clear(&mut self) {
        self.clear_observed();
    }

    /// Whether `entity` is alive in this world.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// let entity = world.spawn(());
    /// assert!(world.contains(entity));
    /// assert!(!ecs::World::new().contains(entity));
    /// ```
    #[inline]
    #[must_use]
    pub fn contains(&self, entity: Entity) -> bool {
        self.store.row(entity).is_some()
    }

    /// A small number for a live entity, to index an array with or to send over a network.
    ///
    /// It is unique among the living, and passes to a later entity when this one is despawned. It
    /// depends only on the spawns and despawns so far, so it is the same in every process.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// let (a, b) = (world.spawn(()), world.spawn(()));
    /// assert_eq!((world.index_of(a), world.index_of(b)), (Some(0), Some(1)));
    /// ```
    #[inline]
    #[must_use]
    pub fn index_of(&self, entity: Entity) -> Option<u32> {
        self.store.locator().index_of(entity)
    }

    /// The live entity that has that [index](Self::index_of).
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// let entity = world.spawn(());
    /// assert_eq!((world.entity_at(0), world.entity_at(1)), (Some(entity), None));
    /// ```
    #[inline]
    #[must_use]
    pub fn entity_at(&self, index: u32) -> Option<Entity> {
        self.store.records().entity_at(index)
    }

    /// The number of live entities.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// world.spawn(());
    /// assert_eq!(world.len(), 1);
    /// ```
    #[inline]
    #[must_use]
    pub fn len(&self) -> usize {
        self.store.len()
    }

    /// Whether no entity is alive.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// world.spawn(());
    /// assert!(!world.is_empty());
    /// ```
    #[inline]
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Makes room, so that spawning `additional` bundles of type `B` allocates nothing.
    ///
    /// # Panics
    /// If the bundle names a type twice, or its table would pass `u32::MAX` entities or a column
    /// `isize::MAX` bytes.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// world.reserve::<(u32, bool)>(1000);
    /// assert!(world.is_empty());
    /// ```
    #[track_caller]
    pub fn reserve<B: Bundle>(&mut self, additional: usize) {
        refuse_duplicates::<B>();
        self.store.reserve::<B>(additional);
    }

    /// Frees the spare rows of every table, the spare room for events and links, the kept lists, the
    /// plans of queries, and what restores have set aside.
    ///
    /// Records stay until the world is dropped, because stale handles point to them.
    ///
    /// A query's plan has a pointer or two per component for every table. A world that has been restored keeps a second
    /// set of columns. Only a restore removes a table.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// world.spawn_batch((0..1000_u32).map(|n| (n,)));
    /// world.clear();
    /// assert!(world.inspect().to_string().contains("0 with u32")); // the empty table still holds memory
    /// world.shrink_to_fit();
    /// assert!(!world.inspect().to_string().contains("0 with u32"));
    /// ```
    pub fn shrink_to_fit(&mut self) {
        self.store.shrink_to_fit();
        self.events.shrink_to_fit();
        self.relations.shrink_to_fit();
        self.observers.shrink_to_fit();
        self.removals.shrink_to_fit();
        self.sparse.all.iter_mut().for_each(|it| it.shrink_to_fit());
        self.last_batch = Vec::new();
        *self.cache = Cache::default();
    }
}

#[inline]
#[track_caller]
fn refuse_duplicates_in<B: Bundle>(_: &B) {
    refuse_duplicates::<B>();
}

impl Default for World {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("World")
            .field("len", &self.len())
            .finish_non_exhaustive()
    }
}
