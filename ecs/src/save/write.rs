//! Writes a world.

use std::collections::HashMap;

use serde::ser::{Error, SerializeStruct};
use serde::{Serialize, Serializer};

use super::Schema;
use super::layout::{FORMAT, Field, Tally};
use super::values::{Count, Outgoing, Writing};
use crate::World;
use crate::entity::{FreeIndices, TableId, while_saving};

pub(super) struct Saving<'a> {
    schema: &'a Schema,
    world: &'a World,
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

fn list<'a, T: Serialize>(name: &'a str, values: &'a [T]) -> Writing<'a> {
    Writing {
        name,
        slices: vec![Box::new(values)],
        count: Count::Many,
    }
}

impl<'a> Saving<'a> {
    pub(super) fn new(schema: &'a Schema, world: &'a World) -> Self {
        Self { schema, world }
    }

    /// The empty ones too, since they have their place in the order of iteration.
    fn tables(&self) -> Vec<SavedTable<'a>> {
        let (mut saved, mut places) = (Vec::new(), HashMap::new());
        let Self { schema, world } = *self;
        for (table, id) in world.store.tables().all().iter().zip((0..).map(TableId)) {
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
            indices.extend(tables[id.index()].entities().iter().map(index_of));
        }
        indices
    }

    fn columns(&self, table: &SavedTable<'a>) -> Named<'a> {
        let column = |&name: &&'a str| {
            let outgoing = self.schema.components.by_name[name].outgoing;
            let slices = table
                .parts
                .iter()
                .map(|&id| outgoing(&self.world.store, id));
            Writing {
                name,
                slices: slices.collect(),
                count: Count::Many,
            }
        };
        Named(table.names.iter().map(column).collect())
    }

    fn resources(&self) -> Named<'a> {
        let resources = self.schema.resources.by_name.iter();
        let present = resources.filter_map(|(name, codec)| {
            let value: Box<dyn Outgoing> = (codec.outgoing)(self.world)?;
            Some(Writing {
                name,
                slices: vec![value],
                count: Count::One,
            })
        });
        Named(present.collect())
    }
}

impl Serialize for Saving<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { schema, world } = *self;
        schema.check(world).map_err(S::Error::custom)?;
        let mut free = FreeIndices::default();
        world.store.records().copy_free_indices(&mut free);
        let tables = self.tables();
        let indices = Vec::from_iter(tables.iter().map(|table| self.indices(table)));
        let indices = Vec::from_iter(indices.iter().map(|it| list("indices", it)));
        let links = Vec::from_iter(world.relations.in_use().filter_map(|relation| {
            let name = schema.relations.name_of(relation.id)?;
            Some((name, Vec::from_iter(relation.links())))
        }));
        let links = Vec::from_iter(links.iter().map(|(name, it)| Named(vec![list(name, it)])));
        let tables = Vec::from_iter(tables.iter().map(|table| self.columns(table)));
        let (resources, mut tally) = (self.resources(), Tally::default());
        let all = links.iter().chain([&resources]).chain(&tables);
        all.flat_map(|it| &it.0).for_each(|it| tally.add(it.name));

        while_saving(world.store.records(), || {
            let is_readable = serializer.is_human_readable();
            let mut save = serializer.serialize_struct("World", Field::count(is_readable))?;
            save.serialize_field(Field::Format.name(), &FORMAT)?;
            save.serialize_field(Field::Free.name(), &list("free", &free.list))?;
            save.serialize_field(Field::Indices.name(), &indices)?;
            save.serialize_field(Field::Links.name(), &links)?;
            save.serialize_field(Field::Resources.name(), &resources)?;
            save.serialize_field(Field::Tables.name(), &tables)?;
            if !is_readable {
                save.serialize_field(Field::Tally.name(), &tally.to_bytes())?;
            }
            save.end()
        })
    }
}
