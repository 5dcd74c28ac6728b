//! A copy of a store, and the way back to it.
//!
//! An image has no copy of the records. It lists each table's entities, and both ways only the rows
//! that the table has vacated since are compared with that list.
//!
//! Invariant: an image with a `world` is whole, and was taken of that world's store. The copies of a
//! table's columns are of their types, and have a value for each of its entities.
#![allow(unsafe_code, reason = "typed copies are made of untyped columns")]

use std::any::TypeId;
use std::mem::{self, ManuallyDrop};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr::NonNull;
use std::slice;

use super::stamps::StampsImage;
use super::vacated::Moment;
use super::{ComponentId, Store, Table, Tick};
use crate::entity::{FreeIndices, Location, Locator, TableId};
use crate::panics::FirstPanic;
use crate::type_map::TypeMap;
use crate::{Component, Entity};

/// The values of one column.
trait ColumnCopy: Send + Sync {
    /// # Safety
    /// `data` must point to `rows` values of the type, which nobody writes.
    unsafe fn take(&mut self, data: NonNull<u8>, rows: usize);

    /// Clones the values to `data`. If that panics, it leaves none there.
    ///
    /// # Safety
    /// `data` must be an empty column of the type, with room for exactly `capacity` values, which
    /// must be enough.
    unsafe fn clone_to(&self, data: NonNull<u8>, capacity: usize);
}

impl<T: Component + Clone> ColumnCopy for Vec<T> {
    unsafe fn take(&mut self, data: NonNull<u8>, rows: usize) {
        // SAFETY: the caller's promise.
        unsafe { slice::from_raw_parts(data.cast::<T>().as_ptr(), rows) }.clone_into(self);
    }

    unsafe fn clone_to(&self, data: NonNull<u8>, capacity: usize) {
        struct DropsValues<'a, T>(&'a mut Vec<T>);
        impl<T> Drop for DropsValues<'_, T> {
            fn drop(&mut self) {
                FirstPanic::run_all(self.0.drain(..), drop);
            }
        }
        debug_assert!(self.len() <= capacity);
        // A `Vec` copies plain data in one go, which a loop of clones does not always become.
        // SAFETY: a column is allocated as a `Vec` is. This one never grows, and is not dropped.
        let column = unsafe { Vec::from_raw_parts(data.cast::<T>().as_ptr(), 0, capacity) };
        let mut column = ManuallyDrop::new(column);
        let on_panic = DropsValues(&mut column);
        on_panic.0.extend_from_slice(self);
        mem::forget(on_panic);
    }
}

/// The component types that can be copied.
#[derive(Clone, Default)]
pub(crate) struct Cloners(TypeMap<TypeId, fn() -> Box<dyn ColumnCopy>>);

impl Cloners {
    pub(crate) fn add<T: Component + Clone>(&mut self) {
        (self.0).insert(TypeId::of::<T>(), || Box::new(Vec::<T>::new()));
    }

    pub(crate) fn has(&self, component: TypeId) -> bool {
        self.0.contains_key(&component)
    }
}

#[derive(Default)]
pub(crate) struct StoreImage {
    world: Option<u64>,
    /// Every table, since the empty ones have their place in the order too.
    tables: Vec<TableImage>,
    /// That of the store's tables, which saves comparing them all.
    layout: u64,
    /// Those that have rows, in rising order.
    filled: Vec<TableId>,
    /// By component id.
    last_flips: Vec<Tick>,
    free: FreeIndices,
}

#[derive(Default)]
struct TableImage {
    archetype: Vec<ComponentId>,
    entities: Vec<Entity>,
    indices: Vec<u32>,
    /// When the table had those entities.
    taken: Moment,
    /// Made when the table first has rows.
    columns: Vec<(Box<dyn ColumnCopy>, StampsImage)>,
}

impl TableImage {
    fn is_of(&self, table: &Table) -> bool {
        table.component_ids().eq(self.archetype.iter().copied())
    }

    /// Calls `visit` with each row that both have, and in which they list different entities.
    #[inline]
    fn each_difference(&self, table: &Table, mut visit: impl FnMut(usize)) {
        let (now, then) = (table.entities(), &self.entities);
        for rows in table.vacated.since(self.taken, now.len().min(then.len())) {
            if Entity::any_differ(&now[rows.clone()], &then[rows.clone()]) {
                rows.filter(|&row| now[row] != then[row])
                    .for_each(&mut visit);
            }
        }
    }

    fn take(
        &mut self,
        table: &Table,
        locator: Locator<'_>,
        cloners: &Cloners,
        stale: &mut Vec<usize>,
    ) {
        let entities = table.entities();
        let index_of = |&entity: &Entity| locator.index_of(entity).expect("a row lists the living");
        stale.clear();
        stale.reserve(entities.len());
        self.each_difference(table, |row| stale.push(row));
        for &row in &*stale {
            (self.entities[row], self.indices[row]) = (entities[row], index_of(&entities[row]));
        }
        self.entities.truncate(entities.len());
        self.indices.truncate(entities.len());
        let new = &entities[self.entities.len()..];
        self.entities.extend_from_slice(new);
        self.indices.extend(new.iter().map(index_of));
        self.taken = table.vacated.now();
        debug_assert!(self.entities == entities);

        if self.columns.is_empty() && !table.is_empty() {
            let copy_for = |id| (cloners.0[&id](), StampsImage::default());
            self.columns = table
                .columns()
                .iter()
                .map(|it| copy_for(it.component.id))
                .collect();
        }
        for ((values, stamps), column) in self.columns.iter_mut().zip(table.columns()) {
            // SAFETY: the copy is of the column's type, and the store is borrowed.
            unsafe { values.take(column.data(), table.len()) };
            stamps.take(column.stamps.as_deref(), table.len());
        }
    }
}

impl StoreImage {
    /// The number of the world that it is whole for.
    pub(crate) fn world(&self) -> Option<u64> {
        self.world
    }

    pub(crate) fn len(&self) -> usize {
        self.filled().map(|it| it.1.entities.len()).sum()
    }

    fn filled(&self) -> impl Iterator<Item = (usize, &TableImage)> {
        (self.filled.iter()).map(|id| (id.index(), &self.tables[id.index()]))
    }

    /// Becomes a copy of `store`. `cloners` must have every type that an entity has.
    pub(crate) fn take(&mut self, store: &Store, cloners: &Cloners, scratch: &mut Vec<usize>) {
        let (world, tables) = (store.records().world_number(), store.tables().all());
        if self.world.take() != Some(world) {
            self.tables.clear();
            self.layout = 0;
        }
        if mem::replace(&mut self.layout, store.tables.layout) != self.layout {
            self.tables.resize_with(tables.len(), TableImage::default);
            for (image, table) in self.tables.iter_mut().zip(tables) {
                if !image.is_of(table) {
                    image.archetype = table.component_ids().collect();
                    image.columns.clear();
                }
            }
        }
        let mut copy = |id: TableId| {
            self.tables[id.index()].take(&tables[id.index()], store.locator(), cloners, scratch);
        };
        let is_emptied = |id: &TableId| tables.get(id.index()).is_some_and(Table::is_empty);
        self.filled.drain(..).filter(is_emptied).for_each(&mut copy);
        self.filled.extend(store.tables.occupied().map(|it| it.0));
        self.filled.iter().copied().for_each(copy);
        self.last_flips.clear();
        let types = store.tables().components().all();
        self.last_flips.extend(types.iter().map(|it| it.last_flip));
        store.records().copy_free_indices(&mut self.free);
        self.world = Some(world);
    }
}

impl Store {
    /// Becomes as `image` has it. `occupied` is scratch. A panic of
    /// a `Clone` changes nothing, and unwinds. One of a `Drop` goes to `panic`.
    pub(crate) fn restore(
        &mut self,
        image: &StoreImage,
        occupied: &mut Vec<TableId>,
        panic: &mut FirstPanic,
    ) -> Restored {
        assert_eq!(image.world, Some(self.records.world_number()));
        occupied.clear();
        occupied.extend(self.tables.occupied().map(|it| it.0));
        self.stage(image);
        let current = self.tables.all();
        let is_same = |(image, table): &(&TableImage, &Table)| image.is_of(table);
        let kept = match image.layout == self.tables.layout {
            true => current.len(),
            false => image.tables.iter().zip(current).take_while(is_same).count(),
        };
        let has_other_tables = kept < current.len().max(image.tables.len());

        // All who must go are gone before any comes back, since they may share records and indices.
        let (live, mut rewind) = (self.records.live(), self.records.rewind());
        let mut has_others = has_other_tables || live != image.len();
        self.differing.clear();
        let no_rows = TableImage::default();
        for &TableId(id) in &*occupied {
            let table = &current[id as usize];
            let image = image.tables[..kept].get(id as usize).unwrap_or(&no_rows);
            let (entities, wanted) = (table.entities(), &image.entities);
            image.each_difference(table, |row| {
                let (table, row) = (TableId(id), row as u32);
                self.differing.push(Location { table, row });
                // SAFETY: every row lists a live entity, and no two the same.
                unsafe { rewind.kill(entities[row as usize]) };
            });
            // SAFETY: likewise.
            (entities.iter().skip(wanted.len())).for_each(|&it| unsafe { rewind.kill(it) });
            has_others |= entities.len() != wanted.len();
        }
        if has_others || !self.differing.is_empty() {
            self.tables.count_all_memberships();
        }
        if has_other_tables {
            let rest = image.tables[kept..].iter().map(|it| &it.archetype[..]);
            self.tables.replace_from(kept, rest, panic);
        }
        self.tables.layout = image.layout;
        for id in 0..self.tables.components().all().len() {
            *self.tables.last_flip(ComponentId(id)) =
                image.last_flips.get(id).copied().unwrap_or(0);
        }

        // The tables that have rows now, or are to have some.
        occupied.retain(|id| id.index() < kept);
        occupied.extend(&image.filled);
        occupied.sort_unstable();
        occupied.dedup();
        let mut differing = &self.differing[..];
        for &id in &*occupied {
            let (image, known) = (
                &image.tables[id.index()],
                self.tables.all()[id.index()].len(),
            );
            let own;
            (own, differing) = differing.split_at(differing.partition_point(|it| it.table == id));
            let rows = own
                .iter()
                .map(|it| it.row as usize)
                .chain(known..image.entities.len());
            for row in rows.clone() {
                let (entity, index, row) = (image.entities[row], image.indices[row], row as u32);
                // SAFETY: all who live now lived in the image too, with other records and indices.
                unsafe { rewind.revive(entity, index, Location { table: id, row }) };
            }
            let table = self.tables.change(id);
            // SAFETY: `stage` has cloned a value for each of these entities, and the rest are in place.
            unsafe { table.commit_staged(&image.entities, rows, panic) };
            for ((_, saved), stamps) in image.columns.iter().zip(table.stamps_mut()) {
                stamps
                    .into_iter()
                    .for_each(|it| it.restore(saved, image.entities.len()));
            }
            self.tables.note_rows(id);
        }
        // SAFETY: exactly the image's entities are alive.
        unsafe { rewind.finish(&image.free) };
        Restored { has_other_tables }
    }

    /// Clones every value of `image` beside the column that it is for, or else none.
    fn stage(&mut self, image: &StoreImage) {
        self.differing
            .reserve(image.len().saturating_sub(self.differing.len()));
        let mut cloned = 0;
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            for (place, image) in image.filled() {
                let table = self.tables.of_archetype(place, &image.archetype);
                let (staged, capacity) = table.staging_for(image.entities.len());
                for ((values, _), column) in image.columns.iter().zip(staged) {
                    // SAFETY: a staging column is empty, of the same type, and has room.
                    unsafe { values.clone_to(column.data(), capacity) };
                    cloned += 1;
                }
            }
        }));
        let Err(payload) = outcome else { return };
        let mut later = FirstPanic::default();
        for (place, image) in image.filled() {
            if cloned > 0 {
                let columns = cloned.min(image.columns.len());
                let table = self.tables.of_archetype(place, &image.archetype);
                // SAFETY: those columns have just got these values.
                unsafe { table.drop_staged(columns, image.entities.len(), &mut later) };
                cloned -= columns;
            }
        }
        later.discard();
        resume_unwind(payload);
    }
}

/// What a restore has done.
#[must_use = "plans that name tables by their ids must go"]
pub(crate) struct Restored {
    /// Some id names another table than before, or none.
    pub(crate) has_other_tables: bool,
}
