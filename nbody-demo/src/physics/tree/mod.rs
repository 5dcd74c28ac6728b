//! A Barnes-Hut tree code with quadrupoles, in which neighbours share their far field.
//!
//! `order` sorts the bodies along a Morton curve and splits them into a binary tree. `cells` sums
//! each cell's moments. `walk` decides which cells, the sources, may act as a whole on which others,
//! the sinks. `sinks` sums their pull in vectors, and `grid` interpolates that of the distant ones.
//!
//! The tree is made afresh from the positions for every sum, and each sum has a fixed order. So the
//! result depends on neither the threads nor earlier steps.

mod cells;
mod grid;
mod order;
mod sinks;
mod walk;

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use scheduler::label;

use super::{Kernel, LIGHT_GRAIN, Mass, Ours, Parallel, Position3D, Real, Settings};
use cells::{Cell, Point};
use order::Extent;
#[cfg(test)]
pub(super) use sinks::INTERACTIONS;
use walk::Walk;

/// A set of bodies, sorted into cells.
#[derive(Debug, Default)]
struct Tree<R> {
    keys: Vec<u64>,
    /// In the tree's order, in which every cell is one range.
    points: Vec<Point<R>>,
    /// Each row's place among `points`. Atomic only so that threads can fill it in any order: the
    /// end of their loop orders those writes before every read.
    places: Vec<AtomicU32>,
    /// Depth first: a cell, its left subtree, its right subtree.
    cells: Vec<Cell<R>>,
}

impl<R: Real> Tree<R> {
    /// Sorts the bodies, and returns the shape of their tree. `pull` gives G times a row's mass.
    fn sort<P: Parallel>(
        &mut self,
        positions: &[Position3D<R>],
        pull: impl Fn(usize) -> f64 + Sync,
    ) -> Vec<Extent> {
        let len = positions.len();
        if len == 0 {
            return Vec::new();
        }
        self.keys.resize(len, 0);
        self.points.resize(len, Point::default());
        self.places.resize_with(len, AtomicU32::default);
        label("Sort", || {
            let shape = order::arrange::<R, P>(positions, &mut self.keys);
            P::for_chunks(&mut self.points, LIGHT_GRAIN, |first, points| {
                for (place, point) in (first..).zip(points) {
                    let row = order::row_of(self.keys[place]);
                    self.places[row].store(place as u32, Relaxed);
                    *point = Point {
                        position: positions[row].0,
                        mass: R::from_f64(pull(row)),
                    };
                }
            });
            shape
        })
    }

    /// Makes the cells of the sorted bodies.
    fn build<P: Parallel>(&mut self, shape: Vec<Extent>, theta: f64) {
        // Growing by doubling would take more than the bodies themselves.
        let missing = shape.len().saturating_sub(self.cells.len());
        self.cells.reserve_exact(missing);
        self.cells.resize(shape.len(), Cell::default());
        if !shape.is_empty() {
            label("Build", || {
                cells::fill::<R, P>(&mut self.cells, &shape, &self.points, 0, theta);
            });
        }
    }

    fn place_of(&self, row: usize) -> usize {
        self.places[row].load(Relaxed) as usize
    }
}

/// The accelerations of all bodies, from a tree.
#[derive(Debug)]
pub(super) struct TreeForces<R> {
    sources: Tree<R>,
    /// The bodies that do not pull. Their tree only gathers them into groups.
    passive: Tree<R>,
    /// In the order of `sources`, and then of `passive`.
    accelerations: Vec<[R; 3]>,
    pulling: usize,
    settings: Settings,
}

impl<R: Real> TreeForces<R> {
    /// For bodies of which the first `pulling` rows pull.
    pub(super) fn new(pulling: usize, settings: &Settings) -> Self {
        Self {
            sources: Tree::default(),
            passive: Tree::default(),
            accelerations: Vec::new(),
            pulling,
            settings: *settings,
        }
    }

    pub(super) fn sum<P: Parallel>(
        &mut self,
        kernel: Kernel,
        positions: &[Position3D<R>],
        masses: &[Mass],
    ) {
        let Settings { g, theta, .. } = self.settings;
        let (pulling, passive) = positions.split_at(self.pulling);
        let shape = self.sources.sort::<P>(pulling, |row| g * masses[row].0);
        self.sources.build::<P>(shape, theta);
        let shape = self.passive.sort::<P>(passive, |_| 0.0);
        self.passive.build::<P>(shape, theta);
        self.accelerations
            .resize(positions.len(), [R::default(); 3]);
        let (of_sources, of_passive) = self.accelerations.split_at_mut(self.pulling);
        for (sinks, out) in [(&self.sources, of_sources), (&self.passive, of_passive)] {
            let walk = Walk {
                kernel,
                sources: &self.sources,
                sinks,
                softening_squared: R::from_f64(self.settings.softening * self.settings.softening),
                theta,
                cancelled: &|| false,
            };
            label("Walk", || walk.run::<P, 3>(out));
        }
    }

    /// Fills `out` with the accelerations from row `first` on.
    pub(super) fn read(&self, first: usize, out: &mut [[R; 3]]) {
        for (row, out) in (first..).zip(out) {
            *out = self.accelerations[match row.checked_sub(self.pulling) {
                None => self.sources.place_of(row),
                Some(row) => self.pulling + self.passive.place_of(row),
            }];
        }
    }
}

/// The potential energy of bodies that all pull. Gives up soon after `cancelled` says so.
pub(super) fn potential_energy(
    positions: Vec<Position3D<f64>>,
    masses: Vec<f64>,
    settings: &Settings,
    cancelled: &(dyn Fn() -> bool + Sync),
) -> Option<f64> {
    let mut tree = Tree::default();
    let shape = tree.sort::<Ours>(&positions, |row| masses[row]);
    // This sum sets a run's peak of memory, and has no more use for the rows.
    drop((positions, masses));
    (tree.keys, tree.places) = Default::default();
    tree.build::<Ours>(shape, settings.theta);
    let walk = Walk {
        kernel: Kernel::fastest(),
        sources: &tree,
        sinks: &tree,
        softening_squared: settings.softening * settings.softening,
        theta: settings.theta,
        cancelled,
    };
    let mut depths = vec![[0.0]; tree.points.len()];
    walk.run::<Ours, 1>(&mut depths).then(|| {
        let terms = tree.points.iter().zip(depths);
        let terms = terms.map(|(point, [depth])| settings.g * point.mass * depth);
        // Every pair is in the sum twice.
        terms.fold(0.0, |sum, term| sum - 0.5 * term)
    })
}
