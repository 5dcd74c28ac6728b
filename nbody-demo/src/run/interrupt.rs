//! Ctrl-C asks the run to end, so that its outputs are still written.

use std::{
    process,
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use crate::console;

/// Some launchers pass one Ctrl-C on twice, so a second one counts only after this long.
const GRACE: Duration = Duration::from_secs(1);
/// What shells report for a process that Ctrl-C killed.
const KILLED: i32 = 130;

/// Publishes nothing but itself, so its accesses are relaxed.
static REQUESTED: AtomicBool = AtomicBool::new(false);
/// See `on_request`.
static WAKE: Mutex<Option<Box<dyn Fn() + Send>>> = Mutex::new(None);

/// From now on, the first Ctrl-C sets [`is_requested`], and a later one ends the program.
pub(crate) fn listen() {
    let mut first = None;
    let handler = move || {
        if first.get_or_insert_with(Instant::now).elapsed() > GRACE {
            process::exit(KILLED);
        }
        if !REQUESTED.swap(true, Ordering::Relaxed) {
            console::note("stopping after this step; Ctrl-C again quits without saving");
        }
        if let Some(wake) = &*WAKE.lock().unwrap_or_else(PoisonError::into_inner) {
            wake();
        }
    };
    if let Err(error) = ctrlc::set_handler(handler) {
        console::warn(format_args!("Ctrl-C will quit without saving: {error}"));
    }
}

/// Has `wake` called at Ctrl-C, for a thread that sleeps. If that has come already, calls it now.
#[cfg(feature = "window")]
pub(crate) fn on_request(wake: impl Fn() + Send + 'static) {
    let mut slot = WAKE.lock().unwrap_or_else(PoisonError::into_inner);
    if is_requested() {
        wake();
    }
    *slot = Some(Box::new(wake));
}

pub(crate) fn is_requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}
