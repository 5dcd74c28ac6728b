//! A save in which one number is wrong is refused, or gives a world that plays on.
//!
//! Random damage seldom gets past the parser, let alone to the ticks and the places of readers.

use ecs::prelude::*;
use serde_json::{Value, json};

use crate::fixture::{FORMAT_2, schema_2, world_2};
use crate::formats::Format;
use crate::sample::{self, Boss, Hunts, Name, Position};

/// The JSON pointer of each integer and each handle.
fn list_numbers(value: &Value, path: &str, all: &mut Vec<String>) {
    match value {
        Value::Array(items) => (items.iter().enumerate())
            .for_each(|(place, it)| list_numbers(it, &format!("{path}/{place}"), all)),
        Value::Object(fields) => {
            (fields.iter()).for_each(|(name, it)| list_numbers(it, &format!("{path}/{name}"), all))
        }
        _ if value.is_u64() || value.as_str().is_some_and(|it| it.starts_with('#')) => {
            all.push(path.into());
        }
        _ => {}
    }
}

/// Calls `check` with each forgery, and returns how many it has said to be accepted.
fn forge(mut check: impl FnMut(&Value) -> bool) -> usize {
    let (save, mut paths): (Value, _) = (serde_json::from_slice(FORMAT_2[0].1).unwrap(), vec![]);
    list_numbers(&save, "", &mut paths);
    let mut accepted = 0;
    for path in &paths {
        for number in [0, 3, u32::MAX] {
            let mut forged = save.clone();
            let place = forged.pointer_mut(path).unwrap();
            *place = match place.is_string() {
                true => json!(format!("#{number}")),
                false => json!(number),
            };
            accepted += usize::from(check(&forged));
        }
    }
    accepted
}

/// Uses all that a save has ticks, links or readers for.
fn play(world: &mut World, readers: &mut [Schedule]) {
    world.add_resource(Vec::<String>::new());
    for _ in 0..2 {
        readers.iter_mut().for_each(|it| _ = it.run(world));
        world.propagate_changed(|_: Option<&Next<u32>>, _: &Name| Next(7));
        let all = Vec::from_iter(world.read::<Entity>());
        for &entity in &all {
            assert!(world.sources::<Hunts>(entity).all(|it| world.contains(it)));
            world.add_bundle(entity, (0_u32, Boss)).unwrap();
        }
        world.flip::<u32>();
        SystemState::<Changed<Position, &mut Position>>::new().run(world, |mut changed| {
            let rows = Vec::from_iter(changed.iter().map(|it| std::ptr::from_mut(it.1)));
            assert!((1..rows.len()).all(|it| !rows[..it].contains(&rows[it])));
        });
        all.last().inspect(|&&it| world.despawn(it).unwrap());
    }
    assert!(world.sparse::<u8>().iter().all(|it| world.contains(it.0)));
    assert_eq!(world.read::<Entity>().len(), world.len());
}

#[test]
fn as_a_world() {
    let (schema, (_, mut readers)) = (schema_2().component::<u32>("current"), world_2());
    let accepted = forge(|forged| {
        let Ok(mut world) = schema.load(forged) else {
            return false;
        };
        Format::Postcard.save(&schema, &world);
        play(&mut world, &mut readers);
        true
    });
    assert!(accepted > 100, "{accepted}");
}

#[test]
fn as_a_level() {
    let schema = schema_2();
    let before = Format::Postcard.save(&schema, &sample::world());
    let mut world = sample::world();
    let accepted = forge(|forged| {
        let is_accepted = schema.load_into(&mut world, forged).is_ok();
        if is_accepted {
            play(&mut world, &mut []);
            world = sample::world();
        } else {
            assert!(Format::Postcard.save(&schema, &world) == before);
        }
        is_accepted
    });
    assert!(accepted > 100, "{accepted}");
}
