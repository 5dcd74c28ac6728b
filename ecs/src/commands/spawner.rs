//! Recorded spawns that have a handle at once.
//!
//! Invariant: a reserved handle goes into exactly one command, which either spawns or cancels it.
#![allow(unsafe_code, reason = "a reserved record must come to life only once")]

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use super::arena::{Command, Target};
use crate::bundle::{Owned, refuse_duplicates};
use crate::entity::{Reservations, Reserved, SpareRecords};
use crate::{Bundle, Commands, Entity, World};

/// Records spawns whose handles are known at once, so that later commands and components can refer
/// to them. It is a parameter of systems, or comes from [`World::spawner`] or [`World::split`].
///
/// All threads of a parallel loop may share one. The entity gets its place in every order, and its
/// [index](World::index_of), when the command applies, so neither depends on timing.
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
        refuse_duplicates::<B>();
        let reserved = commands.reservations.reserve(self.0);
        commands.record(SpawnReserved(reserved, PhantomData), components);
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

impl<B: Bundle> Command for SpawnReserved<B> {
    type Values = B;

    #[inline]
    fn apply(self, values: Owned<'_, B>, target: Target<'_>) -> bool {
        let (reserved, world) = (self.0, target.world);
        if !reserved.is_valid_in(world.store.records().spares()) {
            self.cancel(target.reservations);
            return false;
        }
        // SAFETY: this world reserved the handle, and this is its one command.
        unsafe { (world.store).spawn_reserved(reserved, values) };
        world.after_spawn(reserved.entity);
        true
    }

    fn cancel(self, reservations: &mut Reservations) {
        reservations.cancel(self.0);
    }
}
