//! The error of each force kernel.

use benches::{OURS, nbody::worst_errors};

use crate::markdown::{header, row};

const OUR_BOUND: f64 = 1e-5;

pub(super) fn report() -> Result<String, String> {
    let mut text = "The worst body's error against a scalar sum in f64, relative to its \
        acceleration or to the RMS\nacceleration, whichever is larger.\n\n"
        .to_owned();
    text += &header(&["kernel", "bodies", "error"]);
    for count in [2000, 16_000] {
        for (name, error) in worst_errors(count) {
            if name == OURS && (error.is_nan() || error > OUR_BOUND) {
                return Err(format!(
                    "our kernel is off by {error:.1e} at {count} bodies"
                ));
            }
            text += &row(&[&name, &count.to_string(), &format!("{error:.1e}")]);
        }
    }
    Ok(text)
}
