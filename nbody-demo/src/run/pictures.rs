//! The pictures that follow a run from step to step.

use nbody_demo::Simulation;

use crate::{
    cli::ResultFlags,
    picture::{Film, Recording, Size},
};

#[derive(Debug, Default)]
pub(super) struct Pictures {
    /// For `--image`.
    pub(super) film: Option<Film>,
    /// For `--record`.
    pub(super) recording: Option<Recording>,
}

impl Pictures {
    pub(super) fn new(flags: &ResultFlags, simulation: &Simulation, planned: Option<u64>) -> Self {
        Self {
            film: (flags.image.is_some()).then(|| Film::new(Size::STANDARD, simulation)),
            recording: (flags.record.is_some()).then(|| Recording::new(simulation, planned)),
        }
    }

    pub(super) fn are_wanted(&self) -> bool {
        self.film.is_some() || self.recording.is_some()
    }

    /// Call this after every step.
    pub(super) fn follow(&mut self, simulation: &Simulation) {
        if let Some(film) = &mut self.film {
            film.follow(simulation);
        }
        if let Some(recording) = &mut self.recording {
            recording.follow(simulation);
        }
    }
}
