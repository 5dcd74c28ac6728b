//! Body files in, state files out.
//!
//! A file is read in one pass, by three stages, each of which uses only those before it:
//! [`text`] gives lines and fields, [`table`] finds what the columns hold, and [`bodies`] checks
//! each value and makes the bodies.

mod bodies;
mod error;
pub(crate) mod names;
mod state;
mod table;
#[cfg(test)]
mod tests;
mod text;

use std::io::Read;

use nbody_demo::{Body, MAX_BODIES};

use self::error::{Result, SAVE_AS_UTF8, quote};
pub(crate) use self::state::{Sample, SavedRun, write_state};
pub(crate) use self::table::{Columns, Gravity};

/// What a body file holds.
#[derive(Debug, Default)]
pub(crate) struct BodyFile {
    /// At least one. Every number is finite, and no mass is negative.
    pub(crate) bodies: Vec<Body>,
    /// One for each body, or none if no body has a name.
    pub(crate) names: Vec<String>,
    /// The line that each body stands on, counted from 1.
    pub(crate) lines: Vec<usize>,
    /// The run to resume, if this is a state file.
    pub(crate) saved: Option<SavedRun>,
    pub(crate) gravity: Gravity,
    /// What was assumed or left out, for standard error.
    pub(crate) notes: Vec<String>,
}

/// Reads a table of bodies or a state file. `columns` overrides the file's own layout.
pub(crate) fn read(mut input: impl Read, columns: Option<&Columns>) -> Result<BodyFile> {
    read_at_most(MAX_BODIES, &mut input, columns)
}

fn read_at_most(limit: usize, input: &mut dyn Read, columns: Option<&Columns>) -> Result<BodyFile> {
    let mut source = text::Source::new(input);
    let layout = table::layout(&mut source, columns)?;
    let file = bodies::read(&mut source, layout, limit);
    source.finish(file)
}
