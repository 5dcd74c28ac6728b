//! A loaded world goes on as the saved one would.

use std::collections::{HashMap, HashSet};
use std::panic::catch_unwind;
use std::thread;

use ecs::prelude::*;
use serde::{Deserialize, Serialize};

use crate::formats::{FORMATS, Format, Random};
use crate::sample::{self, Boss, Grudges, Hunts, Name, Plan};

#[test]
fn a_world_comes_back_whole() {
    sample::assert_whole(sample::world());
    for format in FORMATS {
        sample::assert_whole(format.reload(&sample::schema(), &sample::world()));
        assert!(format.reload(&Schema::new(), &World::new()).is_empty());
    }
}

struct Owns;

impl Relation for Owns {
    const CASCADES: bool = true;
}

/// One random operation, which picks its entities by the order of iteration.
fn operate(world: &mut World, random: &mut Random) {
    let mut pick = |world: &World| {
        let mut all = world.read::<Entity>();
        let place = random.below(all.len() + 1);
        all.iter().nth(place).unwrap_or(Entity::PLACEHOLDER)
    };
    let (a, b) = (pick(world), pick(world));
    match random.below(14) {
        0 | 1 => _ = world.spawn((Name(random.below(99).to_string()),)),
        2 => _ = world.spawn((Grudges::default(), Plan::Follow(a))),
        3 => {
            let mut commands = Commands::new();
            world.spawner().spawn(&mut commands, (Boss,));
            commands.apply(world);
        }
        4 | 5 => _ = world.despawn(a),
        6 => _ = world.add(a, Plan::Between(a, b)),
        7 => _ = world.add(a, Boss),
        8 => _ = world.remove::<Name>(a),
        9 => _ = world.remove::<Boss>(a),
        10 => _ = world.link::<ChildOf>(a, b),
        11 => _ = world.link::<Owns>(a, b),
        12 => _ = world.link::<Hunts>(a, b),
        // The order of several dead keys can differ between two worlds, so only values die.
        _ => (world.query::<(Entity, &mut Grudges)>().into_iter())
            .for_each(|(own, grudges)| _ = grudges.0.insert(own, Some(b))),
    }
}

/// All that can be seen, by index.
fn describe(world: &World) -> Vec<String> {
    let index = |entity| world.index_of(entity);
    let line = |entity| {
        let names = Vec::from_iter(world.entity(entity).unwrap().component_names());
        let children = Vec::from_iter(world.sources::<ChildOf>(entity).map(index));
        let hunters = Vec::from_iter(world.sources::<Hunts>(entity).map(index));
        let plan = match world.get(entity) {
            Some(&Plan::Follow(it) | &Plan::Between(_, it)) => index(it),
            _ => None,
        };
        let own = (index(entity), world.get::<Name>(entity));
        format!("{own:?} {names:?} {children:?} {hunters:?} {plan:?}")
    };
    world.read::<Entity>().iter().map(line).collect()
}

#[test]
fn after_a_load_the_same_operations_give_the_same_world() {
    let schema = sample::schema().relation::<Owns>("owns");
    for seed in 0..60 {
        let (mut random, mut world) = (Random(seed), World::new());
        let format = [Format::Json, Format::Postcard][seed as usize % 2];
        for _ in 0..4 {
            let (mut loaded, mut twin) = (format.reload(&schema, &world), random.clone());
            for _ in 0..80 {
                operate(&mut world, &mut random);
                operate(&mut loaded, &mut twin);
            }
            assert_eq!(describe(&loaded), describe(&world), "seed {seed}");
            assert_eq!(format.save(&schema, &loaded), format.save(&schema, &world));
        }
    }
}

#[test]
fn after_most_entities_have_died_a_loaded_world_gives_out_the_same_indices() {
    let churn = |world: &mut World, seed| {
        let mut random = Random(seed);
        world.spawn_batch((0..500 + 300 * (seed % 4)).map(|_| ()));
        let all = Vec::from_iter(world.read::<Entity>());
        (all.iter().filter(|_| random.below(10) > 0)).for_each(|&it| _ = world.despawn(it));
        Vec::from_iter(all.iter().map(|&it| world.index_of(it)))
    };
    let mut world = World::new();
    for (format, seed) in FORMATS.into_iter().zip(0..) {
        let mut loaded = format.reload(&Schema::new(), &world);
        assert_eq!(churn(&mut loaded, seed), churn(&mut world, seed));
    }
}

#[test]
fn hash_maps_with_live_and_dead_keys_save_to_the_same_bytes() {
    for seed in 0..20 {
        let (mut random, mut world) = (Random(seed), World::new());
        let all = world.spawn_batch((0..400).map(|_| ())).to_vec();
        let mut any = || all[random.below(all.len())];
        for _ in 0..3 {
            let grudges = Grudges((0..150).map(|_| (any(), Some(any()))).collect());
            world.spawn((
                grudges,
                HashSet::<Entity>::from_iter((0..99).map(|_| any())),
            ));
        }
        (0..500).for_each(|_| _ = world.despawn(any()));
        let schema = sample::schema().component::<HashSet<Entity>>("set");
        for format in [Format::Json, Format::Postcard] {
            let sizes = |world: &World| {
                Vec::from_iter(world.read::<&Grudges>().iter().map(|it| it.0.len()))
            };
            assert_eq!(sizes(&format.reload(&schema, &world)), sizes(&world));
        }
    }
}

#[test]
fn handles_are_keys_inside_tagged_and_untagged_enums_too() {
    #[derive(Serialize, Deserialize)]
    #[serde(tag = "kind")]
    enum Tagged {
        Ranks { ranks: HashMap<Entity, Untagged> },
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Untagged {
        Handle(Entity),
        Text(String),
    }
    let ranks = |[a, b]: [Entity; 2]| [(a, Untagged::Handle(b)), (b, Untagged::Text("0".into()))];
    let mut world = World::new();
    let ranks_before = ranks([(); 2].map(|()| world.spawn(()))).into();
    world.add_resource(Tagged::Ranks {
        ranks: ranks_before,
    });
    for format in FORMATS {
        let loaded = format.reload(&Schema::new().resource::<Tagged>("ranks"), &world);
        let Tagged::Ranks { ranks: after } = loaded.resource().unwrap();
        assert_eq!(
            *after,
            ranks([0, 1].map(|it| loaded.entity_at(it).unwrap())).into()
        );
    }
}

#[test]
fn dead_handles_inside_a_tagged_enum_stay_apart() {
    #[derive(Serialize, Deserialize)]
    #[serde(tag = "kind")]
    enum Tagged {
        Fallen { all: HashSet<Entity> },
    }
    let mut world = World::new();
    let all = HashSet::from_iter(world.spawn_batch([(); 9]).iter().copied());
    world.clear();
    world.add_resource(Tagged::Fallen { all });
    for format in FORMATS {
        let loaded = format.reload(&Schema::new().resource::<Tagged>("fallen"), &world);
        let Tagged::Fallen { all } = loaded.resource().unwrap();
        assert_eq!(all.iter().filter(|&&it| !loaded.contains(it)).count(), 9);
    }
}

#[test]
fn a_loaded_world_can_be_watched_and_rolled_back() {
    let mut world = World::new();
    world.spawn_batch((0..10_000_u32).map(|n| (n,)));
    let mut world = Format::Postcard.reload(&Schema::new().component::<u32>("n"), &world);
    assert!(world.read::<&u32>().iter().copied().eq(0..10_000));
    assert_eq!(world.entities_with::<u32>().len(), 10_000);
    let mut added = SystemState::<Added<u32>>::new();
    assert_eq!(added.run(&mut world, |mut it| it.iter().count()), 10_000);
    let snapshot = Rollback::new().component::<u32>().take(&world).unwrap();
    world.spawn((1_u32,));
    world.clear();
    world.restore(&snapshot).unwrap();
    assert!(world.read::<&u32>().iter().copied().eq(0..10_000));
}

#[test]
fn handles_of_the_saved_world_and_of_others_are_refused() {
    let (mut world, stranger) = (World::new(), World::new().spawn(()));
    let old = world.spawn((Plan::Follow(stranger),));
    let loaded = Format::Json.reload(&sample::schema(), &world);
    let Some(&Plan::Follow(handle)) = loaded.read::<&Plan>().iter().next() else {
        panic!("the plan is lost");
    };
    assert!(!loaded.contains(old) && !loaded.contains(handle) && !world.contains(handle));
}

#[test]
fn a_handle_is_an_error_outside_a_save_and_after_a_panic_in_one() {
    #[derive(Deserialize)]
    struct Bomb;
    impl Serialize for Bomb {
        fn serialize<S: serde::Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
            panic!("in Serialize");
        }
    }
    let save = || {
        let mut world = World::new();
        world.spawn((Bomb,));
        Format::Json.save(&Schema::new().component::<Bomb>("bomb"), &world)
    };
    assert!(catch_unwind(save).is_err());
    let error = serde_json::to_string(&Entity::PLACEHOLDER).unwrap_err();
    assert!(error.to_string().contains("Schema::saving"), "{error}");
    let error = serde_json::from_str::<Entity>("\"#0\"").unwrap_err();
    assert!(error.to_string().contains("Schema::load"), "{error}");
}

#[test]
fn a_component_may_save_a_world_of_its_own() {
    struct Pocket(World);
    impl Serialize for Pocket {
        fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            sample::schema().saving(&self.0).serialize(serializer)
        }
    }
    impl<'de> Deserialize<'de> for Pocket {
        fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
            (sample::schema().load(from).map(Self)).map_err(serde::de::Error::custom)
        }
    }
    let schema = Schema::new().component::<[(Pocket, Entity); 1]>("pocket");
    let mut world = World::new();
    let owner = world.spawn(());
    world
        .add(owner, [(Pocket(sample::world()), owner)])
        .unwrap();
    for format in FORMATS {
        let mut loaded = format.reload(&schema, &world);
        let owner = loaded.entity_at(0).unwrap();
        let [(Pocket(inner), handle)] = loaded.remove::<[(Pocket, Entity); 1]>(owner).unwrap();
        assert_eq!(handle, owner);
        sample::assert_whole(inner);
    }
}

#[test]
fn a_long_chain_loads_on_a_small_stack() {
    let load = || {
        let mut world = World::new();
        let chain = world.spawn_batch((0..100_000).map(|_| ())).to_vec();
        (chain.windows(2)).for_each(|it| world.link::<ChildOf>(it[0], it[1]).unwrap());
        let mut loaded = Format::Postcard.reload(&sample::schema(), &world);
        loaded.despawn(loaded.entity_at(99_999).unwrap()).unwrap();
        assert!(loaded.is_empty());
    };
    let small = thread::Builder::new().stack_size(256 << 10);
    small.spawn(load).unwrap().join().unwrap();
}

#[test]
fn keys_of_several_parts_with_dead_handles_save_to_the_same_bytes() {
    type Contacts = HashSet<(u8, Entity, Entity)>;
    for seed in 0..20 {
        let (mut random, mut world) = (Random(seed), World::new());
        // Some share an address, and differ only in their generation.
        let all = Vec::from_iter((0..30).map(|_| {
            let entity = world.spawn(());
            (random.below(2) == 0).then(|| world.despawn(entity));
            entity
        }));
        let mut any = || all[random.below(all.len())];
        world.spawn((Contacts::from_iter((0..40).map(|n| (n % 3, any(), any()))),));
        all.iter().step_by(2).for_each(|&it| _ = world.despawn(it));
        for format in FORMATS {
            format.reload(&Schema::new().component::<Contacts>("contacts"), &world);
        }
    }
}
