//! Takes one sample of a program that uses rayon. It is built twice, with and without our patch.
//!
//! The arguments are the threads, the warm-up runs, the timed runs, the workload, who calls it
//! (`outside` the pool, `inside` it, `in-call` of the scheduler's, or `serial` code), and its size. Prints the nanoseconds of the
//! timed runs, and the answer.
#![allow(dead_code, reason = "the files shared with `benches` serve every side")]

#[path = "../../../src/harness/answer.rs"]
mod answer;
#[path = "../../../src/harness/timer.rs"]
mod timer;
mod workloads;

use std::{env, error::Error, fs};

use answer::Answer;
use timer::{Plan, Timer};

const IS_PATCHED: bool = matches!(env!("CARGO_PKG_NAME").as_bytes(), b"on-ours-probe");

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [threads, warm_up, runs, workload, caller, size] = &arguments[..] else {
        return Err("there are to be six arguments".into());
    };
    let (threads, size) = (threads.parse()?, size.parse()?);
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build_global()?;
    if !IS_PATCHED {
        scheduler::Pool::builder().threads(threads).build_global()?;
    }
    let mut timer = Timer::new(Plan {
        warm_up: warm_up.parse()?,
        runs: runs.parse()?,
    });
    let mut run = || workloads::run(workload, caller == "serial", size, &mut timer);
    let answer = match caller.as_str() {
        "inside" => rayon::scope(|_| run()),
        "in-call" => scheduler::scope(|_| run()),
        _ => run(),
    };
    let Some(Answer::Exact(answer)) = answer else {
        return Err("no such workload".into());
    };
    if IS_PATCHED {
        assert_one_set_of_workers(threads);
    }
    println!("{} {answer}", timer.elapsed().as_nanos());
    Ok(())
}

/// After rayon's work and the scheduler's, there are no more threads than rayon alone would have had.
fn assert_one_set_of_workers(threads: usize) {
    scheduler::parallel_for(|_| {}, 0..1000);
    assert_eq!(scheduler::thread_count(), threads);
    if let Ok(all) = fs::read_dir("/proc/self/task") {
        assert!(all.count() <= 1 + threads, "there are two sets of workers");
    }
}
