//! How many positions an iterator has, and where they are cut.
//!
//! **Trusted.** Unsafe code relies on the leaves' spans being disjoint, and covering all positions.

use std::ops::Range;

/// A short iterator gets up to this many leaves, since its items may be heavy: one for each core of
/// a large machine.
pub(super) const FEW_LEAVES: usize = 128;

/// A longer one keeps its leaves this short, so that a clump of heavy items falls into several.
const SHORT_LEAF: usize = 16;

/// A long one gets up to this many, so that their fixed costs vanish beside the work.
pub(super) const MANY_LEAVES: usize = 512;

/// Long leaves are a multiple of this, so that a vectorised loop has no scalar tail.
const VECTOR_WIDTH: usize = 32;

/// The first of a stream's *turns*. See [`Shape::is_stream`].
pub(super) const FIRST_TURN: usize = usize::MAX / 2;

/// What a consumer needs to know about an iterator before it starts.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub(super) positions: usize,
    /// Whether each position holds one item. A wrong `ParallelSource` can make this a lie, so
    /// unsafe code counts the items that it gets.
    pub(super) exact: bool,
    /// Whether a position may hold more than one item. It decides how a `flat_map` is shared out,
    /// and so how floats round.
    pub(super) fans_out: bool,
    /// The fewest positions that the user wants in a chunk; at least 1.
    pub(super) min_len: usize,
    /// The most; at least 1. In a conflict, `min_len` wins.
    pub(super) max_len: usize,
    /// Whether it has further positions from [`FIRST_TURN`] on, each of which reads from a serial source for a
    /// short time. A loop that is to give way runs those first, for as long as this holds. The ordinary
    /// positions read whatever is left, and so keep their threads to the end.
    pub(super) is_stream: bool,
}

impl Shape {
    /// `len` positions of one item each.
    #[inline]
    pub(super) fn exact(len: usize) -> Self {
        Self {
            positions: len,
            exact: true,
            fans_out: false,
            min_len: 1,
            max_len: usize::MAX,
            is_stream: false,
        }
    }

    /// The same positions, with any number of items at each.
    #[inline]
    pub(super) fn fanned_out(mut self) -> Self {
        self.fans_out = true;
        self.inexact()
    }

    /// The same positions, of which some may have lost items.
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

    #[inline]
    pub(super) fn has_limits(self) -> bool {
        self.min_len > 1 || self.max_len < usize::MAX
    }

    /// The leaves of a reduction. They decide how floats round, so they must depend on nothing but
    /// the shape: least of all on the number of threads.
    #[inline]
    pub(super) fn leaves(self) -> Leaves {
        let positions = self.positions;
        let natural = if positions <= SHORT_LEAF * MANY_LEAVES {
            positions.div_ceil(FEW_LEAVES).min(SHORT_LEAF)
        } else {
            (positions.div_ceil(MANY_LEAVES)).next_multiple_of(VECTOR_WIDTH)
        };
        let leaf_len = natural.min(self.max_len).max(self.min_len);
        // A rest that is too short to be a leaf goes to the leaf before it.
        let rest_is_leaf = positions % leaf_len >= self.min_len;
        let count = positions / leaf_len + usize::from(rest_is_leaf);
        Leaves {
            positions,
            leaf_len,
            count: count.max(usize::from(positions > 0)),
        }
    }

    /// A leaf for each position.
    #[inline]
    pub(super) fn single_leaves(self) -> Leaves {
        Leaves {
            positions: self.positions,
            leaf_len: 1,
            count: self.positions,
        }
    }
}

/// The positions `0..positions`, cut into `count` leaves. All but the last have one length.
#[derive(Clone, Copy, Debug)]
pub(super) struct Leaves {
    positions: usize,
    leaf_len: usize,
    pub(super) count: usize,
}

impl Leaves {
    /// The positions of the leaves `numbers`.
    #[inline]
    pub(super) fn span(self, numbers: Range<usize>) -> Range<usize> {
        let boundary = |number: usize| match number < self.count {
            true => number * self.leaf_len,
            false => self.positions,
        };
        boundary(numbers.start)..boundary(numbers.end)
    }
}
