//! What a run starts from: a scene or a file, with the settings that the flags make of it.

use std::{fs::File, io, path::Path};

use nbody_demo::{Body, Method, Scene, Settings};

use super::{
    defaults,
    memory::{self, Guarded},
};
use crate::{
    cli::{DEFAULT_BODIES, Flags, SourceFlags},
    console::{self, Failure},
    files::{self, BodyFile, Gravity, SavedRun},
};

#[derive(Debug)]
pub(crate) struct Start {
    pub(crate) bodies: Vec<Body>,
    /// One for each body, or none.
    pub(crate) names: Vec<String>,
    pub(crate) settings: Settings,
    /// Whether G is 1 only because nothing said otherwise.
    pub(crate) is_g_assumed: bool,
    /// Each body's line in its file. Empty for a scene.
    lines: Vec<usize>,
    /// The run that this one resumes.
    pub(super) saved: Option<SavedRun>,
}

impl Start {
    pub(crate) fn load(flags: &Flags) -> Result<Self, Failure> {
        let (file, settings) = if let Some(path) = &flags.source.input {
            let file = read(path, &flags.source)?;
            file.notes.iter().for_each(console::note);
            let settings = match file.saved {
                Some(saved) => flags.physics.settings_over(saved.settings),
                None => defaults::for_table(&file, &flags.physics)?,
            };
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
            is_g_assumed: flags.physics.g.is_none()
                && file.saved.is_none()
                && file.gravity == Gravity::Unstated,
            lines: file.lines,
            saved: file.saved,
        })
    }

    /// How messages call a body: by its number from 1, with its name and line if it has them.
    pub(crate) fn name(&self, index: usize) -> String {
        let name = self.names.get(index);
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
        let (now, dt) = (self.after(0).time, self.settings.dt);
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
        let (steps_before, time_before) = self.saved.map_or((0, 0.0), |it| (it.steps, it.time));
        let dt = self.settings.dt;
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
            sample: None,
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
        names: scene.names().unwrap_or_default(),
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
        let file = File::open(path).map_err(|error| error.to_string());
        let file = file.and_then(|file| files::read(Guarded::new(file), columns));
        (path.to_string_lossy(), file)
    };
    file.map_err(|error| Failure::run(format_args!("cannot read {name}: {error}")))
}
