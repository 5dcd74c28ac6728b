//! Spellings from hecs and bevy that would mean something else here are refused, with the type and the fix.

use std::marker::PhantomData;

use ecs::prelude::*;

use crate::support::panic_message;

struct Pos;
struct Vel;
struct Health(#[expect(dead_code, reason = "only its constructor matters")] u32);
struct Hunts;

impl Health {
    fn new() -> Self {
        Self(1)
    }
}

impl Relation for Hunts {
    const CASCADES: bool = false;
}

/// `misuse` must panic with the `name` and the `fix`, and leave the world as it was.
#[track_caller]
fn refused<R>(name: &str, fix: &str, misuse: impl FnOnce(&mut World, Entity) -> R) {
    let mut world = World::new();
    let entity = world.spawn((Pos, Vel));
    let message = panic_message(|| misuse(&mut world, entity)).replace("store::misuse::", "");
    let named = message.split('`').nth(1).unwrap();
    assert!(named.ends_with(name) && message.contains(fix), "{message}");
    assert_eq!(world.len(), 1);
    assert_eq!(world.entity(entity).unwrap().component_names().count(), 2);
}

fn ask<Q: Query>(world: &mut World, _: Entity) -> usize {
    world.query::<Q>().len()
}

fn take<P: SystemParam>(world: &mut World, _: Entity) {
    SystemState::<P>::new().run(world, |_| ());
}

#[test]
fn a_reference_is_not_a_component() {
    let fix = "Leave out the `&`";
    refused("&Pos", fix, |world, it| world.get::<&Pos>(it).is_some());
    refused("&mut Pos", fix, |world, it| {
        world.get_mut::<&mut Pos>(it).is_some()
    });
    refused("&Pos", fix, |world, it| world.remove::<&Pos>(it));
    refused("&Pos", fix, |world, it| world.add(it, &Pos));
    refused("&Pos", fix, |world, _| world.entities_with::<&Pos>().len());
    refused("&Pos", fix, |world, _| world.flip::<&Pos>());
    refused("&Pos", fix, |world, _| world.on_add::<&Pos>(|_, _, _| ()));
    refused("&Pos", fix, ask::<Without<&Pos>>);
    refused("&Pos", fix, ask::<Or<(With<Vel>, With<&Pos>)>>);
    refused("&Pos", fix, ask::<(&Health, Option<&&Pos>)>);
    refused("&Pos", fix, take::<Changed<&Pos>>);
    refused("&Pos", fix, take::<Removed<&Pos>>);
}

#[test]
fn a_tuple_is_not_a_component() {
    let (name, fix) = ("(Pos, Vel)", "add_bundle");
    refused(name, fix, |world, _| world.spawn(((Pos, Vel), Health(1))));
    refused(name, fix, |world, it| world.add(it, (Pos, Vel)));
    refused(name, fix, |world, it| world.remove::<(Pos, Vel)>(it));
    refused(name, fix, |_, _| _ = DynamicBundle::new().add((Pos, Vel)));
    refused(name, fix, ask::<With<(Pos, Vel)>>);
    refused(name, fix, ask::<&(Pos, Vel)>);
    refused(name, fix, |world, it| {
        let mut commands = Commands::new();
        commands.add(it, (Pos, Vel));
        commands.add(it, (Pos, Vel));
        commands.apply(world)
    });
}

#[test]
fn a_query_or_a_parameter_is_not_borrowed() {
    refused("Entity", "without a `&`", ask::<(&Entity, &Pos)>);
    refused("Option<Pos>", "Option<&T>", ask::<&Option<Pos>>);
    refused("With<Pos>", "by itself", ask::<&With<Pos>>);
    refused("Pos>", "parameter of its own", ask::<&Changed<Pos>>);
    refused("Pos>", "parameter of its own", ask::<With<Added<Pos>>>);
}

#[test]
fn a_dynamic_bundle_or_a_function_is_not_a_component() {
    refused("DynamicBundle", "spawn_dynamic", |world, _| {
        world.spawn((DynamicBundle::new(),))
    });
    refused("Health", "Call it", |world, _| world.spawn((Pos, Health)));
    refused("Health::new", "Call it", |world, it| {
        world.add(it, Health::new)
    });
    refused("Vec<u8>::new", "Call it", |world, it| {
        world.add(it, Vec::<u8>::new)
    });
    refused("Health", "Call it", |world, _| world.send(Health));
    refused("Health", "Call it", |world, _| world.add_resource(Health));
}

#[test]
fn a_relation_is_not_a_component_whichever_use_comes_first() {
    refused("ChildOf", "link", take::<Changed<ChildOf>>);
    refused("ChildOf", "link", |world, _| {
        world.on_add::<ChildOf>(|_, _, _| ())
    });
    let uses: [fn(&mut World, Entity); 5] = [
        take::<Changed<Hunts>>,
        take::<Removed<Hunts>>,
        |world, _| world.on_add::<Hunts>(|_, _, _| ()),
        |world, _| world.on_remove::<Hunts>(|_, _, _| ()),
        |world, it| _ = ask::<With<Hunts>>(world, it),
    ];
    for as_component in uses {
        refused("Hunts", "link", |world, it| {
            world.link::<Hunts>(it, it).unwrap();
            as_component(world, it);
        });
        refused("Hunts", "link", |world, it| {
            as_component(world, it);
            world.link::<Hunts>(it, it).unwrap();
            as_component(world, it);
        });
    }
}

#[test]
fn a_command_is_refused_where_it_is_recorded() {
    let mut commands = Commands::new();
    for _ in 0..2 {
        refused("Health", "Call it", |_, _| commands.spawn((Pos, Health)));
        refused("&Pos", "Leave out", |_, it| commands.remove::<&Pos>(it));
    }
    assert!(commands.is_empty());
}

#[test]
fn a_sparse_component_is_in_no_query() {
    refused("Hunts", "Sparse<T>", |world, it| {
        assert_eq!(ask::<Without<Hunts>>(world, it), 1);
        world.sparse_mut().insert(it, Hunts).unwrap();
        ask::<Without<Hunts>>(world, it)
    });
    refused("Hunts", "Sparse<T>", |world, it| {
        world.observe(|_: On<Adding<Hunts>>| ());
        world.sparse_mut().insert(it, Hunts)
    });
}

#[test]
fn what_cannot_be_meant_otherwise_is_stored() {
    struct Wrapped((u8, Option<Entity>, &'static u8));

    let mut world = World::new();
    let empty = ((), PhantomData::<fn() -> u8>, [0_u8; 0], Hunts, Some(1_u8));
    let entity = world.spawn(empty);
    let full = (
        "name",
        &[1_u8][..],
        Wrapped((7, None, &1)),
        Next(Vel),
        World::new(),
    );
    world.add_bundle(entity, full).unwrap();
    world.add(entity, entity).unwrap();
    world.link::<Hunts>(entity, entity).unwrap();
    assert!(
        world
            .read::<(&Entity, &Option<u8>)>()
            .iter()
            .eq([(&entity, &Some(1))])
    );
    let all = world.read::<(&&str, &&[u8], &Wrapped, With<Hunts>, With<()>)>();
    assert_eq!(all.get(entity).unwrap().2.0.0, 7);
}
