//! Going to sleep without missing a wake-up.
//!
//! A sleeper announces itself, fences, then looks for a reason to stay up. A waker publishes its
//! reason, fences, then looks for a sleeper. Whichever fence comes second sees what was written
//! before the other, so at least one of the two notices.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use crate::sync::{AtomicUsize, Condvar, Mutex, fence, unpoisoned};

/// A place where threads sleep. They are interchangeable: a wake-up goes to any one of them.
#[derive(Default)]
pub(crate) struct Bed {
    /// Sleepers that no wake-up is on its way to. Ordered by the fences alone.
    sleepers: AtomicUsize,
    /// Wake-ups that no sleeper has taken yet.
    wake_ups: Mutex<usize>,
    bell: Condvar,
}

/// Proof that the holder has fenced since it published its reason to wake somebody.
#[derive(Clone, Copy)]
pub(crate) struct Published(());

impl Published {
    #[inline]
    pub(crate) fn now() -> Self {
        fence(SeqCst); // Pairs with the fence in `sleep_unless`.
        Self(())
    }
}

impl Bed {
    /// Sleeps until woken, unless `stay_up` finds a reason not to.
    ///
    /// `stay_up` must only look. If it took a job, this thread could also use up a wake-up that
    /// was sent for a second one.
    pub(crate) fn sleep_unless(&self, stay_up: impl FnOnce() -> bool) {
        self.sleepers.fetch_add(1, Relaxed);
        fence(SeqCst); // Pairs with the fence in `Published::now`.
        if stay_up() && self.strike_off_one() {
            return;
        }
        // Either there is nothing to do, or a waker has struck us off and its wake-up is coming.
        let mut wake_ups = unpoisoned(self.wake_ups.lock());
        while *wake_ups == 0 {
            wake_ups = unpoisoned(self.bell.wait(wake_ups));
        }
        *wake_ups -= 1;
    }

    /// Wakes one sleeper, and tells whether there was one.
    #[inline]
    pub(crate) fn wake_one(&self, _: Published) -> bool {
        self.sleepers.load(Relaxed) != 0 && self.ring()
    }

    #[cold]
    fn ring(&self) -> bool {
        let found = self.strike_off_one();
        if found {
            *unpoisoned(self.wake_ups.lock()) += 1;
            self.bell.notify_one();
        }
        found
    }

    fn strike_off_one(&self) -> bool {
        self.sleepers
            .fetch_update(Relaxed, Relaxed, |count| count.checked_sub(1))
            .is_ok()
    }
}
