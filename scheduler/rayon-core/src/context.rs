//! What a closure is told about where it runs.

use std::marker::PhantomData;

/// Tells a closure of [`join_context`](crate::join_context) how it was called.
#[derive(Debug)]
pub struct FnContext {
    migrated: bool,
    /// It is about one thread, and stays there.
    not_send: PhantomData<*const ()>,
}

impl FnContext {
    #[inline]
    pub(crate) fn new(migrated: bool) -> Self {
        Self {
            migrated,
            not_send: PhantomData,
        }
    }

    /// Whether the closure runs on another thread than the one that passed it, or was passed from
    /// outside the pool.
    #[inline]
    #[must_use]
    pub fn migrated(&self) -> bool {
        self.migrated
    }
}

/// Tells a broadcast's closure where it runs.
#[derive(Debug)]
pub struct BroadcastContext<'a> {
    index: usize,
    num_threads: usize,
    /// It is about one thread, and stays there.
    not_send: PhantomData<&'a *const ()>,
}

impl BroadcastContext<'_> {
    pub(crate) fn new(index: usize, num_threads: usize) -> Self {
        Self {
            index,
            num_threads,
            not_send: PhantomData,
        }
    }

    /// This thread's index, below [`Self::num_threads`].
    #[must_use]
    pub fn index(&self) -> usize {
        self.index
    }

    /// How many threads the broadcast reaches.
    #[must_use]
    pub fn num_threads(&self) -> usize {
        self.num_threads
    }
}
