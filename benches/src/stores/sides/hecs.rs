//! hecs, through `&mut World` wherever that spares it the borrow checks.

use hecs::{ColumnBatchBuilder, ColumnBatchType, Component, Entity, PreparedQuery, World};

use crate::stores::{components::*, store::*};

#[derive(Default)]
pub(in crate::stores) struct Hecs {
    pub(in crate::stores) world: World,
    moving: PreparedQuery<Moving<'static>>,
    two: PreparedQuery<Two<'static>>,
    four: PreparedQuery<Four<'static>>,
}

impl Store for Hecs {
    const NAME: &str = crate::stores::HECS;
    type Id = Entity;

    #[inline]
    fn spawn(&mut self, components: Full) -> Entity {
        self.world.spawn(components)
    }

    #[inline]
    fn despawn(&mut self, id: Entity) {
        self.world.despawn(id).unwrap();
    }

    #[inline]
    fn add_tag<const N: usize>(&mut self, id: Entity, value: u32) {
        self.world.insert_one(id, Tag::<N>(value)).unwrap();
    }

    #[inline]
    fn remove_tag(&mut self, id: Entity) {
        self.world.remove_one::<Tag<0>>(id).unwrap();
    }

    fn count(&mut self) -> usize {
        self.world.len() as usize
    }

    fn components(&self, id: Entity) -> Full {
        let mut query = self.world.query_one::<Four>(id);
        let (p, v, mass, health) = query.get().unwrap();
        (*p, *v, *mass, *health)
    }

    fn tag(&self, id: Entity) -> Option<u32> {
        self.world.get::<&Tag<0>>(id).ok().map(|tag| tag.0)
    }

    fn ways_to_spawn() -> Forms<Spawn<Self>> {
        vec![
            ("spawn", Self::spawn_each),
            ("reserve, spawn", |hecs, count, ids| {
                hecs.world.reserve::<Full>(count as u32);
                hecs.spawn_each(count, ids);
            }),
        ]
    }

    fn ways_to_spawn_batch() -> Forms<Spawn<Self>> {
        vec![
            ("spawn_batch", |hecs, count, ids| {
                ids.extend(hecs.world.spawn_batch((0..count).map(full)))
            }),
            ("spawn_column_batch", |hecs, count, ids| {
                let mut types = ColumnBatchType::new();
                types.add_bundle::<Full>();
                let batch = types.into_batch(count as u32);
                fill_column(&batch, count, |it| it.0);
                fill_column(&batch, count, |it| it.1);
                fill_column(&batch, count, |it| it.2);
                fill_column(&batch, count, |it| it.3);
                ids.extend(hecs.world.spawn_column_batch(batch.build().unwrap()));
            }),
        ]
    }

    /// `World::get` and `EntityRef::get` are left out: they do the same lookups, and also take and
    /// release a borrow flag for each component.
    fn ways_to_look_up() -> Forms<Read<Self>> {
        vec![("query_one_mut", |hecs, ids| {
            sum(ids, |id| {
                hecs.world.query_one_mut::<Four>(id).ok().map(read_four)
            })
        })]
    }

    fn ways_to_read_four() -> Forms<Read<Self>> {
        vec![
            ("view_mut", |hecs, ids| {
                let view = hecs.world.view_mut::<Four>();
                sum(ids, |id| view.get(id).map(read_four))
            }),
            ("prepared", |hecs, ids| {
                let view = hecs.four.view_mut(&mut hecs.world);
                sum(ids, |id| view.get(id).map(read_four))
            }),
        ]
    }

    fn ways_to_read_two() -> Forms<Read<Self>> {
        vec![
            ("view_mut", |hecs, ids| {
                let view = hecs.world.view_mut::<Two>();
                sum(ids, |id| view.get(id).map(read_two))
            }),
            ("prepared", |hecs, ids| {
                let view = hecs.two.view_mut(&mut hecs.world);
                sum(ids, |id| view.get(id).map(read_two))
            }),
        ]
    }

    fn ways_to_advance() -> Forms<fn(&mut Self)> {
        vec![
            ("for", |hecs| {
                for (position, velocity) in hecs.world.query_mut::<Moving>() {
                    advance(position, velocity);
                }
            }),
            ("for_each", |hecs| {
                hecs.world
                    .query_mut::<Moving>()
                    .into_iter()
                    .for_each(|(p, v)| advance(p, v))
            }),
            ("prepared", |hecs| {
                hecs.moving
                    .query_mut(&mut hecs.world)
                    .for_each(|(p, v)| advance(p, v))
            }),
            ("archetype columns", |hecs| {
                for table in hecs.world.archetypes() {
                    if let (Some(mut p), Some(v)) =
                        (table.get::<&mut Position>(), table.get::<&Velocity>())
                    {
                        advance_all(&mut p, &v);
                    }
                }
            }),
        ]
    }
}

fn fill_column<T: Component>(batch: &ColumnBatchBuilder, count: usize, pick: impl Fn(Full) -> T) {
    let mut column = batch.writer().unwrap();
    for number in 0..count {
        assert!(column.push(pick(full(number))).is_ok());
    }
}
