//! The archetype graph: where adding or removing a bundle leads from each table. An edge is worked
//! out once, so that following it needs no search for columns.
//!
//! **Trusted.** Values are copied to the columns that an edge names.

use std::any::TypeId;
use std::collections::HashMap;

use super::{ComponentId, Table};
use crate::entity::TableId;
use crate::type_map::TypeMap;

/// An edge's place in the order of creation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct EdgeId(pub(super) usize);

/// One bundle's way from one table to another, or to the same. A *position* is the place of a
/// column in its table.
pub(crate) struct ArchetypeEdge {
    pub(super) source: TableId,
    pub(super) target: TableId,
    /// For each column of the source, its position in the target.
    pub(super) carried: Box<[Option<u32>]>,
    /// For each part of an added bundle, its position in the target.
    pub(super) written: Box<[u32]>,
    /// The types of the bundle, in its order.
    pub(crate) bundle: Box<[ComponentId]>,
    /// The types that an entity gains or loses on the way.
    pub(crate) difference: Box<[ComponentId]>,
    /// The positions in the target whose values an added bundle replaces.
    pub(super) replaced: Box<[u32]>,
}

impl ArchetypeEdge {
    pub(super) fn new(
        tables: &[Table],
        source: TableId,
        target: TableId,
        bundle: Vec<ComponentId>,
    ) -> Self {
        let (from, to) = (&tables[source.index()], &tables[target.index()]);
        let in_both = |id: &ComponentId| from.position(*id).and(to.position(*id));
        let difference = bundle.iter().filter(|id| in_both(id).is_none());
        Self {
            source,
            target,
            carried: from.component_ids().map(|id| to.position(id)).collect(),
            written: bundle.iter().filter_map(|&id| to.position(id)).collect(),
            difference: difference.copied().collect(),
            replaced: bundle.iter().filter_map(in_both).collect(),
            bundle: bundle.into(),
        }
    }
}

/// Finds edges by their source and the type of their bundle.
pub(super) struct EdgeMap<V> {
    map: TypeMap<(TableId, TypeId), V>,
    /// The last one found. Changes come in runs.
    last: Option<(TableId, TypeId, V)>,
}

impl<V: Copy> EdgeMap<V> {
    #[inline]
    pub(super) fn get(&mut self, source: TableId, bundle: TypeId) -> Option<V> {
        if let Some((table, id, edge)) = self.last
            && (table, id) == (source, bundle)
        {
            return Some(edge);
        }
        self.look_up(source, bundle)
    }

    #[inline(never)]
    fn look_up(&mut self, source: TableId, bundle: TypeId) -> Option<V> {
        let edge = *self.map.get(&(source, bundle))?;
        self.last = Some((source, bundle, edge));
        Some(edge)
    }

    fn clear(&mut self) {
        self.map.clear();
        self.last = None;
    }

    pub(super) fn insert(&mut self, source: TableId, bundle: TypeId, edge: V) {
        self.map.insert((source, bundle), edge);
    }
}

impl<V> Default for EdgeMap<V> {
    fn default() -> Self {
        Self {
            map: TypeMap::default(),
            last: None,
        }
    }
}

#[derive(Default)]
pub(super) struct Edges {
    pub(super) all: Vec<ArchetypeEdge>,
    /// A spawn is an addition to [`TableId::BARE`].
    pub(super) additions: EdgeMap<EdgeId>,
    /// `None` where the table lacks part of the bundle.
    pub(super) removals: EdgeMap<Option<EdgeId>>,
    /// Additions of bundles that were built at run time.
    pub(super) dynamic: HashMap<TableId, HashMap<Box<[TypeId]>, EdgeId>>,
}

impl Edges {
    pub(super) fn clear(&mut self) {
        self.all.clear();
        self.additions.clear();
        self.removals.clear();
        self.dynamic.clear();
    }
}
