//! Sums the field of listed cells and points at a group of bodies.
//!
//! The group lies in the lanes, and each source is broadcast, so the lists need no packing. The
//! vector code uses plain loops: a closure that is not inlined loses the instruction set. It works
//! on several vectors in turn, so that one's arithmetic fills the other's waits.
#![allow(
    clippy::needless_range_loop,
    reason = "one index runs over several arrays of vectors"
)]

use fearless_simd::prelude::*;

use super::cells::{Cell, Point};
use crate::physics::{
    Real,
    kernel::{InstructionSet, without_lane},
};

/// The most bodies in a group: a multiple of every kernel's lane count.
pub(super) const MAX_SINKS: usize = 64;

#[cfg(test)]
thread_local! {
    /// How often this thread has summed a source at a sink.
    pub(in crate::physics) static INTERACTIONS: std::cell::Cell<usize> = 0.into();
}

#[cfg(test)]
fn count(interactions: usize) {
    INTERACTIONS.set(INTERACTIONS.get() + interactions);
}

/// A group of bodies and their sums: the acceleration if `K` is 3, or Σ m / r if `K` is 1.
#[repr(C, align(64))]
pub(super) struct Sinks<R, const K: usize> {
    pub(super) position: [[R; MAX_SINKS]; 3],
    pub(super) sums: [[R; MAX_SINKS]; K],
    softening_squared: R,
    pub(super) len: usize,
}

impl<R: Real, const K: usize> Sinks<R, K> {
    #[inline(always)]
    pub(super) fn new(places: impl ExactSizeIterator<Item = [R; 3]>, softening_squared: R) -> Self {
        const { assert!(K == 1 || K == 3) };
        let (mut position, len) = ([[R::default(); MAX_SINKS]; 3], places.len());
        for (lane, place) in places.enumerate() {
            for axis in 0..3 {
                position[axis][lane] = place[axis];
            }
        }
        // Spare lanes repeat a body, and their sums are never read.
        for lanes in &mut position {
            let first = lanes[0];
            lanes[len..].fill(first);
        }
        Self {
            position,
            sums: [[R::default(); MAX_SINKS]; K],
            softening_squared,
            len,
        }
    }

    /// Adds the field of the group's own `points`, of which none acts on itself.
    #[inline(always)]
    pub(super) fn add_each_other<S: InstructionSet>(&mut self, simd: S, points: &[Point<R>]) {
        #[cfg(test)]
        count(self.len * points.len());
        for first in (0..self.len).step_by(R::Native::<S>::LEN) {
            let mut lanes = Lanes::<R, S, K, 1>::load(simd, self, first);
            for (place, point) in points.iter().enumerate() {
                lanes.add_point(point, Some(place as i8 - first as i8));
            }
            lanes.add_to(self, first);
        }
    }

    #[inline(always)]
    pub(super) fn add<S: InstructionSet>(
        &mut self,
        simd: S,
        cells: &[&Cell<R>],
        points: &[Point<R>],
    ) {
        #[cfg(test)]
        count(self.len * (cells.len() + points.len()));
        let lanes = R::Native::<S>::LEN;
        for first in (0..self.len).step_by(2 * lanes) {
            if self.len - first > lanes {
                self.add_at::<S, 2>(simd, first, cells, points);
            } else {
                self.add_at::<S, 1>(simd, first, cells, points);
            }
        }
    }

    #[inline(always)]
    fn add_at<S: InstructionSet, const N: usize>(
        &mut self,
        simd: S,
        first: usize,
        cells: &[&Cell<R>],
        points: &[Point<R>],
    ) {
        let mut lanes = Lanes::<R, S, K, N>::load(simd, self, first);
        for point in points {
            lanes.add_point(point, None);
        }
        for cell in cells {
            lanes.add_cell(cell);
        }
        lanes.add_to(self, first);
    }

    #[inline(always)]
    pub(super) fn write(&self, out: &mut [[R; K]]) {
        for (lane, out) in out.iter_mut().enumerate() {
            for part in 0..K {
                out[part] = self.sums[part][lane];
            }
        }
    }
}

/// For `N` vectors of sinks: x, y and z of the way to a source, and its softened square.
type Way<V, const N: usize> = ([[V; 3]; N], [V; N]);

/// `N` vectors of sinks, and their running sums. Accelerations lack the factor [`Real::GAIN`].
struct Lanes<R: Real, S: InstructionSet, const K: usize, const N: usize> {
    simd: S,
    position: [[R::Native<S>; 3]; N],
    sums: [[R::Native<S>; K]; N],
    softening_squared: R::Native<S>,
}

impl<R: Real, S: InstructionSet, const K: usize, const N: usize> Lanes<R, S, K, N> {
    #[inline(always)]
    fn load(simd: S, sinks: &Sinks<R, K>, first: usize) -> Self {
        let (zero, len) = (SimdBase::splat(simd, R::default()), R::Native::<S>::LEN);
        let mut position = [[zero; 3]; N];
        for n in 0..N {
            for axis in 0..3 {
                let lanes = &sinks.position[axis][first + n * len..][..len];
                position[n][axis] = R::Native::<S>::from_slice(simd, lanes);
            }
        }
        Self {
            simd,
            position,
            sums: [[zero; K]; N],
            softening_squared: SimdBase::splat(simd, sinks.softening_squared),
        }
    }

    #[inline(always)]
    fn add_to(&self, sinks: &mut Sinks<R, K>, first: usize) {
        let len = R::Native::<S>::LEN;
        let gain = R::from_f64(if K == 1 { 1.0 } else { R::GAIN });
        for n in 0..N {
            for part in 0..K {
                let lanes = &mut sinks.sums[part][first + n * len..][..len];
                let before = R::Native::<S>::from_slice(self.simd, lanes);
                self.sums[n][part].mul_add(gain, before).store_slice(lanes);
            }
        }
    }

    #[inline(always)]
    fn splat(&self, value: R) -> R::Native<S> {
        SimdBase::splat(self.simd, value)
    }

    #[inline(always)]
    fn towards(&self, point: &Point<R>) -> Way<R::Native<S>, N> {
        let (mut d, mut r2) = (self.position, [self.softening_squared; N]);
        for axis in 0..3 {
            for n in 0..N {
                d[n][axis] = self.splat(point.position[axis]) - d[n][axis];
                r2[n] = d[n][axis].mul_add(d[n][axis], r2[n]);
            }
        }
        (d, r2)
    }

    /// Adds a point's field in every lane but `own_lane`.
    #[inline(always)]
    fn add_point(&mut self, point: &Point<R>, own_lane: Option<i8>) {
        let (d, r2) = self.towards(point);
        let mass = self.splat(point.mass);
        for n in 0..N {
            let mut weight = Self::weight(mass, r2[n]);
            if let Some(lane) = own_lane {
                weight = without_lane::<R, S>(weight, lane);
            }
            for part in 0..K {
                self.sums[n][part] = match K {
                    1 => weight + self.sums[n][part],
                    _ => weight.mul_add(d[n][part], self.sums[n][part]),
                };
            }
        }
    }

    /// With the cell's quadrupole Q, half its trace t, and e = Q d / r²:
    ///
    /// ```text
    /// Σ m / r      = m / r  (1 + (e·d / 2 - t / 3) / r²)
    /// acceleration = m / r³ ((1 + (2.5 e·d - t) / r²) d - e)
    /// ```
    ///
    /// In this order no term goes beyond the cube of a length, so `f32` has the range that it has
    /// in a direct sum.
    #[inline(always)]
    fn add_cell(&mut self, cell: &Cell<R>) {
        const ROWS: [[usize; 3]; 3] = [[0, 3, 4], [3, 1, 5], [4, 5, 2]];
        let (d, r2) = self.towards(&cell.centre);
        let (mass, t) = (self.splat(cell.centre.mass), self.splat(cell.half_trace));
        let (mut weight, mut per_r2) = (r2, r2);
        for n in 0..N {
            per_r2[n] = R::rough_reciprocal::<S>(r2[n]);
            weight[n] = Self::weight(mass, r2[n]);
        }
        let (mut e, mut ed) = (d, r2);
        for axis in 0..3 {
            let (q, [a, b, c]) = (&cell.quadrupole, ROWS[axis]);
            for n in 0..N {
                let [x, y, z] = d[n];
                e[n][axis] = z.mul_add(q[c], y.mul_add(q[b], x * q[a])) * per_r2[n];
                ed[n] = match axis {
                    0 => e[n][axis] * x,
                    _ => e[n][axis].mul_add(d[n][axis], ed[n]),
                };
            }
        }
        let (of_ed, of_t) = if K == 1 { (0.5, 1.0 / 3.0) } else { (2.5, 1.0) };
        let mut radial = ed;
        for n in 0..N {
            let shape = ed[n].mul_sub(R::from_f64(of_ed), t * R::from_f64(of_t));
            radial[n] = shape.mul_add(per_r2[n], R::from_f64(1.0));
        }
        for part in 0..K {
            for n in 0..N {
                let term = match K {
                    1 => radial[n],
                    _ => radial[n].mul_sub(d[n][part], e[n][part]),
                };
                self.sums[n][part] = weight[n].mul_add(term, self.sums[n][part]);
            }
        }
    }

    #[inline(always)]
    fn weight(mass: R::Native<S>, r2: R::Native<S>) -> R::Native<S> {
        match K {
            1 => mass / r2.sqrt(),
            _ => R::weight::<S>(mass, r2),
        }
    }
}
