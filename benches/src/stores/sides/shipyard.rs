//! shipyard, which keeps a sparse set for each component type and has no tables.

use shipyard::{EntityId, Get, IntoIter, View, ViewMut, World};

use crate::stores::{components::*, store::Store};

impl Store for World {
    const NAME: &str = "shipyard";
    type Id = EntityId;

    #[inline]
    fn spawn(&mut self, components: Full) -> EntityId {
        self.add_entity(components)
    }

    fn spawn_batch(&mut self, count: usize, ids: &mut Vec<EntityId>) {
        ids.extend(self.bulk_add_entity((0..count).map(full)));
    }

    #[inline]
    fn despawn(&mut self, id: EntityId) {
        assert!(self.delete_entity(id));
    }

    #[inline]
    fn add_tag<const N: usize>(&mut self, id: EntityId, value: u32) {
        self.add_component(id, Tag::<N>(value));
    }

    #[inline]
    fn remove_tag(&mut self, id: EntityId) -> u32 {
        self.remove::<(Tag<0>,)>(id).0.unwrap().0
    }

    fn count(&mut self) -> usize {
        self.borrow::<View<Position>>().unwrap().len()
    }

    fn components(&self, id: EntityId) -> Full {
        let (p, v, mass, health) = self
            .get::<(&Position, &Velocity, &Mass, &Health)>(id)
            .unwrap();
        (**p, **v, **mass, **health)
    }

    fn read_by_view(&mut self, ids: &[EntityId]) -> u64 {
        let (positions, velocities) = self.borrow::<(View<Position>, View<Velocity>)>().unwrap();
        let found = ids
            .iter()
            .map(|&id| (&positions, &velocities).get(id).unwrap());
        found.map(|(p, v)| read_two(p, v)).sum()
    }

    fn advance_by_loop(&mut self) {
        let (mut positions, velocities) = self
            .borrow::<(ViewMut<Position>, View<Velocity>)>()
            .unwrap();
        for (position, velocity) in (&mut positions, &velocities).iter() {
            advance(position, velocity);
        }
    }

    fn advance_by_for_each(&mut self) {
        let (mut positions, velocities) = self
            .borrow::<(ViewMut<Position>, View<Velocity>)>()
            .unwrap();
        (&mut positions, &velocities)
            .iter()
            .for_each(|(p, v)| advance(p, v));
    }
}
