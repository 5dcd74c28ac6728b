//! Snapshots of a world, and the way back to one. The store's part is in `storage/image`, and that
//! of resources and events in `parts`.
//!
//! **Trusted.** A restore that gives tables other ids must discard the cached plans, which go by id.

mod parts;

use std::any::{TypeId, type_name};
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use parts::{EventsPart, Part, ResourcePart, SparsePart};

use crate::cache::Cache;
use crate::cursors::CursorsImage;
use crate::panics::FirstPanic;
use crate::relations::RelationsImage;
use crate::storage::{Cloners, StoreImage};
use crate::world::{RemovalsImage, Role};
use crate::{Component, RestoreError, UnlistedTypes, World};

/// The types that a [`Snapshot`] holds. List them once, and take a snapshot every frame.
///
/// Every component type that an entity has must be listed, [`Next<T>`](crate::Next) apart from `T`. Every resource,
/// event type, sparse component and [`Local`](crate::Local) must be listed or [left out](Self::leave_out). Links are always included.
///
/// ```
/// use ecs::{Rollback, World};
///
/// #[derive(Clone)]
/// struct Health(u32);
///
/// let mut world = World::new();
/// let knight = world.spawn((Health(10),));
/// let snapshot = Rollback::new().component::<Health>().take(&world)?;
///
/// world.despawn(knight)?;
/// let squire = world.spawn((Health(3),));
/// world.restore(&snapshot)?;
/// assert_eq!(world.get::<Health>(knight).unwrap().0, 10);
/// assert!(!world.contains(squire));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default)]
pub struct Rollback {
    components: Cloners,
    parts: Vec<(PartId, NewPart)>,
    left_out: Vec<TypeId>,
    leaves_out_unlisted: bool,
    /// Of all that is listed, for `Debug`.
    names: Vec<&'static str>,
}

type PartId = (Role, TypeId);
type NewPart = fn() -> Box<dyn Part>;

impl Rollback {
    /// Nothing is listed yet.
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }

    /// Lists a component type.
    #[must_use]
    pub fn component<T: Component + Clone>(mut self) -> Self {
        self.components.add::<T>();
        self.names.push(type_name::<T>());
        self
    }

    /// Lists a resource. If the world had none at the snapshot, a restore removes it.
    #[must_use]
    pub fn resource<T: Component + Clone>(self) -> Self {
        self.part::<T, ResourcePart<T>>(Role::Resource)
    }

    /// Lists a type of event: those that are kept, and how far each reader has got.
    #[must_use]
    pub fn event<E: Component + Clone>(self) -> Self {
        self.part::<E, EventsPart<E>>(Role::Event)
    }

    /// Lists a [sparse](crate::SparseMut) component.
    #[must_use]
    pub fn sparse<T: Component + Clone>(self) -> Self {
        self.part::<T, SparsePart<T>>(Role::Sparse)
    }

    /// Lets a resource, an event type, a sparse component or the value of a [`Local`](crate::Local) stay as it is across a restore, as
    /// the player's input must, unless it is listed. A component in a table cannot be left out.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// world.add_resource('w');
    /// assert!(ecs::Rollback::new().take(&world).is_err());
    /// let snapshot = ecs::Rollback::new().leave_out::<char>().take(&world)?;
    /// world.add_resource('s');
    /// world.restore(&snapshot)?;
    /// assert_eq!(world.resource::<char>(), Some(&'s'));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[must_use]
    pub fn leave_out<T: 'static>(mut self) -> Self {
        self.left_out.push(TypeId::of::<T>());
        self
    }

    /// [Leaves out](Self::leave_out) every resource, event type, sparse component and `Local` that is not listed.
    #[must_use]
    pub fn leave_out_unlisted(mut self) -> Self {
        self.leaves_out_unlisted = true;
        self
    }

    fn part<T: 'static, P: Part + Default>(mut self, role: Role) -> Self {
        if !self.has_part((role, TypeId::of::<T>())) {
            self.parts
                .push(((role, TypeId::of::<T>()), || Box::<P>::default()));
            self.names.push(type_name::<T>());
        }
        self
    }

    fn has_part(&self, id: PartId) -> bool {
        self.parts.iter().any(|it| it.0 == id)
    }

    fn check(&self, world: &World) -> Result<(), UnlistedTypes> {
        let is_known = |role, id| match role {
            Role::Component => self.components.has(id),
            Role::Relation => true,
            _ => {
                self.has_part((role, id)) || self.leaves_out_unlisted || self.left_out.contains(&id)
            }
        };
        world.check_listed(is_known, |role, name| match role {
            Role::Component => format!("call `Rollback::component::<{name}>`"),
            Role::Local => {
                format!("move it to a resource, or call `Rollback::leave_out::<{name}>`")
            }
            _ => format!("call `Rollback::{role}::<{name}>` or `leave_out`"),
        })
    }

    /// A snapshot of `world` as it is now.
    ///
    /// # Errors
    /// Names each type in use that is neither listed nor left out.
    pub fn take(&self, world: &World) -> Result<Snapshot, UnlistedTypes> {
        let mut snapshot = Snapshot::default();
        self.retake(world, &mut snapshot)?;
        Ok(snapshot)
    }

    /// As [`take`](Self::take), into the memory of an earlier snapshot. For plain data that
    /// allocates nothing, unless the world has grown.
    ///
    /// # Errors
    /// As for `take`. The snapshot then stays as it was.
    ///
    /// # Panics
    /// If a `Clone` does. The snapshot then holds no world, until it is retaken.
    ///
    /// ```
    /// let (mut world, rollback) = (ecs::World::new(), ecs::Rollback::new().component::<u32>());
    /// let mut ring: [ecs::Snapshot; 8] = Default::default();
    /// for frame in 0..20 {
    ///     rollback.retake(&world, &mut ring[frame % 8])?;
    ///     world.spawn((7_u32,));
    /// }
    /// world.restore(&ring[15 % 8])?;
    /// assert_eq!(world.len(), 15);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn retake(&self, world: &World, snapshot: &mut Snapshot) -> Result<(), UnlistedTypes> {
        self.check(world)?;
        snapshot.is_whole = false;
        (snapshot.store).take(&world.store, &self.components, &mut snapshot.scratch);
        if !(snapshot.parts.iter().map(|it| it.0)).eq(self.parts.iter().map(|it| it.0)) {
            snapshot.parts = self.parts.iter().map(|&(id, new)| (id, new())).collect();
        }
        snapshot.parts.iter_mut().for_each(|it| it.1.take(world));
        (snapshot.relations).take(&world.relations, world.store.records());
        snapshot.removals.take(&world.removals);
        snapshot.change_cursors.take(&world.change_cursors);
        snapshot.is_whole = true;
        Ok(())
    }
}

impl fmt::Debug for Rollback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Rollback").field(&self.names).finish()
    }
}

/// One moment of one world, for [`World::restore`]. Made by [`Rollback::take`].
///
/// The default holds no world, and is there to be [retaken](Rollback::retake). A snapshot drops its copies as a
/// `Vec` does: if two of their destructors panic, the process aborts.
#[derive(Default)]
pub struct Snapshot {
    is_whole: bool,
    store: StoreImage,
    parts: Vec<(PartId, Box<dyn Part>)>,
    relations: RelationsImage,
    removals: RemovalsImage,
    change_cursors: CursorsImage,
    scratch: Vec<usize>,
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot")
            .field("len", &if self.is_whole { self.store.len() } else { 0 })
            .finish_non_exhaustive()
    }
}

impl World {
    /// Puts the world back as it was at `snapshot`: values, links, every order of iteration, the
    /// indices of later spawns, the listed resources and events, and what each system will see as
    /// changed. Snapshots may be restored in any order, any number of times. See [`Rollback`] for an
    /// example.
    ///
    /// The handles that were live at the snapshot are live again. Every other is refused, and is never
    /// issued again. That includes a [`Spawner`](crate::Spawner)'s whose command has yet to apply.
    ///
    /// No hook runs, and what is [left out](Rollback::leave_out) stays as it is. To learn what a restore has
    /// altered, use [`Watched`](crate::Watched). What a system's closure has captured is left alone too.
    ///
    /// It costs by the entities that live, and once warm allocates nothing for plain data. A restore that changes the set
    /// of tables drops the plans of queries, so the next frame allocates.
    ///
    /// # Errors
    /// If the snapshot is of another world, or of none. Nothing has changed then.
    ///
    /// # Panics
    /// If a `Clone` does, with nothing changed. If a `Drop` does, once the world is restored.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), RestoreError> {
        if !snapshot.is_whole {
            return Err(RestoreError::NoWorld);
        } else if snapshot.store.world() != Some(self.store.records().world_number()) {
            return Err(RestoreError::OtherWorld);
        }
        let (parts, mut panic) = (
            || snapshot.parts.iter().map(|it| &it.1),
            FirstPanic::default(),
        );
        let restored = catch_unwind(AssertUnwindSafe(|| {
            parts().for_each(|part| part.stage(self));
            self.store
                .restore(&snapshot.store, &mut self.table_list, &mut panic)
        }));
        let restored = restored.unwrap_or_else(|payload| {
            let mut later = FirstPanic::default();
            parts().for_each(|part| later.catch(|| part.unstage(self)));
            later.discard();
            resume_unwind(payload)
        });
        // Only old plans are dropped here, so no code of the user's sees them out of date.
        if restored.has_other_tables {
            *self.cache = Cache::default();
        }
        self.relations.restore(&snapshot.relations);
        (self.removals).restore(&snapshot.removals, self.store.locator());
        self.change_cursors.restore(&snapshot.change_cursors);
        parts().for_each(|part| part.commit(self, &mut panic));
        let locator = self.store.locator();
        (self.sparse.all.iter_mut()).for_each(|it| it.drop_dead(locator, &mut panic));
        panic.resume();
        Ok(())
    }
}
