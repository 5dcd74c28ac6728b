//! Filters beside a query, single entities, queries of changes, and changes of resources.

use ecs::prelude::*;

use crate::support::{Tag, on_threads, panic_message};

#[test]
fn a_filter_chooses_rows_and_keeps_views_apart() {
    fn add(mut own: View<&mut u32, With<char>>, others: View<&u32, Without<char>>) {
        own.par_for_each(1, |it| *it += others.into_iter().sum::<u32>());
    }
    let mut world = World::new();
    let marked = world.spawn((1_u32, 'm'));
    world.spawn_batch([(10_u32,), (20,)]);
    on_threads(2, || Schedule::new().add_system(add).run(&mut world));
    assert_eq!(world.get::<u32>(marked), Some(&31));
    assert_eq!(
        world.read::<&u32>().len(),
        3,
        "the plain query has a plan of its own"
    );
    let overlapping = |_: View<&mut u32, With<char>>, _: View<&u32, Without<bool>>| ();
    assert!(panic_message(|| _ = Schedule::new().add_system(overlapping)).contains("named twice"));
}

#[test]
fn single_says_whether_there_are_none_or_several() {
    let mut world = World::new();
    let mut single = SystemState::<Single<(Entity, &mut u32), With<char>>>::new();
    let mut optional = SystemState::<Option<Single<&u32, With<char>>>>::new();
    world.spawn((0_u32,));
    assert!(panic_message(|| single.run(&mut world, |_| ())).contains("none does"));
    assert!(optional.run(&mut world, |it| it.is_none()));

    let hero = world.spawn((1_u32, 'h'));
    single.run(&mut world, |mut it| *it.1 += 1);
    assert_eq!(single.run(&mut world, |it| it.into_inner().0), hero);
    assert_eq!(optional.run(&mut world, |it| **it.unwrap()), 2);

    world.spawn((1_u32, 'h', true));
    assert!(panic_message(|| single.run(&mut world, |_| ())).contains("several do: 2"));
    assert!(panic_message(|| optional.run(&mut world, |_| ())).contains("several do: 2"));
}

#[test]
fn changes_come_with_a_query_that_may_write_them() {
    let mut world = World::new();
    let [a, b, plain] = [200_u32, 50, 300].map(|it| world.spawn((it,)));
    [a, b]
        .into_iter()
        .for_each(|it| _ = world.add(it, Tag::<0>));
    let mut clamp = SystemState::<Changed<u32, (&mut u32, With<Tag<0>>)>>::new();
    let mut clamped = |world: &mut World| {
        clamp.run(world, |mut it| {
            Vec::from_iter(
                it.iter()
                    .map(|(entity, (value, ()))| (entity, *value = 100.min(*value)).0),
            )
        })
    };
    let mut watcher = SystemState::<Changed<u32, ()>>::new();
    assert_eq!(clamped(&mut world), [a, b]);
    assert!(
        clamped(&mut world).is_empty(),
        "its own writes are not shown"
    );
    assert_eq!(watcher.run(&mut world, |mut it| it.iter().count()), 3);

    [b, plain]
        .into_iter()
        .for_each(|it| *world.get_mut::<u32>(it).unwrap() += 90);
    watcher.run(&mut world, |_| ());
    assert_eq!(clamped(&mut world), [b]);
    assert!(watcher.run(&mut world, |mut it| it.iter().eq([(b, ())])));
    assert!(world.read::<&u32>().iter().eq(&[390, 100, 100]));
}

#[test]
fn a_reader_of_changes_waits_for_writers_of_a_type_that_its_query_does_not_name() {
    let mut frame = Schedule::new();
    frame
        .add_system(|_: View<&mut u32>| ())
        .add_system(|_: Added<u32, &mut u8>| ());
    assert!(
        frame
            .explain()
            .to_string()
            .contains("it reads the component `u32`")
    );
}

#[test]
fn a_resource_changes_when_it_is_written_and_that_goes_back_with_a_restore() {
    let (mut world, mut commands) = (World::new(), Commands::new());
    let (mut reader, mut writer) = (
        SystemState::<Res<u32>>::new(),
        SystemState::<ResMut<u32>>::new(),
    );
    let mut seen = |world: &mut World| reader.run(world, |it| it.is_changed());
    world.add_resource(0_u32);
    assert_eq!([seen(&mut world), seen(&mut world)], [true, false]);
    assert_eq!(writer.run(&mut world, |it| *it), 0);
    assert!(!seen(&mut world));

    let rollback = Rollback::new().resource::<u32>();
    let quiet = rollback.take(&world).unwrap();
    writer.run(&mut world, |mut it| *it += 1);
    let written = rollback.take(&world).unwrap();
    assert!(!writer.run(&mut world, |it| it.is_changed()));
    for (snapshot, expected) in [(&written, true), (&quiet, false), (&written, true)] {
        world.restore(snapshot).unwrap();
        assert_eq!([seen(&mut world), seen(&mut world)], [expected, false]);
    }
    commands.add_resource(5_u32);
    commands.apply(&mut world);
    assert!(seen(&mut world));
}

#[test]
fn a_system_that_is_skipped_misses_no_change_of_a_resource() {
    let (mut world, mut frame) = (World::new(), Schedule::new());
    let count =
        |value: Res<u8>, mut changes: ResMut<u32>| *changes += u32::from(value.is_changed());
    frame.add_system(count.run_if(|on: Res<bool>| *on));
    world.add_resource(0_u32);
    for (is_on, writes, expected) in [
        (true, true, 1),
        (false, true, 1),
        (false, false, 1),
        (true, false, 2),
        (true, false, 2),
    ] {
        world.add_resource(is_on);
        writes.then(|| world.add_resource(1_u8));
        frame.run(&mut world);
        assert_eq!(world.resource::<u32>(), Some(&expected));
    }
}

#[test]
fn a_child_of_the_dead_is_not_spawned() {
    let (mut world, mut commands) = (World::new(), Commands::new());
    let parent = world.spawn(());
    commands.despawn(parent);
    let child = world.spawner().spawn_child(&mut commands, parent, ());
    world.spawner().spawn_child(&mut commands, child, ());
    assert_eq!(commands.apply(&mut world), 2);
    assert!(world.is_empty());
}
