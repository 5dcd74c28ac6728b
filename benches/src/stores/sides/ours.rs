//! Our store.

use ecs::{Entity, World};

use crate::stores::{components::*, store::Store};

impl Store for World {
    const NAME: &str = crate::OURS;
    type Id = Entity;

    #[inline]
    fn spawn(&mut self, components: Full) -> Entity {
        World::spawn(self, components)
    }

    fn spawn_batch(&mut self, count: usize, ids: &mut Vec<Entity>) {
        ids.extend(World::spawn_batch(self, (0..count).map(full)));
    }

    #[inline]
    fn despawn(&mut self, id: Entity) {
        World::despawn(self, id).unwrap();
    }

    #[inline]
    fn add_tag<const N: usize>(&mut self, id: Entity, value: u32) {
        self.add(id, Tag::<N>(value)).unwrap();
    }

    #[inline]
    fn remove_tag(&mut self, id: Entity) -> u32 {
        self.remove::<Tag<0>>(id).unwrap().0
    }

    fn count(&mut self) -> usize {
        self.len()
    }

    fn components(&self, id: Entity) -> Full {
        (
            *self.get(id).unwrap(),
            *self.get(id).unwrap(),
            *self.get(id).unwrap(),
            *self.get(id).unwrap(),
        )
    }

    fn read_by_view(&mut self, ids: &[Entity]) -> u64 {
        let view = self.query::<(&Position, &Velocity)>();
        let found = ids.iter().map(|&id| view.get(id).unwrap());
        found.map(|(p, v)| read_two(p, v)).sum()
    }

    fn advance_by_loop(&mut self) {
        for (position, velocity) in self.query::<(&mut Position, &Velocity)>() {
            advance(position, velocity);
        }
    }

    fn advance_by_for_each(&mut self) {
        let moving = self.query::<(&mut Position, &Velocity)>().into_iter();
        moving.for_each(|(p, v)| advance(p, v));
    }
}
