//! A lock for a few instructions' work.
//!
//! Invariant: only the one guard reaches the value.
//!
//! Each fork and loop takes its queue's lock twice. std's mutex would double that cost, since it needs an
//! atomic update to unlock too.

use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::sync::{AtomicBool, nap, spin_loop};

/// If a lock is held for longer than this many pauses, its holder has lost its core.
const SPINS: u32 = 200;

#[derive(Default)]
#[repr(C)] // The flag shares a cache line with the start of the value.
pub(super) struct SpinLock<T> {
    locked: AtomicBool,
    value: UnsafeCell<T>,
}

// SAFETY: as for a mutex: one thread at a time has the value.
unsafe impl<T: Send> Sync for SpinLock<T> {}

/// The marker makes it `Sync` only if the value is.
pub(super) struct Guard<'a, T>(&'a SpinLock<T>, PhantomData<&'a mut T>);

impl<T> SpinLock<T> {
    pub(super) fn new(value: T) -> Self {
        Self {
            locked: AtomicBool::new(false),
            value: UnsafeCell::new(value),
        }
    }

    #[inline]
    pub(super) fn is_locked(&self) -> bool {
        self.locked.load(Relaxed)
    }

    /// Reads first, so that a crowd of losers does not take the cache line from the holder.
    #[inline]
    pub(super) fn try_lock(&self) -> Option<Guard<'_, T>> {
        if self.is_locked() { None } else { self.take() }
    }

    #[inline]
    pub(super) fn lock(&self) -> Guard<'_, T> {
        self.take().unwrap_or_else(|| self.lock_contended())
    }

    #[inline]
    fn take(&self) -> Option<Guard<'_, T>> {
        // Pairs with the `Release` in `Guard::drop`: takes the value over from its last holder.
        (!self.locked.swap(true, Acquire)).then(|| Guard(self, PhantomData))
    }

    #[cold]
    fn lock_contended(&self) -> Guard<'_, T> {
        loop {
            for _ in 0..SPINS {
                spin_loop();
                if let Some(guard) = self.try_lock() {
                    return guard;
                }
            }
            nap();
        }
    }
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: this is the one guard.
        unsafe { &*self.0.value.get() }
    }
}

impl<T> DerefMut for Guard<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: this is the one guard.
        unsafe { &mut *self.0.value.get() }
    }
}

impl<T> Drop for Guard<'_, T> {
    #[inline]
    fn drop(&mut self) {
        self.0.locked.store(false, Release); // Pairs with the `Acquire` in `take`.
    }
}
