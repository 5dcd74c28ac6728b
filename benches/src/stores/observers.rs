//! An event is triggered on each entity in turn, and one observer takes it off that entity's health.

use ecs::{On, View, World};

use super::{BEVY, components::Health};
use crate::{Answer, OURS, Row, SERIAL};

const FULL: Health = Health(u32::MAX);

fn amount(number: usize) -> u32 {
    number as u32 % 7
}

pub(super) fn row(scale: usize) -> Row {
    struct Hit(u32);

    let count = 10_000 * scale;
    let row = Row::new(
        "ecs/trigger",
        "trigger an observer on 10,000 entities",
        count,
        20,
    )
    .target(BEVY, 2.0)
    .side(OURS, "", move |timer| {
        let mut world = World::new();
        let ids = world.spawn_batch((0..count).map(|_| (FULL,))).to_vec();
        world.observe(|hit: On<Hit>, mut healths: View<&mut Health>| {
            healths.get_mut(hit.entity()).unwrap().0 -= hit.0;
        });
        timer.time(|| {
            for (number, &id) in ids.iter().enumerate() {
                world.trigger(id, Hit(amount(number)));
            }
        });
        Answer::exact(ids.iter().map(|&id| world.get::<Health>(id).unwrap().0))
    })
    .side(SERIAL, "a callback on an array", move |timer| {
        let mut healths = vec![FULL; count];
        let callback: fn(&mut [Health], usize, Hit) = |all, at, hit| all[at].0 -= hit.0;
        let callback = std::hint::black_box(callback);
        timer.time(|| (0..count).for_each(|at| callback(&mut healths, at, Hit(amount(at)))));
        Answer::exact(healths.iter().map(|it| it.0))
    });
    #[cfg(feature = "peers")]
    let row = on_bevy::add(row, count);
    row
}

#[cfg(feature = "peers")]
mod on_bevy {
    use bevy_ecs::prelude::{DetectChangesMut, Entity, EntityEvent, Event, On, Query, World};

    use super::{Answer, BEVY, FULL, Health, Row, amount};
    use crate::Timer;

    #[derive(EntityEvent)]
    struct Targeted {
        entity: Entity,
        amount: u32,
    }

    /// It skips the search for observers of the entity itself.
    #[derive(Event)]
    struct Global(Entity, u32);

    fn hurt(mut healths: Query<&mut Health>, entity: Entity, amount: u32) {
        healths.get_mut(entity).unwrap().bypass_change_detection().0 -= amount;
    }

    pub(super) fn add(row: Row, count: usize) -> Row {
        row.side(BEVY, "an EntityEvent", move |timer| {
            let mut world = World::new();
            world.add_observer(|hit: On<Targeted>, all: Query<&mut Health>| {
                hurt(all, hit.entity, hit.amount)
            });
            side(timer, count, world, |world, entity, amount| {
                world.trigger(Targeted { entity, amount })
            })
        })
        .side(BEVY, "a global Event", move |timer| {
            let mut world = World::new();
            world.add_observer(|hit: On<Global>, all: Query<&mut Health>| hurt(all, hit.0, hit.1));
            side(timer, count, world, |world, entity, amount| {
                world.trigger(Global(entity, amount))
            })
        })
    }

    fn side(
        timer: &mut Timer,
        count: usize,
        mut world: World,
        trigger: impl Fn(&mut World, Entity, u32),
    ) -> Answer {
        let ids: Vec<Entity> = world.spawn_batch((0..count).map(|_| FULL)).collect();
        timer.time(|| {
            for (number, &id) in ids.iter().enumerate() {
                trigger(&mut world, id, amount(number));
            }
        });
        Answer::exact(ids.iter().map(|&id| world.get::<Health>(id).unwrap().0))
    }
}
