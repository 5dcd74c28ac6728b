//! What systems have yet to be shown, and what `flip` and `propagate_changed` have yet to do.
//!
//! All of that is decided by comparing a value's stamp with a *mark*: the tick of a system's last run, of a flip or of
//! a propagation. Only their order matters. So a save numbers the marks from 0, and has a stamp as its *rank*: one more
//! than the number of the last earlier mark that it is ever compared with, or 0. Most rows then have the same ranks, and
//! equal worlds save alike however many ticks a mispredicted frame has taken.
//!
//! A loaded world gets ticks in that order, all before [`FIRST`]. So a value whose stamps were not saved is new to all.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::readers::{self, SavedReader};
use super::{Listed, Schema};
use crate::component::is_next;
use crate::cursors::{NamedReader, Subject};
use crate::entity::TableId;
use crate::storage::{ComponentId, FIRST, Tick};
use crate::{Entity, World};

type Name = Box<str>;
type Outcome = Result<(), &'static str>;

/// A load passes over the names that its schema lacks.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Changes {
    systems: Vec<System>,
    components: BTreeMap<Name, Stamps>,
    /// The rank of each one's last change.
    resources: BTreeMap<Name, u32>,
    removals: BTreeMap<Name, Removals>,
    propagations: Vec<Propagation>,
}

/// One that can ask for the changes of those types.
#[derive(Serialize, Deserialize)]
struct System {
    reader: SavedReader,
    components: Vec<Name>,
    resources: Vec<Name>,
}

#[derive(Serialize, Deserialize)]
struct Stamps {
    /// The mark of the last flip of a `Next<T>`.
    flip: Option<u32>,
    /// Each run of values that are alike, through all tables: its length, and their [`Ranks`].
    runs: Vec<(u32, Ranks)>,
}

/// Of a value's arrival, and of its last write. Then whether it is due at the next flip.
type Ranks = (u32, u32, bool);

#[derive(Serialize, Deserialize)]
struct Removals {
    entities: Vec<Entity>,
    readers: Vec<SavedReader>,
}

#[derive(Serialize, Deserialize)]
struct Propagation {
    input: Name,
    output: Name,
    mark: u32,
    /// The indices of the entities to start from, besides those whose input has changed.
    stale: Vec<u32>,
}

// Each rank leaves room for two stamps between two marks.
fn tick_of_mark(mark: u32) -> Tick {
    3 * Tick::from(mark) + 3
}

fn tick_of_rank(rank: u32) -> Tick {
    3 * Tick::from(rank) + 1
}

const _: () = assert!(3 * u32::MAX as Tick + 3 < FIRST);

/// The marks of a world, each with a type whose stamps it is compared with.
struct Marks {
    uses: Vec<(Tick, Subject)>,
    /// Each once, in rising order.
    ticks: Vec<Tick>,
}

impl Marks {
    fn new(mut uses: Vec<(Tick, Subject)>) -> Self {
        uses.sort_unstable_by_key(|it| it.0);
        let mut ticks = Vec::from_iter(uses.iter().map(|it| it.0));
        ticks.dedup();
        Self { uses, ticks }
    }

    fn number(&self, mark: Tick) -> u32 {
        self.ticks.partition_point(|&it| it < mark) as u32
    }

    /// The function that ranks the stamps of `subject`, if any mark is compared with them.
    fn ranking(&self, subject: Subject) -> Option<impl Fn(Tick) -> u32> {
        let own = self.uses.iter().filter(|it| it.1 == subject);
        let own = Vec::from_iter(own.map(|it| (it.0, self.number(it.0))));
        (!own.is_empty()).then_some(move |stamp| {
            let earlier = &own[..own.partition_point(|it| it.0 < stamp)];
            earlier.last().map_or(0, |it| it.1 + 1)
        })
    }
}

impl Changes {
    /// `None` if there is nothing to save. `tables` are in the order of the save, whose indices are below `bound`.
    pub(super) fn of(
        schema: &Schema,
        world: &World,
        tables: &[TableId],
        bound: usize,
    ) -> Option<Self> {
        let types = world.store.tables().components().all();
        let type_of = |id: ComponentId| types[id.0].component.id;
        let name_of = |subject| match subject {
            Subject::Component(id) => schema.components.name_of(id),
            Subject::Resource(id) => schema.resources.name_of(id),
        };
        let component_name = |id| name_of(Subject::Component(type_of(id)));

        let mut systems = world.change_cursors.saved();
        systems.retain_mut(|system| {
            system.subjects.retain(|&it| name_of(it).is_some());
            !system.subjects.is_empty()
        });
        let propagations = world.relations.propagations.iter().filter_map(|it| {
            let names = (component_name(it.types[0])?, component_name(it.types[1])?);
            (it.last_run > 0).then_some((names, it))
        });
        let mut propagations = Vec::from_iter(propagations);
        propagations.sort_unstable_by_key(|it| it.0);
        let listed = (0..types.len()).map(ComponentId);
        let listed = Vec::from_iter(listed.filter_map(|id| Some((component_name(id)?, id))));

        let mut uses = Vec::new();
        for system in &systems {
            uses.extend((system.subjects.iter()).filter_map(|&it| Some((system.position?, it))));
        }
        let inputs = propagations.iter().map(|it| (it.1.last_run, it.1.types[0]));
        let flips = listed.iter().map(|it| (world.store.last_flip(it.1), it.1));
        let others = inputs.chain(flips).filter(|it| it.0 > 0);
        uses.extend(others.map(|(mark, id)| (mark, Subject::Component(type_of(id)))));
        let marks = Marks::new(uses);

        let mut changes = Self::default();
        let readers = readers::save(&systems, |mark| marks.number(mark) as usize);
        for (reader, system) in readers.into_iter().zip(&systems) {
            let names = |is_kind: fn(&&Subject) -> bool| {
                let subjects = system.subjects.iter().filter(is_kind);
                let mut names =
                    Vec::from_iter(subjects.filter_map(|&it| name_of(it)).map(Name::from));
                names.sort_unstable();
                names
            };
            changes.systems.push(System {
                reader,
                components: names(|it| matches!(it, Subject::Component(_))),
                resources: names(|it| matches!(it, Subject::Resource(_))),
            });
        }
        for (name, id) in listed {
            let (stamps, removals) = (
                Stamps::of(world, id, tables, &marks),
                Removals::of(world, id),
            );
            changes
                .components
                .extend(stamps.map(|it| (name.into(), it)));
            changes
                .removals
                .extend(removals.map(|it| (name.into(), it)));
        }
        for (name, codec) in &schema.resources.by_name {
            if let Some(rank) = marks.ranking(Subject::Resource(codec.id))
                && let Some(stamp) = (codec.stamp)(world)
            {
                changes.resources.insert((**name).into(), rank(stamp));
            }
        }
        for ((input, output), propagation) in propagations {
            // The rest are dead, and whoever gets one of them is marked anew.
            let stale = propagation.stale.iter().take_while(|&it| it < bound);
            changes.propagations.push(Propagation {
                input: input.into(),
                output: output.into(),
                mark: marks.number(propagation.last_run),
                stale: stale.map(|it| it as u32).collect(),
            });
        }
        let is_empty = changes.systems.is_empty()
            && changes.components.is_empty()
            && changes.removals.is_empty()
            && changes.propagations.is_empty();
        (!is_empty).then_some(changes)
    }

    /// `rows` says where each table of the save is in `world`, which has just been put together.
    pub(super) fn load(self, schema: &Schema, world: &mut World, rows: &[Rows]) -> Outcome {
        let register = |world: &mut World, name: &str| {
            let codec = schema.components.by_name.get(name)?;
            Some(world.store.register_loaded(codec.component))
        };
        let systems = self.systems.into_iter().zip(0..);
        let systems = systems.map(|(system, order)| system.load(order, schema));
        world.change_cursors.await_readers(systems.collect());
        for (name, stamps) in self.components {
            register(world, &name).map_or(Ok(()), |id| stamps.load(world, id, rows))?;
        }
        for (name, rank) in self.resources {
            if let Some(codec) = schema.resources.by_name.get(&*name) {
                (codec.set_stamp)(world, tick_of_rank(rank));
            }
        }
        for (name, removals) in self.removals {
            register(world, &name).map_or(Ok(()), |id| removals.load(world, id))?;
        }
        for saved in self.propagations {
            if let (Some(input), Some(output)) = (
                register(world, &saved.input),
                register(world, &saved.output),
            ) {
                saved.load(world, [input, output])?;
            }
        }
        Ok(())
    }
}

/// Some rows of a table.
pub(super) type Rows = (TableId, Range<usize>);

impl System {
    fn load(self, order: u64, schema: &Schema) -> NamedReader {
        fn ids<C>(
            names: &[Name],
            listed: &Listed<C>,
            id: fn(&C) -> TypeId,
        ) -> impl Iterator<Item = TypeId> {
            (names.iter()).filter_map(move |name| listed.by_name.get(&**name).map(id))
        }
        let components = ids(&self.components, &schema.components, |it| it.component.id);
        let resources = ids(&self.resources, &schema.resources, |it| it.id);
        let subjects = (components.map(Subject::Component)).chain(resources.map(Subject::Resource));
        let position = self.reader.at.map(tick_of_mark);
        NamedReader {
            subjects: subjects.collect(),
            ..self.reader.load(order, position)
        }
    }
}

impl Stamps {
    fn of(world: &World, id: ComponentId, tables: &[TableId], marks: &Marks) -> Option<Self> {
        let (store, last_flip) = (&world.store, world.store.last_flip(id));
        let component = store.tables().components().all()[id.0].component;
        let (ranking, flips) = (
            marks.ranking(Subject::Component(component.id)),
            is_next(component.name),
        );
        if ranking.is_none() && !flips {
            return None;
        }
        let rank = |stamp| ranking.as_ref().map_or(0, |rank| rank(stamp));
        let mut runs = Vec::<(u32, Ranks)>::new();
        for &table in tables {
            store.each_stamp(table, id, |added, written| {
                let is_due = flips && written > added.max(last_flip);
                let ranks = (rank(added), rank(written), is_due);
                match runs.last_mut() {
                    Some(run) if run.1 == ranks => run.0 += 1,
                    _ => runs.push((1, ranks)),
                }
            });
        }
        let flip = (last_flip > 0).then(|| marks.number(last_flip));
        (flip.is_some() || !runs.is_empty()).then_some(Self { flip, runs })
    }

    fn load(self, world: &mut World, id: ComponentId, tables: &[Rows]) -> Outcome {
        let store = &mut world.store;
        store.track_loaded(id, self.flip.map(tick_of_mark));
        let (mut runs, mut left, mut ticks) = (self.runs.into_iter(), 0, (FIRST, FIRST));
        for (table, rows) in tables {
            let Some(stamps) = store.stamps(*table, id) else {
                continue;
            };
            let mut row = rows.start;
            while row < rows.end {
                if left == 0 {
                    let (len, (added, written, is_due)) =
                        runs.next().ok_or("a value has no stamps")?;
                    left = len as usize;
                    ticks = (
                        tick_of_rank(added),
                        tick_of_rank(written.max(added)) + Tick::from(is_due),
                    );
                }
                let count = left.min(rows.end - row);
                stamps.load(row..row + count, ticks.0, ticks.1);
                (row, left) = (row + count, left - count);
            }
        }
        match left == 0 && runs.len() == 0 {
            true => Ok(()),
            false => Err("there are more stamps than values"),
        }
    }
}

impl Removals {
    fn of(world: &World, id: ComponentId) -> Option<Self> {
        let removals = world.removals.0.get(id.0)?;
        let readers = Some(removals.cursors.saved()).filter(|it| !it.is_empty())?;
        let unread = |position| removals.log.since(position).flatten();
        let slowest = readers.iter().filter_map(|it| it.position).min();
        Some(Self {
            entities: slowest.into_iter().flat_map(unread).copied().collect(),
            readers: readers::save(&readers, |position| unread(position).count()),
        })
    }

    fn load(self, world: &mut World, id: ComponentId) -> Outcome {
        world.observers.report(id);
        let (len, removals) = (self.entities.len(), world.removals.open(id));
        (removals.log.items).extend(self.entities.into_iter().map(Some));
        removals.find_latest(world.store.locator());
        readers::load_for_log(self.readers, len, &mut removals.cursors)
    }
}

impl Propagation {
    fn load(self, world: &mut World, types: [ComponentId; 2]) -> Outcome {
        let bound = world.store.records().index_bound();
        if self.stale.iter().any(|&it| it as usize >= bound) {
            return Err("a propagation names an entity that is not in the save");
        }
        world.store.track_loaded(types[0], None);
        let place = world.open_propagation(types);
        let propagation = &mut world.relations.propagations[place];
        propagation.last_run = tick_of_mark(self.mark);
        (self.stale.iter()).for_each(|&it| propagation.stale.insert(it as usize));
        Ok(())
    }
}
