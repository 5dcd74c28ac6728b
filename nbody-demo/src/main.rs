//! Brute-force n-body gravity on a work-stealing scheduler and an entity store.
#![deny(unsafe_code)]

mod cli;
mod console;
mod energy;
mod files;
mod picture;
mod run;
mod summary;
mod warnings;
#[cfg_attr(not(feature = "window"), path = "window/absent.rs")]
mod window;

use std::process::ExitCode;

use clap::Parser;
use nbody_demo::NotFinite;
use scheduler::{Pool, Recorder};

use crate::{
    cli::Flags,
    console::Failure,
    run::{Outputs, Run, Start, interrupt},
    summary::Summary,
};

/// The most events that `--trace` keeps, over all threads.
const TRACE_EVENTS: usize = 1 << 20;

fn main() -> ExitCode {
    let (message, status) = match start_pool_and_simulate(&Flags::parse()) {
        Ok(()) => return ExitCode::SUCCESS,
        Err(Failure::Run(message)) => (message, 1),
        Err(Failure::Flags(message)) => (message, 2),
    };
    console::tell(format_args!("error: {message}"));
    ExitCode::from(status)
}

fn start_pool_and_simulate(flags: &Flags) -> Result<(), Failure> {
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

fn simulate(flags: &Flags, outputs: &Outputs, pool: &Pool) -> Result<(), Failure> {
    let mut run = Run::new(Start::load(flags)?, flags)?;
    let settings = run.start().settings;
    interrupt::listen();
    warnings::before_run(run.start(), run.simulation().scales(), flags);
    let optional = flags.running.steps == Some(0);
    let energy_start = energy::measure(&run.bodies()?, &settings, optional);

    let recorder = || Recorder::start(TRACE_EVENTS);
    let recorder = flags.results.trace.is_some().then(recorder);
    let recorder = recorder.transpose().map_err(Failure::run)?;
    finish(&mut run, flags, pool).map_err(|error| run.explain(error))?;
    let bodies = run.bodies()?;
    let timeline = recorder.map(Recorder::finish);

    if let Some(dropped @ 1..) = timeline.as_ref().map(|it| it.dropped()) {
        console::note(format_args!(
            "the trace is full and lacks {dropped} events; run fewer --steps to see them all"
        ));
    }
    let written = outputs.write(&mut run, &bodies, timeline);

    let energy_end = match run.simulation().steps_done() {
        0 => energy_start,
        _ => energy::measure(&bodies, &settings, false),
    };
    let summary = Summary::of(&run, energy_start, energy_end);
    let reported = report(&summary, flags, outputs);
    written.and(reported)
}

/// Steps to the end: in a window, if one is wanted and can be had.
fn finish(run: &mut Run, flags: &Flags, pool: &Pool) -> Result<(), NotFinite> {
    if !flags.running.headless && !run.is_finished() {
        match window::show(run, pool) {
            Ok(stepped) => return stepped,
            Err(why) => console::note(format_args!("no window ({why}); running headless")),
        }
    }
    run.finish_headless()
}

fn report(summary: &Summary, flags: &Flags, outputs: &Outputs) -> Result<(), Failure> {
    if let Some(drift) = summary.drift() {
        warnings::after_run(drift);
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
