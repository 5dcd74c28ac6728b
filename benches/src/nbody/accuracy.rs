//! How far each side's accelerations are from a scalar sum in f64.

use std::array;

use nbody_demo::Body;

use super::{PARTICULAR_LANES, bodies, settings, with_ours, with_particular};
use crate::{Answer, Plan, Row};

/// For our kernel and particular's, the largest error of any of `count` bodies. It is relative to
/// that body's acceleration, or to the RMS acceleration if that is larger.
#[must_use]
pub fn worst_errors(count: usize) -> Vec<(String, f64)> {
    let bodies = bodies(count);
    let pull = |index| pull_on(&bodies[index], &bodies, settings().softening);
    let exact = scheduler::parallel_map(pull, 0..count);
    let rms = (exact.iter().map(|&it| squared(it)).sum::<f64>() / count as f64).sqrt();

    let row = with_ours(Row::new("", "", count, 1), count);
    let row = with_particular(row, count, &PARTICULAR_LANES);
    let mut errors = Vec::new();
    for side in row.sides {
        // The bodies start at rest, so one step leaves each with its acceleration times dt.
        let (_, Answer::Near(velocities)) = side.sample(Plan::ONCE) else {
            unreachable!("these sides answer with their velocities");
        };
        let error = |(velocity, &exact): (&[f64], &[f64; 3])| {
            let error = array::from_fn(|axis| velocity[axis] / settings().dt - exact[axis]);
            squared(error).sqrt() / squared(exact).sqrt().max(rms)
        };
        let worst = velocities
            .chunks(3)
            .zip(&exact)
            .map(error)
            .max_by(f64::total_cmp);
        errors.push((side.name, worst.unwrap_or(f64::NAN)));
    }
    errors.dedup_by(|a, b| a.0 == b.0);
    errors
}

/// From the positions as f32 holds them: rounding the input is no error of a kernel's.
pub(super) fn pull_on(body: &Body, all: &[Body], softening: f64) -> [f64; 3] {
    let position = |body: &Body| body.position.map(|x| f64::from(x as f32));
    let own = position(body);
    all.iter().fold([0.0; 3], |sum, other| {
        let towards = array::from_fn(|axis| position(other)[axis] - own[axis]);
        let distance = (squared(towards) + softening * softening).sqrt();
        let weight = other.mass / distance.powi(3);
        array::from_fn(|axis| sum[axis] + towards[axis] * weight)
    })
}

pub(super) fn squared(vector: [f64; 3]) -> f64 {
    vector.iter().map(|x| x * x).sum()
}
