//! The total energy, in `f64`, with the same bits on any number of threads.

use std::ops::Range;

use fearless_simd::prelude::*;
use scheduler::{ParallelRange, parallel_reduce};

use super::{
    Body, Kernel, Method, Position3D, Settings,
    kernel::{InstructionSet, Vectorized},
    tree,
};

/// Fixed, because the order of the additions follows from it.
const GRAIN: usize = 32;

/// The energy of a set of bodies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Energy {
    /// Σ m v² / 2.
    pub kinetic: f64,
    /// -Σ G m m' / √(d² + ε²) over all pairs.
    pub potential: f64,
}

impl Energy {
    /// Sums over the bodies that have mass, by the method of `settings`. Gives up soon after
    /// `cancelled` says so.
    pub fn of(
        bodies: &[Body],
        settings: &Settings,
        cancelled: impl Fn() -> bool + Sync,
    ) -> Option<Self> {
        let masses = column(bodies, settings, |it| it.mass);
        let potential = match settings.method {
            Method::Direct => {
                let coordinates =
                    [0, 1, 2].map(|axis| column(bodies, settings, |it| it.position[axis]));
                over_all_pairs(&coordinates, &masses, settings, cancelled)
            }
            Method::Tree => {
                let positions = column(bodies, settings, |it| Position3D(it.position));
                tree::potential_energy(positions, masses, settings, &cancelled)
            }
        };
        let twice_kinetic = |it: &Body| it.velocity.iter().map(|v| it.mass * v * v).sum::<f64>();
        Some(Self {
            kinetic: 0.5 * bodies.iter().map(twice_kinetic).sum::<f64>(),
            potential: potential?,
        })
    }

    /// Kinetic plus potential.
    #[must_use]
    pub fn total(self) -> f64 {
        self.kinetic + self.potential
    }
}

/// A value for each body that pulls. It takes one allocation, where `collect` would go on doubling.
fn column<T>(bodies: &[Body], settings: &Settings, value: impl Fn(&Body) -> T) -> Vec<T> {
    let mut values = Vec::with_capacity(bodies.len());
    values.extend(bodies.iter().filter(|it| it.pulls(settings)).map(value));
    values
}

fn over_all_pairs(
    coordinates: &[Vec<f64>; 3],
    masses: &[f64],
    settings: &Settings,
    cancelled: impl Fn() -> bool + Sync,
) -> Option<f64> {
    let sum_rows = |rows| {
        let pairs = Pairs {
            coordinates,
            masses,
            settings,
            rows,
        };
        (!cancelled()).then(|| Kernel::fastest().dispatch(pairs))
    };
    let rows = ParallelRange::new(0, masses.len(), GRAIN);
    parallel_reduce(sum_rows, |a, b| Some(a? + b?), rows).unwrap_or(Some(0.0))
}

/// The potential between each of `rows` and the bodies before it.
struct Pairs<'a> {
    coordinates: &'a [Vec<f64>; 3],
    masses: &'a [f64],
    settings: &'a Settings,
    rows: Range<usize>,
}

impl Vectorized for Pairs<'_> {
    type Output = f64;

    #[inline(always)]
    fn run<S: InstructionSet, const BLOCK: usize>(self, simd: S) -> f64 {
        let len = S::f64s::LEN;
        let softening_squared = self.settings.softening.powi(2);
        let mut potential = 0.0;
        for row in self.rows {
            let mut sums = S::f64s::splat(simd, 0.0);
            for vector in 0..row / len {
                let others = vector * len..(vector + 1) * len;
                let mut r2 = S::f64s::splat(simd, softening_squared);
                for axis in self.coordinates {
                    let d = S::f64s::from_slice(simd, &axis[others.clone()]) - axis[row];
                    r2 = d.mul_add(d, r2);
                }
                sums += S::f64s::from_slice(simd, &self.masses[others]) / r2.sqrt();
            }
            let mut sum = sums.reduce_sum();
            for other in row - row % len..row {
                let squares = self.coordinates.iter().map(|x| (x[other] - x[row]).powi(2));
                sum += self.masses[other] / (squares.sum::<f64>() + softening_squared).sqrt();
            }
            potential -= self.settings.g * self.masses[row] * sum;
        }
        potential
    }
}
