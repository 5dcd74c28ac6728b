//! When each value of a tracked column was added, and when it was last written.
//!
//! **Trusted.** Queries turn the rows found here into references. `ticks` says why all is relaxed.

use std::iter::Chain;
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::ticks::{LaterRows, Level, LineCopy, Tick, Ticks, raise};

/// What a reader looks for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Since {
    Added(Tick),
    Changed(Tick),
}

/// The stamps of one column, for as many rows as it has room for.
#[derive(Debug)]
pub(crate) struct Stamps {
    added: Ticks,
    /// Writes to single rows.
    pub(crate) changed: Ticks,
    /// The last write to the whole column. It counts for the rows that had arrived before it.
    looped: AtomicU64,
    /// When each row's entity came to this table.
    arrived: Level,
    /// No row came later.
    last_arrival: AtomicU64,
}

impl Stamps {
    pub(super) fn new(rows: usize) -> Self {
        let mut stamps = Self {
            added: Ticks::new(),
            changed: Ticks::new(),
            looped: AtomicU64::new(0),
            arrived: Level::default(),
            last_arrival: AtomicU64::new(0),
        };
        stamps.resize(rows);
        stamps
    }

    pub(super) fn resize(&mut self, rows: usize) {
        self.added.resize(rows);
        self.changed.resize(rows);
        self.arrived.resize(rows);
    }

    pub(super) fn bytes(&self) -> usize {
        self.added.bytes() + self.changed.bytes() + self.arrived.bytes()
    }

    /// `row` has got a new value.
    pub(super) fn note_added(&self, row: usize, now: Tick) {
        self.put(row, [now; 3]);
    }

    /// `row` has got the value that was at `from` in `source`, and keeps that one's history.
    pub(super) fn note_moved(&self, row: usize, source: &Self, from: usize, now: Tick) {
        let added = source.added.get(from);
        self.put(row, [added, source.last_write(from), now]);
    }

    /// The value of the row `last` has filled the hole at `row`.
    pub(super) fn note_swapped(&self, row: usize, last: usize) {
        let arrived = self.arrived.at(last).load(Relaxed);
        self.put(row, [self.added.get(last), self.changed.get(last), arrived]);
    }

    fn put(&self, row: usize, [added, changed, arrived]: [Tick; 3]) {
        self.added.set(row, added);
        self.changed.set(row, changed);
        self.arrived.at(row).store(arrived, Relaxed);
        raise(&self.last_arrival, arrived);
    }

    #[inline]
    pub(crate) fn note_write(&self, row: usize, now: Tick) {
        self.changed.set(row, now);
    }

    pub(crate) fn note_writes(&self, rows: Range<usize>, now: Tick) {
        self.changed.set_all(rows, now);
    }

    /// Every row may have been written. `now` must be later than the arrival of each.
    pub(crate) fn note_loop(&self, now: Tick) {
        raise(&self.looped, now);
    }

    #[inline]
    fn last_write(&self, row: usize) -> Tick {
        let (own, looped) = (self.changed.get(row), self.looped.load(Relaxed));
        if self.arrived.at(row).load(Relaxed) < looped {
            own.max(looped)
        } else {
            own
        }
    }

    /// When the value of `row` was added, and when it was last written.
    #[cfg(feature = "serde")]
    #[inline]
    pub(super) fn of_row(&self, row: usize) -> (Tick, Tick) {
        (self.added.get(row), self.last_write(row))
    }

    /// Gives `rows` the stamps that a save has for them.
    #[cfg(feature = "serde")]
    pub(crate) fn load(&self, rows: Range<usize>, added: Tick, written: Tick) {
        self.added.set_all(rows.clone(), added);
        self.changed.set_all(rows, written);
    }

    /// Whether the value of `row` has been written, since it was added and after `tick`.
    pub(super) fn is_rewritten(&self, row: usize, tick: Tick) -> bool {
        self.last_write(row) > self.added.get(row).max(tick)
    }

    /// If the whole column was written after `tick`, the rows below `len` that have come since.
    pub(super) fn missed_by_loop(
        &self,
        len: usize,
        tick: Tick,
    ) -> Option<impl Iterator<Item = usize>> {
        let looped = Some(self.looped.load(Relaxed)).filter(|&it| it > tick)?;
        let rows = 0..len * usize::from(self.last_arrival.load(Relaxed) >= looped);
        Some(rows.filter(move |&row| self.arrived.at(row).load(Relaxed) >= looped))
    }

    /// The rows below `len` that were added or changed after a tick, in order.
    pub(crate) fn rows(&self, len: usize, since: Since) -> StampedRows<'_> {
        let (ticks, tick, looped) = match since {
            Since::Added(tick) => (&self.added, tick, false),
            Since::Changed(tick) => (&self.changed, tick, self.looped.load(Relaxed) > tick),
        };
        // After a write to the whole column, no row can be skipped.
        let (scanned, searched) = if looped { (len, 0) } else { (0, len) };
        let scan = Scan {
            stamps: self,
            rows: 0..scanned,
            tick,
        };
        scan.chain(ticks.after(tick, searched))
    }
}

pub(crate) type StampedRows<'a> = Chain<Scan<'a>, LaterRows<'a>>;

/// Looks at each row for a write after a tick.
pub(crate) struct Scan<'a> {
    stamps: &'a Stamps,
    rows: Range<usize>,
    tick: Tick,
}

impl Iterator for Scan<'_> {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        self.rows
            .find(|&row| self.stamps.last_write(row) > self.tick)
    }
}

/// A copy of a column's stamps, with their arrays in a row and without the bounds. Empty if the column had none.
///
/// A restore does not turn the clock back. Only the order of ticks matters, and all later ones still
/// come after these.
#[derive(Default)]
pub(super) struct StampsImage {
    lines: Vec<LineCopy>,
    looped: Tick,
    last_arrival: Tick,
}

impl StampsImage {
    pub(super) fn take(&mut self, stamps: Option<&Stamps>, rows: usize) {
        self.lines.clear();
        self.looped = stamps.map_or(0, |it| it.looped.load(Relaxed));
        self.last_arrival = stamps.map_or(0, |it| it.last_arrival.load(Relaxed));
        if let Some(stamps) = stamps {
            stamps.added.copy_to(rows, &mut self.lines);
            stamps.changed.copy_to(rows, &mut self.lines);
            stamps.arrived.copy_to(rows, &mut self.lines);
        }
    }
}

impl Stamps {
    /// Puts the stamps of the first `rows` back. If there were none yet, the values count as first.
    pub(super) fn restore(&mut self, image: &StampsImage, rows: usize) {
        let mut saved = &image.lines[..];
        self.added.restore(rows, &mut saved);
        self.changed.restore(rows, &mut saved);
        self.arrived.restore(rows, &mut saved);
        self.looped.store(image.looped, Relaxed);
        self.last_arrival.store(image.last_arrival, Relaxed);
    }
}
