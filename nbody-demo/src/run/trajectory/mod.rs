//! `--trajectory`: the bodies at regular steps, written as CSV while the run goes on.

mod resume;

use std::{
    fmt::Write as _,
    io::{self, Write},
};

use nbody_demo::Body;
use scheduler::parallel_for_mut;

use super::Start;
use crate::{
    cli::Flags,
    console,
    files::{Sample, SavedRun, names},
    output::{OutputFile, OutputStream, WriteError},
};

const HEADER: &str = "step,time,body,x,y,z,vx,vy,vz\n";
/// How many samples a run of known length gets without `--every`.
const SAMPLES: u64 = 1000;
/// The steps between samples if the run has no set end.
const ENDLESS_INTERVAL: u64 = 100;
/// One task formats this many rows, and so many tasks run between two writes.
const CHUNK_ROWS: usize = 256;
const CHUNKS: usize = 256;

/// Where the file ended when the run started.
#[derive(Clone, Copy, Debug, Default)]
struct End {
    length: u64,
    /// `None` if the file was empty.
    last: Option<Sample>,
}

#[derive(Debug)]
pub(super) struct Trajectory {
    /// After an error, nothing more is written.
    stream: Result<OutputStream, WriteError>,
    /// The steps between two samples.
    every: u64,
    #[cfg(feature = "window")]
    inherited: End,
    /// The last sample that was written whole. `None` while the file is empty.
    last: Option<Sample>,
}

impl Trajectory {
    /// Goes on from the saved step if `start` resumes a run, and empties the file if not. `planned`
    /// is the number of steps to come.
    pub(super) fn open(
        file: &OutputFile,
        start: &Start,
        flags: &Flags,
        planned: Option<u64>,
    ) -> Result<Self, WriteError> {
        let end = match &start.saved {
            Some(saved) => file.read(|old| {
                let length = old.metadata()?.len();
                let foreign = "it is not the trajectory of the run that is resumed, and was left \
                               as it is; give --trajectory a new file, or delete this one";
                let end = resume::find_end(old, start, saved)?.ok_or(io::Error::other(foreign))?;
                if let Some((step, _)) = end.last.filter(|_| end.length < length) {
                    console::note(format_args!(
                        "the trajectory goes on from step {step}; its later rows are newer than \
                         the saved state, and are replaced"
                    ));
                }
                Ok(end)
            })?,
            None => None,
        };
        let end = end.unwrap_or_default();
        // A run that goes on towards the same `--until` keeps the spacing that it began with.
        let is_one_span = end.last.is_some() && flags.running.until.is_some();
        let before = if is_one_span { start.after(0).steps } else { 0 };
        let fitting =
            |steps: u64| steps.saturating_add(before).saturating_add(SAMPLES / 2) / SAMPLES;
        let usual = planned.map_or(ENDLESS_INTERVAL, fitting).max(1);
        Ok(Self {
            stream: Ok(file.stream(end.length)?),
            every: flags.results.every.map_or(usual, u64::from),
            #[cfg(feature = "window")]
            inherited: end,
            last: end.last,
        })
    }

    /// Whether `step`, counted from the first start, is to be sampled. A file begins with a sample,
    /// and so does a pipe after a reset.
    pub(super) fn is_due(&self, step: u64) -> bool {
        let is_new = |(last, _)| step < last || step.is_multiple_of(self.every);
        self.last.is_none_or(is_new)
    }

    /// Adds a row for each body, unless this step has its rows already. Nothing stays in a buffer,
    /// so other programs can read the file during the run.
    pub(super) fn sample(&mut self, at: &SavedRun, bodies: &[Body], names: &[String]) {
        if self.last.is_some_and(|(step, _)| step == at.steps) {
            return;
        }
        let header = if self.last.is_none() { HEADER } else { "" };
        let write = |writer: &mut dyn Write| {
            writer.write_all(header.as_bytes())?;
            write_rows(writer, at, bodies, names)
        };
        if self.attempt(|stream| stream.append(write)).is_some() {
            self.last = Some(resume::sample_of(at, bodies));
        }
    }

    /// Drops this run's samples. A pipe cannot take them back, and just gets the new ones too.
    #[cfg(feature = "window")]
    pub(super) fn restart(&mut self) {
        let End { length, last } = self.inherited;
        if self.attempt(|stream| stream.cut(length)) == Some(true) {
            self.last = last;
        }
    }

    /// Waits until the rows are on the disk. Returns the last sample among them.
    pub(super) fn sync(&mut self) -> Option<Sample> {
        self.attempt(|stream| stream.sync());
        self.last
    }

    pub(super) fn failure(&self) -> Option<&WriteError> {
        self.stream.as_ref().err()
    }

    fn attempt<T>(
        &mut self,
        write: impl FnOnce(&mut OutputStream) -> Result<T, WriteError>,
    ) -> Option<T> {
        let outcome = write(self.stream.as_mut().ok()?);
        outcome.map_err(|error| self.stream = Err(error)).ok()
    }
}

/// Printing a body's numbers takes about as long as its step in a tree, so it is parallel too.
fn write_rows(
    writer: &mut dyn Write,
    at: &SavedRun,
    bodies: &[Body],
    names: &[String],
) -> io::Result<()> {
    let moment = format!("{},{:?}", at.steps, at.time);
    let mut texts = vec![String::new(); bodies.len().div_ceil(CHUNK_ROWS).min(CHUNKS)];
    for batch in (0..bodies.len()).step_by(CHUNKS * CHUNK_ROWS) {
        let format_chunks = |start: usize, texts: &mut [String]| {
            for (chunk, text) in (start..).zip(texts) {
                text.clear();
                let first = batch + chunk * CHUNK_ROWS;
                for (index, body) in bodies.iter().enumerate().skip(first).take(CHUNK_ROWS) {
                    let name = names.get(index).map_or("", String::as_str);
                    push_row(text, &moment, index, name, body);
                }
            }
        };
        parallel_for_mut(format_chunks, &mut texts, 1);
        for text in &texts {
            writer.write_all(text.as_bytes())?;
        }
    }
    Ok(())
}

fn push_row(text: &mut String, moment: &str, index: usize, name: &str, body: &Body) {
    let ([x, y, z], [vx, vy, vz]) = (body.position, body.velocity);
    let label = if name.is_empty() {
        index.to_string()
    } else {
        names::to_cell(name)
    };
    // `{:?}` gives the shortest digits that read back as the same number.
    writeln!(
        text,
        "{moment},{label},{x:?},{y:?},{z:?},{vx:?},{vy:?},{vz:?}"
    )
    .expect("a string takes any text");
}
