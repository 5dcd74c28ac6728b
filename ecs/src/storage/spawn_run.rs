//! Many spawns of one bundle in a row. The values go to their columns first, and then a whole block of rows
//! gets its entities. Both loops are then tight.
//!
//! Invariant: a run borrows its store exclusively, so what it has looked up stays valid until the run
//! itself makes the table grow. The rows that it has filled are spare ones to the store, until it lists them.
#![allow(
    unsafe_code,
    reason = "values go to columns by addresses that are kept"
)]

use std::any::TypeId;
use std::marker::PhantomData;
use std::ptr::NonNull;

use super::{EdgeId, Store, Values};
use crate::Bundle;
use crate::bundle::{Owned, types_of};
use crate::entity::{Location, TableId};

/// The most columns whose addresses are kept. A larger bundle is spawned in the usual way.
const MAX_PARTS: usize = 16;

/// All its entities are alive once it is dropped, by a panic too.
pub(crate) struct SpawnRun<'s, B> {
    store: &'s mut Store,
    /// From [`TableId::BARE`], by a `B`.
    edge: EdgeId,
    /// Of each part of the bundle. They dangle until the first spawn.
    columns: [NonNull<u8>; MAX_PARTS],
    /// The table's spare rows below this hold values. It is 0 if the run has no block.
    next_row: usize,
    /// The end of the block: below it, there is room for values and records.
    end: usize,
    bundle: PhantomData<fn(B)>,
}

impl Store {
    /// Makes the table of `B` if there is none. Changes nothing else until the first spawn.
    #[inline]
    pub(crate) fn spawn_run<B: Bundle>(&mut self) -> SpawnRun<'_, B> {
        SpawnRun {
            edge: (self.tables).addition(TableId::BARE, TypeId::of::<B>(), types_of::<B>),
            store: self,
            columns: [NonNull::dangling(); MAX_PARTS],
            next_row: 0,
            end: 0,
            bundle: PhantomData,
        }
    }

    /// Gives an entity to each spare row below `end`, in the target of `edge`. Never unwinds.
    ///
    /// # Safety
    /// The table must have been lent for a spawn, those rows must hold values, and records be reserved for them.
    #[inline(never)]
    unsafe fn list_rows(&mut self, edge: EdgeId, end: usize) {
        let (edge, table) = self.tables.for_write(edge);
        let rows = table.len()..end;
        let first = Location {
            table: edge.target,
            row: rows.start as u32,
        };
        // SAFETY: the caller's promise.
        unsafe { table.push_many(rows.len(), |new| self.records.allocate_rows(first, new)) };
        if table.is_tracked() {
            rows.for_each(|row| table.note_added(row, &edge.written, self.now));
        }
    }
}

impl<B: Bundle> SpawnRun<'_, B> {
    /// As [`Store::spawn`].
    #[inline]
    pub(crate) fn spawn(&mut self, values: Owned<'_, B>) {
        if B::PARTS > MAX_PARTS {
            self.store.spawn(values);
            return;
        }
        if self.next_row == self.end {
            self.end_block();
            self.start_block();
        }
        // SAFETY: there was room, so the addresses are valid and the row's cells are empty.
        unsafe { values.write(self.next_row, |part| self.columns[part]) };
        self.next_row += 1;
    }

    #[inline(always)]
    fn start_block(&mut self) {
        // First, since a table that is lent for a spawn must get one.
        self.store.records.reserve(1);
        let records = self.store.records.room();
        let (edge, table) = self.store.tables.for_spawn(self.edge);
        for (part, column) in self.columns.iter_mut().take(B::PARTS).enumerate() {
            // SAFETY: the edge has a position in its target for each part.
            *column = unsafe { table.column_at(*edge.written.get_unchecked(part)) };
        }
        (self.next_row, self.end) = (table.len(), table.len() + table.spare_rows().min(records));
    }
}

impl<B> SpawnRun<'_, B> {
    #[inline(always)]
    fn end_block(&mut self) {
        if self.next_row > 0 {
            // SAFETY: `start_block` has made room, and `spawn` has filled the rows.
            unsafe { self.store.list_rows(self.edge, self.next_row) };
        }
        (self.next_row, self.end) = (0, 0);
    }
}

impl<B> Drop for SpawnRun<'_, B> {
    #[inline]
    fn drop(&mut self) {
        self.end_block();
    }
}
