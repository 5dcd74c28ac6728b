//! What a cell looks like from afar, summed from the leaves up.

use std::{array, ops::Range};

use super::order::{Bounds, Extent, MIN_FORK};
use crate::physics::{LIGHT_GRAIN, Parallel, Real};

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
    /// The square of the softened distance from the centre beyond which the cell acts as a whole.
    /// Negative if its bodies are all in one place, so that it always does.
    pub(super) reach_squared: R,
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

impl<R> Cell<R> {
    #[inline(always)]
    pub(super) fn bodies(&self) -> Range<usize> {
        let first = self.first_body as usize;
        first..first + self.body_count as usize
    }
}

/// A cell's sums, before they are rounded.
#[derive(Clone, Copy)]
struct Moments {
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

/// Fills in a cell for each of `shape`.
pub(super) fn fill<R: Real, P: Parallel>(
    cells: &mut [Cell<R>],
    shape: &[Extent],
    points: &[Point<R>],
    theta: f64,
) {
    let whole_mass = fill_subtree::<R, P>(cells, shape, points, 0).mass;
    P::for_chunks(cells, LIGHT_GRAIN, |_, cells| {
        for cell in cells {
            let of_mass = share(cell.centre.mass.to_f64(), whole_mass);
            let of_bodies = f64::from(cell.body_count) / points.len() as f64;
            let angle = opening_angle(theta, of_mass.max(of_bodies));
            cell.reach_squared = R::from_f64(cell.reach_squared.to_f64() / (angle * angle));
        }
    });
}

/// The most that a cell's radius may be of its distance, if it holds `share` of the whole. Most of
/// the error comes from the few large cells, and most of the work from the many small ones. So the
/// angle is half of `theta` for the whole, and widens to `theta` for a share of 1 / 65,536.
fn opening_angle(theta: f64, share: f64) -> f64 {
    // Square roots round alike in every maths library, unlike `powf`.
    let sixteenth_root = share.sqrt().sqrt().sqrt().sqrt();
    theta * (0.5 / sixteenth_root).min(1.0)
}

fn fill_subtree<R: Real, P: Parallel>(
    cells: &mut [Cell<R>],
    shape: &[Extent],
    points: &[Point<R>],
    first_body: u32,
) -> Moments {
    let (cell, below) = cells.split_first_mut().expect("a subtree has a root");
    let bodies = shape[0].bodies;
    let moments = if below.is_empty() {
        Moments::of_points(&points[first_body as usize..][..bodies as usize])
    } else {
        let (left, right) = below.split_at_mut(shape[1].cells as usize);
        let (left_shape, right_shape) = shape[1..].split_at(left.len());
        let middle = first_body + shape[1].bodies;
        let mut left = || fill_subtree::<R, P>(left, left_shape, points, first_body);
        let mut right = || fill_subtree::<R, P>(right, right_shape, points, middle);
        let (left, right) = if (bodies as usize) < MIN_FORK {
            (left(), right())
        } else {
            P::join(left, right)
        };
        Moments::merge(&left, &right)
    };
    let Moments { spread, bounds, .. } = moments;
    let (is_point, radius) = (bounds.low == bounds.high, moments.radius);
    *cell = Cell {
        centre: Point {
            position: moments.centre.map(R::from_f64),
            mass: R::from_f64(moments.mass),
        },
        // `fill` divides this by the angle, once the whole mass is known.
        reach_squared: R::from_f64(if is_point { -1.0 } else { radius * radius }),
        quadrupole: spread.map(|it| R::from_f64(3.0 * it)),
        half_trace: R::from_f64(1.5 * (spread[0] + spread[1] + spread[2])),
        first_body,
        body_count: bodies,
        subtree: shape[0].cells,
        bounds: [bounds.low.map(R::from_f64), bounds.high.map(R::from_f64)],
    };
    moments
}
