//! The Integrate pass, for one chunk of bodies.
//!
//! A leapfrog step ends with half a kick at the new positions, and the next begins with half a kick
//! at the same positions. So that one force sum serves both, a step leaves its closing kick to the
//! next step, or to whoever wants to read the velocities. The two halves stay two additions:
//! stopping between them then changes no bit. A Yoshida step is three such steps in a row.

use std::mem;

use ecs::Next;

use super::{Forces, Integrator, Position3D, Real, Settings, Velocity};

/// How many accelerations are summed between updates: a multiple of every kernel's block.
const BATCH: usize = 20;

/// The shares of dt that a step's passes cover.
fn stages(integrator: Integrator) -> &'static [f64] {
    /// 1 / (2 - ∛2), with which the three passes' third-order errors cancel (Yoshida 1990).
    const OUTER: f64 = 1.351_207_191_959_657_8;
    match integrator {
        Integrator::Leapfrog | Integrator::Euler => &[1.0],
        Integrator::Yoshida => &[OUTER, 1.0 - 2.0 * OUTER, OUTER],
    }
}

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
    /// The length of the kick that the step before left open.
    closing_kick: Option<R>,
    /// The lengths of this step's kick and drift.
    advance: Option<(R, R)>,
}

impl<R: Real> Integrate<R> {
    /// The passes of a step. `follows_step` says that the velocities are as the step before left
    /// them.
    pub fn step(settings: &Settings, follows_step: bool) -> impl Iterator<Item = Self> + use<R> {
        let (dt, stages) = (settings.dt, stages(settings.integrator));
        let is_split = settings.integrator != Integrator::Euler;
        let mut open = Self::closing(settings)
            .filter(|_| follows_step)
            .and_then(|it| it.closing_kick);
        stages.iter().map(move |share| {
            let (drift, half) = (R::from_f64(share * dt), R::from_f64(0.5 * share * dt));
            Self {
                closing_kick: mem::replace(&mut open, is_split.then_some(half)),
                advance: Some((if is_split { half } else { drift }, drift)),
            }
        })
    }

    /// Only what the step before left open, if anything.
    pub(super) fn closing(settings: &Settings) -> Option<Self> {
        let share = stages(settings.integrator).last()?;
        (settings.integrator != Integrator::Euler).then_some(Self {
            closing_kick: Some(R::from_f64(0.5 * share * settings.dt)),
            advance: None,
        })
    }

    /// Updates the bodies from row `first` on. The three slices have one length.
    pub fn run(
        &self,
        forces: &Forces<R>,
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
            forces.accelerate(row, batch, &mut accelerations);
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
