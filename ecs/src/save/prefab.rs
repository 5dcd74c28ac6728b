//! The part of a world that a prefab holds. It is saved as a world of its own, with indices from 0.

use std::any::TypeId;
use std::collections::BTreeMap;

use super::Schema;
use crate::entity::{Subset, TableId};
use crate::relations::{Link, RelationInUse};
use crate::world::Role;
use crate::{ChildOf, Entity, UnlistedTypes, World};

pub(super) struct Prefab<'w> {
    world: &'w World,
    pub(super) subset: Subset,
    /// For each table that has some of its entities, their rows in rising order.
    pub(super) rows: BTreeMap<TableId, Vec<u32>>,
}

impl<'w> Prefab<'w> {
    /// `roots`, and then their descendants level by level. `None` if one of them is dead.
    pub(super) fn new(world: &'w World, roots: &[Entity]) -> Option<Self> {
        let (mut subset, mut rows) = (Subset::default(), BTreeMap::<_, Vec<_>>::new());
        roots.iter().for_each(|&it| subset.add(it));
        let mut next = 0;
        while let Some(&entity) = subset.entities.get(next) {
            let at = world.store.locator().locate(entity)?;
            rows.entry(at.table).or_default().push(at.row);
            world
                .sources::<ChildOf>(entity)
                .for_each(|it| subset.add(it));
            next += 1;
        }
        rows.values_mut().for_each(|it| it.sort_unstable());
        Some(Self {
            world,
            subset,
            rows,
        })
    }

    /// The indices of its entities in the world.
    pub(super) fn indices(&self) -> impl Iterator<Item = u32> {
        (self.subset.entities.iter()).filter_map(|&it| self.world.index_of(it))
    }

    /// Those that have both ends in the prefab.
    pub(super) fn links(&self, relation: RelationInUse<'_>) -> impl Iterator<Item = Link> {
        let number = |index| self.subset.number_of(self.world.entity_at(index)?);
        let links = self.indices().flat_map(move |it| relation.links_to(it));
        links.filter_map(move |(source, target)| Some((number(source)?, number(target)?)))
    }

    /// As [`Schema::check`], for the types that its entities have.
    pub(super) fn check(&self, schema: &Schema) -> Result<(), UnlistedTypes> {
        schema.check_where(self.world, |role, id| self.uses(role, id))
    }

    fn uses(&self, role: Role, id: TypeId) -> bool {
        let world = self.world;
        match role {
            Role::Component => {
                (self.rows.keys()).any(|it| world.store.tables().all()[it.index()].has(id))
            }
            Role::Relation => {
                (world.relations.in_use()).any(|it| it.id == id && self.links(it).next().is_some())
            }
            Role::Sparse => (world.sparse.all.iter())
                .any(|set| set.value_type().0 == id && self.indices().any(|it| set.has(it, world))),
            Role::Resource | Role::Event | Role::Local => false,
        }
    }
}
