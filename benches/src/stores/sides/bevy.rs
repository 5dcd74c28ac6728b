//! bevy_ecs, with its queries prepared once.

use bevy_ecs::prelude::{Entity, QueryState, World};

use crate::stores::{components::*, store::Store};

pub(in crate::stores) struct Bevy {
    pub(in crate::stores) world: World,
    pub(in crate::stores) moving: QueryState<(&'static mut Position, &'static Velocity)>,
    reading: QueryState<(&'static Position, &'static Velocity)>,
}

impl Default for Bevy {
    fn default() -> Self {
        let mut world = World::new();
        Self {
            moving: world.query(),
            reading: world.query(),
            world,
        }
    }
}

impl Store for Bevy {
    const NAME: &str = crate::stores::BEVY;
    type Id = Entity;

    #[inline]
    fn spawn(&mut self, components: Full) -> Entity {
        self.world.spawn(components).id()
    }

    fn spawn_batch(&mut self, count: usize, ids: &mut Vec<Entity>) {
        ids.extend(self.world.spawn_batch((0..count).map(full)));
    }

    #[inline]
    fn despawn(&mut self, id: Entity) {
        assert!(self.world.despawn(id));
    }

    #[inline]
    fn add_tag<const N: usize>(&mut self, id: Entity, value: u32) {
        self.world.entity_mut(id).insert(Tag::<N>(value));
    }

    #[inline]
    fn remove_tag(&mut self, id: Entity) -> u32 {
        self.world.entity_mut(id).take::<Tag<0>>().unwrap().0
    }

    fn count(&mut self) -> usize {
        self.reading.iter(&self.world).count()
    }

    fn components(&self, id: Entity) -> Full {
        let entity = self.world.entity(id);
        (
            *entity.get().unwrap(),
            *entity.get().unwrap(),
            *entity.get().unwrap(),
            *entity.get().unwrap(),
        )
    }

    fn read_by_view(&mut self, ids: &[Entity]) -> u64 {
        let view = self.reading.query(&self.world);
        let found = ids.iter().map(|&id| view.get(id).unwrap());
        found.map(|(p, v)| read_two(p, v)).sum()
    }

    fn advance_by_loop(&mut self) {
        for (mut position, velocity) in self.moving.iter_mut(&mut self.world) {
            advance(&mut position, velocity);
        }
    }

    fn advance_by_for_each(&mut self) {
        let moving = self.moving.iter_mut(&mut self.world);
        moving.for_each(|(mut p, v)| advance(&mut p, v));
    }
}
