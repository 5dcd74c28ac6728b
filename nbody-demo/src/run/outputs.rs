//! The files that a run leaves behind.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use nbody_demo::Body;
use scheduler::Timeline;

use super::Run;
use crate::{
    cli::Flags,
    console::{self, Failure},
    files::{self, OutputFile, Place},
    picture,
};

/// The output files, found fit to write to before the run.
#[derive(Debug)]
pub(crate) struct Outputs {
    state: Option<OutputFile>,
    image: Option<OutputFile>,
    recording: Option<OutputFile>,
    trace: Option<OutputFile>,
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

        warn_of_extension("--image", flags.results.image.as_deref(), "png");
        warn_of_extension("--record", flags.results.record.as_deref(), "gif");

        let check = |path: &Option<PathBuf>| {
            let file = path.as_ref().map(OutputFile::check);
            file.transpose().map_err(Failure::run)
        };
        Ok(Self {
            state: check(&flags.results.output)?,
            image: check(&flags.results.image)?,
            recording: check(&flags.results.record)?,
            trace: check(&flags.results.trace)?,
            takes_stdout: !flags.results.json
                && places.iter().any(|it| it.1 == Some(Place::Stdout)),
        })
    }

    /// Whether one of the files goes to standard output, where the summary would spoil it.
    pub(crate) fn takes_stdout(&self) -> bool {
        self.takes_stdout
    }

    /// Writes the state first, and every file even if another fails.
    pub(crate) fn write(
        &self,
        run: &mut Run,
        bodies: &[Body],
        timeline: Option<Timeline>,
    ) -> Result<(), Failure> {
        let (start, simulation) = (&run.start, &run.simulation);
        let saved = start.after(simulation.steps_done());
        let failures = [
            replace(&self.state, Some(bodies), |writer, bodies| {
                files::write_state(writer, &saved, bodies, start.names.as_deref())
            }),
            replace(&self.image, run.film.take(), |writer, mut film| {
                picture::write_png(writer, film.develop(simulation))
            }),
            replace(&self.recording, run.recording.take(), |writer, it| {
                it.write_gif(writer, simulation)
            }),
            replace(&self.trace, timeline, |writer, timeline| {
                timeline.write_chrome_trace(writer)
            }),
        ];
        let failures: Vec<String> = failures.into_iter().flatten().collect();
        if failures.is_empty() {
            Ok(())
        } else {
            Err(Failure::Run(failures.join("; ")))
        }
    }
}

/// Writes `content` to `file`, if both are there. Returns what went wrong.
fn replace<T>(
    file: &Option<OutputFile>,
    content: Option<T>,
    write: impl FnOnce(&mut dyn Write, T) -> io::Result<()>,
) -> Option<String> {
    let (file, content) = file.as_ref().zip(content)?;
    let error = file.replace(|writer| write(writer, content)).err()?;
    Some(error.to_string())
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
