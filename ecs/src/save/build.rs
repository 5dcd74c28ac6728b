//! Makes a new world of a save that has been read, or adds its entities to a running one.

use std::collections::{BTreeMap, HashMap};

use super::Schema;
use super::changes::{Changes, Rows};
use super::error::{LoadError, bad_index, damaged_in};
use super::incoming::Incoming;
use super::sections::{CHANGES, OWNERS, SPARSE, Sections, SparseCodec, section_name};
use crate::bit_set::BitSet;
use crate::entity::TableId;
use crate::relations::Link;
use crate::storage::{Assembly, LooseTable, Newcomers};
use crate::{DynamicBundle, Entity, World};

/// Values by their names in the schema.
pub(super) type Named<'s> = BTreeMap<&'s str, Box<dyn Incoming>>;

/// A whole save, in which each column has a value for each row. Its indices are yet to be checked.
pub(super) struct Contents<'s> {
    pub(super) schema: &'s Schema,
    pub(super) format: u32,
    /// The indices of each one's entities, and its columns.
    pub(super) tables: Vec<(Vec<u32>, Named<'s>)>,
    pub(super) links: Vec<(&'s str, Vec<Link>)>,
    pub(super) resources: Named<'s>,
    pub(super) sections: Sections<'s>,
}

/// The values of a sparse component.
struct SparseValues {
    codec: SparseCodec,
    owners: Vec<u32>,
    values: Box<dyn Incoming>,
}

impl SparseValues {
    fn insert(self, world: &mut World, entity_at: impl Fn(&World, u32) -> Entity) {
        let owners = Vec::from_iter(self.owners.iter().map(|&it| entity_at(world, it)));
        (self.codec.insert)(self.values, &owners, world);
    }
}

impl Contents<'_> {
    pub(super) fn into_world(mut self, assembly: Assembly) -> Result<World, LoadError> {
        let (schema, (tables, rows)) = (self.schema, self.take_tables());
        let mut world = self.linked_world(assembly, tables)?;
        for sparse in self.take_sparse(&world)? {
            sparse.insert(&mut world, |world, it| {
                world.entity_at(it).expect("it has been checked")
            });
        }
        for (name, value) in self.resources {
            (schema.resources.by_name[name].add_to)(value, &mut world);
        }
        for (name, codec) in &schema.events.by_name {
            (codec.load)(&mut self.sections, name, &mut world)
                .map_err(|it| damaged_in(name, it))?;
        }
        let mut changes = self.sections.take::<Changes>(CHANGES);
        if changes.len() > 1 {
            return Err(damaged_in(CHANGES, "there is more than one value"));
        } else if let Some(changes) = changes.pop() {
            (changes.load(schema, &mut world, &rows)).map_err(|it| damaged_in(CHANGES, it))?;
        } else if self.format == 1 {
            // It does not say which values are due at the next flip, and its release flipped all.
            world.store.note_all_written();
        }
        Ok(world)
    }

    /// Returns the new entities, by their indices in the save. `world` changes only once nothing can fail.
    pub(super) fn add_to(
        mut self,
        world: &mut World,
        assembly: Assembly,
        mut newcomers: Newcomers,
    ) -> Result<Vec<Entity>, LoadError> {
        // A world of the entities without their values tells whether the indices and links are sound.
        let indices = self.tables.iter().flat_map(|it| &it.0).copied().collect();
        let columns = Vec::new();
        let trial = self.linked_world(assembly, vec![LooseTable { indices, columns }])?;
        let sparse = self.take_sparse(&trial)?;

        let mut entities = vec![Entity::PLACEHOLDER; trial.store.records().index_bound()];
        let mut spawned = Vec::with_capacity(trial.len());
        for (indices, named) in self.tables {
            let mut bundles = Vec::from_iter(indices.iter().map(|_| DynamicBundle::new()));
            for (name, values) in named {
                (self.schema.components.by_name[name].into_bundles)(values, &mut bundles);
            }
            for (index, bundle) in indices.into_iter().zip(bundles) {
                entities[index as usize] = newcomers.spawn(index, bundle, &mut world.store);
                spawned.push(entities[index as usize]);
            }
        }
        (sparse.into_iter()).for_each(|it| it.insert(world, |_, index| entities[index as usize]));
        let mut links = Vec::new();
        for (name, saved) in self.links.iter().filter(|it| !it.1.is_empty()) {
            let relation = (self.schema.relations.by_name[*name].register)(world);
            links.extend(
                saved
                    .iter()
                    .map(|it| (relation, [it.0, it.1].map(|it| entities[it as usize]))),
            );
        }
        world.after_spawn_linked(&spawned, &links);
        entities.retain(|&it| it != Entity::PLACEHOLDER);
        Ok(entities)
    }

    /// Tables that differed only in skipped types become one, and that without types is the first. Also returns where
    /// the rows of each saved table have gone.
    fn take_tables(&mut self) -> (Vec<LooseTable>, Vec<Rows>) {
        let mut places = HashMap::from([(Vec::new(), 0)]);
        let (mut tables, mut rows) = (vec![LooseTable::default()], Vec::new());
        for (indices, named) in self.tables.drain(..) {
            let names = Vec::from_iter(named.keys().copied());
            let place = *places.entry(names).or_insert(tables.len());
            let first = tables.get(place).map_or(0, |it| it.indices.len());
            rows.push((TableId(place as u32), first..first + indices.len()));
            let columns = (named.into_iter())
                .map(|(name, values)| (self.schema.components.by_name[name].into_column)(values));
            let columns = columns.collect();
            match tables.get_mut(place) {
                Some(table) => table.append(LooseTable { indices, columns }),
                None => tables.push(LooseTable { indices, columns }),
            }
        }
        (tables, rows)
    }

    /// A world of those tables, and the save's links.
    fn linked_world(
        &self,
        assembly: Assembly,
        tables: Vec<LooseTable>,
    ) -> Result<World, LoadError> {
        let mut world = World::new();
        world.store = assembly.finish(tables).map_err(bad_index)?;
        for (name, links) in &self.links {
            let load = self.schema.relations.by_name[*name].load;
            load(&mut world.relations, links, world.store.records())
                .map_err(|cause| damaged_in(name, cause))?;
        }
        Ok(world)
    }

    /// The sparse components that have values. The owners of each must be alive in `world`, and differ.
    fn take_sparse(&mut self, world: &World) -> Result<Vec<SparseValues>, LoadError> {
        let mut all = Vec::new();
        for (name, &codec) in &self.schema.sparse.by_name {
            let owners = self.sections.take::<u32>(&section_name(OWNERS, name));
            let values = self.sections.0.remove(&*section_name(SPARSE, name));
            let mut seen = BitSet::new();
            for &index in &owners {
                if world.entity_at(index).is_none() || seen.contains(index as usize) {
                    return Err(damaged_in(
                        name,
                        "an owner is not in the save, or is repeated",
                    ));
                }
                seen.insert(index as usize);
            }
            if owners.len() != values.as_ref().map_or(0, |it| it.len()) {
                return Err(damaged_in(name, "there are not as many values as owners"));
            }
            all.extend(values.map(|values| SparseValues {
                codec,
                owners,
                values,
            }));
        }
        Ok(all)
    }
}
