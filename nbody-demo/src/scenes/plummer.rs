//! A Plummer sphere in Hénon units: mass 1, energy -1/4, in virial equilibrium.

use std::f64::consts::{PI, SQRT_2};

use rand::RngExt;

use super::{Random, centre, random_vector};
use crate::physics::{Body, Energy, Settings};

/// The radius in Plummer's density law that gives the energy -1/4.
const SCALE_RADIUS: f64 = 3.0 * PI / 16.0;
/// The sphere has no edge. The rest of its mass would lie beyond radius 23.
const MASS_SAMPLED: f64 = 0.999;
/// Up to here the sample's energy is summed, to scale it exactly. Larger samples are close anyway.
const MOST_BODIES_SCALED: usize = 20_000;

pub(super) fn sphere(count: usize, random: &mut Random) -> Vec<Body> {
    let body = |shell| {
        // One body to each shell of equal mass follows the profile closely at any count.
        let inside = MASS_SAMPLED * (shell as f64 + random.random::<f64>()) / count as f64;
        let radius = SCALE_RADIUS / (inside.powf(-2.0 / 3.0) - 1.0).sqrt();
        let escape_speed = SQRT_2 / radius.hypot(SCALE_RADIUS).sqrt();
        Body {
            mass: 1.0 / count as f64,
            position: random_vector(radius, random),
            velocity: random_vector(escape_speed * share_of_escape_speed(random), random),
        }
    };
    let mut bodies: Vec<Body> = (0..count).map(body).collect();
    centre(&mut bodies);
    if (2..=MOST_BODIES_SCALED).contains(&count)
        && let Some(energy) = Energy::of(&bodies, &Settings::default(), || false)
    {
        let (stretch, hasten) = (energy.potential / -0.5, (0.25 / energy.kinetic).sqrt());
        for body in &mut bodies {
            body.position = body.position.map(|x| x * stretch);
            body.velocity = body.velocity.map(|v| v * hasten);
        }
    }
    bodies
}

/// Draws from the density q² (1 - q²)^3.5, which stays below 0.1, by rejection.
fn share_of_escape_speed(random: &mut Random) -> f64 {
    loop {
        let q: f64 = random.random();
        if random.random_range(0.0..0.1) < q * q * (1.0 - q * q).powf(3.5) {
            return q;
        }
    }
}
