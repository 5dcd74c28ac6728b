//! When the energy is summed, and how its change is measured.

use nbody_demo::{Body, Energy, Method, Settings};

use crate::console;

/// With more bodies that have mass, summing over all pairs takes long enough to be noticed.
const QUICK_ENERGY_BODIES: usize = 100_000;

/// The energy, unless it takes long and is either `optional` or `cancelled`.
pub(crate) fn measure(
    bodies: &[Body],
    settings: &Settings,
    optional: bool,
    cancelled: impl Fn() -> bool + Sync,
) -> Option<Energy> {
    let count = bodies.iter().filter(|it| it.mass > 0.0).count();
    let slow = settings.method == Method::Direct && count > QUICK_ENERGY_BODIES;
    if slow && (optional || cancelled()) {
        console::note(format_args!(
            "the energy is left out: summing it over all pairs of {count} bodies takes as long as \
             a step"
        ));
        return None;
    }
    if slow {
        console::note(format_args!(
            "summing the energy over all pairs of {count} bodies; Ctrl-C stops"
        ));
    }
    Energy::of(bodies, settings, || slow && cancelled())
}

/// The change of energy, as a share of the energy at the start. Where that is almost zero, because
/// its two parts cancel, a thousandth of their size stands in for it.
pub(crate) fn drift(start: Energy, end: Energy) -> f64 {
    let change = (end.total() - start.total()).abs();
    let size = (1e-3 * (start.kinetic - start.potential)).max(start.total().abs());
    if change == 0.0 { 0.0 } else { change / size }
}
