//! A schedule of three systems. The second needs the first one's result, and the third can run
//! beside both. Every library may run it on one thread or on its pool.

use ecs::{Schedule, View};
use scheduler::Pool;

use super::{BEVY, components::*, plain, sides::Ours, store::Store};
use crate::{Answer, OURS, Row, SERIAL, Timer};

pub(super) fn rows(scale: usize) -> [Row; 3] {
    [
        row("10", 10 * scale, 4000).target(BEVY, 1.0),
        row("2000", 2000 * scale, 400).target(BEVY, 2.0),
        row("100,000", 100_000 * scale, 30),
    ]
}

fn row(size: &str, count: usize, runs: u64) -> Row {
    let id = format!("ecs/schedule-{}", size.replace(',', ""));
    let title = format!("a schedule of three systems, {size} entities");
    let row = Row::new(id, title, count, runs)
        .side(OURS, "on the pool", move |timer| on_ours(timer, count))
        .side(OURS, "on one thread", move |timer| {
            let alone = Pool::new(1).expect("one thread needs no starting");
            alone.install(|| on_ours(timer, count))
        });
    let row = plain::add_systems(row, SERIAL, count);
    #[cfg(feature = "peers")]
    let row = on_shipyard::add(on_bevy::add(row, count), count);
    row
}

fn on_ours(timer: &mut Timer, count: usize) -> Answer {
    let mut schedule = Schedule::new();
    schedule
        .add_system(|mut all: View<(&mut Velocity, &Mass)>| {
            all.chunks()
                .for_each(|(_, (v, mass))| accelerate_all(v, mass))
        })
        .add_system(|mut all: View<Moving>| all.chunks().for_each(|(_, (p, v))| advance_all(p, v)))
        .add_system(|all: View<&mut Health>| all.into_iter().for_each(heal));
    Ours::side(timer, count, |world| {
        schedule.run(world);
    })
}

#[cfg(feature = "peers")]
mod on_bevy {
    use bevy_ecs::{
        prelude::{IntoScheduleConfigs, Query, Schedule},
        schedule::{MultiThreadedExecutor, SingleThreadedExecutor, SystemExecutor},
    };

    use super::{Answer, BEVY, Row, Store, Timer};
    use crate::stores::{
        components::*,
        sides::{Bevy, inside_bevy_pool},
    };

    pub(super) fn add(row: Row, count: usize) -> Row {
        let row = row.side(BEVY, "single-threaded executor", move |timer| {
            side(timer, count, SingleThreadedExecutor::new())
        });
        // The caller of this executor runs no system, so a pool of one would wait for ever.
        if scheduler::thread_count() == 1 {
            return row;
        }
        row.side(BEVY, "multi-threaded executor", move |timer| {
            inside_bevy_pool(|| side(timer, count, MultiThreadedExecutor::new()))
        })
    }

    fn side(timer: &mut Timer, count: usize, executor: impl SystemExecutor + 'static) -> Answer {
        let first = |mut all: Query<(&mut Velocity, &Mass)>| {
            for (mut v, mass) in all.contiguous_iter_mut().unwrap() {
                accelerate_all(v.bypass_change_detection(), mass);
            }
        };
        let second = |mut all: Query<(&mut Position, &Velocity)>| {
            for (mut p, v) in all.contiguous_iter_mut().unwrap() {
                advance_all(p.bypass_change_detection(), v);
            }
        };
        let third = |mut all: Query<&mut Health>| {
            for mut health in all.contiguous_iter_mut().unwrap() {
                health.bypass_change_detection().iter_mut().for_each(heal);
            }
        };
        let mut schedule = Schedule::default();
        // No system records commands, so there are none to apply.
        schedule
            .set_executor(executor)
            .set_apply_final_deferred(false);
        schedule.add_systems(((first, second).chain_ignore_deferred(), third));
        Store::side(timer, count, |bevy: &mut Bevy| {
            schedule.run(&mut bevy.world)
        })
    }
}

#[cfg(feature = "peers")]
mod on_shipyard {
    use shipyard::{IntoIter, View, ViewMut, Workload, World};

    use super::{Row, Store};
    use crate::{
        harness::Caller,
        stores::{SHIPYARD, components::*},
    };

    pub(super) fn add(row: Row, count: usize) -> Row {
        row.side(SHIPYARD, "World::run", move |timer| {
            World::side(timer, count, |world| {
                world.run(first);
                world.run(second);
                world.run(third);
            })
        })
        .side(SHIPYARD, "a workload", move |timer| {
            let (mut world, ids) = World::populated(count);
            let systems = Workload::new("frame")
                .with_system(first)
                .with_system(second)
                .with_system(third);
            systems.add_to_world(&world).unwrap();
            Caller::Inside.run(|| timer.time(|| world.run_default_workload().unwrap()));
            world.answer(&ids)
        })
    }

    fn first(mut velocities: ViewMut<Velocity>, masses: View<Mass>) {
        (&mut velocities, &masses)
            .iter()
            .for_each(|(v, mass)| accelerate(v, mass));
    }

    fn second(mut positions: ViewMut<Position>, velocities: View<Velocity>) {
        (&mut positions, &velocities)
            .iter()
            .for_each(|(p, v)| advance(p, v));
    }

    fn third(mut healths: ViewMut<Health>) {
        (&mut healths).iter().for_each(heal);
    }
}
