//! A run without a window.

use std::fmt::Write;

use indicatif::{ProgressBar, ProgressState, ProgressStyle};
use nbody_demo::NotFinite;

use crate::{cli::HEADLESS_STEPS, console, interrupt, run::Run};

/// Steps to the end, with a progress bar if standard error is a terminal.
pub(crate) fn finish(run: &mut Run) -> Result<(), NotFinite> {
    run.sum_first_energy(interrupt::is_requested)?;
    let (first, dt) = (run.now().time, run.start().settings.dt);
    let time = move |state: &ProgressState, text: &mut dyn Write| {
        let _ = text.write_str(&console::rounded(first + state.pos() as f64 * dt));
    };
    let template = "{wide_bar} step {pos} of {len}, time {time}, {eta} left";
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    let bar = ProgressBar::new(run.limit_if_endless(HEADLESS_STEPS))
        .with_style(style.with_key("time", time));
    while !run.is_finished() {
        run.step()?;
        bar.inc(1);
    }
    Ok(())
}
