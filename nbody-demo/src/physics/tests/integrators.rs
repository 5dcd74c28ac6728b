use std::array;

use super::run;
use crate::{Body, Integrator, Kernel, Precision, Scene, Settings, Simulation, physics::distance};

fn settings(integrator: Integrator, dt: f64) -> Settings {
    Settings {
        dt,
        integrator,
        precision: Precision::F64,
        ..Settings::default()
    }
}

#[test]
fn each_integrator_has_its_order() {
    let bodies = Scene::FigureEight.bodies(0, 0);
    let orders = [
        (Integrator::Euler, 1.0),
        (Integrator::Leapfrog, 2.0),
        (Integrator::Yoshida, 4.0),
    ];
    for (integrator, order) in orders {
        let [coarse, middle, fine] = [100, 200, 400].map(|steps| {
            let settings = settings(integrator, 1.0 / steps as f64);
            run(&bodies, &settings, Kernel::fastest(), steps)[0].position
        });
        let measured = (distance(coarse, middle) / distance(middle, fine)).log2();
        assert!((measured - order).abs() < 0.05, "{integrator}: {measured}");
    }
}

fn cross(a: [f64; 3], b: [f64; 3]) -> [f64; 3] {
    array::from_fn(|i| a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3])
}

/// The longitude of Mercury's perihelion in arcseconds, from its Laplace-Runge-Lenz vector.
fn perihelion(bodies: &[Body]) -> f64 {
    let (sun, mercury) = (bodies[0], bodies[1]);
    let r = array::from_fn(|axis| mercury.position[axis] - sun.position[axis]);
    let v = array::from_fn(|axis| mercury.velocity[axis] - sun.velocity[axis]);
    let pull = (sun.mass + mercury.mass) / distance(r, [0.0; 3]);
    let [x, y, _] = cross(v, cross(r, v));
    (y - pull * r[1]).atan2(x - pull * r[0]).to_degrees() * 3600.0
}

/// In arcseconds a century. The perihelion wobbles by more than it advances in a few years, so this
/// is the slope of a line fitted to it.
fn advance_of_perihelion(integrator: Integrator, dt: f64, years: u32) -> f64 {
    const SAMPLES_A_YEAR: u32 = 50;
    let (bodies, settings) = (Scene::Solar.bodies(0, 0), settings(integrator, dt));
    let mut simulation = Simulation::new(&bodies, &settings, 20, Kernel::fastest()).unwrap();
    let (mut covariance, mut variance) = (0.0, 0.0);
    for sample in 0..=years * SAMPLES_A_YEAR {
        let time = f64::from(sample) / f64::from(SAMPLES_A_YEAR);
        while simulation.steps_done() < (time / dt).round() as u64 {
            simulation.step().unwrap();
        }
        let from_middle = time - 0.5 * f64::from(years);
        covariance += from_middle * perihelion(&simulation.bodies().unwrap());
        variance += from_middle * from_middle;
    }
    100.0 * covariance / variance
}

#[test]
fn yoshida_finds_the_advance_of_mercurys_perihelion_and_leapfrog_does_not() {
    // One orbit of Jupiter evens out most of the wobble.
    let yoshida = advance_of_perihelion(Integrator::Yoshida, 1e-4, 12);
    assert!((495.0..545.0).contains(&yoshida), "{yoshida}");
    let leapfrog = advance_of_perihelion(Integrator::Leapfrog, 1e-3, 12);
    assert!((-110e3..-100e3).contains(&leapfrog), "{leapfrog}");
}
