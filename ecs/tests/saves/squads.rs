//! A generated prefab loads again and again, among observers, recorded spawns, restores and loads that fail.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use ecs::prelude::*;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use crate::formats::{Format, Random};
use crate::sample::Hunts;

thread_local! {
    /// How many more [`Friend`]s load, and whether the next one then panics or only fails.
    static FUSE: Cell<Option<(usize, bool)>> = const { Cell::new(None) };
    /// Every handle that a [`Friend`] has been loaded with.
    static SMUGGLED: RefCell<Vec<Entity>> = const { RefCell::new(Vec::new()) };
    /// The [`Friend`]s that exist.
    static FRIENDS: Cell<isize> = const { Cell::new(0) };
}

/// A member's place in its blueprint.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Rank(usize);

/// In a table for the even ranks, and sparse for the odd ones.
#[derive(Serialize)]
struct Friend(Entity);

impl Friend {
    fn new(entity: Entity) -> Self {
        FRIENDS.set(FRIENDS.get() + 1);
        Self(entity)
    }
}

impl Clone for Friend {
    fn clone(&self) -> Self {
        Self::new(self.0)
    }
}

impl Drop for Friend {
    fn drop(&mut self) {
        FRIENDS.set(FRIENDS.get() - 1);
    }
}

impl<'de> Deserialize<'de> for Friend {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Friend(Entity);
        let Friend(entity) = Friend::deserialize(from)?;
        SMUGGLED.with_borrow_mut(|all| all.push(entity));
        match FUSE.take() {
            Some((0, true)) => resume_unwind(Box::new(())),
            Some((0, false)) => return Err(Error::custom("the fuse has burnt")),
            fuse => FUSE.set(fuse.map(|(left, panics)| (left - 1, panics))),
        }
        Ok(Self::new(entity))
    }
}

/// Sparse. An observer gives one to each member, with the number of its children.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Greeted(usize);

/// An observer spawns one below each member that hunts.
#[derive(Clone, Serialize, Deserialize)]
struct Hound;

fn schema() -> Schema {
    Schema::new()
        .component::<Rank>("rank")
        .component::<Friend>("friend")
        .component::<Hound>("hound")
        .sparse::<Friend>("distant_friend")
        .sparse::<Greeted>("greeted")
        .relation::<ChildOf>("child_of")
        .relation::<Hunts>("hunts")
}

fn rollback() -> Rollback {
    let tables = Rollback::new().component::<Rank>().component::<Friend>();
    (tables.component::<Hound>().sparse::<Friend>()).sparse::<Greeted>()
}

/// The ranks that one member refers to.
struct Member {
    parent: Option<usize>,
    prey: Option<usize>,
    friend: usize,
}

struct Blueprint {
    members: Vec<Member>,
    prefab: Vec<u8>,
}

impl Blueprint {
    fn new(random: &mut Random) -> Self {
        let len = 1 + random.below(12);
        let members = Vec::from_iter((0..len).map(|rank| Member {
            parent: (rank > 0).then(|| random.below(rank)),
            prey: (random.below(3) == 0).then(|| random.below(len)),
            friend: random.below(len),
        }));
        let mut world = World::new();
        let all = world.spawn_batch((0..len).map(|it| (Rank(it),))).to_vec();
        for (rank, member) in members.iter().enumerate() {
            let (entity, friend) = (all[rank], Friend::new(all[member.friend]));
            (member.parent).inspect(|&it| world.link::<ChildOf>(entity, all[it]).unwrap());
            (member.prey).inspect(|&it| world.link::<Hunts>(entity, all[it]).unwrap());
            match rank % 2 {
                0 => _ = world.add(entity, friend).unwrap(),
                _ => _ = world.sparse_mut().insert(entity, friend).unwrap(),
            }
        }
        let prefab = Format::Postcard.write(&schema().saving_entities(&world, &all));
        let prefab = prefab.unwrap();
        Self { members, prefab }
    }

    fn load(&self, world: &mut World) -> Result<Vec<Entity>, ecs::LoadError> {
        schema().load_into(world, &mut postcard::Deserializer::from_bytes(&self.prefab))
    }

    /// Returns the number of entities in the squad, hounds included.
    fn assert_is_built(&self, world: &World, squad: &[Entity]) -> usize {
        assert_eq!(squad.len(), self.members.len());
        for (rank, (member, &entity)) in self.members.iter().zip(squad).enumerate() {
            assert_eq!(world.get(entity), Some(&Rank(rank)));
            let targets = [
                world.target::<ChildOf>(entity),
                world.target::<Hunts>(entity),
            ];
            let expected = [member.parent, member.prey].map(|it| it.map(|it| squad[it]));
            assert_eq!(targets, expected);
            let friends = [world.get::<Friend>(entity), world.sparse().get(entity)];
            assert_eq!(friends[rank % 2].unwrap().0, squad[member.friend]);
            assert!(friends[1 - rank % 2].is_none());
            let children = self.members.iter().filter(|it| it.parent == Some(rank));
            let (children, hounds) = (children.count(), member.prey.iter().count());
            assert_eq!(world.sparse().get(entity), Some(&Greeted(children)));
            assert_eq!(world.sources::<ChildOf>(entity).count(), children + hounds);
        }
        squad.len() + self.members.iter().filter_map(|it| it.prey).count()
    }
}

fn observed_world() -> World {
    let greet = |on: On<Adding<Rank>>, tree: Links<ChildOf>, mut greeted: SparseMut<Greeted>| {
        let children = tree.sources(on.entity()).count();
        assert_eq!(greeted.insert(on.entity(), Greeted(children)), Ok(None));
    };
    let unleash = |on: On<Linking<Hunts>>, spawner: Spawner, commands: &mut Commands| {
        spawner.spawn_child(commands, on.entity(), (Hound,));
    };
    let mut world = World::new();
    world.observe(greet).observe(unleash);
    world
}

struct Game<'a> {
    world: World,
    squads: Vec<(&'a Blueprint, Vec<Entity>)>,
}

impl<'a> Game<'a> {
    fn new() -> Self {
        let (world, squads) = (observed_world(), Vec::new());
        Self { world, squads }
    }

    fn step(&mut self, blueprints: &'a [Blueprint], mut random: Random) {
        let Self { world, squads } = self;
        if squads.len() > random.below(6) {
            let (_, squad) = squads.swap_remove(random.below(squads.len()));
            return world.despawn(squad[0]).unwrap();
        }
        // A spawn that waits meanwhile has a handle from the same supply.
        let mut commands = Commands::new();
        let waiting = world.spawner().spawn(&mut commands, ());
        let blueprint = &blueprints[random.below(blueprints.len())];
        squads.push((blueprint, blueprint.load(world).unwrap()));
        assert!(!world.contains(waiting));
        commands.apply(world);
        world.despawn(waiting).unwrap();
    }

    /// A load that fails or panics at some value. Returns the handles that it had given to values by then.
    fn fail_to_load(&mut self, blueprint: &Blueprint, random: &mut Random) -> Vec<Entity> {
        let panics = random.below(2) == 0;
        SMUGGLED.take();
        FUSE.set(Some((random.below(blueprint.members.len()), panics)));
        let outcome = catch_unwind(AssertUnwindSafe(|| blueprint.load(&mut self.world).is_ok()));
        assert_eq!(outcome.ok(), (!panics).then_some(false));
        SMUGGLED.take()
    }

    fn assert_is_whole(&self) {
        let built = |it: &(&Blueprint, Vec<_>)| it.0.assert_is_built(&self.world, &it.1);
        assert_eq!(
            self.world.len(),
            self.squads.iter().map(built).sum::<usize>()
        );
    }
}

#[test]
fn a_game_that_mispredicts_and_fails_to_load_agrees_with_one_that_does_not() {
    let (schema, rollback) = (schema(), rollback());
    for seed in 0..3 {
        let mut random = Random(seed);
        let blueprints = [(); 3].map(|()| Blueprint::new(&mut random));
        let ([mut calm, mut rough], mut lapsed) = ([Game::new(), Game::new()], HashSet::new());
        for step in 0..40 {
            let (snapshot, squads) = (rollback.take(&rough.world).unwrap(), rough.squads.clone());
            for _ in 0..random.below(4) {
                rough.step(&blueprints, Random(random.below(1 << 30) as u64));
                let all = rough.squads.iter().flat_map(|it| &it.1);
                lapsed.extend(all.filter(|new| squads.iter().all(|it| !it.1.contains(new))));
            }
            rough.world.restore(&snapshot).unwrap();
            rough.squads = squads;
            lapsed.extend(rough.fail_to_load(&blueprints[step % 3], &mut random));

            let choice = Random(random.below(1 << 30) as u64);
            let [expected, found] = [&mut calm, &mut rough].map(|game| {
                game.step(&blueprints, choice.clone());
                game.assert_is_whole();
                Format::Postcard.save(&schema, &game.world)
            });
            assert!(found == expected, "seed {seed}, step {step}");
            assert!(lapsed.iter().all(|&it| !rough.world.contains(it)));
        }
    }
    assert_eq!(FRIENDS.get(), 0);
}

#[test]
fn a_handle_from_a_failed_load_of_a_world_is_refused_by_the_next() {
    let blueprint = Blueprint::new(&mut Random(1));
    let load = || Format::Postcard.load(&schema(), &blueprint.prefab);
    SMUGGLED.take();
    FUSE.set(Some((blueprint.members.len() - 1, false)));
    assert!(load().is_err());
    let (smuggled, world) = (SMUGGLED.take(), load().unwrap());
    assert_eq!(smuggled.len(), world.len());
    assert!(smuggled.iter().all(|&it| !world.contains(it)));
}
