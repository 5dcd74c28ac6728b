//! Scratch values for the threads of a loop.

use std::sync::TryLockError;
use std::{fmt, vec};

use crossbeam_utils::CachePadded;

use crate::runtime::Context;
use crate::segmented_vec::SegmentedVec;
use crate::sync::target::Mutex;
use crate::sync::unpoisoned;

/// A value for each thread that asks, kept from one chunk and one loop to the next.
///
/// Which chunks meet which value varies from run to run. For a result that does not, such as a
/// floating-point sum, use [`parallel_reduce`](crate::parallel_reduce).
///
/// ```
/// use scheduler::{PerThread, parallel_for};
///
/// let found = PerThread::new();
/// parallel_for(|chunk| found.with(Vec::new, |list| list.extend(chunk.filter(|n| n % 7 == 0))), 0..700);
/// assert_eq!(found.into_iter().flatten().count(), 100);
/// ```
pub struct PerThread<T> {
    values: SegmentedVec<CachePadded<Mutex<Option<T>>>>,
}

impl<T> PerThread<T> {
    /// No values yet.
    #[must_use]
    pub const fn new() -> Self {
        Self {
            values: SegmentedVec::new(),
        }
    }

    /// Lends `body` this thread's value, which `init` makes on first use.
    ///
    /// Never waits for a value: if that one is lent out, as in a nested call, `body` gets another.
    /// Threads from outside the pool take over each other's values. If `body` panics, the value
    /// stays as it was left.
    pub fn with<R>(&self, init: impl FnOnce() -> T, body: impl FnOnce(&mut T) -> R) -> R {
        let mut index = Context::current(|context| context.map_or(0, |context| context.index));
        let mut value = loop {
            match self.values.get(index).try_lock() {
                Ok(value) => break value,
                Err(TryLockError::Poisoned(poisoned)) => break poisoned.into_inner(),
                Err(TryLockError::WouldBlock) => index += 1,
            }
        };
        body(value.get_or_insert_with(init))
    }

    /// The values made so far, to merge or to reset.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.slots().flatten()
    }

    fn slots(&mut self) -> impl Iterator<Item = &mut Option<T>> {
        self.values
            .iter_mut()
            .map(|slot| unpoisoned(slot.get_mut()))
    }
}

impl<T> IntoIterator for PerThread<T> {
    type Item = T;
    type IntoIter = vec::IntoIter<T>;

    fn into_iter(mut self) -> Self::IntoIter {
        self.slots()
            .filter_map(Option::take)
            .collect::<Vec<T>>()
            .into_iter()
    }
}

impl<T> Default for PerThread<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> fmt::Debug for PerThread<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PerThread").finish_non_exhaustive()
    }
}
