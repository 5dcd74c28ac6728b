//! The state file: `#` lines with the run's settings, then the bodies as CSV.
//!
//! Format 2 adds the lines `method` and `theta`, and the integrator `yoshida`. A run that needs none
//! of them is written in format 1, which older releases read too. Both must open in every later
//! release.

use std::{
    fmt::Write as _,
    io::{self, Write},
    str::FromStr,
};

use nbody_demo::{Body, Integrator, Method, Settings};

use super::{BodyFile, ReadError, error::quote, names};

const NEWEST_FORMAT: u64 = 2;
/// The words before the format's number. No `#` line has a comma, so each stays one cell in a
/// spreadsheet.
const SIGNATURE: [&str; 3] = ["nbody-demo", "state", "format"];
const KEYS: [&str; 11] = [
    "g",
    "dt",
    "softening",
    "integrator",
    "precision",
    "method",
    "theta",
    "steps",
    "time",
    "bodies",
    "checksum",
];

/// Where a run stood when its state was written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct SavedRun {
    pub(crate) settings: Settings,
    /// Steps since the first start.
    pub(crate) steps: u64,
    /// Simulated time since the first start.
    pub(crate) time: f64,
}

/// Writes a state file from which [`read`](super::read) gives back the same bits. `names` are as
/// `read` gave them, one for each body.
pub(crate) fn write_state(
    mut writer: impl Write,
    run: &SavedRun,
    bodies: &[Body],
    names: Option<&[String]>,
) -> io::Result<()> {
    let settings = run.settings;
    let is_new = settings.method == Method::Tree || settings.integrator == Integrator::Yoshida;
    // `{:?}` gives the shortest digits that read back as the same number.
    let values = [
        format!("{:?}", settings.g),
        format!("{:?}", settings.dt),
        format!("{:?}", settings.softening),
        settings.integrator.to_string(),
        settings.precision.to_string(),
        settings.method.to_string(),
        format!("{:?}", settings.theta),
        run.steps.to_string(),
        format!("{:?}", run.time),
        bodies.len().to_string(),
        checksum(bodies, names).to_string(),
    ];
    writeln!(writer, "# {} {}", SIGNATURE.join(" "), 1 + u8::from(is_new))?;
    let is_written = |key: &str| is_new || !["method", "theta"].contains(&key);
    for (key, value) in KEYS.iter().zip(values).filter(|it| is_written(it.0)) {
        writeln!(writer, "# {key}: {value}")?;
    }

    let mut table = csv::Writer::from_writer(writer);
    let header = ["mass", "x", "y", "z", "vx", "vy", "vz"];
    table.write_record(header.into_iter().chain(names.map(|_| "name")))?;
    let mut digits = String::new();
    for (index, body) in bodies.iter().enumerate() {
        for value in numbers(body) {
            digits.clear();
            write!(digits, "{value:?}").map_err(io::Error::other)?;
            table.write_field(&digits)?;
        }
        let name = names.map(|names| names::to_cell(&names[index]));
        table.write_record(name.as_deref())?;
    }
    table.flush()
}

fn numbers(body: &Body) -> impl Iterator<Item = f64> {
    let vectors = body.position.into_iter().chain(body.velocity);
    [body.mass].into_iter().chain(vectors)
}

/// The CRC-32 of what the rows mean, so that it outlives a change of line ends or separators.
fn checksum(bodies: &[Body], names: Option<&[String]>) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    for value in bodies.iter().flat_map(numbers) {
        hasher.update(&value.to_le_bytes());
    }
    for name in names.unwrap_or_default() {
        hasher.update(name.as_bytes());
    }
    hasher.finalize()
}

/// The settings found in a file's comments, wherever a spreadsheet has sorted them to.
#[derive(Default)]
pub(super) struct StateLines {
    /// `None` without the signature line.
    format: Option<u64>,
    /// For each of [`KEYS`], the first two lines that give it, with their values.
    values: [Vec<(usize, String)>; KEYS.len()],
}

impl StateLines {
    pub(super) fn is_state_file(&self) -> bool {
        self.format.is_some()
    }

    /// Looks at a comment. A newer format is refused at once, before its rows can confuse.
    pub(super) fn offer(&mut self, line: usize, comment: &str) -> Result<(), ReadError> {
        // A spreadsheet adds quotes and separators.
        let words = comment.split(|c: char| c.is_whitespace() || ",;\":=".contains(c));
        let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
        if let Some(version) = words.strip_prefix(&SIGNATURE) {
            let format = parse_format(&version.join(" ")).map_err(|it| ReadError::at(line, it))?;
            self.format = Some(format);
            return Ok(());
        }
        if let [key, value @ ..] = &words[..]
            && let Some(index) = KEYS.iter().position(|it| it.eq_ignore_ascii_case(key))
            && comment.contains([':', '='])
            && self.values[index].len() < 2
        {
            self.values[index].push((line, value.join(" ")));
        }
        Ok(())
    }

    /// Checks `file` against the settings and adds them to it. `unended` is a last line that has no
    /// line end.
    pub(super) fn finish(
        self,
        file: &mut BodyFile,
        unended: Option<usize>,
    ) -> Result<(), ReadError> {
        let Some(format) = self.format else {
            if self.values.iter().filter(|it| !it.is_empty()).count() >= KEYS.len() / 2 {
                let format = 1 + u8::from(!self.lines_of("method").is_empty());
                file.notes.push(format!(
                    "the settings in the comments are ignored, since the line `# {} {format}` is \
                     missing; put it back to resume with them",
                    SIGNATURE.join(" ")
                ));
            }
            return Ok(());
        };
        let finite = |key| self.get(key, "a finite number", |it: &f64| it.is_finite());
        let is_length = |it: &f64| it.is_finite() && *it >= 0.0;
        let is_theta = |it: &f64| Settings::is_valid_theta(*it);
        // In format 1, lines with these names are somebody's comments.
        let (mut method, mut theta) = (Method::Direct, Settings::DEFAULT_THETA);
        if format >= 2 {
            method = self.get("method", "direct or tree", |_| true)?;
            theta = self.get("theta", Settings::VALID_THETA, is_theta)?;
        }
        file.saved = Some(SavedRun {
            settings: Settings {
                g: finite("g")?,
                dt: finite("dt")?,
                softening: self.get("softening", "a number, 0 or more", is_length)?,
                integrator: self.get("integrator", "leapfrog, euler or yoshida", |_| true)?,
                precision: self.get("precision", "f32 or f64", |_| true)?,
                method,
                theta,
            },
            steps: self.get("steps", "a whole number", |_| true)?,
            time: finite("time")?,
        });

        let saved: usize = self.get("bodies", "a whole number above 0", |&it| it > 0)?;
        let found = file.bodies.len();
        if found < saved {
            return Err(ReadError::new(format!(
                "the state file is cut short: it has {found} of its {saved} bodies; use a whole \
                 copy, or if you deleted rows, correct the line `# bodies: {saved}`"
            )));
        }
        let sum: u32 = self.get("checksum", "a whole number", |_| true)?;
        if sum != checksum(&file.bodies, file.names.as_deref()) {
            if let Some(line) = unended {
                return Err(Self::cut_short(line));
            }
            file.notes.push(
                "the bodies were edited, or rounded by a spreadsheet, since this state was saved: \
                 the run resumes from them as they are now"
                    .to_owned(),
            );
        }
        Ok(())
    }

    pub(super) fn cut_short(line: usize) -> ReadError {
        ReadError::at(
            line,
            "the state file is cut short in the middle of this line; use a whole copy, \
             or if you edited the file, end the line with a line break",
        )
    }

    fn lines_of(&self, key: &str) -> &[(usize, String)] {
        let index = KEYS.iter().position(|it| *it == key);
        index.map_or(&[], |index| &self.values[index])
    }

    fn get<T: FromStr>(
        &self,
        key: &str,
        expected: &str,
        is_valid: impl Fn(&T) -> bool,
    ) -> Result<T, ReadError> {
        let [(line, text), again @ ..] = self.lines_of(key) else {
            return Err(ReadError::new(format!(
                "the state file has lost its line `# {key}: ...`; put it back, or delete all the \
                 # lines to read the bodies alone"
            )));
        };
        if let [(line, _)] = *again {
            return Err(ReadError::at(line, format!("{key} is set twice; keep one")));
        }
        text.parse().ok().filter(is_valid).ok_or_else(|| {
            let problem = format!("{key} is {}, but must be {expected}", quote(text));
            ReadError::at(*line, problem)
        })
    }
}

fn parse_format(version: &str) -> Result<u64, String> {
    match version.split(' ').next().map(str::parse) {
        Some(Ok(format @ 1..=NEWEST_FORMAT)) => Ok(format),
        Some(Ok(newer)) if newer > NEWEST_FORMAT => Err(format!(
            "this state file has format version {newer}, and this nbody-demo reads up to version \
             {NEWEST_FORMAT}; open it with a newer release"
        )),
        _ => Err(format!(
            "{} is no format version; the file is damaged or cut short",
            quote(version)
        )),
    }
}
