//! A reserved handle comes to life with its command, or never, and no order depends on timing.

use ecs::prelude::*;

use crate::support::{on_threads, panic_message};

#[test]
fn parallel_spawns_get_the_indices_and_orders_of_plain_ones() {
    let outcome = |threads, reserve: bool| {
        let (mut world, mut commands) = (World::new(), Commands::new());
        for round in 0..4 {
            let spawner = world.spawner();
            let record = |chunk: std::ops::Range<usize>, commands: &mut Commands| {
                for n in chunk {
                    if reserve {
                        let entity = spawner.spawn(commands, (n,));
                        commands.add(entity, round);
                    } else {
                        commands.defer(move |world| {
                            let entity = world.spawn((n,));
                            world.add(entity, round).unwrap();
                        });
                    }
                    std::thread::yield_now();
                }
            };
            on_threads(threads, || commands.par_record(record, 0..200));
            assert_eq!(commands.apply(&mut world), 0);
            for index in (round..200).step_by(3) {
                world.despawn(world.entity_at(index).unwrap()).unwrap();
            }
        }
        let describe = |&entity| (world.index_of(entity), world.get::<usize>(entity).copied());
        let viewed = Vec::from_iter(world.read::<Entity>());
        Vec::from_iter(
            viewed
                .iter()
                .chain(world.entities_with::<usize>())
                .map(describe),
        )
    };
    let expected = outcome(1, false);
    assert!(
        [1, 2, 5]
            .into_iter()
            .all(|threads| outcome(threads, true) == expected)
    );
}

#[test]
fn a_handle_whose_command_never_applies_is_refused_for_ever() {
    let (mut world, mut commands) = (World::new(), Commands::new());
    let mut lost = vec![
        Entity::PLACEHOLDER,
        world.spawner().spawn(&mut Commands::new(), (1_u8,)),
    ];
    lost.push(world.spawner().spawn(&mut commands, (1_u8,)));
    assert_eq!(commands.apply(&mut World::new()), 1);
    panic_message(|| {
        SystemState::<(Spawner, &mut Commands)>::new().run(&mut world, |(spawner, commands)| {
            lost.push(spawner.spawn(commands, (1_u8,)));
            panic!("no");
        })
    });
    let mut reused = 0;
    for _ in 0..3 {
        let new = Vec::from_iter((0..1500).map(|_| world.spawner().spawn(&mut commands, (2_u8,))));
        assert!(
            new.iter()
                .all(|&it| world.get::<u8>(it).is_none() && world.despawn(it).is_err())
        );
        commands.apply(&mut world);
        assert!(new.iter().all(|&it| world.contains(it)));
        assert!(lost.iter().all(|&it| !world.contains(it)));
        reused += new
            .iter()
            .filter(|it| it.address() == lost[1].address())
            .count();
        world.clear();
    }
    assert!(reused > 0, "the record was given back");
}

#[test]
fn a_pending_spawn_survives_clear_and_may_outlive_its_world() {
    let (mut world, mut commands) = (World::new(), Commands::new());
    let entity = world.spawner().spawn(&mut commands, (1_u8,));
    world.clear();
    world.shrink_to_fit();
    commands.apply(&mut world);
    assert_eq!(world.index_of(entity), Some(0));

    let entity = world
        .spawner()
        .spawn(&mut commands, (String::from("orphan"),));
    world = World::new();
    assert_eq!(commands.apply(&mut world), 1);
    assert!(world.is_empty() && !world.contains(entity));
}
