//! Many spawns of one bundle in a row. Its table and columns are looked up once for all of them.
//!
//! Invariant: a run borrows its store exclusively, so what it has looked up stays valid until the run
//! itself makes the table grow. Between two spawns the store's own invariant holds.
#![allow(
    unsafe_code,
    reason = "values go to columns by addresses that are kept"
)]

use std::any::TypeId;
use std::marker::PhantomData;
use std::ptr::NonNull;

use super::{EdgeId, Store, Table, Values};
use crate::Bundle;
use crate::bundle::{Owned, types_of};
use crate::entity::{Location, TableId};

/// The most columns whose addresses are kept. A larger bundle is spawned in the usual way.
const MAX_PARTS: usize = 16;

pub(crate) struct SpawnRun<'s, B> {
    store: &'s mut Store,
    /// From [`TableId::BARE`], by a `B`.
    edge: EdgeId,
    room: Room,
    bundle: PhantomData<fn(B)>,
}

/// The spare rows of a table. The addresses dangle while there are none.
struct Room {
    id: TableId,
    table: NonNull<Table>,
    /// Of each part of the bundle.
    columns: [NonNull<u8>; MAX_PARTS],
    next_row: usize,
    end: usize,
}

impl Store {
    /// Makes the table of `B` if there is none. Changes nothing else until the first spawn.
    #[inline]
    pub(crate) fn spawn_run<B: Bundle>(&mut self) -> SpawnRun<'_, B> {
        SpawnRun {
            edge: (self.tables).addition(TableId::BARE, TypeId::of::<B>(), types_of::<B>),
            store: self,
            room: Room {
                id: TableId::BARE,
                table: NonNull::dangling(),
                columns: [NonNull::dangling(); MAX_PARTS],
                next_row: 0,
                end: 0,
            },
            bundle: PhantomData,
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
        if self.room.next_row == self.room.end {
            self.make_room();
        }
        let Self { store, room, .. } = self;
        let row = room.next_row;
        let entity = store.records.allocate(Location {
            table: room.id,
            row: row as u32,
        });
        room.next_row += 1;
        // SAFETY: there was room, so the addresses are valid and `row` is the table's first spare one.
        // The values fill every column of it.
        let table = unsafe {
            room.table.as_mut().push(entity);
            values.write(row, |part| room.columns[part]);
            room.table.as_ref()
        };
        if table.is_tracked() {
            table.note_added(row, &store.tables.edge(self.edge).written, store.now);
        }
    }

    #[inline]
    fn make_room(&mut self) {
        let (edge, table) = self.store.tables.for_spawn(self.edge);
        for (part, column) in self.room.columns.iter_mut().take(B::PARTS).enumerate() {
            // SAFETY: the edge has a position in its target for each part.
            *column = unsafe { table.column_at(*edge.written.get_unchecked(part)) };
        }
        self.room.id = edge.target;
        (self.room.next_row, self.room.end) = (table.len(), table.len() + table.spare_rows());
        self.room.table = table.into();
    }
}
