//! `--trajectory` and `--every`.

use std::io;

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
