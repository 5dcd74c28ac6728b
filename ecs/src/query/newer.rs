//! The items of the entities whose stamps are later than a tick.
//!
//! Invariant: an iterator holds the accesses of a view, and yields each row at most once.
#![allow(unsafe_code, reason = "items are made from column pointers")]

use std::fmt;
use std::marker::PhantomData;

use super::columns::Columns;
use super::plan::Matches;
use crate::storage::{Since, StampedRows, Tick};
use crate::{Component, Entity, Query, View, With};

/// The entities of [`Added`](crate::Added) or [`Changed`](crate::Changed), with their items.
#[must_use = "iterators are lazy and do nothing unless consumed"]
pub struct Newer<'w, T: Component, Q: Query> {
    current: Option<(Rows<'w, Q>, StampedRows<'w>)>,
    rest: Matches<'w, Q::Columns>,
    since: Since,
    now: Tick,
    view: PhantomData<View<'w, Q, With<T>>>,
}

/// One table.
struct Rows<'w, Q: Query> {
    entities: &'w [Entity],
    columns: Q::Columns,
}

impl<'w, Q: Query> Rows<'w, Q> {
    /// # Safety
    /// The caller must hold the query's accesses to that row for `'w`.
    #[inline]
    unsafe fn item(&self, row: usize, now: Tick) -> (Entity, Q::Item<'w>) {
        let entity = self.entities[row];
        // SAFETY: the table has the row. The rest is the caller's promise.
        unsafe {
            self.columns.note_row(row, now);
            (entity, Q::item(self.columns, row, now))
        }
    }
}

impl<'w, T: Component, Q: Query> View<'w, Q, With<T>> {
    /// Those whose `T` was added or changed after a tick, in the order of iteration. `T` must be tracked.
    ///
    /// If the query writes, the bound on its `Loan` keeps the view borrowed for as long as the items live.
    #[inline]
    pub(crate) fn newer<'s, 'v>(&'s mut self, since: Since) -> Newer<'v, T, Q>
    where
        'w: 'v,
        Q::Loan<'s>: 'v,
    {
        Newer {
            current: None,
            rest: self.matches,
            since,
            now: self.now,
            view: PhantomData,
        }
    }
}

impl<'w, T: Component, Q: Query> Newer<'w, T, Q> {
    fn next_table(&mut self) -> Option<(Rows<'w, Q>, StampedRows<'w>)> {
        let ((_, table), run) = self.rest.tables().next().zip(self.rest.next())?;
        let stamps = table.stamps::<T>().expect("the type is tracked");
        let (entities, columns) = (table.entities(), run.columns);
        Some((
            Rows { entities, columns },
            stamps.rows(table.len(), self.since),
        ))
    }
}

impl<'w, T: Component, Q: Query> Iterator for Newer<'w, T, Q> {
    type Item = (Entity, Q::Item<'w>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some((table, rows)) = &mut self.current
                && let Some(row) = rows.next()
            {
                // SAFETY: the module's invariant.
                return Some(unsafe { table.item(row, self.now) });
            }
            self.current = Some(self.next_table()?);
        }
    }

    #[inline]
    fn fold<A, F: FnMut(A, Self::Item) -> A>(mut self, mut total: A, mut step: F) -> A {
        while let Some((table, rows)) = self.current.take().or_else(|| self.next_table()) {
            total = rows.fold(total, |total, row| {
                // SAFETY: the module's invariant.
                step(total, unsafe { table.item(row, self.now) })
            });
        }
        total
    }
}

impl<T: Component, Q: Query> fmt::Debug for Newer<'_, T, Q> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Newer").finish_non_exhaustive()
    }
}
