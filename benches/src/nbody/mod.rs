//! The n-body rows: the demo's default scene in f32, with Euler steps on every side.

mod accuracy;
#[cfg(feature = "peers")]
mod particular;
mod passes;
mod plain;

pub use accuracy::worst_errors;
use nbody_demo::{Body, Integrator, Kernel, Scene, Settings, Simulation};
use passes::{Frame, result_bits};

use crate::{Answer, OURS, Row, Timer, harness::RAYON};

const GRAIN: usize = 20;
const SCALAR: &str = "a scalar loop on one thread";

fn bodies(count: usize) -> Vec<Body> {
    Scene::Cube.bodies(count, 1)
}

fn settings() -> Settings {
    Settings {
        integrator: Integrator::Euler,
        ..Scene::Cube.settings()
    }
}

pub(crate) fn rows(scale: usize) -> Vec<Row> {
    let beside_particular = |size, runs| {
        let count = size * scale;
        let title = format!("a step of {size} bodies");
        let row = Row::new(format!("nbody/step-{size}"), title, count * count, runs);
        let row = with_particular(with_ours(row, count), count);
        // What a processor without the widest vectors would run.
        let narrower = Kernel::supported().filter(|it| it.name() != Kernel::fastest().name());
        narrower.fold(row, |row, kernel| {
            let name = format!("our `{}` kernel", kernel.name());
            row.side(name, "", move |timer| {
                nearly(simulate(count, kernel, timer))
            })
        })
    };
    let beside_rayon = |size, runs, target| {
        let count = size * scale;
        let title = format!("the same frame and kernel, {size} bodies");
        Row::new(format!("nbody/frame-{size}"), title, count * count, runs)
            .side(OURS, "", move |timer| {
                exactly(simulate(count, Kernel::fastest(), timer))
            })
            .rayon("", move |timer| {
                Frame::side(count, timer, Frame::step_on_rayon)
            })
            .target(RAYON, target)
    };
    let count = 2000 * scale;
    let pass = |id, title, items, runs, ours: fn(&mut Frame), rayon: fn(&mut Frame)| {
        Row::new(id, title, items, runs)
            .side(OURS, "", move |timer| Frame::side(count, timer, ours))
            .rayon("", move |timer| Frame::side(count, timer, rayon))
    };
    let title = "a step of 2000 bodies, beside plain code";
    vec![
        beside_particular(2000, 30),
        beside_particular(16_000, 2),
        beside_rayon(128, 1000, 2.0),
        beside_rayon(500, 250, 1.2),
        beside_rayon(2000, 30, 1.0),
        pass(
            "nbody/integrate",
            "the Integrate pass, 2000 bodies",
            count * count,
            30,
            Frame::integrate,
            Frame::integrate_on_rayon,
        ),
        pass(
            "nbody/project",
            "the Project pass, 2000 bodies",
            count,
            1000,
            Frame::project,
            Frame::project_on_rayon,
        ),
        with_ours(Row::new("nbody/plain", title, count * count, 6), count)
            .side(SCALAR, "", move |timer| plain::scalar(count, timer))
            .side("the plain get_as frame", "", move |timer| {
                plain::by_get_as(count, timer)
            })
            .target(SCALAR, 15.0),
    ]
}

/// Adds the demo's step, as a side that answers with its velocities.
fn with_ours(row: Row, count: usize) -> Row {
    row.side(OURS, "", move |timer| {
        nearly(simulate(count, Kernel::fastest(), timer))
    })
}

fn nearly(mut simulation: Simulation) -> Answer {
    let bodies = simulation.bodies().expect("finite bodies");
    Answer::Near(bodies.iter().flat_map(|it| it.velocity).collect())
}

#[cfg(feature = "peers")]
use particular::with_particular;

#[cfg(not(feature = "peers"))]
fn with_particular(row: Row, _: usize) -> Row {
    row
}

fn simulate(count: usize, kernel: Kernel, timer: &mut Timer) -> Simulation {
    let simulation = Simulation::new(&bodies(count), &settings(), GRAIN, kernel);
    let mut simulation = simulation.expect("the default scene is valid");
    timer.time(|| simulation.step().expect("finite bodies"));
    simulation
}

/// The answer that a [`Frame`] gives after the same steps.
fn exactly(mut simulation: Simulation) -> Answer {
    let mut sprites = Vec::new();
    simulation.sprites(&mut sprites);
    let bodies = simulation.bodies().expect("finite bodies");
    let all = bodies.iter().zip(sprites);
    Answer::exact(all.map(|(body, sprite)| result_bits(body.velocity, sprite.at)))
}
