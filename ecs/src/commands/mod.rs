//! Changes that are recorded now and made later: what each one does (`add`, `kinds`), the memory
//! that holds them (`arena`), recording from many threads (`parallel`), and handles for recorded
//! spawns (`spawner`).

mod add;
mod arena;
mod kinds;
mod parallel;
mod spawner;

use std::fmt;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use arena::{Arena, Command};
use parallel::Part;
pub use spawner::Spawner;

use crate::bundle::{Owned, check_recorded};
use crate::entity::Reservations;
use crate::panics::FirstPanic;
use crate::retention::Retention;
use crate::{Bundle, Component, DynamicBundle, Entity, Relation, World};

/// A list of spawns, despawns, adds, removes and links, to make when the world is no longer
/// borrowed.
///
/// Commands apply in the order recorded. Parallel loops record through
/// [`View::par_record`](crate::View::par_record) or [`Commands::par_record`], which give the order
/// of a serial loop. A system takes `&mut Commands`, and its [`Schedule`](crate::Schedule) applies
/// them. Commands that are dropped are not applied.
///
/// A list keeps its memory, so recording allocates nothing once it is warm. It gives the memory of
/// a burst back after it has been applied a few times with much less in it.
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
    arena: Arena,
    reservations: Reservations,
    retention: Retention,
    /// The lists that [`Self::par_record`] lends, kept for their memory.
    parts: Vec<Part>,
}

impl Commands {
    /// An empty list. Allocates nothing.
    ///
    /// ```
    /// assert!(ecs::Commands::new().is_empty());
    /// ```
    #[must_use]
    pub const fn new() -> Self {
        Self {
            arena: Arena::new(),
            reservations: Reservations::new(),
            retention: Retention::new(),
            parts: Vec::new(),
        }
    }

    /// Records a [`World::spawn`]. To use the new entity's handle, see [`Spawner`].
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
        check_recorded::<B>();
        self.record(kinds::Spawn(PhantomData), components);
    }

    /// Records a [`World::spawn_dynamic`].
    ///
    /// ```
    /// # let (mut world, mut commands) = (ecs::World::new(), ecs::Commands::new());
    /// let mut bundle = ecs::DynamicBundle::new();
    /// bundle.add(7_u32);
    /// commands.spawn_dynamic(bundle);
    /// commands.apply(&mut world);
    /// assert_eq!(world.entities_with::<u32>().len(), 1);
    /// ```
    pub fn spawn_dynamic(&mut self, bundle: DynamicBundle) {
        self.defer(|world| _ = world.spawn_dynamic(bundle));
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
        self.record(kinds::Despawn(entity), ());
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
    #[track_caller]
    pub fn add<T: Component>(&mut self, entity: Entity, component: T) {
        check_recorded::<(T,)>();
        self.record(add::Add(entity, PhantomData), (component,));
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
        check_recorded::<B>();
        self.record(add::Add(entity, PhantomData), bundle);
    }

    /// Records a [`World::add_dynamic`].
    ///
    /// ```
    /// # let (mut world, mut commands) = (ecs::World::new(), ecs::Commands::new());
    /// let entity = world.spawn(());
    /// let mut bundle = ecs::DynamicBundle::new();
    /// bundle.add(7_u32);
    /// commands.add_dynamic(entity, bundle);
    /// commands.apply(&mut world);
    /// assert_eq!(world.get::<u32>(entity), Some(&7));
    /// ```
    pub fn add_dynamic(&mut self, entity: Entity, bundle: DynamicBundle) {
        self.record(kinds::AddDynamic(entity), (bundle,));
    }

    /// Records a [`SparseMut::insert`](crate::SparseMut::insert), as for an entity that is yet to be spawned.
    ///
    /// ```
    /// # let (mut world, mut commands) = (ecs::World::new(), ecs::Commands::new());
    /// let entity = world.spawner().spawn(&mut commands, ());
    /// commands.add_sparse(entity, 7_u32);
    /// commands.apply(&mut world);
    /// assert_eq!(world.sparse::<u32>().get(entity), Some(&7));
    /// ```
    pub fn add_sparse<T: Component>(&mut self, entity: Entity, value: T) {
        self.record(kinds::AddSparse(entity, PhantomData), (value,));
    }

    /// Records a [`SparseMut::remove`](crate::SparseMut::remove). The value is dropped.
    ///
    /// ```
    /// # let (mut world, mut commands) = (ecs::World::new(), ecs::Commands::new());
    /// let entity = world.spawn(());
    /// world.sparse_mut().insert(entity, 7_u32)?;
    /// commands.remove_sparse::<u32>(entity);
    /// commands.apply(&mut world);
    /// assert_eq!(world.sparse::<u32>().get(entity), None);
    /// # Ok::<(), ecs::NoSuchEntity>(())
    /// ```
    pub fn remove_sparse<T: Component>(&mut self, entity: Entity) {
        self.record(kinds::RemoveSparse::<T>(entity, PhantomData), ());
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
    #[track_caller]
    pub fn remove<T: Component>(&mut self, entity: Entity) {
        self.remove_bundle::<(T,)>(entity);
    }

    /// Records the removal of those types of `B` that the entity has. The components are dropped.
    ///
    /// # Panics
    /// Now, if the bundle names a type twice.
    ///
    /// ```
    /// # let (mut world, mut commands) = (ecs::World::new(), ecs::Commands::new());
    /// let entity = world.spawn((7_u32, true));
    /// commands.remove_bundle::<(u32, char, bool)>(entity);
    /// commands.apply(&mut world);
    /// assert_eq!((world.get::<u32>(entity), world.get::<bool>(entity)), (None, None));
    /// ```
    #[track_caller]
    pub fn remove_bundle<B: Bundle>(&mut self, entity: Entity) {
        check_recorded::<B>();
        self.record(kinds::Remove::<B>(entity, PhantomData), ());
    }

    /// Records a [`World::link`]. A link that would be refused is skipped.
    ///
    /// ```
    /// # let (mut world, mut commands) = (ecs::World::new(), ecs::Commands::new());
    /// let (turret, tank) = (world.spawn(()), world.spawn(()));
    /// commands.link::<ecs::ChildOf>(turret, tank);
    /// commands.apply(&mut world);
    /// assert_eq!(world.target::<ecs::ChildOf>(turret), Some(tank));
    /// ```
    pub fn link<R: Relation>(&mut self, source: Entity, target: Entity) {
        self.record(kinds::Link::<R>([source, target], PhantomData), ());
    }

    /// Records a [`World::unlink`].
    ///
    /// ```
    /// # let (mut world, mut commands) = (ecs::World::new(), ecs::Commands::new());
    /// let (turret, tank) = (world.spawn(()), world.spawn(()));
    /// commands.link::<ecs::ChildOf>(turret, tank);
    /// commands.unlink::<ecs::ChildOf>(turret);
    /// commands.apply(&mut world);
    /// assert_eq!(world.target::<ecs::ChildOf>(turret), None);
    /// ```
    pub fn unlink<R: Relation>(&mut self, source: Entity) {
        self.record(kinds::Unlink::<R>(source, PhantomData), ());
    }

    /// Records a [`World::add_resource`]. A resource that it replaces is dropped.
    ///
    /// ```
    /// # let (mut world, mut commands) = (ecs::World::new(), ecs::Commands::new());
    /// commands.add_resource(7_u32);
    /// commands.apply(&mut world);
    /// assert_eq!(world.resource::<u32>(), Some(&7));
    /// ```
    pub fn add_resource<T: Component>(&mut self, value: T) {
        self.defer(|world| _ = world.add_resource(value));
    }

    /// Records a [`World::remove_resource`]. The resource is dropped.
    ///
    /// ```
    /// # let (mut world, mut commands) = (ecs::World::new(), ecs::Commands::new());
    /// world.add_resource(7_u32);
    /// commands.remove_resource::<u32>();
    /// commands.apply(&mut world);
    /// assert_eq!(world.resource::<u32>(), None);
    /// ```
    pub fn remove_resource<T: Component>(&mut self) {
        self.defer(|world| _ = world.remove_resource::<T>());
    }

    /// Records a [`World::send`]. Unlike an [`EventWriter`](crate::EventWriter), it conflicts with nothing.
    ///
    /// ```
    /// # let (mut world, mut commands) = (ecs::World::new(), ecs::Commands::new());
    /// commands.send('x');
    /// commands.apply(&mut world);
    /// let mut reader = ecs::SystemState::<ecs::EventReader<char>>::new();
    /// reader.run(&mut world, |mut keys| assert!(keys.read().eq(&['x'])));
    /// ```
    pub fn send<E: Component>(&mut self, event: E) {
        self.defer(|world| world.send(event));
    }

    /// Records a [`World::trigger`].
    ///
    /// ```
    /// # let (mut world, mut commands) = (ecs::World::new(), ecs::Commands::new());
    /// world.observe(|key: ecs::On<char>, commands: &mut ecs::Commands| commands.add(key.entity(), *key));
    /// let entity = world.spawn(());
    /// commands.trigger(entity, 'x');
    /// commands.apply(&mut world);
    /// assert_eq!(world.get::<char>(entity), Some(&'x'));
    /// ```
    pub fn trigger<E: Component>(&mut self, entity: Entity, event: E) {
        self.record(kinds::Trigger(entity, PhantomData), (event,));
    }

    /// Records any change.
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
    #[doc(alias = "queue")]
    pub fn defer(&mut self, change: impl FnOnce(&mut World) + Send + Sync + 'static) {
        self.record(kinds::Defer(PhantomData), (change,));
    }

    /// Makes the changes in order, and empties the list. A command on an entity that is dead by
    /// its turn is skipped, and so is a link that would close a cycle; the result is the number of
    /// those.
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
        if self.is_empty() {
            self.end_round(0);
            return 0;
        }
        let mut panic = FirstPanic::default();
        let skipped = scheduler::label("apply commands", || self.drain(Some(world), &mut panic));
        panic.resume();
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
        self.arena.len()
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
        self.len() == 0
    }

    /// Empties the list into `world`, or drops the commands if there is none. Returns the number
    /// that were skipped. Never unwinds.
    pub(crate) fn drain(&mut self, world: Option<&mut World>, panic: &mut FirstPanic) -> usize {
        let used = self.arena.bytes();
        let skipped = self.arena.drain(world, &mut self.reservations, panic);
        self.reservations.give_back();
        self.end_round(used);
        skipped
    }

    /// Notes that `used` bytes were needed since the list was last empty.
    #[inline]
    fn end_round(&mut self, used: usize) {
        if let Some(bytes) = self.retention.end_round(used, self.arena.capacity()) {
            self.arena.shrink_to(bytes);
            self.parts = Vec::new();
        }
    }

    #[inline]
    fn record<C: Command>(&mut self, command: C, values: C::Values) {
        let mut slot = MaybeUninit::uninit();
        self.arena.push(command, Owned::new(&mut slot, values));
    }
}

impl Drop for Commands {
    fn drop(&mut self) {
        let mut panic = FirstPanic::default();
        self.arena.drain(None, &mut self.reservations, &mut panic);
        panic.resume();
    }
}

impl fmt::Debug for Commands {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Commands")
            .field("len", &self.len())
            .finish()
    }
}
