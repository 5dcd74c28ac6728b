//! Where a run begins and ends, which is when old events and removals are dropped.

use std::cell::Cell;

use crate::World;
use crate::panics::FirstPanic;

thread_local! {
    /// The world that this thread is running systems on. Not a flag in the world, since an
    /// exclusive system may put another world in its place.
    static RUNNING: Cell<Option<u64>> = const { Cell::new(None) };
}

/// Puts the outer value of [`RUNNING`] back, also after a panic.
struct Restore(Option<u64>);

impl Drop for Restore {
    fn drop(&mut self) {
        RUNNING.set(self.0);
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
    let number = Some(world.store.records().world_number());
    let outer = Restore(RUNNING.replace(number));
    if outer.0 == number {
        return body(world);
    }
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
