//! Seat 0 of the scheduler's global pool, which has no worker.
//!
//! A caller borrows it for the length of a call, and so starts on its work at once. But n spawned tasks
//! must be able to run together even if no caller works. So a *deputy* thread takes the seat for work
//! that no worker is free for. Nothing wakes it for each job. It looks now and then, and only while
//! there is work that did not start in this seat. It starts with the first such work.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use scheduler::__interop::{Doing, Guest, Help};

use crate::global;
use crate::pool::Pool;

/// The deputy's first and longest sleep between two looks.
const NAP: (Duration, Duration) = (Duration::from_micros(100), Duration::from_millis(4));
/// How long the deputy stays up after work, and how long a caller waits for a task to start.
const SPIN: Duration = Duration::from_micros(100);
/// After this many looks that found work but not the seat, callers leave it to the deputy.
const MAX_MISSES: usize = 8;

#[derive(Default)]
pub(crate) struct SpareSeat {
    is_taken: AtomicBool,
    /// `None` if the thread could not start.
    deputy: OnceLock<Option<Thread>>,
    /// How many [`Watch`]es there are, and whether the deputy sleeps until there is one. Each side
    /// writes its own and then reads the other's, all `SeqCst`, so one of them notices the other.
    watches: AtomicUsize,
    is_asleep: AtomicBool,
    /// Hints, so they are relaxed: whether to wake the deputy when the seat is given back, and how
    /// often in a row it has missed it.
    is_urged: AtomicBool,
    misses: AtomicUsize,
}

/// Holds the seat.
pub(crate) struct Lease<'a>(&'a SpareSeat);

/// Keeps the deputy looking.
pub(crate) struct Watch<'a>(&'a SpareSeat);

impl SpareSeat {
    /// The seat for a caller, unless it is taken or earlier work should have it first.
    pub(crate) fn lend(&self, pool: Pool<'_>) -> Option<Lease<'_>> {
        let is_spoken_for = self.misses.load(Relaxed) >= MAX_MISSES
            || pool.state.mail.has_any(0, Doing::Searching)
            || !spawned_tasks_have_started(pool);
        if is_spoken_for && self.has_deputy() {
            return None;
        }
        self.take()
    }

    fn take(&self) -> Option<Lease<'_>> {
        // Pairs with the `Release` in `Lease::drop`: data kept by thread index passes on with the seat.
        (!self.is_taken.swap(true, Acquire)).then(|| Lease(self))
    }

    pub(crate) fn watch(&self) -> Watch<'_> {
        self.watches.fetch_add(1, SeqCst);
        if self.has_deputy() && self.is_asleep.load(SeqCst) {
            self.wake_deputy();
        }
        Watch(self)
    }

    /// Wakes the deputy now, and again when the seat is given back. The work must be watched.
    pub(crate) fn urge(&self) {
        self.is_urged.store(true, Relaxed);
        self.wake_deputy();
    }

    /// Starts the deputy if need be, and tells whether there is one.
    pub(crate) fn has_deputy(&self) -> bool {
        let start = || {
            let thread = thread::Builder::new().name("scheduler-deputy".to_owned());
            let serve = || {
                let pool = global::get();
                pool.state.spare_seat.iter().for_each(|it| it.serve(pool));
            };
            Some(thread.spawn(serve).ok()?.thread().clone())
        };
        self.deputy.get_or_init(start).is_some()
    }

    fn wake_deputy(&self) {
        self.deputy
            .get()
            .into_iter()
            .flatten()
            .for_each(Thread::unpark);
    }

    /// The deputy's life.
    fn serve(&self, pool: Pool<'_>) {
        let (mut nap, mut last_work) = (NAP.0, None);
        loop {
            if self.work_once(pool) {
                (nap, last_work) = (NAP.0, Some(Instant::now()));
            } else if last_work.is_some_and(|it| it.elapsed() < SPIN) {
                thread::yield_now();
            } else if nap < NAP.1 || self.watches.load(SeqCst) > 0 {
                thread::park_timeout(nap);
                nap = NAP.1.min(2 * nap);
            } else {
                self.misses.store(0, Relaxed);
                self.is_asleep.store(true, SeqCst);
                if self.watches.load(SeqCst) == 0 {
                    thread::park();
                }
                self.is_asleep.store(false, SeqCst);
                nap = NAP.1 / 4;
            }
        }
    }

    fn work_once(&self, pool: Pool<'_>) -> bool {
        let Pool { registry, state } = pool;
        let is_needed = self.watches.load(SeqCst) > 0
            && (state.mail.has_any(0, Doing::Searching)
                || !registry.has_idle_worker()
                    && (state.spawned.any() || registry.offers_seated_work()));
        let lease = is_needed.then(|| self.take()).flatten();
        if is_needed && lease.is_none() {
            self.misses.fetch_add(1, Relaxed);
            return false;
        }
        self.misses.store(0, Relaxed);
        self.is_urged.store(false, Relaxed);
        if !is_needed {
            return false;
        }
        // An errand and stolen work in turn, since either may come for ever.
        let has_run = pool.run_needed_errand(0);
        if !registry.offers_seated_work() {
            return has_run;
        } else if has_run {
            registry.in_seat(0, || state.run_spawned(0));
        }
        registry.help_once(0, Help::Anybody) || has_run
    }
}

/// On rayon, a task that is spawned before a call starts before it, and the call may wait for it.
fn spawned_tasks_have_started(pool: Pool<'_>) -> bool {
    let mut start = None;
    while pool.state.spawned.any() {
        if !pool.registry.has_idle_worker()
            || start.get_or_insert_with(Instant::now).elapsed() > SPIN
        {
            // A worker that has just taken one is no longer idle, and is about to start it.
            thread::yield_now();
            return !pool.state.spawned.any();
        }
        thread::yield_now();
    }
    true
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        self.0.is_taken.store(false, Release); // Pairs with the `Acquire` in `take`.
        if self.0.is_urged.load(Relaxed) {
            self.0.wake_deputy();
        }
    }
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        self.0.watches.fetch_sub(1, SeqCst);
    }
}
