use std::f64::consts::TAU;

use super::{assert_near, bits, energy, run, variants};
use crate::{
    Body, Kernel, Precision, Scene, Settings,
    physics::{centre_of_mass, distance, quantile},
};

const RANDOM: [Scene; 4] = [Scene::Cube, Scene::Plummer, Scene::Disc, Scene::Collision];

fn radius(body: &Body) -> f64 {
    distance(body.position, [0.0; 3])
}

#[test]
fn random_scenes_have_the_count_mass_1_and_follow_the_seed() {
    for scene in RANDOM {
        for count in [2, 3, 101] {
            let bodies = scene.bodies(count, 5);
            assert_eq!(bodies.len(), count);
            assert_near(bodies.iter().map(|it| it.mass).sum(), 1.0, 1e-12);
        }
        assert_eq!(bits(&scene.bodies(9, 5)), bits(&scene.bodies(9, 5)));
        assert_ne!(bits(&scene.bodies(9, 5)), bits(&scene.bodies(9, 6)));
        let alone = run(&scene.bodies(1, 5), &scene.settings(), Kernel::fastest(), 2);
        assert_eq!(alone.len(), 1);
    }
}

#[test]
fn every_scene_keeps_its_energy_with_its_own_settings() {
    for scene in Scene::ALL {
        assert_eq!(scene.to_string().parse(), Ok(scene));
        let (bodies, settings) = (scene.bodies(32, 1), scene.settings());
        let end = run(&bodies, &settings, Kernel::fastest(), 200);
        let ratio = energy(&end, &settings).total() / energy(&bodies, &settings).total();
        assert_near(ratio, 1.0, 1e-4);
    }
}

#[test]
fn the_cube_is_uniform_and_at_rest() {
    let bodies = Scene::Cube.bodies(1000, 1);
    assert!(
        bodies
            .iter()
            .flat_map(|it| it.position)
            .all(|x| x.abs() <= 1.0)
    );
    let energy = energy(&bodies, &Settings::default());
    assert_eq!(energy.kinetic, 0.0);
    // A uniform cube of side s has the potential energy -0.9411563 G M² / s.
    assert_near(energy.potential, -0.9411563 / 2.0, 0.015);
}

#[test]
fn the_plummer_sphere_is_in_henon_units() {
    let bodies = Scene::Plummer.bodies(1000, 1);
    let energy = energy(&bodies, &Settings::default());
    assert_near(energy.total(), -0.25, 1e-12);
    assert_near(energy.kinetic / -energy.potential, 0.5, 1e-12);
    let half_mass_radius = quantile(bodies.iter().map(radius), 0.5).unwrap();
    assert_near(half_mass_radius, 0.7686, 0.02);
}

#[test]
fn a_plummer_sphere_too_large_to_be_scaled_has_the_right_size_and_speed() {
    let bodies = Scene::Plummer.bodies(30_000, 1);
    let half_mass_radius = quantile(bodies.iter().map(radius), 0.5).unwrap();
    assert_near(half_mass_radius, 0.7686, 0.005);
    let without_gravity = Settings {
        g: 0.0,
        ..Settings::default()
    };
    assert_near(energy(&bodies, &without_gravity).kinetic, 0.25, 0.004);
}

#[test]
fn the_disc_is_thin_turns_one_way_and_is_in_balance() {
    let bodies = Scene::Disc.bodies(500, 1);
    for Body {
        position: p,
        velocity: v,
        ..
    } in &bodies[1..]
    {
        assert!(p[2].abs() < 0.02 && p[0].hypot(p[1]) < 1.02);
        assert!(p[0] * v[1] - p[1] * v[0] > 0.0);
    }
    let energy = energy(&bodies, &Scene::Disc.settings());
    assert_near(energy.kinetic / -energy.potential, 0.5, 0.03);
}

#[test]
fn the_colliding_discs_are_apart_bound_and_closing_in() {
    let bodies = Scene::Collision.bodies(200, 1);
    let centre = |disc: &[Body]| Body {
        mass: disc.iter().map(|it| it.mass).sum(),
        position: centre_of_mass(disc.iter(), |it| it.position).unwrap(),
        velocity: centre_of_mass(disc.iter(), |it| it.velocity).unwrap(),
    };
    let (left, right) = (centre(&bodies[..100]), centre(&bodies[100..]));
    assert!(distance(left.position, right.position) > 2.0);
    assert!(left.position[0] < 0.0 && left.velocity[0] > 0.0);
    assert!(energy(&[left, right], &Settings::default()).total() < 0.0);
    assert_near(distance(centre(&bodies).velocity, [0.0; 3]), 0.0, 1e-12);
}

#[test]
fn the_figure_eight_returns_after_its_period() {
    let bodies = Scene::FigureEight.bodies(0, 0);
    let settings = Settings {
        dt: 6.32591398 / 1000.0,
        ..Scene::FigureEight.settings()
    };
    assert_near(energy(&bodies, &settings).total(), -1.287141992, 1e-8);
    for (kernel, settings) in variants(settings) {
        let tolerance = if settings.precision == Precision::F64 {
            1e-4
        } else {
            2e-4
        };
        for (end, start) in run(&bodies, &settings, kernel, 1000).iter().zip(&bodies) {
            assert_near(distance(end.position, start.position), 0.0, tolerance);
        }
    }
}

#[test]
fn the_solar_scene_turns_mercurys_perihelion_as_the_planets_do() {
    // The longitude of the Laplace-Runge-Lenz vector, in arcseconds.
    let perihelion = |bodies: &[Body]| {
        let (sun, mercury) = (bodies[0], bodies[1]);
        let r = [0, 1, 2].map(|axis| mercury.position[axis] - sun.position[axis]);
        let v = [0, 1, 2].map(|axis| mercury.velocity[axis] - sun.velocity[axis]);
        let dot = |a: [f64; 3], b: [f64; 3]| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
        let along_r = dot(v, v) - (sun.mass + mercury.mass) / dot(r, r).sqrt();
        let [x, y] = [0, 1].map(|axis| along_r * r[axis] - dot(r, v) * v[axis]);
        3600.0 * y.atan2(x).to_degrees()
    };
    let (bodies, settings) = (Scene::Solar.bodies(0, 0), Scene::Solar.settings());
    let century = (100.0 / settings.dt).round() as u64;
    let end = run(&bodies, &settings, Kernel::fastest(), century);
    assert_near(perihelion(&end) - perihelion(&bodies), 525.0, 10.0);
}

#[test]
fn the_planets_have_their_known_periods() {
    let bodies = Scene::Solar.bodies(0, 0);
    let years = [0.2408, 0.6152, 1.0, 1.8808, 11.862, 29.457, 84.02, 164.8];
    assert_eq!(bodies.len(), 1 + years.len());
    let sun = bodies[0];
    for (planet, years) in bodies[1..].iter().zip(years) {
        let mass = sun.mass + planet.mass;
        let speed = distance(planet.velocity, sun.velocity);
        let axis = 1.0 / (2.0 / distance(planet.position, sun.position) - speed * speed / mass);
        assert_near(TAU * (axis.powi(3) / mass).sqrt() / years, 1.0, 1e-3);
    }
    // Where the Earth was at noon on 1 January 2000, and is again a year later.
    let later = run(&bodies, &Scene::Solar.settings(), Kernel::fastest(), 5000);
    for state in [bodies, later] {
        let from_sun = [0, 1, 2].map(|axis| state[3].position[axis] - state[0].position[axis]);
        assert_near(distance(from_sun, [-0.1771, 0.9672, 0.0]), 0.0, 1e-3);
    }
}
