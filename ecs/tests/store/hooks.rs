//! Hooks see every arrival and departure, and their commands apply before the operation returns.

use std::sync::{Arc, Mutex};

use ecs::prelude::*;

use crate::support::panic_message;

#[test]
fn a_replacement_shows_the_old_value_and_then_the_new() {
    let (mut world, log) = (World::new(), Arc::new(Mutex::new(String::new())));
    let (adds, removes) = (Arc::clone(&log), Arc::clone(&log));
    world.on_add::<char>(move |_, &it, _| adds.lock().unwrap().extend(['+', it]));
    world.on_remove::<char>(move |_, &it, _| removes.lock().unwrap().extend(['-', it]));
    let entity = world.spawn(('a',));
    assert_eq!(world.add(entity, 'b'), Ok(Some('a')));
    world.add_bundle(entity, (1_u8, 'c')).unwrap();
    world.remove::<u8>(entity);
    assert_eq!(world.remove_bundle::<(u8, char)>(entity), None);
    assert_eq!(world.remove::<char>(entity), Some('c'));
    world.spawn(('d',));
    drop(world);
    assert_eq!(*log.lock().unwrap(), "+a-a+b-b+c-c+d");
}

#[test]
fn commands_of_hooks_apply_before_the_next_command() {
    let (mut world, mut commands) = (World::new(), Commands::new());
    world.on_add::<u8>(|_, &n, commands| {
        if n % 10 < 2 {
            commands.spawn((n + 1,));
        }
    });
    commands.spawn((10_u8,));
    commands.spawn((20_u8,));
    commands.apply(&mut world);
    assert!(world.read::<&u8>().iter().eq(&[10, 11, 12, 20, 21, 22]));
}

#[test]
fn a_batch_returns_its_handles_in_order_whatever_its_hooks_do() {
    let mut world = World::new();
    world.on_add::<u8>(|entity, &n, commands| match n % 3 {
        0 => commands.despawn(entity),
        1 => commands.add(entity, true),
        _ => {}
    });
    let entities = world.spawn_batch((0..9_u8).map(|n| (n,))).to_vec();
    let found = entities.iter().map(|&it| world.get::<u8>(it).copied());
    assert!(found.eq((0..9).map(|n| (n % 3 > 0).then_some(n))));
}

#[test]
fn endless_recursion_is_a_panic_that_names_the_type_even_if_it_branches() {
    struct Hydra;
    let mut world = World::new();
    world.on_add::<Hydra>(|_, _, commands| (0..2).for_each(|_| commands.spawn((Hydra,))));
    world.on_add::<u8>(|_, &n, commands| {
        if n > 0 {
            commands.spawn((n - 1,));
        }
    });
    let message = panic_message(|| world.spawn((Hydra,)));
    assert!(
        message.contains("endless recursion") && message.contains("Hydra"),
        "{message}"
    );
    assert!(world.len() < 1000);
    world.spawn((255_u8,));
    assert_eq!(world.read::<&u8>().len(), 256);
}

#[test]
fn an_operation_is_finished_before_the_panic_of_its_hook_continues() {
    let operations: [fn(&mut World, Entity); 5] = [
        |world, entity| _ = world.despawn(entity),
        |world, entity| _ = world.remove::<Arc<()>>(entity),
        |world, entity| _ = world.add(entity, Arc::new(())),
        |world, entity| _ = world.add_bundle(entity, (Arc::new(()), 1_u8)),
        |world, _| world.clear(),
    ];
    for operate in operations {
        let (mut world, value) = (World::new(), Arc::new(()));
        world.on_remove::<Arc<()>>(|_, _, _| panic!("hook"));
        world.on_remove::<Arc<()>>(|_, _, commands| commands.spawn(('x',)));
        let entity = world.spawn((Arc::clone(&value),));
        assert_eq!(panic_message(|| operate(&mut world, entity)), "hook");
        assert_eq!(Arc::strong_count(&value), 1);
        assert_eq!(world.read::<&char>().len(), 1);
    }
}

#[test]
fn a_world_that_a_hook_swaps_out_keeps_its_full_depth() {
    let mut world = World::new();
    world.on_add::<char>(|_, _, commands| {
        commands.defer(|world| {
            let paused = std::mem::take(world);
            world.add_resource(paused);
        });
    });
    for _ in 0..300 {
        world.spawn(('p',));
        world = world.remove_resource().expect("the command has applied");
    }
    assert_eq!(world.len(), 300);
}

#[test]
fn a_recorded_remove_bundle_takes_the_types_that_are_there() {
    let (mut world, mut commands) = (World::new(), ecs::Commands::new());
    world.on_remove::<u8>(|_, &value, commands| commands.spawn((u64::from(value),)));
    let hero = world.spawn((7_u8, true, 1.0_f32));
    commands.remove_bundle::<(u8, char, bool)>(hero);
    assert_eq!(commands.apply(&mut world), 0);
    assert!(world.entity(hero).unwrap().component_names().eq(["f32"]));
    assert!(world.read::<&u64>().into_iter().eq(&[7]));
}
