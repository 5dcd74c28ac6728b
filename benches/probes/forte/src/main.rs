//! Takes one sample of one workload on forte.
//!
//! The arguments are numbers: the threads, the warm-up runs, the timed runs, and an encoded
//! [`Job`]. Prints the nanoseconds of the timed runs, the answer, and for paced frames the
//! nanoseconds of CPU time.
#![allow(dead_code, reason = "the files shared with `benches` serve every side")]

#[path = "../../../src/harness/answer.rs"]
mod answer;
#[path = "../../../src/scheduling/frame.rs"]
mod frame;
#[path = "../../../src/scheduling/job.rs"]
mod job;
#[path = "../../../src/scheduling/paced.rs"]
mod paced;
mod sides;
#[path = "../../../src/harness/timer.rs"]
mod timer;
#[path = "../../../src/scheduling/work.rs"]
mod work;

use std::{env, error::Error};

use answer::Answer;
use job::Job;
use timer::{Plan, Timer};

fn main() -> Result<(), Box<dyn Error>> {
    let numbers = env::args().skip(1).map(|word| word.parse());
    let numbers: Vec<usize> = numbers.collect::<Result<_, _>>()?;
    let (&[threads, warm_up, runs], job) = numbers
        .split_first_chunk()
        .ok_or("the settings are missing")?;
    let job = Job::decode(job).ok_or("no such job")?;

    let mut timer = Timer::new(Plan {
        warm_up: warm_up as u64,
        runs: runs as u64,
    });
    let Answer::Exact(answer) = sides::run(job, threads, &mut timer) else {
        return Err("every job has an exact answer".into());
    };
    let cpu = timer
        .cpu
        .map(|it| format!(" {}", it.as_nanos()))
        .unwrap_or_default();
    println!("{} {answer}{cpu}", timer.elapsed().as_nanos());
    Ok(())
}
