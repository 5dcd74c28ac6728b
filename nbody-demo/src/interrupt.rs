//! Ctrl-C, SIGTERM, SIGHUP and closing the console ask the run to end, so that its outputs are still
//! written.

use std::{
    process,
    sync::{
        Mutex, OnceLock, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use crate::console;

/// Some launchers pass one Ctrl-C on twice, so a second one counts only after this long.
const GRACE: Duration = Duration::from_secs(1);
/// What shells report for a process that Ctrl-C killed.
const KILLED: i32 = 130;

/// Whether there is a run to save. Publishes nothing but itself, so its accesses are relaxed.
static LISTENING: AtomicBool = AtomicBool::new(false);
/// When the first request came.
static REQUESTED: OnceLock<Instant> = OnceLock::new();
/// See `on_request`.
static WAKE: Mutex<Option<Box<dyn Fn() + Send>>> = Mutex::new(None);

/// Takes over the signals. Until [`listen`], they still end the program at once.
///
/// Call it before any other thread is started.
pub(crate) fn install() {
    if let Err(error) = system::install() {
        console::warn(format_args!("Ctrl-C will quit without saving: {error}"));
    }
}

/// From now on, the first signal sets [`is_requested`], and a later Ctrl-C ends the program.
pub(crate) fn listen() {
    LISTENING.store(true, Ordering::Relaxed);
}

/// Has `wake` called at a request, for a thread that sleeps. If one has come already, calls it now.
#[cfg(feature = "window")]
pub(crate) fn on_request(wake: impl Fn() + Send + 'static) {
    let mut slot = WAKE.lock().unwrap_or_else(PoisonError::into_inner);
    if is_requested() {
        wake();
    }
    *slot = Some(Box::new(wake));
}

pub(crate) fn is_requested() -> bool {
    REQUESTED.get().is_some()
}

/// Only Ctrl-C can cut the saving short. The other signals come from programs, which repeat them
/// without meaning more: a closing terminal and its shell each send a SIGHUP.
fn request(is_ctrl_c: bool) {
    match REQUESTED.get() {
        Some(first) if is_ctrl_c && first.elapsed() > GRACE => process::exit(KILLED),
        Some(_) => return,
        None => REQUESTED.get_or_init(Instant::now),
    };
    if let Some(wake) = &*WAKE.lock().unwrap_or_else(PoisonError::into_inner) {
        wake();
    }
    let again = if is_ctrl_c { " again" } else { "" };
    console::note(format_args!(
        "stopping after this step; Ctrl-C{again} quits without saving"
    ));
}

/// The signals are blocked in every thread, and one thread takes them with `sigwait`. No handler is
/// set, so a signal that was inherited as ignored, as under `nohup`, keeps that disposition.
#[cfg(unix)]
mod system {
    use std::{fs, io, sync::atomic::Ordering, thread};

    use nix::sys::signal::{SigSet, Signal, raise};

    pub(super) fn install() -> io::Result<()> {
        let ignored = ignored_on_linux().unwrap_or(0);
        let signals: SigSet = [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP]
            .into_iter()
            .filter(|&signal| ignored >> (signal as i32 - 1) & 1 == 0)
            .collect();
        // Threads inherit the mask of the thread that starts them.
        signals.thread_block()?;
        let waiter = thread::Builder::new().name("signals".into());
        if let Err(error) = waiter.spawn(move || wait_for(signals)) {
            signals.thread_unblock()?;
            return Err(error);
        }
        Ok(())
    }

    fn wait_for(signals: SigSet) {
        loop {
            let Ok(signal) = signals.wait() else { continue };
            if super::LISTENING.load(Ordering::Relaxed) {
                super::request(signal == Signal::SIGINT);
            } else {
                // There is nothing to save yet, so the signal gets its usual effect.
                let _ = signals.thread_unblock().and_then(|()| raise(signal));
                let _ = signals.thread_block();
            }
        }
    }

    /// A mask with bit `n - 1` set if signal `n` is ignored. macOS and the BSDs discard an ignored
    /// signal even while it is blocked, but Linux would hand it to `sigwait`.
    fn ignored_on_linux() -> Option<u128> {
        let status = fs::read_to_string("/proc/self/status").ok()?;
        let mask = status.lines().find_map(|it| it.strip_prefix("SigIgn:"))?;
        u128::from_str_radix(mask.trim(), 16).ok()
    }
}

/// Windows ends the process as soon as the handler of a closing console returns, or else after about
/// five seconds. tokio's handler does not return, which leaves that time for saving.
#[cfg(windows)]
mod system {
    use std::{future, io, process, sync::atomic::Ordering, task::Poll, thread};

    use tokio::{runtime, signal::windows};

    pub(super) fn install() -> io::Result<()> {
        let runtime = runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let inside = runtime.enter();
        let (mut ctrl_c, mut ctrl_break) = (windows::ctrl_c()?, windows::ctrl_break()?);
        let (mut close, mut shutdown) = (windows::ctrl_close()?, windows::ctrl_shutdown()?);
        drop(inside);
        // Polling until nothing is ready has tokio wake this future at the next event.
        let serve = future::poll_fn(move |context| {
            while ctrl_c.poll_recv(context).is_ready() || ctrl_break.poll_recv(context).is_ready() {
                handle(true);
            }
            while close.poll_recv(context).is_ready() || shutdown.poll_recv(context).is_ready() {
                handle(false);
            }
            Poll::<()>::Pending
        });
        let waiter = thread::Builder::new().name("signals".into());
        waiter.spawn(move || runtime.block_on(serve)).map(drop)
    }

    fn handle(is_ctrl_c: bool) {
        if !super::LISTENING.load(Ordering::Relaxed) {
            process::exit(super::KILLED);
        }
        super::request(is_ctrl_c);
    }
}
