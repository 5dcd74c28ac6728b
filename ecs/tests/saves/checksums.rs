//! Checksums agree wherever the listed state does, and name the types that differ.

use std::collections::{HashMap, HashSet};

use ecs::prelude::*;
use ecs::{Checksum, ChecksumError};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::damage::allocated;
use crate::fixture::{FORMAT_2, schema_2, world_2};
use crate::formats::FORMATS;
use crate::sample::{self, Boss, Hunts, Name, Plan, Position, Settings};

fn sum(world: &World) -> Checksum {
    sample::schema()
        .sparse::<u8>("stunned")
        .checksum(world)
        .unwrap()
}

/// If this fails, peers on different platforms or releases no longer agree.
#[test]
fn the_number_is_fixed_and_survives_a_load() {
    let expected = schema_2().checksum(&world_2().0).unwrap();
    for (format, save) in FORMAT_2 {
        let loaded = format.load(&schema_2(), save).unwrap();
        assert_eq!(schema_2().checksum(&loaded).unwrap(), expected);
    }
    let sent = postcard::to_stdvec(&expected).unwrap();
    assert_eq!(postcard::from_bytes(&sent), Ok(expected.clone()));
    assert!(FORMATS.iter().all(|it| it.write(&expected).is_ok()));
    assert_eq!(expected.to_u64(), 5_675_926_259_898_416_300);
}

#[test]
fn each_difference_is_named() {
    type Change = fn(&mut World, [Entity; 3]);
    let changes: [(&[&str], Change); 8] = [
        (&["position"], |world, [a, ..]| {
            world.get_mut::<Position>(a).unwrap().y = 1e-300
        }),
        (&["name"], |world, [a, ..]| _ = world.remove::<Name>(a)),
        (&["boss"], |world, [a, _, d]| {
            world.remove::<Boss>(d);
            world.add(a, Boss).unwrap();
        }),
        (&["settings"], |world, [a, ..]| {
            world.resource_mut::<Settings>().unwrap().player = a
        }),
        (&["hunts"], |world, [a, c, _]| {
            world.link::<Hunts>(a, c).unwrap()
        }),
        // Only the order of the children changes.
        (&["child_of"], |world, [a, ..]| {
            world
                .link::<ChildOf>(world.entity_at(5).unwrap(), a)
                .unwrap()
        }),
        (&["stunned"], |world, [a, ..]| {
            _ = world.sparse_mut().insert(a, 0_u8)
        }),
        (&["child_of", "plan", "position"], |world, [_, c, _]| {
            world.despawn(c).unwrap()
        }),
    ];
    for (names, change) in changes {
        let mut world = sample::world();
        let (before, entities) = (
            sum(&world),
            [0, 2, 3].map(|it| world.entity_at(it).unwrap()),
        );
        change(&mut world, entities);
        let after = sum(&world);
        assert_eq!(
            [before.differences(&after), after.differences(&before)],
            [names; 2]
        );
        assert_ne!(before.to_u64(), after.to_u64());
    }
}

#[test]
fn what_is_left_out_renderers_and_empty_tables_do_not_count() {
    struct Sprite;
    let schema = Schema::new()
        .component::<u32>("n")
        .component::<bool>("flag")
        .event::<char>("key");
    let schema = schema.relation::<ChildOf>("child_of").leave_out::<Sprite>();
    let [mut plain, mut drawn] = [(); 2].map(|()| World::new());
    for world in [&mut plain, &mut drawn] {
        world.spawn_batch((0..3000_u32).map(|n| (n,)));
        world.send('a');
    }
    for index in (0..3000).step_by(7) {
        drawn.add(drawn.entity_at(index).unwrap(), Sprite).unwrap();
    }
    let [a, b] = [1, 2].map(|it| drawn.entity_at(it).unwrap());
    drawn.add(a, true).unwrap();
    drawn.remove::<bool>(a);
    drawn.link::<ChildOf>(a, b).unwrap();
    drawn.unlink::<ChildOf>(a);
    let mut renderer = SystemState::<(Changed<u32>, EventReader<char>)>::new();
    assert_eq!(renderer.run(&mut drawn, |mut it| it.1.read().count()), 1);
    assert_eq!(schema.checksum(&plain), schema.checksum(&drawn));
}

fn of_values<T: Component + Serialize + DeserializeOwned>(
    values: impl IntoIterator<Item = T>,
) -> u64 {
    let mut world = World::new();
    world.spawn_batch(values.into_iter().map(|it| (it,)));
    Schema::new()
        .component::<T>("it")
        .checksum(&world)
        .unwrap()
        .to_u64()
}

#[test]
fn values_that_look_alike_are_told_apart_but_nans_are_not() {
    #[derive(Serialize, Deserialize)]
    struct Sparing {
        #[serde(skip_serializing_if = "Option::is_none")]
        a: Option<u8>,
        #[serde(skip_serializing_if = "Option::is_none")]
        b: Option<u8>,
    }
    let sums = [
        of_values([0_u32, 1]),
        of_values([1_u32, 0]),
        of_values([1.0_f32, -1.0]),
        of_values([-1.0_f32, 1.0]),
        of_values([[vec![7_u8], vec![]]]),
        of_values([[vec![], vec![7_u8]]]),
        of_values([[Some(None::<u8>)]]),
        of_values([[None::<Option<u8>>]]),
        of_values([HashMap::from([(1, 2), (3, 4)])]),
        of_values([HashMap::from([(1, 4), (3, 2)])]),
        of_values([Sparing {
            a: Some(1),
            b: None,
        }]),
        of_values([Sparing {
            a: None,
            b: Some(1),
        }]),
    ];
    assert_eq!(HashSet::from(sums).len(), sums.len());
    assert_eq!(of_values([f32::NAN]), of_values([-f32::NAN]));
}

#[test]
fn hash_maps_and_dead_handles_neither_vary_nor_allocate() {
    #[derive(Serialize, Deserialize)]
    struct Ghosts(HashSet<Entity>, HashMap<Entity, String>);
    let schema = sample::schema().component::<Ghosts>("ghosts");
    let [few, many, again] = [1, 300, 300].map(|count| {
        let mut world = sample::world();
        let all = world
            .spawn_batch((0..2 * count).map(|_| (Plan::Rest,)))
            .to_vec();
        let names = all.iter().zip(0..).map(|(&it, n)| (it, format!("{n}")));
        world.spawn((Ghosts(HashSet::from_iter(all.clone()), names.collect()),));
        all[..count]
            .iter()
            .for_each(|&it| world.despawn(it).unwrap());
        (
            allocated(|| _ = schema.checksum(&world)),
            schema.checksum(&world),
        )
    });
    assert_eq!(many, again);
    // A name and a number for each of the ten types.
    assert_eq!([few.0, many.0], [10 * size_of::<(&str, u64)>(); 2]);
}

#[test]
fn a_failure_names_the_type() {
    let mut world = World::new();
    world.add_resource(std::time::UNIX_EPOCH - std::time::Duration::from_secs(1));
    let error = Schema::new().checksum(&world).unwrap_err();
    assert!(
        matches!(error, ChecksumError::Unlisted(_)) && error.to_string().contains("SystemTime")
    );
    let error = Schema::new()
        .resource::<std::time::SystemTime>("start")
        .checksum(&world);
    assert!(error.unwrap_err().to_string().contains("in \"start\""));
}
