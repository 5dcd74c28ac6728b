//! Finds the bodies that a run could not follow, before it starts.

use std::{cmp::Ordering, error::Error, fmt};

use scheduler::parallel_sort_by;

use super::{
    Body, Precision, Real, Settings, distance,
    integrate::is_finite,
    units::{Units, scale_down, scale_up},
};

/// The lightest source that `f32` can weigh at the far side of a scene, in the simulation's units.
const LIGHTEST_F32: f64 = 1e-32;

/// Why a simulation cannot start. Bodies are given by their index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SetupError {
    /// Two bodies are in one place, one has mass, and nothing softens its pull.
    Coincide(usize, usize),
    /// The same, but only once their positions are rounded to `f32`.
    CoincideInF32(usize, usize),
    /// This body's mass or speed is out of `f32`'s range, beside the other bodies.
    BodyOutOfRange(usize),
    /// The step is out of `f32`'s range, beside the time that the bodies take to fall.
    StepOutOfRange,
}

impl SetupError {
    /// The message, with the bodies called as `name` says.
    pub fn describe(self, name: impl Fn(usize) -> String) -> String {
        match self {
            Self::Coincide(a, b) => format!(
                "{} and {} coincide: they are at the same position, where the force is infinite; \
                 remove one or set --softening",
                name(a),
                name(b)
            ),
            Self::CoincideInF32(a, b) => format!(
                "{} and {} coincide once rounded to f32; use --precision f64 or set --softening",
                name(a),
                name(b)
            ),
            Self::BodyOutOfRange(body) => format!(
                "the mass or speed of {} is too far from the others' for f32; use --precision f64",
                name(body)
            ),
            Self::StepOutOfRange => {
                "dt is too far from the bodies' own time scale for f32; use --precision f64".into()
            }
        }
    }
}

impl fmt::Display for SetupError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.describe(|index| format!("body {}", index + 1)))
    }
}

impl Error for SetupError {}

pub(super) fn check<R: Real>(
    bodies: &[Body],
    settings: &Settings,
    units: Units,
) -> Result<(), SetupError> {
    if settings.precision == Precision::F32 {
        let scaled = units.convert(settings);
        let out_of_range = |it: &Body| {
            let weighable = (LIGHTEST_F32..R::MAX).contains(&(scaled.g * it.mass));
            (it.pulls(settings) && !weighable)
                || !is_finite(scale_down::<R>(it.velocity, units.speed()))
                || !is_finite(scale_down::<R>(it.position, units.length))
        };
        if let Some(body) = bodies.iter().position(out_of_range) {
            return Err(SetupError::BodyOutOfRange(body));
        }
        if !((0.5 * scaled.dt) as f32).is_normal() {
            return Err(SetupError::StepOutOfRange);
        }
    }
    if settings.softening > 0.0 {
        return Ok(());
    }
    let rounded = |it: &Body| scale_up(scale_down::<R>(it.position, units.length), units.length);
    for place in sorted_places(bodies.iter().map(rounded)).chunk_by(|a, b| a.0 == b.0) {
        let mut indices = place.iter().map(|&(_, index)| index);
        if let Some(source) = indices.clone().find(|&it| bodies[it].pulls(settings))
            && let Some(other) = indices.find(|&it| it != source)
        {
            let (a, b) = (source.min(other), source.max(other));
            return Err(if bodies[a].position == bodies[b].position {
                SetupError::Coincide(a, b)
            } else {
                SetupError::CoincideInF32(a, b)
            });
        }
    }
    Ok(())
}

/// Two bodies, so close for their distance from the origin that `f32` keeps only three digits of
/// the distance between them. Looks at each body's nearest few along x.
#[must_use]
pub fn blurred_in_f32(bodies: &[Body], settings: &Settings) -> Option<(usize, usize)> {
    const NEIGHBOURS: usize = 16;
    let places = sorted_places(bodies.iter().map(|it| it.position));
    places.iter().enumerate().find_map(|(rank, &(here, a))| {
        let blur = 1e3 * f64::from(f32::EPSILON) * distance(here, [0.0; 3]);
        let near = places[rank + 1..].iter().take(NEIGHBOURS);
        near.take_while(|(there, _)| settings.softening < blur && there[0] - here[0] < blur)
            .filter(|&&(_, b)| bodies[a].pulls(settings) || bodies[b].pulls(settings))
            .find(|&&(there, _)| distance(here, there) < blur)
            .map(|&(_, b)| (a.min(b), a.max(b)))
    })
}

/// The positions with their indices, by x, then y, then z, then index.
fn sorted_places(positions: impl Iterator<Item = [f64; 3]>) -> Vec<([f64; 3], usize)> {
    let mut places: Vec<_> = positions.zip(0..).collect();
    parallel_sort_by(&mut places, |a, b| {
        a.0.partial_cmp(&b.0).unwrap_or(Ordering::Equal)
    });
    places
}
