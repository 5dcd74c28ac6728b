//! The live window.
//!
//! The main thread handles input and draws. A second thread, the stepper, owns the run. Neither
//! waits for the other, so the window answers at once however long a step takes.

mod app;
mod drift;
mod input;
mod save;
mod stepper;
#[cfg(all(unix, not(target_vendor = "apple")))]
mod strips;
mod surface;
mod title;

use std::{panic, process::ExitCode, sync::mpsc, thread};

use nbody_demo::NotFinite;
use scheduler::Pool;

use self::{app::App, stepper::Link};
use crate::{interrupt, run::Run};

pub(crate) use input::KEYS;

/// What other threads tell the main one.
#[derive(Clone, Copy, Debug)]
enum Message {
    /// The stepper has done what it was asked, and there is something new to draw.
    Stepped,
    /// The run is over.
    End,
}

/// Shows the run until it is finished or the user ends it. Call it on the main thread, inside
/// `pool`.
///
/// The stepper then calls `conclude`, and the event loop waits for that before it ends. It cannot be
/// left to the caller: on macOS, Cmd-Q ends the process without returning from the event loop.
///
/// The error says in one line why no window can be opened. The run is untouched then.
pub(crate) fn show(
    run: &mut Run,
    pool: &Pool,
    conclude: impl FnOnce(&mut Run, Result<(), NotFinite>) -> ExitCode + Send,
) -> Result<ExitCode, String> {
    let event_loop = surface::connect()?;
    let proxy = event_loop.create_proxy();
    // Sending fails only when the window has closed already.
    let send = move |message| proxy.send_event(message).unwrap_or(());
    let on_interrupt = send.clone();
    interrupt::on_request(move || on_interrupt(Message::End));

    let link = Link::new(run);
    let (alive, stepper_ended) = mpsc::channel();
    let step_and_conclude = || {
        let _until_the_end = alive;
        link.wait_for_window().then(|| {
            let stepped = link.serve(run, &send);
            conclude(run, stepped)
        })
    };
    thread::scope(|scope| {
        let stepper = thread::Builder::new()
            .name("stepper".into())
            .spawn_scoped(scope, || pool.install(step_and_conclude))
            .map_err(|error| format!("cannot start its thread: {error}"))?;
        let shown = App::new(&link, stepper_ended).run(event_loop);
        let status = stepper.join().unwrap_or_else(|it| panic::resume_unwind(it));
        status.ok_or_else(|| shown.err().unwrap_or_else(|| "it closed at once".into()))
    })
}
