//! No run is lost: signals, checkpoints and a lack of memory.

use std::{
    fs,
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use super::{Folder, Outcome, PATIENCE};

const SCENE: &str = "--scene figure-eight";
/// The trajectory shows how far the run has come.
const ENDLESS: &str = "--steps 1e18 --json --output a.csv --trajectory t.csv --every 10";

/// A run that is killed if its test fails.
struct Running(Option<Child>);

impl Running {
    fn start(mut command: Command) -> Self {
        Self(Some(command.spawn().unwrap()))
    }

    fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.0.as_ref().unwrap().id());
        let status = Command::new("sh").args(["-c", &kill]).status().unwrap();
        assert!(status.success());
    }

    fn end_by(mut self, signal: &str) -> Outcome {
        self.signal(signal);
        Outcome::of(self.0.take().unwrap())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

impl Folder {
    fn size_of(&self, name: &str) -> u64 {
        fs::metadata(self.0.path().join(name)).map_or(0, |it| it.len())
    }

    /// Waits until a file has grown by `bytes`.
    fn await_growth(&self, name: &str, bytes: u64) {
        let (began, wanted) = (Instant::now(), self.size_of(name) + bytes);
        while self.size_of(name) < wanted {
            assert!(began.elapsed() < PATIENCE, "{name} does not grow");
            thread::sleep(Duration::from_millis(2));
        }
    }

    /// The program, in a shell that has run `setup`.
    fn command_after(&self, setup: &str, flags: &str) -> Command {
        let demo = self.command(flags);
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("{setup}; exec \"$@\""), "sh"]);
        shell.arg(demo.get_program()).args(demo.get_args());
        shell.current_dir(&self.0).stdin(Stdio::null());
        shell.stdout(Stdio::piped()).stderr(Stdio::piped());
        shell
    }

    /// Asserts that `a.csv` is what an undisturbed run of as many steps writes. Returns the steps.
    fn assert_state_is_exact(&self) -> u64 {
        let state = self.read("a.csv");
        let steps = state
            .lines()
            .find_map(|it| it.strip_prefix("# steps: "))
            .unwrap();
        self.summary(&format!("{SCENE} --steps {steps} --output b.csv"));
        let lines = state.lines().filter(|it| !it.starts_with("# trajectory-"));
        assert!(lines.eq(self.read("b.csv").lines()), "{state}");
        steps.parse().unwrap()
    }
}

/// An emulator has its own signal handlers, and needs its own memory.
fn is_emulated() -> bool {
    std::env::var_os("TEST_RUNNER").is_some()
}

#[test]
fn sigterm_and_sighup_write_the_outputs() {
    for signal in ["TERM", "HUP"] {
        let folder = Folder::new();
        let run = Running::start(folder.command(&format!("{SCENE} {ENDLESS}")));
        folder.await_growth("t.csv", 2000);
        let summary = run.end_by(signal).summary();
        assert_eq!(summary["interrupted"], true);
        let steps = folder.assert_state_is_exact();
        assert_eq!(summary["steps"], steps);
        let trajectory = folder.read("t.csv");
        assert!(
            trajectory
                .lines()
                .last()
                .unwrap()
                .starts_with(&format!("{steps},"))
        );
    }
}

#[test]
fn an_interrupted_gif_has_its_frames() {
    let folder = Folder::new();
    let run = Running::start(folder.command(&format!("{SCENE} {ENDLESS} --record a.gif")));
    folder.await_growth("t.csv", 500);
    let steps = run.end_by("TERM").summary()["steps"].as_u64().unwrap();
    let file = fs::File::open(folder.0.path().join("a.gif")).unwrap();
    let frames = gif::Decoder::new(file).unwrap().into_iter().count() as u64;
    assert!(steps >= 10 && frames > steps.min(31), "{frames} of {steps}");
}

#[test]
fn a_signal_that_was_inherited_as_ignored_stays_ignored() {
    if is_emulated() {
        return;
    }
    let folder = Folder::new();
    let run =
        Running::start(folder.command_after("trap '' HUP INT", &format!("{SCENE} {ENDLESS}")));
    folder.await_growth("t.csv", 2000);
    run.signal("HUP");
    run.signal("INT");
    folder.await_growth("t.csv", 500_000);
    assert_eq!(folder.size_of("a.csv"), 0);
    run.end_by("TERM").assert(0, &["; Ctrl-C quits"]);
    folder.assert_state_is_exact();
}

#[test]
fn a_signal_ends_a_program_that_still_waits_for_its_input() {
    let folder = Folder::new();
    let mut command = folder.command("--input - --image a.jpg");
    let stderr = fs::File::create(folder.0.path().join("stderr")).unwrap();
    command.stdin(Stdio::piped()).stderr(stderr);
    let run = Running::start(command);
    let began = Instant::now();
    // The warning about the picture's name shows that the signals have been taken over.
    while folder.size_of("stderr") == 0 && began.elapsed() < PATIENCE {
        thread::sleep(Duration::from_millis(2));
    }
    assert_eq!(run.end_by("TERM").status, None);
    assert!(began.elapsed() < PATIENCE, "only the watchdog ended it");
}

#[test]
fn a_killed_run_leaves_an_exact_checkpoint_and_a_trajectory_that_goes_on() {
    let folder = Folder::new();
    let run = Running::start(folder.command(&format!("{SCENE} {ENDLESS} --checkpoint 0.01")));
    folder.await_growth("a.csv", 1);
    assert_eq!(run.end_by("KILL").status, None);
    let steps = folder.assert_state_is_exact();
    assert!(steps > 0);

    folder.summary("--input a.csv --steps 25 --trajectory t.csv --every 10");
    folder.summary(&format!(
        "{SCENE} --steps {} --trajectory whole.csv --every 10",
        steps + 25
    ));
    assert!(folder.read("t.csv") == folder.read("whole.csv"));
}

#[test]
fn a_run_that_blows_up_keeps_its_last_checkpoint_unless_there_are_none() {
    let folder = Folder::with_input("m,x,y,vx,vy\n1e-30,0,0,0,0\n0,-1,0,1,0\n");
    let flags = "--input in.csv --dt 0.25 --output a.csv --checkpoint";
    folder
        .run(&format!("{flags} 0"))
        .assert(1, &["nothing was written;"]);
    assert_eq!(folder.size_of("a.csv"), 0);
    folder
        .run(&format!("{flags} 1e-12"))
        .assert(1, &["checkpoint of step 3"]);
    assert!(folder.read("a.csv").contains("# steps: 3\n"));
}

#[test]
fn a_checkpoint_between_two_samples_knows_its_trajectory() {
    let folder = Folder::with_input("m,x,y,vx,vy\n1e-30,0,0,0,0\n0,-1,0,1,0\n");
    let saves = "--trajectory t.csv --every 2";
    let flags = format!("--input in.csv --dt 0.25 --output a.csv --checkpoint 1e-12 {saves}");
    folder.run(&flags).assert(1, &["checkpoint of step 3"]);
    let before = folder.read("t.csv");
    folder.summary(&format!("--input a.csv --softening 1 --steps 1 {saves}"));
    let after = folder.read("t.csv");
    let added: Vec<&str> = after.strip_prefix(&before).unwrap().lines().collect();
    assert!(
        added.len() == 2 && added.iter().all(|it| it.starts_with("4,")),
        "{after}"
    );
}

#[cfg(target_os = "linux")]
#[test]
fn too_many_bodies_for_the_memory_are_an_error() {
    if is_emulated() {
        return;
    }
    let folder = Folder::with_input(&format!("m,x,y\n{}", "1,0,0\n".repeat(2_000_000)));
    for source in ["--bodies 1e7", "--input in.csv"] {
        let flags = format!("{source} --threads 1 --steps 0");
        let mut command = folder.command_after("ulimit -v 150000", &flags);
        Outcome::of(command.spawn().unwrap()).assert(1, &["not enough memory", "fewer bodies"]);
    }
}
