//! Which tables answer a query, and where their columns are. A world keeps one plan per query, and
//! mends it by looking only at the tables that changed since it was last used.
//!
//! **Trusted.** Views follow a plan's addresses, and hand out each row of its runs once.

use std::iter::{from_fn, successors};
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};

use super::columns::Columns;
use crate::Filter;
use crate::bit_set::BitSet;
use crate::entity::TableId;
use crate::storage::{Table, Tables};

/// Ends the list of tables.
const END: u32 = u32::MAX;

/// For the columns `C`, in the tables that pass the filter `F`.
pub(super) struct Plan<C, F = ()> {
    /// For every table, its columns if it matches.
    by_table: Vec<Option<C>>,
    list: TableList,
    filter: PhantomData<fn() -> F>,
}

/// The tables that match and have rows, in order of creation. It is a linked list, so that one can
/// join or leave without moving the others.
#[derive(Default)]
struct TableList {
    first: Option<u32>,
    /// By table.
    next: Vec<u32>,
    members: BitSet,
    /// One for each member. See [`Matches::number_rows`].
    numbered: Vec<MatchedTable>,
    /// Whether the query writes a column that has stamps.
    tracked: bool,
}

#[derive(Default)]
struct MatchedTable {
    table: AtomicU32,
    /// The place of the table's first row in the order of iteration.
    first_place: AtomicUsize,
}

impl TableList {
    /// Adds `table`, or removes it if it is listed.
    fn toggle(&mut self, table: usize) {
        let before = self.members.before(table);
        let mut link = before.map_or(self.first.unwrap_or(END), |it| self.next[it]);
        if self.members.contains(table) {
            link = self.next[table];
            self.numbered.pop();
        } else {
            self.next[table] = link;
            link = table as u32;
            self.numbered.push(MatchedTable::default());
        }
        match before {
            Some(before) => self.next[before] = link,
            None => self.first = Some(link).filter(|&link| link != END),
        }
        self.members.set(table, !self.members.contains(table));
    }
}

impl<C, F> Default for Plan<C, F> {
    fn default() -> Self {
        Self {
            by_table: Vec::new(),
            list: TableList::default(),
            filter: PhantomData,
        }
    }
}

impl<C: Columns, F: Filter> Plan<C, F> {
    /// Brings a plan that was right at `version` up to date.
    pub(super) fn update(&mut self, tables: &Tables, version: u64) {
        let (known, count) = (self.by_table.len(), tables.all().len());
        self.by_table.resize(count, None);
        self.list.next.resize(count, END);
        self.list.members.resize(count);
        for index in tables.log().since(version).map(TableId::index) {
            // A table keeps its types, so one that did not match never will.
            if index < known && self.by_table[index].is_none() {
                continue;
            }
            let table = &tables.all()[index];
            let columns = F::Columns::resolve(table).and_then(|_| C::resolve(table));
            self.by_table[index] = columns;
            self.list.tracked |= columns.is_some_and(C::is_tracked);
            if (columns.is_some() && !table.is_empty()) != self.list.members.contains(index) {
                self.list.toggle(index);
            }
        }
    }

    /// Applies an up-to-date plan to its tables.
    #[inline]
    pub(super) fn matches<'w>(&'w self, tables: &'w Tables) -> Matches<'w, C> {
        debug_assert_eq!(self.by_table.len(), tables.all().len());
        Matches {
            by_table: &self.by_table,
            list: &self.list,
            tables: tables.all(),
            current: self.list.first.unwrap_or(END),
        }
    }
}

/// Consecutive rows of one table.
pub(super) struct Run<C> {
    pub(super) columns: C,
    pub(super) rows: Range<usize>,
}

/// The tables that match a query and have rows. As an iterator, it yields each as one run.
#[derive(Clone, Copy)]
pub(super) struct Matches<'w, C> {
    pub(super) by_table: &'w [Option<C>],
    list: &'w TableList,
    tables: &'w [Table],
    current: u32,
}

impl<'w, C: Columns> Matches<'w, C> {
    #[inline]
    pub(super) fn tracked(&self) -> bool {
        self.list.tracked
    }

    #[inline]
    pub(super) fn table_after(&self, table: Option<TableId>) -> Option<TableId> {
        let next = table.map_or(self.current, |table| self.list.next[table.index()]);
        (next != END).then_some(TableId(next))
    }

    #[inline]
    pub(super) fn tables(self) -> impl Iterator<Item = (TableId, &'w Table)> {
        successors(self.table_after(None), move |&id| {
            self.table_after(Some(id))
        })
        .map(move |id| (id, &self.tables[id.index()]))
    }

    #[inline]
    pub(super) fn rows(self) -> usize {
        self.tables().map(|(_, table)| table.len()).sum()
    }

    /// Prepares for [`Self::runs`], and returns the number of rows.
    ///
    /// Other views of the plan may do this at the same time, but no table changes its length while
    /// there are views, so all store the same numbers. Relaxed suffices: a loop's tasks are ordered
    /// after this call by the scheduler.
    #[inline]
    pub(super) fn number_rows(self) -> usize {
        let tables = self.list.numbered.iter().zip(self.tables());
        tables.fold(0, |first, (entry, (id, table))| {
            // A store would take the cache line from the other cores.
            if (entry.table.load(Relaxed), entry.first_place.load(Relaxed)) != (id.0, first) {
                entry.table.store(id.0, Relaxed);
                entry.first_place.store(first, Relaxed);
            }
            first + table.len()
        })
    }

    /// The runs that make up `places` in the order of iteration, each with its first place.
    /// [`Self::number_rows`] must have been called.
    #[inline]
    pub(super) fn runs(mut self, places: Range<usize>) -> impl Iterator<Item = (usize, Run<C>)> {
        // Relaxed: see `number_rows`.
        let first = |entry: &MatchedTable| entry.first_place.load(Relaxed);
        let (numbered, mut place) = (&self.list.numbered, places.start);
        let mut start = 0;
        if !places.is_empty() {
            let entry = &numbered[numbered[1..].partition_point(|entry| first(entry) <= place)];
            (self.current, start) = (entry.table.load(Relaxed), place - first(entry));
        }
        from_fn(move || {
            let Run { columns, rows } = (place < places.end).then(|| self.next())??;
            let rows = start..rows.end.min(start + (places.end - place));
            let first = place;
            (place, start) = (place + rows.len(), 0);
            Some((first, Run { columns, rows }))
        })
    }

    /// Calls `visit` with each of [`Self::runs`]. `places` must not be empty.
    #[inline]
    pub(super) fn runs_in(self, places: Range<usize>, mut visit: impl FnMut(usize, Run<C>)) {
        if self.list.numbered.len() == 1
            && let Some(columns) = self.by_table[self.current as usize]
        {
            let (first, rows) = (places.start, places);
            return visit(first, Run { columns, rows });
        }
        self.runs(places).for_each(|(first, run)| visit(first, run));
    }
}

impl<C: Columns> Iterator for Matches<'_, C> {
    type Item = Run<C>;

    #[inline]
    fn next(&mut self) -> Option<Run<C>> {
        let index = self.current as usize;
        // `END` is past the last table.
        let rows = 0..self.tables.get(index)?.len();
        self.current = self.list.next[index];
        let columns = self.by_table[index].expect("a listed table matches");
        Some(Run { columns, rows })
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;
    use crate::World;

    thread_local!(static LOOKS: Cell<usize> = const { Cell::new(0) });

    /// Matches the tables that have a `u8`, and counts the tables that it is shown.
    #[derive(Clone, Copy)]
    struct Counting;

    // SAFETY: it has no address.
    #[allow(unsafe_code, reason = "the trait is unsafe")]
    unsafe impl Columns for Counting {
        const EMPTY: Self = Self;

        fn resolve(table: &Table) -> Option<Self> {
            LOOKS.set(LOOKS.get() + 1);
            table.column::<u8>().map(|_| Self)
        }
    }

    #[test]
    fn tables_that_are_empty_or_do_not_match_are_not_looked_at() {
        let mut world = World::new();
        let emptied = [world.spawn((0_u8, 'a')), world.spawn((0_u8, true))];
        emptied
            .iter()
            .for_each(|&entity| world.despawn(entity).unwrap());
        world.spawn(('a',));
        world.spawn((true,));
        world.reserve::<(u8,)>(2);
        world.spawn((0_u8,));

        let mut plan = Plan::<Counting>::default();
        plan.update(world.store.tables(), 0);
        assert_eq!(plan.matches(world.store.tables()).count(), 1);

        let version = world.store.tables().log().version();
        world.spawn((0_u8,));
        assert_eq!(
            world.store.tables().log().version(),
            version,
            "the plan is still current"
        );

        for _ in 0..10 {
            for visitor in [world.spawn((0_u8, true)), world.spawn(())] {
                world.despawn(visitor).unwrap();
            }
        }
        LOOKS.set(0);
        plan.update(world.store.tables(), version);
        assert_eq!(LOOKS.get(), 1);
        assert_eq!(plan.matches(world.store.tables()).count(), 1);

        let version = world.store.tables().log().version();
        world.clear();
        let changed = world.store.tables().log().since(version);
        assert_eq!(changed.count(), 3, "only the tables that had rows");
    }
}
