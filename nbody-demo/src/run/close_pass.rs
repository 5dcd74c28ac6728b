//! The warning about a light body whose close pass the steps cannot follow.

use nbody_demo::{Body, dt_for_pass};

use super::Start;
use crate::console;

/// `pair` is the light body and the heavy one, by their index in `bodies`.
pub(super) fn warn(start: &Start, bodies: &[Body], pair: (usize, usize), step: u64) {
    let (light, heavy) = pair;
    let advice =
        match dt_for_pass(&bodies[light], &bodies[heavy], &start.settings).map(console::roughly) {
            Some(dt) => format!("try a smaller --dt, such as {dt}, or more --softening"),
            None => "they meet head-on, which no smaller --dt follows without --softening".into(),
        };
    console::warn(format_args!(
        "in step {step}, {} came too close to {} for this dt, so its orbit cannot be trusted; \
         {advice}",
        start.name(light),
        start.name(heavy)
    ));
}
