//! Collecting in order, where the number of items is not known in advance.
//!
//! A thread gets one chunk after the next, until it steals. So it keeps adding to one buffer for
//! as long as its chunks are neighbours: a *run*. That makes a few allocations for each steal,
//! however many chunks there are.

use std::mem;
use std::sync::Mutex;

use crate::sync::unpoisoned;

/// The buffers of the runs that have ended, each with the first position of its run.
pub(super) struct Runs<B>(Mutex<Vec<(usize, B)>>);

/// A buffer that is being filled. It joins the others when it is dropped.
pub(super) struct Run<'a, B: Default> {
    runs: &'a Runs<B>,
    start: Option<usize>,
    buffer: B,
}

impl<B: Default> Runs<B> {
    pub(super) fn new() -> Self {
        Self(Mutex::default())
    }

    #[inline]
    pub(super) fn start(&self) -> Run<'_, B> {
        Run {
            runs: self,
            start: None,
            buffer: B::default(),
        }
    }

    /// The buffers, in the order of their positions.
    pub(super) fn into_buffers(self) -> Vec<B> {
        let mut runs = unpoisoned(self.0.into_inner());
        runs.sort_unstable_by_key(|(start, _)| *start);
        runs.into_iter().map(|(_, buffer)| buffer).collect()
    }
}

impl<B: Default> Run<'_, B> {
    /// The buffer for the items of the run's next chunk, which starts at `position`.
    #[inline]
    pub(super) fn buffer(&mut self, position: usize) -> &mut B {
        self.start.get_or_insert(position);
        &mut self.buffer
    }
}

impl<B: Default> Drop for Run<'_, B> {
    fn drop(&mut self) {
        if let Some(start) = self.start {
            unpoisoned(self.runs.0.lock()).push((start, mem::take(&mut self.buffer)));
        }
    }
}

/// Moves the items of `buffers` to the end of `target`.
pub(super) fn concatenate<T>(buffers: Vec<Vec<T>>, target: &mut Vec<T>) {
    let mut buffers = buffers.into_iter();
    let is_new = target.capacity() == 0;
    if is_new {
        // The first buffer need not be copied, and is often the only one.
        *target = buffers.next().unwrap_or_default();
    }
    target.reserve(buffers.as_slice().iter().map(Vec::len).sum());
    buffers.for_each(|mut buffer| target.append(&mut buffer));
    // A filter makes room for items that it may not keep.
    if is_new && target.capacity() / 4 > target.len() {
        target.shrink_to_fit();
    }
}
