//! rayon's global pool. It is the scheduler's, wherever that can be what the program has asked for.

use std::sync::{Mutex, OnceLock};

use scheduler::__interop::{self as interop, Registry};

use crate::builder::{self, Started};
use crate::error::Cause;
use crate::pool::{PanicHandler, Pool};
use crate::spare_seat::SpareSeat;
use crate::threads::ThreadSpawn;
use crate::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder, lock};

static GLOBAL: OnceLock<Pool<'static>> = OnceLock::new();
/// Owns it, if it has threads of its own.
static OWN_THREADS: OnceLock<ThreadPool> = OnceLock::new();
/// Held while it is built, since that may fail and be tried again.
static BUILDING: Mutex<()> = Mutex::new(());

#[inline]
pub(crate) fn get() -> Pool<'static> {
    GLOBAL.get().copied().unwrap_or_else(start_default)
}

#[cold]
fn start_default() -> Pool<'static> {
    // It fails if another thread came first, or if the size in the environment cannot be had.
    let _ = build(ThreadPoolBuilder::new());
    let _building = lock(&BUILDING);
    *GLOBAL.get_or_init(|| share(interop::global(), None))
}

pub(crate) fn build<S: ThreadSpawn>(
    mut builder: ThreadPoolBuilder<S>,
) -> Result<(), ThreadPoolBuildError> {
    let building = lock(&BUILDING);
    if GLOBAL.get().is_some() {
        return Err(ThreadPoolBuildError(Cause::GlobalPoolExists));
    }
    let size = (builder.chosen_size())
        .or_else(|| builder::size_in("SCHEDULER_THREADS"))
        .or_else(builder::size_in_environment);
    if builder.lets_any_thread_work() {
        if let Some(size) = size {
            // If it has started already, its size is checked below.
            let _ = scheduler::Pool::builder().threads(size).build_global();
        }
        let registry = interop::global();
        if size.is_none_or(|size| size == 1 + registry.seated_workers()) {
            GLOBAL.get_or_init(|| share(registry, builder.take_panic_handler()));
            return Ok(());
        }
    }
    let Started { pool, ready } = builder.start(size.unwrap_or_else(interop::cores))?;
    interop::offer_as_global(pool.0.share());
    GLOBAL.get_or_init(|| Pool::of(&OWN_THREADS.get_or_init(|| pool).0));
    drop(building);
    // Ends once each thread has dropped its sender, after its start handler.
    let _ = ready.recv();
    Ok(())
}

fn share(registry: &'static Registry, panic_handler: Option<PanicHandler>) -> Pool<'static> {
    let seats = 1 + registry.seated_workers();
    Pool::attach(registry, seats, Some(SpareSeat::default()), panic_handler)
}
