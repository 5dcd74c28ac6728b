//! Pools, and the global one.

use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;
use std::{fmt, io};

use crate::PoolBuilder;
use crate::runtime::{Context, Crew};

pub(crate) static GLOBAL: OnceLock<Pool> = OnceLock::new();

#[inline]
pub(crate) fn global() -> &'static Crew {
    &GLOBAL
        .get_or_init(|| PoolBuilder::new().start_default_global())
        .crew
}

/// A set of worker threads. Dropping it joins them.
///
/// Most programs need none: outside [`Pool::install`], the functions of this crate use a global
/// pool that starts on first use. It has a thread per core, or as many as the environment variable
/// `SCHEDULER_THREADS` says, unless [`PoolBuilder::build_global`] came first.
///
/// ```
/// let pool = scheduler::Pool::new(3)?;
/// assert_eq!(pool.install(scheduler::thread_count), 3);
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct Pool {
    pub(crate) crew: Arc<Crew>,
    pub(crate) workers: Vec<JoinHandle<()>>,
}

impl Pool {
    /// Starts a pool. `threads` counts the caller: `Pool::new(1)` starts no thread.
    ///
    /// # Errors
    ///
    /// As for [`PoolBuilder::build`].
    pub fn new(threads: usize) -> io::Result<Pool> {
        PoolBuilder::new().threads(threads).build()
    }

    /// Starts to describe a pool with more settings than its size.
    pub fn builder() -> PoolBuilder {
        PoolBuilder::new()
    }

    /// Runs `body` on the calling thread. The functions of this crate then use this pool.
    ///
    /// Any number of threads may do so at once, tasks of this or another pool included.
    pub fn install<R>(&self, body: impl FnOnce() -> R) -> R {
        Context::enter(&self.crew, |_| body())
    }

    /// The pool's workers, and one for the caller.
    #[must_use]
    pub fn thread_count(&self) -> usize {
        self.crew.threads()
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.crew.close();
        for worker in self.workers.drain(..) {
            // Only a start hook can end a worker by a panic, and `build` reports that.
            let _ = worker.join();
        }
    }
}

// A task's panic leaves the pool as it was.
impl UnwindSafe for Pool {}
impl RefUnwindSafe for Pool {}

impl fmt::Debug for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pool")
            .field("threads", &self.thread_count())
            .finish_non_exhaustive()
    }
}

/// The threads of the current pool, the caller included. Outside a pool, starts the global one.
///
/// ```
/// assert!(scheduler::thread_count() >= 1);
/// ```
#[must_use]
#[inline]
pub fn thread_count() -> usize {
    Context::peek(|context| context.map_or_else(|| global().threads(), Context::threads))
}
