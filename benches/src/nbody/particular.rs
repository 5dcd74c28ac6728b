//! particular's side. It is built for this very processor and we are not, so each of its samples
//! is a run of `probes/particular`, which describes the exchange.

use std::{
    io::Write,
    path::PathBuf,
    process::{Command, Stdio},
    sync::LazyLock,
    time::Duration,
};

use super::{bodies, settings};
use crate::{Answer, Plan, Row, harness::Caller, probes::Probe};

const NAME: &str = "particular";

static PROGRAM: LazyLock<PathBuf> =
    LazyLock::new(|| Probe::new("particular").build(&[], "-C target-cpu=native"));

pub(super) fn with_particular(row: Row, count: usize) -> Row {
    let forms = Caller::BOTH.into_iter().flat_map(|it| [(it, 8), (it, 4)]);
    let row = row.each(forms, |row, ((caller, place), lanes)| {
        row.side(NAME, format!("{lanes} lanes, {place}"), move |timer| {
            let mut numbers = Vec::new();
            timer.delegate(|plan| {
                numbers = run(count, plan, caller, lanes);
                Duration::from_secs_f64(numbers.remove(0))
            });
            Answer::Near(numbers)
        })
    });
    row.target(NAME, 1.3)
}

fn run(count: usize, Plan { warm_up, runs }: Plan, caller: Caller, lanes: usize) -> Vec<f64> {
    let inside = u8::from(matches!(caller, Caller::Inside));
    let (dt, softening) = (settings().dt, settings().softening);
    let mut input = format!("{inside} {lanes} {warm_up} {runs} {dt} {softening}\n");
    for body in bodies(count) {
        let [x, y, z] = body.position;
        input += &format!("{} {x} {y} {z}\n", body.mass);
    }

    let mut child = Command::new(&*PROGRAM)
        .env("RAYON_NUM_THREADS", scheduler::thread_count().to_string())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("the probe starts");
    let pipe = child.stdin.as_mut().expect("a pipe");
    pipe.write_all(input.as_bytes()).expect("the probe reads");
    let output = child.wait_with_output().expect("the probe ends");
    assert!(
        output.status.success(),
        "the probe ended with {}",
        output.status
    );
    let text = String::from_utf8_lossy(&output.stdout);
    let parse = |word: &str| word.parse().expect("the probe prints numbers");
    text.split_whitespace().map(parse).collect()
}
