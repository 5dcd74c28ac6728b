//! bevy_ecs, with its queries prepared once. No other store here detects changes, so its writes
//! bypass that.

use bevy_ecs::prelude::{Component, DetectChangesMut, Entity, QueryState, World};

use crate::stores::{components::*, store::*};

/// Keeps its tags in sparse sets if `SPARSE`, which is bevy's storage for components that come and
/// go, and otherwise in tables.
pub(in crate::stores) struct Bevy<const SPARSE: bool = false> {
    pub(in crate::stores) world: World,
    pub(in crate::stores) moving: QueryState<Moving<'static>>,
    two: QueryState<Two<'static>>,
    four: QueryState<Four<'static>>,
}

#[derive(Component)]
#[component(storage = "SparseSet")]
pub(in crate::stores) struct SparseTag<const N: usize>(pub(in crate::stores) u32);

impl<const SPARSE: bool> Default for Bevy<SPARSE> {
    fn default() -> Self {
        let mut world = World::new();
        Self {
            moving: world.query(),
            two: world.query(),
            four: world.query(),
            world,
        }
    }
}

impl<const SPARSE: bool> Bevy<SPARSE> {
    fn add_tags_as_batch(&mut self, ids: &[Entity]) {
        let values = ids.iter().copied().zip(0..);
        if SPARSE {
            self.world
                .insert_batch(values.map(|(id, value)| (id, SparseTag::<0>(value))));
        } else {
            self.world
                .insert_batch(values.map(|(id, value)| (id, Tag::<0>(value))));
        }
    }
}

impl<const SPARSE: bool> Store for Bevy<SPARSE> {
    const NAME: &str = crate::stores::BEVY;
    const VARIANT: &str = if SPARSE { ", sparse-set tags" } else { "" };
    type Id = Entity;

    #[inline]
    fn spawn(&mut self, components: Full) -> Entity {
        self.world.spawn(components).id()
    }

    #[inline]
    fn despawn(&mut self, id: Entity) {
        assert!(self.world.despawn(id));
    }

    #[inline]
    fn add_tag<const N: usize>(&mut self, id: Entity, value: u32) {
        let mut entity = self.world.entity_mut(id);
        if SPARSE {
            entity.insert(SparseTag::<N>(value));
        } else {
            entity.insert(Tag::<N>(value));
        }
    }

    #[inline]
    fn remove_tag(&mut self, id: Entity) {
        let mut entity = self.world.entity_mut(id);
        if SPARSE {
            entity.remove::<SparseTag<0>>();
        } else {
            entity.remove::<Tag<0>>();
        }
    }

    fn count(&mut self) -> usize {
        self.two.iter(&self.world).count()
    }

    fn components(&self, id: Entity) -> Full {
        let it = self.world.entity(id);
        (
            *it.get().unwrap(),
            *it.get().unwrap(),
            *it.get().unwrap(),
            *it.get().unwrap(),
        )
    }

    fn tag(&self, id: Entity) -> Option<u32> {
        let sparse = self.world.get::<SparseTag<0>>(id).map(|tag| tag.0);
        sparse.or(self.world.get::<Tag<0>>(id).map(|tag| tag.0))
    }

    fn ways_to_spawn() -> Forms<Spawn<Self>> {
        vec![("", Self::spawn_each)]
    }

    fn ways_to_spawn_batch() -> Forms<Spawn<Self>> {
        vec![("", |bevy, count, ids| {
            ids.extend(bevy.world.spawn_batch((0..count).map(full)))
        })]
    }

    fn ways_to_add_and_remove() -> Forms<[Retag<Self>; 2]> {
        vec![
            ("insert", [Self::add_tags, Self::remove_tags]),
            ("insert_batch", [Self::add_tags_as_batch, Self::remove_tags]),
        ]
    }

    fn ways_to_replace() -> Forms<Replace<Self>> {
        vec![
            ("despawn, spawn", Self::replace_each),
            ("despawn_no_free, spawn_at", |bevy, ids, changes| {
                for &(place, number) in changes {
                    let id = bevy.world.despawn_no_free(ids[place]).unwrap();
                    ids[place] = bevy.world.spawn_at(id, full(number)).unwrap().id();
                }
            }),
        ]
    }

    fn ways_to_look_up() -> Forms<Read<Self>> {
        vec![
            ("EntityRef::get", |bevy, ids| {
                sum(ids, |id| {
                    let it = bevy.world.entity(id);
                    Some(read_four((it.get()?, it.get()?, it.get()?, it.get()?)))
                })
            }),
            ("EntityRef::components", |bevy, ids| {
                sum(ids, |id| {
                    Some(read_four(bevy.world.entity(id).components::<Four>()))
                })
            }),
            ("QueryState::get_manual", |bevy, ids| {
                bevy.four.update_archetypes(&bevy.world);
                sum(ids, |id| {
                    bevy.four.get_manual(&bevy.world, id).ok().map(read_four)
                })
            }),
        ]
    }

    fn ways_to_read_four() -> Forms<Read<Self>> {
        vec![
            ("Query::get", |bevy, ids| {
                let view = bevy.four.query(&bevy.world);
                sum(ids, |id| view.get(id).ok().map(read_four))
            }),
            ("iter_many", |bevy, ids| {
                bevy.four
                    .iter_many(&bevy.world, ids)
                    .map(|it| read_four(it.unwrap()))
                    .sum()
            }),
        ]
    }

    fn ways_to_read_two() -> Forms<Read<Self>> {
        vec![
            ("Query::get", |bevy, ids| {
                let view = bevy.two.query(&bevy.world);
                sum(ids, |id| view.get(id).ok().map(read_two))
            }),
            ("iter_many", |bevy, ids| {
                bevy.two
                    .iter_many(&bevy.world, ids)
                    .map(|it| read_two(it.unwrap()))
                    .sum()
            }),
        ]
    }

    fn ways_to_advance() -> Forms<fn(&mut Self)> {
        vec![
            ("for_each", |bevy| {
                let moving = bevy.moving.iter_mut(&mut bevy.world);
                moving.for_each(|(mut p, v)| advance(p.bypass_change_detection(), v));
            }),
            ("contiguous", |bevy| {
                for (mut p, v) in bevy.moving.contiguous_iter_mut(&mut bevy.world).unwrap() {
                    advance_all(p.bypass_change_detection(), v);
                }
            }),
        ]
    }
}
