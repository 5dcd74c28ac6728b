//! A schedule has the result of its systems in order, and runs side by side what it can.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::thread::{sleep, yield_now};
use std::time::Duration;

use ecs::{Commands, Entity, Res, ResMut, Schedule, View, World};

use crate::support::{Random, meet, on_threads, panic_message};

struct Value<const N: usize>(u64);

/// Does not commute, so that any change of order shows.
fn stir(state: &mut u64, with: u64) {
    *state = state.wrapping_mul(31).wrapping_add(with);
    yield_now();
}

fn blend<const FROM: usize, const TO: usize>(view: View<(&Value<FROM>, &mut Value<TO>)>) {
    view.into_iter()
        .for_each(|(from, to)| stir(&mut to.0, from.0));
}

fn gather<const N: usize>(view: View<&Value<N>>, mut total: ResMut<u64>) {
    view.into_iter().for_each(|value| stir(&mut total, value.0));
}

fn spread<const N: usize>(total: Res<u64>, mut view: View<&mut Value<N>>) {
    view.par_for_each(2, |value| stir(&mut value.0, *total));
}

fn renew<const N: usize>(mut view: View<(Entity, &Value<N>)>, commands: &mut Commands) {
    view.par_record(2, commands, |(entity, &Value(value)), commands| {
        if value % 5 == 0 {
            commands.despawn(entity);
        } else if value % 7 == 0 {
            commands.spawn(body(value / 7));
        }
    });
}

fn body(seed: u64) -> (Value<0>, Value<1>, Value<2>) {
    (Value(seed), Value(seed ^ 1), Value(seed ^ 2))
}

/// Runs a random schedule for some frames, and returns all of the state.
fn outcome(seed: u64, threads: usize) -> Vec<u64> {
    let choices: [fn(&mut Schedule) -> &mut Schedule; 10] = [
        |schedule| schedule.add_system(blend::<0, 1>),
        |schedule| schedule.add_system(blend::<1, 2>),
        |schedule| schedule.add_system(blend::<2, 0>),
        |schedule| schedule.add_system(gather::<0>),
        |schedule| schedule.add_system(gather::<1>),
        |schedule| schedule.add_system(spread::<1>),
        |schedule| schedule.add_system(spread::<2>),
        |schedule| schedule.add_system(renew::<0>),
        |schedule| schedule.add_system(renew::<2>),
        Schedule::add_barrier,
    ];
    let (mut random, mut schedule, mut world) = (Random(seed), Schedule::new(), World::new());
    world.add_resource(1_u64);
    world.spawn_batch((0..12).map(body));
    let mut state = Vec::new();
    on_threads(threads, || {
        for _ in 0..3 {
            (0..5).for_each(|_| _ = choices[random.below(10)](&mut schedule));
            state.push(schedule.run(&mut world) as u64);
        }
    });
    let values = world
        .read::<(&Value<0>, &Value<1>, &Value<2>)>()
        .into_iter();
    state.extend(
        values
            .flat_map(|(a, b, c)| [a.0, b.0, c.0])
            .chain(world.resource().copied()),
    );
    state
}

#[test]
fn random_schedules_give_the_same_result_on_any_thread_count() {
    for seed in 0..12 {
        let expected = outcome(seed, 1);
        for threads in [2, 5] {
            assert_eq!(
                outcome(seed, threads),
                expected,
                "seed {seed}, {threads} threads"
            );
        }
    }
}

#[test]
fn systems_that_conflict_run_in_the_order_added() {
    let mut world = World::new();
    let entity = world.spawn((1_u64,));
    world.add_resource(Vec::<u64>::new());
    let mut schedule = Schedule::new();
    for digit in 2..6 {
        schedule.add_system(move |mut view: View<&mut u64>| {
            // Gives a later system the time to overtake, if it were allowed to.
            sleep(Duration::from_millis(5));
            view.iter().for_each(|n| *n = *n * 10 + digit);
        });
        schedule.add_system(move |view: View<&u64>, mut log: ResMut<Vec<u64>>| {
            log.extend(view.get(entity));
        });
    }
    on_threads(4, || schedule.run(&mut world));
    assert_eq!(
        world.resource::<Vec<u64>>().unwrap(),
        &[12, 123, 1234, 12345]
    );
}

#[test]
fn systems_that_do_not_conflict_run_side_by_side_and_their_commands_in_order() {
    let mut world = World::new();
    world.add_resource(AtomicUsize::new(0));
    let second_done = Arc::new(AtomicUsize::new(0));
    let awaited = Arc::clone(&second_done);
    let mut schedule = Schedule::new();
    schedule.add_system(
        move |_: View<(&u8, &mut u16)>, arrived: Res<AtomicUsize>, commands: &mut Commands| {
            meet(&arrived);
            meet(&awaited);
            commands.spawn(('a',));
        },
    );
    schedule.add_system(
        move |_: View<(&u8, &mut u32)>, arrived: Res<AtomicUsize>, commands: &mut Commands| {
            meet(&arrived);
            commands.spawn(('b',));
            meet(&second_done);
        },
    );
    on_threads(2, || schedule.run(&mut world));
    assert_eq!(world.read::<&char>().iter().collect::<String>(), "ab");
}

#[test]
fn one_schedule_serves_several_worlds() {
    let mut worlds = [World::new(), World::new()];
    worlds[0].spawn((1_u32,));
    worlds[1].spawn((true,));
    worlds[1].spawn((10_u32, true));
    let mut schedule = Schedule::new();
    schedule.add_system(|mut view: View<&mut u32>| view.iter().for_each(|n| *n += 1));
    for index in [0, 1, 0] {
        schedule.run(&mut worlds[index]);
    }
    assert_eq!(
        worlds.map(|world| world.read::<&u32>().iter().sum::<u32>()),
        [3, 11]
    );
}

#[test]
fn a_missing_resource_is_named_and_the_next_run_starts_clean() {
    fn spawner(_: View<&mut u8>, commands: &mut Commands) {
        commands.spawn(());
    }
    fn needy(_: View<&u8>, _: Res<Value<7>>) {}

    let mut world = World::new();
    let mut schedule = Schedule::new();
    schedule.add_system(spawner).add_system(needy);
    let message = panic_message(|| schedule.run(&mut world));
    assert!(
        message.contains("needy") && message.contains("Value<7>"),
        "{message}"
    );
    assert_eq!(world.len(), 0);

    world.add_resource(Value::<7>(0));
    schedule.run(&mut world);
    assert_eq!(world.len(), 1);
}

#[test]
fn a_missing_resource_ends_the_run_at_the_barrier_before_it() {
    let mut world = World::new();
    world.add_resource(0_u32);
    let mut schedule = Schedule::new();
    schedule
        .add_system(|mut total: ResMut<u32>| *total += 1)
        .add_barrier()
        .add_system(|mut total: ResMut<u32>| *total += 10)
        .add_system(|_: Res<u32>, _: ResMut<char>| {});
    assert!(panic_message(|| schedule.run(&mut world)).contains("`char`"));
    assert_eq!(world.resource(), Some(&1_u32));
}

const _: () = {
    const fn shared<T: Send + Sync>() {}
    const fn copied<T: Copy>() {}
    shared::<Schedule>();
    copied::<Res<String>>();
};
