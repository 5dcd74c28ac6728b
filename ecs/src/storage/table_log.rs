//! Which tables changed since a given moment, found without a look at the others.
//!
//! **Trusted.** A query's plan keeps the addresses of a table's columns until `since` names it.

use std::iter::successors;

use crate::entity::TableId;

/// The tables in a linked list, most recently changed first.
#[derive(Default)]
pub(crate) struct TableLog {
    links: Vec<Link>,
    newest: Option<TableId>,
    version: u64,
}

#[derive(Clone, Copy, Default)]
struct Link {
    newer: Option<TableId>,
    older: Option<TableId>,
    version: u64,
}

impl TableLog {
    /// The number of changes so far.
    #[inline]
    pub(crate) fn version(&self) -> u64 {
        self.version
    }

    pub(super) fn note(&mut self, table: TableId) {
        if table.index() == self.links.len() {
            self.links.push(Link::default());
        }
        if self.newest != Some(table) {
            let Link { newer, older, .. } = self.links[table.index()];
            if let Some(newer) = newer {
                self.links[newer.index()].older = older;
            }
            if let Some(older) = older {
                self.links[older.index()].newer = newer;
            }
            let older = self.newest.replace(table);
            if let Some(older) = older {
                self.links[older.index()].newer = Some(table);
            }
            self.links[table.index()] = Link {
                older,
                ..Link::default()
            };
        }
        self.version += 1;
        self.links[table.index()].version = self.version;
    }

    /// Leaves only the first `tables`, which all count as changed.
    pub(super) fn start_over(&mut self, tables: usize) {
        self.links.clear();
        self.newest = None;
        (0..tables as u32).for_each(|table| self.note(TableId(table)));
    }

    /// Each table that changed after `version`, once.
    pub(crate) fn since(&self, version: u64) -> impl Iterator<Item = TableId> {
        successors(self.newest, |table| self.links[table.index()].older)
            .take_while(move |table| self.links[table.index()].version > version)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_tables_that_changed_are_visited_and_each_once() {
        let mut log = TableLog::default();
        (0..5).for_each(|table| log.note(TableId(table)));
        let before = log.version();
        for table in [0, 2, 2, 0] {
            log.note(TableId(table));
        }
        let since = |version| log.since(version).map(|table| table.0).collect::<Vec<_>>();
        assert_eq!(since(0), [0, 2, 4, 3, 1]);
        assert_eq!(since(before), [0, 2]);
        assert_eq!(since(log.version()), []);
    }
}
