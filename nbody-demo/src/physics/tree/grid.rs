//! The field of distant sources within a cell, as a cubic along each axis.
//!
//! That field is smooth. So it is summed at only 4 x 4 x 4 Chebyshev nodes, and interpolated for
//! the cell's bodies, however many they are. A cell's halves take over its cubic without loss.

use std::array;

use fearless_simd::prelude::*;

use super::sinks::{MAX_SINKS, Sinks};
use crate::physics::{Real, kernel::InstructionSet};

/// The roots of the fourth Chebyshev polynomial.
const NODES: [f64; 4] = [
    -0.923_879_532_511_286_7,
    -0.382_683_432_365_089_8,
    0.382_683_432_365_089_8,
    0.923_879_532_511_286_7,
];
const _: () = assert!(NODES.len().pow(3) == MAX_SINKS);

/// The `K` parts of a field at the nodes of a box. z varies fastest.
pub(super) struct Grid<R, const K: usize> {
    low: [R; 3],
    /// 2 over each side, or 0 if the box is flat that way.
    scale: [R; 3],
    values: [[R; MAX_SINKS]; K],
}

impl<R: Real, const K: usize> Grid<R, K> {
    /// The places of a box's nodes.
    #[inline(always)]
    pub(super) fn nodes([low, high]: [[R; 3]; 2]) -> impl ExactSizeIterator<Item = [R; 3]> {
        let along: [[R; 4]; 3] = array::from_fn(|axis| {
            NODES.map(|it| low[axis] + (high[axis] - low[axis]) * R::from_f64(0.5 + 0.5 * it))
        });
        (0..MAX_SINKS).map(move |it| [along[0][it / 16], along[1][it / 4 % 4], along[2][it % 4]])
    }

    /// `sinks` are the box's [`Grid::nodes`].
    #[inline(always)]
    pub(super) fn new([low, high]: [[R; 3]; 2], sinks: &Sinks<R, K>) -> Self {
        let scale = array::from_fn(|axis| {
            let scale = 2.0 / (high[axis] - low[axis]).to_f64();
            R::from_f64(if scale < R::MAX { scale } else { 0.0 })
        });
        let values = sinks.sums;
        Self { low, scale, values }
    }

    /// Adds the field to `sinks`, which lie in the box.
    #[inline(always)]
    pub(super) fn add_to<S: InstructionSet>(&self, simd: S, sinks: &mut Sinks<R, K>) {
        let len = R::Native::<S>::LEN;
        let zero = R::Native::<S>::splat(simd, R::default());
        for first in (0..sinks.len).step_by(len) {
            let mut weights = [[zero; 4]; 3];
            for (axis, weights) in weights.iter_mut().enumerate() {
                let x = R::Native::<S>::from_slice(simd, &sinks.position[axis][first..][..len]);
                let x = (x - self.low[axis]) * self.scale[axis] - R::from_f64(1.0);
                *weights = lagrange::<R, S>(x);
            }
            for (values, sums) in self.values.iter().zip(&mut sinks.sums) {
                let sums = &mut sums[first..][..len];
                let mut sum = R::Native::<S>::from_slice(simd, sums);
                for (plane, x) in values.as_chunks::<16>().0.iter().zip(weights[0]) {
                    let mut in_plane = zero;
                    for (line, y) in plane.as_chunks::<4>().0.iter().zip(weights[1]) {
                        let mut in_line = zero;
                        for (&value, z) in line.iter().zip(weights[2]) {
                            in_line = z.mul_add(value, in_line);
                        }
                        in_plane = y.mul_add(in_line, in_plane);
                    }
                    sum = x.mul_add(in_plane, sum);
                }
                sum.store_slice(sums);
            }
        }
    }
}

/// For each node, the cubic that is 1 there and 0 at the others.
#[inline(always)]
fn lagrange<R: Real, S: InstructionSet>(x: R::Native<S>) -> [R::Native<S>; 4] {
    let mut weights = [x; 4];
    for (node, weight) in weights.iter_mut().enumerate() {
        // The nodes are this one, its mirror image, and the other pair ±`other`.
        let (own, other) = (NODES[node], NODES[node ^ 1]);
        let gain = R::from_f64(1.0 / (2.0 * own * (own * own - other * other)));
        *weight = (x + R::from_f64(own)) * x.mul_sub(x, R::from_f64(other * other)) * gain;
    }
    weights
}
