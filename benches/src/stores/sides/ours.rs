//! Our store.

use ecs::{Entity, World};

use crate::stores::{components::*, store::*};

impl Store for World {
    const NAME: &str = crate::OURS;
    type Id = Entity;

    #[inline]
    fn spawn(&mut self, components: Full) -> Entity {
        World::spawn(self, components)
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
    fn remove_tag(&mut self, id: Entity) {
        self.remove::<Tag<0>>(id);
    }

    fn count(&mut self) -> usize {
        self.len()
    }

    fn components(&self, id: Entity) -> Full {
        let it = self.entity(id).unwrap();
        (
            *it.get_as().unwrap(),
            *it.get_as().unwrap(),
            *it.get_as().unwrap(),
            *it.get_as().unwrap(),
        )
    }

    fn tag(&self, id: Entity) -> Option<u32> {
        self.get::<Tag<0>>(id).map(|tag| tag.0)
    }

    fn ways_to_spawn() -> Forms<Spawn<Self>> {
        vec![
            ("spawn", Self::spawn_each),
            ("reserve, spawn", |world, count, ids| {
                world.reserve::<Full>(count);
                world.spawn_each(count, ids);
            }),
        ]
    }

    fn ways_to_spawn_batch() -> Forms<Spawn<Self>> {
        vec![("", |world, count, ids| {
            ids.extend(world.spawn_batch((0..count).map(full)))
        })]
    }

    fn ways_to_look_up() -> Forms<Read<Self>> {
        vec![
            ("World::get", |world, ids| {
                sum(ids, |id| {
                    Some(read_four((
                        world.get(id)?,
                        world.get(id)?,
                        world.get(id)?,
                        world.get(id)?,
                    )))
                })
            }),
            ("get_as", |world, ids| {
                sum(ids, |id| {
                    let it = world.entity(id)?;
                    Some(read_four((
                        it.get_as()?,
                        it.get_as()?,
                        it.get_as()?,
                        it.get_as()?,
                    )))
                })
            }),
        ]
    }

    fn ways_to_read_four() -> Forms<Read<Self>> {
        vec![("", |world, ids| {
            let view = world.query::<Four>();
            sum(ids, |id| view.get(id).map(read_four))
        })]
    }

    fn ways_to_read_two() -> Forms<Read<Self>> {
        vec![("", |world, ids| {
            let view = world.query::<Two>();
            sum(ids, |id| view.get(id).map(read_two))
        })]
    }

    fn ways_to_advance() -> Forms<fn(&mut Self)> {
        vec![
            ("for_each", |world| {
                world
                    .query::<Moving>()
                    .into_iter()
                    .for_each(|(p, v)| advance(p, v))
            }),
            ("chunks", |world| {
                for (_, (positions, velocities)) in world.query::<Moving>().chunks() {
                    advance_all(positions, velocities);
                }
            }),
        ]
    }
}
