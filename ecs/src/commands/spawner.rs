//! Recorded spawns that have a handle at once.
//!
//! Invariant: a reserved handle goes into exactly one command, which either spawns or cancels it.
#![allow(unsafe_code, reason = "a reserved record must come to life only once")]

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use super::arena::{Command, Target};
use crate::bundle::{Owned, check_recorded};
use crate::entity::{Reservations, Reserved, SpareRecords};
use crate::{Bundle, Commands, Entity, World};

/// Records spawns whose handles are known at once, so that later commands and components can refer
/// to them. It is a parameter of systems, or comes from [`World::spawner`] or [`World::split`].
///
/// All threads of a parallel loop may share one. The entity gets its place in every order, and its
/// [index](World::index_of), when the command applies, so neither depends on timing.
///
/// A world that uses one takes 8 more bytes an index, and keeps 36 for each handle that was ever pending at one time.
///
/// ```
/// use ecs::{ChildOf, Commands, Schedule, Spawner, World};
///
/// fn build_tank(spawner: Spawner, commands: &mut Commands) {
///     let hull = spawner.spawn(commands, ("hull",));
///     let turret = spawner.spawn(commands, ("turret",));
///     commands.link::<ChildOf>(turret, hull);
/// }
///
/// let mut world = World::new();
/// Schedule::new().add_system(build_tank).run(&mut world);
/// let hull = world.entities_with::<&str>()[0];
/// assert_eq!(world.sources::<ChildOf>(hull).count(), 1);
/// ```
#[derive(Clone, Copy)]
pub struct Spawner<'w>(&'w Arc<SpareRecords>);

impl Spawner<'_> {
    /// Records a spawn in `commands`, and returns the handle that the entity will have.
    ///
    /// The world refuses the handle until the command applies. If it never does, because the list
    /// is dropped, the handle is refused for ever. So it is if the list is applied to another world, or
    /// after a [`restore`](World::restore), which skips the command.
    ///
    /// # Panics
    /// If the bundle names a type twice.
    ///
    /// ```
    /// # let (mut world, mut commands) = (ecs::World::new(), ecs::Commands::new());
    /// let entity = world.spawner().spawn(&mut commands, (7_u32,));
    /// assert!(!world.contains(entity));
    /// commands.apply(&mut world);
    /// assert_eq!(world.get::<u32>(entity), Some(&7));
    /// ```
    #[inline]
    #[track_caller]
    pub fn spawn<B: Bundle>(&self, commands: &mut Commands, components: B) -> Entity {
        check_recorded::<B>();
        let reserved = commands.reservations.reserve(self.0);
        commands.record(SpawnReserved(reserved, PhantomData), components);
        reserved.entity
    }

    /// As [`spawn`](Self::spawn), for a [`ChildOf`](crate::ChildOf) `parent`. If that is dead by then, the command is
    /// skipped, since the child would have gone with it.
    ///
    /// # Panics
    /// If the bundle names a type twice.
    ///
    /// ```
    /// # let (mut world, mut commands) = (ecs::World::new(), ecs::Commands::new());
    /// let tank = world.spawner().spawn(&mut commands, ("hull",));
    /// let turret = world.spawner().spawn_child(&mut commands, tank, ("turret",));
    /// commands.apply(&mut world);
    /// assert_eq!(world.target::<ecs::ChildOf>(turret), Some(tank));
    /// ```
    #[inline]
    #[track_caller]
    #[doc(alias = "with_children")]
    pub fn spawn_child<B: Bundle>(
        &self,
        commands: &mut Commands,
        parent: Entity,
        components: B,
    ) -> Entity {
        check_recorded::<B>();
        let reserved = commands.reservations.reserve(self.0);
        commands.record(
            SpawnChild(SpawnReserved(reserved, PhantomData), parent),
            components,
        );
        reserved.entity
    }
}

impl fmt::Debug for Spawner<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Spawner").finish_non_exhaustive()
    }
}

impl World {
    /// The [`Spawner`] of this world.
    ///
    /// ```
    /// # let (mut world, mut commands) = (ecs::World::new(), ecs::Commands::new());
    /// let entity = world.spawner().spawn(&mut commands, ());
    /// commands.apply(&mut world);
    /// assert!(world.contains(entity));
    /// ```
    #[must_use]
    #[doc(alias = "reserve_entity")]
    pub fn spawner(&self) -> Spawner<'_> {
        Spawner(self.store.records().spares())
    }
}

struct SpawnReserved<B>(Reserved, PhantomData<B>);

impl<B: Bundle> SpawnReserved<B> {
    /// Spawns the entity without a word to observers, or cancels it if its handle has lapsed or it is not `wanted`.
    #[inline]
    fn spawn(self, values: Owned<'_, B>, target: &mut Target<'_>, wanted: bool) -> Option<Entity> {
        let store = &mut target.world.store;
        if !(wanted && self.0.is_valid_in(store.records().spares())) {
            self.cancel(target.reservations);
            return None;
        }
        // SAFETY: this world reserved the handle, and this is its one command.
        unsafe { store.spawn_reserved(self.0, values) };
        Some(self.0.entity)
    }
}

impl<B: Bundle> Command for SpawnReserved<B> {
    type Values = B;

    #[inline]
    fn apply(self, values: Owned<'_, B>, mut target: Target<'_>) -> bool {
        let spawned = self.spawn(values, &mut target, true);
        spawned.map(|it| target.world.after_spawn(it)).is_some()
    }

    fn cancel(self, reservations: &mut Reservations) {
        reservations.cancel(self.0);
    }
}

/// With its parent.
struct SpawnChild<B>(SpawnReserved<B>, Entity);

impl<B: Bundle> Command for SpawnChild<B> {
    type Values = B;

    #[inline]
    fn apply(self, values: Owned<'_, B>, mut target: Target<'_>) -> bool {
        let has_parent = target.world.contains(self.1);
        let spawned = self.0.spawn(values, &mut target, has_parent);
        spawned
            .map(|it| target.world.after_spawn_child(it, self.1))
            .is_some()
    }

    fn cancel(self, reservations: &mut Reservations) {
        self.0.cancel(reservations);
    }
}
