//! The entities of one archetype, and their values.
//!
//! Invariant: every column, and `entities`, has room for `capacity` rows, and each column holds a
//! value in the rows below `entities.len()`. The index has the current address of every column.
//! The columns are sorted by component id.
#![allow(unsafe_code, reason = "rows are moved between untyped columns")]

use std::any::TypeId;
use std::mem::MaybeUninit;
use std::ptr::{self, NonNull};

use super::column::Column;
use super::column_index::ColumnIndex;
use super::vacated::Vacated;
use super::{ComponentId, ComponentType, Since, Stamps, Tick};
use crate::panics::FirstPanic;
use crate::retention::bytes_of;
use crate::{Component, Entity, Next};

/// A record has 32 bits for its row.
const MAX_ROWS: usize = u32::MAX as usize;

/// One row for each entity, one column for each component type.
#[derive(Debug)]
#[allow(
    unreachable_pub,
    reason = "a sealed trait names it, which Rust 1.89 does not see"
)]
pub struct Table {
    index: ColumnIndex,
    columns: Box<[Column]>,
    /// A second set of columns, in which a restore makes its clones. They hold values only then.
    staging: Box<[Column]>,
    entities: Vec<Entity>,
    /// Must be told of each row that loses its entity.
    pub(super) vacated: Vacated,
    capacity: usize,
    /// Whether any column has a destructor.
    needs_drop: bool,
    /// Whether any column has stamps.
    tracked: bool,
}

// SAFETY: the table owns its values, and components are `Send`.
unsafe impl Send for Table {}
// SAFETY: components are `Sync`, and `&Table` gives out only raw pointers to them.
unsafe impl Sync for Table {}

impl Table {
    pub(super) fn new(columns: Box<[Column]>) -> Self {
        Self {
            index: ColumnIndex::new(&columns),
            needs_drop: columns.iter().any(|column| column.component.needs_drop()),
            columns,
            staging: Box::default(),
            entities: Vec::new(),
            vacated: Vacated::default(),
            capacity: 0,
            tracked: false,
        }
    }

    #[inline]
    pub(crate) fn entities(&self) -> &[Entity] {
        &self.entities
    }

    /// The start of the entities, valid for every row until the capacity changes.
    #[inline]
    pub(crate) fn entity_column(&self) -> NonNull<Entity> {
        NonNull::new(self.entities.as_ptr().cast_mut()).expect("a Vec's pointer is not null")
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.entities.len()
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.entities.is_empty()
    }

    #[inline]
    pub(super) fn spare_rows(&self) -> usize {
        self.capacity - self.len()
    }

    /// Whether any column has stamps.
    #[inline]
    pub(super) fn is_tracked(&self) -> bool {
        self.tracked
    }

    /// The bytes that one row takes.
    pub(super) fn row_size(&self) -> usize {
        let sizes = self.columns.iter().map(|column| column.component.size());
        sizes.fold(size_of::<Entity>(), usize::saturating_add)
    }

    /// The memory for its rows, spare ones and stamps included.
    pub(crate) fn bytes(&self) -> usize {
        let columns = self.columns.iter().chain(&self.staging);
        bytes_of(&self.entities) + self.vacated.bytes() + columns.map(Column::bytes).sum::<usize>()
    }

    #[inline]
    pub(crate) fn component_ids(&self) -> impl Iterator<Item = ComponentId> {
        self.columns.iter().map(|column| column.id)
    }

    pub(crate) fn component_types(&self) -> impl Iterator<Item = ComponentType> {
        self.columns.iter().map(|column| column.component)
    }

    pub(super) fn columns(&self) -> &[Column] {
        &self.columns
    }

    pub(super) fn stamps_mut(&mut self) -> impl Iterator<Item = Option<&mut Stamps>> {
        self.columns.iter_mut().map(|it| it.stamps.as_deref_mut())
    }

    #[inline]
    pub(crate) fn has(&self, component: TypeId) -> bool {
        self.index.find(component).is_some()
    }

    /// The place of a type's column among the others.
    pub(crate) fn position(&self, id: ComponentId) -> Option<u32> {
        let found = self.columns.binary_search_by_key(&id, |column| column.id);
        found.ok().map(|position| position as u32)
    }

    /// The start of the column at `position`.
    ///
    /// # Safety
    /// There must be such a column.
    #[inline]
    pub(super) unsafe fn column_at(&self, position: u32) -> NonNull<u8> {
        // SAFETY: the caller's promise.
        unsafe { self.columns.get_unchecked(position as usize) }.data()
    }

    /// The stamps of the column of `T`, if there is one and it is tracked.
    #[inline]
    pub(crate) fn stamps<T: Component>(&self) -> Option<&Stamps> {
        if !self.tracked {
            return None;
        }
        let position = self.index.position(TypeId::of::<T>())?;
        self.columns[position].stamps.as_deref()
    }

    /// Stamps the `T` of `row` as written, if it is tracked.
    #[inline]
    pub(super) fn note_write<T: Component>(&self, row: usize, now: Tick) {
        /// Out of line, so that a loop in a world without tracking keeps its registers.
        #[cold]
        #[inline(never)]
        fn stamp<T: Component>(table: &Table, row: usize, now: Tick) {
            if let Some(stamps) = table.stamps::<T>() {
                stamps.note_write(row, now);
            }
        }
        if self.tracked {
            stamp::<T>(self, row, now);
        }
    }

    /// Gives the column of that type stamps, unless it has some.
    pub(super) fn track(&mut self, id: ComponentId) {
        let position = self.position(id).expect("the table has the type");
        (self.columns[position as usize].stamps)
            .get_or_insert_with(|| Box::new(Stamps::new(self.capacity)));
        self.tracked = true;
    }

    /// The start of the column of `T`.
    #[inline]
    pub(crate) fn column<T: Component>(&self) -> Option<NonNull<T>> {
        self.index.find(TypeId::of::<T>()).map(NonNull::cast)
    }

    /// Makes room for `additional` more rows, or panics without a change.
    pub(super) fn grow(&mut self, additional: usize) {
        let needed = self.len().saturating_add(additional);
        let capacity = needed.max(self.capacity.saturating_mul(2).min(MAX_ROWS));
        let fits = |column: &Column| column.component.array(capacity).is_some();
        assert!(
            needed <= MAX_ROWS && self.columns.iter().all(fits),
            "capacity overflow: a table cannot hold {additional} more entities"
        );
        self.entities.reserve_exact(capacity - self.len());
        self.resize_columns(capacity);
    }

    pub(super) fn has_spare_memory(&self) -> bool {
        self.spare_rows() > 0 || !self.staging.is_empty()
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.staging = Box::default();
        self.entities.shrink_to_fit();
        self.resize_columns(self.len());
    }

    fn resize_columns(&mut self, capacity: usize) {
        self.columns
            .iter_mut()
            .for_each(|column| column.resize(capacity));
        self.vacated.resize(capacity);
        self.capacity = capacity;
        self.index.update(&self.columns);
    }

    /// Exchanges `T` and `Next<T>` in the rows whose `Next<T>` was written after `last_flip`. They have the same
    /// representation, so each column still holds values of its own type.
    pub(super) fn flip<T: Component>(&mut self, last_flip: Tick, now: Tick) {
        let types = [TypeId::of::<T>(), TypeId::of::<Next<T>>()];
        let positions = types.map(|id| self.index.position(id).expect("the table has both"));
        let [current, next] = (self.columns.get_disjoint_mut(positions)).expect("they differ");
        let (len, [a, b]) = (
            self.entities.len(),
            [current.data(), next.data()].map(NonNull::cast::<T>),
        );
        // SAFETY: it is called with rows of the table, whose two columns do not overlap.
        let swap =
            |row| unsafe { ptr::swap_nonoverlapping(a.add(row).as_ptr(), b.add(row).as_ptr(), 1) };
        let written = next.stamps.as_deref().expect("a `Next` is always tracked");
        let is_due = |row: &usize| written.is_rewritten(*row, last_flip);
        let stamps = || current.stamps.as_deref().into_iter().chain([written]);
        let Some(missed) = written.missed_by_loop(len, last_flip) else {
            for row in written.rows(len, Since::Changed(last_flip)).filter(is_due) {
                swap(row);
                stamps().for_each(|it| it.note_write(row, now));
            }
            return;
        };
        // The columns change places, so the few rows that are to stay as they are do so twice.
        for row in missed.filter(|row| !is_due(row)) {
            swap(row);
            // A row that arrives with the loop is not written by it.
            stamps().for_each(|it| it.note_moved(row, it, row, now));
        }
        stamps().for_each(|it| it.note_loop(now));
        current.swap_values(next);
        self.index.update(&self.columns);
    }

    /// Adds a last row for `entity`.
    ///
    /// # Safety
    /// There must be a spare row, and the caller must give it a value in every column.
    #[inline]
    pub(super) unsafe fn push(&mut self, entity: Entity) {
        let row = self.len();
        debug_assert!(row < self.capacity && self.capacity <= self.entities.capacity());
        // SAFETY: `entities` has room for `capacity` rows.
        unsafe {
            self.entities.as_mut_ptr().add(row).write(entity);
            self.entities.set_len(row + 1);
        }
    }

    /// Adds `count` last rows, whose entities `fill` writes.
    ///
    /// # Safety
    /// There must be as many spare rows, with a value in every column. `fill` must write every entity.
    #[inline]
    pub(super) unsafe fn push_many(
        &mut self,
        count: usize,
        fill: impl FnOnce(&mut [MaybeUninit<Entity>]),
    ) {
        fill(&mut self.entities.spare_capacity_mut()[..count]);
        // SAFETY: the caller's promise.
        unsafe { self.entities.set_len(self.len() + count) };
    }

    /// Stamps the values of `row` in the columns at `positions` as new.
    #[inline]
    pub(super) fn note_added(&self, row: usize, positions: &[u32], now: Tick) {
        if self.tracked {
            self.each_stamps(positions, |stamps| stamps.note_added(row, now));
        }
    }

    #[inline(never)]
    fn each_stamps(&self, positions: &[u32], visit: impl FnMut(&Stamps)) {
        let columns = positions.iter().map(|&it| &self.columns[it as usize]);
        columns
            .filter_map(|it| it.stamps.as_deref())
            .for_each(visit);
    }

    /// Drops the values of `row` in the columns at `positions`, and stamps them as written.
    ///
    /// # Safety
    /// The cells must hold values, and the caller must fill them again before anything unwinds.
    #[inline(never)]
    pub(super) unsafe fn vacate(
        &mut self,
        row: usize,
        positions: &[u32],
        now: Tick,
        panic: &mut FirstPanic,
    ) {
        for &position in positions {
            let column = &mut self.columns[position as usize];
            if let Some(stamps) = &column.stamps {
                stamps.note_write(row, now);
            }
            // SAFETY: the caller's promise.
            unsafe { column.drop_rows(row..row + 1, panic) };
        }
    }

    /// Moves the entity and the stamps of `row` to the end of `target`, and fills the hole with
    /// those of the last row, whose entity it returns.
    ///
    /// # Safety
    /// `target` must have a spare row. [`Self::move_values`] must follow before anything unwinds.
    #[inline(always)]
    pub(super) unsafe fn move_entity(
        &mut self,
        row: usize,
        target: &mut Self,
        now: Tick,
    ) -> Option<Entity> {
        let entity = self.entities[row];
        if target.tracked {
            target.stamp_arrival(self, row, now);
        }
        // SAFETY: the caller's promise.
        unsafe { target.push(entity) };
        self.unlist(row)
    }

    /// Does to the values what [`Self::move_entity`] has done to the entities of `rows`, a column
    /// at a time. Values that are not `carried` are forgotten.
    ///
    /// # Safety
    /// `rows` must be those of the calls since the last time, in order, and `carried` that of an
    /// edge to `target`. The caller must fill the columns that only `target` has.
    #[inline(always)]
    pub(super) unsafe fn move_values(&self, rows: &[u32], target: &Self, carried: &[Option<u32>]) {
        debug_assert_eq!(carried.len(), self.columns.len());
        let (len, end) = (self.len() + rows.len(), target.len() - rows.len());
        for (column, position) in self.columns.iter().zip(carried) {
            // SAFETY: the caller's promise. The edge names a column of this type in `target`.
            unsafe {
                column.swap_remove(rows, len, position.map(|it| (target.column_at(it), end)))
            };
        }
    }

    /// Stamps the row past the end, which the entity at `from` in `source` is about to get.
    #[inline(never)]
    fn stamp_arrival(&self, source: &Self, from: usize, now: Tick) {
        for column in &self.columns {
            let Some(stamps) = &column.stamps else {
                continue;
            };
            let old = source.index.position(column.component.id);
            match old.and_then(|position| source.columns[position].stamps.as_ref()) {
                Some(old) => stamps.note_moved(self.len(), old, from, now),
                None => stamps.note_added(self.len(), now),
            }
        }
    }

    /// Drops the values of `row`, and fills the hole with the last row, whose entity it returns.
    #[inline]
    pub(super) fn drop_row(&mut self, row: usize, panic: &mut FirstPanic) -> Option<Entity> {
        assert!(row < self.len());
        if self.needs_drop {
            for column in &mut self.columns {
                // SAFETY: the row holds values, and nothing unwinds before it is forgotten.
                unsafe { column.drop_rows(row..row + 1, panic) };
            }
        }
        let len = self.len();
        if row != len - 1 {
            for column in &self.columns {
                // SAFETY: the row is in the table.
                unsafe { column.swap_remove(&[row as u32], len, None) };
            }
        }
        self.unlist(row)
    }

    /// Does to the entities and the stamps what `swap_remove` does to the values.
    #[inline]
    fn unlist(&mut self, row: usize) -> Option<Entity> {
        let moved = self.entities.pop()?;
        self.vacated.note([row, self.entities.len()]);
        *self.entities.get_mut(row)? = moved;
        if self.tracked {
            self.swap_stamps(row);
        }
        Some(moved)
    }

    #[inline(never)]
    fn swap_stamps(&self, row: usize) {
        let stamps = self.columns.iter().filter_map(|it| it.stamps.as_ref());
        stamps.for_each(|stamps| stamps.note_swapped(row, self.len()));
    }

    /// Makes room for `rows` in all. Returns the staging columns, and the rows that each has room for.
    pub(super) fn staging_for(&mut self, rows: usize) -> (&[Column], usize) {
        if self.capacity < rows {
            self.grow(rows - self.len());
        }
        if self.staging.is_empty() {
            self.staging = (self
                .columns
                .iter()
                .map(|it| Column::new(it.id, it.component)))
            .collect();
        }
        self.staging
            .iter_mut()
            .for_each(|it| it.resize(self.capacity));
        (&self.staging, self.capacity)
    }

    /// # Safety
    /// The first `columns` staging columns must hold `rows` values, which are not used again.
    pub(super) unsafe fn drop_staged(
        &mut self,
        columns: usize,
        rows: usize,
        panic: &mut FirstPanic,
    ) {
        for column in &mut self.staging[..columns] {
            // SAFETY: the caller's promise.
            unsafe { column.drop_rows(0..rows, panic) };
        }
    }

    /// Replaces all rows by `entities` and the staged values. `new_rows` are those that do not list
    /// their entity yet, in rising order.
    ///
    /// # Safety
    /// Each staging column must have got a value for each entity since [`Self::staging_for`].
    pub(super) unsafe fn commit_staged(
        &mut self,
        entities: &[Entity],
        new_rows: impl Iterator<Item = usize>,
        panic: &mut FirstPanic,
    ) {
        if entities.is_empty() {
            return self.clear(panic);
        }
        let old_rows = self.len();
        self.entities.resize(entities.len(), Entity::PLACEHOLDER);
        self.vacated.note_all(entities.len()..old_rows);
        for row in new_rows {
            self.entities[row] = entities[row];
            self.vacated.note([row]);
        }
        debug_assert!(self.entities == entities);
        (self.columns.iter_mut().zip(&mut self.staging)).for_each(|(a, b)| a.swap_values(b));
        self.index.update(&self.columns);
        // SAFETY: the old values are there now, and are no longer part of the table.
        unsafe { self.drop_staged(self.columns.len(), old_rows, panic) };
    }

    /// Takes over the `entities` and the memory of their values.
    ///
    /// # Safety
    /// The table must never have had room for a row. `values` must have each of its types once, with the
    /// start of a leaked boxed slice of that type, which has a value for each entity.
    #[cfg(feature = "serde")]
    pub(super) unsafe fn adopt(
        &mut self,
        entities: Vec<Entity>,
        values: impl Iterator<Item = (ComponentId, NonNull<u8>)>,
    ) {
        debug_assert!(self.capacity == 0);
        for (id, data) in values {
            let position = self.position(id).expect("the table has the type");
            // SAFETY: the caller's promise.
            unsafe { self.columns[position as usize].adopt(data, entities.len()) };
        }
        self.vacated.resize(entities.len());
        self.capacity = entities.len();
        self.entities = entities;
        self.index.update(&self.columns);
    }

    /// Drops every row.
    pub(super) fn clear(&mut self, panic: &mut FirstPanic) {
        let rows = self.len();
        self.entities.clear();
        self.vacated.note_all(0..rows);
        for column in &mut self.columns {
            // SAFETY: these rows hold values, and are no longer part of the table.
            unsafe { column.drop_rows(0..rows, panic) };
        }
    }
}
