//! The locks and the clock of `wasm32-unknown-unknown`, where std's fail in two ways.
//!
//! std has no clock there, and `Instant::now` panics. `clock` makes up for that.
//!
//! And a browser throws an exception if a page's main thread tries to sleep, even for a contended lock.
//! Only JavaScript could tell us which thread that is. But a pool's worker never is, since it does not return
//! to the event loop. So workers sleep as they do elsewhere, and all other threads wait by spinning.

mod clock;
mod locks;

use std::cell::Cell;

pub(crate) use clock::{HAS_CLOCK, Instant, sleep};
pub use locks::{Condvar, Mutex, MutexGuard, OnceLock, RwLock};

thread_local! {
    static MAY_BLOCK: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread may sleep.
#[must_use]
pub fn may_block() -> bool {
    MAY_BLOCK.get()
}

/// Notes that this thread may sleep.
pub(crate) fn allow_blocking() {
    MAY_BLOCK.set(true);
}
