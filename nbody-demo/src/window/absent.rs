//! What takes the window's place in a build without the `window` feature.

use std::process::ExitCode;

use nbody_demo::NotFinite;
use scheduler::Pool;

use crate::run::Run;

/// For `--help`.
pub(crate) const KEYS: &str = "This build has no window: it lacks the cargo feature `window`.";

pub(crate) fn show(
    _: &mut Run,
    _: &Pool,
    _: impl FnOnce(&mut Run, Result<(), NotFinite>) -> ExitCode,
) -> Result<ExitCode, String> {
    Err("this build lacks the cargo feature `window`".into())
}
