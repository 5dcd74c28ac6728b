//! What this checkout's other crates are built on, above all the `rayon-core` stand-in. **No part of
//! the released interface.** `runtime::outside` explains the terms.

use std::io;
use std::sync::Arc;

pub use crate::pool::{keep_for_ever, set_host};
use crate::runtime::{Context, Settings};
pub use crate::runtime::{
    Member, OutsideWork, Parker, Reach, Registry, as_call, at_end_of_call, is_in_call,
};
pub use crate::sync::target;
use crate::timeline::{self, Label};
pub use crate::unwind::{FirstPanic, abort_on_unwind};
use crate::{Pool, SpanKind, pool};

/// A pool of `threads`, one of which is left to a caller. It is the global pool wherever it can be.
///
/// # Errors
///
/// If a thread cannot start.
pub fn shared_pool(threads: Option<usize>) -> io::Result<&'static Registry> {
    let threads = threads.unwrap_or_else(|| pool::global().threads());
    let global = pool::started_global().filter(|it| it.threads() == threads);
    // A standby worker has no index, and a forked child has no workers.
    if let Some(global) = global.filter(|it| it.workers() < threads && !it.is_forked()) {
        return Ok(global);
    }
    let registry = Pool::new(threads)?.leak();
    if global.is_none() {
        pool::offer_as_global(registry);
    }
    Ok(registry)
}

/// A pool whose `threads` somebody else starts, by [`work`]. [`Registry::release`] closes it.
#[must_use]
pub fn dedicated_pool(threads: usize, stack_size: Option<usize>) -> Arc<Registry> {
    let registry = Registry::new(Settings {
        is_dedicated: true,
        stack_size,
        threads,
        ..Settings::default()
    });
    // Work is offered from the start, however late they come.
    registry.count_workers(threads);
    registry
}

/// The life of thread `index` of a [`dedicated_pool`], between `start` and `exit`.
pub fn work(registry: &Registry, index: usize, start: &dyn Fn(), exit: &dyn Fn()) {
    target::allow_blocking();
    Context::enter_as_worker(registry, index, |context| {
        start();
        context.work(&|| ());
        exit();
    });
}

/// Makes a pool that lives for ever the global one, unless the program has set another up. Tells whether
/// it is.
pub fn offer_as_global(registry: &Registry) -> bool {
    pool::offer_as_global(registry);
    std::ptr::eq(pool::global(), registry)
}

/// The current pool.
#[cfg(checked)]
#[must_use]
pub fn current_pool() -> Arc<Registry> {
    pool::ask_registry(Registry::share)
}

/// The size that rayon gives a pool by default.
#[must_use]
pub fn default_threads() -> usize {
    pool::rayon_threads().unwrap_or_else(pool::own_cores)
}

/// The size that the global pool has, or would start with.
#[must_use]
pub fn global_threads() -> usize {
    pool::started_global().map_or_else(pool::default_global_threads, Registry::threads)
}

/// Starts a thread with the stack size and the CPUs of the pool's workers.
///
/// # Errors
///
/// If it cannot start.
pub fn start_thread(
    registry: &Registry,
    name: &str,
    main: impl FnOnce() + Send + 'static,
) -> io::Result<()> {
    registry.start_thread(name, 0, main).map(drop)
}

/// What outside work inherits from the thread that made it.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    label: Label,
    /// Whether it is to give way to other work.
    pub is_background: bool,
}

impl Origin {
    /// That of work which is made here and now.
    #[inline]
    #[must_use]
    pub fn current() -> Self {
        Self {
            label: Label::current(),
            is_background: Context::current(|it| it.is_some_and(Context::is_background)),
        }
    }

    /// Runs the work on this thread of `registry`. It shows on the timeline as `kind`.
    #[inline]
    pub fn resume<R>(self, registry: &Registry, kind: SpanKind, work: impl FnOnce() -> R) -> R {
        let _span = self.label.resume_as(kind, self.is_background);
        match self.is_background == Self::current().is_background {
            true => work(),
            false => Context::enter(registry, |context| {
                context.set_background(self.is_background);
                work()
            }),
        }
    }
}

/// Shows on the timeline that this thread has taken work from thread `victim`.
#[inline]
pub fn note_steal(victim: usize) {
    timeline::note_steal(victim);
}
