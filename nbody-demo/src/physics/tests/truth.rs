use super::{bits, body, energy, run, variants};
use crate::{
    Body, Integrator, Kernel, NotFinite, Precision, Scene, Settings, SetupError, Simulation,
    blurred_in_f32,
};

fn refusal(bodies: &[Body], precision: Precision, softening: f64) -> Option<SetupError> {
    let settings = Settings {
        softening,
        precision,
        ..Settings::default()
    };
    Simulation::new(bodies, &settings, 20, Kernel::fastest()).err()
}

#[test]
fn massless_bodies_feel_gravity_and_exert_none() {
    let heavy = Scene::Cube.bodies(5, 2);
    let dust = body(0.0, [0.9, 0.9, 0.9], [0.0; 3]);
    let mixed = [&[dust, dust], &heavy[..], &[dust]].concat();
    for (kernel, settings) in variants(Settings::default()) {
        let end = run(&mixed, &settings, kernel, 5);
        assert_eq!(bits(&end[2..7]), bits(&run(&heavy, &settings, kernel, 5)));
        assert_eq!([end[1], end[7]], [end[0]; 2]);
        assert!(end[0].velocity.iter().all(|&v| v < 0.0));
        assert_eq!(energy(&mixed, &settings), energy(&heavy, &settings));
    }
}

#[test]
fn bodies_coast_where_nothing_pulls() {
    for (mass, g) in [(0.0, 1.0), (1.0, 0.0)] {
        let bodies = [body(mass, [1.0; 3], [2.0, 0.0, 0.0]); 2];
        let settings = Settings {
            g,
            dt: 0.25,
            ..Settings::default()
        };
        for (kernel, settings) in variants(settings) {
            let end = run(&bodies, &settings, kernel, 4);
            assert_eq!(end, [body(mass, [3.0, 1.0, 1.0], [2.0, 0.0, 0.0]); 2]);
        }
    }
}

#[test]
fn coinciding_bodies_are_named_unless_softened() {
    let mut bodies = Scene::Cube.bodies(50, 4);
    bodies[8] = body(0.0, [0.0, 0.5, 0.0], [0.0; 3]);
    bodies[31].position = [-0.0, 0.5, 0.0];
    let both = Some(SetupError::Coincide(8, 31));
    assert_eq!(refusal(&bodies, Precision::F64, 0.0), both);
    assert_eq!(refusal(&bodies, Precision::F32, 0.0), both);
    assert_eq!(refusal(&bodies, Precision::F32, 0.1), None);

    bodies[31].position[1] += 1e-12;
    let rounded = Some(SetupError::CoincideInF32(8, 31));
    assert_eq!(refusal(&bodies, Precision::F32, 0.0), rounded);
    assert_eq!(refusal(&bodies, Precision::F64, 0.0), None);
}

#[test]
fn what_f32_cannot_hold_is_refused() {
    let sun = body(2e30, [0.0; 3], [0.0; 3]);
    let grain = body(1e-15, [1.0, 0.0, 0.0], [0.0; 3]);
    let bolt = body(0.0, [1.0, 0.0, 0.0], [1e80, 0.0, 0.0]);
    for odd in [grain, bolt] {
        let refused = Some(SetupError::BodyOutOfRange(1));
        assert_eq!(refusal(&[sun, odd], Precision::F32, 0.0), refused);
        assert_eq!(refusal(&[sun, odd], Precision::F64, 0.0), None);
    }
    let remote = [body(1.0, [1e40, 0.0, 0.0], [0.0; 3])];
    let refused = Some(SetupError::StepOutOfRange);
    assert_eq!(refusal(&remote, Precision::F32, 0.0), refused);
}

#[test]
fn a_satellite_far_from_the_origin_is_blurred_in_f32() {
    let mut bodies = vec![
        body(2e30, [0.0; 3], [0.0; 3]),
        body(6e24, [1.5e11, 0.0, 0.0], [0.0; 3]),
        body(7e22, [1.5e11, 3.8e8, 0.0], [0.0; 3]),
    ];
    assert_eq!(blurred_in_f32(&bodies, &Settings::default()), None);
    bodies.push(body(0.0, [1.5e11 - 7e6, 0.0, 0.0], [0.0; 3]));
    assert_eq!(blurred_in_f32(&bodies, &Settings::default()), Some((1, 3)));
}

#[test]
fn a_direct_hit_names_its_step_and_body_however_long_the_run() {
    // Too light to bend the path: the massless body lands on it at the end of step 4.
    let bodies = [
        body(0.0, [5.0, 5.0, 5.0], [0.0; 3]),
        body(0.0, [-1.0, 0.0, 0.0], [1.0, 0.0, 0.0]),
        body(1e-25, [0.0; 3], [0.0; 3]),
    ];
    for (kernel, mut settings) in variants(Settings::default()) {
        settings.dt = 0.25;
        // Yoshida's uneven stages round the path, so that it misses.
        for integrator in [Integrator::Leapfrog, Integrator::Euler] {
            settings.integrator = integrator;
            let step = if integrator == Integrator::Euler {
                5
            } else {
                4
            };
            for steps in [step, 9] {
                let mut simulation = Simulation::new(&bodies, &settings, 1, kernel).unwrap();
                let stepped = (0..steps).try_for_each(|_| simulation.step());
                let outcome = stepped.and_then(|()| simulation.settle());
                assert_eq!(outcome, Err(NotFinite { step, body: 1 }));
            }
        }
    }
}
