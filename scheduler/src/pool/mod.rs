//! Pools, and the global one.

mod builder;
mod host;
mod workers;

use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::{Arc, OnceLock};
use std::{fmt, io};

pub use builder::{MAX_THREADS, PoolBuilder};
pub(crate) use builder::{default_global_threads, own_cores, rayon_threads};
pub(crate) use host::hosted;
pub use host::set_host;

use self::workers::Workers;
use crate::runtime::{Context, Registry};
use crate::sync::target::Mutex;
use crate::sync::unpoisoned;

/// The global pool, and whether the program has set it up by [`PoolBuilder::build_global`].
static GLOBAL: OnceLock<(Pool, bool)> = OnceLock::new();
/// Takes the place of a global pool that had started by itself. See [`offer_as_global`].
static REPLACEMENT: OnceLock<Arc<Registry>> = OnceLock::new();

#[inline]
pub(crate) fn global() -> &'static Registry {
    let start = || (PoolBuilder::new().start_default_global(), false);
    (REPLACEMENT.get()).unwrap_or_else(|| &GLOBAL.get_or_init(start).0.workers.registry)
}

/// The global pool, if it has started.
pub(crate) fn started_global() -> Option<&'static Registry> {
    GLOBAL.get().map(|_| global())
}

/// Makes a pool that lives for ever the global one, unless the program has set another up.
///
/// One that has only started by itself gives way. Its workers stay, for the calls that are under way,
/// and then park for good.
pub(crate) fn offer_as_global(registry: &Registry) {
    let workers = || Workers::none(registry.share());
    let (_, is_set_up) = GLOBAL.get_or_init(|| (Pool { workers: workers() }, true));
    if !is_set_up {
        REPLACEMENT.get_or_init(|| registry.share());
    }
}

/// As `Box::leak`, but the value stays reachable, so that a leak checker does not report it in a user's program.
pub fn keep_for_ever<T: Sync>(value: T) -> &'static T {
    static KEPT: Mutex<Vec<&'static dyn Sync>> = Mutex::new(Vec::new());
    let kept = &*Box::leak(Box::new(value));
    unpoisoned(KEPT.lock()).push(kept);
    kept
}

/// Calls `body` with the thread's context, in the global pool if it is in no other.
#[inline]
pub(crate) fn with_context<R>(body: impl FnOnce(&Context<'_>) -> R) -> R {
    Context::current(|context| match context {
        Some(context) => body(context),
        None => Context::enter(global(), body),
    })
}

#[inline]
pub(crate) fn ask_registry<R>(question: impl FnOnce(&Registry) -> R) -> R {
    Context::current(|context| match context {
        Some(context) => question(context.registry),
        None => question(global()),
    })
}

/// A set of worker threads. Dropping it waits for its [detached tasks](crate::spawn), and joins the
/// threads. If one of those tasks drops it, the threads end by themselves once the last is done.
///
/// Most programs need none: outside [`Pool::install`], the functions of this crate use a global
/// pool that starts on first use. It has a thread per core, or as many as the environment variable
/// `SCHEDULER_THREADS` says, unless [`PoolBuilder::build_global`] came first.
///
/// A value of that variable that is no size gets a line on standard error, and the default. No thread of a pool inherits
/// the pinning of the thread that starts it. A pool keeps a queue of under 1 kB for each thread, and for each further
/// caller that it has had at one time.
///
/// In a forked child a pool runs everything on the caller, and can be dropped, if the fork was outside all its calls.
///
/// ```
/// let pool = scheduler::Pool::new(3)?;
/// assert_eq!(pool.install(scheduler::thread_count), 3);
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct Pool {
    workers: Workers,
}

impl Pool {
    /// Starts a pool. `threads` counts the caller: `Pool::new(1)` runs every call on the caller, in
    /// turn, and starts no thread until a task is detached. A scope's task runs only once the scope waits.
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
    ///
    /// A waiting thread helps in the pool that it waits in, and only with the work of its own call.
    pub fn install<R>(&self, body: impl FnOnce() -> R) -> R {
        Context::enter(&self.workers.registry, |_| body())
    }

    /// Keeps the pool for ever.
    pub(crate) fn leak(self) -> &'static Registry {
        &keep_for_ever(self).workers.registry
    }

    /// The pool's workers, and one for the caller.
    #[must_use]
    pub fn thread_count(&self) -> usize {
        self.workers.registry.threads()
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

/// Runs `body` here. The current pool's workers get up at once and stay up until it returns, so that a
/// frame pays for one wake-up, which it overlaps with its first serial work.
///
/// They still park after about 2 ms without work. Calls nest.
///
/// ```
/// let mut heights = vec![0.0_f32; 10_000];
/// let highest = scheduler::keep_awake(|| {
///     scheduler::parallel_for_mut(|_, chunk| chunk.fill(2.0), &mut heights, 0);
///     let highest = heights.iter().copied().fold(0.0, f32::max); // serial work between two loops
///     scheduler::parallel_for_mut(|_, chunk| chunk.iter_mut().for_each(|it| *it /= highest), &mut heights, 0);
///     highest
/// });
/// assert_eq!((highest, heights[0]), (2.0, 1.0));
/// ```
pub fn keep_awake<R>(body: impl FnOnce() -> R) -> R {
    with_context(|context| context.registry.keep_awake(body))
}

/// The threads of the current pool, the caller included. Outside a pool, starts the global one.
///
/// ```
/// assert!(scheduler::thread_count() >= 1);
/// ```
#[must_use]
#[inline]
pub fn thread_count() -> usize {
    ask_registry(Registry::threads)
}
