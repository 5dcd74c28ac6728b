//! Parallel queries, and a schedule.

use ecs::{Schedule, View};

use super::{
    BEVY, PLAIN,
    components::{Health, Mass, Position, Velocity, accelerate, advance, heal},
    reads::advance_vecs,
    sides::Ours,
    store::Store,
};
use crate::{Answer, OURS, Row, Timer};

pub(super) fn rows(scale: usize) -> [Row; 3] {
    [
        query("2000", 2000 * scale, 1000).target(BEVY, 2.0),
        query("100,000", 100_000 * scale, 150).target(BEVY, 1.0),
        schedule(2000 * scale).target(BEVY, 2.0),
    ]
}

fn query(size: &str, count: usize, runs: u64) -> Row {
    let id = format!("ecs/parallel-{}", size.replace(',', ""));
    let title = format!("a parallel query of {size} entities");
    let row = Row::new(id, title, count, runs).side(OURS, "", move |timer| {
        side(timer, count, |world: &mut Ours| {
            let mut moving = world.query::<(&mut Position, &Velocity)>();
            moving.par_for_each(0, |(position, velocity)| advance(position, velocity));
        })
    });
    #[cfg(feature = "peers")]
    let row = row.side(BEVY, "", move |timer| on_bevy::query(timer, count));
    row.side(PLAIN, "one thread", move |timer| advance_vecs(count, timer))
}

/// The second system needs the first one's result, and the third can run beside both.
fn schedule(count: usize) -> Row {
    let title = "a schedule of three systems, 2000 entities";
    let row = Row::new("ecs/schedule", title, count, 600).side(OURS, "", move |timer| {
        let mut schedule = Schedule::new();
        schedule
            .add_system(|all: View<(&mut Velocity, &Mass)>| {
                all.into_iter().for_each(|(v, mass)| accelerate(v, mass));
            })
            .add_system(|all: View<(&mut Position, &Velocity)>| {
                all.into_iter().for_each(|(p, v)| advance(p, v));
            })
            .add_system(|all: View<&mut Health>| all.into_iter().for_each(heal));
        side(timer, count, |world| {
            schedule.run(world);
        })
    });
    #[cfg(feature = "peers")]
    let row = row.side(BEVY, "", move |timer| on_bevy::schedule(timer, count));
    row
}

fn side<S: Store>(timer: &mut Timer, count: usize, mut run: impl FnMut(&mut S)) -> Answer {
    let (mut store, ids) = S::populated(count);
    timer.time(|| run(&mut store));
    store.answer(&ids)
}

#[cfg(feature = "peers")]
mod on_bevy {
    use bevy_ecs::prelude::{IntoScheduleConfigs, Query, Schedule};
    use bevy_tasks::{ComputeTaskPool, TaskPoolBuilder};

    use super::{Answer, Health, Mass, Position, Timer, Velocity, accelerate, advance, heal, side};
    use crate::stores::sides::Bevy;

    /// Its workers sleep when idle, so the pool may outlive the sample.
    fn start_pool() {
        let builder = TaskPoolBuilder::new().num_threads(scheduler::thread_count());
        ComputeTaskPool::get_or_init(|| builder.build());
    }

    pub(super) fn query(timer: &mut Timer, count: usize) -> Answer {
        start_pool();
        side(timer, count, |bevy: &mut Bevy| {
            let moving = bevy.moving.par_iter_mut(&mut bevy.world);
            moving.for_each(|(mut position, velocity)| advance(&mut position, velocity));
        })
    }

    pub(super) fn schedule(timer: &mut Timer, count: usize) -> Answer {
        start_pool();
        let first = |mut all: Query<(&mut Velocity, &Mass)>| {
            (all.iter_mut()).for_each(|(mut v, mass)| accelerate(&mut v, mass));
        };
        let second = |mut all: Query<(&mut Position, &Velocity)>| {
            all.iter_mut().for_each(|(mut p, v)| advance(&mut p, v));
        };
        let third = |mut all: Query<&mut Health>| all.iter_mut().for_each(|mut it| heal(&mut it));
        let mut schedule = Schedule::default();
        schedule.add_systems(((first, second).chain(), third));
        side(timer, count, |bevy: &mut Bevy| {
            schedule.run(&mut bevy.world)
        })
    }
}
