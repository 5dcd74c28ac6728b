//! Watches the energy while the window is open, since that run may have no end to warn at.

use std::time::{Duration, Instant};

use nbody_demo::{Energy, NotFinite};

use crate::{energy, run::Run, warnings};

/// The steps between two sums take at least this many times as long as a sum.
const STEPPING_PER_SUM: u32 = 20;
const SHORTEST_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Debug)]
pub(super) struct DriftWatch {
    /// When the last sum ended, the run's time in steps by then, and how long the sum took.
    summed: Instant,
    stepping: Duration,
    cost: Duration,
    warned: bool,
}

impl DriftWatch {
    /// Sums the first energy.
    pub(super) fn start(
        run: &mut Run,
        cancelled: impl Fn() -> bool + Sync,
    ) -> Result<Self, NotFinite> {
        let began = Instant::now();
        run.sum_first_energy(cancelled)?;
        Ok(Self::after_sum(began, run, false))
    }

    fn after_sum(began: Instant, run: &Run, warned: bool) -> Self {
        Self {
            summed: Instant::now(),
            stepping: run.stepping(),
            cost: began.elapsed(),
            warned,
        }
    }

    /// Sums the energy if it is time to, and warns once if it has drifted.
    pub(super) fn check(
        &mut self,
        run: &mut Run,
        cancelled: impl Fn() -> bool + Sync,
    ) -> Result<(), NotFinite> {
        // A reset takes the run's clock back.
        self.stepping = self.stepping.min(run.stepping());
        let is_due = self.summed.elapsed() > SHORTEST_INTERVAL
            && run.stepping() - self.stepping > self.cost * STEPPING_PER_SUM;
        if let Some(first) = run.energy_start().filter(|_| is_due && !self.warned) {
            let began = Instant::now();
            let now = Energy::of(&run.bodies()?, &run.start().settings, cancelled);
            let warned = now.is_some_and(|now| warnings::of_drift(energy::drift(first, now)));
            *self = Self::after_sum(began, run, warned);
        }
        Ok(())
    }
}
