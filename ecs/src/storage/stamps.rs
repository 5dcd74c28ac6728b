//! When each value of a tracked column was added, and when it was last written.
//!
//! **Trusted.** Queries index the arrays by row, and turn the rows found here into references.
//!
//! All stamps are relaxed atomics. Tasks of one loop share a block's stamp, but they all store the
//! same tick, and the scheduler orders a writer before any reader of its type.

use std::ops::Range;
use std::ptr::NonNull;
use std::slice;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// A moment in the serial order of a world's operations and systems. It never depends on timing.
/// 0 is before everything.
pub(crate) type Tick = u64;

/// The rows that share one summary stamp. Few, since a search pays a cache miss for every eight.
pub(crate) const BLOCK_ROWS: usize = 16;

/// The blocks that share one summary stamp of the next level.
const GROUP_BLOCKS: usize = 32;
const GROUP_ROWS: usize = GROUP_BLOCKS * BLOCK_ROWS;

/// What a reader looks for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Since {
    Added(Tick),
    Changed(Tick),
}

/// A tick for each row, with upper bounds that let a search skip what is older.
#[derive(Debug)]
struct Ticks {
    rows: Vec<AtomicU64>,
    /// For each block, at least the tick of any of its rows.
    blocks: Vec<AtomicU64>,
    /// For each group, at least the tick of any of its rows that is later than `ungrouped`.
    groups: Vec<AtomicU64>,
    /// The last loop that stamped rows and blocks. A third store for each would slow it down.
    ungrouped: AtomicU64,
    /// At least the tick of any row.
    latest: AtomicU64,
}

impl Ticks {
    fn new() -> Self {
        Self {
            rows: Vec::new(),
            blocks: Vec::new(),
            groups: Vec::new(),
            ungrouped: AtomicU64::new(0),
            latest: AtomicU64::new(FIRST),
        }
    }

    fn resize(&mut self, rows: usize) {
        resize(&mut self.rows, rows);
        resize(&mut self.blocks, rows.div_ceil(BLOCK_ROWS));
        resize(&mut self.groups, rows.div_ceil(GROUP_ROWS));
    }

    #[inline]
    fn set(&self, row: usize, tick: Tick) {
        self.rows[row].store(tick, Relaxed);
        raise(&self.blocks[row / BLOCK_ROWS], tick);
        raise(&self.groups[row / GROUP_ROWS], tick);
        raise(&self.latest, tick);
    }
}

/// The stamp of the values that were there before anybody asked.
const FIRST: Tick = 1;

fn resize(ticks: &mut Vec<AtomicU64>, len: usize) {
    ticks.reserve_exact(len.saturating_sub(ticks.len()));
    ticks.resize_with(len, || AtomicU64::new(FIRST));
    ticks.shrink_to_fit();
}

/// Not one atomic step: threads that get here at once have the same tick.
#[inline]
fn raise(bound: &AtomicU64, tick: Tick) {
    if bound.load(Relaxed) < tick {
        bound.store(tick, Relaxed);
    }
}

/// The stamps of one column, for as many rows as it has room for.
#[derive(Debug)]
pub(crate) struct Stamps {
    added: Ticks,
    /// Writes to single rows.
    changed: Ticks,
    /// The last write to the whole column. It counts for the rows that had arrived before it.
    looped: AtomicU64,
    /// When each row's entity came to this table.
    arrived: Vec<AtomicU64>,
}

impl Stamps {
    pub(super) fn new(rows: usize) -> Self {
        let mut stamps = Self {
            added: Ticks::new(),
            changed: Ticks::new(),
            looped: AtomicU64::new(0),
            arrived: Vec::new(),
        };
        stamps.resize(rows);
        stamps
    }

    pub(super) fn resize(&mut self, rows: usize) {
        self.added.resize(rows);
        self.changed.resize(rows);
        resize(&mut self.arrived, rows);
    }

    /// `row` has got a new value.
    pub(super) fn note_added(&self, row: usize, now: Tick) {
        self.put(row, [now; 3]);
    }

    /// `row` has got the value that was at `from` in `source`, and keeps that one's history.
    pub(super) fn note_moved(&self, row: usize, source: &Self, from: usize, now: Tick) {
        let added = source.added.rows[from].load(Relaxed);
        self.put(row, [added, source.last_write(from), now]);
    }

    /// The value of the row `last` has filled the hole at `row`.
    pub(super) fn note_swapped(&self, row: usize, last: usize) {
        let arrays = [&self.added.rows, &self.changed.rows, &self.arrived];
        self.put(row, arrays.map(|ticks| ticks[last].load(Relaxed)));
    }

    fn put(&self, row: usize, [added, changed, arrived]: [Tick; 3]) {
        self.added.set(row, added);
        self.changed.set(row, changed);
        self.arrived[row].store(arrived, Relaxed);
    }

    #[inline]
    pub(crate) fn note_write(&self, row: usize, now: Tick) {
        self.changed.set(row, now);
    }

    pub(crate) fn note_writes(&self, rows: Range<usize>, now: Tick) {
        let blocks = rows.start / BLOCK_ROWS..rows.end.div_ceil(BLOCK_ROWS);
        for stamps in [&self.changed.rows[rows], &self.changed.blocks[blocks]] {
            stamps.iter().for_each(|stamp| stamp.store(now, Relaxed));
        }
        self.expect_writes(now);
    }

    /// Every row may have been written. `now` must be later than the arrival of each.
    pub(crate) fn note_loop(&self, now: Tick) {
        raise(&self.looped, now);
    }

    /// Any row may be stamped with `now` through [`Self::write_arrays`].
    #[inline]
    pub(crate) fn expect_writes(&self, now: Tick) {
        raise(&self.changed.ungrouped, now);
        raise(&self.changed.latest, now);
    }

    /// As [`Self::expect_writes`], for one row.
    #[inline]
    pub(crate) fn expect_write(&self, row: usize, now: Tick) {
        raise(&self.changed.groups[row / GROUP_ROWS], now);
        raise(&self.changed.latest, now);
    }

    /// The starts of the write stamps of the rows and of the blocks, until the next resize.
    pub(crate) fn write_arrays(&self) -> [NonNull<AtomicU64>; 2] {
        [&self.changed.rows, &self.changed.blocks].map(|ticks| NonNull::from(&ticks[..]).cast())
    }

    fn last_write(&self, row: usize) -> Tick {
        let (own, looped) = (
            self.changed.rows[row].load(Relaxed),
            self.looped.load(Relaxed),
        );
        if self.arrived[row].load(Relaxed) < looped {
            own.max(looped)
        } else {
            own
        }
    }

    /// The rows below `len` that were added or changed after a tick, in order.
    pub(crate) fn rows(&self, len: usize, since: Since) -> NewerRows<'_> {
        let (ticks, tick, looped) = match since {
            Since::Added(tick) => (&self.added, tick, false),
            Since::Changed(tick) => (&self.changed, tick, self.looped.load(Relaxed) > tick),
        };
        let has_any = looped || ticks.latest.load(Relaxed) > tick;
        NewerRows {
            ticks,
            looped: looped.then_some(self),
            tick,
            len,
            blocks: 0..if has_any { len.div_ceil(BLOCK_ROWS) } else { 0 },
            found: 0,
        }
    }
}

/// A copy of a column's stamps, with all their arrays in a row. Empty if the column had none.
///
/// A restore does not turn the clock back. Only the order of ticks matters, and all later ones still
/// come after these.
#[derive(Default)]
pub(super) struct StampsImage(Vec<Tick>);

impl StampsImage {
    pub(super) fn take(&mut self, stamps: Option<&Stamps>, rows: usize) {
        self.0.clear();
        for ticks in stamps.into_iter().flat_map(|it| it.arrays(rows)) {
            self.0.extend(ticks.iter().map(|tick| tick.load(Relaxed)));
        }
    }
}

impl Stamps {
    /// Every stamp that concerns the first `rows`.
    fn arrays(&self, rows: usize) -> impl Iterator<Item = &[AtomicU64]> {
        let of_ticks = [&self.added, &self.changed]
            .into_iter()
            .flat_map(move |ticks| {
                [
                    &ticks.rows[..rows],
                    &ticks.blocks[..rows.div_ceil(BLOCK_ROWS)],
                    &ticks.groups[..rows.div_ceil(GROUP_ROWS)],
                    slice::from_ref(&ticks.ungrouped),
                    slice::from_ref(&ticks.latest),
                ]
            });
        of_ticks.chain([&self.arrived[..rows], slice::from_ref(&self.looped)])
    }

    /// Puts the stamps of the first `rows` back. If there were none yet, the values count as first.
    pub(super) fn restore(&mut self, image: &StampsImage, rows: usize) {
        let mut saved = &image.0[..];
        for ticks in self.arrays(rows) {
            match saved.split_off(..ticks.len()) {
                Some(own) => ticks
                    .iter()
                    .zip(own)
                    .for_each(|(tick, &it)| tick.store(it, Relaxed)),
                None => ticks.iter().for_each(|tick| tick.store(FIRST, Relaxed)),
            }
        }
    }
}

/// Finds rows a block at a time.
pub(crate) struct NewerRows<'a> {
    ticks: &'a Ticks,
    /// Set if the whole column was written since `tick`, so that no block can be skipped.
    looped: Option<&'a Stamps>,
    tick: Tick,
    len: usize,
    /// The blocks that are still to be searched.
    blocks: Range<usize>,
    /// A bit for each row of the block before those that is yet to be yielded.
    found: u64,
}

impl NewerRows<'_> {
    /// Moves on to the next block that may have rows.
    fn search(&mut self) -> Option<()> {
        if self.looped.is_none() {
            self.skip_older_blocks();
        }
        let (first, tick) = (self.blocks.next()? * BLOCK_ROWS, self.tick);
        let rows = first..self.len.min(first + BLOCK_ROWS);
        let push = |bits: u64, stamp: Tick| bits << 1 | u64::from(stamp > tick);
        self.found = match self.looped {
            Some(stamps) => rows.rev().map(|row| stamps.last_write(row)).fold(0, push),
            None => {
                let stamps = self.ticks.rows[rows].iter().rev();
                stamps.map(|it| it.load(Relaxed)).fold(0, push)
            }
        };
        Some(())
    }

    fn skip_older_blocks(&mut self) {
        let (ticks, tick, Range { start, end }) = (self.ticks, self.tick, &mut self.blocks);
        if ticks.ungrouped.load(Relaxed) > tick {
            *start += count_older(&ticks.blocks[*start..*end], tick);
            return;
        }
        let groups = &ticks.groups[..end.div_ceil(GROUP_BLOCKS)];
        while start < end {
            let group = *start / GROUP_BLOCKS;
            let group = group + count_older(&groups[group..], tick);
            let group_end = (*end).min((group + 1) * GROUP_BLOCKS);
            *start = (group * GROUP_BLOCKS).clamp(*start, *end);
            *start += count_older(&ticks.blocks[*start..group_end], tick);
            if *start < group_end {
                return;
            }
        }
    }
}

/// The number of stamps at the front that are not after `tick`.
#[inline]
fn count_older(stamps: &[AtomicU64], tick: Tick) -> usize {
    let is_newer = |stamp: &AtomicU64| stamp.load(Relaxed) > tick;
    // Eight at a time, so that the loop's own counting hardly shows.
    let (eights, rest) = stamps.as_chunks::<8>();
    for (number, eight) in eights.iter().enumerate() {
        if let Some(place) = eight.iter().position(is_newer) {
            return 8 * number + place;
        }
    }
    8 * eights.len() + rest.iter().position(is_newer).unwrap_or(rest.len())
}

impl Iterator for NewerRows<'_> {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        while self.found == 0 {
            self.search()?;
        }
        let bit = self.found.trailing_zeros() as usize;
        self.found &= self.found - 1;
        Some((self.blocks.start - 1) * BLOCK_ROWS + bit)
    }
}
