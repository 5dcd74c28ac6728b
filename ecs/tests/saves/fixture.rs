//! Saves that a release wrote. They are users' data: never change or remove one.

use std::collections::BTreeMap;

use ecs::prelude::*;
use serde::{Deserialize, Serialize};

use crate::formats::Format;
use crate::sample::{self, Boss, Name, Plan, Position};

pub(crate) const FORMAT_1: [(Format, &[u8]); 2] = [
    (Format::Json, include_bytes!("format-1.json")),
    (Format::Postcard, include_bytes!("format-1.postcard")),
];

pub(crate) const FORMAT_2: [(Format, &[u8]); 2] = [
    (Format::Json, include_bytes!("format-2.json")),
    (Format::Postcard, include_bytes!("format-2.postcard")),
];

#[test]
fn format_1_opens_whole() {
    for (format, save) in FORMAT_1 {
        sample::assert_whole(format.load(&sample::schema(), save).unwrap());
    }
}

#[test]
fn in_format_1_every_value_is_new_and_due_at_the_next_flip() {
    for (format, save) in FORMAT_1 {
        let mut world = format.load(&sample::schema(), save).unwrap();
        let mut watcher = SystemState::<Added<Position>>::new();
        assert_eq!(watcher.run(&mut world, |mut it| it.iter().count()), 4);
        let first = world.entity_at(0).unwrap();
        world.add(first, 1_u32).unwrap();
        world.flip::<u32>();
        assert_eq!(world.get(first), Some(&7_u32));
    }
}

/// Written by the last release of format 1, which also lost some of these variants when it loaded them.
#[test]
fn format_1_opens_in_ron_and_with_enums_that_serde_buffers() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    enum Kind {
        Bow,
        Wand(u8),
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Slot {
        Holds(Kind),
        Empty,
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(tag = "type")]
    enum Order {
        Guard { whom: Entity, with: Kind },
        Idle,
    }
    let schema = sample::schema().resource::<(Vec<Slot>, Vec<Order>)>("kit");
    for (format, save) in [
        (Format::Ron, &include_bytes!("format-1-enums.ron")[..]),
        (Format::Cbor, include_bytes!("format-1-enums.cbor")),
    ] {
        let world = format.load(&schema, save).unwrap();
        let (whom, with) = (world.entity_at(2).unwrap(), Kind::Bow);
        let slots = vec![
            Slot::Holds(Kind::Bow),
            Slot::Holds(Kind::Wand(3)),
            Slot::Empty,
        ];
        let orders = vec![Order::Guard { whom, with }, Order::Idle];
        assert_eq!(world.resource(), Some(&(slots, orders)));
        sample::assert_whole(world);
    }
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "$type")]
enum Tagged {
    Handle { of: Entity },
    Keys { of: BTreeMap<u8, bool> },
}

/// A value for each escape of a human-readable save.
type Awkward = (Option<Option<u8>>, BTreeMap<(u8, u8), i128>, [f32; 2]);

fn awkward() -> Awkward {
    let floats = [f32::NEG_INFINITY, f32::from_bits(0x7FC0_0001)];
    (Some(None), [((1, 2), i128::MIN)].into(), floats)
}

fn tagged(world: &World) -> [Tagged; 2] {
    let (handle, keys) = (world.entity_at(2).unwrap(), [(7, true)].into());
    [Tagged::Handle { of: handle }, Tagged::Keys { of: keys }]
}

/// Reads one event a run, and adds it to a resource.
fn reader(name: &str) -> Schedule {
    let read_one = |mut events: EventReader<Tagged>, mut seen: ResMut<Vec<String>>| {
        seen.extend(events.read().next().map(|it| format!("{it:?}")));
    };
    let mut schedule = Schedule::new();
    schedule.add_system(read_one.named(name));
    schedule
}

/// Tells how many changes of each kind it is shown.
fn watcher() -> Schedule {
    type Sights<'w> = (Changed<'w, Position>, Removed<'w, Boss>, Res<'w, Awkward>);
    let watch = |(mut moved, mut fallen, awkward): Sights, mut seen: ResMut<Vec<String>>| {
        let counts = (moved.iter().count(), fallen.iter().count());
        seen.push(format!("{counts:?} {}", awkward.is_changed()));
    };
    let mut schedule = Schedule::new();
    schedule.add_system(watch.named("watch"));
    schedule
}

pub(crate) fn schema_2() -> Schema {
    (sample::schema().resource::<Awkward>("awkward"))
        .event::<Tagged>("tagged")
        .event::<Plan>("plan")
        .sparse::<u8>("stunned")
        .leave_out::<Vec<String>>()
}

/// The sample, and what format 2 has added. Readers are saved only while their schedules exist.
pub(crate) fn world_2() -> (World, [Schedule; 3]) {
    let (mut world, mut readers) = (
        sample::world(),
        [reader("idle"), reader("read_one"), watcher()],
    );
    world.add_resource(awkward());
    world.add_resource(Vec::<String>::new());
    readers[0].run(&mut world);
    tagged(&world).into_iter().for_each(|it| world.send(it));
    readers[1].run(&mut world);
    let [a, c, d] = [0, 2, 3].map(|index| world.entity_at(index).unwrap());
    world.propagate_changed(|_: Option<&Next<u32>>, _: &Name| Next(7));
    readers[2].run(&mut world);
    world.send(Plan::Rest);
    assert!(world.get_mut::<Position>(c).is_some());
    world.add(a, Next(7_u32)).unwrap();
    let fallen = world.spawn((Position { x: 0.0, y: 0.0 }, Boss));
    world.despawn(fallen).unwrap();
    for (entity, turns) in [(d, 2_u8), (a, 1)] {
        world.sparse_mut().insert(entity, turns).unwrap();
    }
    (world, readers)
}

#[test]
fn format_2_opens_whole() {
    for (format, save) in FORMAT_2 {
        let mut world = format.load(&schema_2(), save).unwrap();
        let (option, map, floats) = world.resource::<Awkward>().unwrap().clone();
        assert_eq!((option, map), (awkward().0, awkward().1));
        assert_eq!(floats.map(f32::to_bits), awkward().2.map(f32::to_bits));
        let sent = tagged(&world);
        SystemState::<(EventReader<Tagged>, EventReader<Plan>)>::new().run(&mut world, |mut it| {
            assert!(it.0.read().eq(&sent) && it.1.read().eq(&[Plan::Rest]));
        });
        world.add_resource(Vec::<String>::new());
        reader("read_one").run(&mut world);
        assert_eq!(world.resource(), Some(&vec![format!("{:?}", sent[1])]));
        world.add_resource(Vec::<String>::new());
        watcher().run(&mut world);
        assert_eq!(world.resource(), Some(&vec!["(1, 1) false".to_owned()]));
        let stunned = world.sparse::<u8>().iter();
        assert!(
            stunned
                .map(|it| (world.index_of(it.0).unwrap(), *it.1))
                .eq([(3, 2), (0, 1)])
        );
        sample::assert_whole(world);
    }
}

/// If this fails, saves have changed: raise the format number, and add fixtures of the new format.
#[test]
fn format_2_is_what_is_written() {
    for (format, save) in FORMAT_2 {
        let (world, _readers) = world_2();
        assert_eq!(format.save(&schema_2(), &world), save);
    }
}
