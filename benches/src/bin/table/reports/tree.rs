//! The tree code's errors beside particular's, and its memory.

use benches::nbody::tree::{COMPARED, errors, short_run};
use nbody_demo::Precision;
use scheduler::Pool;

use super::memory::peak_during;
use crate::markdown::{figure, header, row};

const MEASURED_BODIES: usize = 200_000;
const MOST_BYTES: f64 = 400.0;

pub(super) fn report() -> Result<String, String> {
    let mut text = format!(
        "Force errors on a Plummer sphere of {COMPARED} bodies, as timed above, against a scalar \
        sum in f64.\n\n"
    );
    text += &header(&["tree", "median", "99th percentile"]);
    let all = errors();
    for &(name, errors) in &all {
        // A peer that is more accurate than we are would be timed doing more work.
        if !errors.are_within_bounds() || errors.median < all[0].1.median {
            return Err(format!("the errors are not alike and in bounds: {all:?}"));
        }
        let [median, high] = [errors.median, errors.high].map(|it| format!("{it:.1e}"));
        text += &row(&[name, &median, &high]);
    }

    text += &format!(
        "\nThe most heap memory in a run of {MEASURED_BODIES} bodies, with their list and the sum \
        of their energy.\n\n"
    );
    text += &header(&["precision", "bytes a body"]);
    let alone = Pool::new(1).expect("one thread needs no starting");
    for precision in [Precision::F32, Precision::F64] {
        let peak = alone.install(|| peak_during(|| short_run(MEASURED_BODIES, precision)));
        let bytes = peak as f64 / MEASURED_BODIES as f64;
        if bytes > MOST_BYTES {
            return Err(format!("a body takes {bytes:.0} bytes in {precision}"));
        }
        text += &row(&[&precision.to_string(), &figure(bytes)]);
    }
    Ok(text)
}
