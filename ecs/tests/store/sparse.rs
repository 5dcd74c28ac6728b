//! Sparse components, against a plain list.

use std::sync::Arc;

use ecs::prelude::*;

use crate::support::{Random, on_threads, panic_message};

#[test]
fn random_operations_and_restores_agree_with_a_list() {
    #[derive(Clone)]
    struct Value(
        usize,
        #[expect(dead_code, reason = "it counts the values")] Arc<()>,
    );
    let rollback = Rollback::new().sparse::<Value>();
    for seed in 0..20 {
        let (mut world, mut random, count) = (World::new(), Random(seed), Arc::new(()));
        let (mut handles, mut model) = (vec![world.spawn(())], Vec::<(Entity, usize)>::new());
        let mut saved = (rollback.take(&world).unwrap(), model.clone());
        for step in 0..500 {
            let entity = handles[handles.len() - 1 - random.below(handles.len().min(20))];
            let place = model.iter().position(|it| it.0 == entity);
            match random.below(20) {
                0..4 => handles.push(world.spawn(())),
                4..12 => {
                    let result = world
                        .sparse_mut()
                        .insert(entity, Value(step, Arc::clone(&count)));
                    let old = result.map(|old| old.map(|it| it.0)).ok();
                    assert_eq!(
                        old,
                        world.contains(entity).then(|| place.map(|it| model[it].1))
                    );
                    match place {
                        Some(place) => model[place].1 = step,
                        None => model.extend(old.map(|_| (entity, step))),
                    }
                }
                12..14 => {
                    let removed = world.sparse_mut::<Value>().remove(entity);
                    assert_eq!(
                        removed.map(|it| it.0),
                        place.map(|it| model.swap_remove(it).1)
                    );
                }
                14..16 => _ = (world.despawn(entity), place.map(|it| model.swap_remove(it))),
                16 => saved = (rollback.take(&world).unwrap(), model.clone()),
                17 => _ = (world.restore(&saved.0).unwrap(), model.clone_from(&saved.1)),
                18 if step % 8 == 0 => _ = (world.clear(), model.clear()),
                _ => world.shrink_to_fit(),
            }
            let set = world.sparse::<Value>();
            assert!(
                set.iter()
                    .map(|(entity, it)| (entity, it.0))
                    .eq(model.iter().copied())
            );
            assert!(
                model
                    .iter()
                    .all(|&(entity, value)| set.get(entity).unwrap().0 == value)
            );
            assert_eq!(Arc::strong_count(&count), 1 + model.len() + saved.1.len());
        }
    }
}

#[test]
fn a_later_system_sees_an_insert_in_the_same_stage_and_no_row_moves() {
    fn stun(all: View<(Entity, &u32)>, mut stunned: SparseMut<u8>) {
        stunned.retain(|_, left| (*left -= 1, *left > 0).1);
        for (entity, _) in all.into_iter().filter(|it| *it.1 == 2) {
            stunned.insert(entity, 2).unwrap();
        }
    }
    fn walk(mut all: View<(Entity, &mut u32)>, stunned: Sparse<u8>) {
        all.par_for_each(1, |(entity, at)| {
            *at += u32::from(!stunned.contains(entity))
        });
    }
    let (mut world, mut frame) = (World::new(), Schedule::new());
    world.spawn_batch((1..=3_u32).map(|it| (it,)));
    on_threads(2, || {
        frame.add_system(stun).add_system(walk).run(&mut world)
    });
    assert!(world.read::<&u32>().iter().eq(&[2, 2, 4]));
    let aliased = |_: Sparse<u8>, _: SparseMut<u8>| ();
    assert!(panic_message(|| _ = frame.add_system(aliased)).contains("named twice"));
}

#[test]
fn one_that_is_left_out_keeps_only_the_values_of_those_that_stay() {
    let mut world = World::new();
    let [stays, returns] = [(); 2].map(|()| world.spawn(()));
    world.sparse_mut().insert(stays, 1_u8).unwrap();
    let error = Rollback::new().take(&world).unwrap_err();
    assert!(error.to_string().contains("Rollback::sparse::<u8>"));
    let snapshot = Rollback::new().leave_out::<u8>().take(&world).unwrap();
    world.despawn(returns).unwrap();
    for entity in [stays, world.spawn(())] {
        world.sparse_mut().insert(entity, 2_u8).unwrap();
    }
    world.restore(&snapshot).unwrap();
    assert!(world.sparse::<u8>().iter().eq([(stays, &2)]));
}

#[test]
fn the_calls_for_tables_refuse_a_type_that_is_only_sparse() {
    struct Frozen;
    let calls: [fn(&mut World, Entity); 7] = [
        |world, it| _ = world.get::<Frozen>(it),
        |world, it| _ = world.get_mut::<Frozen>(it),
        |world, it| _ = world.remove::<Frozen>(it),
        |world, it| _ = world.remove_bundle::<(u8, Frozen)>(it),
        |world, it| _ = world.add(it, Frozen),
        |world, _| _ = world.spawn((1_u8, Frozen)),
        |world, it| {
            let mut commands = Commands::new();
            commands.remove::<Frozen>(it);
            commands.apply(world);
        },
    ];
    for call in calls {
        let mut world = World::new();
        let entity = world.spawn((1_u8,));
        world.sparse_mut().insert(entity, Frozen).unwrap();
        let message = panic_message(|| call(&mut world, entity));
        assert!(
            message.contains("Frozen` is a sparse component"),
            "{message}"
        );
        assert_eq!((world.len(), world.get::<u8>(entity)), (1, Some(&1)));
        assert!(world.sparse::<Frozen>().get(entity).is_some());
    }
}
