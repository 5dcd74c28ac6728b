//! rayon's global pool. It is the scheduler's too, wherever that can be what the program has asked for.

use std::sync::{Mutex, OnceLock, PoisonError};

use scheduler::__interop as interop;

use crate::error::{Cause, ThreadPoolBuildError};
use crate::pool::Pool;
use crate::thread::Thread;

static GLOBAL: OnceLock<&'static Pool> = OnceLock::new();

/// Calls `body` with this thread's pool, or else with the global one.
#[inline]
pub(crate) fn with_current_pool<R>(body: impl FnOnce(&Pool) -> R) -> R {
    Thread::current(|thread| match thread {
        Some(thread) => body(thread.pool),
        None => body(get()),
    })
}

/// The global pool, which starts if need be.
#[inline]
pub(crate) fn get() -> &'static Pool {
    GLOBAL.get().copied().unwrap_or_else(start_default)
}

#[cold]
fn start_default() -> &'static Pool {
    let start =
        || match interop::shared_pool(None).and_then(|it| Pool::start_shared(it, false, None)) {
            Ok(pool) => pool,
            Err(_) if interop::global_threads() == 1 => this_thread_alone(),
            Err(error) => panic!("a thread of rayon's global pool cannot start: {error}"),
        };
    // It fails only if another thread came first.
    let _ = set(|| Ok(start()));
    GLOBAL.get().expect("it has been set")
}

/// For a target where no thread can start. Spawned jobs run when this thread waits or yields.
fn this_thread_alone() -> &'static Pool {
    let pool = Pool::new(interop::dedicated_pool(1, None), false, None, None);
    pool.attach(None);
    let pool = interop::keep_for_ever(pool);
    pool.adopt();
    pool
}

/// Sets the global pool to the one that `start` makes, unless it has been set.
pub(crate) fn set(
    start: impl FnOnce() -> Result<&'static Pool, ThreadPoolBuildError>,
) -> Result<(), ThreadPoolBuildError> {
    static STARTING: Mutex<()> = Mutex::new(());
    let _starting = STARTING.lock().unwrap_or_else(PoisonError::into_inner);
    if GLOBAL.get().is_some() {
        return Err(ThreadPoolBuildError(Cause::GlobalPoolExists));
    }
    let pool = start()?;
    GLOBAL.get_or_init(|| pool);
    Ok(())
}
