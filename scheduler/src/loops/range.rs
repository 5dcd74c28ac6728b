//! A range, and its chunks.
//!
//! **Trusted.** `slice` relies on chunks being disjoint, and inside the range.

use std::ops::Range;

/// The indices `begin..end`, and the size of the chunks that a task gets them in.
///
/// A plain `Range<usize>` converts to one with grain 0.
///
/// ```
/// use scheduler::ParallelRange;
///
/// assert_eq!(ParallelRange::from(5..50), ParallelRange::new(5, 50, 0));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ParallelRange {
    /// The first index.
    pub begin: usize,
    /// One past the last index. The loop is empty unless this is above `begin`.
    pub end: usize,
    /// Chunks start at `begin + k * grain`, and only the last may be short, on any number of
    /// threads. With 0, the scheduler chooses.
    pub grain: usize,
}

impl ParallelRange {
    /// The indices `begin..end`, in chunks of `grain`.
    #[must_use]
    pub const fn new(begin: usize, end: usize, grain: usize) -> Self {
        Self { begin, end, grain }
    }

    pub(super) const fn len(self) -> usize {
        self.end.saturating_sub(self.begin)
    }

    /// Cuts the range, with the grain that `choose` finds for its length if it has none.
    #[inline]
    pub(super) fn chunks(self, choose: impl FnOnce(usize) -> usize) -> Chunks {
        let grain = if self.grain == 0 {
            choose(self.len()).max(1)
        } else {
            self.grain
        };
        Chunks {
            range: Self { grain, ..self },
            count: self.len().div_ceil(grain),
        }
    }
}

impl From<Range<usize>> for ParallelRange {
    fn from(range: Range<usize>) -> Self {
        Self::new(range.start, range.end, 0)
    }
}

/// A range with a grain above 0.
#[derive(Clone, Copy)]
pub(super) struct Chunks {
    range: ParallelRange,
    pub(super) count: usize,
}

impl Chunks {
    /// The indices of one chunk. No sum here passes the range's end.
    #[inline]
    pub(super) fn get(self, number: usize) -> Range<usize> {
        debug_assert!(number < self.count);
        let ParallelRange { begin, end, grain } = self.range;
        let start = begin + number * grain;
        start..start + grain.min(end - start)
    }
}
