//! The primitives of the lock-free protocols: std's in a normal build and loom's in a model, so
//! that the code that is checked is the code that ships.

use std::sync::{LockResult, PoisonError};

#[cfg(all(test, loom))]
pub(crate) use loom::{
    sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, fence},
    sync::{Condvar, Mutex},
    thread::yield_now,
};
#[cfg(not(all(test, loom)))]
pub(crate) use std::{
    sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, fence},
    sync::{Condvar, Mutex},
    thread::yield_now,
};

/// Ignores poison. No lock in this crate guards state that a panic can leave half changed.
pub(crate) fn unpoisoned<T>(result: LockResult<T>) -> T {
    result.unwrap_or_else(PoisonError::into_inner)
}
