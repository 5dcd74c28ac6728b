use std::f64::consts::PI;

use super::{advance, assert_near, body, variants};
use crate::{Body, Camera, Position2D, Scene, Simulation};

/// How far from the middle of the picture the outermost body appears.
fn reach(camera: &Camera, bodies: &[Body]) -> f64 {
    let seen = bodies
        .iter()
        .map(|it| camera.projection(1.0).apply(it.position));
    let reaches = seen.map(|it| f64::from(it.x.hypot(it.y)));
    reaches.max_by(f64::total_cmp).unwrap()
}

#[test]
fn the_bodies_fill_the_picture_in_any_units_and_despite_an_outlier() {
    for unit in [1e-30, 1.0, 1e25] {
        for mut bodies in [Scene::Cube.bodies(200, 1), Scene::Solar.bodies(0, 0)] {
            bodies.push(body(1e-3, [1e9, 0.0, 0.0], [0.0; 3]));
            for body in &mut bodies {
                body.position = body.position.map(|x| (x + 500.0) * unit);
            }
            let camera = Camera::fitted(&bodies);
            bodies.pop();
            assert_near(reach(&camera, &bodies), 0.75, 0.25);
        }
    }
}

#[test]
fn a_sun_does_not_make_outliers_of_its_few_planets() {
    let solar = Scene::Solar.bodies(0, 0);
    for chosen in [&[0, 3][..], &[0, 1, 8], &[0, 1, 2, 3, 8]] {
        let bodies: Vec<Body> = chosen.iter().map(|&index| solar[index]).collect();
        assert_near(reach(&Camera::fitted(&bodies), &bodies), 0.7, 0.3);
    }
}

#[test]
fn a_lone_body_is_in_the_middle() {
    let bodies = [body(0.0, [3.0, 4.0, 5.0], [0.0; 3])];
    assert_eq!(reach(&Camera::fitted(&bodies), &bodies), 0.0);
}

#[test]
fn zoom_magnifies_until_the_camera_passes_a_body() {
    let bodies = Scene::FigureEight.bodies(0, 0);
    let mut camera = Camera::fitted(&bodies);
    let near_target = [1e-3, 0.0, 0.0];
    let before = camera.projection(1.0).apply(near_target).x;
    camera.zoom(100.0);
    assert_near(
        (camera.projection(1.0).apply(near_target).x / before).into(),
        100.0,
        2.0,
    );
    let behind = camera.projection(1.0).apply([0.0, 0.0, 1.0]);
    assert!(behind.depth < 0.0 && behind.x.is_nan());
    camera.orbit(PI, 0.0);
    assert!(camera.projection(1.0).apply(near_target).x < 0.0);
}

#[test]
fn sprites_show_the_committed_positions_through_the_current_camera() {
    let bodies = Scene::Solar.bodies(0, 0);
    for (kernel, settings) in variants(Scene::Solar.settings()) {
        let mut simulation = Simulation::new(&bodies, &settings, 20, kernel).unwrap();
        let (first, mut second) = (simulation.camera(), simulation.camera());
        second.orbit(1.0, -0.3);
        let mut sprites = Vec::new();
        let mut seen = |simulation: &Simulation| -> Vec<Position2D> {
            simulation.sprites(&mut sprites);
            sprites.iter().map(|it| it.at).collect()
        };
        simulation.step().unwrap();
        let after_step = seen(&simulation);
        simulation.set_camera(second);
        let after_orbit = seen(&simulation);
        let end = advance(simulation, 0);
        for (camera, actual) in [(first, after_step), (second, after_orbit)] {
            let expected: Vec<_> = end
                .iter()
                .map(|it| camera.projection(1.0).apply(it.position))
                .collect();
            assert_eq!(actual, expected);
        }
    }
}

#[test]
fn the_camera_follows_the_centre_of_mass_but_no_outlier() {
    let mut bodies = Scene::Cube.bodies(100, 1);
    for body in &mut bodies {
        body.velocity = [3.0, -2.0, 1.0];
    }
    bodies.push(body(1.0, [1e9, 0.0, 0.0], [1e6, 0.0, 0.0]));
    let camera = Camera::fitted(&bodies);
    bodies.pop();
    let before = reach(&camera, &bodies);
    for body in &mut bodies {
        body.position = [0, 1, 2].map(|axis| body.position[axis] + 50.0 * body.velocity[axis]);
    }
    assert_near(reach(&camera.after(50.0), &bodies), before, 1e-5);

    let resting = Camera::fitted(&Scene::Disc.bodies(100, 1));
    assert_eq!(resting.after(50.0), resting);
}

#[test]
fn panning_shifts_the_target_by_as_much_at_any_zoom() {
    for factor in [1.0, 30.0] {
        let mut camera = Camera::fitted(&Scene::FigureEight.bodies(0, 0));
        camera.zoom(factor);
        camera.pan(0.5, -0.25);
        camera.pan(f64::NAN, 0.0);
        let seen = camera.projection(1.0).apply([0.0; 3]);
        assert_near(seen.x.into(), -0.5, 1e-5);
        assert_near(seen.y.into(), 0.25, 1e-5);
    }
}
