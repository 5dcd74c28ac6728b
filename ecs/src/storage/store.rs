//! The operations that keep records and tables in step.
//!
//! Invariant: a live entity's record names the table and row that list it, and every row lists a
//! live entity. While an operation has that broken, nothing unwinds: whatever may panic, such as
//! growing a table, comes first, and the panics of destructors are held back until the end.
#![allow(unsafe_code, reason = "typed values enter and leave untyped rows here")]

use std::mem::needs_drop;
use std::ptr::NonNull;

use super::{Table, Tables};
use crate::bundle::{Sink, Source, discard};
use crate::entity::{Location, Locator, Records, TableId};
use crate::panics::FirstPanic;
use crate::{Bundle, Component, Entity, NoSuchEntity};

/// The most memory that is reserved on the word of an iterator, which may lie.
const TRUSTED_BYTES: usize = 64 << 20;

pub(crate) struct Store {
    records: Records,
    tables: Tables,
}

/// The components of one live entity.
#[derive(Clone, Copy)]
pub(crate) struct Row<'w> {
    table: &'w Table,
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

    pub(crate) fn records(&self) -> &Records {
        &self.records
    }

    #[inline]
    pub(crate) fn locator(&self) -> Locator<'_> {
        self.records.locator()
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
        // SAFETY: the row holds a value, and the store is borrowed exclusively.
        self.row(entity)?
            .pointer()
            .map(|mut value| unsafe { value.as_mut() })
    }

    #[inline]
    #[track_caller]
    pub(crate) fn spawn<B: Bundle>(&mut self, bundle: B) -> Entity {
        let table = self.tables.table_of_bundle::<B>();
        // SAFETY: that is the table of `B`.
        unsafe { self.spawn_in(table, bundle) }
    }

    #[track_caller]
    pub(crate) fn spawn_batch<B: Bundle>(&mut self, bundles: impl Iterator<Item = B>) -> &[Entity] {
        let id = self.tables.table_of_bundle::<B>();
        let table = &self.tables.all()[id.index()];
        let first = table.len();
        self.tables.reserve(
            id,
            bundles.size_hint().0.min(TRUSTED_BYTES / table.row_size()),
        );
        for bundle in bundles {
            // SAFETY: `id` is the table of `B`.
            unsafe { self.spawn_in(id, bundle) };
        }
        &self.tables.all()[id.index()].entities()[first..]
    }

    /// # Safety
    /// The table must have exactly the types of `B`.
    #[inline]
    unsafe fn spawn_in<B: Bundle>(&mut self, id: TableId, bundle: B) -> Entity {
        let table = self.tables.for_spawn(id);
        let index = table.len();
        let entity = self.records.allocate(Location {
            table: id,
            row: index as u32,
        });
        // SAFETY: the table has a spare row, and the bundle fills every column of it.
        unsafe { table.push(entity) };
        bundle.scatter(&mut Fill(Row { table, index }));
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

    /// Gives `entity` the components of `bundle`, and drops those that they replace.
    #[inline]
    #[track_caller]
    pub(crate) fn add<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result<(), NoSuchEntity> {
        let Some(from) = self.locator().locate(entity) else {
            discard(bundle);
            return Err(NoSuchEntity);
        };
        let target = self.tables.follow_addition::<B>(from.table);
        // SAFETY: the entity is at `from`, and the bundle fills the columns that are new to it.
        let to = unsafe { self.move_entity(entity, from, target) };
        let tables = self.tables.all();
        let mut sink = Replace {
            row: Row {
                table: &tables[to.table.index()],
                index: to.row as usize,
            },
            before: &tables[from.table.index()],
            panic: FirstPanic::default(),
        };
        bundle.scatter(&mut sink);
        sink.panic.resume();
        Ok(())
    }

    /// Takes `B` from `entity`, if it has all of it.
    #[inline]
    #[track_caller]
    pub(crate) fn remove<B: Bundle>(&mut self, entity: Entity) -> Option<B> {
        let from = self.locator().locate(entity)?;
        let target = self.tables.follow_removal::<B>(from.table)?;
        if target != from.table {
            // Growing may panic, which it must not do once the values have two owners.
            self.tables.reserve(target, 1);
        }
        let table = &self.tables.all()[from.table.index()];
        let bundle = B::gather(&mut Take(Row {
            table,
            index: from.row as usize,
        }));
        // SAFETY: the entity is at `from`, and `target` has no column that is new to it.
        unsafe { self.move_entity(entity, from, target) };
        Some(bundle)
    }

    /// Moves `entity` to `target`, and forgets the values that have no column there.
    ///
    /// # Safety
    /// `entity` must live at `from`. The caller must fill the columns that only `target` has.
    unsafe fn move_entity(&mut self, entity: Entity, from: Location, target: TableId) -> Location {
        if target == from.table {
            return from;
        }
        let [old, new] = self.tables.for_move(from.table, target);
        let to = Location {
            table: target,
            row: new.len() as u32,
        };
        // SAFETY: `new` has a spare row, and every row lists a live entity; the rest is the
        // caller's promise.
        unsafe {
            if let Some(moved) = old.move_row(from.row as usize, new) {
                self.records.relocate(moved, from);
            }
            self.records.relocate(entity, to);
        }

        to
    }

    #[track_caller]
    pub(crate) fn reserve<B: Bundle>(&mut self, additional: usize) {
        let table = self.tables.table_of_bundle::<B>();
        self.tables.reserve(table, additional);
        self.records.reserve(additional);
    }

    pub(crate) fn flip<T: Component>(&mut self, table: TableId) {
        self.tables.change(table).flip::<T>();
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.tables.change_each(|_| true, Table::shrink_to_fit);
    }

    pub(crate) fn clear(&mut self) {
        for &entity in self.tables.all().iter().flat_map(Table::entities).rev() {
            // SAFETY: every row lists a live entity, and no two the same.
            unsafe { self.records.release(entity) };
        }
        self.drop_rows();
    }

    fn drop_rows(&mut self) {
        let mut panic = FirstPanic::default();
        self.tables
            .change_each(|table| !table.is_empty(), |table| table.clear(&mut panic));
        panic.resume();
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        self.drop_rows();
    }
}

/// Writes a bundle to a row that has an empty cell for each of its components.
struct Fill<'a>(Row<'a>);

impl Sink for Fill<'_> {
    #[inline]
    fn put<T: Component>(&mut self, component: T) {
        // SAFETY: the row has an empty cell for `T`, and the store is borrowed exclusively.
        unsafe { self.0.pointer::<T>().unwrap_unchecked().write(component) };
    }
}

/// Writes a bundle to a row that has a cell for each of its components. Those of the types that
/// the table `before` has hold values, and the others are empty.
struct Replace<'a> {
    row: Row<'a>,
    before: &'a Table,
    panic: FirstPanic,
}

impl Sink for Replace<'_> {
    #[inline]
    fn put<T: Component>(&mut self, component: T) {
        if needs_drop::<T>() && self.before.column::<T>().is_some() {
            // SAFETY: the cell holds a value, and is filled again whether or not its drop panics.
            self.panic
                .catch(|| unsafe { self.row.pointer::<T>().unwrap_unchecked().drop_in_place() });
        }
        Fill(self.row).put(component);
    }
}

/// Reads a bundle from a row that has all of it, and that is about to forget those values.
struct Take<'a>(Row<'a>);

impl Source for Take<'_> {
    #[inline]
    fn take<T: Component>(&mut self) -> T {
        // SAFETY: the row holds a `T`, and a bundle that has a route names it only once.
        unsafe { self.0.pointer::<T>().unwrap_unchecked().read() }
    }
}
