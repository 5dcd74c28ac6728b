//! A few bodies on known orbits.

use std::f64::consts::TAU;

use super::{centre, rotate};
use crate::physics::Body;

/// Chenciner and Montgomery's orbit, with Simó's starting values. Its period is 6.32591398.
pub(super) fn figure_eight() -> Vec<Body> {
    let (position, velocity) = ([0.97000436, -0.24308753], [0.466203685, 0.43236573]);
    let body = |(place, pace): (f64, f64)| Body {
        mass: 1.0,
        position: [place * position[0], place * position[1], 0.0],
        velocity: [pace * velocity[0], pace * velocity[1], 0.0],
    };
    [(1.0, 1.0), (-1.0, 1.0), (0.0, -2.0)].map(body).into()
}

/// The Sun's mass where lengths are astronomical units, times are years and G is 1.
const SUN: f64 = TAU * TAU;

/// Mercury to Neptune at the epoch J2000, rounded from JPL's mean elements: the Sun's mass over the
/// planet's, the semi-major axis, the eccentricity, and then in degrees the inclination, the mean
/// longitude, and the longitudes of the perihelion and of the ascending node.
const PLANETS: [[f64; 7]; 8] = [
    [6023600.0, 0.38710, 0.20564, 7.005, 252.250, 77.458, 48.331],
    [408523.7, 0.72334, 0.00678, 3.395, 181.979, 131.602, 76.680],
    [328900.6, 1.00000, 0.01671, 0.0, 100.465, 102.938, 0.0],
    [3098708.0, 1.52371, 0.09339, 1.850, -4.553, -23.944, 49.560],
    [1047.349, 5.20289, 0.04839, 1.304, 34.396, 14.728, 100.474],
    [3497.898, 9.53668, 0.05386, 2.486, 49.954, 92.599, 113.662],
    [22902.98, 19.18916, 0.04726, 0.773, 313.238, 170.954, 74.017],
    [19412.24, 30.06992, 0.00859, 1.770, -55.120, 44.965, 131.784],
];

pub(super) const SOLAR_NAMES: [&str; 1 + PLANETS.len()] = [
    "Sun", "Mercury", "Venus", "Earth", "Mars", "Jupiter", "Saturn", "Uranus", "Neptune",
];

pub(super) fn solar_system() -> Vec<Body> {
    let mut bodies = vec![Body {
        mass: SUN,
        ..Body::default()
    }];
    bodies.extend(PLANETS.map(planet));
    centre(&mut bodies);
    bodies
}

/// A planet's place and motion relative to the Sun.
fn planet([mass_ratio, axis, eccentricity, angles @ ..]: [f64; 7]) -> Body {
    let [inclination, longitude, perihelion, node] = angles.map(f64::to_radians);
    let mean_anomaly = longitude - perihelion;
    // Each round of Kepler's equation shrinks the error by a factor of the eccentricity.
    let anomaly = (0..30).fold(mean_anomaly, |it, _| mean_anomaly + eccentricity * it.sin());
    let (sin, cos) = anomaly.sin_cos();
    let mass = SUN / mass_ratio;
    let minor_axis = axis * (1.0 - eccentricity * eccentricity).sqrt();
    let rate = ((SUN + mass) / axis.powi(3)).sqrt() / (1.0 - eccentricity * cos);
    let mut body = Body {
        mass,
        position: [axis * (cos - eccentricity), minor_axis * sin, 0.0],
        velocity: [-axis * sin * rate, minor_axis * cos * rate, 0.0],
    };
    rotate(&mut body, 0, 1, perihelion - node);
    rotate(&mut body, 1, 2, inclination);
    rotate(&mut body, 0, 1, node);
    body
}
