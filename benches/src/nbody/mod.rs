//! The n-body rows, in f32 and with Euler steps on every side. Those of the direct sum use the
//! demo's default scene.

mod accuracy;
#[cfg(feature = "peers")]
mod particular;
mod passes;
mod plain;
mod schedulers;
pub mod tree;

use std::collections::BTreeSet;

pub use accuracy::worst_errors;
use nbody_demo::{
    Body, Integrator, Kernel, Scene, Settings, SetupError, Simulation, passes::LIGHT_GRAIN,
};
use passes::{Frame, result_bits};
use scheduler::{Pool, thread_count};

use crate::{Answer, OURS, Row, SERIAL, Timer, harness::RAYON};

const GRAIN: usize = 20;
/// The vector widths that particular has.
const PARTICULAR_LANES: [usize; 2] = [8, 4];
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
    let count = 2000 * scale;
    let integrate = Row::new(
        "nbody/integrate",
        "the Integrate pass, 2000 bodies",
        count * count,
        10,
    );
    let project = Row::new("nbody/project", "the Project pass, 2000 bodies", count, 600);
    let title = "a step of 2000 bodies, beside plain code";
    let mut rows = vec![
        beside_particular(2000, scale, 10),
        beside_particular(16_000, scale, 1),
        at_equal_width(2000, scale, 10),
        at_equal_width(16_000, scale, 1),
        beside_rayon(128, scale, 500).target(RAYON, 2.0),
        beside_rayon(500, scale, 100).target(RAYON, 1.2),
        beside_rayon(2000, scale, 10).target(RAYON, 1.0),
        with_pass(
            integrate,
            count,
            GRAIN,
            [Frame::integrate, Frame::integrate_on_rayon],
            Frame::integrate_serially,
        ),
        with_pass(
            project,
            count,
            LIGHT_GRAIN,
            [Frame::project, Frame::project_on_rayon],
            Frame::project_serially,
        ),
        with_ours(Row::new("nbody/plain", title, count * count, 3), count)
            .side(SCALAR, "", move |timer| plain::scalar(count, timer))
            .side("a parallel loop with `get_as`", "", move |timer| {
                plain::by_get_as(count, timer)
            })
            .target(SCALAR, 15.0),
    ];
    rows.extend(tree::rows(scale));
    rows
}

/// The grains that both schedulers are tried with: the demo's own, and two that fit the pool.
fn grains(count: usize, usual: usize) -> impl Iterator<Item = (String, usize)> {
    // Whole cache lines, and whole vectors of the kernel.
    let per_thread = |chunks: usize| count.div_ceil(chunks * thread_count()).next_multiple_of(16);
    let grains = BTreeSet::from([usual, per_thread(8), per_thread(1)]);
    grains
        .into_iter()
        .map(|grain| (format!("grain {grain}"), grain))
}

fn beside_particular(size: usize, scale: usize, runs: u64) -> Row {
    let count = size * scale;
    let title = format!("a step of {size} bodies");
    let row = Row::new(format!("nbody/step-{size}"), title, count * count, runs);
    let row = with_ours(row, count).side(SERIAL, "", move |timer| {
        let alone = Pool::new(1).expect("one thread needs no starting");
        alone.install(|| nearly(simulate(count, count, Kernel::fastest(), timer)))
    });
    // What a processor without the widest vectors would run.
    let narrower = Kernel::supported().filter(|it| it.name() != Kernel::fastest().name());
    with_particular(row, count, &PARTICULAR_LANES).each(narrower, |row, kernel| {
        let name = format!("our `{}` kernel", kernel.name());
        row.side(name, "", move |timer| {
            nearly(simulate(count, GRAIN, kernel, timer))
        })
    })
}

/// With the widest vectors that both sides have.
fn at_equal_width(size: usize, scale: usize, runs: u64) -> Row {
    let count = size * scale;
    let shared = Kernel::supported().filter(|it| PARTICULAR_LANES.contains(&it.lanes::<f32>()));
    let kernel = shared.last().expect("the portable kernel has 4 lanes");
    let lanes = kernel.lanes::<f32>();
    let title = format!("a step of {size} bodies, {lanes} lanes on both sides");
    let row = Row::new(format!("nbody/width-{size}"), title, count * count, runs);
    let row = row.side(OURS, "", move |timer| {
        nearly(simulate(count, GRAIN, kernel, timer))
    });
    let row = row.side(SERIAL, "", move |timer| {
        let alone = Pool::new(1).expect("one thread needs no starting");
        alone.install(|| nearly(simulate(count, count, kernel, timer)))
    });
    with_particular(row, count, &[lanes])
}

fn beside_rayon(size: usize, scale: usize, runs: u64) -> Row {
    let count = size * scale;
    let title = format!("the same frame and kernel, {size} bodies");
    Row::new(format!("nbody/frame-{size}"), title, count * count, runs)
        .each(grains(count, GRAIN), |row, (form, grain)| {
            row.side(OURS, form, move |timer| {
                exactly(simulate(count, grain, Kernel::fastest(), timer))
            })
        })
        .side(SERIAL, "", move |timer| {
            Frame::side(count, timer, Frame::step_serially)
        })
        .each(grains(count, GRAIN), |row, (form, grain)| {
            row.rayon(&form, move |timer| {
                Frame::side(count, timer, |it| it.step_on_rayon(grain))
            })
        })
}

fn with_pass(
    row: Row,
    count: usize,
    usual_grain: usize,
    [ours, rayon]: [fn(&mut Frame, usize); 2],
    serial: fn(&mut Frame),
) -> Row {
    row.each(grains(count, usual_grain), |row, (form, grain)| {
        row.side(OURS, form, move |timer| {
            Frame::side(count, timer, |it| ours(it, grain))
        })
    })
    .side(SERIAL, "", move |timer| Frame::side(count, timer, serial))
    .each(grains(count, usual_grain), |row, (form, grain)| {
        row.rayon(&form, move |timer| {
            Frame::side(count, timer, |it| rayon(it, grain))
        })
    })
}

/// Adds the demo's step at its default grain, as a side that answers with its velocities.
fn with_ours(row: Row, count: usize) -> Row {
    row.side(OURS, "", move |timer| {
        nearly(simulate(count, GRAIN, Kernel::fastest(), timer))
    })
}

fn nearly(mut simulation: Simulation) -> Answer {
    let bodies = simulation.bodies().expect("finite bodies");
    Answer::Near(bodies.iter().flat_map(|it| it.velocity).collect())
}

#[cfg(feature = "peers")]
use particular::with_particular;

#[cfg(not(feature = "peers"))]
fn with_particular(row: Row, _: usize, _: &[usize]) -> Row {
    row
}

fn simulate(count: usize, grain: usize, kernel: Kernel, timer: &mut Timer) -> Simulation {
    time_steps(
        Simulation::new(&bodies(count), &settings(), grain, kernel),
        timer,
    )
}

fn time_steps(simulation: Result<Simulation, SetupError>, timer: &mut Timer) -> Simulation {
    let mut simulation = simulation.expect("the scenes are valid");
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
