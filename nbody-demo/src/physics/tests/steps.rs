use scheduler::Pool;

use super::{INTEGRATORS, advance, assert_near, bits, body, energy, run, variants};
use crate::{Body, Integrator, Kernel, Precision, Scene, Settings, Simulation, physics::distance};

/// The Sun, the Earth and Neptune in SI units.
fn si_system() -> (Vec<Body>, Settings) {
    let bodies = vec![
        body(1.989e30, [0.0; 3], [0.0; 3]),
        body(5.972e24, [1.496e11, 0.0, 0.0], [0.0, 29_780.0, 0.0]),
        body(1.024e26, [0.0, 9e12, 1e11], [-3800.0, 0.0, 0.0]),
    ];
    let settings = Settings {
        g: 6.674e-11,
        dt: 86_400.0,
        ..Settings::default()
    };
    (bodies, settings)
}

#[test]
fn one_step_is_what_each_integrator_promises() {
    let bodies = [
        body(4.0, [0.0; 3], [0.0; 3]),
        body(0.0, [2.0, 0.0, 0.0], [0.0; 3]),
    ];
    let after = |integrator| {
        let settings = Settings {
            dt: 0.5,
            integrator,
            ..Settings::default()
        };
        run(&bodies, &settings, Kernel::fastest(), 1)[1]
    };
    let euler = after(Integrator::Euler);
    assert_near(euler.velocity[0], -0.5, 1e-15);
    assert_near(euler.position[0], 1.75, 1e-15);
    let leapfrog = after(Integrator::Leapfrog);
    assert_near(leapfrog.position[0], 1.875, 1e-15);
    assert_near(leapfrog.velocity[0], -0.25 - 1.0 / (1.875 * 1.875), 1e-15);
}

#[test]
fn results_have_the_same_bits_for_every_thread_count_and_grain() {
    let mut bodies = Scene::Plummer.bodies(43, 1);
    bodies[5].mass = 0.0;
    for (kernel, settings) in variants(Settings::default()) {
        let outcome = |threads, grain| {
            Pool::new(threads).unwrap().install(|| {
                let simulation = Simulation::new(&bodies, &settings, grain, kernel).unwrap();
                let end = advance(simulation, 2);
                (bits(&end), energy(&end, &settings))
            })
        };
        let expected = outcome(1, 20);
        for (threads, grain) in [(1, 1), (2, 7), (3, 0), (8, 3), (2, usize::MAX)] {
            assert_eq!(outcome(threads, grain), expected, "{threads} {grain}");
        }
    }
}

#[test]
fn n_steps_and_then_m_equal_n_plus_m() {
    // The escaping body makes the resumed run choose other units.
    let (mut escaping, si) = si_system();
    escaping.push(body(1e20, [3e11, 0.0, 0.0], [1e10, 0.0, 1e9]));
    let disc = (Scene::Disc.bodies(19, 1), Scene::Disc.settings());
    for (bodies, settings) in [(escaping, si), disc] {
        for (kernel, mut settings) in variants(settings) {
            for integrator in INTEGRATORS {
                settings.integrator = integrator;
                let whole = bits(&run(&bodies, &settings, kernel, 7));
                let mut first = Simulation::new(&bodies, &settings, 20, kernel).unwrap();
                (0..3).for_each(|_| first.step().unwrap());
                let saved = first.bodies().unwrap();
                assert_eq!(bits(&run(&saved, &settings, kernel, 4)), whole);
                assert_eq!(bits(&advance(first, 4)), whole, "reading disturbed the run");
            }
        }
    }
}

#[test]
fn si_units_in_f32_follow_f64() {
    let (planets, settings) = si_system();
    let galaxies = vec![
        body(2e42, [0.0; 3], [0.0; 3]),
        body(3e42, [2.4e22, 0.0, 0.0], [-1e5, 3e4, 0.0]),
    ];
    for (bodies, dt) in [(planets, settings.dt), (galaxies, 1e15)] {
        let settings = Settings { dt, ..settings };
        let expected = run(&bodies, &settings, Kernel::fastest(), 60);
        for (kernel, settings) in variants(settings) {
            let actual = run(&bodies, &settings, kernel, 60);
            for (actual, expected) in actual.iter().zip(&expected) {
                assert_eq!(actual.mass, expected.mass);
                let speed = distance(expected.velocity, [0.0; 3]);
                assert!(distance(actual.velocity, expected.velocity) < 1e-4 * speed);
            }
        }
    }
}

#[test]
fn no_steps_in_f64_change_no_bit() {
    let bodies = [
        body(0.0, [-0.0, 5e-324, 1e300], [0.1, -1e-310, 3.0]),
        body(1e-300, [1.0 / 3.0, 0.0, 0.0], [-0.0; 3]),
    ];
    let settings = Settings::default();
    assert_eq!(settings.precision, Precision::F64);
    let after = run(&bodies, &settings, Kernel::fastest(), 0);
    assert_eq!(bits(&after), bits(&bodies));
}
