//! All tables of a world: which there are, where an add or a remove leads, and what has changed.

use std::any::TypeId;
use std::collections::HashMap;
use std::mem;

use super::changes::Changes;
use super::column::{Column, ComponentType, Kind};
use super::table::Table;
use crate::bundle::refuse_duplicates;
use crate::entity::TableId;
use crate::type_map::TypeMap;
use crate::{Bundle, Component};

/// Where adding or removing a bundle leads from one table.
struct Route {
    target: TableId,
    /// The kinds that an entity gains or loses on the way.
    difference: Box<[Kind]>,
}

impl Route {
    #[inline]
    fn follow(&self, turnover: &mut [u64]) -> TableId {
        self.difference
            .iter()
            .for_each(|kind| turnover[kind.0] += 1);
        self.target
    }
}

/// Tables are never removed, and the first is [`TableId::BARE`].
pub(crate) struct Tables {
    all: Vec<Table>,
    by_kinds: HashMap<Vec<Kind>, TableId>,
    additions: TypeMap<(TableId, TypeId), Route>,
    /// `None` where the table lacks part of the bundle.
    removals: TypeMap<(TableId, TypeId), Option<Route>>,
    kinds: TypeMap<TypeId, Kind>,
    /// By kind.
    types: Vec<ComponentType>,
    /// By kind: a count that rises whenever an entity gains or loses such a component.
    turnover: Vec<u64>,
    /// The table of the latest spawns and despawns, and their number, which `turnover` still lacks.
    streak: (TableId, u64),
    /// A table changes when it is created, gains its first row, loses its last, or moves a column.
    changes: Changes,
    /// The bundle that was spawned last, and its table. Spawns come in runs.
    last_spawned: (TypeId, TableId),
}

impl Tables {
    pub(super) fn new() -> Self {
        let mut tables = Self {
            all: Vec::new(),
            by_kinds: HashMap::new(),
            additions: TypeMap::default(),
            removals: TypeMap::default(),
            kinds: TypeMap::default(),
            types: Vec::new(),
            turnover: Vec::new(),
            streak: (TableId::BARE, 0),
            changes: Changes::default(),
            last_spawned: (TypeId::of::<()>(), TableId::BARE),
        };
        tables.table_of(Vec::new());
        tables
    }

    #[inline]
    pub(crate) fn all(&self) -> &[Table] {
        &self.all
    }

    #[inline]
    pub(crate) fn changes(&self) -> &Changes {
        &self.changes
    }

    /// A count that rises whenever an entity gains or loses a `T`, from 0.
    #[inline]
    pub(crate) fn turnover<T: Component>(&self) -> u64 {
        let counted = self
            .kinds
            .get(&TypeId::of::<T>())
            .map_or(0, |kind| self.turnover[kind.0]);
        let (table, streak) = self.streak;
        counted + self.all[table.index()].column::<T>().map_or(0, |_| streak)
    }

    /// The table that has exactly the types of `B`.
    #[inline]
    #[track_caller]
    pub(super) fn table_of_bundle<B: Bundle>(&mut self) -> TableId {
        if self.last_spawned.0 != TypeId::of::<B>() {
            let table = self.addition::<B>(TableId::BARE, |route, _| route.target);
            self.last_spawned = (TypeId::of::<B>(), table);
        }
        self.last_spawned.1
    }

    /// Where an entity of `from` goes when it gains `B`. Counts the turnover.
    #[inline]
    #[track_caller]
    pub(super) fn follow_addition<B: Bundle>(&mut self, from: TableId) -> TableId {
        self.addition::<B>(from, Route::follow)
    }

    #[inline]
    #[track_caller]
    fn addition<B: Bundle>(
        &mut self,
        from: TableId,
        take: impl FnOnce(&Route, &mut [u64]) -> TableId,
    ) -> TableId {
        let key = (from, TypeId::of::<B>());
        loop {
            if let Some(route) = self.additions.get(&key) {
                return take(route, &mut self.turnover);
            }
            refuse_duplicates::<B>();
            self.plan_addition(key, B::types);
        }
    }

    /// Where an entity of `from` goes when it loses `B`, if it has all of it. Counts the turnover.
    #[inline]
    #[track_caller]
    pub(super) fn follow_removal<B: Bundle>(&mut self, from: TableId) -> Option<TableId> {
        let key = (from, TypeId::of::<B>());
        loop {
            if let Some(route) = self.removals.get(&key) {
                return Some(route.as_ref()?.follow(&mut self.turnover));
            }
            refuse_duplicates::<B>();
            self.plan_removal(key, B::types);
        }
    }

    #[cold]
    fn plan_addition(&mut self, key: (TableId, TypeId), types: fn() -> Vec<ComponentType>) {
        let mut kinds: Vec<Kind> = self.all[key.0.index()].kinds().collect();
        let bundle = types().into_iter().map(|component| self.kind_of(component));
        let difference: Box<[Kind]> = bundle.filter(|kind| !kinds.contains(kind)).collect();
        kinds.extend(&difference);
        let target = self.table_of(kinds);
        self.additions.insert(key, Route { target, difference });
    }

    #[cold]
    fn plan_removal(&mut self, key: (TableId, TypeId), types: fn() -> Vec<ComponentType>) {
        let mut kinds: Vec<Kind> = self.all[key.0.index()].kinds().collect();
        let difference: Box<[Kind]> = types().into_iter().map(|c| self.kind_of(c)).collect();
        let route = difference.iter().all(|kind| kinds.contains(kind)).then(|| {
            kinds.retain(|kind| !difference.contains(kind));
            Route {
                target: self.table_of(kinds),
                difference,
            }
        });
        self.removals.insert(key, route);
    }

    fn kind_of(&mut self, component: ComponentType) -> Kind {
        *self.kinds.entry(component.id).or_insert_with(|| {
            self.types.push(component);
            self.turnover.push(0);
            Kind(self.types.len() - 1)
        })
    }

    fn table_of(&mut self, mut kinds: Vec<Kind>) -> TableId {
        kinds.sort_unstable();
        *self.by_kinds.entry(kinds).or_insert_with_key(|kinds| {
            let id = TableId(
                self.all
                    .len()
                    .try_into()
                    .expect("a world holds at most 2^32 tables"),
            );
            let columns = kinds
                .iter()
                .map(|&kind| Column::new(kind, self.types[kind.0]));
            self.all.push(Table::new(columns.collect()));
            self.changes.note(id);
            id
        })
    }

    /// Lends a table for any change, apart from the turnover.
    pub(super) fn change(&mut self, id: TableId) -> &mut Table {
        self.changes.note(id);
        &mut self.all[id.index()]
    }

    #[inline]
    pub(super) fn reserve(&mut self, id: TableId, additional: usize) {
        if self.all[id.index()].spare_rows() < additional {
            self.change(id).grow(additional);
        }
    }

    /// Lends a table that has a spare row, to spawn into that. Counts the turnover.
    #[inline]
    pub(super) fn for_spawn(&mut self, id: TableId) -> &mut Table {
        self.expect_arrival(id);
        self.count_turnover(id)
    }

    /// Lends a table to despawn one row. Counts the turnover.
    #[inline]
    pub(super) fn for_despawn(&mut self, id: TableId) -> &mut Table {
        self.note_if_len(id, 1);
        self.count_turnover(id)
    }

    /// Lends two different tables, to move one row from the first to a spare row of the second.
    #[inline]
    pub(super) fn for_move(&mut self, from: TableId, to: TableId) -> [&mut Table; 2] {
        self.expect_arrival(to);
        self.note_if_len(from, 1);
        self.all
            .get_disjoint_mut([from.index(), to.index()])
            .expect("the tables differ")
    }

    /// Lends each table that is `wanted` in turn, for any change.
    pub(super) fn change_each(
        &mut self,
        wanted: fn(&Table) -> bool,
        mut change: impl FnMut(&mut Table),
    ) {
        for id in (0..self.all.len()).map(|index| TableId(index as u32)) {
            if !wanted(&self.all[id.index()]) {
                continue;
            }
            let table = self.change(id);
            let rows = table.len();
            change(table);
            if table.len() != rows {
                self.count_turnover(id);
            }
        }
    }

    #[inline]
    fn expect_arrival(&mut self, id: TableId) {
        self.reserve(id, 1);
        self.note_if_len(id, 0);
    }

    #[inline]
    fn count_turnover(&mut self, id: TableId) -> &mut Table {
        if self.streak.0 != id {
            let (table, streak) = mem::replace(&mut self.streak, (id, 0));
            self.all[table.index()]
                .kinds()
                .for_each(|kind| self.turnover[kind.0] += streak);
        }
        self.streak.1 += 1;
        &mut self.all[id.index()]
    }

    #[inline]
    fn note_if_len(&mut self, id: TableId, len: usize) {
        if self.all[id.index()].len() == len {
            self.changes.note(id);
        }
    }
}
