//! How many positions an iterator has, and where they are cut.
//!
//! The cuts of a reduction decide how floats round. So they may depend on lengths, on the user's limits and on
//! whether a type needs a drop. They must not depend on threads or time, nor on `size_of` or `usize::MAX`, which
//! differ between machines.
//!
//! **Trusted.** Unsafe code relies on the leaves' spans being disjoint, and covering all positions.

use std::mem;
use std::ops::Range;

/// With this many outer items there is enough to share, and an inner iterator with fewer is not worth a loop.
pub(super) const MANY: usize = 32;

/// An iterator with more positions is run as several, one after the other, so that a 32-bit machine can
/// count them.
pub(super) const LONGEST: usize = 1 << 31;

pub(super) const TOO_LONG: &str = "the parallel iterator has more than `usize::MAX` items";

/// Up to this many positions are each a leaf of a plain reduction, since they may be heavy.
const SINGLE_LEAVES: usize = 1024;

/// The next lengths get leaves this short, so that a clump of heavy items falls into several.
pub(super) const SHORT_LEAF: usize = 16;

/// A long iterator gets up to this many leaves, so that their fixed costs vanish beside the work.
const MOST_LEAVES: usize = 512;

/// Long leaves are a multiple of this, so that a vectorised loop has no scalar tail.
const VECTOR_WIDTH: usize = 32;

/// The leaves of a `fold`, or of a reduction whose results own memory. Each costs a value that is made and merged,
/// and a type cannot tell how much that is: an array needs no drop.
const FEW_LEAVES: usize = 30;

/// The items of a longer iterator are likely to be light, beside values that own memory. So beyond this length
/// it gets only this many.
const FEWER_LEAVES: (usize, usize) = (4096, 12);

/// But there is one for every so many positions.
const LONG_LEAF: usize = 1 << 16;

/// Where a consumer lets its items be cut into stretches.
#[derive(Clone, Copy, Debug)]
pub enum Cut {
    /// The result does not depend on it, so the loop chooses.
    Anywhere,
    /// Into fixed leaves, whose results are plain values.
    Plain,
    /// Into a few, because their results own memory.
    Owning,
    /// Into as few, because each makes an accumulator, which may own memory.
    Fold { owns: bool },
}

impl Cut {
    /// For a reduction to a `T`.
    pub(super) const fn reducing<T>() -> Self {
        match mem::needs_drop::<T>() {
            true => Self::Owning,
            false => Self::Plain,
        }
    }
}

/// What a consumer needs to know about an iterator before it starts.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub(super) positions: usize,
    /// Whether each position holds one item. A wrong `ParallelSource` can make this a lie, so
    /// unsafe code counts the items that it gets.
    pub(super) exact: bool,
    /// False if the order of the positions is not that of the items, as in a bridge.
    pub(super) is_ordered: bool,
    /// The fewest positions that the user wants in a chunk; at least 1.
    pub(super) min_len: usize,
    /// The most; at least 1. In a conflict, `min_len` wins.
    pub(super) max_len: usize,
}

impl Shape {
    /// `len` positions of one item each.
    #[inline]
    pub(super) fn exact(len: usize) -> Self {
        Self {
            positions: len,
            exact: true,
            is_ordered: true,
            min_len: 1,
            max_len: usize::MAX,
        }
    }

    /// The same positions, with any number of items at each.
    #[inline]
    pub(super) fn inexact(mut self) -> Self {
        self.exact = false;
        self
    }

    #[inline]
    pub(super) fn with_positions(self, positions: usize) -> Self {
        Self { positions, ..self }
    }

    /// Adds the limits on chunks that `other` has.
    #[inline]
    pub(super) fn with_limits_of(mut self, other: Self) -> Self {
        self.min_len = self.min_len.max(other.min_len);
        self.max_len = self.max_len.min(other.max_len);
        self
    }

    /// The grain of a loop over the leaves. Under the user's upper limit a chunk is one leaf.
    #[inline]
    pub(super) fn grain(self) -> usize {
        usize::from(self.max_len < usize::MAX)
    }

    /// Whether it needs no loop of its own, as one of `width` inner iterators.
    #[inline]
    pub(super) fn is_too_short(self, width: usize) -> bool {
        self.positions < 2 || self.positions < MANY.min(self.max_len) && width >= MANY
    }

    /// Its leaves, as one of `width` inner iterators.
    #[inline]
    pub(super) fn leaves(self, cut: Cut, width: usize) -> Leaves {
        let positions = self.positions;
        let natural = match cut {
            Cut::Anywhere if self.grain() == 0 => 1,
            Cut::Anywhere | Cut::Plain if positions <= SINGLE_LEAVES => 1,
            Cut::Anywhere | Cut::Plain if positions <= SHORT_LEAF * SINGLE_LEAVES => SHORT_LEAF,
            Cut::Anywhere | Cut::Plain => {
                (positions.div_ceil(MOST_LEAVES)).next_multiple_of(VECTOR_WIDTH)
            }
            Cut::Owning => positions.div_ceil(few_leaves(positions, true, 1)),
            Cut::Fold { owns } => positions.div_ceil(few_leaves(positions, owns, width)),
        };
        let len = natural.min(self.max_len).max(self.min_len);
        // A rest that is too short to be a leaf goes to the leaf before it. Divisions are slow, so the common
        // lengths go without.
        let count = match len {
            1 => positions,
            _ => positions / len + usize::from(positions % len >= self.min_len),
        };
        Leaves {
            positions,
            len,
            count: count.max(usize::from(positions > 0)),
        }
    }
}

/// How many costly leaves an iterator gets, as one of `width` inner ones.
#[inline]
fn few_leaves(positions: usize, owns: bool, width: usize) -> usize {
    let share = match owns && positions > FEWER_LEAVES.0 {
        true => FEWER_LEAVES.1 / width,
        false => FEW_LEAVES / width,
    };
    let by_length = match (width, owns) {
        (1, _) => positions / LONG_LEAF,
        // The outer loop may have used up the accumulators that are promised for a million items.
        (_, true) => positions / (8 * LONG_LEAF),
        // Cheap ones are worth spending on an inner iterator that may hold all the work.
        (_, false) => positions.isqrt() / 7 * usize::from(share < 2),
    };
    share.max(by_length).clamp(1, MOST_LEAVES)
}

/// The positions `0..positions`, cut into `count` leaves. All but the last have one length.
#[derive(Clone, Copy, Debug)]
pub(super) struct Leaves {
    positions: usize,
    len: usize,
    pub(super) count: usize,
}

impl Leaves {
    /// The positions of the leaves `numbers`.
    #[inline]
    pub(super) fn span(self, numbers: Range<usize>) -> Range<usize> {
        let boundary = |number: usize| match number < self.count {
            true => number * self.len,
            false => self.positions,
        };
        boundary(numbers.start)..boundary(numbers.end)
    }

    /// The length of each of the first `count` leaves, if they have one length.
    #[inline]
    pub(super) fn common_len(self, count: usize) -> Option<usize> {
        (count < self.count || self.positions.checked_sub(self.len) == Some((count - 1) * self.len))
            .then_some(self.len)
    }
}
