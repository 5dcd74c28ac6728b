//! Change detection: finding a few changes, and the cost that tracking adds to a write.

use ecs::{Changed, Mut, SystemState};

use super::{BEVY, components::*, sides::Ours, store::Store};
use crate::{Answer, OURS, Row, SERIAL, Timer};

const CHANGES: usize = 100;

pub(super) fn rows(scale: usize) -> [Row; 2] {
    let count = 1_000_000 * scale;
    let title = "find 100 changes among a million entities";
    let find = Row::new("ecs/changed", title, count, 20)
        .target(BEVY, 20.0)
        .side(OURS, "", move |timer| find_ours(timer, count))
        .side(SERIAL, "a flag for each", move |timer| {
            find_plain(timer, count)
        });

    let few = 100_000 * scale;
    let title = "write through a tracked Mut, 100,000 entities";
    let write = Row::new("ecs/mut", title, few, 40)
        .target(BEVY, 1.0)
        .side(OURS, "", move |timer| write_ours(timer, few))
        .side(SERIAL, "a flag for each", move |timer| {
            write_plain(timer, few)
        });
    #[cfg(feature = "peers")]
    let (find, write) = (on_bevy::find(find, count), on_bevy::write(write, few));
    [find, write]
}

/// Times `find`, which sums the healths that changed, after `change` has healed some at random.
fn time_finding<S>(
    timer: &mut Timer,
    count: usize,
    mut state: S,
    change: impl Fn(&mut S, usize),
    mut find: impl FnMut(&mut S) -> u64,
) -> Answer {
    find(&mut state);
    let (mut random, mut sums) = (fastrand::Rng::with_seed(1), Vec::with_capacity(100));
    let prepare = |state: &mut S| (0..CHANGES).for_each(|_| change(state, random.usize(..count)));
    timer.time_each(&mut state, prepare, |state| sums.push(find(state)));
    Answer::exact(sums)
}

fn find_ours(timer: &mut Timer, count: usize) -> Answer {
    let (world, ids) = Ours::populated(count);
    let mut watcher = SystemState::<Changed<Health>>::new();
    let change = |world: &mut Ours, place: usize| heal(world.get_mut(ids[place]).unwrap());
    time_finding(timer, count, world, change, |world| {
        watcher.run(world, |mut changed| {
            changed.iter().map(|(_, it)| u64::from(it.0)).sum()
        })
    })
}

fn find_plain(timer: &mut Timer, count: usize) -> Answer {
    let healths = Vec::from_iter((0..count).map(|number| full(number).3));
    let change = |(healths, flags): &mut (Vec<Health>, Vec<bool>), place: usize| {
        heal(&mut healths[place]);
        flags[place] = true;
    };
    let state = (healths, vec![false; count]);
    time_finding(timer, count, state, change, |(healths, flags)| {
        let mut sum = 0;
        for (healths, flags) in healths.chunks(64).zip(flags.chunks_mut(64)) {
            if flags.iter().fold(false, |any, flag| any | flag) {
                let changed = healths.iter().zip(&*flags).filter(|it| *it.1);
                sum += changed.map(|it| u64::from(it.0.0)).sum::<u64>();
                flags.fill(false);
            }
        }
        sum
    })
}

fn write_ours(timer: &mut Timer, count: usize) -> Answer {
    let (mut world, ids) = Ours::populated(count);
    let mut watcher = SystemState::<Changed<Position>>::new();
    watcher.run(&mut world, |_| {});
    timer.time(|| {
        let moving = world.query::<(Mut<Position>, &Velocity)>().into_iter();
        moving.for_each(|(mut p, v)| advance(&mut p, v));
    });
    assert_eq!(watcher.run(&mut world, |mut it| it.iter().count()), count);
    world.answer(&ids)
}

fn write_plain(timer: &mut Timer, count: usize) -> Answer {
    let (mut positions, velocities): (Vec<_>, Vec<_>) =
        (0..count).map(full).map(|it| (it.0, it.1)).unzip();
    let mut flags = vec![false; count];
    timer.time(|| {
        for ((p, v), flag) in positions.iter_mut().zip(&velocities).zip(&mut flags) {
            advance(p, v);
            *flag = true;
        }
    });
    assert!(flags.iter().all(|&flag| flag));
    let all = positions.into_iter().zip((0..count).map(full));
    Answer::exact(all.map(|(p, (_, v, mass, health))| bits((p, v, mass, health))))
}

#[cfg(feature = "peers")]
mod on_bevy {
    use bevy_ecs::prelude::{Changed, IntoSystem, Query, Ref, System};

    use super::{Answer, BEVY, Row, Store, Timer, time_finding};
    use crate::stores::{components::*, sides::Bevy};

    pub(super) fn find(row: Row, count: usize) -> Row {
        fn filtered(changed: Query<&Health, Changed<Health>>) -> u64 {
            changed.iter().map(|it| u64::from(it.0)).sum()
        }
        fn contiguous(all: Query<Ref<Health>>) -> u64 {
            let mut sum = 0;
            for column in all.contiguous_iter().unwrap() {
                let (last, now) = (column.last_run_tick(), column.this_run_tick());
                let ticks = column.changed_ticks_slice();
                // Without a branch for each row, so that the test of a block vectorises.
                for (healths, ticks) in column.chunks(64).zip(ticks.chunks(64)) {
                    let flags = ticks.iter().map(|tick| tick.is_newer_than(last, now));
                    if flags.clone().fold(false, |any, flag| any | flag) {
                        let changed = healths.iter().zip(flags).filter(|it| it.1);
                        sum += changed.map(|it| u64::from(it.0.0)).sum::<u64>();
                    }
                }
            }
            sum
        }
        row.side(BEVY, "Changed", move |timer| {
            find_with(timer, count, IntoSystem::into_system(filtered))
        })
        .side(BEVY, "contiguous ticks", move |timer| {
            find_with(timer, count, IntoSystem::into_system(contiguous))
        })
    }

    fn find_with(
        timer: &mut Timer,
        count: usize,
        mut system: impl System<In = (), Out = u64>,
    ) -> Answer {
        let (mut bevy, ids) = <Bevy>::populated(count);
        system.initialize(&mut bevy.world);
        let change = |bevy: &mut Bevy, place: usize| {
            heal(&mut bevy.world.get_mut::<Health>(ids[place]).unwrap());
        };
        time_finding(timer, count, bevy, change, |bevy| {
            system.run((), &mut bevy.world).unwrap()
        })
    }

    pub(super) fn write(row: Row, count: usize) -> Row {
        row.side(BEVY, "", move |timer| {
            Store::side(timer, count, |bevy: &mut Bevy| {
                let moving = bevy.moving.iter_mut(&mut bevy.world);
                moving.for_each(|(mut p, v)| advance(&mut p, v));
            })
        })
    }
}
