//! Links as a save has them: pairs of entity indices.

use std::any::TypeId;

use super::{LinkTable, Relation, Relations};
use crate::entity::Records;

/// The index of a source, and that of its target.
pub(crate) type Link = (u32, u32);

/// One relation of a world.
#[derive(Clone, Copy)]
pub(crate) struct RelationInUse<'w> {
    pub(crate) id: TypeId,
    table: &'w LinkTable,
}

impl RelationInUse<'_> {
    /// By target, and then in the order linked.
    pub(crate) fn links(self) -> impl Iterator<Item = Link> {
        self.table.linked().flat_map(move |it| self.links_to(it))
    }

    pub(crate) fn links_to(self, target: u32) -> impl Iterator<Item = Link> {
        (self.table.sources(Some(target))).map(move |it| (it, target))
    }
}

impl Relations {
    /// It has no links if the world has not used `R`.
    pub(crate) fn find<R: Relation>(&self) -> RelationInUse<'_> {
        let (id, table) = (TypeId::of::<R>(), self.table::<R>());
        RelationInUse { id, table }
    }

    /// In the order in which a despawn cascades through them.
    pub(crate) fn in_use(&self) -> impl Iterator<Item = RelationInUse<'_>> {
        let mut ids = vec![TypeId::of::<()>(); self.tables.len()];
        (self.places.iter()).for_each(|(&id, &place)| ids[place] = id);
        self.order.iter().map(move |&place| RelationInUse {
            id: ids[place],
            table: &self.tables[place],
        })
    }

    /// Makes `R` the last relation in use, with those links. After an error the links are not to be
    /// used, since they may have a cycle.
    pub(crate) fn load<R: Relation>(
        &mut self,
        links: &[Link],
        records: &Records,
    ) -> Result<(), &'static str> {
        if self.place::<R>().is_some() {
            return Err("the relation is there twice");
        }
        let place = self.add::<R>();
        let table = self.open(place);
        for &(source, target) in links {
            if records.entity_at(source).is_none() || records.entity_at(target).is_none() {
                return Err("a link names an entity that is not in the save");
            } else if table.target(source).is_some() {
                return Err("a source has two targets");
            }
            table.link(source, target);
        }
        if R::CASCADES && table.count_below_roots() != links.len() {
            return Err("the links form a cycle");
        }
        Ok(())
    }
}
