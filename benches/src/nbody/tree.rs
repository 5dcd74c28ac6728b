//! The tree code's rows, on a Plummer sphere at the default accuracy.
//!
//! The bodies start at rest, and the step is too short to move them. So every step does the same
//! work, and the velocities are the accelerations times the time.

use std::{array, cell::OnceCell, rc::Rc};

use nbody_demo::{
    Body, Energy, Integrator, Kernel, Method, Precision, Scene, Settings, Simulation,
    passes::LIGHT_GRAIN,
};
use scheduler::{ParallelRange, Pool, parallel_map};

use super::{
    GRAIN,
    accuracy::{pull_on, squared},
    exactly,
    passes::Frame,
    time_steps,
};
use crate::{Answer, OURS, Plan, Row, SERIAL, Timer, harness::RAYON};

/// The bodies of the comparison with particular, whose steps are long.
pub const COMPARED: usize = 30_000;
const DIRECT: &str = "a direct step of 70,000 bodies";

fn bodies(count: usize) -> Vec<Body> {
    let mut bodies = Scene::Plummer.bodies(count, 1);
    bodies.iter_mut().for_each(|it| it.velocity = [0.0; 3]);
    bodies
}

fn settings(method: Method) -> Settings {
    Settings {
        dt: 1e-9,
        integrator: Integrator::Euler,
        method,
        ..Scene::Plummer.settings()
    }
}

/// Force errors against a scalar sum in f64, each relative to the body's own acceleration.
#[derive(Clone, Copy, Debug)]
pub struct Errors {
    /// The median.
    pub median: f64,
    /// The 99th percentile.
    pub high: f64,
}

impl Errors {
    /// Whether they are what the default promises.
    #[must_use]
    pub fn are_within_bounds(self) -> bool {
        self.median <= 1e-3 && self.high <= 5e-3
    }

    /// Approximate sums agree if they all keep the promise.
    fn answer(self) -> Answer {
        assert!(self.are_within_bounds(), "{self:?}");
        Answer::exact([true])
    }
}

/// A sphere, with the exact accelerations of an even sample of its bodies.
struct Sphere {
    count: usize,
    stride: usize,
    /// Summed when a side first needs them.
    exact: OnceCell<Vec<[f64; 3]>>,
}

impl Sphere {
    fn new(count: usize, sample: usize) -> Rc<Self> {
        Rc::new(Self {
            count,
            stride: count / sample,
            exact: OnceCell::new(),
        })
    }

    /// `run` takes the timer's steps, and returns the parts of every body's velocity.
    fn errors(
        &self,
        timer: &mut Timer,
        run: impl FnOnce(&[Body], &mut Timer) -> Vec<f64>,
    ) -> Errors {
        let (bodies, stride) = (bodies(self.count), self.stride);
        let Settings { dt, softening, .. } = settings(Method::Tree);
        let exact = self.exact.get_or_init(|| {
            let pull = |index| pull_on(&bodies[index * stride], &bodies, softening);
            parallel_map(pull, ParallelRange::new(0, self.count / stride, 1))
        });
        let velocities = run(&bodies, timer);
        let time = dt * (timer.plan().warm_up + timer.plan().runs) as f64;
        let error = |(velocity, &exact): (&[f64], &[f64; 3])| {
            let error = array::from_fn(|axis| velocity[axis] / time - exact[axis]);
            (squared(error) / squared(exact)).sqrt()
        };
        let sample = velocities.chunks(3).step_by(stride);
        let mut errors: Vec<f64> = sample.zip(exact).map(error).collect();
        errors.sort_by(f64::total_cmp);
        Errors {
            median: errors[exact.len() / 2],
            high: errors[exact.len() * 99 / 100],
        }
    }

    fn ours(&self, method: Method, timer: &mut Timer) -> Errors {
        self.errors(timer, |bodies, timer| {
            let end = simulate(bodies, method, GRAIN, timer).bodies();
            let end = end.expect("finite bodies");
            end.iter().flat_map(|it| it.velocity).collect()
        })
    }

    #[cfg(feature = "peers")]
    fn particular(&self, caller: crate::harness::Caller, timer: &mut Timer) -> Errors {
        use super::particular::{Sum, velocities};
        // Its errors are then a little above ours, which the table's report checks.
        let sum = Sum::BarnesHut { theta: 0.35 };
        self.errors(timer, |bodies, timer| {
            velocities(bodies, &settings(Method::Tree), sum, caller, timer)
        })
    }
}

fn simulate(bodies: &[Body], method: Method, grain: usize, timer: &mut Timer) -> Simulation {
    let simulation = Simulation::new(bodies, &settings(method), grain, Kernel::fastest());
    time_steps(simulation, timer)
}

pub(super) fn rows(scale: usize) -> [Row; 3] {
    [
        beside_particular(COMPARED * scale),
        beside_rayon(100_000 * scale),
        beside_direct(1_000_000 * scale),
    ]
}

fn beside_particular(count: usize) -> Row {
    let title = "a tree step of 30,000 bodies, at equal error";
    let sphere = Sphere::new(count, 2000);
    let (ours, alone) = (Rc::clone(&sphere), Rc::clone(&sphere));
    let row = Row::new("nbody/tree-equal-error", title, count, 1)
        .side(OURS, "", move |timer| {
            ours.ours(Method::Tree, timer).answer()
        })
        .side(SERIAL, "", move |timer| {
            let pool = Pool::new(1).expect("one thread needs no starting");
            pool.install(|| alone.ours(Method::Tree, timer).answer())
        });
    #[cfg(feature = "peers")]
    let row = row.each(crate::harness::Caller::BOTH, |row, (caller, place)| {
        let (sphere, form) = (Rc::clone(&sphere), format!("Barnes-Hut, {place}"));
        row.side(super::particular::NAME, form, move |timer| {
            sphere.particular(caller, timer).answer()
        })
    });
    row
}

fn beside_rayon(count: usize) -> Row {
    let frame = move || Frame::new(&bodies(count), &settings(Method::Tree));
    let grains = [GRAIN, LIGHT_GRAIN].map(|grain| (format!("grain {grain}"), grain));
    Row::new(
        "nbody/tree-frame",
        "the same tree, 100,000 bodies",
        count,
        2,
    )
    .each(grains.clone(), |row, (form, grain)| {
        row.side(OURS, form, move |timer| {
            exactly(simulate(&bodies(count), Method::Tree, grain, timer))
        })
    })
    .side(SERIAL, "", move |timer| {
        frame().sample(timer, Frame::step_serially)
    })
    .each(grains, |row, (form, grain)| {
        row.rayon(&form, move |timer| {
            frame().sample(timer, |it| it.step_on_rayon(grain))
        })
    })
    .target(RAYON, 1.0)
}

fn beside_direct(count: usize) -> Row {
    let (many, few) = (Sphere::new(count, 200), Sphere::new(70_000, 200));
    let title = "a tree step of a million bodies";
    Row::new("nbody/tree-million", title, count, 1)
        .side(OURS, "", move |timer| {
            many.ours(Method::Tree, timer).answer()
        })
        .side(DIRECT, "", move |timer| {
            few.ours(Method::Direct, timer).answer()
        })
        .target(DIRECT, 1.0)
}

/// The errors of each side, at [`COMPARED`] bodies. Ours come first.
#[must_use]
pub fn errors() -> Vec<(&'static str, Errors)> {
    let (sphere, timer) = (Sphere::new(COMPARED, 2000), &mut Timer::new(Plan::ONCE));
    vec![
        (OURS, sphere.ours(Method::Tree, timer)),
        #[cfg(feature = "peers")]
        (
            super::particular::NAME,
            sphere.particular(crate::harness::Caller::Inside, timer),
        ),
    ]
}

/// All that a short run does with `count` bodies: it makes them, takes a step, reads them back and
/// sums their energy.
///
/// # Panics
///
/// If the simulation fails.
pub fn short_run(count: usize, precision: Precision) {
    let settings = Settings {
        precision,
        ..settings(Method::Tree)
    };
    let simulation = Simulation::new(&bodies(count), &settings, GRAIN, Kernel::fastest());
    let mut simulation = time_steps(simulation, &mut Timer::new(Plan::ONCE));
    let end = simulation.bodies().expect("finite bodies");
    Energy::of(&end, &settings, || false).expect("nothing cancels it");
}
