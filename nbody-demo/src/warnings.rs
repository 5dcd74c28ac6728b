//! Says when a run's numbers should not be believed, or could be had much sooner.

use nbody_demo::{Method, NotFinite, Precision, Scales, blurred_in_f32};

use crate::{
    cli::Flags,
    console::{Failure, note, warn},
    run::Start,
};

/// Few systems but SI and CGS give a body a mass above this.
const SI_MASS: f64 = 1e15;
const TOLERATED_DRIFT: f64 = 0.01;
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
    let heaviest = bodies.iter().fold(0.0, |most, it| it.mass.max(most));
    // The mass alone does not tell metres from kilometres, so no value of G is advised.
    if start.is_g_assumed && heaviest > SI_MASS {
        warn(format_args!(
            "a mass of {heaviest:.3e} looks like kilograms or grams, but G is 1; name the units in \
             a header, as in `mass (kg)`, `x (km)` and `vx (km/s)`, or pass the --g that suits \
             them; if the masses are GM already, pass --g 1"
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

/// The end of a run in which a value stopped being finite. `kept` names what is left of it.
pub(crate) fn not_finite(error: NotFinite, start: &Start, kept: &[String]) -> Failure {
    let wider = match start.settings.precision {
        Precision::F32 => ", or --precision f64",
        Precision::F64 => "",
    };
    let except = if kept.is_empty() { "" } else { " but " };
    Failure::Run(format!(
        "{}, and nothing was written{except}{}; try a smaller --dt or more --softening{wider}",
        error.describe(|body| start.name(body)),
        kept.join(" and ")
    ))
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
