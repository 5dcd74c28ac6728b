//! The same operations give the same order in every process and on every thread count.

use ecs::{Added, Commands, Entity, SystemState, World};

use crate::support::{Random, Tag, on_threads, scattered};

fn numbers(world: &World) -> Vec<usize> {
    world.read::<&usize>().iter().copied().collect()
}

#[test]
fn the_order_follows_from_the_operations_alone() {
    let mut world = World::new();
    let entities = world.spawn_batch((0..5_usize).map(|n| (n,))).to_vec();
    world.spawn((true, 5_usize));
    world.spawn((6_usize, 'x'));
    world.add(entities[0], 'y').unwrap();
    world.despawn(entities[1]).unwrap();
    world.spawn((7_usize, true));

    let expected = [4, 3, 2, 5, 7, 6, 0];
    assert_eq!(numbers(&world), expected);
}

#[test]
fn a_list_keeps_its_order_whenever_it_is_read() {
    let listed = |world: &World| -> Vec<usize> {
        let list = world.entities_with::<usize>().iter();
        list.map(|&entity| *world.get(entity).unwrap()).collect()
    };
    let mut expected = Vec::from_iter(0..1000);
    expected[300] = 1000;
    for read_early in [false, true] {
        let mut world = scattered(1000);
        let entities = Vec::from_iter(
            world
                .read::<(Entity, &usize)>()
                .iter()
                .map(|(e, &n)| (e, n)),
        );
        let (reused, _) = *entities.iter().find(|&&(_, n)| n == 300).unwrap();
        world.despawn(reused).unwrap();
        world.spawn((1000_usize,));
        if read_early {
            assert_eq!(listed(&world), expected);
        }
        world.add(entities[0].0, 'x').unwrap();
        assert_eq!(listed(&world), expected);
        world.shrink_to_fit();
        assert_eq!(listed(&world), expected);
    }
}

#[test]
fn recorded_chunks_do_not_depend_on_the_thread_count() {
    let starts = [1, 2, 7].map(|threads| {
        let (mut world, mut commands) = (World::new(), Commands::new());
        on_threads(threads, || {
            commands.par_record(|chunk, commands| commands.spawn((chunk.start,)), 0..5000);
        });
        commands.apply(&mut world);
        numbers(&world)
    });
    assert!(starts[0].len() > 1 && starts.iter().all(|other| *other == starts[0]));
}

#[test]
fn parallel_commands_apply_as_those_of_a_serial_loop() {
    fn record((entity, &number): (Entity, &usize), commands: &mut Commands) {
        match number % 4 {
            0 => commands.despawn(entity),
            1 => commands.spawn((number + 1000,)),
            2 => commands.add(entity, Tag::<9>),
            _ => commands.remove::<Tag<0>>(entity),
        }
        // Lets other threads overtake this one.
        std::thread::yield_now();
    }

    let (mut world, mut commands) = (scattered(300), Commands::new());
    world
        .read::<(Entity, &usize)>()
        .iter()
        .for_each(|item| record(item, &mut commands));
    commands.apply(&mut world);
    let expected = numbers(&world);

    for (threads, grain) in [(1, 7), (2, 1), (3, 0), (8, 5)] {
        let mut world = scattered(300);
        let mut view = world.read::<(Entity, &usize)>();
        on_threads(threads, || view.par_record(grain, &mut commands, record));
        commands.apply(&mut world);
        assert_eq!(numbers(&world), expected, "{threads} threads");
    }
}

#[test]
fn a_reduce_keeps_its_order_and_its_bits() {
    let world = scattered(2000);
    let mut view = world.read::<&usize>();
    for grain in [0, 13] {
        let results = [1, 2, 7].map(|threads| {
            on_threads(threads, || {
                let joined = view.par_reduce(grain, |&n| vec![n], |a, b| [a, b].concat());
                assert_eq!(joined, Some(numbers(&world)));
                view.par_reduce(grain, |&n| (n as f32).sin(), |a, b| a + b)
                    .unwrap()
                    .to_bits()
            })
        });
        assert_eq!(results, [results[0]; 3]);
    }
}

#[test]
fn reserving_does_not_change_the_order_of_a_list() {
    let mut world = World::new();
    let mut spawned = vec![world.spawn((0_u8,))];
    world.reserve::<(u8,)>(5000);
    spawned.extend(world.spawn_batch((0..5000).map(|_| (0_u8,))));
    assert_eq!(world.entities_with::<u8>(), spawned);
}

#[test]
fn chunks_of_grain_0_do_not_depend_on_the_thread_count() {
    let mut world = scattered(5000);
    let cuts = [1, 2, 7].map(|threads| {
        on_threads(threads, || {
            world
                .query::<&mut usize>()
                .par_chunks(0, |first, chunk| chunk.fill(first));
        });
        numbers(&world)
    });
    assert!(cuts.iter().all(|other| *other == cuts[0]));
}

#[test]
fn each_of_very_many_chunks_records_into_an_empty_list() {
    let (mut world, mut commands) = (World::new(), Commands::new());
    let record = |chunk: std::ops::Range<usize>, commands: &mut Commands| {
        assert!(commands.is_empty() && chunk.start % 3 == 1);
        chunk.for_each(|n| commands.spawn((n,)));
    };
    let range = scheduler::ParallelRange::new(1, 9999, 3);
    on_threads(3, || commands.par_record(record, range));
    crate::support::panic_message(|| {
        let fail = |chunk: std::ops::Range<usize>, commands: &mut Commands| {
            commands.spawn((0_usize,));
            assert!(chunk.start < 5000, "late");
        };
        commands.par_record(fail, range);
    });
    commands.apply(&mut world);
    assert!(numbers(&world).into_iter().eq(1..9999));
}

#[test]
fn a_short_list_in_a_large_world_is_in_the_order_of_the_indices() {
    let mut world = World::new();
    let all = world.spawn_batch((0..10_000).map(|_| ())).to_vec();
    for index in [9000, 7, 400] {
        world.add(all[index], true).unwrap();
    }
    assert_eq!(world.entities_with::<bool>(), [all[7], all[400], all[9000]]);
}

#[test]
fn a_series_of_recorded_adds_does_what_single_adds_do() {
    use crate::support::Random;

    let outcome = |seed, recorded: bool| {
        let (mut world, mut commands, mut random) = (World::new(), Commands::new(), Random(seed));
        let mut all = world
            .spawn_batch((0..400_usize).map(|n| (n, n.to_string())))
            .to_vec();
        all.push(Entity::PLACEHOLDER);
        let mut watcher = ecs::SystemState::<(ecs::Changed<usize>, ecs::Added<Vec<usize>>)>::new();
        let mut seen = Vec::new();
        for round in 0..6 {
            watcher.run(&mut world, |(mut changed, mut added)| {
                seen.extend(
                    changed
                        .iter()
                        .map(|it| *it.1)
                        .chain(added.iter().map(|it| it.1[0])),
                );
            });
            _ = world.get_mut::<usize>(all[random.below(400)]);
            // Some rounds empty the first table, and the others repeat entities and name dead ones.
            for turn in 0..400 {
                let entity = all[if round % 2 == 0 {
                    random.below(401)
                } else {
                    turn
                }];
                match recorded {
                    true => commands.add(entity, vec![turn]),
                    false => _ = world.add(entity, vec![turn]),
                }
            }
            commands.apply(&mut world);
            for (entity, &n, text, added) in world.read::<(Entity, &usize, &String, &Vec<usize>)>()
            {
                assert_eq!((world.get(entity), text), (Some(&n), &n.to_string()));
                seen.extend([n, added[0]]);
            }
            seen.extend([
                world.read::<&usize>().len(),
                world.entities_with::<Vec<usize>>().len(),
            ]);
            all.iter()
                .for_each(|&it| _ = world.remove::<Vec<usize>>(it));
        }
        seen
    };
    (0..4).for_each(|seed| assert_eq!(outcome(seed, true), outcome(seed, false)));
}

/// The series outgrow their tables, take freed indices, and are cut short by other commands.
#[test]
fn a_series_of_recorded_spawns_does_what_single_spawns_do() {
    let lived = |is_recorded: bool| {
        let (mut world, mut commands, mut random) = (World::new(), Commands::new(), Random(3));
        let mut added = SystemState::<Added<usize>>::new();
        let (mut numbers, mut seen) = (0.., Vec::new());
        for _ in 0..20 {
            for _ in 0..4 {
                let (kind, len) = (random.below(3), [1, 2, 3, 150][random.below(4)]);
                for n in numbers.by_ref().take(len) {
                    match (kind, is_recorded) {
                        (0, true) => commands.spawn((n,)),
                        (0, false) => _ = world.spawn((n,)),
                        (1, true) => commands.spawn((format!("{n}"), Tag::<0>, n)),
                        (1, false) => _ = world.spawn((format!("{n}"), Tag::<0>, n)),
                        (_, true) => commands.spawn(()),
                        (_, false) => _ = world.spawn(()),
                    }
                }
            }
            commands.apply(&mut world);
            let new: Vec<usize> =
                added.run(&mut world, |mut it| it.iter().map(|it| *it.1).collect());
            let listed = world.entities_with::<usize>().to_vec();
            let by_index =
                Vec::from_iter(listed.iter().map(|&it| *world.get::<usize>(it).unwrap()));
            let rows = world
                .read::<(Option<&usize>, Option<&String>)>()
                .into_iter();
            let rows = Vec::from_iter(rows.map(|(n, text)| (n.copied(), text.cloned())));
            seen.push((new, by_index, rows));
            (listed.into_iter().step_by(3)).for_each(|it| world.despawn(it).unwrap());
        }
        seen
    };
    assert_eq!(lived(true), lived(false));
}
