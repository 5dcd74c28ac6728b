//! Sorts the bodies along a Morton curve, and splits them into a binary tree.
//!
//! A key is a body's Morton code above its row, so keys are distinct and have only one order. A cell
//! is split where the highest differing bit of its codes changes. The codes are short: where a
//! crowd shares one, as all do if a single body lies far away, the crowd gets new codes within its
//! own bounding box.

use std::array;

use crate::physics::{LIGHT_GRAIN, MAX_BODIES, Parallel, Position3D, Real};

const ROW_BITS: u32 = 24;
const _: () = assert!(MAX_BODIES <= 1 << ROW_BITS);
const BITS_PER_AXIS: u32 = (u64::BITS - ROW_BITS) / 3;
/// The most bodies in a cell that is not split.
const LEAF_LEN: usize = 16;
/// A cell with fewer bodies is built by one thread.
pub(super) const MIN_FORK: usize = 2048;
/// Deeper cells are split at the median, which bounds the recursion for any positions.
const MAX_DEPTH: u32 = 128;

/// The size of a subtree.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    pub(super) bodies: u32,
    /// Its root included.
    pub(super) cells: u32,
}

/// A box along the axes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bounds {
    pub(super) low: [f64; 3],
    pub(super) high: [f64; 3],
}

impl Bounds {
    pub(super) fn around<R: Real>(points: impl Iterator<Item = [R; 3]>) -> Self {
        let empty = Self {
            low: [f64::INFINITY; 3],
            high: [f64::NEG_INFINITY; 3],
        };
        points.fold(empty, |bounds, [x, y, z]| {
            let low = [x.to_f64(), y.to_f64(), z.to_f64()];
            bounds.union(Self { low, high: low })
        })
    }

    #[inline]
    pub(super) fn union(mut self, other: Self) -> Self {
        for axis in 0..3 {
            if other.low[axis] < self.low[axis] {
                self.low[axis] = other.low[axis];
            }
            if other.high[axis] > self.high[axis] {
                self.high[axis] = other.high[axis];
            }
        }
        self
    }
}

pub(super) fn row_of(key: u64) -> usize {
    (key & ((1 << ROW_BITS) - 1)) as usize
}

/// Fills `keys` in the tree's order, and returns the cells, depth first.
pub(super) fn arrange<R: Real, P: Parallel>(
    positions: &[Position3D<R>],
    keys: &mut [u64],
) -> Vec<Extent> {
    assert!(keys.len() <= 1 << ROW_BITS, "too many bodies for a tree");
    // All share the code 0, so the first split gives them real ones.
    P::for_chunks(keys, 8 * LIGHT_GRAIN, |first, keys| {
        (first as u64..).zip(keys).for_each(|(row, key)| *key = row);
    });
    let mut shape = Vec::new();
    split::<R, P>(positions, keys, 0, &mut shape);
    shape
}

/// Appends the subtree over `keys` to `shape`.
fn split<R: Real, P: Parallel>(
    positions: &[Position3D<R>],
    keys: &mut [u64],
    mut depth: u32,
    shape: &mut Vec<Extent>,
) {
    let (root, len) = (shape.len(), keys.len());
    shape.push(Extent {
        bodies: len as u32,
        cells: 1,
    });
    if len <= LEAF_LEN {
        return;
    }
    let differing_bit = |keys: &[u64]| {
        let bit = (keys[0] ^ keys[len - 1]).checked_ilog2();
        bit.filter(|&bit| bit >= ROW_BITS)
    };
    if depth < MAX_DEPTH && differing_bit(keys).is_none() {
        encode::<R, P>(positions, keys);
    }
    let middle = if let Some(bit) = differing_bit(keys).filter(|_| depth < MAX_DEPTH) {
        keys.partition_point(|key| key >> bit & 1 == 0)
    } else {
        // Too deep, or all in one place: new codes would be of no use below here either.
        depth = MAX_DEPTH;
        sort_lengthwise::<R, P>(positions, keys);
        len / 2
    };
    let (left, right) = keys.split_at_mut(middle);
    if len < MIN_FORK {
        split::<R, P>(positions, left, depth + 1, shape);
        split::<R, P>(positions, right, depth + 1, shape);
    } else {
        let mut right_shape = Vec::new();
        P::join(
            || split::<R, P>(positions, left, depth + 1, shape),
            || split::<R, P>(positions, right, depth + 1, &mut right_shape),
        );
        shape.append(&mut right_shape);
    }
    shape[root].cells = (shape.len() - root) as u32;
}

/// Gives the bodies codes within the cube around them, and sorts them.
fn encode<R: Real, P: Parallel>(positions: &[Position3D<R>], keys: &mut [u64]) {
    let Bounds { low, high } = bounds::<R, P>(positions, keys);
    // In halves, since the distance between two finite values may overflow.
    let half_sides: [f64; 3] = array::from_fn(|axis| 0.5 * high[axis] - 0.5 * low[axis]);
    let half_side = half_sides.into_iter().fold(f64::MIN_POSITIVE, f64::max);
    let steps = f64::from(1 << BITS_PER_AXIS);
    P::for_chunks(keys, LIGHT_GRAIN, |_, keys| {
        for key in keys {
            let row = row_of(*key);
            let mut code = 0;
            for (x, low) in positions[row].0.into_iter().zip(low) {
                let step = ((0.5 * x.to_f64() - 0.5 * low) / half_side * steps) as u32;
                code = code << 1 | spread(step.min((1 << BITS_PER_AXIS) - 1));
            }
            *key = code << ROW_BITS | row as u64;
        }
    });
    P::sort(keys);
}

/// Sorts the bodies along the longest side of the box around them.
fn sort_lengthwise<R: Real, P: Parallel>(positions: &[Position3D<R>], keys: &mut [u64]) {
    let Bounds { low, high } = bounds::<R, P>(positions, keys);
    let side = |axis: usize| high[axis] - low[axis];
    if let Some(axis) = (0..3).find(|&it| side(it) > 0.0 && (0..3).all(|to| side(it) >= side(to))) {
        let along = |key: u64| positions[row_of(key)].0[axis].to_f64();
        keys.sort_by(|&a, &b| along(a).total_cmp(&along(b)));
    }
}

fn bounds<R: Real, P: Parallel>(positions: &[Position3D<R>], keys: &[u64]) -> Bounds {
    if keys.len() < 2 * MIN_FORK {
        return Bounds::around(keys.iter().map(|&key| positions[row_of(key)].0));
    }
    let (left, right) = keys.split_at(keys.len() / 2);
    let (left, right) = P::join(
        || bounds::<R, P>(positions, left),
        || bounds::<R, P>(positions, right),
    );
    left.union(right)
}

/// Moves bit k of a 16-bit value to bit 3k.
#[inline]
fn spread(value: u32) -> u64 {
    let mut bits = u64::from(value);
    bits = (bits | bits << 16) & 0xff00_00ff;
    bits = (bits | bits << 8) & 0x00f0_0f00_f00f;
    bits = (bits | bits << 4) & 0x0c30_c30c_30c3;
    (bits | bits << 2) & 0x2492_4924_9249
}
