//! What a run starts from: a scene or a file, with the settings that the flags make of it.

use std::{fs::File, io, path::Path};

use nbody_demo::{Body, Method, Scene, Settings};

use super::memory::{self, Guarded};
use crate::{
    cli::{DEFAULT_BODIES, Flags, SourceFlags},
    console::{self, Failure},
    files::{self, BodyFile, SavedRun},
};

#[derive(Debug)]
pub(crate) struct Start {
    pub(crate) bodies: Vec<Body>,
    pub(crate) names: Option<Vec<String>>,
    pub(crate) settings: Settings,
    /// Whether the file names a unit that is not SI.
    pub(crate) has_other_units: bool,
    /// Each body's line in its file. Empty for a scene.
    lines: Vec<usize>,
    /// The steps and the time of the runs that this one resumes.
    before: (u64, f64),
}

impl Start {
    pub(crate) fn load(flags: &Flags) -> Result<Self, Failure> {
        let (file, settings) = if let Some(path) = &flags.source.input {
            let file = read(path, &flags.source)?;
            let saved = file.saved.map_or_else(Settings::default, |it| it.settings);
            let settings = flags.physics.settings_over(saved);
            memory::check(file.bodies.len(), &settings, flags)?;
            (file, settings)
        } else {
            let settings = flags.physics.settings_over(flags.source.scene.settings());
            let count = flags.source.bodies.unwrap_or(DEFAULT_BODIES);
            if !matches!(flags.source.scene, Scene::FigureEight | Scene::Solar) {
                memory::check(count, &settings, flags)?;
            }
            (generate(count, &flags.source), settings)
        };
        file.notes.iter().for_each(console::note);
        if flags.physics.theta.is_some() && settings.method == Method::Direct {
            console::note("--theta is ignored without --method tree");
        }
        if settings.g < 0.0 || settings.dt <= 0.0 {
            return Err(Failure::run(format_args!(
                "the state file sets g to {:?} and dt to {:?}, but g must be 0 or more and dt \
                 above 0; correct it, or pass --g and --dt",
                settings.g, settings.dt
            )));
        }
        Ok(Self {
            bodies: file.bodies,
            names: file.names,
            settings,
            has_other_units: file.has_other_units,
            lines: file.lines,
            before: file.saved.map_or((0, 0.0), |it| (it.steps, it.time)),
        })
    }

    /// How messages call a body: by its number from 1, with its name and line if it has them.
    pub(crate) fn name(&self, index: usize) -> String {
        let name = self.names.as_ref().map(|names| &names[index]);
        let name = name.filter(|it| !it.is_empty()).map(|it| format!("{it:?}"));
        let line = self.lines.get(index).map(|line| format!("line {line}"));
        let details: Vec<String> = name.into_iter().chain(line).collect();
        if details.is_empty() {
            format!("body {}", index + 1)
        } else {
            format!("body {} ({})", index + 1, details.join(", "))
        }
    }

    /// How many steps lead to the first one at or after `time`.
    pub(super) fn steps_until(&self, time: f64) -> Result<u64, Failure> {
        let (now, dt) = (self.before.1, self.settings.dt);
        // Three steps of 0.3 reach 0.9, although in binary their sum falls short by a last bit.
        let rounding = 4.0 * f64::EPSILON * time;
        let steps = ((time - now - rounding) / dt).ceil();
        if steps >= u64::MAX as f64 {
            return Err(Failure::Flags(format!(
                "--until {time:?} is more steps of {dt:?} away than can be counted; use a larger --dt"
            )));
        }
        if now - time >= dt {
            console::note(format_args!(
                "the saved run is at time {} already; --until counts from its first start",
                console::rounded(now)
            ));
        }
        // The cast turns a negative number into 0.
        Ok(steps as u64)
    }

    /// Where the run stands after `steps` more.
    pub(crate) fn after(&self, steps: u64) -> SavedRun {
        let ((steps_before, time_before), dt) = (self.before, self.settings.dt);
        let total = steps_before.saturating_add(steps);
        // One product while dt stays the same, so that resuming changes no bit of the time either.
        let time = if time_before == steps_before as f64 * dt {
            total as f64 * dt
        } else {
            time_before + steps as f64 * dt
        };
        SavedRun {
            settings: self.settings,
            steps: total,
            time: time.min(f64::MAX),
        }
    }
}

fn generate(count: usize, flags: &SourceFlags) -> BodyFile {
    let scene = flags.scene;
    let bodies = scene.bodies(count, flags.seed);
    let count = bodies.len();
    if flags.bodies.is_some_and(|asked| asked != count) {
        console::note(format_args!(
            "the {scene} scene always has {count} bodies; --bodies is ignored"
        ));
    }
    BodyFile {
        bodies,
        names: scene.names(),
        ..BodyFile::default()
    }
}

fn read(path: &Path, flags: &SourceFlags) -> Result<BodyFile, Failure> {
    let columns = flags.columns.as_ref();
    let (name, file) = if path == Path::new("-") {
        (
            "standard input".into(),
            files::read(Guarded::new(io::stdin()), columns),
        )
    } else {
        let file = File::open(path).map_err(Into::into);
        let file = file.and_then(|file| files::read(Guarded::new(file), columns));
        (path.to_string_lossy(), file)
    };
    file.map_err(|error| Failure::run(format_args!("cannot read {name}: {error}")))
}
