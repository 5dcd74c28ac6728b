//! These run every kernel that the processor supports, so they live in the library, where an
//! emulator can run them without starting the program.

mod camera;
mod integrators;
mod kernel;
mod scenes;
mod steps;
mod tree;
mod truth;

use crate::{Body, Energy, Integrator, Kernel, Precision, Settings, Simulation};

const PRECISIONS: [Precision; 2] = [Precision::F32, Precision::F64];
const INTEGRATORS: [Integrator; 3] = [Integrator::Leapfrog, Integrator::Euler, Integrator::Yoshida];

fn body(mass: f64, position: [f64; 3], velocity: [f64; 3]) -> Body {
    Body {
        mass,
        position,
        velocity,
    }
}

/// Every supported kernel, with `settings` in each precision.
fn variants(settings: Settings) -> impl Iterator<Item = (Kernel, Settings)> {
    Kernel::supported().flat_map(move |kernel| {
        PRECISIONS.map(|precision| {
            let mut settings = settings;
            settings.precision = precision;
            (kernel, settings)
        })
    })
}

fn advance(mut simulation: Simulation, steps: u64) -> Vec<Body> {
    for _ in 0..steps {
        simulation.step().unwrap();
    }
    simulation.bodies().unwrap()
}

fn run(bodies: &[Body], settings: &Settings, kernel: Kernel, steps: u64) -> Vec<Body> {
    advance(
        Simulation::new(bodies, settings, 20, kernel).unwrap(),
        steps,
    )
}

/// The velocities that an Euler step of one unit of time gives the bodies, from rest.
fn accelerations(bodies: &[Body], settings: &Settings, kernel: Kernel) -> Vec<[f64; 3]> {
    let stopped = |it: &Body| body(it.mass, it.position, [0.0; 3]);
    let bodies: Vec<Body> = bodies.iter().map(stopped).collect();
    let mut settings = *settings;
    (settings.integrator, settings.dt) = (Integrator::Euler, 1.0);
    let end = run(&bodies, &settings, kernel, 1);
    end.iter().map(|it| it.velocity).collect()
}

fn energy(bodies: &[Body], settings: &Settings) -> Energy {
    Energy::of(bodies, settings, || false).unwrap()
}

fn bits(bodies: &[Body]) -> Vec<u64> {
    let values = |it: &Body| [[it.mass; 3], it.position, it.velocity];
    let values = bodies.iter().flat_map(values).flatten();
    values.map(f64::to_bits).collect()
}

#[track_caller]
fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    assert!(
        (actual - expected).abs() <= tolerance,
        "{actual} is not within {tolerance} of {expected}"
    );
}
