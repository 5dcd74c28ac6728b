//! Watchdogs, pools, processes and seeded numbers.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::process::{self, Command};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, io, io::Write, thread};

use scheduler::{ParallelRange, Pool};

/// Ends the process if `body` hangs.
pub(crate) fn watchdog<R>(body: impl FnOnce() -> R) -> R {
    let name = thread::current().name().unwrap_or("a test").to_owned();
    let (_alive, ended) = mpsc::channel::<()>();
    thread::spawn(move || {
        if ended.recv_timeout(Duration::from_secs(120)) == Err(RecvTimeoutError::Timeout) {
            let _ = writeln!(io::stderr(), "{name} hangs");
            process::exit(101);
        }
    });
    body()
}

/// Runs `body` in a pool of each size, once with the default spin and once with none.
pub(crate) fn in_pools(sizes: &[usize], body: impl Fn(usize)) {
    watchdog(|| {
        for &threads in sizes {
            for builder in [Pool::builder(), Pool::builder().spin_time(Duration::ZERO)] {
                builder
                    .threads(threads)
                    .build()
                    .unwrap()
                    .install(|| body(threads));
            }
        }
    });
}

/// Runs the current test again in a process of its own, and `body` there. Returns that process's
/// standard error here, and `None` there. `TEST_RUNNER` names an emulator, if one is needed.
pub(crate) fn alone(variables: &[(&str, &str)], body: impl FnOnce()) -> Option<String> {
    const MARK: &str = "SCHEDULER_TEST_ALONE";
    if env::var_os(MARK).is_some() {
        watchdog(body);
        return None;
    }
    let this = env::current_exe().unwrap();
    let mut command = Command::new(env::var_os("TEST_RUNNER").unwrap_or(this.clone().into()));
    if env::var_os("TEST_RUNNER").is_some() {
        command.arg(this);
    }
    let output = command
        .args([
            "--exact",
            thread::current().name().unwrap(),
            "--nocapture",
            "--test-threads=1",
        ])
        .env(MARK, "1")
        .env_remove("SCHEDULER_THREADS")
        .env_remove("RAYON_NUM_THREADS")
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    let (out, errors) = (
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr),
    );
    assert!(
        output.status.success() && out.contains("1 passed"),
        "{out}{errors}"
    );
    Some(errors.into_owned())
}

/// `count` chunks of one item.
pub(crate) fn singles(count: usize) -> ParallelRange {
    ParallelRange::new(0, count, 1)
}

pub(crate) fn wait_until(condition: impl Fn() -> bool) {
    while !condition() {
        thread::sleep(Duration::from_micros(50));
    }
}

/// Something that has happened, or not yet.
#[derive(Default)]
pub(crate) struct Event(AtomicBool);

impl Event {
    pub(crate) fn set(&self) {
        self.0.store(true, SeqCst);
    }

    pub(crate) fn is_set(&self) -> bool {
        self.0.load(SeqCst)
    }

    pub(crate) fn wait(&self) {
        wait_until(|| self.is_set());
    }
}

#[derive(Default)]
pub(crate) struct Counter(AtomicUsize);

impl Counter {
    /// Returns the count before.
    pub(crate) fn add(&self, amount: usize) -> usize {
        self.0.fetch_add(amount, SeqCst)
    }

    pub(crate) fn get(&self) -> usize {
        self.0.load(SeqCst)
    }
}

/// Runs `stolen` on another thread, and waits for it.
pub(crate) fn on_a_thief(stolen: impl FnOnce() + Send) {
    let started = Event::default();
    scheduler::join(
        || started.wait(),
        || {
            started.set();
            stolen();
        },
    );
}

/// Panics with `payload`, without the message and backtrace of the panic hook.
pub(crate) fn fail(payload: usize) -> ! {
    resume_unwind(Box::new(payload))
}

/// The payload with which `body` fails.
pub(crate) fn failure<R>(body: impl FnOnce() -> R) -> usize {
    let payload = catch_unwind(AssertUnwindSafe(body))
        .err()
        .expect("no panic arrived");
    *payload
        .downcast()
        .unwrap_or_else(|other| resume_unwind(other))
}

/// A linear congruential generator, of which the high bits are used.
pub(crate) struct Random(pub(crate) u64);

impl Random {
    pub(crate) fn below(&mut self, bound: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }
}
