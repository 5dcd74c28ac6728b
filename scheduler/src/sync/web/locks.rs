//! std's locks, wrapped so that a thread which may not sleep spins for them. They have only the methods
//! that this checkout uses.
//!
//! **Trusted.** Unsafe code relies on these to exclude as std's do.
#![expect(
    clippy::missing_errors_doc,
    missing_docs,
    reason = "each method is as std's"
)]

use std::ops::{Deref, DerefMut};
use std::sync::{
    self, LockResult, PoisonError, RwLockReadGuard, RwLockWriteGuard, TryLockError, TryLockResult,
};
use std::time::Duration;

use super::{clock, may_block};

/// Nobody knows how long a wait has lasted. It counts as long, so that a worker does not learn to spin for longer.
const WAIT: Duration = Duration::from_secs(1);

/// Takes a lock by `block` if this thread may, and else by one `attempt` after another.
fn acquire<G>(
    block: impl FnOnce() -> LockResult<G>,
    attempt: impl Fn() -> TryLockResult<G>,
) -> LockResult<G> {
    while !may_block() {
        match attempt() {
            Ok(guard) => return Ok(guard),
            Err(TryLockError::Poisoned(error)) => return Err(error),
            Err(TryLockError::WouldBlock) => std::hint::spin_loop(),
        }
    }
    block()
}

#[derive(Debug, Default)]
pub struct Mutex<T: ?Sized>(sync::Mutex<T>);

/// It knows its mutex, so that a [`Condvar`] can unlock that and lock it again.
#[derive(Debug)]
pub struct MutexGuard<'a, T: ?Sized> {
    mutex: &'a Mutex<T>,
    guard: sync::MutexGuard<'a, T>,
}

impl<T> Mutex<T> {
    pub const fn new(value: T) -> Self {
        Self(sync::Mutex::new(value))
    }

    pub fn into_inner(self) -> LockResult<T> {
        self.0.into_inner()
    }
}

impl<T> From<T> for Mutex<T> {
    fn from(value: T) -> Self {
        Self::new(value)
    }
}

impl<T: ?Sized> Mutex<T> {
    pub fn lock(&self) -> LockResult<MutexGuard<'_, T>> {
        self.wrap(acquire(|| self.0.lock(), || self.0.try_lock()))
    }

    pub fn try_lock(&self) -> TryLockResult<MutexGuard<'_, T>> {
        match self.0.try_lock() {
            Ok(guard) => Ok(self.wrap(Ok(guard))?),
            Err(TryLockError::Poisoned(error)) => Ok(self.wrap(Err(error))?),
            Err(TryLockError::WouldBlock) => Err(TryLockError::WouldBlock),
        }
    }

    pub fn get_mut(&mut self) -> LockResult<&mut T> {
        self.0.get_mut()
    }

    pub fn clear_poison(&self) {
        self.0.clear_poison();
    }

    fn wrap<'a>(
        &'a self,
        locked: LockResult<sync::MutexGuard<'a, T>>,
    ) -> LockResult<MutexGuard<'a, T>> {
        let wrap = |guard| MutexGuard { mutex: self, guard };
        (locked.map(wrap)).map_err(|error| PoisonError::new(wrap(error.into_inner())))
    }
}

impl<T: ?Sized> Deref for MutexGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.guard
    }
}

impl<T: ?Sized> DerefMut for MutexGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.guard
    }
}

#[derive(Debug, Default)]
pub struct Condvar(sync::Condvar);

impl Condvar {
    pub const fn new() -> Self {
        Self(sync::Condvar::new())
    }

    /// A thread that may not sleep only lets go of the lock for a moment. Any wait may end that early.
    pub fn wait<'a, T>(&self, locked: MutexGuard<'a, T>) -> LockResult<MutexGuard<'a, T>> {
        let MutexGuard { mutex, guard } = locked;
        if may_block() {
            clock::advance(WAIT);
            return mutex.wrap(self.0.wait(guard));
        }
        drop(guard);
        mutex.lock()
    }

    /// Only the starter of a std thread, or such a thread, waits with a timeout. This target has none.
    pub fn wait_timeout<'a, T>(
        &self,
        locked: MutexGuard<'a, T>,
        time: Duration,
    ) -> LockResult<(MutexGuard<'a, T>, sync::WaitTimeoutResult)> {
        let MutexGuard { mutex, guard } = locked;
        let wrap = |(guard, timeout)| (MutexGuard { mutex, guard }, timeout);
        let waited = self.0.wait_timeout(guard, time);
        (waited.map(wrap)).map_err(|error| PoisonError::new(wrap(error.into_inner())))
    }

    pub fn notify_one(&self) {
        self.0.notify_one();
    }

    pub fn notify_all(&self) {
        self.0.notify_all();
    }
}

#[derive(Debug, Default)]
pub struct RwLock<T>(sync::RwLock<T>);

impl<T> RwLock<T> {
    pub fn read(&self) -> LockResult<RwLockReadGuard<'_, T>> {
        acquire(|| self.0.read(), || self.0.try_read())
    }

    pub fn write(&self) -> LockResult<RwLockWriteGuard<'_, T>> {
        acquire(|| self.0.write(), || self.0.try_write())
    }
}

#[derive(Debug)]
pub struct OnceLock<T> {
    value: sync::OnceLock<T>,
    /// Lets one thread at a time into `value`, which would put a second to sleep.
    turn: Mutex<()>,
}

impl<T> OnceLock<T> {
    pub const fn new() -> Self {
        Self {
            value: sync::OnceLock::new(),
            turn: Mutex::new(()),
        }
    }

    pub fn get_or_init(&self, make: impl FnOnce() -> T) -> &T {
        self.value.get().unwrap_or_else(|| {
            let _turn = self.turn.lock();
            self.value.get_or_init(make)
        })
    }

    pub fn get_mut(&mut self) -> Option<&mut T> {
        self.value.get_mut()
    }
}

impl<T> Default for OnceLock<T> {
    fn default() -> Self {
        Self::new()
    }
}
