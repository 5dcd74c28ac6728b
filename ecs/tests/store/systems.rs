//! Conditions, names, pinned systems, the simple parameters, and nested schedules.

use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::atomic::AtomicUsize;
use std::thread;

use ecs::EntityRef;
use ecs::prelude::*;
use scheduler::Recorder;

use crate::support::{meet, on_threads, panic_message};

fn log<const LETTER: char>(mut text: ResMut<String>) {
    text.push(LETTER);
}

fn logging_world() -> World {
    let mut world = World::new();
    world.add_resource(String::new());
    world
}

fn logged(world: &World) -> &str {
    world.resource::<String>().unwrap()
}

#[test]
fn a_condition_sees_what_earlier_systems_wrote_and_not_later_ones() {
    let (mut world, mut schedule) = (logging_world(), Schedule::new());
    world.add_resource(0_u32);
    schedule
        .add_system(|mut n: ResMut<u32>| {
            thread::sleep(std::time::Duration::from_millis(2));
            *n += 1;
        })
        .add_system(log::<'a'>.run_if(|n: Res<u32>| *n % 4 == 1))
        .add_system(|mut n: ResMut<u32>| *n += 1)
        .add_system(|_: View<&u8>| {});
    on_threads(4, || (0..4).for_each(|_| _ = schedule.run(&mut world)));
    assert_eq!(logged(&world), "aa");
}

#[test]
fn a_skipped_system_and_its_later_conditions_need_no_resources() {
    let (mut world, mut schedule) = (logging_world(), Schedule::new());
    let needy = |_: Res<char>, mut text: ResMut<String>| text.push('a');
    let present = |flag: Option<Res<bool>>| flag.is_some();
    schedule.add_system(
        needy
            .run_if(present)
            .named("needy")
            .run_if(|on: Res<bool>| *on),
    );
    schedule.run(&mut world);
    world.add_resource(false);
    schedule.run(&mut world);
    world.add_resource(true);
    let message = panic_message(|| schedule.run(&mut world));
    assert!(
        message.contains("`needy`") && message.contains("`char`"),
        "{message}"
    );
    world.add_resource('x');
    schedule.run(&mut world);
    assert_eq!(logged(&world), "a");
}

#[test]
fn a_condition_that_panics_drops_the_commands_and_the_schedule_runs_again() {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    let second_time = |mut ran: Local<bool>| std::mem::replace(&mut *ran, true) || panic!("first");
    schedule
        .add_system(|_: View<&mut u8>, commands: &mut Commands| commands.spawn(()))
        .add_system((|_: View<&u8>| {}).run_if(second_time));
    assert_eq!(panic_message(|| schedule.run(&mut world)), "first");
    schedule.run(&mut world);
    assert_eq!(world.len(), 1);
}

#[test]
fn a_pinned_system_runs_on_the_caller_beside_the_others() {
    let caller = thread::current().id();
    let on_caller = move || assert_eq!(thread::current().id(), caller);
    on_threads(3, || {
        for pinned_first in [true, false] {
            let (mut world, mut schedule) = (World::new(), Schedule::new());
            for pinned in [pinned_first, !pinned_first] {
                let system = move |arrived: Res<AtomicUsize>| {
                    meet(&arrived);
                    pinned.then(on_caller);
                };
                match pinned {
                    true => schedule.add_system(system.on_caller()),
                    false => schedule.add_system(system),
                };
            }
            for _ in 0..20 {
                world.add_resource(AtomicUsize::new(0));
                schedule.run(&mut world);
            }
        }
    });
}

#[test]
fn each_local_is_its_own_and_tuples_nest() {
    type Inner<'w> = (Local<'w, u8>, Option<ResMut<'w, String>>);
    fn count(
        (mut a, (mut b, text)): (Local<u8>, Inner),
        (first, second): (&mut Commands, &mut Commands),
    ) {
        (*a, *b) = (*a + 1, *b + 2);
        text.unwrap().push_str(&format!("{}{} ", *a, *b));
        second.spawn(('2',));
        first.spawn(('1',));
    }
    let (mut world, mut schedule) = (logging_world(), Schedule::new());
    schedule.add_system(count).run(&mut world);
    schedule.add_system(count).run(&mut world);
    assert_eq!(logged(&world), "12 24 12 ");
    assert_eq!(world.read::<&char>().iter().collect::<String>(), "121212");
}

#[test]
fn schedules_nest_once_under_a_condition_or_repeatedly() {
    struct Lag(u32);
    let dead = Entity::PLACEHOLDER;
    let (mut step, mut game, mut frame) = (Schedule::new(), Schedule::new(), Schedule::new());
    step.add_system(log::<'s'>)
        .add_system(|mut lag: ResMut<Lag>| lag.0 -= 2)
        .add_system(move |commands: &mut Commands| commands.despawn(dead));
    game.add_system(|mut lag: ResMut<Lag>| lag.0 += 3)
        .add_schedule_while(|lag: Res<Lag>| lag.0 >= 2, step);
    let mut draw = Schedule::new();
    draw.add_system(log::<'|'>);
    frame
        .add_schedule_if(|lag: Option<Res<Lag>>| lag.is_some(), game)
        .add_schedule(draw);

    let mut world = logging_world();
    assert_eq!(frame.run(&mut world), 0);
    world.add_resource(Lag(0));
    assert_eq!([(); 3].map(|()| frame.run(&mut world)), [1, 2, 1]);
    assert_eq!(logged(&world), "|s|ss|s|");
}

#[test]
fn a_split_holds_resources_links_and_a_spawner_beside_views() {
    let (mut world, mut commands) = (logging_world(), Commands::new());
    world.add_resource(5_u32);
    let (child, parent) = (world.spawn((1_u32,)), world.spawn(()));
    world.link::<ChildOf>(child, parent).unwrap();
    let (numbers, step, mut text, tree, spawner) =
        world.split::<(&mut u32, Res<u32>, ResMut<String>, Links<ChildOf>, Spawner)>();
    for number in numbers {
        *number += *step;
        text.push_str(&number.to_string());
    }
    assert_eq!(tree.target(child), Some(parent));
    let new = spawner.spawn(&mut commands, ());
    commands.apply(&mut world);
    assert!(world.contains(new) && logged(&world) == "6");
    assert!(panic_message(|| _ = world.split::<(Res<char>,)>()).contains("`char`"));
}

#[test]
fn names_and_the_applying_of_commands_are_on_the_timeline() {
    let mut schedule = Schedule::new();
    schedule.add_system((|commands: &mut Commands| commands.spawn(())).named("breeding"));
    let recorder = Recorder::start(1 << 20).unwrap();
    schedule.run(&mut World::new());
    let mut trace = Vec::new();
    recorder.finish().write_chrome_trace(&mut trace).unwrap();
    let trace = String::from_utf8(trace).unwrap();
    assert!(trace.contains("breeding") && trace.contains("apply commands"));
}

const _: () = {
    const fn all<T: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe>() {}
    const fn shared<T: Send + Sync>() {}
    all::<(Schedule, Entity, EntityRef, View<&u32>, View<&mut u32>)>();
    all::<ecs::Iter<(Entity, &mut u32, With<u8>)>>();
    shared::<(Spawner, Links<ChildOf>, DynamicBundle, Mut<u32>)>();
};

#[test]
fn a_function_may_return_a_system_or_a_condition_as_impl_fn() {
    fn is_at(wanted: u8) -> impl Fn(Res<u8>) -> bool + Send + Sync + 'static {
        move |now| *now == wanted
    }
    fn go_to(next: u8) -> impl FnMut(ResMut<u8>) + Send + Sync + 'static {
        move |mut now| *now = next
    }
    let mut world = World::new();
    world.add_resource(0_u8);
    let mut frame = Schedule::new();
    frame
        .add_system(go_to(1))
        .add_system(go_to(2).run_if(is_at(1)))
        .add_system(go_to(3).run_if(is_at(1)));
    frame.run(&mut world);
    assert_eq!(world.resource::<u8>(), Some(&2));
}
