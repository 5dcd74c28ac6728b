//! A query that aliases, or a bundle that names a type twice, is refused by name, and in time.

use ecs::{Commands, Entity, Res, ResMut, Schedule, View, With, World};

use crate::support::panic_message;

#[derive(Debug, PartialEq)]
struct Twice(u8);

/// Checks that `attempt` is refused every time, and leaves the world as it was.
#[track_caller]
fn assert_refused(attempt: impl Fn(&mut World, Entity)) {
    let mut world = World::new();
    let entity = world.spawn((Twice(1),));
    for _ in 0..2 {
        let message = panic_message(|| attempt(&mut world, entity));
        let expected = format!("`{}` is named twice", std::any::type_name::<Twice>());
        assert!(message.starts_with(&expected), "{message}");
        assert_ne!(message.contains("bundle `"), message.contains("reading"));
    }
    let all: Vec<_> = world
        .query::<(Option<&mut Twice>, Option<&u8>)>()
        .into_iter()
        .collect();
    assert_eq!(all, [(Some(&mut Twice(1)), None)]);
}

#[test]
fn queries() {
    assert_refused(|world, _| _ = world.query::<(&Twice, &mut Twice)>());
    assert_refused(|world, _| _ = world.query::<(&mut Twice, &u8, &mut Twice)>());
    assert_refused(|world, _| _ = world.query::<(&mut Twice, (&u8, Option<&Twice>))>());
    assert_refused(|world, _| _ = world.query::<Option<(&Twice, Option<&mut Twice>)>>());
}

#[test]
fn splits() {
    assert_refused(|world, _| _ = world.split::<(&Twice, &u8, (Entity, &mut Twice))>());
    assert_refused(|world, _| _ = world.split::<(&u8, (&Twice, &mut Twice))>());
}

#[test]
fn systems() {
    assert_refused(|_, _| _ = Schedule::new().add_system(|_: View<(&Twice, &mut Twice)>| {}));
    assert_refused(|_, _| {
        _ = Schedule::new().add_system(|_: View<&Twice>, _: View<&mut Twice>| {})
    });
    assert_refused(|_, _| _ = Schedule::new().add_system(|_: Res<Twice>, _: ResMut<Twice>| {}));
}

#[test]
fn bundles() {
    let bundle = || (Twice(2), 0_u8, Twice(3));
    assert_refused(|world, _| _ = world.spawn(bundle()));
    assert_refused(|world, _| _ = world.spawn_batch([bundle()]));
    assert_refused(|world, _| world.reserve::<(Twice, Twice)>(1));
    assert_refused(|world, entity| _ = world.add_bundle(entity, bundle()));
    assert_refused(|world, entity| _ = world.remove_bundle::<(Twice, Twice)>(entity));
    assert_refused(|_, _| Commands::new().spawn(bundle()));
    assert_refused(|_, entity| Commands::new().add_bundle(entity, bundle()));
    assert_refused(|_, entity| Commands::new().remove_bundle::<(Twice, Twice)>(entity));
}

#[test]
fn reads_filters_and_resources_do_not_alias_a_component() {
    let mut world = World::new();
    let entity = world.spawn((Twice(1),));
    world.add_resource(Twice(5));
    let (a, b) = world.split::<(&Twice, (&Twice, &Twice))>();
    assert_eq!(a.get(entity), b.get(entity).map(|pair| pair.1));

    fn add(view: View<(&mut Twice, With<Twice>)>, resource: ResMut<Twice>) {
        view.into_iter()
            .for_each(|(value, ())| value.0 += resource.0);
    }
    Schedule::new().add_system(add).run(&mut world);
    assert_eq!(world.get(entity), Some(&Twice(6)));
}
