//! The one driver of a simulation, with a window or without: it takes the steps, and shows each to
//! the pictures and the saves.

mod checkpoint;
mod close_pass;
mod defaults;
mod memory;
mod outputs;
mod pictures;
mod saves;
mod start;
mod trajectory;

use std::time::{Duration, Instant};

use nbody_demo::{Body, Camera, Energy, Kernel, NotFinite, Simulation};
use scheduler::Timeline;

pub(crate) use self::{outputs::Outputs, start::Start};
use self::{pictures::Pictures, saves::Saves};
use crate::{
    cli::{Flags, HEADLESS_STEPS},
    console::Failure,
    energy,
    files::SavedRun,
    interrupt,
    output::WriteError,
    warnings,
};

/// A simulation with its clock, its end, and the pictures and files that follow it.
#[derive(Debug)]
pub(crate) struct Run<'a> {
    start: Start,
    outputs: &'a Outputs,
    #[cfg(feature = "window")]
    grain: usize,
    simulation: Simulation,
    step_limit: Option<u64>,
    /// The time spent in steps since the start or the last reset.
    stepping: Duration,
    /// `None` until it is summed, and if it is left out.
    energy_start: Option<Energy>,
    pictures: Pictures,
    saves: Saves<'a>,
    /// Only the first close pass gets a warning.
    warned_of_pass: bool,
}

impl<'a> Run<'a> {
    pub(crate) fn new(start: Start, flags: &Flags, outputs: &'a Outputs) -> Result<Self, Failure> {
        let simulation = Simulation::new(
            &start.bodies,
            &start.settings,
            flags.running.grain,
            Kernel::fastest(),
        )
        .map_err(|error| Failure::Run(error.describe(|body| start.name(body))))?;
        let until = flags.running.until.map(|time| start.steps_until(time));
        let step_limit = (until.transpose()?.or(flags.running.steps))
            .or(flags.running.headless.then_some(HEADLESS_STEPS));
        let mut run = Self {
            pictures: Pictures::new(&flags.results, &simulation, step_limit),
            saves: Saves::open(outputs, &start, flags, step_limit)?,
            start,
            outputs,
            #[cfg(feature = "window")]
            grain: flags.running.grain,
            simulation,
            step_limit,
            stepping: Duration::ZERO,
            energy_start: None,
            warned_of_pass: false,
        };
        run.sample_if_due().map_err(|error| run.explain(error))?;
        Ok(run)
    }

    /// Call this before the first step. A slow sum gives up if `cancelled` says so.
    pub(crate) fn sum_first_energy(
        &mut self,
        cancelled: impl Fn() -> bool + Sync,
    ) -> Result<(), NotFinite> {
        let (bodies, optional) = (self.bodies()?, self.step_limit == Some(0));
        self.energy_start = energy::measure(&bodies, &self.start.settings, optional, cancelled);
        Ok(())
    }

    pub(crate) fn step(&mut self) -> Result<(), NotFinite> {
        self.timed(Simulation::step)?;
        if !self.warned_of_pass
            && let Some(pair) = self.simulation.close_pass()
        {
            let bodies = self.bodies()?;
            close_pass::warn(&self.start, &bodies, pair, self.simulation.steps_done());
            self.warned_of_pass = true;
        }
        if self.pictures.are_wanted() {
            self.aim(self.simulation.camera());
            self.pictures.follow(&self.simulation);
        }
        self.sample_if_due()?;
        self.checkpoint_if_due()
    }

    /// Looks through `camera`, moved to where the centre of mass is by now.
    pub(crate) fn aim(&mut self, camera: Camera) {
        let camera = camera.after(self.simulation.steps_done() as f64 * self.start.settings.dt);
        if camera != self.simulation.camera() {
            self.simulation.set_camera(camera);
        }
    }

    /// The bodies as the simulation holds them. Completing the last step counts as stepping.
    pub(crate) fn bodies(&mut self) -> Result<Vec<Body>, NotFinite> {
        if self.simulation.steps_done() > 0 {
            self.timed(Simulation::settle)?;
        }
        self.simulation.bodies()
    }

    fn timed<T>(&mut self, work: fn(&mut Simulation) -> T) -> T {
        let began = Instant::now();
        let outcome = work(&mut self.simulation);
        self.stepping += began.elapsed();
        outcome
    }

    fn sample_if_due(&mut self) -> Result<(), NotFinite> {
        let now = self.now();
        if self
            .saves
            .trajectory()
            .is_some_and(|it| it.is_due(now.steps))
        {
            // A saved state is sampled as it was saved, before a lower precision rounds it.
            let is_saved = self.start.saved.is_some() && self.simulation.steps_done() == 0;
            let bodies = if is_saved {
                self.start.bodies.clone()
            } else {
                self.bodies()?
            };
            self.sample(&bodies);
        }
        Ok(())
    }

    fn sample(&mut self, bodies: &[Body]) {
        let now = self.now();
        if let Some(trajectory) = self.saves.trajectory() {
            trajectory.sample(&now, bodies, &self.start.names);
        }
    }

    /// How long until the next checkpoint. `None` if there is nothing to save.
    pub(crate) fn checkpoint_due_in(&self) -> Option<Duration> {
        self.saves.checkpoint_due_in(self.simulation.steps_done())
    }

    pub(crate) fn checkpoint_if_due(&mut self) -> Result<(), NotFinite> {
        if self.checkpoint_due_in() == Some(Duration::ZERO) && !self.is_finished() {
            let (bodies, step) = (self.bodies()?, self.simulation.steps_done());
            self.saves.checkpoint(&self.start, step, &bodies);
        }
        Ok(())
    }

    /// Whether the last step is done, a signal came, or the trajectory cannot be written.
    pub(crate) fn is_finished(&self) -> bool {
        let done = self.simulation.steps_done();
        self.step_limit.is_some_and(|limit| done >= limit)
            || interrupt::is_requested()
            || self.saves.failure().is_some()
    }

    /// Ends the run after `steps` if it has no end yet. Returns the steps that it has then.
    pub(crate) fn limit_if_endless(&mut self, steps: u64) -> u64 {
        *self.step_limit.get_or_insert(steps)
    }

    /// Writes every file, even if another fails. `bodies` are the last ones.
    pub(crate) fn write_outputs(
        &mut self,
        bodies: &[Body],
        timeline: Option<Timeline>,
    ) -> Result<(), Failure> {
        self.sample(bodies);
        let state = (self.saves).write_state(&self.start, self.simulation.steps_done(), bodies);
        let pictures = std::mem::take(&mut self.pictures);
        let others = (self.outputs).write_results(&self.simulation, pictures, timeline);
        let errors = [state.as_ref().err(), self.saves.failure()];
        let errors = errors.into_iter().flatten().chain(&others);
        let failures: Vec<String> = errors.map(WriteError::to_string).collect();
        if failures.is_empty() {
            Ok(())
        } else {
            Err(Failure::Run(failures.join("; ")))
        }
    }

    /// Goes back to the first bodies and the first camera.
    #[cfg(feature = "window")]
    pub(crate) fn reset(&mut self) -> Result<(), NotFinite> {
        let Start {
            bodies, settings, ..
        } = &self.start;
        self.simulation = Simulation::new(bodies, settings, self.grain, Kernel::fastest())
            .expect("the same bodies were accepted before");
        self.stepping = Duration::ZERO;
        if let Some(trajectory) = self.saves.trajectory() {
            trajectory.restart();
        }
        self.sample_if_due()
    }

    pub(crate) fn simulation(&self) -> &Simulation {
        &self.simulation
    }

    pub(crate) fn start(&self) -> &Start {
        &self.start
    }

    /// The steps and the simulated time, with those of the runs that this one resumes.
    pub(crate) fn now(&self) -> SavedRun {
        self.start.after(self.simulation.steps_done())
    }

    /// The time spent in steps since the start or the last reset.
    pub(crate) fn stepping(&self) -> Duration {
        self.stepping
    }

    pub(crate) fn energy_start(&self) -> Option<Energy> {
        self.energy_start
    }

    /// What to tell the user about a value that stopped being finite.
    pub(crate) fn explain(&self, error: NotFinite) -> Failure {
        warnings::not_finite(error, &self.start, &self.saves.kept())
    }
}
