//! Where a run begins and ends, which is when old events and removals are dropped.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::World;
use crate::panics::FirstPanic;

/// Whether a world is in a run.
///
/// The run shares it, since an exclusive system may put another world in this one's place. A
/// thread-local would not do: that system may also lend the world to another thread. Relaxed: who
/// lends the world orders the accesses.
#[derive(Default)]
pub(crate) struct Running(Arc<AtomicBool>);

/// Ends a run, also after a panic.
struct RunGuard(Arc<AtomicBool>);

impl Drop for RunGuard {
    #[inline]
    fn drop(&mut self) {
        self.0.store(false, Relaxed);
    }
}

/// Runs `body`, and then drops what every reader has seen, unless this is part of an outer run on
/// the same world. Only the run of a schedule ages the events that have no reader.
#[inline]
pub(crate) fn as_one_run<R>(
    world: &mut World,
    is_schedule: bool,
    body: impl FnOnce(&mut World) -> R,
) -> R {
    let running = &world.running.0;
    if running.load(Relaxed) {
        return body(world);
    }
    running.store(true, Relaxed);
    let _guard = RunGuard(Arc::clone(running));
    if is_schedule {
        world.events.begin_run();
    }
    let result = body(world);
    let mut panic = FirstPanic::default();
    world.observers.trim();
    world.events.trim(is_schedule, &mut panic);
    panic.resume();
    result
}
