//! The fixed orders in which the results of leaves are combined, whichever threads make them.
//!
//! Plain values go in *groups*: each group of leaves from left to right, and then the groups from left to right. A
//! thread that has a whole group runs it as a plain loop. Values that own memory go in *pairs*, up a binary tree,
//! so that few are alive at once and their merges run in parallel.
//!
//! **Trusted.** `drive` relies on `Groups::add` passing each of its leaves on once.

use std::ops::Range;

use super::consumer::Combine;
use super::runs::Made;
use crate::sync::target::Mutex;
use crate::sync::unpoisoned;

/// The leaves in a group.
const GROUP: usize = 32;

/// What a run has made of its leaves.
pub(super) struct Groups<P> {
    /// For the front run, the result of the groups that it has finished.
    total: Option<P>,
    /// For any other, the results that wait for those before them. Each has the number of its first leaf.
    waiting: Vec<(usize, P)>,
    /// The result of the leaves from `first` on.
    open: Option<P>,
    first: usize,
}

impl<P> Default for Groups<P> {
    fn default() -> Self {
        Self {
            total: None,
            waiting: Vec::new(),
            open: None,
            first: 0,
        }
    }
}

impl<P: Send> Made for Groups<P> {
    fn is_nothing(&self) -> bool {
        self.open.is_none() && self.waiting.is_empty()
    }
}

impl<P> Groups<P> {
    /// Adds `leaves` to a run that began at the leaf `start`. `append` appends some leaves to a result.
    #[inline]
    pub(super) fn add(
        &mut self,
        consumer: &impl Combine<Part = P>,
        start: usize,
        mut leaves: Range<usize>,
        mut append: impl FnMut(&mut Option<P>, Range<usize>),
    ) {
        while !leaves.is_empty() {
            let (next, offset) = (leaves.start, leaves.start % GROUP);
            // Without the beginning of its group, a leaf can be combined with nothing yet.
            let has_beginning = next - offset >= start;
            if offset == 0 || !has_beginning {
                match (start, self.open.take()) {
                    (0, open) => consumer.append(&mut self.total, open),
                    (_, open) => self.waiting.extend(open.map(|it| (self.first, it))),
                }
                self.first = next;
            }
            leaves.start += leaves
                .len()
                .min(if has_beginning { GROUP - offset } else { 1 });
            append(&mut self.open, next..leaves.start);
        }
    }

    /// The result of all leaves, from the front run and the `others`.
    #[inline]
    pub(super) fn finish(
        mut self,
        consumer: &impl Combine<Part = P>,
        others: Vec<(usize, Self)>,
    ) -> Option<P> {
        for (_, run) in others {
            for (first, part) in (run.waiting.into_iter()).chain(run.open.map(|it| (run.first, it)))
            {
                if first / GROUP != self.first / GROUP {
                    consumer.append(&mut self.total, self.open.take());
                    self.first = first;
                }
                consumer.append(&mut self.open, Some(part));
            }
        }
        consumer.append(&mut self.total, self.open);
        self.total
    }
}

/// A binary tree over `count` leaves. Whoever finishes the second of two siblings combines them.
pub(super) struct Pairs<P> {
    count: usize,
    /// The subtrees that wait for their siblings: the leaf at which the two meet, and the result.
    waiting: Mutex<Vec<(usize, Option<P>)>>,
}

impl<P> Pairs<P> {
    pub(super) fn new(count: usize) -> Self {
        let waiting = Mutex::default();
        Self { count, waiting }
    }

    pub(super) fn add(&self, consumer: &impl Combine<Part = P>, leaf: usize, mut part: Option<P>) {
        for level in 0..self.count.next_power_of_two().ilog2() {
            let seam = (leaf >> level | 1) << level;
            if seam >= self.count {
                continue;
            }
            let mut waiting = unpoisoned(self.waiting.lock());
            let Some(index) = waiting.iter().rposition(|it| it.0 == seam) else {
                return waiting.push((seam, part));
            };
            let mut sibling = waiting.swap_remove(index).1;
            drop(waiting);
            if leaf >= seam {
                std::mem::swap(&mut part, &mut sibling);
            }
            consumer.append(&mut part, sibling);
        }
        unpoisoned(self.waiting.lock()).push((0, part));
    }

    /// The result of all leaves, once each has been added.
    pub(super) fn finish(self) -> Option<P> {
        unpoisoned(self.waiting.into_inner()).pop()?.1
    }
}
