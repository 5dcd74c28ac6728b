//! The files that a run leaves behind.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use nbody_demo::{Body, Simulation};
use scheduler::Timeline;

use super::pictures::Pictures;
use crate::{
    cli::{CHECKPOINT_INTERVAL, Flags},
    console::{self, Failure},
    files::{self, SavedRun},
    output::{OutputFile, Place, WriteError},
    picture,
};

/// The output files, found fit to write to before the run.
#[derive(Debug)]
pub(crate) struct Outputs {
    state: Option<OutputFile>,
    image: Option<OutputFile>,
    recording: Option<OutputFile>,
    trace: Option<OutputFile>,
    trajectory: Option<OutputFile>,
    checkpoint_interval: Option<Duration>,
    takes_stdout: bool,
}

impl Outputs {
    pub(crate) fn check(flags: &Flags) -> Result<Self, Failure> {
        let written = |path: &Option<PathBuf>| Place::of(path.as_deref()?);
        let read = written(&flags.source.input).filter(|it| *it != Place::Stdout);
        let places = [
            ("--input", read),
            ("--output", written(&flags.results.output)),
            ("--image", written(&flags.results.image)),
            ("--record", written(&flags.results.record)),
            ("--trace", written(&flags.results.trace)),
            ("--trajectory", written(&flags.results.trajectory)),
            ("--json", flags.results.json.then_some(Place::Stdout)),
        ];
        // The state may replace the input: that is how a run is resumed in place.
        for (index, (flag, place)) in places.iter().enumerate().skip(2) {
            if let Some(place) = place
                && let Some((other, _)) = places[..index]
                    .iter()
                    .find(|(_, it)| it.as_ref() == Some(place))
            {
                let place = match place {
                    Place::Stdout => "standard output".into(),
                    Place::File(path) => path.to_string_lossy(),
                };
                return Err(Failure::Flags(format!(
                    "{other} and {flag} both use {place}; give each a file of its own"
                )));
            }
        }

        // A pipe would get one state after another, which is no state file.
        let replaceable = matches!(written(&flags.results.output), Some(Place::File(_)));
        let interval = flags.results.checkpoint.unwrap_or(CHECKPOINT_INTERVAL);

        warn_of_extension("--image", flags.results.image.as_deref(), "png");
        warn_of_extension("--record", flags.results.record.as_deref(), "gif");

        let check = |path: &Option<PathBuf>| {
            let file = path.as_ref().map(OutputFile::check);
            file.transpose().map_err(Failure::run)
        };
        let outputs = Self {
            state: check(&flags.results.output)?,
            image: check(&flags.results.image)?,
            recording: check(&flags.results.record)?,
            trace: check(&flags.results.trace)?,
            trajectory: check(&flags.results.trajectory)?,
            checkpoint_interval: (replaceable && !interval.is_zero()).then_some(interval),
            takes_stdout: !flags.results.json
                && places.iter().any(|it| it.1 == Some(Place::Stdout)),
        };
        if flags.results.checkpoint.is_some_and(|it| !it.is_zero()) && !replaceable {
            return Err(Failure::Flags(
                "--checkpoint needs an --output that is a file, not a pipe or a device".into(),
            ));
        }
        Ok(outputs)
    }

    /// Whether one of the files goes to standard output, where the summary would spoil it.
    pub(crate) fn takes_stdout(&self) -> bool {
        self.takes_stdout
    }

    pub(super) fn trajectory(&self) -> Option<&OutputFile> {
        self.trajectory.as_ref()
    }

    pub(super) fn checkpoint_interval(&self) -> Option<Duration> {
        self.checkpoint_interval
    }

    pub(super) fn write_state(
        &self,
        run: &SavedRun,
        bodies: &[Body],
        names: &[String],
    ) -> Result<(), WriteError> {
        replace(&self.state, Some(bodies), |writer, bodies| {
            files::write_state(writer, run, bodies, names)
        })
    }

    /// Writes every file even if another fails. Returns what went wrong.
    pub(super) fn write_results(
        &self,
        simulation: &Simulation,
        pictures: Pictures,
        timeline: Option<Timeline>,
    ) -> Vec<WriteError> {
        let outcomes = [
            replace(&self.image, pictures.film, |writer, mut film| {
                picture::write_png(writer, film.develop(simulation))
            }),
            replace(&self.recording, pictures.recording, |writer, it| {
                it.write_gif(writer, simulation)
            }),
            replace(&self.trace, timeline, |writer, timeline| {
                timeline.write_chrome_trace(writer)
            }),
        ];
        outcomes.into_iter().filter_map(Result::err).collect()
    }
}

/// Writes `content` to `file`, if both are there.
fn replace<T>(
    file: &Option<OutputFile>,
    content: Option<T>,
    write: impl FnOnce(&mut dyn Write, T) -> io::Result<()>,
) -> Result<(), WriteError> {
    let both = file.as_ref().zip(content);
    both.map_or(Ok(()), |(file, content)| {
        file.replace(|writer| write(writer, content))
    })
}

fn warn_of_extension(flag: &str, path: Option<&Path>, format: &str) {
    if let Some(extension) = path.and_then(Path::extension)
        && !extension.eq_ignore_ascii_case(format)
    {
        console::warn(format_args!(
            "{flag} writes a .{format} file, although its name ends in .{}",
            extension.display()
        ));
    }
}
