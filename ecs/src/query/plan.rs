//! Which tables answer a query, and where their columns are. A world keeps one plan per query, and
//! mends it by looking only at the tables that changed since it was last used.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::fetch::Columns;
use crate::entity::TableId;
use crate::storage::{Table, Tables};

pub(super) struct Plan<C> {
    /// For every table, its columns if it matches.
    by_table: Vec<Option<C>>,
    /// The tables that match and have rows, in order of creation.
    stops: Vec<Stop>,
}

struct Stop {
    table: TableId,
    /// The place of the table's first row in the order of iteration. See [`Matches::number_rows`].
    first: AtomicUsize,
}

impl<C> Default for Plan<C> {
    fn default() -> Self {
        Self {
            by_table: Vec::new(),
            stops: Vec::new(),
        }
    }
}

impl<C: Columns> Plan<C> {
    /// Brings a plan that was right at `version` up to date.
    pub(super) fn update(&mut self, tables: &Tables, version: u64) {
        let known = self.by_table.len();
        self.by_table.resize(tables.all().len(), None);
        let sorted = self.stops.len();
        let mut stops_changed = false;
        for id in tables.changes().since(version) {
            // A table keeps its types, so one that did not match never will.
            if id.index() < known && self.by_table[id.index()].is_none() {
                continue;
            }
            let table = &tables.all()[id.index()];
            self.by_table[id.index()] = C::resolve(table);
            let wanted = self.by_table[id.index()].is_some() && !table.is_empty();
            let listed = self.stops[..sorted]
                .binary_search_by_key(&id, |stop| stop.table)
                .is_ok();
            stops_changed |= wanted != listed;
            if wanted && !listed {
                self.stops.push(Stop {
                    table: id,
                    first: AtomicUsize::new(0),
                });
            }
        }
        if stops_changed {
            self.stops
                .retain(|stop| !tables.all()[stop.table.index()].is_empty());
            self.stops.sort_unstable_by_key(|stop| stop.table);
        }
    }

    /// Applies an up-to-date plan to its tables.
    #[inline]
    pub(super) fn matches<'w>(&'w self, tables: &'w Tables) -> Matches<'w, C> {
        Matches {
            by_table: &self.by_table,
            stops: &self.stops,
            tables: tables.all(),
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
    stops: &'w [Stop],
    tables: &'w [Table],
}

impl<C: Columns> Matches<'_, C> {
    pub(super) fn table(&self, index: usize) -> Option<TableId> {
        self.stops.get(index).map(|stop| stop.table)
    }

    #[inline]
    pub(super) fn rows(self) -> usize {
        self.map(|run| run.rows.len()).sum()
    }

    /// Prepares for [`Self::runs_in`], and returns the number of rows.
    ///
    /// Other views of the plan may do this at the same time, but no table changes its length while
    /// there are views, so all store the same numbers. Relaxed suffices: a loop's tasks are ordered
    /// after this call by the scheduler.
    #[inline]
    pub(super) fn number_rows(self) -> usize {
        self.stops.iter().zip(self).fold(0, |first, (stop, run)| {
            if stop.first.load(Ordering::Relaxed) != first {
                stop.first.store(first, Ordering::Relaxed);
            }
            first + run.rows.len()
        })
    }

    /// Calls `visit` with the runs that make up `places` in the order of iteration, each with its
    /// first place. [`Self::number_rows`] must have been called.
    #[inline]
    pub(super) fn runs_in(mut self, places: Range<usize>, mut visit: impl FnMut(usize, Run<C>)) {
        if let [only] = self.stops
            && let Some(columns) = self.by_table[only.table.index()]
        {
            return visit(
                places.start,
                Run {
                    columns,
                    rows: places,
                },
            );
        }
        // Relaxed: see `number_rows`.
        let first = |stop: &Stop| stop.first.load(Ordering::Relaxed);
        let later = self.stops[1..].partition_point(|stop| first(stop) <= places.start);
        self.stops = &self.stops[later..];
        let mut place = places.start;
        let mut start = place - first(&self.stops[0]);
        while place < places.end
            && let Some(Run { columns, rows }) = self.next()
        {
            let len = (rows.end - start).min(places.end - place);
            visit(
                place,
                Run {
                    columns,
                    rows: start..start + len,
                },
            );
            place += len;
            start = 0;
        }
    }
}

impl<C: Columns> Iterator for Matches<'_, C> {
    type Item = Run<C>;

    #[inline]
    fn next(&mut self) -> Option<Run<C>> {
        let table = self.stops.split_off_first()?.table.index();
        let columns = self.by_table[table].expect("a stop is a table that matches");
        Some(Run {
            columns,
            rows: 0..self.tables[table].len(),
        })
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

    impl Columns for Counting {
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

        let version = world.store.tables().changes().version();
        world.spawn((0_u8,));
        assert_eq!(
            world.store.tables().changes().version(),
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

        let version = world.store.tables().changes().version();
        world.clear();
        let changed = world.store.tables().changes().since(version);
        assert_eq!(changed.count(), 3, "only the tables that had rows");
    }
}
