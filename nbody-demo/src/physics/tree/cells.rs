//! What a cell looks like from afar, summed from the leaves up.

use std::{array, ops::Range};

use super::order::{Bounds, Extent, MIN_FORK};
use crate::physics::{Parallel, Real};

/// The axes of a symmetric tensor's six entries.
const ENTRIES: [(usize, usize); 6] = [(0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2)];

/// A mass in one place.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Point<R> {
    pub(super) position: [R; 3],
    pub(super) mass: R,
}

/// A range of the sorted bodies.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cell<R> {
    /// Their whole mass, at their centre of mass.
    pub(super) centre: Point<R>,
    /// The square of the radius over `theta`. Nearer than that, the series for the cell's field
    /// converges too slowly. Negative if its bodies are all in one place, so that it is exact.
    pub(super) min_reach_squared: R,
    /// The cell's part in [`Cell::reach_squared`], which is the same for every sink.
    coarseness: R,
    /// 3 Σ m x xᵀ / Σ m about the centre, in the order of [`ENTRIES`]. With softening the trace
    /// exerts a force too, so it is not taken out.
    pub(super) quadrupole: [R; 6],
    /// Half the trace of `quadrupole`.
    pub(super) half_trace: R,
    first_body: u32,
    body_count: u32,
    /// The cells in its subtree, itself included: the walk skips so many to pass it by.
    pub(super) subtree: u32,
    /// The lowest and the highest corner of the box around the bodies.
    pub(super) bounds: [[R; 3]; 2],
}

/// How large an error the bodies of a sink cell can take from one source cell.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tolerance<R> {
    /// The sink's part in [`Cell::reach_squared`].
    strictness: R,
}

impl<R: Real> Tolerance<R> {
    /// `error` is an acceleration.
    #[inline(always)]
    pub(super) fn new(error: f64) -> Self {
        let strictness = R::from_f64(1.0 / three_eighths_power(error));
        Self { strictness }
    }
}

/// Square roots round alike in every maths library, unlike `powf`.
#[inline(always)]
fn three_eighths_power(value: f64) -> f64 {
    let fourth_root = value.sqrt().sqrt();
    fourth_root * fourth_root.sqrt()
}

impl<R: Real> Cell<R> {
    /// The square of the softened distance from the centre beyond which the cell acts as a whole.
    ///
    /// At a distance d, a cell of mass m, radius r and RMS radius b pulls with m / d². The terms that
    /// its quadrupole leaves out are about (b / d)² (r / d)^(4/3) of that: the octupole goes with
    /// the first power of r / d, and the later terms with higher ones. This error is as large as the
    /// tolerated one, e, where d² = (m b²)^(3/8) r^(1/2) e^(-3/8).
    #[inline(always)]
    pub(super) fn reach_squared(&self, tolerance: Tolerance<R>) -> R {
        let for_error = self.coarseness * tolerance.strictness;
        if for_error > self.min_reach_squared {
            for_error
        } else {
            self.min_reach_squared
        }
    }

    #[inline(always)]
    pub(super) fn bodies(&self) -> Range<usize> {
        let first = self.first_body as usize;
        first..first + self.body_count as usize
    }
}

/// A cell's sums, before they are rounded.
#[derive(Clone, Copy)]
pub(super) struct Moments {
    mass: f64,
    centre: [f64; 3],
    /// Σ m x xᵀ / Σ m about the centre.
    spread: [f64; 6],
    /// No body is further from the centre.
    radius: f64,
    bounds: Bounds,
}

impl Moments {
    fn of_points<R: Real>(points: &[Point<R>]) -> Self {
        let mass: f64 = points.iter().map(|it| it.mass.to_f64()).sum();
        let share = |point: &Point<R>| share(point.mass.to_f64(), mass);
        let offset = |point: &Point<R>, from: [f64; 3]| -> [f64; 3] {
            array::from_fn(|axis| point.position[axis].to_f64() - from[axis])
        };
        // Summing offsets from one body keeps the centre of coincident bodies exactly on them.
        let origin = points[0].position.map(R::to_f64);
        let mut shift = [0.0; 3];
        for point in points {
            let (share, x) = (share(point), offset(point, origin));
            shift = array::from_fn(|axis| shift[axis] + share * x[axis]);
        }
        let centre = array::from_fn(|axis| origin[axis] + shift[axis]);
        let (mut spread, mut radius_squared) = ([0.0; 6], 0.0_f64);
        for point in points {
            let (share, x) = (share(point), offset(point, centre));
            for (sum, (i, j)) in spread.iter_mut().zip(ENTRIES) {
                *sum += share * x[i] * x[j];
            }
            radius_squared = radius_squared.max(squared(x));
        }
        Self {
            mass,
            centre,
            spread,
            radius: radius_squared.sqrt(),
            bounds: Bounds::around(points.iter().map(|it| it.position)),
        }
    }

    fn merge(left: &Self, right: &Self) -> Self {
        let mass = left.mass + right.mass;
        let (of_left, of_right) = (share(left.mass, mass), share(right.mass, mass));
        let apart: [f64; 3] = array::from_fn(|axis| right.centre[axis] - left.centre[axis]);
        let centre: [f64; 3] = array::from_fn(|axis| left.centre[axis] + of_right * apart[axis]);
        let spread = array::from_fn(|entry| {
            let (i, j) = ENTRIES[entry];
            let own = of_left * left.spread[entry] + of_right * right.spread[entry];
            own + of_left * of_right * apart[i] * apart[j]
        });
        // The halves' spheres and the box each bound the radius.
        let distance = squared(apart).sqrt();
        let by_halves = (left.radius + of_right * distance).max(right.radius + of_left * distance);
        let bounds = left.bounds.union(right.bounds);
        let corner = array::from_fn(|axis| {
            (bounds.high[axis] - centre[axis]).max(centre[axis] - bounds.low[axis])
        });
        Self {
            mass,
            centre,
            spread,
            radius: by_halves.min(squared(corner).sqrt()),
            bounds,
        }
    }
}

fn share(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

fn squared([x, y, z]: [f64; 3]) -> f64 {
    x * x + y * y + z * z
}

/// Fills in a cell for each of `shape`, a subtree whose bodies start at `first_body`.
pub(super) fn fill<R: Real, P: Parallel>(
    cells: &mut [Cell<R>],
    shape: &[Extent],
    points: &[Point<R>],
    first_body: u32,
    theta: f64,
) -> Moments {
    let (cell, below) = cells.split_first_mut().expect("a subtree has a root");
    let bodies = shape[0].bodies;
    let moments = if below.is_empty() {
        Moments::of_points(&points[first_body as usize..][..bodies as usize])
    } else {
        let (left, right) = below.split_at_mut(shape[1].cells as usize);
        let (left_shape, right_shape) = shape[1..].split_at(left.len());
        let middle = first_body + shape[1].bodies;
        let mut left = || fill::<R, P>(left, left_shape, points, first_body, theta);
        let mut right = || fill::<R, P>(right, right_shape, points, middle, theta);
        let (left, right) = if (bodies as usize) < MIN_FORK {
            (left(), right())
        } else {
            P::join(left, right)
        };
        Moments::merge(&left, &right)
    };
    let Moments { spread, bounds, .. } = moments;
    let (is_point, radius) = (bounds.low == bounds.high, moments.radius);
    let trace = spread[0] + spread[1] + spread[2];
    let min_reach = radius / theta;
    *cell = Cell {
        centre: Point {
            position: moments.centre.map(R::from_f64),
            mass: R::from_f64(moments.mass),
        },
        min_reach_squared: R::from_f64(if is_point {
            -1.0
        } else {
            min_reach * min_reach
        }),
        coarseness: R::from_f64(three_eighths_power(moments.mass * trace) * radius.sqrt()),
        quadrupole: spread.map(|it| R::from_f64(3.0 * it)),
        half_trace: R::from_f64(1.5 * trace),
        first_body,
        body_count: bodies,
        subtree: shape[0].cells,
        bounds: [bounds.low.map(R::from_f64), bounds.high.map(R::from_f64)],
    };
    moments
}
