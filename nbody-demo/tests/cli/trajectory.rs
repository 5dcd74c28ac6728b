//! `--trajectory` and `--every`.

use std::{fs, io};

use super::{Folder, Outcome};

/// The cells of a CSV file's rows, without its comments and its header.
fn rows(text: &str) -> Vec<Vec<&str>> {
    let lines = text.lines().filter(|it| !it.starts_with('#')).skip(1);
    lines.map(|it| it.split(',').collect()).collect()
}

fn steps(text: &str) -> Vec<u64> {
    let mut steps: Vec<u64> = rows(text).iter().map(|it| it[0].parse().unwrap()).collect();
    steps.dedup();
    steps
}

#[test]
fn samples_are_the_states_of_their_steps_and_change_no_result() {
    let folder = Folder::new();
    let start = "--scene solar --dt 0.015625";
    folder.summary(&format!(
        "{start} --steps 7 --every 3 --trajectory t.csv --output a.csv"
    ));
    let text = folder.read("t.csv");
    assert!(text.starts_with("step,time,body,x,y,z,vx,vy,vz\n0,0.0,Sun,"));
    assert_eq!(rows(&text).len(), 4 * 9);
    for (sample, step) in rows(&text).chunks(9).zip([0, 3, 6, 7]) {
        folder.summary(&format!("{start} --steps {step} --output b.csv"));
        for (row, state) in sample.iter().zip(rows(&folder.read("b.csv"))) {
            assert_eq!(
                row[..2],
                [step.to_string(), format!("{:?}", f64::from(step) / 64.0)]
            );
            assert_eq!((row[2], &row[3..]), (state[7], &state[1..7]));
        }
    }
    assert_eq!(rows(&text)[3][2], "Earth");
    assert_eq!(folder.read("a.csv"), folder.read("b.csv"));
}

#[test]
fn there_are_about_1000_samples_and_none_twice() {
    let folder = Folder::new();
    for (steps, samples) in [(0, 1), (10, 11), (5000, 1001)] {
        folder.summary(&format!("--bodies 1 --steps {steps} --trajectory t.csv"));
        assert_eq!(rows(&folder.read("t.csv")).len(), samples);
    }
}

#[test]
fn a_resumed_run_counts_on() {
    let folder = Folder::new();
    folder.summary("--bodies 2 --steps 4 --output a.csv");
    let outcome = folder.run("--input a.csv --steps 7 --every 5 --trajectory -");
    outcome.assert(0, &["energy"]);
    assert_eq!(steps(&outcome.stdout), [4, 5, 10, 11]);
}

#[test]
fn a_resumed_run_adds_to_its_trajectory_wherever_that_was_cut_off() {
    let folder = Folder::with_input("name,m,x,y\n\"=A,\nB\",1,0,0\nIo,1,1,0\n");
    let (start, saves) = ("--input in.csv --dt 0.01", "--every 3 --trajectory t.csv");
    folder.summary(&format!("{start} --steps 12 {saves}"));
    let whole = folder.read("t.csv");
    folder.summary(&format!("{start} --steps 6 --output a.csv {saves}"));
    let saved = folder.read("t.csv").len();
    // A kill leaves any part of what was written after the state was saved.
    for end in (saved..whole.len())
        .step_by(23)
        .chain([saved + 1, whole.len()])
    {
        fs::write(folder.0.path().join("t.csv"), &whole[..end]).unwrap();
        folder.summary(&format!("--input a.csv --steps 6 {saves}"));
        assert_eq!(folder.read("t.csv"), whole, "{end}");
    }

    // Or any part of the first sample in a new file.
    let resume = |old: &str| {
        fs::write(folder.0.path().join("t.csv"), old).unwrap();
        folder.summary(&format!("--input a.csv --steps 4 {saves} --precision f32"));
        folder.read("t.csv")
    };
    let new = resume("");
    for end in [10, 50, new.find("\n9,").unwrap() - 2, new.len()] {
        assert_eq!(resume(&new[..end]), new, "{end}");
    }
}

#[test]
fn the_same_until_keeps_the_spacing_of_the_samples() {
    let folder = Folder::new();
    let saves = "--output a.csv --trajectory t.csv";
    folder.summary(&format!("--bodies 1 --until 2.5 --every 3 {saves}"));
    folder.summary(&format!("--input a.csv --until 3 {saves}"));
    let mut expected: Vec<u64> = (0..=3000).step_by(3).chain([2500]).collect();
    expected.sort_unstable();
    assert_eq!(steps(&folder.read("t.csv")), expected);
}

#[test]
fn the_file_of_another_run_is_refused_and_left_alone() {
    let folder = Folder::new();
    folder.summary("--bodies 3 --steps 4 --output a.csv");
    let state = folder.read("a.csv");
    let mut others = vec!["my notes\n".to_owned(), state.clone()];
    for other in [
        "--seed 2",
        "--g 2",
        "--dt 0.002",
        "--bodies 2",
        "--bodies 4",
        "--steps 9 --every 5",
    ] {
        others.push(
            folder
                .run(&format!("--bodies 3 --steps 4 --trajectory - {other}"))
                .stdout,
        );
    }
    for other in others {
        fs::write(folder.0.path().join("t.csv"), &other).unwrap();
        let outcome = folder.run("--input a.csv --output a.csv --trajectory t.csv");
        outcome.assert(1, &["t.csv", "not the trajectory of the run"]);
        assert_eq!(
            [folder.read("t.csv"), folder.read("a.csv")],
            [other, state.clone()]
        );
    }
}

#[test]
fn a_name_is_text_to_a_spreadsheet() {
    let folder = Folder::with_input("name,m,x,y\n=1+1,1,0,0\n@A1,1,1,0\n007,1,2,0\nIo,1,3,0\n");
    let text = folder.run("--input in.csv --steps 0 --trajectory -").stdout;
    let names: Vec<&str> = rows(&text).iter().map(|it| it[2]).collect();
    assert_eq!(names, ["'=1+1", "'@A1", "'007", "Io"]);
}

#[test]
fn a_body_goes_by_its_name_or_else_its_row() {
    let folder = Folder::with_input("name,m,x,y\n\"Io, \"\"I\"\"\",1,0,0\nRhea,1,1,0\n");
    let named = folder.run("--input in.csv --steps 0 --trajectory -").stdout;
    assert!(named.contains("\n0,0.0,\"Io, \"\"I\"\"\",0.0,"), "{named}");

    // More rows than are formatted between two writes.
    folder.summary("--bodies 66000 --g 0 --steps 0 --trajectory t.csv");
    let text = folder.read("t.csv");
    let numbers = rows(&text)
        .into_iter()
        .map(|it| it[2].parse::<u32>().unwrap());
    assert!(numbers.eq(0..66_000));
}

#[test]
fn a_trajectory_that_cannot_be_written_ends_the_run_and_spares_the_state() {
    let (reader, writer) = io::pipe().unwrap();
    drop(reader);
    let folder = Folder::new();
    let mut command = folder.command("--bodies 2 --steps 1e18 --trajectory - --output a.csv");
    Outcome::of(command.stdout(writer).spawn().unwrap()).assert(1, &["cannot write -"]);
    assert_eq!(folder.summary("--input a.csv --steps 0")["bodies"], 2);
}
