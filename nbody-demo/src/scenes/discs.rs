//! Thin discs of radius 1 that circle a central mass.

use std::f64::consts::TAU;

use rand::RngExt;

use super::{Random, centre, rotate, shift};
use crate::physics::Body;

/// The softening that the circular speeds are worked out for.
pub(super) const SOFTENING: f64 = 0.03;
/// The share of the mass that is in the disc: enough for spiral arms, too little to break it up.
const DISC_SHARE: f64 = 0.15;
const INNER_RADIUS: f64 = 0.1;
const HALF_THICKNESS: f64 = 0.015;

/// The central body, then a disc in the xy plane whose density falls as 1 / radius.
pub(super) fn disc(count: usize, mass: f64, random: &mut Random) -> Vec<Body> {
    let disc_mass = if count > 1 { DISC_SHARE * mass } else { 0.0 };
    let core = Body {
        mass: mass - disc_mass,
        ..Body::default()
    };
    let star = |_| {
        let inside: f64 = random.random();
        let radius = INNER_RADIUS + (1.0 - INNER_RADIUS) * inside;
        let pull = (core.mass + disc_mass * inside) / radius.hypot(SOFTENING).powi(3);
        let height = random.random_range(-HALF_THICKNESS..HALF_THICKNESS);
        let mut star = Body {
            mass: disc_mass / (count - 1) as f64,
            position: [radius, 0.0, height],
            velocity: [0.0, radius * pull.sqrt(), 0.0],
        };
        rotate(&mut star, 0, 1, random.random_range(0.0..TAU));
        star
    };
    let mut bodies: Vec<Body> = [core].into_iter().take(count).collect();
    bodies.extend((1..count).map(star));
    centre(&mut bodies);
    bodies
}

/// Two discs of mass 1/2, tilted against each other, on a bound orbit that brings their centres
/// within a disc's radius.
pub(super) fn collision(count: usize, random: &mut Random) -> Vec<Body> {
    let mut bodies = Vec::with_capacity(count);
    for (count, side, tilt) in [(count - count / 2, -1.0, 0.0), (count / 2, 1.0, 0.9)] {
        let mut disc = disc(count, 0.5, random);
        for body in &mut disc {
            rotate(body, 1, 2, tilt);
        }
        let (position, velocity) = ([1.25 * side, 0.0, 0.0], [-0.25 * side, 0.22 * side, 0.0]);
        shift(&mut disc, position, velocity);
        bodies.append(&mut disc);
    }
    bodies
}
