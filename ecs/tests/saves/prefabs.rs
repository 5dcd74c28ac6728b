//! Prefabs and levels load into a running world.

use std::collections::HashSet;

use ecs::prelude::*;
use serde_json::{Value, json};

use crate::fixture::{FORMAT_1, FORMAT_2, schema_2};
use crate::formats::{FORMATS, Format, Random};
use crate::sample::{self, Hunts, Name, Plan};

fn schema() -> Schema {
    sample::schema().sparse::<Entity>("marked_by")
}

/// A tank with a turret, a radio and a barrel, among types that the schema lacks.
fn garage() -> (World, Entity) {
    let mut world = World::new();
    world.add_resource('?');
    let depot = world.spawn((0.5_f32,));
    world.sparse_mut().insert(depot, true).unwrap();
    let [barrel, _, radio, tank, turret] =
        ["barrel", "other", "radio", "tank", "turret"].map(|it| world.spawn((Name(it.into()),)));
    for (child, parent) in [
        (tank, depot),
        (turret, tank),
        (radio, tank),
        (barrel, turret),
    ] {
        world.link::<ChildOf>(child, parent).unwrap();
    }
    world.link::<Hunts>(radio, barrel).unwrap();
    world.link::<Hunts>(turret, depot).unwrap();
    world.add(turret, Plan::Between(tank, depot)).unwrap();
    for (entity, by) in [(depot, tank), (barrel, radio)] {
        world.sparse_mut().insert(entity, by).unwrap();
    }
    (world, tank)
}

fn assert_is_tank(world: &World, entities: &[Entity]) {
    let [tank, turret, radio, barrel] = entities.try_into().unwrap();
    let names = entities
        .iter()
        .map(|&it| &*world.get::<Name>(it).unwrap().0);
    assert!(names.eq(["tank", "turret", "radio", "barrel"]));
    assert!(world.sources::<ChildOf>(tank).eq([turret, radio]));
    assert_eq!(
        [tank, barrel].map(|it| world.target::<ChildOf>(it)),
        [None, Some(turret)]
    );
    assert_eq!(
        [turret, radio].map(|it| world.target::<Hunts>(it)),
        [None, Some(barrel)]
    );
    let plan = world.get(turret);
    assert!(
        matches!(plan, Some(&Plan::Between(own, other)) if own == tank && !world.contains(other))
    );
    assert_eq!(world.sparse::<Entity>().get(barrel), Some(&radio));
}

fn prefab() -> Value {
    let (world, tank) = garage();
    serde_json::to_value(schema().saving_entities(&world, &[tank, tank])).unwrap()
}

fn load_into(
    world: &mut World,
    schema: &Schema,
    format: Format,
    save: &[u8],
) -> Result<Vec<Entity>, ecs::LoadError> {
    match format {
        Format::Json => schema.load_into(world, &mut serde_json::Deserializer::from_slice(save)),
        _ => schema.load_into(world, &mut postcard::Deserializer::from_bytes(save)),
    }
}

#[test]
fn a_prefab_loads_any_number_of_times_and_as_a_world() {
    let (mut world, tank) = garage();
    for format in FORMATS {
        let save = format
            .write(&schema().saving_entities(&world, &[tank]))
            .unwrap();
        let alone = format.load(&schema(), &save).unwrap();
        assert_is_tank(&alone, &[0, 1, 2, 3].map(|it| alone.entity_at(it).unwrap()));
        if matches!(format, Format::Json | Format::Postcard) {
            let copies = [(); 3].map(|()| load_into(&mut world, &schema(), format, &save).unwrap());
            copies.iter().for_each(|it| assert_is_tank(&world, it));
            world.despawn(copies[1][0]).unwrap();
        }
    }
    assert_eq!(world.len(), 6 + 4 * 4);
}

#[test]
fn a_whole_save_loads_as_a_level_without_its_resources() {
    for (format, save) in [FORMAT_1, FORMAT_2].concat() {
        let (mut world, _) = garage();
        let level = load_into(&mut world, &schema_2(), format, save).unwrap();
        let [a, c, d, f, bare] = level.try_into().unwrap();
        assert!(world.sources::<ChildOf>(a).eq([f, bare, c]));
        assert_eq!(world.get::<sample::Grudges>(d).unwrap().0[&a], Some(f));
        assert!(world.resource::<sample::Settings>().is_none());
    }
}

#[test]
fn observers_and_systems_see_the_loaded_entities_whole() {
    let mut world = World::new();
    world.add_resource(Vec::<String>::new());
    let arrived = |on: On<Adding<Name>>,
                   names: View<&Name>,
                   tree: Links<ChildOf>,
                   mut seen: ResMut<Vec<String>>| {
        let parent = tree
            .target(on.entity())
            .map_or("", |it| &names.get(it).unwrap().0);
        seen.push(format!("{parent}/{}", names.get(on.entity()).unwrap().0));
    };
    world.observe(arrived);
    world.observe(|_: On<Linking<Hunts>>, mut seen: ResMut<Vec<String>>| seen.push("hunts".into()));
    world.on_add(|entity, _: &Plan, commands| commands.despawn(entity));
    let mut added = SystemState::<Added<Name>>::new();
    assert_eq!(added.run(&mut world, |mut it| it.iter().count()), 0);

    schema().load_into(&mut world, prefab()).unwrap();
    let mut seen = world.remove_resource::<Vec<String>>().unwrap();
    seen[..4].sort();
    assert_eq!(
        seen,
        [
            "/tank",
            "tank/radio",
            "tank/turret",
            "turret/barrel",
            "hunts"
        ]
    );
    assert_eq!(added.run(&mut world, |mut it| it.iter().count()), 2);
}

#[test]
fn a_failed_load_changes_nothing() {
    let (mut world, mut random) = (sample::world(), Random(3));
    world.on_add(|_, _: &Name, commands| commands.spawn(()));
    let before = Format::Json.save(&schema(), &world);
    for (path, value) in [
        ("/links/0/child_of/1", json!([0, 3])),
        ("/indices/0/0", json!(1)),
        ("/sections/owners:marked_by/0", json!(9)),
        ("/sections/sparse:marked_by/0", json!("#9")),
        ("/tables/1/plan", json!([])),
    ] {
        let mut damaged = prefab();
        *damaged.pointer_mut(path).unwrap() = value;
        assert!(schema().load_into(&mut world, damaged).is_err(), "{path}");
    }
    let text = prefab().to_string();
    for _ in 0..50 {
        let cut = &text.as_bytes()[..random.below(text.len())];
        assert!(load_into(&mut world, &schema(), Format::Json, cut).is_err());
    }
    assert!(Format::Json.save(&schema(), &world) == before);
    sample::assert_whole(world);
}

#[test]
fn a_restore_takes_a_load_back() {
    let mut world = World::new();
    let snapshot = Rollback::new().sparse::<Entity>().take(&world).unwrap();
    let first = schema().load_into(&mut world, prefab()).unwrap();
    let expected = Format::Json.save(&schema(), &world);
    world.restore(&snapshot).unwrap();
    let second = schema().load_into(&mut world, prefab()).unwrap();
    assert_is_tank(&world, &second);
    assert!(first.iter().all(|&it| !world.contains(it)));
    assert!(Format::Json.save(&schema(), &world) == expected);
}

/// A game may compare dead handles, or use them as keys, so all peers must agree on which are equal.
#[test]
fn the_dead_handles_of_each_load_are_its_own_on_a_host_and_on_a_joiner() {
    let mut host = World::new();
    let fallen = host.spawn(());
    host.spawn((Plan::Between(fallen, fallen),));
    host.despawn(fallen).unwrap();
    schema().load_into(&mut host, prefab()).unwrap();
    let joiner = Format::Json.reload(&schema(), &host);
    for mut world in [joiner, host] {
        schema().load_into(&mut world, prefab()).unwrap();
        let dead = world.read::<&Plan>().into_iter().map(|plan| match plan {
            &Plan::Between(_, other) if !world.contains(other) => other,
            _ => panic!("{plan:?}"),
        });
        assert_eq!(HashSet::<Entity>::from_iter(dead).len(), 3);
    }
}

#[test]
fn saving_refuses_a_dead_entity_and_the_unlisted_types_of_its_own() {
    let (world, tank) = garage();
    let error = |schema: Schema, root| {
        Format::Json
            .write(&schema.saving_entities(&world, &[root]))
            .unwrap_err()
    };
    assert!(error(schema(), Entity::PLACEHOLDER).contains("not alive"));
    let text = error(Schema::new(), tank);
    assert!(
        ["Name", "Hunts", "sparse"]
            .iter()
            .all(|it| text.contains(it)),
        "{text}"
    );
    assert!(
        ["f32", "bool", "char"].iter().all(|it| !text.contains(it)),
        "{text}"
    );
}
