//! Writes a world, or a prefab.

use std::collections::{BTreeMap, HashMap};

use serde::ser::{Error, SerializeStruct};
use serde::{Serialize, Serializer};

use super::Schema;
use super::changes::Changes;
use super::layout::{Count, FORMAT, Field, Tally};
use super::outgoing::{Outgoing, Picked, Writing};
use super::prefab::Prefab;
use super::sections::{CHANGES, EVENTS, OWNERS, READERS, SPARSE, section_name};
use crate::entity::{FreeIndices, TableId, while_saving};
use crate::{Entity, World};

pub(super) struct Saving<'a> {
    pub(super) schema: &'a Schema,
    pub(super) world: &'a World,
    /// Those of a prefab, or `None` for the whole world.
    pub(super) roots: Option<Vec<Entity>>,
}

/// A save to a format whose kind is known.
struct Writer<'a> {
    schema: &'a Schema,
    world: &'a World,
    prefab: Option<&'a Prefab<'a>>,
    is_binary: bool,
}

/// Tables that differ only in types that are left out, and so are saved as one.
struct SavedTable<'a> {
    /// Of its columns, sorted.
    names: Vec<&'a str>,
    parts: Vec<TableId>,
}

/// A map from names to their values.
struct Named<'a>(Vec<Writing<'a>>);

impl Serialize for Named<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|values| (values.name, values)))
    }
}

impl<'a> Writer<'a> {
    fn writing<'v>(
        &self,
        name: &'v str,
        count: Count,
        slices: Vec<Box<dyn Outgoing + 'v>>,
    ) -> Writing<'v> {
        Writing {
            name,
            slices,
            count,
            is_binary: self.is_binary,
        }
    }

    fn list<'v>(&self, name: &'v str, values: impl Outgoing + 'v) -> Writing<'v> {
        self.writing(name, Count::Many, vec![Box::new(values)])
    }

    /// Of a whole world the empty ones too, since they have their place in the order of iteration.
    fn tables(&self) -> Vec<SavedTable<'a>> {
        let (mut saved, mut places) = (Vec::new(), HashMap::new());
        let Self { schema, world, .. } = *self;
        for (table, id) in world.store.tables().all().iter().zip((0..).map(TableId)) {
            if self.prefab.is_some_and(|it| !it.rows.contains_key(&id)) {
                continue;
            }
            let names = table.component_types().filter_map(|it| {
                let name = schema.components.name_of(it.id);
                (name.is_some() || !schema.left_out.contains(&it.id)).then_some(name)
            });
            // Only an empty table can have a type that the schema knows nothing of.
            let Some(mut names) = names.collect::<Option<Vec<_>>>() else {
                continue;
            };
            names.sort_unstable();
            let place = *places.entry(names.clone()).or_insert(saved.len());
            if place == saved.len() {
                let parts = Vec::new();
                saved.push(SavedTable { names, parts });
            }
            saved[place].parts.push(id);
        }
        saved
    }

    fn indices(&self, table: &SavedTable<'_>) -> Vec<u32> {
        let (tables, locator) = (self.world.store.tables().all(), self.world.store.locator());
        let index_of = |&entity| locator.index_of(entity).expect("a row lists the living");
        let mut indices = Vec::new();
        for id in &table.parts {
            let entities = tables[id.index()].entities();
            match self.prefab {
                None => indices.extend(entities.iter().map(index_of)),
                Some(Prefab { subset, rows, .. }) => {
                    indices.extend(
                        (rows[id].iter()).filter_map(|&it| subset.number_of(entities[it as usize])),
                    );
                }
            }
        }
        indices
    }

    fn columns(&self, table: &SavedTable<'a>) -> Named<'a> {
        let column = |&name: &&'a str| {
            let outgoing = self.schema.components.by_name[name].outgoing;
            let slices = table.parts.iter().map(|id| {
                let all = outgoing(&self.world.store, *id);
                match self.prefab.map(|it| it.rows[id].clone()) {
                    None => all,
                    Some(places) => Box::new(Picked { all, places }),
                }
            });
            self.writing(name, Count::Many, slices.collect())
        };
        Named(table.names.iter().map(column).collect())
    }

    fn links(&self) -> Vec<Named<'a>> {
        Vec::from_iter(self.world.relations.in_use().filter_map(|relation| {
            let name = self.schema.relations.name_of(relation.id)?;
            let links = match self.prefab {
                None => Vec::from_iter(relation.links()),
                Some(prefab) => {
                    Some(Vec::from_iter(prefab.links(relation))).filter(|it| !it.is_empty())?
                }
            };
            Some(Named(vec![self.list(name, links)]))
        }))
    }

    fn resources(&self) -> Named<'a> {
        let resources = (self.schema.resources.by_name.iter()).filter(|_| self.prefab.is_none());
        let present = resources.filter_map(|(name, codec)| {
            Some(self.writing(name, Count::One, vec![(codec.outgoing)(self.world)?]))
        });
        Named(present.collect())
    }

    fn sections(&self, tables: &[SavedTable<'_>], bound: usize) -> Named<'a> {
        let Self { schema, world, .. } = *self;
        let parts = Vec::from_iter(tables.iter().flat_map(|it| &it.parts).copied());
        let is_whole = self.prefab.is_none();
        let changes = is_whole.then(|| Changes::of(schema, world, &parts, bound));
        let mut sections = vec![self.list(CHANGES, Vec::from_iter(changes.flatten()))];
        let mut add = |kind, name: &str, slices| {
            let section = schema.sections.get_key_value(&*section_name(kind, name));
            sections.push(self.writing(section.expect("it is listed").0, Count::Many, slices));
        };
        for (name, codec) in schema.events.by_name.iter().filter(|_| is_whole) {
            if let Some((events, readers)) = (codec.outgoing)(world) {
                add(EVENTS, name, events);
                add(READERS, name, vec![Box::new(readers)]);
            }
        }
        for (name, codec) in &schema.sparse.by_name {
            let Some((owners, all)) = (codec.outgoing)(world) else {
                continue;
            };
            let (owners, values): (Vec<u32>, Box<dyn Outgoing>) = match self.prefab {
                None => (owners.iter().map(|it| it.1).collect(), all),
                Some(prefab) => {
                    let places = prefab.indices().map(|it| (codec.place)(world, it));
                    let found = places.zip(0_u32..).filter(|it| it.0 < owners.len());
                    let in_order = BTreeMap::from_iter(found);
                    let (owners, places) = in_order.iter().map(|it| (*it.1, *it.0 as u32)).unzip();
                    (owners, Box::new(Picked { all, places }))
                }
            };
            add(OWNERS, name, vec![Box::new(owners)]);
            add(SPARSE, name, vec![values]);
        }
        sections.retain(|it| it.len() > 0);
        sections.sort_unstable_by_key(|it| it.name);
        Named(sections)
    }
}

/// The indices that are neither live nor on the free list, up to the highest that is.
fn gaps(live: &[Vec<u32>], free: &[u32]) -> Vec<u32> {
    let known = || live.iter().flatten().chain(free);
    let bound = known().max().map_or(0, |&highest| highest as usize + 1);
    let mut is_known = vec![false; bound];
    known().for_each(|&index| is_known[index as usize] = true);
    (0..)
        .zip(is_known)
        .filter(|it| !it.1)
        .map(|it| it.0)
        .collect()
}

impl Serialize for Saving<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { schema, world, .. } = *self;
        let is_dead =
            || S::Error::custom("an entity that is to be saved is not alive in this world");
        let prefab = (self.roots.as_ref()).map(|it| Prefab::new(world, it).ok_or_else(is_dead));
        let prefab = prefab.transpose()?;
        let prefab = prefab.as_ref();
        (prefab.map_or_else(|| schema.check(world), |it| it.check(schema)))
            .map_err(S::Error::custom)?;
        // Asked once, and saved. Inside a tagged enum or a flattened field, serde's own layers may give
        // other answers further in, and again when the save is loaded.
        let is_binary = !serializer.is_human_readable();
        let writer = Writer {
            schema,
            world,
            prefab,
            is_binary,
        };
        let mut free = FreeIndices::default();
        if prefab.is_none() {
            world.store.records().copy_free_indices(&mut free);
        }
        let tables = writer.tables();
        let indices = Vec::from_iter(tables.iter().map(|table| writer.indices(table)));
        let are_all_listed = world.len() + free.list.len() == world.store.records().index_bound();
        let gaps = if are_all_listed {
            Vec::new()
        } else {
            gaps(&indices, &free.list)
        };
        let bound = world.len() + free.list.len() + gaps.len();
        let gaps = writer.list("gaps", gaps);
        let indices = Vec::from_iter(indices.into_iter().map(|it| writer.list("indices", it)));
        let links = writer.links();
        let (resources, sections) = (writer.resources(), writer.sections(&tables, bound));
        let tables = Vec::from_iter(tables.iter().map(|table| writer.columns(table)));
        let mut tally = Tally::default();
        let all = links.iter().chain([&resources, &sections]).chain(&tables);
        all.flat_map(|it| &it.0).for_each(|it| tally.add(it.name));

        while_saving(world.store.records(), prefab.map(|it| &it.subset), || {
            let fields = Field::ALL.iter().filter(|it| it.is_in(FORMAT, is_binary));
            let mut save = serializer.serialize_struct("World", fields.count())?;
            save.serialize_field(Field::Format.name(), &FORMAT)?;
            save.serialize_field(Field::IsBinary.name(), &is_binary)?;
            save.serialize_field(Field::Free.name(), &writer.list("free", &free.list[..]))?;
            save.serialize_field(Field::Gaps.name(), &gaps)?;
            save.serialize_field(Field::Indices.name(), &indices)?;
            save.serialize_field(Field::Links.name(), &links)?;
            save.serialize_field(Field::Resources.name(), &resources)?;
            save.serialize_field(Field::Sections.name(), &sections)?;
            save.serialize_field(Field::Tables.name(), &tables)?;
            if is_binary {
                save.serialize_field(Field::Tally.name(), &tally.to_bytes())?;
            }
            save.end()
        })
    }
}
