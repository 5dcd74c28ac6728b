//! Where scratch states and accumulators come from: a closure, or clones of a value.

use crate::sync::target::Mutex;
use crate::sync::unpoisoned;

/// Makes values on any thread.
pub trait Make: Send + Sync {
    /// What it makes.
    type Value;

    /// One more.
    fn make(&self) -> Self::Value;
}

impl<T, F: Fn() -> T + Send + Sync> Make for F {
    type Value = T;

    #[inline]
    fn make(&self) -> T {
        self()
    }
}

/// A value to clone. It is locked meanwhile, because it need not be `Sync`.
#[derive(Debug)]
pub struct Original<T>(Mutex<T>);

impl<T> Original<T> {
    pub(super) fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }
}

impl<T: Clone + Send> Make for Original<T> {
    type Value = T;

    fn make(&self) -> T {
        // A `clone` that panicked is on its way to the caller, and must not be joined by a second panic.
        unpoisoned(self.0.lock()).clone()
    }
}

impl<T: Clone> Clone for Original<T> {
    fn clone(&self) -> Self {
        Self::new(unpoisoned(self.0.lock()).clone())
    }
}

/// Clones of `original`, by way of one that this thread keeps in `own`, so that they need no lock.
#[inline]
pub(super) fn clone_of<T: Clone + Send>(original: &Original<T>, own: &mut Option<T>) -> T {
    own.get_or_insert_with(|| original.make()).clone()
}
