//! A lock for a few instructions' work.
//!
//! **Trusted.** One thread at a time holds it, and sees all that earlier holders have done.
//!
//! Each fork and loop takes its queue's lock twice. std's mutex would double that cost, since it needs an
//! atomic update to unlock too.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::sync::{AtomicBool, nap, spin_loop};

/// If a lock is held for longer than this many pauses, its holder has lost its core.
const SPINS: u32 = 200;

#[derive(Default)]
pub(super) struct SpinLock(AtomicBool);

impl SpinLock {
    pub(super) fn is_locked(&self) -> bool {
        self.0.load(Relaxed)
    }

    /// Reads first, so that a crowd of losers does not take the cache line from the holder.
    pub(super) fn try_lock(&self) -> bool {
        !self.is_locked() && !self.0.swap(true, Acquire) // Pairs with the `Release` in `unlock`.
    }

    pub(super) fn lock(&self) {
        // Pairs with the `Release` in `unlock`.
        if self.0.swap(true, Acquire) {
            self.lock_contended();
        }
    }

    #[cold]
    fn lock_contended(&self) {
        while !(0..SPINS).inspect(|_| spin_loop()).any(|_| self.try_lock()) {
            nap();
        }
    }

    /// Only for the holder.
    pub(super) fn unlock(&self) {
        self.0.store(false, Release); // Pairs with the `Acquire` of whoever locks it next.
    }
}
