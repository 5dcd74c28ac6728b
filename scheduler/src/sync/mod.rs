//! Every atomic, lock, queue, thread and clock of the runtime comes from here. They are std's and
//! crossbeam's in a normal build, and those of loom, shuttle or the simulator otherwise. So the
//! code that is checked is the code that ships.
//!
//! Locks and the clock pass through `target`, since a browser needs its own. Code that no checker covers
//! takes its locks from there.
//!
//! **Trusted.** Unsafe code relies on these to behave as std's and crossbeam's do.

#[cfg(any(checked, all(test, any(loom, shuttle))))]
mod checked;
#[cfg_attr(
    all(target_family = "wasm", target_os = "unknown"),
    path = "web/mod.rs"
)]
#[cfg_attr(
    not(all(target_family = "wasm", target_os = "unknown")),
    path = "native.rs"
)]
pub mod target;

use std::sync::{LockResult, PoisonError};

#[cfg(any(checked, all(test, any(loom, shuttle))))]
pub(crate) use checked::*;
#[cfg(simulated)]
pub(crate) use virtual_cores::primitives::*;
#[cfg(not(any(simulated, checked, all(test, any(loom, shuttle)))))]
pub(crate) use {
    crate::os::{can_fence_all_threads, fence_all_threads, nap},
    crossbeam_deque::Injector,
    std::hint::spin_loop,
    std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize, fence},
    std::thread::{Builder as ThreadBuilder, JoinHandle, yield_now},
    std::thread_local,
    target::{Condvar, Instant, Mutex, MutexGuard, sleep},
};

/// Under loom and shuttle, this field notices the use of its owner after the owner's end.
#[cfg(not(any(checked, all(test, any(loom, shuttle)))))]
pub(crate) struct Liveness;

#[cfg(not(any(checked, all(test, any(loom, shuttle)))))]
impl Liveness {
    pub(crate) fn new() -> Self {
        Self
    }

    pub(crate) fn check(&self) {}
}

/// Ignores poison. No lock in this crate guards state that a panic can leave half changed.
pub(crate) fn unpoisoned<T>(result: LockResult<T>) -> T {
    result.unwrap_or_else(PoisonError::into_inner)
}
