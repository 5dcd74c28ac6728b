//! shipyard, which keeps a sparse set for each component type and has no tables. Each call on its
//! `World` finds and borrows the sets anew, so its faster forms borrow their views once.

use shipyard::{
    AddComponent, Delete, EntitiesViewMut, EntityId, Get, IntoIter, View, ViewMut, World,
};

use crate::stores::{components::*, store::*};

type AllMut<'a> = (
    ViewMut<'a, Position>,
    ViewMut<'a, Velocity>,
    ViewMut<'a, Mass>,
    ViewMut<'a, Health>,
);
type FourViews<'a> = (
    View<'a, Position>,
    View<'a, Velocity>,
    View<'a, Mass>,
    View<'a, Health>,
);
type TwoViews<'a> = (View<'a, Position>, View<'a, Velocity>);
pub(in crate::stores) type MovingViews<'a> = (ViewMut<'a, Position>, View<'a, Velocity>);

impl Store for World {
    const NAME: &str = crate::stores::SHIPYARD;
    type Id = EntityId;

    #[inline]
    fn spawn(&mut self, components: Full) -> EntityId {
        self.add_entity(components)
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
    fn remove_tag(&mut self, id: EntityId) {
        self.delete_component::<(Tag<0>,)>(id);
    }

    fn count(&mut self) -> usize {
        self.borrow::<View<Position>>().unwrap().len()
    }

    fn components(&self, id: EntityId) -> Full {
        let (p, v, mass, health) = self.get::<Four>(id).unwrap();
        (**p, **v, **mass, **health)
    }

    fn tag(&self, id: EntityId) -> Option<u32> {
        self.get::<&Tag<0>>(id).ok().map(|tag| tag.0)
    }

    fn ways_to_spawn() -> Forms<Spawn<Self>> {
        vec![
            ("views", |world, count, ids| {
                spawn_by_views(world, 0, count, ids)
            }),
            ("views, reserve", |world, count, ids| {
                spawn_by_views(world, count, count, ids)
            }),
        ]
    }

    fn ways_to_spawn_batch() -> Forms<Spawn<Self>> {
        vec![
            ("World", |world, count, ids| {
                ids.extend(world.bulk_add_entity((0..count).map(full)))
            }),
            ("views", |world, count, ids| {
                let (mut entities, (mut p, mut v, mut m, mut h)) =
                    world.borrow::<(EntitiesViewMut, AllMut)>().unwrap();
                let views = (&mut p, &mut v, &mut m, &mut h);
                ids.extend(entities.bulk_add_entity(views, (0..count).map(full)));
            }),
        ]
    }

    fn ways_to_add_and_remove() -> Forms<[Retag<Self>; 2]> {
        let add: Retag<Self> = |world, ids| {
            let mut tags = world.borrow::<ViewMut<Tag<0>>>().unwrap();
            for (&id, value) in ids.iter().zip(0..) {
                tags.add_component_unchecked(id, Tag(value));
            }
        };
        let remove: Retag<Self> = |world, ids| {
            let mut tags = world.borrow::<ViewMut<Tag<0>>>().unwrap();
            for &id in ids {
                tags.delete(id);
            }
        };
        vec![("a view, add_component_unchecked", [add, remove])]
    }

    fn ways_to_replace() -> Forms<Replace<Self>> {
        // `delete_entity` would search every set. Here the caller knows which four hold the entity.
        vec![("views", |world, ids, changes| {
            let (mut entities, (mut p, mut v, mut m, mut h)) =
                world.borrow::<(EntitiesViewMut, AllMut)>().unwrap();
            for &(place, number) in changes {
                assert!(entities.delete_unchecked(ids[place]));
                (&mut p, &mut v, &mut m, &mut h).delete(ids[place]);
                ids[place] = entities.add_entity((&mut p, &mut v, &mut m, &mut h), full(number));
            }
        })]
    }

    fn ways_to_look_up() -> Forms<Read<Self>> {
        vec![
            ("World::get", |world, ids| {
                sum(ids, |id| {
                    let (p, v, mass, health) = world.get::<Four>(id).ok()?;
                    Some(read_four((&p, &v, &mass, &health)))
                })
            }),
            ("AllStorages::get", |world, ids| {
                let storages = world.all_storages().unwrap();
                sum(ids, |id| {
                    let (p, v, mass, health) = storages.get::<Four>(id).ok()?;
                    Some(read_four((&p, &v, &mass, &health)))
                })
            }),
        ]
    }

    fn ways_to_read_four() -> Forms<Read<Self>> {
        vec![
            ("get", |world, ids| {
                let (p, v, m, h) = world.borrow::<FourViews>().unwrap();
                sum(ids, |id| (&p, &v, &m, &h).get(id).ok().map(read_four))
            }),
            ("index", |world, ids| {
                let (p, v, m, h) = world.borrow::<FourViews>().unwrap();
                sum(ids, |id| Some(read_four((&p[id], &v[id], &m[id], &h[id]))))
            }),
        ]
    }

    fn ways_to_read_two() -> Forms<Read<Self>> {
        vec![
            ("get", |world, ids| {
                let (p, v) = world.borrow::<TwoViews>().unwrap();
                sum(ids, |id| (&p, &v).get(id).ok().map(read_two))
            }),
            ("index", |world, ids| {
                let (p, v) = world.borrow::<TwoViews>().unwrap();
                sum(ids, |id| Some(read_two((&p[id], &v[id]))))
            }),
        ]
    }

    fn ways_to_advance() -> Forms<fn(&mut Self)> {
        vec![
            ("for", |world| {
                let (mut positions, velocities) = world.borrow::<MovingViews>().unwrap();
                for (position, velocity) in (&mut positions, &velocities).iter() {
                    advance(position, velocity);
                }
            }),
            ("for_each", |world| {
                let (mut positions, velocities) = world.borrow::<MovingViews>().unwrap();
                (&mut positions, &velocities)
                    .iter()
                    .for_each(|(p, v)| advance(p, v));
            }),
        ]
    }
}

fn spawn_by_views(world: &World, reserved: usize, count: usize, ids: &mut Vec<EntityId>) {
    let (mut entities, (mut p, mut v, mut m, mut h)) =
        world.borrow::<(EntitiesViewMut, AllMut)>().unwrap();
    p.reserve(reserved);
    v.reserve(reserved);
    m.reserve(reserved);
    h.reserve(reserved);
    ids.extend(
        (0..count)
            .map(|number| entities.add_entity((&mut p, &mut v, &mut m, &mut h), full(number))),
    );
}
