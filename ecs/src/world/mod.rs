//! The world, and the lives of its entities. Its other methods are in the modules below.

mod components;
mod lists;
mod resources;
mod views;

use std::fmt;

pub use components::EntityRef;
pub(crate) use resources::Resource;
use resources::Resources;

use crate::cache::Cache;
use crate::storage::Store;
use crate::{Bundle, Entity, NoSuchEntity};

/// Entities, their components, and resources.
///
/// If a component's `Drop` panics inside one of these methods, the method still does all of its
/// work, and then continues the first such panic. The world stays usable. If the thread is already
/// unwinding, that panic is swallowed, since a second one would abort.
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
}

impl World {
    /// An empty world.
    ///
    /// # Panics
    /// If the process has already created 2⁴⁰ worlds.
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
        }
    }

    /// Creates an entity with a tuple of components.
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
        self.store.spawn(components)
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
        self.store.spawn_batch(bundles.into_iter())
    }

    /// Ends an entity and drops its components. The last entity of its table takes its place in
    /// the order of iteration.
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
        self.store.despawn(entity)
    }

    /// Despawns every entity. Resources stay, and so does the memory, for reuse.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// let entity = world.spawn(());
    /// world.clear();
    /// assert!(!world.contains(entity));
    /// ```
    pub fn clear(&mut self) {
        self.store.clear();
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
        self.store.reserve::<B>(additional);
    }

    /// Frees the spare rows of every table, the kept lists and the plans of queries.
    ///
    /// Records stay until the world is dropped, because stale handles point to them.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// world.spawn_batch((0..1000_u32).map(|n| (n,)));
    /// world.clear();
    /// world.shrink_to_fit();
    /// ```
    pub fn shrink_to_fit(&mut self) {
        self.store.shrink_to_fit();
        *self.cache = Cache::default();
    }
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
