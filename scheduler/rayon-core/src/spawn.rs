//! Detached tasks. `spawned` keeps their order with other work.

use std::sync::Arc;

use scheduler::__interop::{self as interop, Gate, Runnable};

use crate::global;
use crate::pool::Pool;

/// Runs `func` on the current pool, without waiting for it. The tasks of one thread start oldest first.
///
/// A panic goes to the pool's [handler](crate::ThreadPoolBuilder::panic_handler), or aborts.
pub fn spawn<F>(func: F)
where
    F: FnOnce() + Send + 'static,
{
    Pool::with_current(|pool| pool.spawn(func));
}

/// The same as [`spawn`].
pub fn spawn_fifo<F>(func: F)
where
    F: FnOnce() + Send + 'static,
{
    spawn(func);
}

impl Pool<'_> {
    pub(crate) fn spawn(self, func: impl FnOnce() + Send + 'static) {
        let (seat, is_for_workers) = (self.seat(), self.registry.seated_workers() > 0);
        self.state.spawned.add(seat, || {
            self.detach(is_for_workers, move |pool| {
                pool.state.spawned.note_start(seat);
                func();
            })
        });
        self.registry.announce_errands(false);
        if !self.registry.has_idle_worker() {
            self.urge_deputy();
        }
    }

    /// To be called before this thread offers work here. That work must be behind the gate, if any.
    #[cold]
    pub(crate) fn put_own_tasks_first(self) -> Option<Gate> {
        self.state.spawned.mark_due(self.seat())
    }

    /// A task that runs `func` in the seat of the thread that takes it.
    pub(crate) fn detach(
        self,
        is_for_workers: bool,
        func: impl FnOnce(Pool<'_>) + Send + 'static,
    ) -> Arc<dyn Runnable> {
        // Only the global pool has a spare seat, and that one lives for ever.
        let watch = (self.state.spare_seat.as_ref()).and_then(|_| global::get().watch());
        let registry = self.registry.share();
        interop::task(self.registry, is_for_workers, move || {
            let (pool, _watch) = (Pool::of(&registry), watch);
            pool.run(|_| pool.run_handling_panics(|| func(pool)));
        })
    }
}
