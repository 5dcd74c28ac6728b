//! Whether dt suits the bodies.
//!
//! The measure is a pair's fall time, √(r³ / GM): the time in which a circular orbit of radius r
//! turns by one radian. Only pairs with one of the few heaviest bodies are looked at, so that the
//! cost is linear.

use std::ops::Range;

use scheduler::{ParallelRange, parallel_reduce};

use super::{Body, LIGHT_GRAIN, Mass, Position3D, Real, Settings, distance, quantile};

/// How many of the heaviest bodies are looked at.
const HEAVIEST: usize = 16;
/// A body with less than this share of the greatest mass hardly counts in the total energy.
const LIGHT_SHARE: f64 = 0.01;
/// With fewer steps in the fall time, a pass changes the energy of an orbit.
const FEWEST_STEPS: f64 = 3.0;
/// The steps in a fall time that are advised for the closest moment of a pass, and for a whole run.
const STEPS_FOR_PASS: f64 = 10.0;
const STEPS_FOR_RUN: f64 = 100.0;
/// A pass shortens a run's dt by at most this factor. Bodies that fall almost straight at each other
/// would ask for a step in which nothing else moves.
const MOST_FOR_PASS: f64 = 100.0;

/// A dt with which the quickest orbit round a heavy body is smooth, also where it comes closest, and
/// with which bodies that only fly by are seen to move. `None` if nothing will ever move.
#[must_use]
pub fn fitting_dt(bodies: &[Body], settings: &Settings) -> Option<f64> {
    let heavy = heaviest(bodies.len(), |index| bodies[index].mass);
    let apart = |a: &Body, b: &Body| Some(distance(a.position, b.position)).filter(|&it| it > 0.0);
    let search = |rows: Range<usize>| {
        let (mut fall, mut pass) = (f64::INFINITY, f64::INFINITY);
        for body in &bodies[rows] {
            for heavy in heavy.iter().map(|&it| &bodies[it]) {
                if let Some(gap) = apart(body, heavy) {
                    fall = fall.min(fall_time(gap, body.mass + heavy.mass, settings));
                    pass = dt_for_pass(body, heavy, settings).map_or(pass, |it| it.min(pass));
                }
            }
        }
        (fall, pass)
    };
    let rows = ParallelRange::new(0, bodies.len(), LIGHT_GRAIN);
    let (fall, pass) = parallel_reduce(search, |a, b| (a.0.min(b.0), a.1.min(b.1)), rows)?;
    let centre = &bodies[*heavy.first()?];
    let flight = |it: &Body| {
        Some(apart(it, centre)?.hypot(settings.softening) / distance(it.velocity, centre.velocity))
    };
    let flights = bodies.iter().filter_map(flight).filter(|it| it.is_finite());
    let dt = quantile(flights, 0.5).map_or(fall, |it| it.min(fall)) / STEPS_FOR_RUN;
    Some(pass.max(dt / MOST_FOR_PASS).min(dt)).filter(|it| it.is_normal())
}

/// A dt that can follow `body` past `heavy`. `None` if they meet head-on without softening.
#[must_use]
pub fn dt_for_pass(body: &Body, heavy: &Body, settings: &Settings) -> Option<f64> {
    let [r, v] = [
        (body.position, heavy.position),
        (body.velocity, heavy.velocity),
    ]
    .map(|(own, other)| [0, 1, 2].map(|axis| own[axis] - other[axis]));
    // A step that is too long spoils the energy, but not the angular momentum h. No bound orbit
    // comes closer than the parabola with the same h, which turns at h² / 2GM.
    let h = [(1, 2), (2, 0), (0, 1)].map(|(a, b)| r[a] * v[b] - r[b] * v[a]);
    let turn = distance(h, [0.0; 3]).powi(2) / (2.0 * settings.g * heavy.mass);
    let closest = turn.min(distance(r, [0.0; 3]));
    Some(fall_time(closest, heavy.mass, settings) / STEPS_FOR_PASS).filter(|it| it.is_normal())
}

fn fall_time(gap: f64, mass: f64, settings: &Settings) -> f64 {
    let gap = gap.hypot(settings.softening);
    gap * (gap / (settings.g * mass)).sqrt()
}

/// The indices of the heaviest of `count` bodies. Of equal ones, the first are taken.
fn heaviest(count: usize, mass: impl Fn(usize) -> f64) -> Vec<usize> {
    let mut found = Vec::with_capacity(HEAVIEST + 1);
    for index in 0..count {
        let rank = found.partition_point(|&it| mass(it) >= mass(index));
        found.insert(rank, index);
        found.truncate(HEAVIEST);
    }
    found
}

/// The spheres round the heaviest bodies in which dt is too long.
///
/// A pass through one flings a body away. That shows in the total energy only if the body is heavy
/// too, so the light ones are watched.
#[derive(Debug)]
pub(super) struct Zones {
    /// Each heavy body's row, and the square of its sphere's radius. Softening may leave it none.
    spheres: Vec<(usize, f64)>,
    /// The mass below which a body is light.
    light: f64,
}

impl Zones {
    /// `masses` are those of the first rows, and the rest of the `count` bodies are massless.
    pub(super) fn new(masses: &[Mass], count: usize, settings: &Settings) -> Self {
        let rows = heaviest(masses.len(), |row| masses[row].0);
        let light = rows.first().map_or(0.0, |&row| LIGHT_SHARE * masses[row].0);
        let any_is_light = masses.len() < count || masses.iter().any(|it| it.0 < light);
        let sphere = |row: usize| {
            let cube = settings.g * masses[row].0 * (FEWEST_STEPS * settings.dt).powi(2);
            (row, cube.cbrt().powi(2) - settings.softening.powi(2))
        };
        let spheres = rows.into_iter().map(sphere);
        Self {
            spheres: spheres.filter(|it| any_is_light && it.1 > 0.0).collect(),
            light,
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.spheres.is_empty()
    }

    /// The rows of a light body that is inside a sphere, and of that sphere's own body.
    pub(super) fn intruder<R: Real>(
        &self,
        positions: &[Position3D<R>],
        masses: &[Mass],
    ) -> Option<(usize, usize)> {
        let search = |rows: Range<usize>| {
            self.spheres.iter().find_map(|&(heavy, radius_squared)| {
                let centre = positions[heavy].0.map(R::to_f64);
                let is_inside = |&row: &usize| {
                    let square =
                        |axis: usize| (positions[row].0[axis].to_f64() - centre[axis]).powi(2);
                    // The first test settles it for nearly every body.
                    square(0) < radius_squared
                        && square(0) + square(1) + square(2) < radius_squared
                        && masses[row].0 < self.light
                        && row != heavy
                };
                Some((rows.clone().find(is_inside)?, heavy))
            })
        };
        let rows = ParallelRange::new(0, positions.len(), LIGHT_GRAIN);
        parallel_reduce(search, Option::or, rows).flatten()
    }
}
