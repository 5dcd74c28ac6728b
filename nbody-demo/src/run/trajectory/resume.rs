//! Finds where a saved run left off in its trajectory.
//!
//! A sample is known by its step and a checksum of its numbers. The file belongs to the run if its
//! last sample up to the saved step is the state itself, or the earlier sample that the state names.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
};

use crc32fast::Hasher;
use nbody_demo::Body;

use super::{End, HEADER, write_rows};
use crate::{
    files::{Sample, SavedRun},
    run::Start,
};

pub(super) fn sample_of(at: &SavedRun, bodies: &[Body]) -> Sample {
    let mut hasher = Hasher::new();
    for body in bodies {
        let ([x, y, z], [vx, vy, vz]) = (body.position, body.velocity);
        add_row(&mut hasher, [at.time, x, y, z, vx, vy, vz]);
    }
    (at.steps, hasher.finalize())
}

fn add_row(hasher: &mut Hasher, numbers: [f64; 7]) {
    hasher.update(numbers.map(f64::to_le_bytes).as_flattened());
}

/// The end of what is to be kept of `file`. All after it was written after the state was saved, and
/// will be written again. `None` if the file belongs to another run.
pub(super) fn find_end(mut file: File, start: &Start, saved: &SavedRun) -> io::Result<Option<End>> {
    let end = last_whole_sample(&mut file, start.bodies.len(), saved.steps)?;
    if let Some(last) = end.last {
        let is_ours = last == sample_of(saved, &start.bodies) || end.last == saved.sample;
        return Ok(is_ours.then_some(end));
    }
    // The run may have been killed while it began the file.
    let (mut expected, mut found) = (HEADER.as_bytes().to_vec(), Vec::new());
    write_rows(&mut expected, saved, &start.bodies, &start.names)?;
    file.rewind()?;
    file.take(expected.len() as u64).read_to_end(&mut found)?;
    Ok(expected.starts_with(&found).then_some(end))
}

/// Reads up to the first row that is torn, or of a step after `last_step`.
fn last_whole_sample(file: &mut File, bodies: usize, last_step: u64) -> io::Result<End> {
    let (length, mut last_byte) = (file.metadata()?.len(), [0]);
    if length > 0 {
        file.seek(SeekFrom::End(-1))?;
        file.read_exact(&mut last_byte)?;
        file.rewind()?;
    }
    let mut reader = csv::ReaderBuilder::new()
        .flexible(true)
        .terminator(csv::Terminator::Any(b'\n'))
        .from_reader(file);
    let (mut record, mut end) = (csv::ByteRecord::new(), End::default());
    let (mut hasher, mut rows) = (Hasher::new(), 0);
    while reader.read_byte_record(&mut record)?
        && let Some((step, numbers)) = parse_row(&record)
        && step <= last_step
        && (reader.position().byte() < length || last_byte == *b"\n")
    {
        add_row(&mut hasher, numbers);
        rows += 1;
        if rows % bodies == 0 {
            end.last = Some((step, std::mem::take(&mut hasher).finalize()));
            end.length = reader.position().byte();
        }
    }
    Ok(end)
}

/// The step, and the time, position and velocity.
fn parse_row(record: &csv::ByteRecord) -> Option<(u64, [f64; 7])> {
    let cell = |index| Some(str::from_utf8(record.get(index)?).ok()?.trim());
    let mut numbers = [0.0; 7];
    for (number, index) in numbers.iter_mut().zip([1, 3, 4, 5, 6, 7, 8]) {
        *number = cell(index)?.parse().ok()?;
    }
    Some((cell(0)?.parse().ok()?, numbers))
}
