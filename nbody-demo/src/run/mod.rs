//! The one driver of a simulation, with a window or without.

mod checkpoint;
mod close_pass;
mod memory;
mod outputs;
mod start;
mod trajectory;

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use nbody_demo::{Body, Camera, Energy, Kernel, NotFinite, Precision, Simulation};
use scheduler::Timeline;

use self::{checkpoint::Checkpoints, outputs::Results, trajectory::Trajectory};
pub(crate) use self::{outputs::Outputs, start::Start};
use crate::{
    cli::{Flags, HEADLESS_STEPS},
    console::{self, Failure},
    energy,
    files::SavedRun,
    interrupt,
    output::WriteError,
    picture::{Film, Recording, Size},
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
    /// For `--image`.
    film: Option<Film>,
    /// For `--record`.
    recording: Option<Recording>,
    /// An error here ends the run early, and is reported once the other outputs are written.
    trajectory: Result<Option<Trajectory>, WriteError>,
    checkpoints: Option<Checkpoints>,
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
        let film = || Film::new(Size::STANDARD, &simulation);
        let recording = || Recording::new(&simulation, step_limit);
        let trajectory = |file| Trajectory::create(file, flags.results.every);
        let trajectory = outputs.trajectory().map(trajectory).transpose();
        let mut run = Self {
            film: flags.results.image.is_some().then(film),
            recording: flags.results.record.is_some().then(recording),
            trajectory: Ok(trajectory.map_err(Failure::run)?),
            checkpoints: outputs.checkpoint_interval().map(Checkpoints::every),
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
        run.sample().map_err(|error| run.explain(error))?;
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
        if self.film.is_some() || self.recording.is_some() {
            self.aim(self.simulation.camera());
        }
        if let Some(film) = &mut self.film {
            film.follow(&self.simulation);
        }
        if let Some(recording) = &mut self.recording {
            recording.follow(&self.simulation);
        }
        if let Ok(Some(trajectory)) = &self.trajectory
            && trajectory.is_due(self.now().steps, self.step_limit)
        {
            self.sample()?;
        }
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

    /// Adds the present step to the trajectory, if there is one.
    fn sample(&mut self) -> Result<(), NotFinite> {
        if let Ok(Some(_)) = self.trajectory {
            let bodies = self.bodies()?;
            self.sample_from(&bodies);
        }
        Ok(())
    }

    fn sample_from(&mut self, bodies: &[Body]) {
        let now = self.now();
        self.with_trajectory(|it, start| it.sample(&now, bodies, start.names.as_deref()));
    }

    fn with_trajectory(
        &mut self,
        write: impl FnOnce(&mut Trajectory, &Start) -> Result<(), WriteError>,
    ) {
        if let Ok(Some(trajectory)) = &mut self.trajectory
            && let Err(error) = write(trajectory, &self.start)
        {
            self.trajectory = Err(error);
        }
    }

    /// How long until the next checkpoint. `None` if there is nothing to save.
    pub(crate) fn checkpoint_due_in(&self) -> Option<Duration> {
        (self.checkpoints.as_ref()?).due_in(self.simulation.steps_done())
    }

    /// A checkpoint that fails is only a warning: the disk may have room again by the end.
    pub(crate) fn checkpoint_if_due(&mut self) -> Result<(), NotFinite> {
        if self.checkpoint_due_in() != Some(Duration::ZERO) || self.is_finished() {
            return Ok(());
        }
        let bodies = self.bodies()?;
        // The trajectory first, so that after a power cut it reaches as far as the state.
        self.with_trajectory(|it, _| it.sync());
        let names = self.start.names.as_deref();
        let written = self.outputs.write_state(&self.now(), &bodies, names);
        if let Err(error) = &written {
            console::warn(format_args!("a checkpoint failed; {error}"));
        }
        if let Some(checkpoints) = &mut self.checkpoints {
            checkpoints.record(self.simulation.steps_done(), written.is_ok());
        }
        Ok(())
    }

    /// Whether the last step is done, a signal came, or the trajectory cannot be written.
    pub(crate) fn is_finished(&self) -> bool {
        let done = self.simulation.steps_done();
        self.step_limit.is_some_and(|limit| done >= limit)
            || interrupt::is_requested()
            || self.trajectory.is_err()
    }

    /// Steps to the end, with a progress bar if standard error is a terminal.
    pub(crate) fn finish_headless(&mut self) -> Result<(), NotFinite> {
        self.sum_first_energy(interrupt::is_requested)?;
        let (first, dt) = (self.now().time, self.start.settings.dt);
        let time = move |state: &indicatif::ProgressState, text: &mut dyn std::fmt::Write| {
            let _ = text.write_str(&console::rounded(first + state.pos() as f64 * dt));
        };
        let template = "{wide_bar} step {pos} of {len}, time {time}, {eta} left";
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        let bar = ProgressBar::new(*self.step_limit.get_or_insert(HEADLESS_STEPS))
            .with_style(style.with_key("time", time));
        while !self.is_finished() {
            self.step()?;
            bar.inc(1);
        }
        Ok(())
    }

    /// Writes the state first, and every file even if another fails. `bodies` are the last ones.
    pub(crate) fn write_outputs(
        &mut self,
        bodies: &[Body],
        timeline: Option<Timeline>,
    ) -> Result<(), Failure> {
        let names = self.start.names.as_deref();
        let state = self.outputs.write_state(&self.now(), bodies, names);
        self.sample_from(bodies);
        self.with_trajectory(|it, _| it.sync());
        let others = self.outputs.write_results(Results {
            simulation: &self.simulation,
            film: self.film.take(),
            recording: self.recording.take(),
            timeline,
        });
        let errors = [state.as_ref().err(), self.trajectory.as_ref().err()];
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
        self.with_trajectory(|it, _| it.restart());
        self.sample()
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
        let wider = match self.start.settings.precision {
            Precision::F32 => ", or --precision f64",
            Precision::F64 => "",
        };
        let checkpoint = self.checkpoints.as_ref().and_then(Checkpoints::saved);
        let checkpoint = checkpoint.map(|step| format!("the checkpoint of step {step}"));
        let trajectory = (self.outputs.trajectory()).map(|_| "the trajectory so far".to_owned());
        let kept: Vec<String> = checkpoint.into_iter().chain(trajectory).collect();
        let except = if kept.is_empty() { "" } else { " but " };
        Failure::Run(format!(
            "{}, and nothing was written{except}{}; try a smaller --dt or more --softening{wider}",
            error.describe(|body| self.start.name(body)),
            kept.join(" and ")
        ))
    }
}
