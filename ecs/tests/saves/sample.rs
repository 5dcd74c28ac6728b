//! A world with something of everything. The fixtures hold it, so its types and contents stay as they are.

use std::collections::{BTreeMap, HashMap};

use ecs::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Position {
    pub(crate) x: f32,
    pub(crate) y: f64,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Name(pub(crate) String);

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Boss;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Plan {
    Rest,
    Follow(Entity),
    Between(Entity, Entity),
    Then { first: Box<Plan>, rest: Vec<Plan> },
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Grudges(pub(crate) HashMap<Entity, Option<Entity>>);

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Settings {
    unsigned: (u8, u8, u16, u32, u64),
    signed: [i64; 4],
    flags: [bool; 2],
    letter: char,
    scores: BTreeMap<String, ()>,
    pub(crate) player: Entity,
}

impl Settings {
    fn new(player: Entity) -> Self {
        Self {
            unsigned: (127, 128, 256, 65_536, u64::MAX),
            signed: [-1, -129, i64::MIN, 5],
            flags: [false, true],
            letter: 'ß',
            scores: [("a".into(), ())].into(),
            player,
        }
    }
}

pub(crate) struct Hunts;

impl Relation for Hunts {
    const CASCADES: bool = false;
}

pub(crate) fn schema() -> Schema {
    Schema::new()
        .component::<Position>("position")
        .component::<Next<u32>>("next")
        .component::<Name>("name")
        .component::<Boss>("boss")
        .component::<Plan>("plan")
        .component::<Grudges>("grudges")
        .resource::<Settings>("settings")
        .relation::<ChildOf>("child_of")
        .relation::<Hunts>("hunts")
}

pub(crate) fn world() -> World {
    let mut world = World::new();
    let at = |n: u8| Position {
        x: f32::from(n) / 3.0,
        y: f64::from(n) / -7.0,
    };
    let [a, b, c, d, e, f] = [0, 1, 2, 3, 4, 5].map(|n| world.spawn((at(n),)));
    let bare = world.spawn(());
    world.add(e, Boss).unwrap();
    world.despawn(b).unwrap();
    world.despawn(e).unwrap();
    (world.add_bundle(a, (Name("Åsa \"A\"".into()), Next(7_u32)))).unwrap();
    let plan = Plan::Then {
        first: Box::new(Plan::Follow(c)),
        rest: vec![Plan::Rest, Plan::Between(e, Entity::PLACEHOLDER)],
    };
    let grudges = Grudges([(a, Some(f)), (f, None), (e, Some(b))].into());
    world.add_bundle(d, (plan, grudges, Boss)).unwrap();
    world.link::<Hunts>(a, d).unwrap();
    world.link::<Hunts>(d, a).unwrap();
    for child in [f, bare, c] {
        world.link::<ChildOf>(child, a).unwrap();
    }
    world.add_resource(Settings::new(d));
    world
}

/// Asserts all that [`world`] has built.
pub(crate) fn assert_whole(mut world: World) {
    let [a, c, d, f, bare] = [0, 2, 3, 5, 6].map(|index| world.entity_at(index).unwrap());
    assert!(world.read::<Entity>().iter().eq([bare, c, f, a, d]));
    for (entity, at) in world.read::<(Entity, &Position)>() {
        let n = world.index_of(entity).unwrap();
        assert_eq!((at.x, at.y), (n as f32 / 3.0, f64::from(n) / -7.0));
    }
    assert_eq!(world.read::<&Position>().len(), 4);
    assert_eq!(world.get::<Name>(a).unwrap().0, "Åsa \"A\"");
    assert_eq!(world.get(a), Some(&Next(7_u32)));
    assert_eq!(world.entities_with::<Boss>(), [d]);
    assert_eq!(world.resource(), Some(&Settings::new(d)));

    let grudges = &world.get::<Grudges>(d).unwrap().0;
    let (&e, &b) = grudges.iter().find(|it| !world.contains(*it.0)).unwrap();
    assert_eq!(
        (grudges.len(), grudges[&a], grudges[&f]),
        (3, Some(f), None)
    );
    let plan = Plan::Then {
        first: Box::new(Plan::Follow(c)),
        rest: vec![Plan::Rest, Plan::Between(e, Entity::PLACEHOLDER)],
    };
    assert_eq!(world.get(d), Some(&plan));
    assert!(world.sources::<ChildOf>(a).eq([f, bare, c]));
    let prey = [a, d].map(|it| world.target::<Hunts>(it));
    assert_eq!(prey, [Some(d), Some(a)]);

    // The table of a position and a boss is empty, and comes before that of `a`.
    let spawned = [(); 3].map(|()| world.spawn((Position { x: 0.0, y: 0.0 }, Boss)));
    assert_eq!(spawned.map(|it| world.index_of(it).unwrap()), [4, 1, 7]);
    assert!(world.read::<Entity>().iter().skip(3).take(3).eq(spawned));
    let dead = [e, b.unwrap(), Entity::PLACEHOLDER];
    assert!(dead.iter().all(|&it| !world.contains(it)));
    assert!(dead[0] != dead[1] && dead[0] != dead[2] && dead[1] != dead[2]);
}
