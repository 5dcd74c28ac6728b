//! Changes that are recorded now and made later.

use std::fmt;
use std::ops::Range;

use scheduler::{ParallelRange, parallel_reduce};

use crate::bundle::{Parcel, refuse_duplicates};
use crate::panics::FirstPanic;
use crate::{Bundle, Component, Entity, NoSuchEntity, World};

type Outcome = Result<(), NoSuchEntity>;

enum Command {
    /// Carries no value, so it needs no allocation.
    Plain(fn(&mut World, Entity) -> Outcome, Entity),
    Boxed(Box<dyn FnOnce(&mut World) -> Outcome + Send + Sync>),
}

/// A list of spawns, despawns, adds and removes, to make when the world is no longer borrowed.
///
/// Commands apply in the order recorded. Parallel loops record through
/// [`View::par_record`](crate::View::par_record) or [`Commands::par_record`], which give the order
/// of a serial loop. A system takes `&mut Commands`, and its [`Schedule`](crate::Schedule) applies
/// them. Commands that are dropped are not applied.
///
/// ```
/// use ecs::{Commands, Entity, World};
///
/// let mut world = World::new();
/// world.spawn_batch([(0_u32,), (5,)]);
///
/// let mut commands = Commands::new();
/// for (entity, &health) in world.read::<(Entity, &u32)>() {
///     if health == 0 {
///         commands.despawn(entity);
///     }
/// }
/// commands.apply(&mut world);
/// assert_eq!(world.len(), 1);
/// ```
#[derive(Default)]
#[doc(alias = "CommandBuffer")]
pub struct Commands {
    list: Vec<Command>,
}

impl Commands {
    /// An empty list. Allocates nothing.
    ///
    /// ```
    /// assert!(ecs::Commands::new().is_empty());
    /// ```
    #[must_use]
    pub const fn new() -> Self {
        Self { list: Vec::new() }
    }

    /// Records a [`World::spawn`]. To use the new entity's handle, see [`defer`](Self::defer).
    ///
    /// # Panics
    /// Now, if the bundle names a type twice.
    ///
    /// ```
    /// # let (mut world, mut commands) = (ecs::World::new(), ecs::Commands::new());
    /// commands.spawn((7_u32, true));
    /// commands.apply(&mut world);
    /// assert_eq!(world.entities_with::<u32>().len(), 1);
    /// ```
    #[track_caller]
    pub fn spawn<B: Bundle>(&mut self, components: B) {
        refuse_duplicates::<B>();
        let mut parcel = Parcel(Some(components));
        self.list.push(Command::Boxed(Box::new(move |world| {
            world.store.spawn(parcel.open());
            Ok(())
        })));
    }

    /// Records a [`World::despawn`].
    ///
    /// ```
    /// # let (mut world, mut commands) = (ecs::World::new(), ecs::Commands::new());
    /// let entity = world.spawn(());
    /// commands.despawn(entity);
    /// commands.apply(&mut world);
    /// assert!(!world.contains(entity));
    /// ```
    pub fn despawn(&mut self, entity: Entity) {
        self.list.push(Command::Plain(World::despawn, entity));
    }

    /// Records a [`World::add`]. A component that it replaces is dropped.
    ///
    /// ```
    /// # let (mut world, mut commands) = (ecs::World::new(), ecs::Commands::new());
    /// let entity = world.spawn(());
    /// commands.add(entity, 7_u32);
    /// commands.apply(&mut world);
    /// assert_eq!(world.get::<u32>(entity), Some(&7));
    /// ```
    pub fn add<T: Component>(&mut self, entity: Entity, component: T) {
        self.add_bundle(entity, (component,));
    }

    /// Records a [`World::add_bundle`].
    ///
    /// # Panics
    /// Now, if the bundle names a type twice.
    ///
    /// ```
    /// # let (mut world, mut commands) = (ecs::World::new(), ecs::Commands::new());
    /// let entity = world.spawn(());
    /// commands.add_bundle(entity, (7_u32, true));
    /// commands.apply(&mut world);
    /// assert!(world.read::<(&u32, &bool)>().contains(entity));
    /// ```
    #[track_caller]
    pub fn add_bundle<B: Bundle>(&mut self, entity: Entity, bundle: B) {
        refuse_duplicates::<B>();
        let mut parcel = Parcel(Some(bundle));
        self.list.push(Command::Boxed(Box::new(move |world| {
            world.store.add(entity, parcel.open())
        })));
    }

    /// Records a [`World::remove`]. The component is dropped.
    ///
    /// ```
    /// # let (mut world, mut commands) = (ecs::World::new(), ecs::Commands::new());
    /// let entity = world.spawn((7_u32,));
    /// commands.remove::<u32>(entity);
    /// commands.apply(&mut world);
    /// assert_eq!(world.get::<u32>(entity), None);
    /// ```
    pub fn remove<T: Component>(&mut self, entity: Entity) {
        self.remove_bundle::<(T,)>(entity);
    }

    /// Records a [`World::remove_bundle`]. The components are dropped.
    ///
    /// # Panics
    /// Now, if the bundle names a type twice.
    ///
    /// ```
    /// # let (mut world, mut commands) = (ecs::World::new(), ecs::Commands::new());
    /// let entity = world.spawn((7_u32, true));
    /// commands.remove_bundle::<(u32, bool)>(entity);
    /// commands.apply(&mut world);
    /// assert_eq!(world.get::<bool>(entity), None);
    /// ```
    #[track_caller]
    pub fn remove_bundle<B: Bundle>(&mut self, entity: Entity) {
        refuse_duplicates::<B>();
        let remove = |world: &mut World, entity| {
            drop(Parcel(world.remove_bundle::<B>(entity)));
            world.contains(entity).then_some(()).ok_or(NoSuchEntity)
        };
        self.list.push(Command::Plain(remove, entity));
    }

    /// Records any change, such as spawning entities that refer to each other.
    ///
    /// ```
    /// # let (mut world, mut commands) = (ecs::World::new(), ecs::Commands::new());
    /// struct Parent(ecs::Entity);
    ///
    /// commands.defer(|world| {
    ///     let parent = world.spawn(());
    ///     world.spawn((Parent(parent),));
    /// });
    /// commands.apply(&mut world);
    /// assert_eq!(world.len(), 2);
    /// ```
    pub fn defer(&mut self, change: impl FnOnce(&mut World) + Send + Sync + 'static) {
        self.list.push(Command::Boxed(Box::new(|world| {
            change(world);
            Ok(())
        })));
    }

    /// Runs `task` in parallel, with a list for each chunk of `range`, and appends the lists in the
    /// order of their chunks. The chunks depend only on the range and its grain, even if that is 0.
    /// If the loop panics, nothing is appended.
    ///
    /// ```
    /// # let (mut world, mut commands) = (ecs::World::new(), ecs::Commands::new());
    /// commands.par_record(|chunk, commands| chunk.for_each(|n| commands.spawn((n,))), 0..1000);
    /// commands.apply(&mut world);
    /// assert!(world.read::<&usize>().iter().copied().eq(0..1000));
    /// ```
    pub fn par_record(
        &mut self,
        task: impl Fn(Range<usize>, &mut Commands) + Sync,
        range: impl Into<ParallelRange>,
    ) {
        let record = |chunk| {
            let mut part = Self::new();
            task(chunk, &mut part);
            part
        };
        let join = |mut first: Self, mut second: Self| {
            first.list.append(&mut second.list);
            first
        };
        if let Some(mut all) = parallel_reduce(record, join, range) {
            self.list.append(&mut all.list);
        }
    }

    /// Makes the changes in order, and empties the list. A command on an entity that is dead by
    /// its turn is skipped; the result is the number of those.
    ///
    /// If a command panics, as a component's `Drop` may, the others are still applied, and then the
    /// first panic continues.
    ///
    /// ```
    /// # let (mut world, mut commands) = (ecs::World::new(), ecs::Commands::new());
    /// let entity = world.spawn(());
    /// commands.despawn(entity);
    /// commands.add(entity, 7_u32);
    /// assert_eq!(commands.apply(&mut world), 1);
    /// ```
    pub fn apply(&mut self, world: &mut World) -> usize {
        let mut skipped = 0;
        FirstPanic::run_all(self.list.drain(..), |command| {
            let outcome = match command {
                Command::Plain(change, entity) => change(world, entity),
                Command::Boxed(change) => change(world),
            };
            skipped += usize::from(outcome.is_err());
        });
        skipped
    }

    /// The number of commands that wait.
    ///
    /// ```
    /// let mut commands = ecs::Commands::new();
    /// commands.spawn(());
    /// assert_eq!(commands.len(), 1);
    /// ```
    #[must_use]
    pub fn len(&self) -> usize {
        self.list.len()
    }

    /// Whether no command waits.
    ///
    /// ```
    /// let mut commands = ecs::Commands::new();
    /// commands.spawn(());
    /// assert!(!commands.is_empty());
    /// ```
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }
}

impl Drop for Commands {
    fn drop(&mut self) {
        FirstPanic::run_all(self.list.drain(..), drop);
    }
}

impl fmt::Debug for Commands {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Commands")
            .field("len", &self.len())
            .finish()
    }
}
