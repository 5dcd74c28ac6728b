//! A tick for each row, under a tree of upper bounds that lets a search skip what is older.
//!
//! **Trusted.** Queries index the arrays by row, and turn the rows found here into references.
//!
//! Each stamp above the rows is at least as late as the eight below it, which fill one cache line. So a
//! search reads few lines but those that the writes have touched. A bound never falls, not even at a
//! restore: one that is too late only costs a look.
//!
//! All stamps are relaxed atomics. Tasks of one loop share the upper ones, but they all store the same
//! tick, and the scheduler orders a writer before any reader of its type.

use std::ops::Range;
use std::ptr::NonNull;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// A moment in the serial order of a world's operations and systems. It never depends on timing.
/// 0 is before everything.
pub(crate) type Tick = u64;

/// The stamp of the values that were there before anybody asked. The ticks before it are for those of a save.
pub(crate) const FIRST: Tick = 1 << 34;

/// The stamps in a line. The rows of one line are a *block*.
pub(crate) const FAN_OUT: usize = 8;

/// With the rows'. A million rows have 2000 stamps at the top.
const LEVELS: usize = 4;

#[derive(Debug)]
#[repr(C, align(64))]
struct Line([AtomicU64; FAN_OUT]);

/// A copy of one.
pub(super) type LineCopy = [Tick; FAN_OUT];

impl Line {
    #[inline]
    fn store(&self, ticks: LineCopy) {
        (self.0.iter().zip(ticks)).for_each(|(stamp, tick)| stamp.store(tick, Relaxed));
    }

    /// A bit for each stamp.
    #[inline]
    fn later_than(&self, tick: Tick) -> u32 {
        // No clock gets to 2^63, so the sign of the difference tells.
        let bit = |stamp: &AtomicU64| (tick.wrapping_sub(stamp.load(Relaxed)) >> 63) as u32;
        (self.0.iter().rev()).fold(0, |bits, stamp| 2 * bits + bit(stamp))
    }
}

/// An array of stamps that starts on a cache line.
#[derive(Debug, Default)]
pub(super) struct Level(Vec<Line>);

impl Level {
    pub(super) fn resize(&mut self, len: usize) {
        let (lines, first) = (len.div_ceil(FAN_OUT), || AtomicU64::new(FIRST));
        self.0.reserve_exact(lines.saturating_sub(self.0.len()));
        (self.0).resize_with(lines, || Line([(); FAN_OUT].map(|()| first())));
        self.0.shrink_to_fit();
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(&self.0[..])
    }

    #[inline]
    pub(super) fn at(&self, index: usize) -> &AtomicU64 {
        &self.0[index / FAN_OUT].0[index % FAN_OUT]
    }

    /// The lines that have the first `len` stamps.
    fn lines(&self, len: usize) -> &[Line] {
        &self.0[..len.div_ceil(FAN_OUT)]
    }

    pub(super) fn copy_to(&self, len: usize, copy: &mut Vec<LineCopy>) {
        let read = |line: &Line| line.0.each_ref().map(|stamp| stamp.load(Relaxed));
        copy.extend(self.lines(len).iter().map(read));
    }

    /// Puts back the front of `copy`, which it passes. Where that has ended, the stamps are [`FIRST`].
    pub(super) fn restore<'a>(&self, len: usize, copy: &mut &'a [LineCopy]) -> &'a [LineCopy] {
        let lines = self.lines(len);
        let own = copy.split_off(..lines.len()).unwrap_or_default();
        (lines.iter().zip(own)).for_each(|(line, ticks)| line.store(*ticks));
        (lines[own.len()..].iter()).for_each(|line| line.store([FIRST; FAN_OUT]));
        own
    }
}

/// How many stamps `level` needs for `rows`.
#[inline]
fn width(level: usize, rows: usize) -> usize {
    rows.div_ceil(FAN_OUT.pow(level as u32))
}

/// Makes `bound` at least `tick`, and tells whether it was less. Not one atomic step: threads that get
/// here at once have the same tick.
#[inline]
pub(crate) fn raise(bound: &AtomicU64, tick: Tick) -> bool {
    let is_less = bound.load(Relaxed) < tick;
    if is_less {
        bound.store(tick, Relaxed);
    }
    is_less
}

#[derive(Debug)]
pub(crate) struct Ticks {
    /// From the rows' own up.
    levels: [Level; LEVELS],
    /// The root of the tree.
    latest: AtomicU64,
}

impl Ticks {
    pub(super) fn new() -> Self {
        Self {
            levels: Default::default(),
            latest: AtomicU64::new(FIRST),
        }
    }

    pub(super) fn resize(&mut self, rows: usize) {
        for (level, stamps) in self.levels.iter_mut().enumerate() {
            stamps.resize(width(level, rows));
        }
    }

    pub(super) fn bytes(&self) -> usize {
        self.levels.iter().map(Level::bytes).sum()
    }

    #[inline]
    pub(super) fn get(&self, row: usize) -> Tick {
        self.levels[0].at(row).load(Relaxed)
    }

    #[inline]
    pub(super) fn set(&self, row: usize, tick: Tick) {
        self.levels[0].at(row).store(tick, Relaxed);
        self.raise_from(1, row / FAN_OUT, tick);
    }

    pub(super) fn set_all(&self, rows: Range<usize>, tick: Tick) {
        let whole = rows.start.div_ceil(FAN_OUT)..rows.end / FAN_OUT;
        let lines = self.levels[0].0.get(whole.clone()).unwrap_or_default();
        lines.iter().for_each(|line| line.store([tick; FAN_OUT]));
        let head = rows.start..rows.end.min(whole.start * FAN_OUT);
        let tail = head.end.max(whole.end * FAN_OUT)..rows.end;
        (head.chain(tail)).for_each(|row| self.levels[0].at(row).store(tick, Relaxed));
        let mut below = rows;
        for level in &self.levels[1..] {
            below = below.start / FAN_OUT..below.end.div_ceil(FAN_OUT);
            (below.clone()).for_each(|index| _ = raise(level.at(index), tick));
        }
        raise(&self.latest, tick);
    }

    /// Raises stamp `index` of `level`, and those above it.
    #[inline]
    pub(crate) fn raise_from(&self, level: usize, mut index: usize, tick: Tick) {
        for level in &self.levels[level..] {
            if !raise(level.at(index), tick) {
                return;
            }
            index /= FAN_OUT;
        }
        raise(&self.latest, tick);
    }

    /// The starts of the stamps of the rows and of the blocks, until the next resize. Whoever stamps a
    /// row there must do as [`Self::set`] does.
    pub(crate) fn arrays(&self) -> [NonNull<AtomicU64>; 2] {
        [0, 1].map(|level| NonNull::from(&self.levels[level].0[..]).cast())
    }

    pub(super) fn copy_to(&self, rows: usize, copy: &mut Vec<LineCopy>) {
        self.levels[0].copy_to(rows, copy);
    }

    /// As [`Level::restore`].
    pub(super) fn restore(&self, rows: usize, copy: &mut &[LineCopy]) {
        for (block, ticks) in self.levels[0].restore(rows, copy).iter().enumerate() {
            self.raise_from(1, block, ticks.iter().copied().fold(FIRST, Tick::max));
        }
    }

    /// The rows below `len` whose ticks are after `tick`, in order.
    pub(super) fn after(&self, tick: Tick, len: usize) -> LaterRows<'_> {
        let has_any = self.latest.load(Relaxed) > tick;
        LaterRows {
            ticks: self,
            tick,
            len,
            top_lines: 0..width(LEVELS, len) * usize::from(has_any),
            found: [Found::default(); LEVELS],
        }
    }
}

/// The stamps of one line that are late enough, and have not been followed yet.
#[derive(Clone, Copy, Default)]
struct Found {
    line: usize,
    bits: u32,
}

impl Found {
    /// The first one's place in its level.
    #[inline]
    fn pop(&mut self) -> usize {
        let bit = self.bits.trailing_zeros() as usize;
        self.bits &= self.bits - 1;
        self.line * FAN_OUT + bit
    }
}

/// Walks the tree depth first.
pub(crate) struct LaterRows<'a> {
    ticks: &'a Ticks,
    tick: Tick,
    len: usize,
    /// Those that are still to be searched.
    top_lines: Range<usize>,
    /// By level.
    found: [Found; LEVELS],
}

impl LaterRows<'_> {
    /// Moves on to the next block that has rows.
    fn search(&mut self) -> Option<()> {
        let (levels, tick) = (&self.ticks.levels, self.tick);
        let is_later = |stamp: &AtomicU64| stamp.load(Relaxed) > tick;
        let is_open = |&line: &usize| levels[LEVELS - 1].0[line].0.iter().any(is_later);
        while self.found[0].bits == 0 {
            let open = (1..LEVELS).find(|&level| self.found[level].bits != 0);
            let (level, line) = match open {
                Some(level) => (level - 1, self.found[level].pop()),
                None => (LEVELS - 1, self.top_lines.find(is_open)?),
            };
            // The stamps of rows that the table no longer has come last.
            let first_row = line << (FAN_OUT.ilog2() as usize * (level + 1));
            let rows_left = self.len.checked_sub(first_row).filter(|it| *it > 0)?;
            let bits = levels[level].0[line].later_than(tick) & ((1 << FAN_OUT.min(rows_left)) - 1);
            self.found[level] = Found { line, bits };
        }
        Some(())
    }
}

impl Iterator for LaterRows<'_> {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        if self.found[0].bits == 0 {
            self.search()?;
        }
        Some(self.found[0].pop())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ticks(rows: usize) -> Ticks {
        let mut ticks = Ticks::new();
        ticks.resize(rows);
        ticks
    }

    #[test]
    fn a_search_finds_the_later_rows_below_any_length() {
        let (rows, ticks) = (9000, ticks(9000));
        let written = [0, 7, 8, 63, 64, 511, 512, 4095, 4096, 4097, 8999];
        for (&row, tick) in written.iter().zip(FIRST + 1..) {
            ticks.set(row, tick);
        }
        for len in written.into_iter().chain([1, 9, 513, rows]) {
            for tick in FIRST - 1..FIRST + 13 {
                let expected = (0..len).filter(|&row| ticks.get(row) > tick);
                assert!(ticks.after(tick, len).eq(expected), "{len} {tick}");
            }
        }
    }

    #[test]
    fn any_range_is_set_exactly() {
        for (start, len) in (0..20).flat_map(|start| (0..30).map(move |len| (start, len))) {
            let ticks = ticks(50);
            ticks.set_all(start..start + len, FIRST + 1);
            assert!(ticks.after(FIRST, 50).eq(start..start + len));
        }
    }

    #[test]
    fn a_restore_is_found_under_bounds_that_are_too_late_or_too_early() {
        let (used, mut copy) = (ticks(200), Vec::new());
        used.set(100, FIRST + 5);
        used.copy_to(101, &mut copy);
        used.set_all(0..200, FIRST + 9);
        for ticks in [used, ticks(200)] {
            ticks.restore(101, &mut &copy[..]);
            assert!(ticks.after(FIRST + 4, 101).eq([100]) && ticks.after(FIRST + 5, 101).eq([]));
        }
    }
}
