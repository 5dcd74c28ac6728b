//! The entities that have one set of component types, and their values.
//!
//! Invariant: every column, and `entities`, has room for `capacity` rows, and each column holds a
//! value in the rows below `entities.len()`. The directory has the current address of every
//! column.
#![allow(unsafe_code, reason = "rows are moved between untyped columns")]

use std::any::TypeId;
use std::ptr::NonNull;

use super::column::{Column, Kind};
use super::directory::Directory;
use crate::panics::FirstPanic;
use crate::{Component, Entity, Next};

/// A record has 32 bits for its row.
const MAX_ROWS: usize = u32::MAX as usize;

/// One row for each entity, one column for each component type.
#[derive(Debug)]
pub struct Table {
    directory: Directory,
    columns: Box<[Column]>,
    entities: Vec<Entity>,
    capacity: usize,
    /// Whether any column has a destructor.
    needs_drop: bool,
}

// SAFETY: the table owns its values, and components are `Send`.
unsafe impl Send for Table {}
// SAFETY: components are `Sync`, and `&Table` gives out only raw pointers to them.
unsafe impl Sync for Table {}

impl Table {
    pub(super) fn new(columns: Box<[Column]>) -> Self {
        Self {
            directory: Directory::new(&columns),
            needs_drop: columns.iter().any(|column| column.component.needs_drop()),
            columns,
            entities: Vec::new(),
            capacity: 0,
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

    /// The bytes that one row takes.
    pub(super) fn row_size(&self) -> usize {
        let sizes = self.columns.iter().map(|column| column.component.size());
        sizes.fold(size_of::<Entity>(), usize::saturating_add)
    }

    #[inline]
    pub(super) fn kinds(&self) -> impl Iterator<Item = Kind> {
        self.columns.iter().map(|column| column.kind)
    }

    /// The start of the column of `T`.
    #[inline]
    pub(crate) fn column<T: Component>(&self) -> Option<NonNull<T>> {
        self.directory.find(TypeId::of::<T>()).map(NonNull::cast)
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

    pub(super) fn shrink_to_fit(&mut self) {
        self.entities.shrink_to_fit();
        self.resize_columns(self.len());
    }

    fn resize_columns(&mut self, capacity: usize) {
        self.columns
            .iter_mut()
            .for_each(|column| column.resize(capacity));
        self.capacity = capacity;
        self.directory.update(&self.columns);
    }

    /// Exchanges the values of `T` and `Next<T>`, if the table has both. They have the same
    /// representation, so each column still holds values of its own type.
    pub(super) fn flip<T: Component>(&mut self) {
        let position = |id| {
            self.columns
                .iter()
                .position(|column| column.component.id == id)
        };
        if let Some(now) = position(TypeId::of::<T>())
            && let Some(next) = position(TypeId::of::<Next<T>>())
            && let Ok([now, next]) = self.columns.get_disjoint_mut([now, next])
        {
            now.swap_values(next);
            self.directory.update(&self.columns);
        }
    }

    /// Adds a last row for `entity`.
    ///
    /// # Safety
    /// There must be a spare row, and the caller must give it a value in every column.
    #[inline]
    pub(super) unsafe fn push(&mut self, entity: Entity) {
        self.entities.push(entity);
    }

    /// Moves `row` to the end of `target`, and fills the hole with the last row. Values that
    /// `target` has no column for are forgotten. Returns the entity that filled the hole.
    ///
    /// # Safety
    /// `target` must have a spare row. The caller must fill the columns that only `target` has.
    #[inline]
    pub(super) unsafe fn move_row(&mut self, row: usize, target: &mut Self) -> Option<Entity> {
        let entity = self.entities[row];
        for column in &self.columns {
            if let Some(data) = target.directory.find(column.component.id) {
                // SAFETY: `row` exists, and the row past the end of `target` is spare.
                unsafe { column.copy(row, data, target.len()) };
            }
        }
        // SAFETY: the caller's promise.
        unsafe { target.push(entity) };
        self.forget_row(row)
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
        self.forget_row(row)
    }

    #[inline]
    fn forget_row(&mut self, row: usize) -> Option<Entity> {
        let moved = self.entities.pop()?;
        *self.entities.get_mut(row)? = moved;
        for column in &self.columns {
            // SAFETY: both rows were in the table, and `row` was not the last.
            unsafe { column.copy(self.len(), column.data(), row) };
        }
        Some(moved)
    }

    /// Drops every row.
    pub(super) fn clear(&mut self, panic: &mut FirstPanic) {
        let rows = self.len();
        self.entities.clear();
        for column in &mut self.columns {
            // SAFETY: these rows hold values, and are no longer part of the table.
            unsafe { column.drop_rows(0..rows, panic) };
        }
    }
}
