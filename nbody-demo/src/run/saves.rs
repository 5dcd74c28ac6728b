//! Keeps the state file and the trajectory in step with the run, and with each other.

use std::time::Duration;

use nbody_demo::Body;

use super::{Outputs, Start, checkpoint::Checkpoints, trajectory::Trajectory};
use crate::{
    cli::Flags,
    console::{self, Failure},
    files::SavedRun,
    output::WriteError,
};

/// Steps are counted from the start of this run.
#[derive(Debug)]
pub(super) struct Saves<'a> {
    outputs: &'a Outputs,
    trajectory: Option<Trajectory>,
    checkpoints: Option<Checkpoints>,
}

impl<'a> Saves<'a> {
    /// `planned` is the number of steps to come, if the run has an end.
    pub(super) fn open(
        outputs: &'a Outputs,
        start: &Start,
        flags: &Flags,
        planned: Option<u64>,
    ) -> Result<Self, Failure> {
        let trajectory = |file| Trajectory::open(file, start, flags, planned);
        Ok(Self {
            outputs,
            trajectory: outputs
                .trajectory()
                .map(trajectory)
                .transpose()
                .map_err(Failure::run)?,
            checkpoints: outputs.checkpoint_interval().map(Checkpoints::every),
        })
    }

    pub(super) fn trajectory(&mut self) -> Option<&mut Trajectory> {
        self.trajectory.as_mut()
    }

    /// Why the trajectory could not be written. That ends the run early.
    pub(super) fn failure(&self) -> Option<&WriteError> {
        self.trajectory.as_ref()?.failure()
    }

    /// How long until the next checkpoint. `None` if there is nothing to save.
    pub(super) fn checkpoint_due_in(&self, step: u64) -> Option<Duration> {
        self.checkpoints.as_ref()?.due_in(step)
    }

    /// A checkpoint that fails is only a warning: the disk may have room again by the end.
    pub(super) fn checkpoint(&mut self, start: &Start, step: u64, bodies: &[Body]) {
        let written = self.write_state(start, step, bodies);
        if let Err(error) = &written {
            console::warn(format_args!("a checkpoint failed; {error}"));
        }
        if let Some(checkpoints) = &mut self.checkpoints {
            checkpoints.record(step, written.is_ok());
        }
    }

    /// The trajectory reaches the disk first, so that even after a power cut it has the sample from
    /// which this state goes on.
    pub(super) fn write_state(
        &mut self,
        start: &Start,
        step: u64,
        bodies: &[Body],
    ) -> Result<(), WriteError> {
        let (now, last) = (
            start.after(step),
            self.trajectory().and_then(Trajectory::sync),
        );
        let sample = last.filter(|&(step, _)| step != now.steps);
        (self.outputs).write_state(&SavedRun { sample, ..now }, bodies, &start.names)
    }

    /// What is left of a run that fails now, in words.
    pub(super) fn kept(&self) -> Vec<String> {
        let checkpoint = self.checkpoints.as_ref().and_then(Checkpoints::saved);
        let checkpoint = checkpoint.map(|step| format!("the checkpoint of step {step}"));
        let trajectory = (self.trajectory.as_ref()).map(|_| "the trajectory so far".to_owned());
        checkpoint.into_iter().chain(trajectory).collect()
    }
}
