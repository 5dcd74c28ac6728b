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

/// A world's number and the number of its restores. While it stays the same, nothing is taken back.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Timeline(u64, u64);

impl World {
    #[inline]
    pub(crate) fn timeline(&self) -> Timeline {
        let records = self.store.records();
        Timeline(records.world_number(), records.spares().epoch())
    }

    /// The systems of a schedule, or a single one, have been prepared. In a loaded world they now find their places.
    pub(crate) fn end_reader_group(&mut self) {
        self.change_cursors.end_group();
        (self.removals.0.iter_mut()).for_each(|it| it.cursors.end_group());
        self.events.end_reader_group();
    }

    #[inline]
    pub(crate) fn is_running(&self) -> bool {
        self.running.0.load(Relaxed)
    }
}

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
    world.removals.trim(is_schedule);
    world.skip_paused_readers();
    world.events.trim(is_schedule, &mut panic);
    panic.resume();
    result
}
