//! The Integrate pass, for one chunk of bodies.
//!
//! A leapfrog step ends with half a kick at the new positions, and the next begins with half a kick
//! at the same positions. So that one force sum serves both, a step leaves its closing kick to the
//! next step, or to whoever wants to read the velocities. The two halves stay two additions:
//! stopping between them then changes no bit.

use ecs::Next;

use super::{Integrator, Kernel, Position3D, Real, Settings, Sources, Velocity};

/// How many accelerations are summed between updates: a multiple of every kernel's block.
const BATCH: usize = 20;

/// The first value that stopped being finite. The order is by step, then by row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    /// In the closing kick of the step before, in this row.
    Closing(usize),
    /// In this step, in this row.
    Advancing(usize),
}

/// What one Integrate pass does to every body.
#[derive(Clone, Copy, Debug)]
pub struct Integrate<R> {
    kernel: Kernel,
    /// The length of the kick that the step before left open.
    closing_kick: Option<R>,
    /// The lengths of this step's kick and drift.
    advance: Option<(R, R)>,
}

impl<R: Real> Integrate<R> {
    /// A step. `follows_step` says that the velocities are as the step before left them.
    #[must_use]
    pub fn step(kernel: Kernel, settings: &Settings, follows_step: bool) -> Self {
        let (dt, half) = (R::from_f64(settings.dt), R::from_f64(0.5 * settings.dt));
        let leapfrog = settings.integrator == Integrator::Leapfrog;
        Self {
            kernel,
            closing_kick: (leapfrog && follows_step).then_some(half),
            advance: Some((if leapfrog { half } else { dt }, dt)),
        }
    }

    /// Only what the step before left open, if anything.
    pub(super) fn closing(kernel: Kernel, settings: &Settings) -> Option<Self> {
        let mut pass = Self::step(kernel, settings, true);
        pass.advance = None;
        pass.closing_kick.map(|_| pass)
    }

    /// Updates the bodies from row `first` on. The three slices have one length.
    pub fn run(
        &self,
        sources: &Sources<R>,
        first: usize,
        positions: &[Position3D<R>],
        velocities: &mut [Velocity<R>],
        next_positions: &mut [Next<Position3D<R>>],
    ) -> Option<Fault> {
        let mut fault = None;
        let mut report = |new: Fault| fault = Some(fault.map_or(new, |old| new.min(old)));
        let mut accelerations = [[R::default(); 3]; BATCH];
        let mut own = velocities.iter_mut().zip(next_positions);
        let mut row = first;
        for batch in positions.chunks(BATCH) {
            self.kernel
                .accelerate(sources, row, batch, &mut accelerations);
            let pulled = batch.iter().zip(&accelerations);
            for ((position, &acceleration), (velocity, Next(next))) in pulled.zip(&mut own) {
                let mut v = velocity.0;
                if let Some(kick) = self.closing_kick {
                    v = add_scaled(v, acceleration, kick);
                    if !is_finite(v) {
                        report(Fault::Closing(row));
                    }
                }
                if let Some((kick, drift)) = self.advance {
                    v = add_scaled(v, acceleration, kick);
                    // A velocity that is not finite carries over into the position.
                    next.0 = add_scaled(position.0, v, drift);
                    if !is_finite(next.0) {
                        report(Fault::Advancing(row));
                    }
                }
                velocity.0 = v;
                row += 1;
            }
        }
        fault
    }
}

#[inline]
fn add_scaled<R: Real>([x, y, z]: [R; 3], rate: [R; 3], time: R) -> [R; 3] {
    [x + rate[0] * time, y + rate[1] * time, z + rate[2] * time]
}

/// Zero times a value is zero if that is finite, and NaN if not.
#[inline]
pub(super) fn is_finite<R: Real>([x, y, z]: [R; 3]) -> bool {
    let zero = R::default();
    x * zero + y * zero + z * zero == zero
}
