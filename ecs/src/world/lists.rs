//! The kept list of the entities that have a component.
//!
//! Invariant: the version of a list is the membership count of its type, which changes only under
//! `&mut World`.
#![allow(
    unsafe_code,
    reason = "the cache cannot check where its versions come from"
)]

use std::any::TypeId;
use std::marker::PhantomData;

use crate::entity::Records;
use crate::{Component, Entity, With, World, misuse};

struct List<T> {
    entities: Vec<Entity>,
    /// Scratch for putting them in order: a bit for each index. All 0 between uses.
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

impl<T> List<T> {
    fn refill(&mut self, holders: impl ExactSizeIterator<Item = Entity>, records: &Records) {
        let index_of = |entity| records.locator().index_of(entity).expect("it is alive");
        let (count, words) = (holders.len(), records.index_bound().div_ceil(64));
        self.entities.clear();
        self.entities.reserve(count);
        // A few entities are sorted sooner than the bitmap of a large world is scanned.
        if count < words / 16 {
            self.entities.extend(holders);
            return self.entities.sort_unstable_by_key(|&it| index_of(it));
        }
        self.marks.resize(words, 0);
        (holders.map(index_of)).for_each(|it| self.marks[it as usize / 64] |= 1 << (it % 64));
        for (word, first) in self.marks.iter_mut().zip((0..=u32::MAX).step_by(64)) {
            while *word != 0 {
                (self.entities).extend(records.entity_at(first + word.trailing_zeros()));
                *word &= *word - 1;
            }
        }
    }
}

impl World {
    /// The entities that have a `T`.
    ///
    /// The world keeps the list, so this costs nothing while no entity has gained or lost a `T`.
    /// The first call after such a change lists the handles anew, into the same memory.
    ///
    /// The order is that of [`index_of`](Self::index_of), and may differ from a view's. Two
    /// entities keep their order for as long as they live, and reading the list changes nothing.
    ///
    /// Do not call this between the spawns or despawns of a long loop, since each call would make the whole list anew.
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
        let refill = |list: &mut List<T>, _| {
            let holders = self.read::<(Entity, With<T>)>().into_iter();
            list.refill(holders.map(|(entity, ())| entity), self.store.records());
        };
        misuse::check_component::<T>();
        let version = self.store.tables().membership(TypeId::of::<T>());
        // SAFETY: the module's invariant.
        &unsafe { self.cache.get(version, refill) }.entities
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_stays_current_while_no_entity_gains_or_loses_its_type() {
        let mut world = World::new();
        let entity = world.spawn((1_u32,));
        let version = world.store.tables().membership(TypeId::of::<u32>());

        world.add_bundle(entity, (2_u32, true)).unwrap();
        world.remove::<bool>(entity);
        world.reserve::<(u32,)>(100);
        world.spawn_batch(None::<(u32,)>);
        let other = world.spawn((true,));
        world.despawn(other).unwrap();
        assert_eq!(
            world.store.tables().membership(TypeId::of::<u32>()),
            version
        );

        world.remove::<u32>(entity);
        assert_ne!(
            world.store.tables().membership(TypeId::of::<u32>()),
            version
        );
    }
}
