//! Each reader sees each event once, in serial order, and an event is kept just as long as promised.

use std::sync::Arc;

use ecs::prelude::*;
use scheduler::prelude::*;

use crate::support::{on_threads, panic_message, scattered};

#[derive(Default)]
struct Seen<const N: usize>(Vec<usize>);

fn see<const N: usize>(mut events: EventReader<usize>, mut seen: ResMut<Seen<N>>) {
    seen.0.extend(events.read());
}

#[test]
fn readers_before_after_and_seldom_see_the_serial_order() {
    for threads in [1, 4] {
        let mut world = scattered(300);
        world.add_resource(Seen::<0>::default());
        world.add_resource(Seen::<1>::default());
        world.add_resource(Seen::<2>::default());
        let every_fifth = |mut runs: Local<u32>| {
            *runs += 1;
            *runs % 5 == 1
        };
        let mut schedule = Schedule::new();
        schedule
            .add_system(see::<0>)
            .add_system(|mut all: View<&usize>, mut to: EventWriter<usize>| {
                to.par_extend(all.par_iter().copied().filter(|n| n % 3 == 0));
            })
            .add_system(|mut to: EventWriter<usize>| to.extend([1, 2]))
            .add_system(see::<1>)
            .add_system(see::<2>.run_if(every_fifth));
        let mut frame = Vec::from_iter(
            world
                .read::<&usize>()
                .iter()
                .copied()
                .filter(|n| n % 3 == 0),
        );
        frame.extend([1, 2]);
        on_threads(threads, || {
            (0..11).for_each(|_| _ = schedule.run(&mut world))
        });
        assert_eq!(world.resource::<Seen<0>>().unwrap().0, frame.repeat(10));
        assert_eq!(world.resource::<Seen<1>>().unwrap().0, frame.repeat(11));
        assert_eq!(world.resource::<Seen<2>>().unwrap().0, frame.repeat(11));
    }
}

/// Sends an event, and returns a test of whether the world still has it.
fn send_watched(world: &mut World) -> impl Fn() -> bool + use<> {
    let event = Arc::new(());
    let watch = Arc::downgrade(&event);
    world.send(event);
    move || watch.strong_count() > 0
}

fn reading() -> Schedule {
    let mut schedule = Schedule::new();
    schedule.add_system(|mut events: EventReader<Arc<()>>| events.read().for_each(drop_ref));
    schedule
}

fn drop_ref(_: &Arc<()>) {}

#[test]
fn without_a_reader_an_event_lasts_to_the_end_of_the_next_run() {
    let (mut world, mut idle) = (World::new(), Schedule::new());
    let is_kept = send_watched(&mut world);
    SystemState::<()>::new().run(&mut world, |()| {});
    assert!(is_kept());
    idle.run(&mut world);
    assert!(!is_kept());

    let event = Arc::new(());
    let sent = Arc::clone(&event);
    let mut sender = Schedule::new();
    sender
        .add_system(move |mut to: EventWriter<Arc<()>>| to.send(Arc::clone(&sent)))
        .add_schedule(Schedule::new())
        .add_exclusive(|world| (0..3).for_each(|_| _ = Schedule::new().run(world)));
    sender.run(&mut world);
    assert_eq!(
        Arc::strong_count(&event),
        3,
        "inner runs are part of the outer one"
    );
    idle.run(&mut world);
    assert_eq!(Arc::strong_count(&event), 2);
}

#[test]
fn an_event_waits_for_each_reader_that_still_exists() {
    let mut world = World::new();
    let [mut quick, mut slow, mut doomed] = [(); 3].map(|()| reading());
    for schedule in [&mut quick, &mut slow, &mut doomed] {
        schedule.run(&mut world);
    }
    let is_kept = send_watched(&mut world);
    (0..5).for_each(|_| _ = quick.run(&mut world));
    slow.run(&mut world);
    assert!(is_kept());
    drop(doomed);
    quick.run(&mut world);
    assert!(!is_kept());
}

#[test]
fn each_world_has_its_own_cursors() {
    let mut worlds = [World::new(), World::new()];
    let mut reader = SystemState::<EventReader<u8>>::new();
    for (event, index) in [0, 1, 1, 0, 1].into_iter().enumerate() {
        worlds[index].send(event as u8);
        let seen = reader.run(&mut worlds[index], |mut it| {
            Vec::from_iter(it.read().copied())
        });
        assert_eq!(seen, [event as u8]);
    }
}

#[test]
fn what_a_reader_has_not_reached_outlasts_its_panic() {
    let (mut world, mut reader) = (World::new(), SystemState::<EventReader<u8>>::new());
    (1..=3_u8).for_each(|n| world.send(n));
    panic_message(|| reader.run(&mut world, |mut it| it.read().for_each(|&n| assert!(n < 2))));
    assert!(reader.run(&mut world, |mut it| it.read().eq(&[3])));
}

#[test]
fn events_whose_destructors_panic_are_all_dropped() {
    struct Bomb(#[expect(dead_code, reason = "it counts the live bombs")] Arc<()>);
    impl Drop for Bomb {
        fn drop(&mut self) {
            panic!("boom");
        }
    }
    let (mut world, count) = (World::new(), Arc::new(()));
    (0..3).for_each(|_| world.send(Bomb(Arc::clone(&count))));
    assert_eq!(panic_message(|| Schedule::new().run(&mut world)), "boom");
    (0..3).for_each(|_| world.send(Bomb(Arc::clone(&count))));
    assert_eq!(panic_message(|| drop(world)), "boom");
    assert_eq!(Arc::strong_count(&count), 1);
}

#[test]
fn an_inner_run_is_part_of_the_outer_one_on_whichever_thread() {
    let (mut world, mut outer) = (World::new(), Schedule::new());
    outer.add_exclusive(|world| {
        let is_kept = send_watched(world);
        // As when a worker steals the side of a `join` that has the world.
        std::thread::scope(|scope| _ = scope.spawn(|| Schedule::new().run(world)));
        assert!(is_kept());
    });
    outer.run(&mut world);
}

#[test]
fn a_run_ends_for_a_world_that_was_swapped_out_or_left_by_a_panic() {
    let (mut world, mut outer) = (World::new(), Schedule::new());
    outer.add_exclusive(|world| {
        let paused = std::mem::take(world);
        world.add_resource(paused);
    });
    outer.run(&mut world);
    let mut paused = world.remove_resource::<World>().unwrap();
    panic_message(|| {
        Schedule::new()
            .add_exclusive(|_| panic!("boom"))
            .run(&mut world)
    });
    for world in [&mut world, &mut paused] {
        let is_kept = send_watched(world);
        Schedule::new().run(world);
        assert!(!is_kept());
    }
}

#[test]
fn a_reader_sees_the_events_from_before_its_first_turn() {
    let mut world = World::new();
    world.add_resource(0_u32);
    world.add_resource(Seen::<0>::default());
    world.add_resource(Seen::<1>::default());
    world.add_resource(Seen::<2>::default());
    let is_late = |frame: Res<u32>| *frame >= 5;
    let [mut inner, mut paused, mut frame] = [(); 3].map(|()| Schedule::new());
    inner
        .add_system(see::<0>)
        .add_system(|mut frame: ResMut<u32>| *frame += 100);
    paused.add_schedule_while(|frame: Res<u32>| *frame < 100, inner);
    frame
        .add_schedule_if(is_late, paused)
        .add_system(see::<1>.run_if(is_late))
        .add_system(see::<2>);
    for number in 0..6_usize {
        world.add_resource(number as u32);
        world.send(number);
        frame.run(&mut world);
    }
    let seen = [
        &world.resource::<Seen<0>>().unwrap().0,
        &world.resource::<Seen<1>>().unwrap().0,
    ];
    assert_eq!(seen, [&[0, 1, 2, 3, 4, 5]; 2]);
}
