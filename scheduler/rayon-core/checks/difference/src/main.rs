//! Checks that a program which always ends on the real rayon-core also ends on ours, with the same
//! result. This source is built twice, once on each. `.ci/difference` builds and runs it.
//!
//! The [`generator`] makes a [`program`] from a seed. The [`model`] tries all its schedules, and admits
//! it only if none hangs. The [`driver`] then has the [`interpreter`] of each build run it, and
//! compares what the [`observer`] saw.

mod driver;
mod generator;
mod interpreter;
mod model;
mod observer;
mod program;
mod random;

use std::process::ExitCode;

const USAGE: &str = "usage: compare BUILD_ON_RAYON BUILD_ON_OURS FIRST_SEED COUNT
       run SEED THREADS JITTER_SEED   (with RAYON_NUM_THREADS and SCHEDULER_THREADS set to THREADS)";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let number = |text: &str| text.parse::<u64>().expect(USAGE);
    match arguments[..] {
        ["compare", rayon, ours, first, count] => {
            driver::compare(rayon, ours, number(first)..number(first) + number(count))
        }
        ["run", seed, threads, jitter] => {
            let program = generator::generate(number(seed), number(threads) as usize);
            interpreter::run(program, number(jitter))
        }
        _ => {
            eprintln!("{USAGE}");
            ExitCode::FAILURE
        }
    }
}
