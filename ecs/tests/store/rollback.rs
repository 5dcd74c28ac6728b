//! A restore puts back all that a game can observe. `replay` tests the same at random.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use ecs::RestoreError;
use ecs::prelude::*;

use crate::support::{Random, Tag, scattered, tag, tags};

pub(crate) fn numbers() -> Rollback {
    tags().component::<usize>().component::<Next<usize>>()
}

pub(crate) fn rows(world: &World) -> Vec<(Entity, usize)> {
    let view = world.read::<(Entity, &usize)>();
    view.into_iter().map(|(entity, &n)| (entity, n)).collect()
}

/// The indices that the next spawns get.
fn next_indices(world: &mut World, count: usize) -> Vec<u32> {
    let spawned = Vec::from_iter((0..count).map(|_| world.spawn(())));
    let indices = spawned.iter().map(|&it| world.index_of(it).unwrap());
    indices.collect()
}

#[test]
fn values_handles_and_orders_come_back() {
    let mut world = scattered(300);
    let (before, list) = (rows(&world), world.entities_with::<usize>().to_vec());
    let snapshot = numbers().take(&world).unwrap();
    for round in 0..3 {
        for (place, &(entity, _)) in before.iter().enumerate() {
            match (place + round) % 4 {
                0 => world.despawn(entity).unwrap(),
                1 => tag(&mut world, entity, place),
                2 => _ = world.remove::<usize>(entity),
                _ => *world.get_mut::<usize>(entity).unwrap() += 1,
            }
        }
        let later = world.spawn_batch((0..200_usize).map(|n| (n,))).to_vec();
        assert_ne!(world.entities_with::<usize>(), list);
        world.restore(&snapshot).unwrap();

        assert_eq!((world.len(), rows(&world)), (300, before.clone()));
        assert_eq!(world.entities_with::<usize>(), list);
        assert!(before.iter().all(|it| world.get(it.0) == Some(&it.1)));
        assert!(later.iter().all(|&it| !world.contains(it)));
    }
}

#[test]
fn reused_snapshots_follow_a_few_changes_in_large_tables() {
    for seed in 0..20 {
        let (mut world, mut random) = (World::new(), Random(seed));
        world.spawn_batch((0..700_usize).map(|n| (n,)));
        let taken = |world: &World| (numbers().take(world).unwrap(), rows(world));
        let mut ring = [(); 3].map(|()| taken(&world));
        for _ in 0..150 {
            let (all, (snapshot, expected)) = (rows(&world), &mut ring[random.below(3)]);
            let any = all.get(random.below(all.len().max(1)));
            let any = any.map_or(Entity::PLACEHOLDER, |it| it.0);
            match random.below(30) {
                0 => world.clear(),
                1..4 => world.shrink_to_fit(),
                4..9 => _ = world.despawn(any),
                9..13 => _ = world.add(any, Tag::<0>),
                13..17 => _ = world.spawn_batch((0..random.below(200)).map(|n| (n,))),
                17..24 => {
                    numbers().retake(&world, snapshot).unwrap();
                    *expected = all;
                }
                _ => {
                    world.restore(snapshot).unwrap();
                    assert_eq!(rows(&world), *expected, "seed {seed}");
                    assert!(expected.iter().all(|it| world.get(it.0) == Some(&it.1)));
                    assert_eq!(world.len(), expected.len());
                }
            }
        }
    }
}

#[test]
fn a_batch_gets_the_indices_of_single_spawns_across_pages() {
    let indices = |as_batch: bool| {
        let mut world = World::new();
        let first = world.spawn_batch((0..1000_usize).map(|n| (n,))).to_vec();
        (first.iter().step_by(7)).for_each(|&it| world.despawn(it).unwrap());
        let values = (1000..4000_usize).map(|n| (n,));
        match as_batch {
            true => _ = world.spawn_batch(values.filter(|_| true)),
            false => values.for_each(|it| _ = world.spawn(it)),
        }
        let index_of = |(entity, n)| {
            assert_eq!(world.get(entity), Some(&n));
            (world.index_of(entity).unwrap(), n)
        };
        Vec::from_iter(rows(&world).into_iter().map(index_of))
    };
    assert_eq!(indices(true), indices(false));
}

#[test]
fn a_table_from_an_abandoned_future_loses_its_place_in_the_order() {
    let mut world = World::new();
    let start = numbers().take(&world).unwrap();
    world.spawn((1_usize, Tag::<0>));
    world.spawn((2_usize, Tag::<1>));
    let (abandoned, first) = (numbers().take(&world).unwrap(), rows(&world));

    world.restore(&start).unwrap();
    assert_eq!(rows(&world), []);
    world.spawn((3_usize, Tag::<1>));
    world.spawn((4_usize, Tag::<0>));
    assert!(world.read::<&usize>().iter().eq(&[3, 4]));
    assert!(world.read::<(&usize, With<Tag<0>>)>().iter().eq([(&4, ())]));

    world.restore(&abandoned).unwrap();
    assert_eq!(rows(&world), first);
    assert!(world.read::<(&usize, With<Tag<0>>)>().iter().eq([(&1, ())]));
}

#[test]
fn later_spawns_get_the_indices_that_they_would_have_got() {
    let mut world = World::new();
    let entities = world.spawn_batch([(); 8]).to_vec();
    for place in [7, 2, 5] {
        world.despawn(entities[place]).unwrap();
    }
    let snapshot = Rollback::new().take(&world).unwrap();
    for _ in 0..3 {
        assert_eq!(next_indices(&mut world, 6), [5, 2, 7, 8, 9, 10]);
        next_indices(&mut world, 2000);
        world.despawn(entities[0]).unwrap();
        world.restore(&snapshot).unwrap();
    }
}

#[test]
fn a_handle_is_never_issued_again_whichever_way_its_entity_ended() {
    let (mut world, mut commands, mut issued) = (World::new(), Commands::new(), HashSet::new());
    let old = world.spawn(());
    let snapshot = Rollback::new().take(&world).unwrap();
    for round in 0..200 {
        world.despawn(old).unwrap();
        for turn in 0..round % 7 {
            let entity = match (round + turn) % 3 {
                0 => world.spawner().spawn(&mut commands, ()),
                _ => world.spawn(()),
            };
            commands.apply(&mut world);
            assert!(entity != old && issued.insert(entity));
            if turn % 2 == 0 {
                world.despawn(entity).unwrap();
            }
        }
        world.restore(&snapshot).unwrap();
        assert!(world.read::<Entity>().iter().eq([old]));
        assert!(issued.iter().all(|&it| !world.contains(it)));
    }
}

#[test]
fn a_reserved_spawn_lapses_at_a_restore_even_if_its_record_comes_back_to_life() {
    let (mut world, mut commands) = (World::new(), Commands::new());
    let old = world.spawn((1_usize,));
    let snapshot = numbers().take(&world).unwrap();
    // A reserved spawn takes over the index, which makes the old record a spare.
    world.despawn(old).unwrap();
    for _ in 0..200 {
        world.spawner().spawn(&mut commands, ());
    }
    commands.apply(&mut world);
    let mut reserve = || world.spawner().spawn(&mut commands, (2_usize,));
    let pending = Vec::from_iter((0..1000).map(|_| reserve()));
    assert!(pending.iter().any(|it| it.address() == old.address()));
    commands.add(old, Tag::<0>);

    world.restore(&snapshot).unwrap();
    let fresh = world.spawner().spawn(&mut commands, (3_usize,));
    assert_eq!(commands.apply(&mut world), 1000);
    assert_eq!(rows(&world), [(fresh, 3), (old, 1)]);
    world.despawn(old).unwrap();
    for _ in 0..2000 {
        let reserved = world.spawner().spawn(&mut commands, ());
        assert!(!pending.contains(&reserved) && !pending.contains(&world.spawn(())));
    }
    commands.apply(&mut world);
    assert!(pending.iter().all(|&it| !world.contains(it)));
}

#[test]
fn a_command_may_restore_in_the_middle_of_its_list() {
    let (mut world, mut commands) = (World::new(), Commands::new());
    let old = world.spawn((1_usize,));
    let snapshot = numbers().take(&world).unwrap();
    commands.despawn(old);
    let before = world.spawner().spawn(&mut commands, (2_usize, Tag::<0>));
    commands.defer(move |world| world.restore(&snapshot).unwrap());
    let after = world.spawner().spawn(&mut commands, (3_usize,));
    commands.add(old, 4_usize);
    assert_eq!(commands.apply(&mut world), 1);
    assert_eq!(rows(&world), [(old, 4)]);
    assert!(!world.contains(before) && !world.contains(after));
}

#[test]
fn links_come_back_in_their_order_and_propagate_follows_them() {
    struct Hunts;
    impl Relation for Hunts {
        const CASCADES: bool = false;
    }
    let sums = |world: &mut World| {
        world.propagate(|parent: Option<&u64>, &n: &usize| parent.unwrap_or(&0) + n as u64);
        Vec::from_iter(world.read::<&u64>().iter().copied())
    };
    let mut world = World::new();
    let [root, a, b] = [100_usize, 10, 1].map(|n| world.spawn((n, 0_u64)));
    let rollback = numbers().component::<u64>();
    let unlinked = rollback.take(&world).unwrap();
    world.link::<ChildOf>(b, root).unwrap();
    world.link::<ChildOf>(a, root).unwrap();
    let linked = rollback.take(&world).unwrap();

    world.link::<ChildOf>(b, a).unwrap();
    world.link::<Hunts>(a, b).unwrap();
    assert_eq!(sums(&mut world), [100, 110, 111]);
    world.restore(&linked).unwrap();
    assert!(world.sources::<ChildOf>(root).eq([b, a]));
    assert_eq!(world.target::<Hunts>(a), None);
    assert_eq!(sums(&mut world), [100, 110, 101]);

    world.restore(&unlinked).unwrap();
    assert_eq!(sums(&mut world), [100, 10, 1]);
    world.despawn(root).unwrap();
    assert_eq!(world.len(), 2);
    world.restore(&linked).unwrap();
    world.despawn(root).unwrap();
    assert!(world.is_empty());
}

#[test]
fn only_the_listed_resources_and_events_come_back() {
    let rollback = Rollback::new().resource::<u8>().resource::<u16>();
    let rollback = rollback.resource::<u32>().event::<u8>().event::<u16>();
    let mut world = World::new();
    let mut reader = SystemState::<(EventReader<u8>, EventReader<u16>, EventReader<char>)>::new();
    let mut read = |world: &mut World, most| {
        reader.run(world, |(mut early, mut late, mut unlisted)| {
            let early = Vec::from_iter(early.read().take(most).copied());
            (early, late.read().len(), String::from_iter(unlisted.read()))
        })
    };
    world.add_resource(1_u8);
    world.add_resource(1_u16);
    (1..=3_u8).for_each(|event| world.send(event));
    read(&mut world, 1);
    let snapshot = rollback.leave_out::<char>().take(&world).unwrap();

    for _ in 0..2 {
        world.add_resource(2_u8);
        world.remove_resource::<u16>();
        world.add_resource(2_u32);
        world.add_resource('r');
        world.send(4_u8);
        world.send(4_u16);
        world.send('a');
        read(&mut world, 9);
        world.send('b');
        world.restore(&snapshot).unwrap();
        assert_eq!(world.resource::<u8>(), Some(&1));
        assert_eq!(world.resource::<u16>(), Some(&1));
        assert_eq!(world.resource::<u32>(), None);
        assert_eq!(world.resource::<char>(), Some(&'r'));
        assert_eq!(read(&mut world, 9), (vec![2, 3], 0, "b".to_owned()));
    }
}

#[test]
fn an_event_without_a_reader_keeps_its_age() {
    let (mut world, event) = (World::new(), Arc::new(()));
    let mut sender = Schedule::new();
    let mut unsent = Some(Arc::clone(&event));
    sender.add_system(move |mut to: EventWriter<Arc<()>>| to.extend(unsent.take()));
    sender.run(&mut world);
    let snapshot = Rollback::new().event::<Arc<()>>().take(&world).unwrap();
    for _ in 0..2 {
        assert_eq!(Arc::strong_count(&event), 3);
        sender.run(&mut world);
        assert_eq!(Arc::strong_count(&event), 2);
        world.restore(&snapshot).unwrap();
    }
}

#[test]
fn an_event_from_the_run_of_the_snapshot_outlasts_the_run_of_the_restore() {
    let (mut world, event, mut snapshot) = (World::new(), Arc::new(()), None);
    let (mut schedule, mut unsent) = (Schedule::new(), Some(Arc::clone(&event)));
    schedule.add_exclusive(move |world| match unsent.take() {
        Some(event) => {
            world.send(event);
            snapshot = Rollback::new().event::<Arc<()>>().take(world).ok();
        }
        None => world.restore(snapshot.as_ref().unwrap()).unwrap(),
    });
    for _ in 0..3 {
        schedule.run(&mut world);
        assert_eq!(Arc::strong_count(&event), 3);
    }
}

#[test]
fn an_abandoned_future_does_not_decide_the_order_of_hooks_or_of_a_cascade() {
    struct Owns;
    impl Relation for Owns {
        const CASCADES: bool = true;
    }
    let order = |mispredicts: bool| {
        let mut world = World::new();
        if mispredicts {
            let start = Rollback::new().take(&world).unwrap();
            let (a, b) = (world.spawn(('x',)), world.spawn((0_u8,)));
            world.link::<Owns>(a, b).unwrap();
            world.restore(&start).unwrap();
        }
        world.on_remove::<u8>(|_, &n, commands| commands.spawn((n.to_string(),)));
        world.on_remove::<char>(|_, &it, commands| commands.spawn((it.to_string(),)));
        let root = world.spawn(());
        let [child, owned] = [(1_u8, 'c'), (2, 'o')].map(|it| world.spawn(it));
        world.link::<ChildOf>(child, root).unwrap();
        world.link::<Owns>(owned, root).unwrap();
        world.despawn(root).unwrap();
        String::from_iter(world.read::<&String>().iter().cloned())
    };
    assert_eq!([false, true].map(order), ["1c2o"; 2]);
}

type Reads = (
    Added<'static, usize>,
    Changed<'static, usize>,
    Removed<'static, usize>,
);

fn changes(reader: &mut SystemState<Reads>, world: &mut World) -> [Vec<Entity>; 3] {
    reader.run(world, |(mut added, mut changed, mut removed)| {
        let added = added.iter().map(|it| it.0).collect();
        let changed = changed.iter().map(|it| it.0).collect();
        [added, changed, removed.iter().collect()]
    })
}

#[test]
fn each_system_sees_the_changes_that_it_had_yet_to_see() {
    let mut world = World::new();
    let [mut slow, mut quick, mut new] = [(); 3].map(|()| SystemState::<Reads>::new());
    let [written, lost, dead, calm] = [0_usize; 4].map(|n| world.spawn((n,)));
    let flipped = world.spawn((0_usize, Next(1_usize)));
    changes(&mut slow, &mut world);
    *world.get_mut::<usize>(written).unwrap() = 1;
    world.despawn(dead).unwrap();
    world.remove::<usize>(lost);
    let born = world.spawn((0_usize,));
    _ = world.get_mut::<Next<usize>>(flipped);
    world.flip::<usize>();
    changes(&mut quick, &mut world);
    let snapshot = numbers().take(&world).unwrap();

    for _ in 0..2 {
        world.query::<&mut usize>().iter().for_each(|n| *n += 1);
        world.despawn(calm).unwrap();
        world.despawn(lost).unwrap();
        world.spawn((0_usize,));
        for reader in [&mut slow, &mut quick, &mut new] {
            changes(reader, &mut world);
        }
        world.restore(&snapshot).unwrap();
        let all = vec![written, calm, born, flipped];
        assert_eq!(changes(&mut new, &mut world), [all.clone(), all, vec![]]);
        assert_eq!(changes(&mut quick, &mut world), [[], [], []]);
        let unseen = [vec![born], vec![written, born, flipped], vec![dead, lost]];
        assert_eq!(changes(&mut slow, &mut world), unseen);
    }

    // An entity that loses the type a second time is still named once.
    world.restore(&snapshot).unwrap();
    world.add(lost, 0_usize).unwrap();
    world.despawn(lost).unwrap();
    assert_eq!(changes(&mut slow, &mut world)[2], [dead, lost]);
}

#[test]
fn tracking_may_start_after_the_snapshot() {
    let (mut world, mut reader) = (scattered(40), SystemState::<Reads>::new());
    let all = Vec::from_iter(world.read::<Entity>());
    let snapshot = numbers().take(&world).unwrap();
    changes(&mut reader, &mut world);
    world.clear();
    world.restore(&snapshot).unwrap();
    let first = [all.clone(), all.clone(), vec![]];
    assert_eq!(changes(&mut reader, &mut world), first);
    *world.get_mut::<usize>(all[7]).unwrap() = 0;
    assert_eq!(changes(&mut reader, &mut world)[1], [all[7]]);
}

#[test]
fn no_hook_runs_and_a_local_stays() {
    let (mut world, calls) = (World::new(), Arc::new(AtomicUsize::new(0)));
    let (adds, removes) = (Arc::clone(&calls), Arc::clone(&calls));
    world.on_add::<usize>(move |_, _, _| _ = adds.fetch_add(1, Relaxed));
    world.on_remove::<usize>(move |_, _, _| _ = removes.fetch_add(1, Relaxed));
    let (old, mut local) = (world.spawn((1_usize,)), SystemState::<Local<u8>>::new());
    let snapshot = numbers().take(&world).unwrap();
    world.despawn(old).unwrap();
    world.spawn((2_usize,));
    local.run(&mut world, |mut it| *it = 7);
    world.restore(&snapshot).unwrap();
    assert_eq!(
        (calls.load(Relaxed), local.run(&mut world, |it| *it)),
        (3, 7)
    );
    world.despawn(old).unwrap();
    assert_eq!(calls.load(Relaxed), 4);
}

#[test]
fn each_unlisted_type_in_use_is_named_and_the_snapshot_stays() {
    let mut world = World::new();
    let gone = world.spawn((1_usize, "no longer in use"));
    world.remove::<&str>(gone);
    let mut snapshot = numbers().take(&world).unwrap();
    world.spawn((2_usize, 'x', true));
    world.spawn(('y',));
    let error = numbers().retake(&world, &mut snapshot).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the world uses types that are not listed: for the component `bool`, call \
         `Rollback::component::<bool>`; for the component `char`, call `Rollback::component::<char>`"
    );
    assert_eq!(numbers().take(&world).unwrap_err(), error);
    world.restore(&snapshot).unwrap();
    assert_eq!((world.len(), rows(&world)), (1, vec![(gone, 1)]));
}

#[test]
fn a_snapshot_fits_only_the_world_that_it_was_last_taken_of() {
    let (mut world, mut other, mut commands) = (scattered(20), World::new(), Commands::new());
    let [child, parent] = ['c', 'p'].map(|it| other.spawn((it,)));
    other.link::<ChildOf>(child, parent).unwrap();
    let before = rows(&world);
    world.link::<ChildOf>(before[5].0, before[6].0).unwrap();
    let rollback = numbers().component::<char>();
    let mut snapshot = rollback.take(&other).unwrap();

    let pending = world.spawner().spawn(&mut commands, ());
    assert_eq!(world.restore(&snapshot), Err(RestoreError::OtherWorld));
    let untaken = Snapshot::default();
    assert_eq!(world.restore(&untaken), Err(RestoreError::NoWorld));
    commands.apply(&mut world);
    assert!(world.contains(pending) && rows(&world) == before);

    rollback.retake(&world, &mut snapshot).unwrap();
    assert_eq!(other.restore(&snapshot), Err(RestoreError::OtherWorld));
    world.clear();
    world.restore(&snapshot).unwrap();
    assert_eq!(rows(&world), before);
    assert_eq!(world.target::<ChildOf>(before[5].0), Some(before[6].0));
}
