//! Refuses a run that the memory cannot hold, before an allocation fails or the system kills it.

#[cfg(target_os = "linux")]
mod linux;

use std::{
    hint::black_box,
    io::{self, Read},
};

use nbody_demo::{Body, MAX_BODIES, Settings, Simulation};

use crate::{cli::Flags, console::Failure};

const MEGABYTE: usize = 1_000_000;
/// A need below this is not worth asking the system about.
const SMALL: usize = 4 * MEGABYTE;
/// What each of `--image`, `--record` and the window adds for a body, in bytes.
const PICTURE_BYTES: usize = 80;
/// What each of these and `--trajectory` takes for its buffers. A small run is not
/// refused for them: they count for no more than the rest.
const BUFFER_BYTES: usize = 24 * MEGABYTE;
/// What the reader may allocate at once for each row that it holds, when its lists double.
const ROW_BYTES: usize = 180;

/// Checks that a run of `bodies` has room. Bodies from a file are in memory already.
pub(super) fn check(bodies: usize, settings: &Settings, flags: &Flags) -> Result<(), Failure> {
    let simulation = Simulation::bytes_needed(bodies, settings);
    let simulation = usize::try_from(simulation).unwrap_or(usize::MAX);
    // The first bodies are kept for a reset, and the present ones are copied out to be written.
    let lists = 1 + usize::from(flags.source.input.is_none());
    let has_window = !flags.running.headless;
    let pictures = [
        flags.results.image.is_some(),
        flags.results.record.is_some(),
        has_window,
    ];
    let pictures = pictures.into_iter().filter(|&it| it).count();
    let needed = simulation
        .saturating_add(bodies.saturating_mul(lists * size_of::<Body>() + pictures * PICTURE_BYTES))
        // A reset builds a new simulation beside the old one, though without its scratch arrays.
        .saturating_add(if has_window { simulation / 2 } else { 0 });
    let buffers = pictures + usize::from(flags.results.trajectory.is_some());
    let needed = needed.saturating_add(needed.min(buffers * BUFFER_BYTES));
    if has_room(needed) {
        return Ok(());
    }
    Err(Failure::run(format_args!(
        "not enough memory: {bodies} bodies need about {} MB, which the system will not give; use \
         fewer bodies",
        needed / MEGABYTE
    )))
}

/// A reservation finds the limits that make an allocation fail, such as `ulimit -v`. It is never
/// written to, so it costs no memory.
fn has_room(bytes: usize) -> bool {
    let can_reserve = || {
        black_box(&mut Vec::<u8>::new())
            .try_reserve_exact(bytes)
            .is_ok()
    };
    bytes < SMALL || (can_reserve() && available().is_none_or(|it| it >= bytes as u64))
}

/// Linux grants more memory than it has, and kills the process that then uses it.
#[cfg(target_os = "linux")]
fn available() -> Option<u64> {
    linux::available(std::path::Path::new("/"))
}

#[cfg(not(target_os = "linux"))]
fn available() -> Option<u64> {
    None
}

/// A body file that fails to read on once the rows so far leave no room for more.
#[derive(Debug)]
pub(super) struct Guarded<R> {
    input: R,
    /// The line feeds and the carriage returns so far. A file ends its lines with either or both.
    line_ends: [usize; 2],
    /// The number of lines at which the memory is next checked.
    next_check: usize,
}

impl<R> Guarded<R> {
    pub(super) fn new(input: R) -> Self {
        Self {
            input,
            line_ends: [0; 2],
            next_check: 0,
        }
    }
}

impl<R: Read> Read for Guarded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.input.read(buffer)?;
        for (count, end) in self.line_ends.iter_mut().zip(b"\n\r") {
            *count += buffer[..length].iter().filter(|&it| it == end).count();
        }
        let lines = self.line_ends[0].max(self.line_ends[1]);
        if lines >= self.next_check {
            self.next_check = lines + lines / 8 + 1;
            if !has_room(lines.min(MAX_BODIES) * ROW_BYTES) {
                let problem = format!("not enough memory after {lines} lines; use fewer bodies");
                return Err(io::Error::new(io::ErrorKind::OutOfMemory, problem));
            }
        }
        Ok(length)
    }
}
