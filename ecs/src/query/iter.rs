//! Serial iteration.
//!
//! Invariant: an iterator has taken over the accesses of a view, and yields each row at most once.
#![allow(unsafe_code, reason = "items are made from column pointers")]

use std::fmt;
use std::iter::FusedIterator;
use std::marker::PhantomData;

use super::columns::Columns;
use super::plan::{Matches, Run};
use crate::storage::Tick;
use crate::{Filter, Query, ReadOnlyQuery, View};

/// The items of a [`View`], table by table.
///
/// `for_each`, `fold` and what builds on them run one plain loop per table, which the compiler can
/// vectorise. A `for` loop checks for the end of the table at each item, and stays scalar.
#[must_use = "iterators are lazy and do nothing unless consumed"]
pub struct Iter<'w, Q: Query> {
    current: Run<Q::Columns>,
    rest: Matches<'w, Q::Columns>,
    now: Tick,
    view: PhantomData<View<'w, Q>>,
}

impl<'w, Q: Query> Iterator for Iter<'w, Q> {
    type Item = Q::Item<'w>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if self.current.rows.start == self.current.rows.end {
            self.current = self.rest.next()?;
        }
        let row = self.current.rows.start;
        self.current.rows.start += 1;
        // SAFETY: no run is empty, so the row is in the table. It is yielded only now.
        Some(unsafe { Q::item(self.current.columns, row, self.now) })
    }

    /// Skips whole tables.
    #[inline]
    fn nth(&mut self, mut skipped: usize) -> Option<Self::Item> {
        while skipped >= self.current.rows.len() {
            skipped -= self.current.rows.len();
            self.current.rows.start = self.current.rows.end;
            self.current = self.rest.next()?;
        }
        self.current.rows.start += skipped;
        self.next()
    }

    fn count(self) -> usize {
        self.len()
    }

    fn last(mut self) -> Option<Self::Item> {
        self.nth(self.len().checked_sub(1)?)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.current.rows.len() + self.rest.rows();
        (len, Some(len))
    }

    #[inline]
    fn fold<A, F: FnMut(A, Self::Item) -> A>(mut self, mut total: A, mut step: F) -> A {
        loop {
            for row in self.current.rows {
                // SAFETY: as in `next`.
                total = step(total, unsafe {
                    Q::item(self.current.columns, row, self.now)
                });
            }
            match self.rest.next() {
                Some(run) => self.current = run,
                None => return total,
            }
        }
    }
}

impl<Q: Query> ExactSizeIterator for Iter<'_, Q> {}
impl<Q: Query> FusedIterator for Iter<'_, Q> {}

impl<Q: Query> fmt::Debug for Iter<'_, Q> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Iter").field("len", &self.len()).finish()
    }
}

impl<'w, Q: Query, F: Filter> IntoIterator for View<'w, Q, F> {
    type Item = Q::Item<'w>;
    type IntoIter = Iter<'w, Q>;

    #[inline]
    fn into_iter(self) -> Iter<'w, Q> {
        self.note_loop();
        let current = Run {
            columns: Q::Columns::EMPTY,
            rows: 0..0,
        };
        Iter {
            current,
            rest: self.matches,
            now: self.now,
            view: PhantomData,
        }
    }
}

impl<'v, Q: Query, F: Filter> IntoIterator for &'v mut View<'_, Q, F> {
    type Item = Q::Item<'v>;
    type IntoIter = Iter<'v, Q>;

    #[inline]
    fn into_iter(self) -> Iter<'v, Q> {
        self.iter()
    }
}

impl<'w, Q: ReadOnlyQuery, F: Filter> IntoIterator for &View<'w, Q, F> {
    type Item = Q::Item<'w>;
    type IntoIter = Iter<'w, Q>;

    #[inline]
    fn into_iter(self) -> Iter<'w, Q> {
        (*self).into_iter()
    }
}
