//! Whole columns and their stamps, out of a store and into a new one, for saves.
//!
//! Nothing here trusts a save. The records come first, so that handles in values can be resolved.
//! They become part of a `Store` only once each live one has been given exactly one row.
#![allow(unsafe_code, reason = "typed vectors become untyped columns")]

use std::any::Any;
use std::ptr::NonNull;
use std::slice;
use std::sync::Arc;

use super::{ComponentId, ComponentType, FIRST, Stamps, Store, Table, Tick};
use crate::entity::{
    FreeIndices, Location, Records, Reservations, Reserved, SpareRecords, Subset, TableId,
};
use crate::panics::CarefulVec;
use crate::{Component, DynamicBundle, Entity};

/// In the record of an entity that has no row yet.
const UNPLACED: Location = Location {
    table: TableId::BARE,
    row: u32::MAX,
};

impl Store {
    /// The values of `T` in a table, or none if it has no such column.
    pub(crate) fn values<T: Component>(&self, table: TableId) -> &[T] {
        let table = &self.tables.all()[table.index()];
        // SAFETY: every row holds a value. Views write only under `&mut World`, which we exclude.
        let values = |it: NonNull<T>| unsafe { slice::from_raw_parts(it.as_ptr(), table.len()) };
        table.column().map_or(&[], values)
    }

    /// The stamps of a table's column of that type, if it has one and that is tracked.
    pub(crate) fn stamps(&self, table: TableId, id: ComponentId) -> Option<&Stamps> {
        let table = &self.tables.all()[table.index()];
        table.columns()[table.position(id)? as usize]
            .stamps
            .as_deref()
    }

    /// Tells when each value of that type in a table was added, and when it was last written.
    pub(crate) fn each_stamp(
        &self,
        table: TableId,
        id: ComponentId,
        mut visit: impl FnMut(Tick, Tick),
    ) {
        let (stamps, table) = (self.stamps(table, id), &self.tables.all()[table.index()]);
        for row in 0..table.position(id).map_or(0, |_| table.len()) {
            let (added, written) = stamps.map_or((FIRST, FIRST), |it| it.of_row(row));
            visit(added, written);
        }
    }

    /// When the `Next<T>` with that id was last flipped, or 0.
    pub(crate) fn last_flip(&self, id: ComponentId) -> Tick {
        self.tables.components().all()[id.0].last_flip
    }

    pub(crate) fn register_loaded(&mut self, component: ComponentType) -> ComponentId {
        self.tables.register(component)
    }

    /// Starts to stamp the values of that type, and sets its last flip if one is given.
    pub(crate) fn track_loaded(&mut self, id: ComponentId, last_flip: Option<Tick>) {
        self.tables.track(id);
        last_flip.inspect(|&it| *self.tables.last_flip(id) = it);
    }

    /// Counts every value that has stamps as written now.
    pub(crate) fn note_all_written(&mut self) {
        let now = self.take_ticks(1);
        let columns = self.tables.all().iter().flat_map(Table::columns);
        (columns.filter_map(|it| it.stamps.as_deref())).for_each(|it| it.note_loop(now));
    }
}

/// A `Vec` of components whose type is known only at run time.
pub(crate) struct LooseColumn(Box<dyn ComponentVec>);

/// Private, and implemented only here, since unsafe code relies on the answers.
trait ComponentVec: Any {
    fn component(&self) -> ComponentType;
    fn len(&self) -> usize;
    fn append(&mut self, other: Box<dyn ComponentVec>);
    /// The start of an allocation that has room for exactly the values.
    fn leak(self: Box<Self>) -> NonNull<u8>;
}

impl<T: Component> ComponentVec for CarefulVec<T> {
    fn component(&self) -> ComponentType {
        ComponentType::of_any::<T>()
    }

    fn len(&self) -> usize {
        self.0.len()
    }

    fn append(&mut self, other: Box<dyn ComponentVec>) {
        let other = (other as Box<dyn Any>).downcast::<Self>();
        self.0
            .extend(other.expect("the columns are of one type").into_vec());
    }

    fn leak(self: Box<Self>) -> NonNull<u8> {
        NonNull::from(Box::leak(self.into_vec().into_boxed_slice())).cast()
    }
}

impl LooseColumn {
    pub(crate) fn new<T: Component>(values: Vec<T>) -> Self {
        Self(Box::new(CarefulVec(values)))
    }
}

/// The rows of a table that is not in a store.
#[derive(Default)]
pub(crate) struct LooseTable {
    pub(crate) indices: Vec<u32>,
    pub(crate) columns: Vec<LooseColumn>,
}

impl LooseTable {
    /// # Panics
    /// Unless `other` has the same types, in the same order.
    pub(crate) fn append(&mut self, other: Self) {
        self.indices.extend(other.indices);
        (self.columns.iter_mut().zip(other.columns)).for_each(|(to, from)| to.0.append(from.0));
    }
}

/// The records of a store that is being loaded.
pub(crate) struct Assembly(Records);

impl Assembly {
    /// Records for `live` entities, whose next spawns get the `free` indices in that order. With the
    /// unused `gaps` they have all indices from 0 up.
    ///
    /// # Errors
    /// A free or unused index that is out of range or repeated.
    pub(crate) fn new(live: usize, free: &[u32], gaps: &[u32]) -> Result<Self, u32> {
        let (mut records, count) = (Records::new(), live + free.len() + gaps.len());
        records.reserve(count);
        (0..count).for_each(|_| _ = records.allocate(UNPLACED));
        for &index in free.iter().chain(gaps) {
            let entity = records.entity_at(index).ok_or(index)?;
            // SAFETY: it is alive.
            unsafe { records.rewind().kill(entity) };
        }
        let mut listed = FreeIndices::default();
        listed.list.extend(free);
        // SAFETY: those have just died, and the search for others starts at 0.
        unsafe { records.rewind().finish(&listed) };
        Ok(Self(records))
    }

    pub(crate) fn records(&self) -> &Records {
        &self.0
    }

    /// A store with those tables, in that order.
    ///
    /// # Errors
    /// An index that is out of range, free or repeated.
    ///
    /// # Panics
    /// Unless the first table alone has no column, no two have the same types, each column has a value
    /// for each index, and there are as many indices as live entities.
    pub(crate) fn finish(self, tables: Vec<LooseTable>) -> Result<Store, u32> {
        let (mut records, mut store, mut placed) = (self.0, Store::new(), 0);
        for (LooseTable { indices, columns }, id) in tables.into_iter().zip((0..).map(TableId)) {
            let mut entities = Vec::with_capacity(indices.len());
            for (index, row) in indices.into_iter().zip(0..) {
                let entity = records.entity_at(index).ok_or(index)?;
                let at = records.locator().locate(entity);
                at.filter(|at| at.row == UNPLACED.row).ok_or(index)?;
                // SAFETY: it is alive.
                unsafe { records.relocate(entity, Location { table: id, row }) };
                entities.push(entity);
            }
            placed += entities.len();
            assert!(columns.iter().all(|it| it.0.len() == entities.len()));
            let register = |it: &LooseColumn| store.tables.register(it.0.component());
            let archetype = Vec::from_iter(columns.iter().map(register));
            assert_eq!(store.tables.table_of(archetype.clone()), id);
            let values = (archetype.into_iter()).zip(columns.into_iter().map(|it| it.0.leak()));
            // Until the records are in, this store is only ever dropped, which does not look at them.
            let table: &mut Table = store.tables.change(id);
            // SAFETY: the table is new, and has exactly these columns, each with a value for each row.
            unsafe { table.adopt(entities, values) };
            store.tables.note_rows(id);
        }
        assert_eq!(placed, records.live());
        store.records = records;
        store.tables.count_all_memberships();
        Ok(store)
    }
}

/// Handles that a running world has reserved for the entities of a save. Those that are not spawned lapse.
pub(crate) struct Newcomers {
    spares: Arc<SpareRecords>,
    reservations: Reservations,
    /// By index in the save.
    reserved: Vec<Option<Reserved>>,
}

impl Newcomers {
    pub(crate) fn new(store: &Store) -> Self {
        Self {
            spares: Arc::clone(store.records.spares()),
            reservations: Reservations::new(),
            reserved: Vec::new(),
        }
    }

    /// Reserves a handle for each entity of `assembly`, and numbers them as that does.
    pub(crate) fn reserve(&mut self, assembly: &Assembly) -> Subset {
        let saved = (0..assembly.0.index_bound()).map(|it| assembly.0.entity_at(it as u32));
        (self.reserved).extend(saved.map(|it| it.map(|_| self.reservations.reserve(&self.spares))));
        let handles = self
            .reserved
            .iter()
            .map(|it| it.map_or(Entity::PLACEHOLDER, |it| it.entity));
        Subset::to_load(handles.collect())
    }

    /// Spawns the entity that has `index` in the save. No observer is told.
    ///
    /// # Panics
    /// Unless `store` has reserved a handle for it since its last restore, which is yet to be spawned.
    pub(crate) fn spawn(&mut self, index: u32, bundle: DynamicBundle, store: &mut Store) -> Entity {
        let reserved = self.reserved[index as usize]
            .take()
            .expect("each is spawned once");
        assert!(reserved.is_valid_in(store.records.spares()));
        // SAFETY: the handle is valid in this store, and has just left our list, so it is spawned only here.
        unsafe { store.spawn_reserved(reserved, bundle) };
        reserved.entity
    }
}

impl Drop for Newcomers {
    fn drop(&mut self) {
        (self.reserved.iter().flatten()).for_each(|&it| self.reservations.cancel(it));
    }
}
