//! Builds the small programs in `probes/`, which need compiler flags or clean builds of their own.

use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use crate::{Answer, Plan, Timer};

/// A folder of `probes/`, whose package is `<name>-probe`, and the target directory that it is built in.
#[derive(Debug)]
pub struct Probe {
    name: &'static str,
    folder: PathBuf,
    /// Beside the running program, and shared with no other build.
    pub target_dir: PathBuf,
}

impl Probe {
    /// # Panics
    ///
    /// If the running program cannot be found.
    #[must_use]
    pub fn new(name: &'static str) -> Self {
        let program = env::current_exe().expect("the path of this program");
        let target_dir = program.with_file_name("probes").join(name);
        let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("probes")
            .join(name);
        Self {
            name,
            folder,
            target_dir,
        }
    }

    /// The package `<name>-probe` in a folder of that name within this one.
    #[must_use]
    pub fn variant(self, name: &'static str) -> Self {
        let folder = self.folder.join(name);
        Self {
            name,
            folder,
            ..self
        }
    }

    /// Makes a stripped release build, and returns the program's path.
    ///
    /// # Panics
    ///
    /// If the build fails.
    #[must_use]
    pub fn build(&self, cargo_flags: &[&str], rustflags: &str) -> PathBuf {
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .current_dir(&self.folder)
            .args(["build", "--quiet", "--release", "--locked"])
            .args(cargo_flags)
            .arg("--target-dir")
            .arg(&self.target_dir)
            .env("RUSTFLAGS", rustflags)
            .env("RUSTC_WRAPPER", "")
            .env_remove("CARGO_ENCODED_RUSTFLAGS");
        output_of(&mut cargo);
        let program = format!("{}-probe{}", self.name, env::consts::EXE_SUFFIX);
        self.target_dir.join("release").join(program)
    }
}

/// Leaves a sample to `program`. Its arguments are the threads, the warm-up runs, the timed runs and
/// `job`. It prints the nanoseconds of the timed runs, its answer, and the nanoseconds of CPU time if it
/// measured them.
///
/// # Panics
///
/// If it fails.
pub fn sample(program: &Path, job: &[String], timer: &mut Timer) -> Answer {
    let (mut answer, mut cpu) = (0, None);
    timer.delegate(|Plan { warm_up, runs }| {
        let settings = [scheduler::thread_count() as u64, warm_up, runs].map(|it| it.to_string());
        let output = output_of(Command::new(program).args(settings).args(job));
        let words = output.split_whitespace();
        let numbers: Vec<u64> = words.map_while(|word| word.parse().ok()).collect();
        let (&[nanoseconds, hash], rest) = numbers
            .split_first_chunk()
            .expect("the probe prints at least two numbers");
        (answer, cpu) = (hash, rest.first().copied().map(Duration::from_nanos));
        Duration::from_nanos(nanoseconds)
    });
    timer.cpu = cpu;
    Answer::Exact(answer)
}

/// What `command` prints.
///
/// # Panics
///
/// If it cannot be started, or fails.
pub fn output_of(command: &mut Command) -> String {
    let output = command.output();
    let output = output.unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?} failed:\n{complaint}");
    String::from_utf8_lossy(&output.stdout).into_owned()
}
