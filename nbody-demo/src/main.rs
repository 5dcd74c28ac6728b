//! N-body gravity on a work-stealing scheduler and an entity store.
#![deny(unsafe_code)]

mod cli;
mod console;
mod energy;
mod files;
mod headless;
mod interrupt;
mod output;
mod picture;
mod run;
mod summary;
mod warnings;
#[cfg_attr(not(feature = "window"), path = "window/absent.rs")]
mod window;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};
use nbody_demo::{Body, NotFinite};
use scheduler::{Pool, Recorder};

use crate::{
    cli::Flags,
    console::Failure,
    run::{Outputs, Run, Start},
    summary::Summary,
};

/// The most events that `--trace` keeps, over all threads.
const TRACE_EVENTS: usize = 1 << 20;

fn main() -> ExitCode {
    let matches = Flags::command().after_help(window::KEYS).get_matches();
    let flags = Flags::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    interrupt::install();
    start_pool_and_simulate(&flags).unwrap_or_else(Failure::report)
}

fn start_pool_and_simulate(flags: &Flags) -> Result<ExitCode, Failure> {
    let outputs = Outputs::check(flags)?;
    let pool = flags
        .running
        .threads
        .map_or_else(|| Pool::builder().build(), Pool::new);
    let pool = pool.map_err(|error| {
        Failure::run(format_args!(
            "cannot start the threads: {error}; try fewer with --threads"
        ))
    })?;
    pool.install(|| simulate(flags, &outputs, &pool))
}

/// Steps to the end, in a window if one is wanted and can be had, and concludes the run.
fn simulate(flags: &Flags, outputs: &Outputs, pool: &Pool) -> Result<ExitCode, Failure> {
    let start = Start::load(flags)?;
    let mut run = Run::new(start, flags, outputs)?;
    interrupt::listen();
    warnings::before_run(run.start(), run.simulation().scales(), flags);

    let recorder = || Recorder::start(TRACE_EVENTS);
    let recorder = flags.results.trace.is_some().then(recorder);
    let mut recorder = recorder.transpose().map_err(Failure::run)?;
    let mut conclude = |run: &mut Run, stepped: Result<(), NotFinite>| {
        let bodies = stepped.and_then(|()| run.bodies());
        (bodies.map_err(|error| run.explain(error)))
            .and_then(|bodies| write_and_report(run, &bodies, recorder.take(), flags, outputs))
            .map_or_else(Failure::report, |()| ExitCode::SUCCESS)
    };
    if !flags.running.headless && !run.is_finished() {
        match window::show(&mut run, pool, &mut conclude) {
            Ok(status) => return Ok(status),
            Err(why) => console::note(format_args!("no window ({why}); running headless")),
        }
    }
    let stepped = headless::finish(&mut run);
    Ok(conclude(&mut run, stepped))
}

fn write_and_report(
    run: &mut Run,
    bodies: &[Body],
    recorder: Option<Recorder>,
    flags: &Flags,
    outputs: &Outputs,
) -> Result<(), Failure> {
    let timeline = recorder.map(Recorder::finish);
    if let Some(dropped @ 1..) = timeline.as_ref().map(|it| it.dropped()) {
        console::note(format_args!(
            "the trace is full and lacks {dropped} events; run fewer --steps to see them all"
        ));
    }
    let written = run.write_outputs(bodies, timeline);

    let energy_end = match run.simulation().steps_done() {
        0 => run.energy_start(),
        _ => energy::measure(
            bodies,
            &run.start().settings,
            false,
            interrupt::is_requested,
        ),
    };
    let reported = report(&Summary::of(run, energy_end), flags, outputs);
    written.and(reported)
}

fn report(summary: &Summary, flags: &Flags, outputs: &Outputs) -> Result<(), Failure> {
    if let Some(drift) = summary.drift() {
        warnings::of_drift(drift);
    }
    let printed = if flags.results.json {
        console::print(summary.to_json())
    } else if outputs.takes_stdout() {
        console::tell(summary);
        Ok(())
    } else {
        console::print(summary)
    };
    printed.map_err(|error| Failure::run(format_args!("cannot print the summary: {error}")))
}
