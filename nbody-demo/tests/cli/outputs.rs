use std::{fs::File, io};

use serde_json::Value;

use super::{Folder, Outcome};

#[test]
fn resuming_gives_the_same_file_as_one_long_run() {
    let folder = Folder::new();
    for settings in [
        "--scene disc",
        "--scene plummer --precision f64 --dt 0.003 --g 0.7",
        "--integrator euler --softening 0.2",
        "--integrator yoshida --precision f64",
    ] {
        let start = format!("{settings} --bodies 23");
        folder.summary(&format!("{start} --steps 11 --output whole.csv"));
        folder.summary(&format!("{start} --steps 4 --output part.csv --threads 1"));
        folder.summary("--input part.csv --steps 7 --output part.csv --grain 3");
        assert_eq!(folder.read("part.csv"), folder.read("whole.csv"));
    }
}

#[test]
fn a_tree_run_resumes_exactly_with_its_method_and_theta() {
    let folder = Folder::new();
    let start = "--scene plummer --bodies 1500 --method tree --theta 0.9 --integrator yoshida";
    folder.summary(&format!("{start} --steps 2 --output whole.csv"));
    folder.summary(&format!("{start} --steps 1 --output part.csv --threads 1"));
    let summary = folder.summary("--input part.csv --steps 1 --output part.csv --threads 3");
    assert_eq!(summary["method"], "tree");
    assert!(folder.read("part.csv").contains("# theta: 0.9\n"));
    assert!(folder.read("part.csv") == folder.read("whole.csv"));
}

#[test]
fn until_stops_at_the_first_step_at_or_after_a_time_since_the_first_start() {
    let folder = Folder::new();
    for (until, steps) in [(0.0, 0), (1e-9, 1), (0.91, 4), (2.1, 7), (0.9, 3)] {
        let flags = format!("--bodies 2 --dt 0.3 --until {until} --output a.csv");
        let summary = folder.summary(&flags);
        assert_eq!(summary["steps"], steps, "{until}");
        assert!((summary["time"].as_f64().unwrap() - 0.3 * f64::from(steps)).abs() < 1e-15);
    }
    let resumed = folder.run("--input a.csv --dt 0.5 --until 2");
    assert!(resumed.stdout.contains("steps    3 of 0.5"), "{resumed:?}");
    assert!(resumed.stdout.contains("time     2.4\n"), "{resumed:?}");
    let past = folder.run("--input a.csv --until 0.1 --json");
    past.assert(0, &["at time 0.9 already"]);
    assert_eq!(past.summary()["steps"], 0);
}

#[test]
fn flags_override_the_saved_settings() {
    let folder = Folder::new();
    folder.summary("--bodies 3 --dt 0.5 --softening 2 --steps 2 --output a.csv");
    let summary = folder.summary("--input a.csv --dt 0.25 --steps 1 --output b.csv");
    assert_eq!(summary["dt"], 0.25);
    assert_eq!(summary["softening"], 2.0);
    assert!(folder.read("b.csv").contains("# steps: 3\n# time: 1.25\n"));
}

#[test]
fn the_state_can_go_through_standard_output_and_input() {
    let folder = Folder::new();
    let first = folder.run("--scene solar --steps 2 --output -");
    first.assert(0, &["energy"]);
    let folder = Folder::with_input(&first.stdout);
    let mut second = folder.command("--input - --steps 0 --output -");
    second.stdin(File::open(folder.0.path().join("in.csv")).unwrap());
    assert_eq!(Outcome::of(second.spawn().unwrap()).stdout, first.stdout);
}

#[test]
fn a_path_that_cannot_be_written_is_reported_before_an_endless_run() {
    for flag in ["--output", "--image", "--record", "--trace", "--trajectory"] {
        let flags = format!("--bodies 3 --steps {} {flag} absent/file", u64::MAX);
        Folder::new().run(&flags).assert(1, &["absent/file"]);
    }
}

#[test]
fn a_closed_pipe_is_no_panic() {
    for flags in ["", "--json", "--output -", "--help"] {
        let (reader, writer) = io::pipe().unwrap();
        drop(reader);
        let folder = Folder::new();
        let flags = format!("--scene solar --bodies 5 --steps 1 --trace t.json {flags}");
        let mut command = folder.command(&flags);
        command.stdout(writer.try_clone().unwrap()).stderr(writer);
        let status = Outcome::of(command.spawn().unwrap()).status;
        // A state that did not arrive is a failure; a summary that nobody reads is none.
        assert_eq!(status, Some(flags.contains("--output").into()), "{flags}");
    }
}

#[test]
fn the_trace_names_the_passes_of_every_step() {
    let folder = Folder::new();
    folder.summary("--bodies 50 --steps 3 --threads 1 --trace trace.json");
    let trace: Value = serde_json::from_str(&folder.read("trace.json")).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    for pass in ["Integrate", "Commit", "Project"] {
        let count = events.iter().filter(|it| it["name"] == pass).count();
        assert!(count >= 3, "{count} of {pass}");
    }
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_the_step_and_writes_the_outputs() {
    use std::{
        io::{BufRead, BufReader},
        process::Command,
    };

    // The hint about these masses shows that the program is listening.
    let folder = Folder::with_input("m,x,y,vx,vy\n1e18,0,0,0,0\n1,1e6,0,0,1e6\n");
    let flags = format!("--input in.csv --steps {} --json --output a.csv", u64::MAX);
    let mut child = folder.command(&flags).spawn().unwrap();
    let mut stderr = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(stderr.any(|line| line.unwrap().contains("GM already")));
    let kill = format!("kill -INT {}", child.id());
    assert!(
        Command::new("sh")
            .args(["-c", &kill])
            .status()
            .unwrap()
            .success()
    );

    let summary = Outcome::of(child).summary();
    assert_eq!(summary["interrupted"], true);
    let steps = &summary["steps"];
    folder.summary(&format!("--input in.csv --steps {steps} --output b.csv"));
    assert_eq!(folder.read("a.csv"), folder.read("b.csv"));
}
