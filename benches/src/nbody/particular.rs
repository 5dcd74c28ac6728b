//! particular's side. It is built for this very processor and we are not, so each of its samples
//! is a run of `probes/particular`, which describes the exchange.

use std::{
    io::Write,
    path::PathBuf,
    process::{Command, Stdio},
    sync::LazyLock,
    time::Duration,
};

use nbody_demo::{Body, Settings};

use super::{bodies, settings};
use crate::{Answer, Plan, Row, Timer, harness::Caller, probes::Probe};

pub(super) const NAME: &str = "particular";

static PROGRAM: LazyLock<PathBuf> =
    LazyLock::new(|| Probe::new("particular").build(&[], "-C target-cpu=native"));

/// How particular sums the forces.
#[derive(Clone, Copy)]
pub(super) enum Sum {
    AllPairs { lanes: usize },
    BarnesHut { theta: f64 },
}

/// Adds its sum over all pairs, at each of `widths`.
pub(super) fn with_particular(row: Row, count: usize, widths: &[usize]) -> Row {
    let forms = Caller::BOTH.map(|caller| widths.iter().map(move |&lanes| (caller, lanes)));
    let row = row.each(
        forms.into_iter().flatten(),
        |row, ((caller, place), lanes)| {
            row.side(NAME, format!("{lanes} lanes, {place}"), move |timer| {
                let sum = Sum::AllPairs { lanes };
                Answer::Near(velocities(&bodies(count), &settings(), sum, caller, timer))
            })
        },
    );
    row.target(NAME, 1.3)
}

/// Times steps from rest, and returns the parts of every body's velocity after them.
pub(super) fn velocities(
    bodies: &[Body],
    settings: &Settings,
    sum: Sum,
    caller: Caller,
    timer: &mut Timer,
) -> Vec<f64> {
    let mut numbers = Vec::new();
    timer.delegate(|plan| {
        numbers = run(bodies, settings, sum, caller, plan);
        Duration::from_secs_f64(numbers.remove(0))
    });
    numbers
}

fn run(bodies: &[Body], settings: &Settings, sum: Sum, caller: Caller, plan: Plan) -> Vec<f64> {
    let inside = u8::from(matches!(caller, Caller::Inside));
    let (lanes, theta) = match sum {
        Sum::AllPairs { lanes } => (lanes, 0.0),
        Sum::BarnesHut { theta } => (1, theta),
    };
    let (Plan { warm_up, runs }, Settings { dt, softening, .. }) = (plan, settings);
    let mut input = format!("{inside} {lanes} {theta} {warm_up} {runs} {dt} {softening}\n");
    for body in bodies {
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
