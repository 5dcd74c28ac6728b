//! Random operations on a world and on a plain model of it, which must agree on every value, on
//! the number of live values, and on the order of iteration.

use std::collections::{HashMap, HashSet};

use ecs::{Commands, Entity, Next, NoSuchEntity, World};

use crate::awkward::*;
use crate::support::Random;

/// An entity's value for each kind.
type Values = [Option<u8>; KINDS];
/// Which kinds an entity has.
type Shape = [bool; KINDS];

#[derive(Default)]
struct Model {
    values: HashMap<Entity, Values>,
    tables: Vec<(Shape, Vec<Entity>)>,
}

impl Model {
    fn table(&mut self, values: Values) -> &mut Vec<Entity> {
        let shape = values.map(|value| value.is_some());
        let index = self
            .tables
            .iter()
            .position(|table| table.0 == shape)
            .unwrap_or_else(|| {
                self.tables.push((shape, Vec::new()));
                self.tables.len() - 1
            });
        &mut self.tables[index].1
    }

    fn spawn(&mut self, entity: Entity, values: Values) {
        assert!(self.values.insert(entity, values).is_none());
        self.table(values).push(entity);
    }

    fn despawn(&mut self, entity: Entity) -> Result<(), NoSuchEntity> {
        let values = self.values.remove(&entity).ok_or(NoSuchEntity)?;
        let table = self.table(values);
        table.swap_remove(table.iter().position(|&other| other == entity).unwrap());
        Ok(())
    }

    /// Sets some kinds of a live entity.
    fn set(
        &mut self,
        entity: Entity,
        kinds: &[usize],
        value: Option<u8>,
    ) -> Result<(), NoSuchEntity> {
        let old = *self.values.get(&entity).ok_or(NoSuchEntity)?;
        let mut new = old;
        kinds.iter().for_each(|&kind| new[kind] = value);
        if kinds
            .iter()
            .all(|&kind| old[kind].is_some() == value.is_some())
        {
            self.values.insert(entity, new);
        } else {
            self.despawn(entity)?;
            self.spawn(entity, new);
        }
        Ok(())
    }

    fn get<T: Awkward>(&self, entity: Entity) -> Option<u8> {
        self.values.get(&entity)?[T::KIND]
    }
}

struct Trial {
    world: World,
    model: Model,
    /// Every handle there has been, dead or alive.
    handles: Vec<Entity>,
    random: Random,
}

fn agree<T: Awkward>(found: Option<&T>, expected: Option<u8>) {
    assert_eq!(found.is_some(), expected.is_some());
    if let Some((found, expected)) = found.zip(expected) {
        found.check(expected);
    }
}

impl Trial {
    fn spawned(&mut self, entity: Entity, kinds: &[usize], value: u8) {
        assert!(!self.handles.contains(&entity), "a handle was repeated");
        self.handles.push(entity);
        self.model.spawn(
            entity,
            std::array::from_fn(|kind| kinds.contains(&kind).then_some(value)),
        );
    }

    /// One random operation with the types `A` and `B`.
    fn step<A: Awkward, B: Awkward>(&mut self) {
        let recent = self.random.below(self.handles.len().min(40));
        let entity = self.handles[self.handles.len() - 1 - recent];
        let value = self.random.below(256) as u8;
        let (both, pair) = ([A::KIND, B::KIND], || (A::new(value), B::new(value)));
        let Self { world, model, .. } = self;
        match self.random.below(40) {
            0..3 => {
                let entity = world.spawn(pair());
                self.spawned(entity, &both, value);
            }
            3 => {
                for entity in world
                    .spawn_batch([(); 3].map(|()| (A::new(value),)))
                    .to_vec()
                {
                    self.spawned(entity, &[A::KIND], value);
                }
            }
            4..10 => assert_eq!(world.despawn(entity), model.despawn(entity)),
            10..18 => {
                let (old, replaced) = (model.get::<A>(entity), world.add(entity, A::new(value)));
                let replaced = replaced.map(|replaced| agree(replaced.as_ref(), old));
                assert_eq!(replaced, model.set(entity, &[A::KIND], Some(value)));
            }
            18..22 => {
                assert_eq!(
                    world.add_bundle(entity, pair()),
                    model.set(entity, &both, Some(value))
                );
            }
            22..27 => {
                agree(world.remove::<A>(entity).as_ref(), model.get::<A>(entity));
                _ = model.set(entity, &[A::KIND], None);
            }
            27..31 => {
                let expected = model.get::<A>(entity).zip(model.get::<B>(entity));
                let removed = world.remove_bundle::<(A, B)>(entity);
                agree(
                    removed.as_ref().map(|pair| &pair.0),
                    expected.map(|pair| pair.0),
                );
                agree(
                    removed.as_ref().map(|pair| &pair.1),
                    expected.map(|pair| pair.1),
                );
                if expected.is_some() {
                    model.set(entity, &both, None).unwrap();
                }
            }
            31..34 => {
                let mut commands = Commands::new();
                commands.add_bundle(entity, pair());
                commands.remove::<A>(entity);
                let outcomes = [
                    model.set(entity, &both, Some(value)),
                    model.set(entity, &[A::KIND], None),
                ];
                assert_eq!(
                    commands.apply(world),
                    outcomes.iter().filter(|o| o.is_err()).count()
                );
            }
            34..36 => {
                for (entity, component) in world.query::<(Entity, &mut A)>() {
                    *component = A::new(value);
                    model.set(entity, &[A::KIND], Some(value)).unwrap();
                }
            }
            36..38 => {
                _ = world.query::<&mut Next<Boxed>>().iter();
                world.flip::<Boxed>();
                let kinds = (Boxed::KIND, Next::<Boxed>::KIND);
                let buffered =
                    |values: &&mut Values| values[kinds.0].and(values[kinds.1]).is_some();
                model
                    .values
                    .values_mut()
                    .filter(buffered)
                    .for_each(|v| v.swap(kinds.0, kinds.1));
            }
            38 if value < 16 => {
                world.clear();
                model.values.clear();
                model.tables.iter_mut().for_each(|table| table.1.clear());
            }
            38 => world.shrink_to_fit(),
            _ => {
                world.reserve::<(A, B)>(usize::from(value % 16));
                model.table(std::array::from_fn(|kind| {
                    both.contains(&kind).then_some(0)
                }));
            }
        }
        // Checking only one type, and only sometimes, lets plans and lists fall behind.
        if self.random.below(3) == 0 {
            self.check::<A>();
        }
        self.check_counts();
    }

    fn check<T: Awkward>(&self) {
        let Self { world, model, .. } = self;
        let view = world.read::<(Entity, &T)>();
        for &entity in self.handles.iter().rev().take(60) {
            let expected = model.get::<T>(entity);
            assert_eq!(world.contains(entity), model.values.contains_key(&entity));
            agree(world.get::<T>(entity), expected);
            agree(
                world.entity(entity).and_then(|entity| entity.get_as::<T>()),
                expected,
            );
            agree(view.get(entity).map(|item| item.1), expected);
        }
        let tables = model.tables.iter().filter(|table| table.0[T::KIND]);
        let order: Vec<Entity> = tables.flat_map(|table| table.1.clone()).collect();
        let items = view
            .into_iter()
            .inspect(|&(e, found)| agree(Some(found), model.get::<T>(e)));
        assert_eq!(items.map(|item| item.0).collect::<Vec<_>>(), order);

        let list = world.entities_with::<T>();
        assert_eq!(list.len(), order.len());
        assert_eq!(
            HashSet::<&Entity>::from_iter(list),
            HashSet::from_iter(&order)
        );
    }

    fn check_counts(&self) {
        let mut expected = [0; KINDS];
        for (shape, entities) in &self.model.tables {
            for kind in (0..KINDS).filter(|&kind| shape[kind]) {
                expected[kind.min(Boxed::KIND)] += entities.len() as isize;
            }
        }
        assert_eq!(live(), expected);
        assert_eq!(self.world.len(), self.model.values.len());
    }
}

#[test]
fn a_world_agrees_with_its_model() {
    let steps = [
        Trial::step::<Nothing, Aligned>,
        Trial::step::<AlignedNothing, Boxed>,
        Trial::step::<Aligned, Byte>,
        Trial::step::<Large, AlignedNothing>,
        Trial::step::<Byte, Triple>,
        Trial::step::<Triple, Nothing>,
        Trial::step::<Boxed, Large>,
        Trial::step::<Next<Boxed>, Boxed>,
    ];
    for seed in 0..12 {
        println!("seed {seed}");
        let (world, model) = (World::new(), Model::default());
        let mut trial = Trial {
            world,
            model,
            handles: Vec::new(),
            random: Random(seed),
        };
        let first = trial.world.spawn(());
        trial.spawned(first, &[], 0);
        for _ in 0..1500 {
            steps[trial.random.below(steps.len())](&mut trial);
        }
        drop(trial);
        assert_eq!(live(), [0; KINDS]);
    }
}
