//! The kept list of the entities that have a component.
//!
//! Invariant: the version of a list is the turnover of its type, which changes only under
//! `&mut World`.
#![allow(
    unsafe_code,
    reason = "the cache cannot check where its versions come from"
)]

use std::marker::PhantomData;

use crate::{Component, Entity, With, World};

struct List<T> {
    entities: Vec<Entity>,
    /// Scratch for putting them in order.
    marks: Vec<u64>,
    component: PhantomData<T>,
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self {
            entities: Vec::new(),
            marks: Vec::new(),
            component: PhantomData,
        }
    }
}

impl World {
    /// The entities that have a `T`.
    ///
    /// The world keeps the list, so this costs nothing while no entity has gained or lost a `T`.
    /// The first call after such a change lists the handles anew, into the same memory.
    ///
    /// The order is that of the entities' records, and may differ from a view's. Two entities keep
    /// their order for as long as they live, and reading the list changes nothing.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// let heavy = world.spawn((9.5_f32,));
    /// world.spawn(("weightless",));
    /// assert_eq!(world.entities_with::<f32>(), [heavy]);
    /// ```
    #[must_use]
    #[doc(alias = "getEntities")]
    pub fn entities_with<T: Component>(&self) -> &[Entity] {
        let refill = |List {
                          entities, marks, ..
                      }: &mut List<T>,
                      _| {
            let holders = self.read::<(Entity, With<T>)>();
            entities.clear();
            entities.reserve(holders.len());
            let holders = holders.into_iter().map(|(entity, ())| entity);
            // SAFETY: a view yields live entities.
            unsafe { self.store.records().list_in_order(holders, marks, entities) };
        };
        // SAFETY: the module's invariant.
        &unsafe { self.cache.get(self.store.tables().turnover::<T>(), refill) }.entities
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_stays_current_while_no_entity_gains_or_loses_its_type() {
        let mut world = World::new();
        let entity = world.spawn((1_u32,));
        let version = world.store.tables().turnover::<u32>();

        world.add_bundle(entity, (2_u32, true)).unwrap();
        world.remove::<bool>(entity);
        world.reserve::<(u32,)>(100);
        world.spawn_batch(None::<(u32,)>);
        let other = world.spawn((true,));
        world.despawn(other).unwrap();
        assert_eq!(world.store.tables().turnover::<u32>(), version);

        world.remove::<u32>(entity);
        assert_ne!(world.store.tables().turnover::<u32>(), version);
    }
}
