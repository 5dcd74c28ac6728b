//! The operations that keep records and tables in step. No hook runs in here.
//!
//! Invariant: a live entity's record names the table and row that list it, and every row lists a
//! live entity. While an operation has that broken, nothing unwinds: whatever may panic, such as
//! growing a table, comes first, and the panics of destructors are held back until the end.
#![allow(unsafe_code, reason = "typed values enter and leave untyped rows here")]

use std::any::TypeId;
use std::mem::{self, MaybeUninit};
use std::ptr::NonNull;

use super::edges::ArchetypeEdge;
use super::{ComponentId, ComponentType, EdgeId, FIRST, Table, Tables, Tick, Values};
use crate::bundle::{Owned, Source, types_of};
use crate::entity::{Location, Locator, Records, Reserved, TableId};
use crate::misuse::Fault;
use crate::panics::FirstPanic;
use crate::{Bundle, Component, Entity, Next, NoSuchEntity};

/// The most memory that is reserved on the word of an iterator, which may lie.
const TRUSTED_BYTES: usize = 64 << 20;

/// The most entities that move together. Their rows still fit the first-level cache.
const RUN: usize = 64;

pub(crate) struct Store {
    pub(super) records: Records,
    pub(super) tables: Tables,
    /// Scratch for a restore: the rows that get another entity.
    pub(super) differing: Vec<Location>,
    /// Stamps what arrives through `&mut World`. Later than the tick of any loop or reader so far.
    pub(super) now: Tick,
}

/// The components of one live entity.
#[derive(Clone, Copy)]
pub(crate) struct Row<'w> {
    pub(crate) table: &'w Table,
    index: usize,
}

impl<'w> Row<'w> {
    #[inline]
    pub(crate) fn get<T: Component>(self) -> Option<&'w T> {
        // SAFETY: the row holds a value. Views write only under `&mut World`, which excludes `'w`.
        self.pointer().map(|value| unsafe { value.as_ref() })
    }

    #[inline]
    fn pointer<T: Component>(self) -> Option<NonNull<T>> {
        // SAFETY: the row is within the column.
        self.table
            .column::<T>()
            .map(|column| unsafe { column.add(self.index) })
    }
}

impl Store {
    pub(crate) fn new() -> Self {
        Self {
            records: Records::new(),
            tables: Tables::new(),
            differing: Vec::new(),
            now: FIRST + 1,
        }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.records.live()
    }

    #[inline]
    pub(crate) fn tables(&self) -> &Tables {
        &self.tables
    }

    #[inline]
    pub(crate) fn records(&self) -> &Records {
        &self.records
    }

    #[inline]
    pub(crate) fn locator(&self) -> Locator<'_> {
        self.records.locator()
    }

    /// Stamps what is written through `&mut World`.
    #[inline]
    pub(crate) fn write_tick(&self) -> Tick {
        self.now + 1
    }

    /// The first of `count` ticks that come after all that has happened, and before all else.
    #[inline]
    pub(crate) fn take_ticks(&mut self, count: usize) -> Tick {
        let first = self.now + 2;
        self.now = first + count as Tick;
        first
    }

    pub(crate) fn register<T: Component>(&mut self) -> ComponentId {
        let known = self.tables.components().id(TypeId::of::<T>());
        known.unwrap_or_else(|| self.tables.register(ComponentType::of::<T>()))
    }

    /// From now on, a spawn or an add of that type panics with `fault`. No table may have the type.
    pub(crate) fn bar(&mut self, component: TypeId, fault: Fault) {
        self.tables.barred.insert(component, fault);
    }

    /// Starts to stamp the values of `T`.
    pub(crate) fn track<T: Component>(&mut self) {
        let id = self.register::<T>();
        self.tables.track(id);
    }

    #[inline]
    pub(crate) fn row(&self, entity: Entity) -> Option<Row<'_>> {
        let Location { table, row } = self.locator().locate(entity)?;
        // SAFETY: a live entity's record names a table.
        let table = unsafe { self.tables.all().get_unchecked(table.index()) };
        Some(Row {
            table,
            index: row as usize,
        })
    }

    #[inline]
    pub(crate) fn get_mut<T: Component>(&mut self, entity: Entity) -> Option<&mut T> {
        let row = self.row(entity)?;
        let mut value = row.pointer()?;
        row.table.note_write::<T>(row.index, self.write_tick());
        // SAFETY: the row holds a value, and the store is borrowed exclusively.
        Some(unsafe { value.as_mut() })
    }

    #[inline]
    pub(crate) fn spawn(&mut self, values: impl Values) -> Entity {
        // SAFETY: that makes a new entity at the location.
        unsafe { self.spawn_with(values, Records::allocate) }
    }

    /// Spawns the entity of a reserved handle.
    ///
    /// # Safety
    /// This world must have reserved the handle since its last restore, which must be neither spawned nor cancelled.
    #[inline]
    pub(crate) unsafe fn spawn_reserved(&mut self, reserved: Reserved, values: impl Values) {
        // SAFETY: by the caller's promise, the reserved handle becomes a new entity at the location.
        unsafe {
            self.spawn_with(values, |records, location| {
                records.allocate_reserved(reserved, location);
                reserved.entity
            });
        }
    }

    pub(crate) fn spawn_batch<B: Bundle>(&mut self, bundles: impl Iterator<Item = B>) -> &[Entity] {
        let edge = self.expect_batch::<B>(bundles.size_hint().0);
        let table = self.tables.edge(edge).target.index();
        let first = self.tables.all()[table].len();
        let mut run = self.spawn_run();
        for bundle in bundles {
            run.spawn(Owned::new(&mut MaybeUninit::uninit(), bundle));
        }
        drop(run);
        &self.tables.all()[table].entities()[first..]
    }

    /// Makes the table of `B`, with room for about `hint` more rows, and returns the edge to it.
    pub(crate) fn expect_batch<B: Bundle>(&mut self, hint: usize) -> EdgeId {
        let edge = (self.tables).addition(TableId::BARE, TypeId::of::<B>(), types_of::<B>);
        let id = self.tables.edge(edge).target;
        let trusted = TRUSTED_BYTES / self.tables.all()[id.index()].row_size();
        self.tables.reserve(id, hint.min(trusted));
        edge
    }

    /// # Safety
    /// `allocate` must return a new entity at the location.
    #[inline(always)]
    unsafe fn spawn_with(
        &mut self,
        values: impl Values,
        allocate: impl FnOnce(&mut Records, Location) -> Entity,
    ) -> Entity {
        let edge = values.edge(&mut self.tables, TableId::BARE);
        let (edge, table) = self.tables.for_spawn(edge);
        let row = table.len();
        let location = Location {
            table: edge.target,
            row: row as u32,
        };
        let entity = allocate(&mut self.records, location);
        // SAFETY: the table has a spare row, and the values fill every column of it.
        unsafe {
            table.push(entity);
            write(values, edge, table, row);
        }
        table.note_added(row, &edge.written, self.now);
        entity
    }

    #[inline]
    pub(crate) fn despawn(&mut self, entity: Entity) -> Result<(), NoSuchEntity> {
        let at = self.locator().locate(entity).ok_or(NoSuchEntity)?;
        let mut panic = FirstPanic::default();
        // SAFETY: the entity is alive.
        unsafe { self.records.release(entity) };
        let table = self.tables.for_despawn(at.table);
        if let Some(moved) = table.drop_row(at.row as usize, &mut panic) {
            // SAFETY: every row lists a live entity.
            unsafe { self.records.relocate(moved, at) };
        }
        panic.resume();
        Ok(())
    }

    /// The edge that adds a `B` to both entities, if they are in one table and it is known already.
    /// Never unwinds.
    #[inline]
    pub(crate) fn shared_addition<B: Bundle>(&mut self, a: Entity, b: Entity) -> Option<EdgeId> {
        let [a, b] = [self.locator().locate(a)?, self.locator().locate(b)?];
        let table = Some(a.table).filter(|&table| table == b.table)?;
        self.tables.known_addition(table, TypeId::of::<B>())
    }

    /// The edge that [`Self::add`] would follow for `values`.
    pub(crate) fn addition(&mut self, entity: Entity, values: &impl Values) -> Option<EdgeId> {
        let from = self.locator().locate(entity)?;
        Some(values.edge(&mut self.tables, from.table))
    }

    /// Gives `entity` the values, and drops those that they replace.
    #[inline]
    pub(crate) fn add(&mut self, entity: Entity, values: impl Values) -> Result<(), NoSuchEntity> {
        let from = self.locator().locate(entity).ok_or(NoSuchEntity)?;
        let edge = values.edge(&mut self.tables, from.table);
        // SAFETY: the entity is at `from`, and the values fill the columns that are new to it.
        let row = unsafe { self.move_entity(entity, from, edge) };
        let now = self.write_tick();
        let (edge, table) = self.tables.for_write(edge);
        let mut panic = FirstPanic::default();
        // SAFETY: the replaced cells hold values. Then every cell that the values go to is empty.
        unsafe {
            if !edge.replaced.is_empty() {
                table.vacate(row, &edge.replaced, now, &mut panic);
            }
            write(values, edge, table, row);
        }
        panic.resume();
        Ok(())
    }

    /// Does what [`Self::add`] would for the first of `entities`, as long as they are in the source
    /// of `edge`. It moves them a column at a time, which is several times faster. It does none if the
    /// edge replaces values or its target must grow.
    ///
    /// # Safety
    /// `edge` must add the values, and neither argument may unwind.
    #[inline]
    pub(crate) unsafe fn add_run<V: Values>(
        &mut self,
        edge: EdgeId,
        entities: impl Iterator<Item = Entity>,
        mut next_values: impl FnMut() -> V,
    ) {
        let planned = self.tables.edge(edge);
        let spare_rows = self.tables.all()[planned.target.index()].spare_rows();
        if planned.source == planned.target || !planned.replaced.is_empty() || spare_rows == 0 {
            return;
        }
        let (edge, [old, new]) = self.tables.for_moves(edge, RUN);
        let (mut rows, mut count, first) = ([0; RUN], 0, new.len());
        for entity in entities.take(spare_rows.min(RUN)) {
            let from = self.records.locator().locate(entity);
            let Some(from) = from.filter(|from| from.table == edge.source) else {
                break;
            };
            let to = Location {
                table: edge.target,
                row: (first + count) as u32,
            };
            // SAFETY: `new` has a spare row, every row lists a live entity, and the values follow.
            unsafe {
                if let Some(moved) = old.move_entity(from.row as usize, new, self.now) {
                    self.records.relocate(moved, from);
                }
                self.records.relocate(entity, to);
            }
            rows[count] = from.row;
            count += 1;
        }
        // SAFETY: those rows have moved, and the new values fill the columns that are new to them.
        unsafe {
            old.move_values(&rows[..count], new, &edge.carried);
            (first..first + count).for_each(|row| write(next_values(), edge, new, row));
        }
        let source = edge.source;
        self.tables.note_rows(source);
    }

    /// The edge that [`Self::remove`] would follow.
    pub(crate) fn removal<B: Bundle>(&mut self, entity: Entity) -> Option<EdgeId> {
        let from = self.locator().locate(entity)?;
        self.tables
            .removal(from.table, TypeId::of::<B>(), types_of::<B>)
    }

    /// Takes `B` from `entity`, if it has all of it.
    ///
    /// # Panics
    /// If `B` names a type twice.
    #[inline]
    #[track_caller]
    pub(crate) fn remove<B: Bundle>(&mut self, entity: Entity) -> Option<B> {
        crate::bundle::refuse_duplicates::<B>();
        let from = self.locator().locate(entity)?;
        let edge = (self.tables).removal(from.table, TypeId::of::<B>(), types_of::<B>)?;
        let target = self.tables.edge(edge).target;
        if target != from.table {
            // Growing may panic, which it must not do once the values have two owners.
            self.tables.reserve(target, 1);
        }
        let table = &self.tables.all()[from.table.index()];
        let bundle = B::gather(&mut Take(Row {
            table,
            index: from.row as usize,
        }));
        // SAFETY: the entity is at `from`, and the target has no column that is new to it.
        unsafe { self.move_entity(entity, from, edge) };
        Some(bundle)
    }

    /// Moves `entity` along `edge`, and returns its new row. Forgets the values that have no column
    /// there.
    ///
    /// # Safety
    /// `entity` must live at `from`, in the edge's source. The caller must fill the columns that
    /// only the target has.
    unsafe fn move_entity(&mut self, entity: Entity, from: Location, edge: EdgeId) -> usize {
        debug_assert_eq!(self.tables.edge(edge).source, from.table);
        if self.tables.edge(edge).target == from.table {
            return from.row as usize;
        }
        let (edge, [old, new]) = self.tables.for_moves(edge, 1);
        let to = Location {
            table: edge.target,
            row: new.len() as u32,
        };
        // SAFETY: `new` has a spare row, and every row lists a live entity; the rest is the
        // caller's promise.
        unsafe {
            if let Some(moved) = old.move_entity(from.row as usize, new, self.now) {
                self.records.relocate(moved, from);
            }
            old.move_values(&[from.row], new, &edge.carried);
            self.records.relocate(entity, to);
        }
        to.row as usize
    }

    pub(crate) fn reserve<B: Bundle>(&mut self, additional: usize) {
        let edge = self.expect_batch::<B>(0);
        let table = self.tables.edge(edge).target;
        self.tables.reserve(table, additional);
        self.records.reserve(additional);
    }

    /// Flips `T` in `tables`.
    pub(crate) fn flip<T: Component>(&mut self, tables: &[TableId]) {
        let (now, next) = (self.take_ticks(1), self.register::<Next<T>>());
        let last_flip = mem::replace(self.tables.last_flip(next), now);
        for &table in tables {
            self.tables.change(table).flip::<T>(last_flip, now);
        }
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.differing = Vec::new();
        self.tables.shrink_to_fit();
    }

    /// Despawns the entities of `tables`, which must be in rising order.
    pub(crate) fn clear(&mut self, tables: &[TableId]) {
        assert!(tables.is_sorted_by(|a, b| a < b));
        let all = self.tables.all();
        // Backwards, so that later spawns get the indices in the order of iteration.
        for &entity in tables
            .iter()
            .flat_map(|id| all[id.index()].entities())
            .rev()
        {
            // SAFETY: every row lists a live entity, and no two the same.
            unsafe { self.records.release(entity) };
        }
        let mut panic = FirstPanic::default();
        for &id in tables {
            self.tables.for_clear(id).clear(&mut panic);
        }
        panic.resume();
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        let mut panic = FirstPanic::default();
        self.tables
            .change_each(|table| !table.is_empty(), |table| table.clear(&mut panic));
        panic.resume();
    }
}

/// # Safety
/// `edge` must be that of `values`, and `table` its target, where their cells in `row` are empty.
#[inline]
unsafe fn write(values: impl Values, edge: &ArchetypeEdge, table: &Table, row: usize) {
    // SAFETY: the edge has a position in its target for each of the values.
    unsafe {
        values.write(row, |part| {
            table.column_at(*edge.written.get_unchecked(part))
        })
    };
}

/// Reads a bundle from a row that has all of it, and that is about to forget those values.
struct Take<'a>(Row<'a>);

impl Source for Take<'_> {
    #[inline]
    fn take<T: Component>(&mut self) -> T {
        // SAFETY: the row holds a `T`, and the bundle names it only once.
        unsafe { self.0.pointer::<T>().unwrap_unchecked().read() }
    }
}
