//! Where one thread sleeps.
//!
//! The danger is a lost wake-up: the sleeper finds no reason to stay up, a waker then provides one
//! but sees no sleeper yet, and the sleeper goes on to sleep. So each side writes, fences, and only
//! then reads what the other side writes:
//!
//! ```text
//! sleeper                      waker
//! arms its parker              publishes its reason
//! SeqCst fence                 SeqCst fence
//! looks for a reason           looks for an armed parker
//! ```
//!
//! All `SeqCst` fences have one order, and the thread whose fence comes second sees what the other
//! wrote before its own. So at least one of the two notices the other. We call this *the
//! handshake*. It is the pattern of Dekker's algorithm, and all who park here use it. Only
//! `runners` do without, since they check for work and sleep under one mutex.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

use crate::sync::{AtomicBool, Condvar, Mutex, fence, unpoisoned};

/// Where one thread at a time sleeps.
#[derive(Default)]
#[expect(missing_debug_implementations, reason = "it has nothing to show")]
pub struct Parker {
    /// Set by the sleeper. Cleared by whoever calls the sleep off.
    armed: AtomicBool,
    lock: Mutex<()>,
    wake_up: Condvar,
}

impl Parker {
    /// The sleeper's side of the handshake: parks unless `has_reason`. May return sooner.
    pub fn park_unless(&self, has_reason: &dyn Fn() -> bool) {
        self.armed.store(true, Relaxed);
        fence(SeqCst); // The handshake with `notify`.
        if has_reason() {
            return self.armed.store(false, Relaxed);
        }
        let mut guard = unpoisoned(self.lock.lock());
        // Pairs with the `Release` in `unpark`: the woken thread sees why it was woken.
        while self.armed.load(Acquire) {
            guard = unpoisoned(self.wake_up.wait(guard));
        }
    }

    /// The waker's side of the handshake, once it has published its reason.
    pub fn notify(&self) {
        fence(SeqCst); // The handshake with `park_unless`.
        self.unpark();
    }

    /// Wakes the thread if it is parked or about to park. One load otherwise.
    pub(super) fn unpark(&self) {
        // Pairs with the `Acquire` in `park_unless`.
        if self.armed.load(Relaxed) && self.armed.swap(false, Release) {
            // The sleeper holds the lock from its check of `armed` until it waits. So once we have
            // had the lock, it is either waiting or has yet to check.
            drop(self.lock.lock());
            self.wake_up.notify_one();
        }
    }
}
