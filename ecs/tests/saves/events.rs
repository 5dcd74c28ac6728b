//! In a loaded world, each reader sees just the events that it had not read.

use ecs::LoadError;
use ecs::prelude::*;

use crate::formats::{FORMATS, Format};

/// What each reader has seen: its label, and the event.
type Seen = Vec<(char, u32)>;

fn schema() -> Schema {
    Schema::new().event::<u32>("number").leave_out::<Seen>()
}

/// A system that reads at most `limit` events a run.
fn reader(label: char, limit: usize) -> impl FnMut(EventReader<u32>, ResMut<Seen>) + Send {
    move |mut events, mut seen| seen.extend(events.read().take(limit).map(|&it| (label, it)))
}

/// A reader for each label, which is also its system's name.
fn schedule(readers: &[(char, usize)]) -> Schedule {
    let mut schedule = Schedule::new();
    for &(label, limit) in readers {
        schedule.add_system(reader(label, limit).named(label));
    }
    schedule
}

fn run(schedule: &mut Schedule, world: &mut World) -> Seen {
    world.add_resource(Seen::new());
    schedule.run(world);
    world.remove_resource().unwrap()
}

/// After a run of `schedule` with the events 1, 2 and 3.
fn loaded_after(schedule: &mut Schedule) -> World {
    let mut world = World::new();
    (1..=3).for_each(|n: u32| world.send(n));
    run(schedule, &mut world);
    Format::Json.reload(&schema(), &world)
}

#[test]
fn a_loaded_world_goes_on_as_the_saved_one() {
    // They have one name, so only their order tells them apart.
    let unnamed = || {
        let mut schedule = Schedule::new();
        (1..5).for_each(|limit| {
            _ = schedule.add_system(reader((b'0' + limit) as char, limit.into()))
        });
        schedule
    };
    let (mut world, mut frame) = (World::new(), unnamed());
    for (round, format) in (0..).zip(FORMATS) {
        (0..round % 4 * 2).for_each(|n: u32| world.send(10 * round + n));
        let (mut loaded, mut other) = (format.reload(&schema(), &world), unnamed());
        for _ in 0..2 {
            assert_eq!(run(&mut other, &mut loaded), run(&mut frame, &mut world));
        }
        assert_eq!(
            format.save(&schema(), &loaded),
            format.save(&schema(), &world)
        );
    }
}

#[test]
fn systems_may_be_added_removed_and_reordered() {
    let mut world = loaded_after(&mut schedule(&[('a', 3), ('b', 2), ('c', 1)]));
    let seen = run(&mut schedule(&[('n', 9), ('b', 9), ('a', 9)]), &mut world);
    assert_eq!(seen, [('n', 2), ('n', 3), ('b', 3)]);
}

#[test]
fn events_wait_for_a_reader_whose_schedule_runs_later_but_not_for_ever() {
    let mut world = loaded_after(&mut schedule(&[('a', 3), ('b', 2), ('c', 1)]));
    let (mut often, mut seldom) = (schedule(&[('a', 9)]), schedule(&[('b', 9)]));
    world.send(4_u32);
    (0..100).for_each(|_| _ = run(&mut often, &mut world));
    assert_eq!(run(&mut seldom, &mut world), [('b', 3), ('b', 4)]);
    (0..200).for_each(|_| _ = run(&mut often, &mut world));
    assert_eq!(run(&mut schedule(&[('n', 9)]), &mut world), []);
}

#[test]
fn a_snapshot_of_a_loaded_world_keeps_the_places_of_its_readers() {
    let mut frame = schedule(&[('a', 1), ('b', 2)]);
    let mut world = loaded_after(&mut frame);
    let snapshot = Rollback::new().event::<u32>().take(&world).unwrap();
    for _ in 0..2 {
        assert_eq!(run(&mut frame, &mut world), [('a', 2), ('b', 3)]);
        world.restore(&snapshot).unwrap();
    }
}

#[test]
fn events_that_the_schema_does_not_know_must_be_skipped() {
    let mut world = World::new();
    world.send(1_u32);
    for format in FORMATS {
        let save = format.save(&schema(), &world);
        let error = format.load(&Schema::new(), &save).unwrap_err();
        assert_eq!(error, LoadError::UnknownName("events:number".into()));
        assert!(format.load(&Schema::new().skip("number"), &save).is_ok());
    }
}
