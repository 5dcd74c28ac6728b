//! Says when a run's numbers should not be believed, or could be had much sooner.

use nbody_demo::{Method, Precision, Scales, Settings, blurred_in_f32, fitting_dt};

use crate::{
    cli::Flags,
    console::{note, roughly, warn},
    run::Start,
};

/// Few systems but SI and CGS give a body a mass above this.
const SI_MASS: f64 = 1e15;
const TOLERATED_DRIFT: f64 = 0.01;
/// The default dt gets a hint if one this many times as long would do.
const FROZEN: f64 = 100.0;
/// With this many bodies that have mass, the tree is several times as fast as all pairs.
const TREE_BODIES: usize = 50_000;

pub(crate) fn before_run(start: &Start, scales: Scales, flags: &Flags) {
    let Start {
        bodies, settings, ..
    } = start;
    let massive = bodies.iter().filter(|it| it.mass > 0.0).count();
    if settings.method == Method::Direct && massive >= TREE_BODIES {
        note(format_args!(
            "summing all pairs of {massive} bodies is slow; --method tree is much faster, with \
             force errors of about 0.1%"
        ));
    }
    let defaults = Settings::default();
    let heaviest = bodies.iter().fold(0.0, |most, it| it.mass.max(most));
    if flags.physics.g.is_none() && settings.g == defaults.g && heaviest > SI_MASS {
        // The reader's note has the G for other units, and a second one would contradict it.
        let advice = if start.has_other_units {
            "pass the --g that suits the header's units"
        } else {
            "for SI units pass --g 6.674e-11, and a --dt in seconds"
        };
        warn(format_args!(
            "a mass of {heaviest:.3e} looks like kilograms, but G is 1; {advice}; if the masses \
             are GM already, pass --g 1"
        ));
    } else if flags.source.input.is_some()
        && flags.physics.dt.is_none()
        && settings.dt == defaults.dt
        && let Some(dt) = fitting_dt(bodies, settings).filter(|&it| it > FROZEN * settings.dt)
    {
        let (short, fitting) = (settings.dt, roughly(dt));
        let hint = format!("these bodies hardly move in steps of {short:?}; try --dt {fitting}");
        // A run of no steps has nothing wrong with it, but the next one will.
        match flags.running.steps {
            Some(0) => note(hint),
            _ => warn(hint),
        }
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

/// Returns whether the drift was worth a warning.
pub(crate) fn of_drift(drift: f64) -> bool {
    let too_much = drift > TOLERATED_DRIFT;
    if too_much {
        warn(format_args!(
            "the energy drifted by {:.1}%, so the orbits cannot be trusted; try a smaller --dt or \
             more --softening",
            100.0 * drift
        ));
    }
    too_much
}
