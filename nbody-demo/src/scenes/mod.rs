//! Generated bodies. Every scene is in units where G is 1.

mod discs;
mod orbits;
mod plummer;

use std::{array, f64::consts::TAU, fmt, str::FromStr};

use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};

use crate::physics::{
    Body, Integrator, Precision, Settings, UnknownName, centre_of_mass, find_by_name,
};

/// Named, so that a seed keeps its meaning when `rand` changes its default generator.
type Random = Xoshiro256PlusPlus;

/// A way to generate bodies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scene {
    /// At rest, uniform in [-1, 1]³, with total mass 1.
    Cube,
    /// A Plummer sphere in Hénon units.
    Plummer,
    /// A thin disc that circles a central mass.
    Disc,
    /// Two discs that fall towards each other.
    Collision,
    /// Three equal masses on Chenciner and Montgomery's orbit.
    FigureEight,
    /// The Sun and the eight planets, in astronomical units and years.
    Solar,
}

impl Scene {
    /// Every scene.
    pub const ALL: [Self; 6] = [
        Self::Cube,
        Self::Plummer,
        Self::Disc,
        Self::Collision,
        Self::FigureEight,
        Self::Solar,
    ];

    /// The settings that fit the scene.
    #[must_use]
    pub fn settings(self) -> Settings {
        let crowd = |softening| Settings {
            softening,
            precision: Precision::F32,
            ..Settings::default()
        };
        // Here each body's own path matters, over many periods.
        let orbits = |dt| Settings {
            dt,
            integrator: Integrator::Yoshida,
            ..Settings::default()
        };
        match self {
            Self::Cube => crowd(0.05),
            Self::Plummer => crowd(0.01),
            Self::Disc | Self::Collision => crowd(discs::SOFTENING),
            Self::FigureEight => orbits(0.001),
            // The step's own error turns Mercury's perihelion by about 1" a century.
            Self::Solar => orbits(0.0002),
        }
    }

    /// Generates `count` bodies. The figure eight and the solar system always have their own.
    #[must_use]
    pub fn bodies(self, count: usize, seed: u64) -> Vec<Body> {
        let random = &mut Random::seed_from_u64(seed);
        match self {
            Self::Cube => cube(count, random),
            Self::Plummer => plummer::sphere(count, random),
            Self::Disc => discs::disc(count, 1.0, random),
            Self::Collision => discs::collision(count, random),
            Self::FigureEight => orbits::figure_eight(),
            Self::Solar => orbits::solar_system(),
        }
    }

    /// A name for each of the scene's bodies, if they have names.
    #[must_use]
    pub fn names(self) -> Option<Vec<String>> {
        (self == Self::Solar).then(|| orbits::SOLAR_NAMES.map(str::to_owned).into())
    }
}

impl fmt::Display for Scene {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Cube => "cube",
            Self::Plummer => "plummer",
            Self::Disc => "disc",
            Self::Collision => "collision",
            Self::FigureEight => "figure-eight",
            Self::Solar => "solar",
        })
    }
}

impl FromStr for Scene {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        find_by_name(&Self::ALL, name)
    }
}

fn cube(count: usize, random: &mut Random) -> Vec<Body> {
    let body = |_| Body {
        mass: 1.0 / count as f64,
        position: array::from_fn(|_| random.random_range(-1.0..=1.0)),
        velocity: [0.0; 3],
    };
    (0..count).map(body).collect()
}

/// A vector of the given length, in any direction with equal chance.
fn random_vector(length: f64, random: &mut Random) -> [f64; 3] {
    let z: f64 = random.random_range(-1.0..=1.0);
    let (sin, cos) = random.random_range(0.0..TAU).sin_cos();
    let across = (1.0 - z * z).sqrt();
    [across * cos, across * sin, z].map(|x| x * length)
}

/// Moves the centre of mass to the origin, and stops it.
fn centre(bodies: &mut [Body]) {
    let position = centre_of_mass(bodies.iter(), |it| it.position).unwrap_or_default();
    let velocity = centre_of_mass(bodies.iter(), |it| it.velocity).unwrap_or_default();
    shift(bodies, position.map(|x| -x), velocity.map(|v| -v));
}

fn shift(bodies: &mut [Body], position: [f64; 3], velocity: [f64; 3]) {
    for body in bodies {
        for axis in 0..3 {
            body.position[axis] += position[axis];
            body.velocity[axis] += velocity[axis];
        }
    }
}

/// Turns a body about the origin, from axis `from` towards axis `to`.
fn rotate(body: &mut Body, from: usize, to: usize, angle: f64) {
    let (sin, cos) = angle.sin_cos();
    for v in [&mut body.position, &mut body.velocity] {
        (v[from], v[to]) = (cos * v[from] - sin * v[to], sin * v[from] + cos * v[to]);
    }
}
