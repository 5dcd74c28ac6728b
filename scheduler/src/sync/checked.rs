//! The primitives under loom and shuttle, which run all threads on one and choose each switch.
//!
//! The tools bring their own atomics, locks and threads. This file adds what they lack: a queue, a
//! clock, and a way to notice the use of a call that has ended.

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::time::Duration;

use crossbeam_deque::Steal;
pub(crate) use tool::*;

use super::unpoisoned;

#[cfg(shuttle)]
mod tool {
    use std::time::Duration;

    use shuttle::rand::{Rng, thread_rng};
    pub(crate) use shuttle::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize, fence};
    pub(crate) use shuttle::sync::{Condvar, Mutex, MutexGuard};
    pub(crate) use shuttle::thread::{Builder as ThreadBuilder, JoinHandle, yield_now};
    pub(crate) use shuttle::thread_local;

    /// Part of the schedule, so that a thief finds some work short and some long.
    pub(super) fn tick() -> Duration {
        Duration::from_nanos(100 << thread_rng().gen_range(0..6))
    }

    /// Shuttle does not look for data races.
    #[derive(Default)]
    pub(super) struct RaceDetector(());

    impl RaceDetector {
        pub(super) fn read(&self) {}

        pub(super) fn write(&self) {}
    }
}

#[cfg(loom)]
mod tool {
    use std::ops::Deref;
    use std::sync::atomic::Ordering;
    use std::time::Duration;

    use loom::sync::atomic;
    pub(crate) use loom::sync::atomic::{AtomicPtr, fence};
    pub(crate) use loom::sync::{Condvar, Mutex, MutexGuard};
    pub(crate) use loom::thread::{Builder as ThreadBuilder, JoinHandle, yield_now};

    /// Loom's macro does not take `const` blocks.
    macro_rules! const_thread_local {
        ($($(#[$meta:meta])* static $name:ident: $type:ty = const $value:block;)*) => {
            loom::thread_local!($($(#[$meta])* static $name: $type = $value;)*);
        };
    }
    pub(crate) use const_thread_local as thread_local;

    macro_rules! atomics {
        ($($name:ident($value:ty)),*) => {$(
            #[derive(Default)]
            pub(crate) struct $name(atomic::$name);

            #[allow(dead_code, reason = "the runtime does not call each method on each type")]
            impl $name {
                pub(crate) fn new(value: $value) -> Self {
                    Self(atomic::$name::new(value))
                }

                /// Loom leaves a store unordered with another thread's update, so that a later
                /// load may see either, for ever: a released spin lock could stay locked. Real
                /// writes to one place have one order, and so do loom's swaps.
                pub(crate) fn store(&self, value: $value, order: Ordering) {
                    self.0.swap(value, order);
                }
            }

            impl Deref for $name {
                type Target = atomic::$name;

                fn deref(&self) -> &Self::Target {
                    &self.0
                }
            }
        )*};
    }
    atomics!(AtomicBool(bool), AtomicU64(u64), AtomicUsize(usize));

    pub(super) fn tick() -> Duration {
        Duration::from_micros(1)
    }

    /// Stands for plain memory. Fails the model unless each write, and the making of the detector,
    /// is ordered with every other access by happens-before.
    #[derive(Default)]
    pub(super) struct RaceDetector(loom::cell::UnsafeCell<()>);

    impl RaceDetector {
        pub(super) fn read(&self) {
            self.0.with(|_| ());
        }

        pub(super) fn write(&self) {
            self.0.with_mut(|_| ());
        }
    }
}

/// Yields, or the thread that is waited for would never get to run.
pub(crate) fn spin_loop() {
    yield_now();
}

pub(crate) fn sleep(time: Duration) {
    advance_clock(time);
    yield_now();
}

pub(crate) fn nap() {
    yield_now();
}

pub(crate) fn can_fence_all_threads() -> bool {
    true
}

/// Shuttle orders everything. Under loom, the other threads have a fence of their own in its place.
pub(crate) fn fence_all_threads() -> bool {
    fence(SeqCst);
    true
}

tool::thread_local! {
    static CLOCK: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

fn advance_clock(time: Duration) -> Duration {
    CLOCK.with(|clock| {
        clock.update(|now| now + time);
        clock.get()
    })
}

/// A reading of the thread's own clock, which moves only when the thread reads it or sleeps.
#[derive(Clone, Copy)]
pub(crate) struct Instant(Duration);

impl Instant {
    pub(crate) fn now() -> Self {
        Self(advance_clock(tick()))
    }

    pub(crate) fn duration_since(self, earlier: Self) -> Duration {
        self.0.saturating_sub(earlier.0)
    }
}

/// A field that notices the use of its owner after the owner's end. Under loom, it also notices a
/// use that races with the owner's start or end.
pub(crate) struct Liveness {
    /// [`Self::ALIVE`] until the drop. Not a flag, since a later frame may overwrite it.
    mark: u64,
    races: RaceDetector,
}

impl Liveness {
    const ALIVE: u64 = 0x5eed_a11f_e0f0_ca11;

    pub(crate) fn new() -> Self {
        Self {
            mark: Self::ALIVE,
            races: RaceDetector::default(),
        }
    }

    pub(crate) fn check(&self) {
        assert!(self.mark == Self::ALIVE, "a call was used after its end");
        self.races.read();
    }
}

impl Drop for Liveness {
    fn drop(&mut self) {
        self.mark = 0;
        // Keeps the compiler from removing a store that nothing may legally read.
        std::hint::black_box(&self.mark);
        if !std::thread::panicking() {
            self.races.write();
        }
    }
}

/// Stands in for crossbeam's queue. A push happens-before the steal of its item, and that is all: the
/// real one has `SeqCst` accesses too, on which the runtime must not rely.
pub(crate) struct Injector<T> {
    /// Whoever lowers this has won an item.
    len: AtomicUsize,
    /// The tools do not see std's lock, so it orders nothing. No switch happens while it is held.
    items: std::sync::Mutex<VecDeque<T>>,
}

impl<T> Default for Injector<T> {
    fn default() -> Self {
        Self {
            len: AtomicUsize::new(0),
            items: std::sync::Mutex::default(),
        }
    }
}

impl<T> Injector<T> {
    pub(crate) fn len(&self) -> usize {
        self.len.load(Relaxed)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub(crate) fn push(&self, item: T) {
        unpoisoned(self.items.lock()).push_back(item);
        self.len.fetch_add(1, Release);
    }

    pub(crate) fn steal(&self) -> Steal<T> {
        match (self.len).fetch_update(Acquire, Relaxed, |len| len.checked_sub(1)) {
            Ok(_) => Steal::Success(
                unpoisoned(self.items.lock())
                    .pop_front()
                    .expect("it was counted"),
            ),
            Err(_) => Steal::Empty,
        }
    }
}
