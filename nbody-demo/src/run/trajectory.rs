//! `--trajectory`: the bodies at regular steps, written as CSV while the run goes on.

use std::{
    fmt::Write as _,
    io::{self, Write},
    num::NonZeroU64,
};

use nbody_demo::Body;
use scheduler::parallel_for_mut;

use crate::{
    files::SavedRun,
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

#[derive(Debug)]
pub(super) struct Trajectory {
    stream: OutputStream,
    every: Option<NonZeroU64>,
    /// The step of the last sample. `None` while the file is empty.
    last: Option<u64>,
}

impl Trajectory {
    /// Empties the file.
    pub(super) fn create(file: &OutputFile, every: Option<NonZeroU64>) -> Result<Self, WriteError> {
        Ok(Self {
            stream: file.stream()?,
            every,
            last: None,
        })
    }

    /// Whether `step`, counted from the first start, is sampled in a run of `planned` steps.
    pub(super) fn is_due(&self, step: u64, planned: Option<u64>) -> bool {
        let fitting = |steps: u64| (steps.saturating_add(SAMPLES / 2) / SAMPLES).max(1);
        let default = planned.map_or(ENDLESS_INTERVAL, fitting);
        step.is_multiple_of(self.every.map_or(default, NonZeroU64::get))
    }

    /// Adds a row for each body, unless this step has its rows already. Nothing stays in a buffer,
    /// so other programs can read the file during the run.
    pub(super) fn sample(
        &mut self,
        at: &SavedRun,
        bodies: &[Body],
        names: Option<&[String]>,
    ) -> Result<(), WriteError> {
        let last = self.last.replace(at.steps);
        if last == Some(at.steps) {
            return Ok(());
        }
        self.stream.append(|writer| {
            if last.is_none() {
                writer.write_all(HEADER.as_bytes())?;
            }
            write_rows(writer, at, bodies, names)
        })
    }

    /// Drops the samples so far. A pipe cannot take them back, and just gets the new ones too.
    #[cfg(feature = "window")]
    pub(super) fn restart(&mut self) -> Result<(), WriteError> {
        if self.stream.empty()? {
            self.last = None;
        }
        Ok(())
    }

    /// Waits until the rows are on the disk.
    pub(super) fn sync(&mut self) -> Result<(), WriteError> {
        self.stream.sync()
    }
}

/// Printing a body's numbers takes about as long as its step in a tree, so it is parallel too.
fn write_rows(
    writer: &mut dyn Write,
    at: &SavedRun,
    bodies: &[Body],
    names: Option<&[String]>,
) -> io::Result<()> {
    let moment = format!("{},{:?}", at.steps, at.time);
    let mut texts = vec![String::new(); bodies.len().div_ceil(CHUNK_ROWS).min(CHUNKS)];
    for batch in (0..bodies.len()).step_by(CHUNKS * CHUNK_ROWS) {
        let format_chunks = |start: usize, texts: &mut [String]| {
            for (chunk, text) in (start..).zip(texts) {
                text.clear();
                let first = batch + chunk * CHUNK_ROWS;
                for index in first..bodies.len().min(first + CHUNK_ROWS) {
                    let name = names.map_or("", |names| &names[index]);
                    push_row(text, &moment, index, name, &bodies[index]);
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
    } else if name.contains([',', '"', '\n', '\r']) {
        format!("\"{}\"", name.replace('"', "\"\""))
    } else {
        name.to_owned()
    };
    // `{:?}` gives the shortest digits that read back as the same number.
    writeln!(
        text,
        "{moment},{label},{x:?},{y:?},{z:?},{vx:?},{vy:?},{vz:?}"
    )
    .expect("a string takes any text");
}
