//! Structs as bundles, queries and parameters.
#![forbid(unsafe_code)]

use std::sync::Arc;

use ecs::prelude::*;

use crate::support::{Tag, panic_message};

#[derive(Bundle, Debug, PartialEq)]
struct Body {
    small: u8,
    large: u128,
}

#[derive(Bundle, Debug, PartialEq)]
struct Player<Extra> {
    name: &'static str,
    #[bundle]
    body: Body,
    extra: Extra,
}

fn player<Extra>(extra: Extra) -> Player<Extra> {
    let body = Body { small: 1, large: 2 };
    Player {
        name: "Ada",
        body,
        extra,
    }
}

#[test]
fn a_bundle_goes_wherever_a_tuple_does() {
    let (mut world, mut commands, value) = (World::new(), Commands::new(), Arc::new(()));
    let new = || player(Arc::clone(&value)).and((true,));
    world.spawn(new());
    world.spawn_batch([new(), new()]);
    let bare = world.spawn(());
    commands.add_bundle(bare, new());
    commands.spawn(new());
    world.spawner().spawn_child(&mut commands, bare, new());
    commands.apply(&mut world);
    let found = world.read::<(&&str, &u8, &u128, &bool)>();
    assert!(found.into_iter().eq([(&"Ada", &1, &2, &true); 6]));
    assert_eq!(world.remove_bundle(bare), Some(player(Arc::clone(&value))));
    commands.spawn(new());
    drop((world, commands));
    assert_eq!(Arc::strong_count(&value), 1);
}

#[test]
fn a_bundle_may_be_packed_empty_or_long() {
    #[derive(Bundle)]
    #[repr(C, packed)]
    struct Packed(u8, String);
    #[derive(Bundle)]
    struct Empty;
    #[derive(Bundle)]
    struct Six<const N: usize>([u8; N], [u16; N], [u32; N], [u64; N], [i8; N], Tag<N>);
    fn six<const N: usize>() -> Six<N> {
        Six([1; N], [2; N], [3; N], [4; N], [5; N], Tag)
    }
    let mut world = World::new();
    let long = || {
        Packed(7, "name".into())
            .and(Empty)
            .and(six::<1>())
            .and(six::<2>())
            .and(six::<3>())
    };
    let last = world.spawn_batch([long(), long()])[1];
    assert_eq!(world.entity(last).unwrap().component_names().count(), 20);
    assert_eq!(
        world.read::<(&String, &[i8; 3])>().get(last),
        Some((&"name".into(), &[5; 3]))
    );
}

#[test]
fn a_bundle_is_refused_as_one_component_and_a_type_twice() {
    #[derive(Bundle)]
    struct Unmarked {
        body: Body,
    }
    let slips: [fn(&mut World, Entity); 7] = [
        |world, _| _ = world.spawn((player(()), true)),
        |world, it| _ = world.add(it, player('x')),
        |world, it| {
            _ = world.add(
                it,
                Unmarked {
                    body: player(()).body,
                },
            )
        },
        |world, _| {
            _ = world.spawn(Unmarked {
                body: player(()).body,
            })
        },
        |world, it| _ = world.remove::<Body>(it),
        |world, _| _ = world.read::<With<Body>>(),
        |world, it| _ = world.add(it, (1_u8,).and((true,))),
    ];
    let mut world = World::new();
    let entity = world.spawn(());
    for slip in slips {
        assert!(panic_message(|| slip(&mut world, entity)).contains("is a bundle"));
    }
    assert!(panic_message(|| world.spawn(player(1_u8))).contains("`u8` is named twice"));
    assert_eq!(world.len(), 1);
}

#[derive(Query)]
struct Named<'a>(Entity, Option<&'a char>);

#[derive(Query)]
struct Mover<'a, T: Component> {
    at: &'a mut u32,
    speed: Mut<'a, T>,
    named: Named<'a>,
}

#[test]
fn a_query_is_its_fields() {
    let mut world = World::new();
    let [plain, named] = [1_u8, 2].map(|speed| world.spawn((10_u32, speed)));
    world.add(named, 'n').unwrap();
    world.query::<Mover<u8>>().par_for_each(1, |mut it| {
        *it.at += u32::from(*it.speed);
        *it.speed = u8::from(it.named.1.is_some());
    });
    assert!(
        world
            .read::<(&u32, &u8)>()
            .iter()
            .eq([(&11, &0), (&12, &1)])
    );
    assert_eq!(world.read::<Named>().get(plain).unwrap().0, plain);
    let mut movers = world.query::<Mover<u8>>();
    assert!(movers.chunks().map(|(_, (at, ..))| at[0]).eq([11, 12]));
    assert!(panic_message(|| world.query::<Mover<u32>>().len()).contains("named twice"));
}

#[derive(SystemParam)]
struct Board<'a> {
    walls: View<'a, &'static u8, Without<char>>,
    size: Res<'a, usize>,
}

#[derive(SystemParam)]
struct Builder<'a> {
    board: Board<'a>,
    built: Local<'a, u8>,
    commands: &'a mut Commands,
}

#[test]
fn a_parameter_is_its_fields() {
    fn build(mut builder: Builder) {
        assert_eq!(builder.board.size.is_changed(), *builder.built == 0);
        *builder.built += 1;
        builder.commands.spawn((*builder.built,));
    }
    let (mut world, mut frame) = (World::new(), Schedule::new());
    frame.add_system(build.run_if(|board: Board| board.walls.len() < *board.size));
    assert!(panic_message(|| frame.run(&mut world)).contains("`usize`"));
    world.add_resource(3_usize);
    (0..5).for_each(|_| _ = frame.run(&mut world));
    assert!(world.read::<&u8>().iter().eq(&[1, 2, 3]));
    let aliased = panic_message(|| _ = frame.add_system(|_: Board, _: View<&mut u8>| ()));
    assert!(aliased.contains("`u8` is named twice"));
}
