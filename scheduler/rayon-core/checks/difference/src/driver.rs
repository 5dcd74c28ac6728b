//! Runs each admitted program on both builds, a process for each run, and compares them.

use std::ops::Range;
use std::process::{Command, ExitCode};
use std::{env, thread};

use crate::generator::generate;
use crate::model::{Verdict, judge};
use crate::program::OpId;
use crate::random::mix;

const THREAD_COUNTS: [usize; 4] = [1, 2, 4, 8];
/// How often a program runs on each build, with other delays each time.
const ROUNDS: u64 = 3;
/// A hang takes long to be sure of, so each thread count stops after this many failures, unless
/// `DIFFERENCE_FAILURES` is set.
const MAX_FAILURES: usize = 3;

pub fn compare(rayon: &str, ours: &str, seeds: Range<u64>) -> ExitCode {
    let tallies = thread::scope(|scope| {
        let start = |threads| {
            let seeds = seeds.clone();
            scope.spawn(move || compare_at(threads, rayon, ours, seeds))
        };
        THREAD_COUNTS.map(start).map(|it| it.join().unwrap())
    });
    println!("threads  generated  can hang  too large  admitted  blocking  mixed  ordered  failed");
    for (threads, tally) in THREAD_COUNTS.iter().zip(&tallies) {
        let Tally {
            can_hang,
            too_large,
            admitted,
            blocking,
            mixed,
            ordered,
            failed,
        } = tally;
        let generated = can_hang + too_large + admitted;
        println!(
            "{threads:7}{generated:11}{can_hang:10}{too_large:11}{admitted:10}{blocking:10}{mixed:7}{ordered:9}{failed:8}"
        );
    }
    if tallies.iter().any(|it| it.failed > 0) {
        return ExitCode::FAILURE;
    }
    // A change to the generator or the model must not leave a test that checks next to nothing.
    let count = seeds.count();
    if count >= 500 && tallies.iter().any(|it| it.blocking < count / 20) {
        eprintln!("fewer than one program in 20 was admitted and blocked");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

/// Counts of programs. The last four are among the admitted.
#[derive(Default)]
struct Tally {
    can_hang: usize,
    too_large: usize,
    admitted: usize,
    /// On the real rayon-core, a thread had to wait for a channel, lock or barrier.
    blocking: usize,
    /// They call the scheduler too.
    mixed: usize,
    /// The exact order of their tasks was compared.
    ordered: usize,
    failed: usize,
}

fn compare_at(threads: usize, rayon: &str, ours: &str, seeds: Range<u64>) -> Tally {
    let max_failures =
        env::var("DIFFERENCE_FAILURES").map_or(MAX_FAILURES, |it| it.parse().expect("a count"));
    let mut tally = Tally::default();
    for seed in seeds {
        let program = generate(seed, threads);
        match judge(&program) {
            Verdict::CanHang => tally.can_hang += 1,
            Verdict::TooLarge => tally.too_large += 1,
            Verdict::AlwaysEnds(order) => {
                tally.admitted += 1;
                tally.mixed += usize::from(program.calls_scheduler());
                tally.ordered += usize::from(order.is_some());
                let mut case = Case {
                    seed,
                    threads,
                    order,
                    result: None,
                    blocked: false,
                };
                let outcome = case.check(rayon, "the real rayon-core, so the model is wrong");
                tally.blocking += usize::from(case.blocked);
                if let Err(failure) = outcome.and_then(|()| case.check(ours, "our rayon-core")) {
                    println!(
                        "FAILED: seed {seed}, {threads} threads, on {failure}\n{program}Rerun: .ci/difference {seed} 1\n"
                    );
                    tally.failed += 1;
                }
            }
        }
        if tally.failed == max_failures {
            break;
        }
    }
    tally
}

/// An admitted program, and what its runs must agree on.
struct Case {
    seed: u64,
    threads: usize,
    /// From the model, if the order is determined.
    order: Option<Vec<OpId>>,
    /// From the first run.
    result: Option<String>,
    blocked: bool,
}

impl Case {
    fn check(&mut self, build: &str, name: &str) -> Result<(), String> {
        (0..ROUNDS).try_for_each(|round| {
            let threads = self.threads.to_string();
            // Counts up, so that odd and even seeds both occur.
            let jitter_seed = (mix(self.seed, 0) >> 48) + round;
            let mut command = Command::new(build);
            command
                .env("RAYON_NUM_THREADS", &threads)
                .env("SCHEDULER_THREADS", &threads);
            command.args([
                "run",
                &self.seed.to_string(),
                &threads,
                &jitter_seed.to_string(),
            ]);
            self.check_run(&mut command)
                .map_err(|problem| format!("{name}: {problem}\nThis run: {command:?}"))
        })
    }

    fn check_run(&mut self, command: &mut Command) -> Result<(), String> {
        let output = command.output().expect("the build can be started");
        let printed = String::from_utf8_lossy(&output.stdout);
        let (true, &[result, order, blocked]) = (
            output.status.success(),
            &Vec::from_iter(printed.lines())[..],
        ) else {
            return Err(format!(
                "{} ({})",
                String::from_utf8_lossy(&output.stderr).trim(),
                output.status
            ));
        };
        self.blocked |= blocked == "true";
        let expected = self.result.get_or_insert_with(|| result.to_owned());
        if result != expected {
            return Err(format!(
                "the result differs\n  expected {expected}\n  found    {result}"
            ));
        }
        match self.order.as_ref().map(|it| format!("{it:?}")) {
            Some(expected) if expected != order => Err(format!(
                "the order differs\n  expected {expected}\n  found    {order}"
            )),
            _ => Ok(()),
        }
    }
}
