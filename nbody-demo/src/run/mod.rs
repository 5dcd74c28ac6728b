//! The one driver of a simulation, with a window or without.

pub(crate) mod interrupt;
mod outputs;
mod start;

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use nbody_demo::{Body, Kernel, NotFinite, Precision, Simulation};

pub(crate) use self::{outputs::Outputs, start::Start};
use crate::{
    cli::{Flags, HEADLESS_STEPS},
    console::Failure,
    picture::{Film, Recording, Size},
};

/// A simulation with its clock, its end, and the pictures that follow it.
#[derive(Debug)]
pub(crate) struct Run {
    start: Start,
    #[cfg(feature = "window")]
    grain: usize,
    simulation: Simulation,
    step_limit: Option<u64>,
    /// The time spent in steps since the start or the last reset.
    stepping: Duration,
    /// For `--image`.
    film: Option<Film>,
    /// For `--record`.
    recording: Option<Recording>,
}

impl Run {
    pub(crate) fn new(start: Start, flags: &Flags) -> Result<Self, Failure> {
        let simulation = Simulation::new(
            &start.bodies,
            &start.settings,
            flags.running.grain,
            Kernel::fastest(),
        )
        .map_err(|error| Failure::Run(error.describe(|body| start.name(body))))?;
        let step_limit = flags
            .running
            .steps
            .or(flags.running.headless.then_some(HEADLESS_STEPS));
        let film = || Film::new(Size::STANDARD, &simulation);
        let recording = || Recording::new(&simulation, step_limit);
        Ok(Self {
            film: flags.results.image.is_some().then(film),
            recording: flags.results.record.is_some().then(recording),
            start,
            #[cfg(feature = "window")]
            grain: flags.running.grain,
            simulation,
            step_limit,
            stepping: Duration::ZERO,
        })
    }

    pub(crate) fn step(&mut self) -> Result<(), NotFinite> {
        self.timed(Simulation::step)?;
        if let Some(film) = &mut self.film {
            film.follow(&self.simulation);
        }
        if let Some(recording) = &mut self.recording {
            recording.follow(&self.simulation);
        }
        Ok(())
    }

    /// The bodies as the simulation holds them. Completing the last step counts as stepping.
    pub(crate) fn bodies(&mut self) -> Result<Vec<Body>, Failure> {
        if self.simulation.steps_done() > 0 {
            self.timed(Simulation::settle)
                .map_err(|it| self.explain(it))?;
        }
        self.simulation.bodies().map_err(|it| self.explain(it))
    }

    fn timed<T>(&mut self, work: fn(&mut Simulation) -> T) -> T {
        let began = Instant::now();
        let outcome = work(&mut self.simulation);
        self.stepping += began.elapsed();
        outcome
    }

    /// Whether the last step is done, or Ctrl-C was pressed.
    pub(crate) fn is_finished(&self) -> bool {
        let done = self.simulation.steps_done();
        self.step_limit.is_some_and(|limit| done >= limit) || interrupt::is_requested()
    }

    /// Steps to the end, with a progress bar if standard error is a terminal.
    pub(crate) fn finish_headless(&mut self) -> Result<(), NotFinite> {
        let style = ProgressStyle::with_template("{wide_bar} step {pos} of {len}, {eta} left");
        let bar = ProgressBar::new(*self.step_limit.get_or_insert(HEADLESS_STEPS))
            .with_style(style.expect("the template is valid"));
        while !self.is_finished() {
            self.step()?;
            bar.inc(1);
        }
        Ok(())
    }

    /// Goes back to the first bodies and the first camera.
    #[cfg(feature = "window")]
    pub(crate) fn reset(&mut self) {
        let Start {
            bodies, settings, ..
        } = &self.start;
        self.simulation = Simulation::new(bodies, settings, self.grain, Kernel::fastest())
            .expect("the same bodies were accepted before");
        self.stepping = Duration::ZERO;
    }

    pub(crate) fn simulation(&self) -> &Simulation {
        &self.simulation
    }

    #[cfg(feature = "window")]
    pub(crate) fn simulation_mut(&mut self) -> &mut Simulation {
        &mut self.simulation
    }

    pub(crate) fn start(&self) -> &Start {
        &self.start
    }

    /// The time spent in steps since the start or the last reset.
    pub(crate) fn stepping(&self) -> Duration {
        self.stepping
    }

    /// What to tell the user about a value that stopped being finite.
    pub(crate) fn explain(&self, error: NotFinite) -> Failure {
        let wider = match self.start.settings.precision {
            Precision::F32 => ", or --precision f64",
            Precision::F64 => "",
        };
        Failure::Run(format!(
            "{}, and nothing was written; try a smaller --dt or more --softening{wider}",
            error.describe(|body| self.start.name(body))
        ))
    }
}
