//! Observers run at once, see the entity whole, and share the hooks' order and bound.

use ecs::prelude::*;

use crate::support::{Trace, panic_message};

struct Hit(u32);
struct Hunts;
struct Owns;

impl Relation for Hunts {
    const CASCADES: bool = false;
}

impl Relation for Owns {
    const CASCADES: bool = true;
}

#[test]
fn observers_run_in_the_order_added_and_their_commands_before_the_next() {
    let (mut world, mut commands) = (Trace::world(), Commands::new());
    world.observe(|hit: On<Hit>, mut healths: View<&mut u32>| {
        *healths.get_mut(hit.entity()).unwrap() -= hit.0
    });
    world.observe(
        |hit: On<Hit>, healths: View<&u32>, mut trace: ResMut<Trace>, commands: &mut Commands| {
            let left = *healths.get(hit.entity()).unwrap();
            trace.note(left);
            match left {
                0 => commands.despawn(hit.entity()),
                5 => commands.trigger(hit.entity(), Hit(2)),
                _ => {}
            }
        },
    );
    let orc = world.spawn((10_u32,));
    world.trigger(orc, Hit(5));
    commands.trigger(orc, Hit(3));
    commands.trigger(orc, Hit(3));
    assert_eq!(commands.apply(&mut world), 1);
    world.trigger(orc, Hit(1));
    assert_eq!(Trace::take(&mut world), "5 3 0");
}

#[test]
fn hooks_and_observers_take_turns_and_share_one_bound() {
    let mut world = Trace::world();
    let note = |text: &'static str| {
        move |world: &mut World| world.resource_mut::<Trace>().unwrap().note(text)
    };
    world.on_add::<u8>(move |_, _, commands| commands.defer(note("first")));
    world.observe(move |_: On<Adding<u8>>, commands: &mut Commands| commands.defer(note("second")));
    world.on_add::<u8>(move |_, _, commands| commands.defer(note("third")));
    world.spawn((0_u8,));
    assert_eq!(Trace::take(&mut world), "first second third");

    world.on_add::<char>(|entity, _, commands| commands.trigger(entity, Hit(0)));
    world.observe(|_: On<Hit>, spawner: Spawner, commands: &mut Commands| {
        _ = spawner.spawn(commands, ('c',))
    });
    assert!(panic_message(|| world.spawn(('c',))).contains("endless recursion"));
    assert_eq!(world.read::<&char>().len(), 129);
}

#[test]
fn a_despawn_shows_every_entity_whole_and_children_first() {
    let mut world = Trace::world();
    world.observe(
        |on: On<Removing<char>>,
         names: View<&char>,
         tree: Links<ChildOf>,
         marks: Sparse<u8>,
         mut trace: ResMut<Trace>| {
            let family = tree
                .target(on.entity())
                .into_iter()
                .chain([on.entity()])
                .chain(tree.sources(on.entity()));
            assert!(marks.contains(on.entity()));
            trace.note(String::from_iter(family.map(|it| names.get(it).unwrap())));
        },
    );
    let [a, b, c, d] = ['a', 'b', 'c', 'd'].map(|name| world.spawn((name,)));
    [a, b, c, d]
        .into_iter()
        .for_each(|it| _ = world.sparse_mut().insert(it, 0_u8));
    for (child, parent) in [(b, a), (c, a), (d, b)] {
        world.link::<ChildOf>(child, parent).unwrap();
    }
    // A second way to `d`, and a cycle through two relations.
    world.link::<Owns>(d, c).unwrap();
    world.link::<Owns>(a, d).unwrap();
    world.despawn(a).unwrap();
    assert_eq!(Trace::take(&mut world), "bd abd ac abc");
    assert!(world.is_empty() && world.sparse::<u8>().is_empty());
}

#[test]
fn each_change_of_a_link_is_reported_once_while_it_stands() {
    fn note(
        sign: char,
        ends: [Entity; 2],
        (names, links, mut trace): (View<&char>, Links<Hunts>, ResMut<Trace>),
    ) {
        assert_eq!(links.target(ends[0]), Some(ends[1]));
        let [source, target] = ends.map(|it| names.get(it).unwrap());
        trace.note(format!("{source}{sign}{target}"));
    }
    type Params<'w, 'q> = (View<'w, &'q char>, Links<'w, Hunts>, ResMut<'w, Trace>);
    let mut world = Trace::world();
    world.observe(|on: On<Linking<Hunts>>, params: Params| {
        note('+', [on.entity(), on.target()], params)
    });
    world.observe(|on: On<Unlinking<Hunts>>, params: Params| {
        note('-', [on.entity(), on.target()], params)
    });
    let [a, b, c, d] = ['a', 'b', 'c', 'd'].map(|name| world.spawn((name,)));
    for (source, target) in [(a, b), (a, c), (b, c), (c, c), (d, a)] {
        world.link::<Hunts>(source, target).unwrap();
    }
    assert_eq!(Trace::take(&mut world), "a+b a-b a+c b+c c+c d+a");
    world.link::<ChildOf>(b, c).unwrap();
    world.despawn(c).unwrap();
    assert_eq!(Trace::take(&mut world), "b-c c-c a-c");
    assert_eq!(
        [world.unlink::<Hunts>(d), world.unlink::<Hunts>(d)],
        [Some(a), None]
    );
    world.link::<Hunts>(a, d).unwrap();
    world.clear();
    assert_eq!(Trace::take(&mut world), "d-a a+d a-d");
}

#[test]
fn a_child_is_linked_by_the_time_that_its_components_are_reported() {
    let (mut world, mut commands) = (Trace::world(), Commands::new());
    world.observe(
        |on: On<Adding<u8>>, tree: Links<ChildOf>, mut trace: ResMut<Trace>| {
            trace.note(tree.target(on.entity()).is_some());
        },
    );
    world.observe(|_: On<Linking<ChildOf>>, mut trace: ResMut<Trace>| trace.note("linked"));
    let parent = world.spawn((0_u8,));
    world.spawner().spawn_child(&mut commands, parent, (1_u8,));
    commands.apply(&mut world);
    assert_eq!(Trace::take(&mut world), "false true linked");
}

#[test]
fn an_observer_that_panics_or_aliases_leaves_a_usable_world() {
    let mut world = World::new();
    world.observe(|_: On<Removing<u8>>, _: Res<char>| ());
    world.observe(|_: On<Removing<u8>>, commands: &mut Commands| commands.spawn((true,)));
    for round in 1..3 {
        let entity = world.spawn((0_u8,));
        assert!(panic_message(|| world.despawn(entity)).contains("needs the resource `char`"));
        assert_eq!((world.len(), world.read::<&bool>().len()), (round, round));
    }
    let aliased = |_: On<Hit>, _: View<&u8>, _: View<&mut u8>| ();
    assert!(panic_message(|| _ = world.observe(aliased)).contains("named twice"));
}
