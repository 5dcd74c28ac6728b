//! Runs the program as a user would.

mod answers;
mod files;
mod flags;
mod outputs;
mod pictures;
#[cfg(unix)]
mod survival;
mod trajectory;
mod truth;

use std::{
    env, fs,
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use serde_json::Value;
use tempfile::TempDir;

const PATIENCE: Duration = Duration::from_secs(60);

/// The demo, under the emulator that `TEST_RUNNER` names, if any.
fn program() -> Command {
    #[cfg(unix)]
    heed_signals();
    let demo = env!("CARGO_BIN_EXE_nbody-demo");
    let Some(runner) = env::var_os("TEST_RUNNER") else {
        return Command::new(demo);
    };
    let mut command = Command::new(runner);
    command.arg(demo);
    command
}

/// The tests may have been started by `nohup`, or by `&` in a script. The demo would inherit that, and
/// ignore the signals that they send it.
#[cfg(unix)]
fn heed_signals() {
    use nix::sys::signal::{SigHandler, Signal, signal};
    for name in [Signal::SIGINT, Signal::SIGHUP, Signal::SIGTERM] {
        // SAFETY: the default action runs no code of ours.
        unsafe { signal(name, SigHandler::SigDfl) }.unwrap();
    }
}

/// An empty folder to run the program in.
struct Folder(TempDir);

#[derive(Debug)]
struct Outcome {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A folder that holds `text` as `in.csv`.
    fn with_input(text: &str) -> Self {
        let folder = Self::new();
        fs::write(folder.0.path().join("in.csv"), text).unwrap();
        folder
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn command(&self, flags: &str) -> Command {
        let mut command = program();
        command.arg("--headless").args(flags.split_whitespace());
        command.current_dir(&self.0).stdin(Stdio::null());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run(&self, flags: &str) -> Outcome {
        Outcome::of(self.command(flags).spawn().unwrap())
    }

    #[track_caller]
    fn summary(&self, flags: &str) -> Value {
        self.run(&format!("--json {flags}")).summary()
    }
}

impl Outcome {
    /// Waits for a program whose output fits its pipes, and kills one that hangs.
    fn of(mut child: Child) -> Self {
        let began = Instant::now();
        while child.try_wait().unwrap().is_none() {
            if began.elapsed() > PATIENCE {
                child.kill().unwrap();
            }
            thread::sleep(Duration::from_millis(2));
        }
        let output = child.wait_with_output().unwrap();
        Self {
            status: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    #[track_caller]
    fn assert(&self, status: i32, on_stderr: &[&str]) {
        assert_eq!(self.status, Some(status), "{self:?}");
        for words in on_stderr {
            assert!(self.stderr.contains(words), "no {words:?} in {self:?}");
        }
    }

    #[track_caller]
    fn summary(&self) -> Value {
        self.assert(0, &[]);
        serde_json::from_str(&self.stdout).unwrap()
    }
}
