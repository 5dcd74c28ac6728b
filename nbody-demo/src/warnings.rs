//! Says when a run's numbers should not be believed.

use nbody_demo::{Precision, Scales, blurred_in_f32};

use crate::{cli::Flags, console::warn, run::Start};

/// Few systems but SI and CGS give a body a mass above this.
const SI_MASS: f64 = 1e15;
const TOLERATED_DRIFT: f64 = 0.01;

pub(crate) fn before_run(start: &Start, scales: Scales, flags: &Flags) {
    let Start {
        bodies, settings, ..
    } = start;
    let heaviest = bodies.iter().fold(0.0, |most, it| it.mass.max(most));
    if flags.physics.g.is_none() && settings.g == 1.0 && heaviest > SI_MASS {
        warn(format_args!(
            "a mass of {heaviest:.3e} looks like kilograms, but G is 1; for SI units pass \
             --g 6.674e-11, and a --dt in seconds; if the masses are GM already, pass --g 1"
        ));
    }
    if settings.precision == Precision::F64 {
        return;
    }
    let stride = scales.speed * settings.dt;
    let resolution = f64::from(f32::EPSILON) * scales.offset;
    if stride > 0.0 && stride < 50.0 * resolution {
        warn(format_args!(
            "a step moves a typical body by {stride:.1e}, and f32 rounds its position to \
             {resolution:.1e}; use --precision f64 or a larger --dt"
        ));
    } else if flags.source.input.is_some()
        && let Some((a, b)) = blurred_in_f32(bodies, settings)
    {
        warn(format_args!(
            "{} and {} are too close together, this far from the origin, for f32 to follow; use \
             --precision f64",
            start.name(a),
            start.name(b)
        ));
    }
}

pub(crate) fn after_run(drift: f64) {
    if drift > TOLERATED_DRIFT {
        warn(format_args!(
            "the energy drifted by {:.1}%, so the orbits cannot be trusted; try a smaller --dt or \
             more --softening",
            100.0 * drift
        ));
    }
}
