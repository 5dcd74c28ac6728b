//! Body files in, state files out.
//!
//! A file is read in one pass, by three stages, each of which uses only those before it:
//! [`text`] gives lines and fields, [`table`] finds what the columns hold, and [`bodies`] checks
//! each value and makes the bodies.

mod bodies;
mod error;
mod names;
mod state;
mod table;
#[cfg(test)]
mod tests;
mod text;

use std::io::Read;

use nbody_demo::{Body, MAX_BODIES};

use self::{bodies::Rows, table::Table, text::Source};
pub(crate) use self::{
    error::ReadError,
    state::{SavedRun, write_state},
    table::Columns,
};

/// What a body file holds.
#[derive(Debug, Default)]
pub(crate) struct BodyFile {
    /// At least one. Every number is finite, and no mass is negative.
    pub(crate) bodies: Vec<Body>,
    /// One for each body, if any body has a name.
    pub(crate) names: Option<Vec<String>>,
    /// The line that each body stands on, counted from 1.
    pub(crate) lines: Vec<usize>,
    /// The run to resume, if this is a state file.
    pub(crate) saved: Option<SavedRun>,
    /// Whether the header names a unit that is not SI.
    pub(crate) has_other_units: bool,
    /// What was assumed or left out, for standard error.
    pub(crate) notes: Vec<String>,
}

/// Reads a table of bodies or a state file. `columns` overrides the file's own layout.
pub(crate) fn read(mut input: impl Read, columns: Option<&Columns>) -> Result<BodyFile, ReadError> {
    read_at_most(MAX_BODIES, &mut input, columns)
}

fn read_at_most(
    max_bodies: usize,
    input: &mut dyn Read,
    columns: Option<&Columns>,
) -> Result<BodyFile, ReadError> {
    let mut source = Source::new(input)?;
    let Table { layout, count } = Table::read(&mut source, columns)?;
    let too_many = |line| {
        let problem = format!("more than {max_bodies} bodies, which is the limit; use fewer");
        ReadError::at(line, problem)
    };
    if let Some(count) = count.filter(|count| count.bodies > max_bodies) {
        return Err(too_many(count.line));
    }

    let mut rows = Rows::default();
    while count.is_none_or(|count| rows.len() < count.bodies) {
        let Some(line) = source.next()? else { break };
        if rows.len() == max_bodies {
            return Err(too_many(line.number));
        }
        rows.push(&line, &layout, &mut source.splitter)
            .map_err(|error| source.explain(error))?;
    }
    if let Some(count) = count {
        let note = count.check(rows.len(), layout.columns.0.len(), &mut source)?;
        source.notes.extend(note);
    }

    let file = rows.finish(&layout, source.state.is_state_file())?;
    source.finish(file)
}
