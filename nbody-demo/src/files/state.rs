//! The state file: `#` lines with the run's settings, then the bodies as CSV.
//!
//! Format 2 is written. Format 1 lacks the lines `method` and `theta`. Both must open in every later
//! release.

use std::{collections::HashMap, io, str::FromStr};

use nbody_demo::{Body, Settings};

use super::{BodyFile, Result, SAVE_AS_UTF8, names, quote, text::Line};

const FORMAT: u64 = 2;
/// The words before the format's number. No `#` line has a comma, so each stays one cell in a
/// spreadsheet.
const SIGNATURE: &str = "nbody-demo state format";
const KEYS: &str = "g dt softening integrator precision method theta steps time bodies checksum \
                    trajectory-step trajectory-checksum";

const CUT_SHORT: &str = "the state file is cut short in the middle of this line; use a whole \
                         copy, or if you edited the file, end the line with a line break";

/// Where a run stood when its state was written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct SavedRun {
    pub(crate) settings: Settings,
    /// Steps since the first start.
    pub(crate) steps: u64,
    /// Simulated time since the first start.
    pub(crate) time: f64,
    /// The last sample of the run's trajectory, if that is of an earlier step than the state.
    pub(crate) sample: Option<Sample>,
}

/// The step of a trajectory's sample and a checksum of its rows, by which it is known again.
pub(crate) type Sample = (u64, u32);

/// Writes a state file from which [`read`](super::read) gives back the same bits. `names` are as
/// `read` gave them.
pub(crate) fn write_state(
    out: &mut dyn io::Write,
    run: &SavedRun,
    bodies: &[Body],
    names: &[String],
) -> io::Result<()> {
    // `{:?}` gives the shortest digits that read back as the same number.
    let it = run.settings;
    writeln!(out, "# {SIGNATURE} {FORMAT}")?;
    writeln!(out, "# g: {:?}\n# dt: {:?}", it.g, it.dt)?;
    writeln!(out, "# softening: {:?}", it.softening)?;
    writeln!(out, "# integrator: {}", it.integrator)?;
    writeln!(out, "# precision: {}", it.precision)?;
    writeln!(out, "# method: {}\n# theta: {:?}", it.method, it.theta)?;
    writeln!(out, "# steps: {}\n# time: {:?}", run.steps, run.time)?;
    writeln!(out, "# bodies: {}", bodies.len())?;
    writeln!(out, "# checksum: {}", checksum(bodies, names))?;
    if let Some((step, sum)) = run.sample {
        writeln!(out, "# trajectory-step: {step}")?;
        writeln!(out, "# trajectory-checksum: {sum}")?;
    }
    let comma = if names.is_empty() { "" } else { "," };
    let heading = if names.is_empty() { "" } else { "name" };
    writeln!(out, "mass,x,y,z,vx,vy,vz{comma}{heading}")?;
    for (index, body) in bodies.iter().enumerate() {
        let (m, [x, y, z], [vx, vy, vz]) = (body.mass, body.position, body.velocity);
        write!(out, "{m:?},{x:?},{y:?},{z:?},{vx:?},{vy:?},{vz:?}")?;
        let name = names.get(index).map_or("".into(), |it| names::to_cell(it));
        writeln!(out, "{comma}{name}")?;
    }
    Ok(())
}

/// The CRC-32 of what the rows mean, so that it outlives a change of line ends or separators.
fn checksum(bodies: &[Body], names: &[String]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    let numbers = |it: &Body| [it.mass].into_iter().chain(it.position).chain(it.velocity);
    (bodies.iter().flat_map(numbers)).for_each(|it| hasher.update(&it.to_le_bytes()));
    names.iter().for_each(|it| hasher.update(it.as_bytes()));
    hasher.finalize()
}

/// The settings found in a file's comments, wherever a spreadsheet has sorted them to.
#[derive(Default)]
pub(super) struct StateLines {
    /// `None` without the signature line.
    pub(super) format: Option<u64>,
    /// For each of [`KEYS`], the first two lines that give it, with their values.
    values: HashMap<&'static str, Vec<(usize, String)>>,
}

impl StateLines {
    /// Looks at a comment. A newer format is refused at once, before its rows can confuse.
    pub(super) fn offer(&mut self, Line { number, text }: &Line) -> Result<()> {
        // A spreadsheet adds quotes and separators.
        let words = text.split(|c: char| c.is_whitespace() || ",;\":=".contains(c));
        let words = Vec::from_iter(words.filter(|it| !it.is_empty())).join(" ");
        let (key, value) = words.split_once(' ').unwrap_or((&words, ""));
        if let Some(version) = words.strip_prefix(SIGNATURE).map(str::trim) {
            self.format = version.split(' ').next().and_then(|it| it.parse().ok());
            if !matches!(self.format, Some(1..=FORMAT)) {
                let problem = format!("format version {} needs a newer release", quote(version));
                return Err(format!("line {number}: {problem}, or is damaged"));
            }
        }
        let key = KEYS.split(' ').find(|it| it.eq_ignore_ascii_case(key));
        if let Some(key) = key.filter(|_| text.contains([':', '='])) {
            let lines = self.values.entry(key).or_default();
            lines.extend((lines.len() < 2).then(|| (*number, value.to_owned())));
        }
        Ok(())
    }

    /// Checks `file` against the settings, and adds them and the `notes` to it. `unended` is a last
    /// line that has no line end.
    pub(super) fn finish(
        self,
        file: Result<BodyFile>,
        mut notes: Vec<String>,
        unended: Option<usize>,
    ) -> Result<BodyFile> {
        let cut_line = self.format.and(unended);
        let cut_short = cut_line.map(|line| format!("line {line}: {CUT_SHORT}"));
        let mut file = file.map_err(|error| cut_short.clone().unwrap_or(error))?;
        let mut is_as_saved = false;
        if self.format.is_some() {
            file.saved = Some(self.run()?);
            let saved: usize = self.get("bodies", "a whole number above 0", |&it| it > 0)?;
            let found = file.bodies.len();
            if found < saved {
                let fix = "use a whole copy, or if you deleted rows, correct the line `# bodies`";
                return Err(format!("cut short at {found} of its {saved} bodies; {fix}"));
            }
            is_as_saved = self.whole::<u32>("checksum")? == checksum(&file.bodies, &file.names);
            if let Some(error) = cut_short.filter(|_| !is_as_saved) {
                return Err(error);
            }
            let edited = "the bodies were edited, or rounded by a spreadsheet, since this state \
                          was saved: the run resumes from them as they are now";
            notes.extend((!is_as_saved).then(|| edited.to_owned()));
        } else if self.values.len() >= 5 {
            let lost = format!("the line `# {SIGNATURE} ...` is missing");
            notes.push(lost + ", so the settings in the comments are ignored");
        }
        // A name that was saved with a U+FFFD in it has lost nothing since.
        let is_lost = |name: &String| name.contains(char::REPLACEMENT_CHARACTER) && !is_as_saved;
        if let Some(row) = file.names.iter().position(is_lost) {
            let (line, name) = (file.lines[row], quote(&file.names[row]));
            let problem = format!("line {line}: the name {name} cannot be decoded");
            return Err(format!("{problem}; open the file and {SAVE_AS_UTF8}"));
        }
        file.notes = notes;
        Ok(file)
    }

    fn run(&self) -> Result<SavedRun> {
        let finite = |key| self.get(key, "a finite number", |it: &f64| it.is_finite());
        let is_length = |it: &f64| it.is_finite() && *it >= 0.0;
        let mut settings = Settings {
            g: finite("g")?,
            dt: finite("dt")?,
            softening: self.get("softening", "a number, 0 or more", is_length)?,
            integrator: self.get("integrator", "leapfrog, euler or yoshida", |_| true)?,
            precision: self.get("precision", "f32 or f64", |_| true)?,
            ..Settings::default()
        };
        // In format 1, lines with these names are somebody's comments.
        if self.format >= Some(2) {
            let is_theta = |it: &f64| Settings::is_valid_theta(*it);
            settings.method = self.get("method", "direct or tree", |_| true)?;
            settings.theta = self.get("theta", Settings::VALID_THETA, is_theta)?;
        }
        let sample_step = self.whole("trajectory-step").ok();
        Ok(SavedRun {
            settings,
            steps: self.whole("steps")?,
            time: finite("time")?,
            sample: sample_step.zip(self.whole("trajectory-checksum").ok()),
        })
    }

    fn whole<T: FromStr>(&self, key: &str) -> Result<T> {
        self.get(key, "a whole number", |_| true)
    }

    fn get<T: FromStr>(&self, key: &str, expected: &str, is_valid: fn(&T) -> bool) -> Result<T> {
        let fix = "put it back, or delete all the # lines to read the bodies alone";
        let (line, text) = match self.values.get(key).map(Vec::as_slice) {
            Some([only]) => only,
            Some([_, (line, _)]) => return Err(format!("line {line}: {key} is set twice")),
            _ => return Err(format!("the line `# {key}: ...` is lost; {fix}")),
        };
        let problem = format!("line {line}: {key} {} must be {expected}", quote(text));
        text.parse().ok().filter(is_valid).ok_or(problem)
    }
}
