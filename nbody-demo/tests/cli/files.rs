//! Body files and state files, through the program.

use std::{
    fs,
    path::Path,
    process::{Command, Output},
};

const FORMAT_1: &str = include_str!("state-format-1.csv");

/// The program, set to read `input` in `folder` and to take no step.
fn demo(folder: &Path, input: &str) -> Command {
    fs::write(folder.join("input"), input).unwrap();
    let mut command = crate::program();
    let flags = "--headless --steps 0 --precision f64 --input input";
    command.current_dir(folder).args(flags.split(' '));
    command
}

/// The fixture as the program writes it again, in the current format.
fn format_1_in_f64() -> String {
    let text = FORMAT_1
        .replace("\r\n", "\n")
        .replace("format 1", "format 2");
    text.replace("f32", "f64\n# method: direct\n# theta: 0.75")
}

fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

#[test]
fn a_format_1_file_is_resumed_and_saved_in_place() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = demo(folder.path(), FORMAT_1);
    let output = command.args(["--output", "input"]).output().unwrap();
    assert!(output.status.success(), "{}", stderr(&output));
    let saved = fs::read_to_string(folder.path().join("input")).unwrap();
    assert_eq!(saved, format_1_in_f64());
}

#[test]
fn a_bad_row_fails_the_run_and_leaves_the_output_alone() {
    let folder = tempfile::tempdir().unwrap();
    let old = folder.path().join("old");
    fs::write(&old, "old").unwrap();
    let mut command = demo(folder.path(), "m,x,y\n1,2,3\n1,two,3\n");
    let output = command.args(["--output", "old"]).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(stderr(&output).contains("line 3: x \"two\""));
    assert_eq!(fs::read(old).unwrap(), b"old");
}

#[test]
fn the_assumed_layout_goes_to_standard_error() {
    let folder = tempfile::tempdir().unwrap();
    let output = demo(folder.path(), "1 0 0 0 0 0 0").output().unwrap();
    assert!(output.status.success());
    assert!(stderr(&output).contains("m x y z vx vy vz"));
}

#[test]
fn a_pair_has_one_energy_in_blocks_and_below_a_count() {
    for input in [
        "2\n3\n0.0\n2\n2\n-1 0 0\n1 0 0\n0 -0.5 0\n0 0.5 0\n",
        "2 0.01\n2 -1 0 0 0 -0.5 0\n2 1 0 0 0 0.5 0\n",
    ] {
        let summary = crate::Folder::with_input(input).summary("--input in.csv --steps 0");
        assert_eq!(summary["energy_start"], -1.5, "{input}");
    }
}

#[test]
fn a_question_about_the_columns_is_settled_by_its_own_advice() {
    let folder = crate::Folder::with_input("0.25 0.5 0.5 2\n0.75 0.5 0.5 2\n");
    let flags = "--input in.csv --steps 0";
    folder.run(flags).assert(1, &["--columns x,y,z,m"]);
    let summary = folder.summary(&format!("{flags} --columns x,y,z,m"));
    assert_eq!(summary["energy_start"], -8.0);
}

#[cfg(unix)]
#[test]
fn dev_stdout_adds_to_the_file_that_the_shell_opened() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("log");
    fs::write(&log, "earlier\n").unwrap();
    let appending = fs::File::options().append(true).open(&log).unwrap();
    let mut command = demo(folder.path(), FORMAT_1);
    command.args(["--output", "/dev/stdout"]).stdout(appending);
    assert!(command.output().unwrap().status.success());
    let expected = format!("earlier\n{}", format_1_in_f64());
    assert_eq!(fs::read_to_string(log).unwrap(), expected);
}
