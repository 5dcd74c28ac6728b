//! Which rows of a table have lost their entity since a given moment. A snapshot compares only those with its copy.
//!
//! **Trusted.** A restore takes every other row to list the entity that it listed then.

use std::ops::Range;

use crate::retention::bytes_of;

/// The rows that share one entry.
const BLOCK: usize = 64;

#[derive(Debug, Default)]
pub(super) struct Vacated {
    now: Moment,
    /// By block, the count at which one of its rows was last vacated.
    blocks: Vec<u64>,
}

/// A point in one table's history.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Moment {
    /// Tells the table from all others that its world has had. 0 is no table's.
    table: u64,
    count: u64,
}

impl Vacated {
    /// Makes this the history of a new table. `table` must be above every earlier number of its world.
    pub(super) fn start_over(&mut self, table: u64) {
        self.now.table = table;
    }

    pub(super) fn now(&self) -> Moment {
        self.now
    }

    pub(super) fn resize(&mut self, rows: usize) {
        // A block that comes back may have been vacated at any time so far.
        self.blocks.resize(rows.div_ceil(BLOCK), self.now.count);
        self.blocks.shrink_to_fit();
    }

    pub(super) fn bytes(&self) -> usize {
        bytes_of(&self.blocks)
    }

    #[inline]
    pub(super) fn note<const N: usize>(&mut self, rows: [usize; N]) {
        self.now.count += 1;
        for row in rows {
            self.blocks[row / BLOCK] = self.now.count;
        }
    }

    pub(super) fn note_all(&mut self, rows: Range<usize>) {
        if !rows.is_empty() {
            self.now.count += 1;
            self.blocks[rows.start / BLOCK..rows.end.div_ceil(BLOCK)].fill(self.now.count);
        }
    }

    /// Ranges that hold each row below `len` that was vacated after `then`, in order.
    pub(super) fn since(&self, then: Moment, len: usize) -> impl Iterator<Item = Range<usize>> {
        let is_other_table = then.table != self.now.table;
        let blocks = self.blocks.iter().zip((0..len).step_by(BLOCK));
        blocks
            .filter(move |(count, _)| is_other_table || **count > then.count)
            .map(move |(_, first)| first..len.min(first + BLOCK))
    }
}
