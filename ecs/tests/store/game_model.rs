//! Random operations on a world and on a plain model of it, which must agree on indices, links,
//! propagation, hooks, events, and what each reader of changes is shown.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, Mutex};

use ecs::LinkError;
use ecs::prelude::*;

use crate::support::{Random, on_threads};

struct Follows;

impl Relation for Follows {
    const CASCADES: bool = false;
}

type Reads<'w> = (
    Added<'w, u32>,
    Changed<'w, u32>,
    Removed<'w, u32>,
    EventReader<'w, u32>,
);

/// What one reader has yet to be shown.
#[derive(Default)]
struct Unseen {
    added: HashSet<Entity>,
    changed: HashSet<Entity>,
    removed: Vec<Entity>,
    events: Vec<u32>,
}

#[derive(Default)]
struct Model {
    live: BTreeMap<u32, Entity>,
    free: Vec<u32>,
    values: HashMap<Entity, u32>,
    /// Those with a `u64`, which is what propagates.
    tagged: HashSet<Entity>,
    /// Of `ChildOf` and of `Follows`: source and target, in the order linked.
    links: [Vec<(Entity, Entity)>; 2],
    unseen: [Unseen; 3],
}

impl Model {
    fn index_of(&self, entity: Entity) -> Option<u32> {
        self.live.iter().find(|it| *it.1 == entity).map(|it| *it.0)
    }

    fn spawn(&mut self, entity: Entity, value: u32) {
        let index = self.free.pop().unwrap_or(self.live.len() as u32);
        self.live.insert(index, entity);
        self.set(entity, value);
    }

    fn set(&mut self, entity: Entity, value: u32) {
        if self.index_of(entity).is_some() {
            let is_new = self.values.insert(entity, value).is_none();
            for unseen in &mut self.unseen {
                unseen.changed.insert(entity);
                unseen.added.extend(is_new.then_some(entity));
            }
        }
    }

    fn remove(&mut self, entity: Entity) {
        if self.values.remove(&entity).is_some() {
            for unseen in &mut self.unseen {
                unseen.added.remove(&entity);
                unseen.changed.remove(&entity);
                unseen.removed.retain(|&other| other != entity);
                unseen.removed.push(entity);
            }
        }
    }

    fn despawn(&mut self, entity: Entity) {
        (self.sources(0, entity).into_iter()).for_each(|child| self.despawn(child));
        self.despawn_alone(entity);
    }

    fn despawn_alone(&mut self, entity: Entity) {
        if let Some(index) = self.index_of(entity) {
            self.remove(entity);
            self.tagged.remove(&entity);
            self.live.remove(&index);
            self.free.push(index);
            for links in &mut self.links {
                links.retain(|link| link.0 != entity && link.1 != entity);
            }
        }
    }

    fn target(&self, relation: usize, source: Entity) -> Option<Entity> {
        self.links[relation]
            .iter()
            .find(|it| it.0 == source)
            .map(|it| it.1)
    }

    fn sources(&self, relation: usize, target: Entity) -> Vec<Entity> {
        let links = self.links[relation].iter();
        links.filter(|it| it.1 == target).map(|it| it.0).collect()
    }

    fn link(&mut self, relation: usize, source: Entity, target: Entity) -> Result<(), LinkError> {
        for entity in [source, target] {
            self.index_of(entity)
                .ok_or(LinkError::NoSuchEntity(entity))?;
        }
        let mut ancestors = std::iter::successors(Some(target), |&it| self.target(0, it));
        if relation == 0 && ancestors.any(|it| it == source) {
            return Err(LinkError::Cycle);
        }
        self.links[relation].retain(|link| link.0 != source);
        self.links[relation].push((source, target));
        Ok(())
    }

    fn propagated(&self, entity: Entity) -> Option<u64> {
        let own = self
            .values
            .get(&entity)
            .filter(|_| self.tagged.contains(&entity))?;
        let parent = self.target(0, entity).and_then(|it| self.propagated(it));
        Some(combine(parent.as_ref(), own))
    }
}

fn combine(parent: Option<&u64>, own: &u32) -> u64 {
    parent
        .map_or(1, |it| it.wrapping_mul(31))
        .wrapping_add(u64::from(*own))
}

struct Trial {
    world: World,
    model: Model,
    handles: Vec<Entity>,
    readers: [SystemState<Reads<'static>>; 3],
    /// A copy of the values, which only hooks keep up.
    mirror: Arc<Mutex<HashMap<Entity, u32>>>,
    random: Random,
}

impl Trial {
    fn new(seed: u64) -> Self {
        let (mut world, mirror) = (World::new(), Arc::<Mutex<HashMap<_, _>>>::default());
        let (adds, removes) = (Arc::clone(&mirror), Arc::clone(&mirror));
        world.on_add::<u32>(move |it, &n, _| assert_eq!(adds.lock().unwrap().insert(it, n), None));
        world.on_remove::<u32>(move |it, &n, _| {
            assert_eq!(removes.lock().unwrap().remove(&it), Some(n));
        });
        let mut trial = Self {
            world,
            model: Model::default(),
            handles: vec![Entity::PLACEHOLDER],
            readers: Default::default(),
            mirror,
            random: Random(seed),
        };
        (0..3).for_each(|reader| trial.read(reader));
        trial
    }

    fn pick(&mut self) -> Entity {
        let live = self
            .world
            .entity_at(self.random.below(self.model.live.len() + 1) as u32);
        live.unwrap_or(self.handles[self.random.below(self.handles.len())])
    }

    fn step(&mut self) {
        let (entity, other, value) = (self.pick(), self.pick(), self.random.below(1000) as u32);
        let (Self { world, model, .. }, mut commands) = (&mut *self, Commands::new());
        let mut dynamic = DynamicBundle::new();
        dynamic.add(value);
        let mut spawned = Vec::new();
        // Writes in place keep the value, since they set off no hook.
        let touch = |model: &mut Model, wanted: &dyn Fn(&Model, Entity) -> bool| {
            for (entity, value) in model.values.clone() {
                if wanted(model, entity) {
                    model.set(entity, value);
                }
            }
        };
        match value % 25 {
            0 => spawned.push(world.spawn((value,))),
            1 => spawned.push(world.spawn_dynamic(dynamic)),
            2 => spawned.extend(world.spawn_batch([(value, 'b'); 2])),
            3 | 4 => {
                world.spawner().spawn(&mut Commands::new(), (value,));
                spawned.push(world.spawner().spawn(&mut commands, (value,)));
            }
            5 | 6 => {
                commands.despawn(entity);
                model.despawn(entity);
            }
            7 => {
                _ = world.add(entity, value);
                model.set(entity, value);
            }
            8 => {
                commands.add_dynamic(entity, dynamic);
                model.set(entity, value);
            }
            9 => {
                commands.remove::<u32>(entity);
                model.remove(entity);
            }
            10..13 => model
                .tagged
                .extend(world.add(entity, 0_u64).ok().map(|_| entity)),
            13 => assert_eq!(
                world.remove::<u64>(entity).is_some(),
                model.tagged.remove(&entity)
            ),
            14 => {
                _ = world.get_mut::<u32>(entity);
                touch(model, &|_, it| it == entity);
            }
            15 => {
                let (mut tagged, mut plain) =
                    world.split::<((&mut u32, With<u64>), (Mut<u32>, Without<u64>))>();
                tagged.par_for_each(0, drop);
                plain
                    .par_iter()
                    .filter(|it| *it.0 % 3 == 0)
                    .for_each(|mut it| *it.0 += 0);
                touch(model, &|model, it| {
                    model.tagged.contains(&it) || model.values[&it] % 3 == 0
                });
            }
            16..19 => assert_eq!(
                world.link::<ChildOf>(entity, other),
                model.link(0, entity, other)
            ),
            19 => assert_eq!(
                world.link::<Follows>(entity, other),
                model.link(1, entity, other)
            ),
            20 => {
                assert_eq!(world.unlink::<ChildOf>(entity), model.target(0, entity));
                model.links[0].retain(|link| link.0 != entity);
            }
            21 => {
                world.send(value);
                model.unseen.iter_mut().for_each(|it| it.events.push(value));
            }
            22 => {
                world.propagate(combine);
                for (entity, _, &found) in world.read::<(Entity, &u32, &u64)>() {
                    assert_eq!(Some(found), model.propagated(entity));
                }
            }
            23 if value < 25 => {
                let all = Vec::from_iter(world.read::<Entity>());
                world.clear();
                all.iter().for_each(|&it| model.remove(it));
                all.iter().rev().for_each(|&it| model.despawn_alone(it));
            }
            23 => world.shrink_to_fit(),
            _ => _ = Schedule::new().run(world),
        }
        commands.apply(world);
        spawned.iter().for_each(|&it| model.spawn(it, value));
        self.handles.extend(spawned);
        for (reader, period) in [2, 10, 100].into_iter().enumerate() {
            if self.random.below(period) == 0 {
                self.read(reader);
            }
        }
        self.check([entity, other]);
    }

    fn read(&mut self, reader: usize) {
        let expected = std::mem::take(&mut self.model.unseen[reader]);
        let values = &self.model.values;
        let agree = |found: Vec<(Entity, &u32)>, expected: HashSet<Entity>| {
            assert_eq!(found.len(), expected.len());
            assert!(found.iter().all(|it| values[&it.0] == *it.1));
            assert_eq!(HashSet::from_iter(found.iter().map(|it| it.0)), expected);
        };
        self.readers[reader].run(&mut self.world, |mut reads| {
            agree(reads.0.iter().collect(), expected.added);
            agree(reads.1.iter().collect(), expected.changed);
            assert_eq!(Vec::from_iter(reads.2.iter()), expected.removed);
            assert!(reads.3.read().eq(&expected.events));
        });
    }

    fn check(&self, entities: [Entity; 2]) {
        let Self { world, model, .. } = self;
        assert_eq!(*self.mirror.lock().unwrap(), model.values);
        assert_eq!(world.len(), model.live.len());
        let holders = model
            .live
            .values()
            .filter(|it| model.values.contains_key(it));
        assert!(holders.eq(world.entities_with::<u32>()));
        assert!(
            model
                .free
                .iter()
                .all(|&index| world.entity_at(index).is_none())
        );
        for entity in entities {
            assert_eq!(world.index_of(entity), model.index_of(entity));
            assert_eq!(world.target::<ChildOf>(entity), model.target(0, entity));
            assert_eq!(world.target::<Follows>(entity), model.target(1, entity));
            assert!(
                world
                    .sources::<ChildOf>(entity)
                    .eq(model.sources(0, entity))
            );
            assert!(
                world
                    .sources::<Follows>(entity)
                    .eq(model.sources(1, entity))
            );
        }
    }
}

#[test]
fn a_game_world_agrees_with_its_model() {
    for seed in 0..6 {
        println!("seed {seed}");
        let mut trial = Trial::new(seed);
        on_threads(1 + seed as usize % 3, || {
            (0..2000).for_each(|_| trial.step())
        });
    }
}
