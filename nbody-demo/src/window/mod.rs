//! The live window.
//!
//! The main thread handles input and draws. A second thread, the stepper, owns the run. Neither
//! waits for the other, so the window answers at once however long a step takes.

mod app;
mod input;
mod save;
mod stepper;
mod surface;
mod title;

use std::{panic, thread};

use nbody_demo::NotFinite;
use scheduler::Pool;

use self::{app::App, stepper::Link};
use crate::run::{Run, interrupt};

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
/// The outer error says in one line why no window can be opened. No step was taken then.
pub(crate) fn show(run: &mut Run, pool: &Pool) -> Result<Result<(), NotFinite>, String> {
    let event_loop = surface::connect()?;
    let proxy = event_loop.create_proxy();
    // Sending fails only when the window has closed already.
    let send = move |message| proxy.send_event(message).unwrap_or(());
    let on_interrupt = send.clone();
    interrupt::on_request(move || on_interrupt(Message::End));

    let link = Link::new(run.simulation());
    thread::scope(|scope| {
        let stepper = thread::Builder::new()
            .name("stepper".into())
            .spawn_scoped(scope, || pool.install(|| link.serve(run, &send)))
            .map_err(|error| format!("cannot start its thread: {error}"))?;
        let shown = App::new(&link).run(event_loop);
        let stepped = stepper.join().unwrap_or_else(|it| panic::resume_unwind(it));
        shown.map(|()| stepped)
    })
}
