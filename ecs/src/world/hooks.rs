//! Observers that take just the component's value.

use std::any::type_name;

use super::Topic;
use crate::{Commands, Component, Entity, World};

impl World {
    /// Calls `hook` whenever a `T` has arrived on an entity: by a spawn, an add, a replacement or a
    /// command. It is not called for the values that are there already.
    ///
    /// A hook is the short form of an [observer](Self::observe) of [`Adding<T>`](crate::Adding), and runs as one.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// world.on_add::<u32>(|entity, &size, commands| commands.add(entity, size > 10));
    /// let entity = world.spawn((50_u32,));
    /// assert_eq!(world.get::<bool>(entity), Some(&true));
    /// ```
    #[doc(alias = "on_insert")]
    pub fn on_add<T: Component>(
        &mut self,
        hook: impl Fn(Entity, &T, &mut Commands) + Send + Sync + 'static,
    ) {
        let id = self.register::<T>();
        self.add_hook(Topic::Arrived(id), hook);
    }

    /// Calls `hook` whenever a `T` is about to leave an entity: by a remove, a replacement, a
    /// despawn, [`clear`](Self::clear) or a command. Dropping the world calls no hook.
    ///
    /// A replacement calls this with the old value, and then [`on_add`](Self::on_add) with the new
    /// one. It runs as an observer of [`Removing<T>`](crate::Removing).
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// world.on_remove::<u32>(|_, &gold, commands| commands.spawn(("loot", u64::from(gold))));
    /// let dragon = world.spawn((500_u32,));
    /// world.despawn(dragon)?;
    /// assert!(world.read::<&u64>().iter().eq(&[500]));
    /// # Ok::<(), ecs::NoSuchEntity>(())
    /// ```
    #[doc(alias = "on_replace", alias = "on_despawn")]
    pub fn on_remove<T: Component>(
        &mut self,
        hook: impl Fn(Entity, &T, &mut Commands) + Send + Sync + 'static,
    ) {
        let id = self.register::<T>();
        self.add_hook(Topic::Leaving(id), hook);
    }

    fn add_hook<T: Component>(
        &mut self,
        topic: Topic,
        hook: impl Fn(Entity, &T, &mut Commands) + Send + Sync + 'static,
    ) {
        self.observers.rank(topic);
        self.observers.add(
            topic,
            type_name::<T>(),
            move |world, entity, _, recorded| {
                let commands = world.observers.list(recorded);
                hook(
                    entity,
                    world.get(entity).expect("the entity has the type"),
                    commands,
                );
            },
        );
    }
}
