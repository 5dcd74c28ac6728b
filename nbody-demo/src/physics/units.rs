//! The units that a simulation computes in.
//!
//! In `f32`, the cube of a distance in metres overflows inside the solar system. So lengths and
//! times are divided by powers of two that bring the scene near 1. That changes exponents only, and
//! every operation of a step rounds just as it would in other such units: a run that is resumed,
//! and picks its units afresh, goes on with the same bits.

use super::{Body, Precision, Real, Settings, quantile};

/// A body so many times further out than the median one is an outlier.
const OUTLIER: f64 = (1 << 24) as f64;

/// One unit of the simulation's length and time, in the user's units.
#[derive(Clone, Copy, Debug)]
pub(super) struct Units {
    pub(super) length: f64,
    time: f64,
}

impl Units {
    pub(super) fn fitted(bodies: &[Body], settings: &Settings) -> Self {
        if settings.precision == Precision::F64 {
            return Self {
                length: 1.0,
                time: 1.0,
            };
        }
        let offset = |it: &Body| {
            it.position
                .iter()
                .fold(settings.softening, |most, x| x.abs().max(most))
        };
        let offsets = || bodies.iter().map(offset).filter(|&it| it > 0.0);
        let extent = offsets().fold(0.0, f64::max);
        let typical = quantile(offsets(), 0.5).unwrap_or(0.0);
        // Beside an outlier, the cubes of the other distances would vanish. A unit halfway between
        // the two scales has room for both.
        let length = power_of_two_near(if extent > OUTLIER * typical {
            extent.sqrt() * typical.sqrt()
        } else {
            extent
        });
        let pull = settings.g * bodies.iter().fold(0.0, |most, it| it.mass.max(most));
        let time = if pull > 0.0 {
            length * (length / pull).sqrt()
        } else {
            settings.dt
        };
        Self {
            length,
            time: power_of_two_near(time),
        }
    }

    pub(super) fn speed(self) -> f64 {
        self.length / self.time
    }

    /// `settings` in these units. Masses keep the user's unit, so G carries their scale.
    pub(super) fn convert(self, settings: &Settings) -> Settings {
        Settings {
            g: settings.g / self.length / self.speed() / self.speed(),
            dt: settings.dt / self.time,
            softening: settings.softening / self.length,
            ..*settings
        }
    }
}

/// A power of two within a factor of 16 of `value`; 1 for 0.
fn power_of_two_near(value: f64) -> f64 {
    if !value.is_normal() {
        return 1.0;
    }
    let exponent = ((value.log2() / 8.0).round() * 8.0).clamp(-1000.0, 1000.0);
    f64::from_bits(((1023.0 + exponent) as u64) << 52)
}

/// A vector of the user's as a multiple of `unit`.
pub(super) fn scale_down<R: Real>(vector: [f64; 3], unit: f64) -> [R; 3] {
    vector.map(|x| R::from_f64(x / unit))
}

/// A multiple of `unit` as a vector of the user's.
pub(super) fn scale_up<R: Real>(vector: [R; 3], unit: f64) -> [f64; 3] {
    vector.map(|x| x.to_f64() * unit)
}
