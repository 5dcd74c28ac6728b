//! All tables of a world: which there are, the edges between them, and which have changed.
//!
//! **Trusted.** Whatever lends a table mutably must first note in the log if that gives the table
//! its first row, takes its last, or moves a column: plans keep addresses until they are told. It
//! must also raise the membership count of each type that an entity gains or loses, which keeps cached
//! lists current.

use std::any::TypeId;
use std::collections::HashMap;
use std::mem;

use super::column::Column;
use super::edges::{ArchetypeEdge, Edges};
use super::table_log::TableLog;
use super::{ComponentId, ComponentType, Components, EdgeId, Table, Tick};
use crate::bit_set::BitSet;
use crate::entity::TableId;
use crate::misuse::Fault;
use crate::panics::FirstPanic;
use crate::type_map::TypeMap;

/// The first is [`TableId::BARE`]. Only a restore removes any.
#[derive(Default)]
pub(crate) struct Tables {
    all: Vec<Table>,
    /// By the sorted ids of an archetype.
    by_archetype: HashMap<Vec<ComponentId>, TableId>,
    /// Those that a restore has removed. They are empty, and keep their memory for a return.
    forgotten: HashMap<Vec<ComponentId>, Table>,
    /// Scratch for looking one up.
    archetype: Vec<ComponentId>,
    edges: Edges,
    components: Components,
    /// The types that must not enter a table, and why.
    pub(super) barred: TypeMap<TypeId, Fault>,
    /// The table that was last lent for spawns or despawns, and how often. That is added to the
    /// membership of each of its types only when another table takes over.
    uncounted: (u32, u64),
    log: TableLog,
    /// Every table that has rows, and hardly any other.
    occupied: BitSet,
    /// Names the list of archetypes: each new table gives it a number that it never had, and a restore the image's.
    pub(super) layout: u64,
    layouts: u64,
}

impl Tables {
    pub(super) fn new() -> Self {
        let mut tables = Self::default();
        tables.table_of(Vec::new());
        tables
    }

    #[inline]
    pub(crate) fn all(&self) -> &[Table] {
        &self.all
    }

    /// The tables that have rows, in order.
    pub(crate) fn occupied(&self) -> impl Iterator<Item = (TableId, &Table)> {
        let tables = (self.occupied.iter()).map(|it| (TableId(it as u32), &self.all[it]));
        tables.filter(|it| !it.1.is_empty())
    }

    /// To be called after a table that was lent by [`Self::change`] has gained or lost rows, or many have moved out.
    pub(super) fn note_rows(&mut self, id: TableId) {
        self.occupied
            .set(id.index(), !self.all[id.index()].is_empty());
    }

    #[inline]
    pub(crate) fn log(&self) -> &TableLog {
        &self.log
    }

    pub(crate) fn components(&self) -> &Components {
        &self.components
    }

    #[inline]
    pub(crate) fn edge(&self, id: EdgeId) -> &ArchetypeEdge {
        &self.edges.all[id.0]
    }

    /// A count that rises, from 0, whenever an entity gains or loses a component of that type.
    #[inline]
    pub(crate) fn membership(&self, component: TypeId) -> u64 {
        let id = self.components.id(component);
        let counted = id.map_or(0, |id| self.components.infos[id.0].membership);
        let (table, count) = self.uncounted;
        counted + u64::from(self.all[table as usize].has(component)) * count
    }

    pub(super) fn register(&mut self, component: ComponentType) -> ComponentId {
        self.components.register(component)
    }

    pub(super) fn last_flip(&mut self, next: ComponentId) -> &mut Tick {
        &mut self.components.infos[next.0].last_flip
    }

    /// Gives every column of that type stamps, now and from now on.
    pub(super) fn track(&mut self, id: ComponentId) {
        if !mem::replace(&mut self.components.infos[id.0].tracked, true) {
            self.change_each(
                |table| table.position(id).is_some(),
                |table| table.track(id),
            );
        }
    }

    /// The edge that adds the bundle of type `bundle`, which has the `types`.
    #[inline]
    pub(crate) fn addition(
        &mut self,
        from: TableId,
        bundle: TypeId,
        types: fn() -> Vec<ComponentType>,
    ) -> EdgeId {
        match self.edges.additions.get(from, bundle) {
            Some(edge) => edge,
            None => self.plan_typed_addition(from, bundle, types),
        }
    }

    /// As [`Self::addition`], if that edge has been planned.
    #[inline]
    pub(super) fn known_addition(&mut self, from: TableId, bundle: TypeId) -> Option<EdgeId> {
        self.edges.additions.get(from, bundle)
    }

    /// The edge that adds a bundle with the `ids`, which are those of the `types`.
    pub(crate) fn dynamic_addition(
        &mut self,
        from: TableId,
        ids: &[TypeId],
        types: impl FnOnce() -> Vec<ComponentType>,
    ) -> EdgeId {
        if let Some(&edge) = self.edges.dynamic.get(&from).and_then(|it| it.get(ids)) {
            return edge;
        }
        let edge = self.plan_addition(from, types());
        let known = self.edges.dynamic.entry(from).or_default();
        known.insert(ids.into(), edge);
        edge
    }

    /// The edge that removes the bundle, if the table has all of it.
    #[inline]
    pub(super) fn removal(
        &mut self,
        from: TableId,
        bundle: TypeId,
        types: fn() -> Vec<ComponentType>,
    ) -> Option<EdgeId> {
        match self.edges.removals.get(from, bundle) {
            Some(edge) => edge,
            None => self.plan_removal(from, bundle, types),
        }
    }

    #[cold]
    fn plan_typed_addition(
        &mut self,
        from: TableId,
        bundle: TypeId,
        types: fn() -> Vec<ComponentType>,
    ) -> EdgeId {
        let edge = self.plan_addition(from, types());
        self.edges.additions.insert(from, bundle, edge);
        edge
    }

    fn plan_addition(&mut self, from: TableId, types: Vec<ComponentType>) -> EdgeId {
        if let Some(fault) = types.iter().find_map(|it| self.barred.get(&it.id)) {
            fault.raise();
        }
        let bundle: Vec<_> = types.iter().map(|&it| self.register(it)).collect();
        let kept = self.all[from.index()].component_ids();
        let archetype = kept.filter(|id| !bundle.contains(id));
        self.add_edge(from, archetype.chain(bundle.clone()).collect(), bundle)
    }

    #[cold]
    fn plan_removal(
        &mut self,
        from: TableId,
        bundle_type: TypeId,
        types: fn() -> Vec<ComponentType>,
    ) -> Option<EdgeId> {
        let table = &self.all[from.index()];
        let present = |it: &ComponentType| self.components.id(it.id).filter(|_| table.has(it.id));
        let bundle: Option<Vec<_>> = types().iter().map(present).collect();
        let edge = bundle.map(|bundle| {
            let kept = self.all[from.index()].component_ids();
            let archetype = kept.filter(|id| !bundle.contains(id)).collect();
            self.add_edge(from, archetype, bundle)
        });
        self.edges.removals.insert(from, bundle_type, edge);
        edge
    }

    fn add_edge(
        &mut self,
        source: TableId,
        archetype: Vec<ComponentId>,
        bundle: Vec<ComponentId>,
    ) -> EdgeId {
        let target = self.table_of(archetype);
        let edge = ArchetypeEdge::new(&self.all, source, target, bundle);
        self.edges.all.push(edge);
        EdgeId(self.edges.all.len() - 1)
    }

    pub(super) fn table_of(&mut self, mut archetype: Vec<ComponentId>) -> TableId {
        archetype.sort_unstable();
        // Two columns of one type would let a value be read twice.
        assert!(
            archetype.is_sorted_by(|a, b| a < b),
            "a type is named twice"
        );
        match self.by_archetype.get(&archetype) {
            Some(&id) => id,
            None => self.append(&archetype),
        }
    }

    fn new_table(&self, archetype: &[ComponentId]) -> Table {
        let column = |&id: &ComponentId| Column::new(id, self.components.infos[id.0].component);
        Table::new(archetype.iter().map(column).collect())
    }

    /// Adds a last table, for an archetype that has none.
    fn append(&mut self, archetype: &[ComponentId]) -> TableId {
        let id = u32::try_from(self.all.len())
            .ok()
            .filter(|&id| id < u32::MAX);
        let id = TableId(id.expect("a world holds fewer than 2^32 tables"));
        let (key, mut table) = (self.forgotten.remove_entry(archetype))
            .unwrap_or_else(|| (archetype.to_vec(), self.new_table(archetype)));
        for &id in archetype {
            let info = &mut self.components.infos[id.0];
            info.stored = true;
            if info.tracked {
                table.track(id);
            }
        }
        self.layouts += 1;
        self.layout = self.layouts;
        table.vacated.start_over(self.layouts);
        self.all.push(table);
        self.occupied.resize(self.all.len());
        self.by_archetype.insert(key, id);
        self.log.note(id);
        id
    }

    /// Lends the table of an archetype, for any change that keeps its entities. It is likely to be at
    /// `place`. If there is none, it is made as a forgotten one, so the order stays as it is.
    pub(super) fn of_archetype(&mut self, place: usize, archetype: &[ComponentId]) -> &mut Table {
        let is_it = |table: &Table| table.component_ids().eq(archetype.iter().copied());
        let at_place = (self.all.get(place).is_some_and(is_it)).then_some(TableId(place as u32));
        if let Some(id) = at_place.or_else(|| self.by_archetype.get(archetype).copied()) {
            return self.change(id);
        }
        if !self.forgotten.contains_key(archetype) {
            self.forgotten
                .insert(archetype.to_vec(), self.new_table(archetype));
        }
        self.forgotten.get_mut(archetype).expect("it is there now")
    }

    /// Empties and removes the tables from `place` on, and appends those of `archetypes`. Every plan
    /// and every edge's id is void afterwards.
    pub(super) fn replace_from<'a>(
        &mut self,
        place: usize,
        archetypes: impl Iterator<Item = &'a [ComponentId]>,
        panic: &mut FirstPanic,
    ) {
        self.flush_membership(TableId::BARE);
        for (mut table, index) in self.all.drain(place..).zip(place..) {
            self.occupied.set(index, false);
            table.clear(panic);
            self.archetype.clear();
            self.archetype.extend(table.component_ids());
            let known = self.by_archetype.remove_entry(&self.archetype);
            (self.forgotten).insert(known.expect("every table is listed").0, table);
        }
        self.edges.clear();
        self.log.start_over(place);
        archetypes.for_each(|archetype| _ = self.append(archetype));
    }

    /// Counts that entities may have gained or lost any type.
    pub(super) fn count_all_memberships(&mut self) {
        (self.components.infos.iter_mut()).for_each(|info| info.membership += 1);
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.forgotten = HashMap::new();
        self.change_each(Table::has_spare_memory, Table::shrink_to_fit);
    }

    /// Lends a table for any change that keeps its entities.
    pub(super) fn change(&mut self, id: TableId) -> &mut Table {
        self.log.note(id);
        &mut self.all[id.index()]
    }

    /// Lends each table that is `wanted` in turn, for any change that keeps its entities.
    pub(super) fn change_each(
        &mut self,
        wanted: impl Fn(&Table) -> bool,
        mut change: impl FnMut(&mut Table),
    ) {
        for id in (0..self.all.len()).map(|index| TableId(index as u32)) {
            if wanted(&self.all[id.index()]) {
                change(self.change(id));
            }
        }
    }

    #[inline]
    pub(super) fn reserve(&mut self, id: TableId, additional: usize) {
        if self.all[id.index()].spare_rows() < additional {
            self.change(id).grow(additional);
        }
    }

    /// Lends the target of an edge, with a spare row to spawn into.
    #[inline]
    pub(super) fn for_spawn(&mut self, edge: EdgeId) -> (&ArchetypeEdge, &mut Table) {
        let id = self.edge(edge).target;
        self.count_membership(id);
        self.expect_arrival(id);
        (&self.edges.all[edge.0], &mut self.all[id.index()])
    }

    /// Lends a table to despawn one row.
    #[inline]
    pub(super) fn for_despawn(&mut self, id: TableId) -> &mut Table {
        self.expect_departures(id, 1);
        self.count_membership(id);
        &mut self.all[id.index()]
    }

    /// Lends a table to despawn every row.
    pub(super) fn for_clear(&mut self, id: TableId) -> &mut Table {
        self.count_membership(id);
        self.occupied.set(id.index(), false);
        self.change(id)
    }

    /// Lends the two tables of an edge, which must differ, to move up to `most` rows. The target
    /// has at least one spare row.
    #[inline(always)]
    pub(super) fn for_moves(
        &mut self,
        edge: EdgeId,
        most: usize,
    ) -> (&ArchetypeEdge, [&mut Table; 2]) {
        let &ArchetypeEdge { source, target, .. } = self.edge(edge);
        self.expect_arrival(target);
        self.expect_departures(source, most);
        let edge = &self.edges.all[edge.0];
        for id in &edge.difference {
            self.components.infos[id.0].membership += 1;
        }
        let tables = self.all.get_disjoint_mut([source.index(), target.index()]);
        (edge, tables.expect("the tables differ"))
    }

    /// Lends the target of an edge, to write values in place.
    #[inline]
    pub(super) fn for_write(&mut self, edge: EdgeId) -> (&ArchetypeEdge, &mut Table) {
        let edge = &self.edges.all[edge.0];
        (edge, &mut self.all[edge.target.index()])
    }

    #[inline]
    fn expect_arrival(&mut self, id: TableId) {
        let table = &self.all[id.index()];
        if table.is_empty() || table.spare_rows() == 0 {
            self.prepare_arrival(id);
        }
    }

    #[cold]
    fn prepare_arrival(&mut self, id: TableId) {
        self.log.note(id);
        self.occupied.set(id.index(), true);
        self.reserve(id, 1);
    }

    #[inline]
    fn expect_departures(&mut self, id: TableId, most: usize) {
        if self.all[id.index()].len() <= most {
            self.prepare_departures(id, most);
        }
    }

    /// The table may lose its last row. If only one is to leave, it surely does.
    #[cold]
    fn prepare_departures(&mut self, id: TableId, most: usize) {
        self.log.note(id);
        self.occupied.set(id.index(), most > 1);
    }

    /// Counts that an entity gains or loses every type of that table.
    #[inline]
    fn count_membership(&mut self, id: TableId) {
        if self.uncounted.0 != id.0 {
            self.flush_membership(id);
        }
        self.uncounted.1 += 1;
    }

    #[inline(never)]
    fn flush_membership(&mut self, next: TableId) {
        let (table, count) = mem::replace(&mut self.uncounted, (next.0, 0));
        for id in self.all[table as usize].component_ids() {
            self.components.infos[id.0].membership += count;
        }
    }
}
