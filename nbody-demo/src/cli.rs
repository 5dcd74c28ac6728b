//! The flags, and what is wrong with them.

use std::{num::NonZeroU64, ops::RangeInclusive, path::PathBuf, str::FromStr, time::Duration};

use clap::{Args, Parser};
use nbody_demo::{Integrator, MAX_BODIES, Method, Precision, Scene, Settings};
use scheduler::MAX_THREADS;

use crate::files::Columns;

pub(crate) const DEFAULT_BODIES: usize = 2000;
pub(crate) const HEADLESS_STEPS: u64 = 1000;
pub(crate) const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(600);

/// N-body gravity on a work-stealing scheduler and an entity store
#[derive(Debug, Parser)]
#[command(version, args_override_self = true)]
pub(crate) struct Flags {
    #[command(flatten, next_help_heading = "Bodies")]
    pub(crate) source: SourceFlags,
    #[command(flatten, next_help_heading = "Physics")]
    pub(crate) physics: PhysicsFlags,
    #[command(flatten, next_help_heading = "Running")]
    pub(crate) running: RunFlags,
    #[command(flatten, next_help_heading = "Results")]
    pub(crate) results: ResultFlags,
}

#[derive(Debug, Args)]
pub(crate) struct SourceFlags {
    /// How many bodies to generate [default: 2000]
    #[arg(long, value_name = "N", allow_hyphen_values = true)]
    #[arg(value_parser = |text: &str| whole(text, 1..=MAX_BODIES))]
    pub(crate) bodies: Option<usize>,

    /// cube, plummer, disc, collision, figure-eight or solar
    #[arg(long, value_name = "NAME", default_value = "cube")]
    pub(crate) scene: Scene,

    /// The seed of the scene's random numbers
    #[arg(long, value_name = "S", allow_hyphen_values = true)]
    #[arg(default_value = "1", value_parser = |text: &str| whole(text, 0..=u64::MAX))]
    pub(crate) seed: u64,

    /// Read the bodies from a table, or resume from an --output file; - is standard input
    #[arg(long, value_name = "FILE")]
    #[arg(conflicts_with_all = ["bodies", "scene", "seed"])]
    pub(crate) input: Option<PathBuf>,

    /// The table's columns, such as m,x,y,z,vx,vy,vz; _ skips one
    #[arg(long, value_name = "LIST", requires = "input")]
    #[arg(conflicts_with_all = ["bodies", "scene", "seed"])]
    pub(crate) columns: Option<Columns>,
}

#[derive(Debug, Args)]
pub(crate) struct PhysicsFlags {
    /// The gravitational constant [default: from the units in a file's header, or else 1]
    #[arg(long, value_parser = not_negative, allow_hyphen_values = true)]
    pub(crate) g: Option<f64>,

    /// The time that one step covers [default: per scene; for a table, one that suits its bodies]
    #[arg(long, value_parser = positive, allow_hyphen_values = true)]
    pub(crate) dt: Option<f64>,

    /// force = G m d / (d^2 + EPS^2)^1.5 [default: per scene; 0 for a file]
    #[arg(long, value_name = "EPS", allow_hyphen_values = true)]
    #[arg(value_parser = not_negative)]
    softening: Option<f64>,

    /// leapfrog (second order), euler (first) or yoshida (fourth) [default: leapfrog; yoshida for the scenes figure-eight and solar]
    #[arg(long, value_name = "NAME")]
    integrator: Option<Integrator>,

    /// f32 or f64 [default: f32 for a random scene, or else f64]
    #[arg(long, value_name = "TYPE")]
    precision: Option<Precision>,

    /// direct (all pairs) or tree (approximate, and far faster for many bodies) [default: direct]
    #[arg(long, value_name = "NAME")]
    method: Option<Method>,

    #[arg(long, value_name = "X", allow_hyphen_values = true, value_parser = theta)]
    #[arg(help = format!(
        "The tree's opening angle; smaller is more accurate, and slower [default: {}]",
        Settings::DEFAULT_THETA
    ))]
    pub(crate) theta: Option<f64>,
}

#[derive(Debug, Args)]
pub(crate) struct RunFlags {
    /// Open no window
    #[arg(long)]
    pub(crate) headless: bool,

    /// Stop after N steps; 0 only reads, reports and writes [default: 1000 without a window]
    #[arg(long, value_name = "N", allow_hyphen_values = true)]
    #[arg(value_parser = |text: &str| whole(text, 0..=u64::MAX))]
    pub(crate) steps: Option<u64>,

    /// Stop at the first step at or after the simulated time T
    #[arg(long, value_name = "T", allow_hyphen_values = true)]
    #[arg(value_parser = not_negative, conflicts_with = "steps")]
    pub(crate) until: Option<f64>,

    /// How many threads to use [default: every core]
    #[arg(long, value_name = "N", allow_hyphen_values = true)]
    #[arg(value_parser = |text: &str| whole(text, 1..=MAX_THREADS))]
    pub(crate) threads: Option<usize>,

    /// Bodies in one chunk of the force loop; 0 lets the scheduler choose
    #[arg(long, value_name = "N", allow_hyphen_values = true)]
    #[arg(default_value = "20", value_parser = |text: &str| whole(text, 0..=usize::MAX))]
    pub(crate) grain: usize,
}

#[derive(Debug, Args)]
pub(crate) struct ResultFlags {
    /// Write the final state as CSV, which --input resumes; - is standard output
    #[arg(long, value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,

    /// Also write --output this often during the run; 0 never [default: 600]
    #[arg(long, value_name = "SECONDS", allow_hyphen_values = true, value_parser = seconds)]
    pub(crate) checkpoint: Option<Duration>,

    /// Write the bodies as CSV during the run: step,time,body,x,y,z,vx,vy,vz; a resumed run adds to it
    #[arg(long, value_name = "FILE")]
    pub(crate) trajectory: Option<PathBuf>,

    /// The steps between two samples of --trajectory [default: about 1000 samples]
    #[arg(
        long,
        value_name = "N",
        allow_hyphen_values = true,
        requires = "trajectory"
    )]
    #[arg(value_parser = |text: &str| whole(text, NonZeroU64::MIN..=NonZeroU64::MAX))]
    pub(crate) every: Option<NonZeroU64>,

    /// Write a picture of the last frame
    #[arg(long, value_name = "FILE.png")]
    pub(crate) image: Option<PathBuf>,

    /// Write an animation of the run
    #[arg(long, value_name = "FILE.gif")]
    pub(crate) record: Option<PathBuf>,

    /// Write the scheduler's timeline, for Perfetto
    #[arg(long, value_name = "FILE.json")]
    pub(crate) trace: Option<PathBuf>,

    /// Print the summary as one JSON object
    #[arg(long)]
    pub(crate) json: bool,
}

impl PhysicsFlags {
    /// `base`, with what the flags override.
    pub(crate) fn settings_over(&self, base: Settings) -> Settings {
        Settings {
            g: self.g.unwrap_or(base.g),
            dt: self.dt.unwrap_or(base.dt),
            softening: self.softening.unwrap_or(base.softening),
            integrator: self.integrator.unwrap_or(base.integrator),
            precision: self.precision.unwrap_or(base.precision),
            method: self.method.unwrap_or(base.method),
            theta: self.theta.unwrap_or(base.theta),
        }
    }
}

fn whole<T>(text: &str, range: RangeInclusive<T>) -> Result<T, String>
where
    T: FromStr + PartialOrd + std::fmt::Display,
{
    let digits = without_exponent(text).unwrap_or_else(|| text.to_owned());
    let number = digits.parse().ok().filter(|it| range.contains(it));
    let (least, most) = range.into_inner();
    number.ok_or_else(|| format!("expected a whole number from {least} to {most}"))
}

/// `2.5e3` as `2500`. It moves digits, because a float would round a large seed.
fn without_exponent(text: &str) -> Option<String> {
    let (mantissa, exponent) = text.split_once(['e', 'E'])?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let fraction = fraction.trim_end_matches('0');
    let zeros = usize::from(exponent.parse::<u8>().ok()?).checked_sub(fraction.len())?;
    let has_digit = mantissa.contains(|c: char| c.is_ascii_digit());
    has_digit.then(|| format!("{whole}{fraction}{}", "0".repeat(zeros)))
}

fn theta(text: &str) -> Result<f64, String> {
    let number = text.parse().ok().filter(|&it| Settings::is_valid_theta(it));
    number.ok_or_else(|| format!("expected {}", Settings::VALID_THETA))
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = not_negative(text)?;
    let duration = Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
    // Only 0 means never, and not what rounds to it.
    Ok(duration.max(Duration::from_nanos((seconds > 0.0).into())))
}

fn not_negative(text: &str) -> Result<f64, &'static str> {
    let number: Option<f64> = text.parse().ok();
    let mut digits = text.chars().take_while(|c| !"eE".contains(*c));
    if number == Some(0.0) && digits.any(|c| matches!(c, '1'..='9')) {
        return Err("expected 0 or more, but this is too small to tell from 0");
    }
    let number = number.filter(|&it| it.is_finite() && it >= 0.0);
    number
        .map(f64::abs)
        .ok_or("expected a finite number, 0 or more")
}

fn positive(text: &str) -> Result<f64, &'static str> {
    let number = not_negative(text).ok().filter(|&it| it > 0.0);
    number.ok_or("expected a finite number above 0")
}
