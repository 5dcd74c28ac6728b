//! Every atomic, lock and thread-local of this crate comes from here: the target's, or shuttle's in
//! the build that `.ci/shuttle` checks.

use std::sync::PoisonError;

#[cfg(checked)]
pub(crate) use shuttle::{
    sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, fence},
    sync::{Mutex, MutexGuard, RwLock},
    thread_local,
};
#[cfg(not(checked))]
pub(crate) use {
    scheduler::__interop::target::{Mutex, MutexGuard, RwLock},
    std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, fence},
    std::thread_local,
};

/// Ignores poison. No lock in this crate guards state that a panic can leave half changed.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
