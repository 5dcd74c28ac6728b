//! A loop whose threads keep state from one chunk to the next.
//!
//! A thread gets one chunk after the next, until it steals: a *run*. Each run has scratch and a result of its own,
//! so there are a few of them for each steal, however many chunks there are. The caller brings its own, which
//! serve all of a loop that nobody helps with. Such a loop takes no lock and allocates nothing.
//!
//! **Trusted.** `drive` relies on each chunk being passed on at most once, and `fill` on all having run.

use std::ops::Range;
use std::sync::Mutex;

use super::home::Home;
use crate::ParallelRange;
use crate::loops::{Run, parallel_for_runs};
use crate::sync::unpoisoned;

/// What a run has made.
pub(super) trait Made: Default + Send {
    fn is_nothing(&self) -> bool;
}

impl Made for () {
    fn is_nothing(&self) -> bool {
        true
    }
}

impl<P: Send> Made for Option<P> {
    fn is_nothing(&self) -> bool {
        self.is_none()
    }
}

/// Calls `task` for each chunk of `range`, with its thread's two kinds of scratch, what its run has made, and where
/// the run began.
///
/// `front` is for the run from the range's start. Returns where the others began and what they have made, in order.
#[inline]
pub(super) fn in_runs<A: Default, B: Default, M: Made>(
    range: ParallelRange,
    (a, b): (&mut A, &mut B),
    front: &mut M,
    task: impl Fn((&mut A, &mut B), &mut M, usize, Range<usize>) + Sync,
) -> Vec<(usize, M)> {
    // The last field is where the front run ends.
    let home = Home::new((a, b, front, range.begin));
    let others = Mutex::new(Vec::new());
    let body = |run: Run<'_>| {
        home.with(|home| {
            let (mut own_a, mut own_b, mut made) = <(A, B, M)>::default();
            let (a, b, mut front) = match home {
                Some((a, b, front, end)) => (&mut **a, &mut **b, Some((&mut **front, end))),
                None => (&mut own_a, &mut own_b, None),
            };
            let mut start = None;
            run.for_each(|chunk| {
                let (made, start) = match &mut front {
                    Some((front, end)) if **end == chunk.start => {
                        **end = chunk.end;
                        (&mut **front, range.begin)
                    }
                    _ => (&mut made, *start.get_or_insert(chunk.start)),
                };
                task((a, b), made, start, chunk);
            });
            if let Some(start) = start.filter(|_| !made.is_nothing()) {
                unpoisoned(others.lock()).push((start, made));
            }
        });
    };
    parallel_for_runs(body, range);
    let mut others = unpoisoned(others.into_inner());
    others.sort_unstable_by_key(|(start, _)| *start);
    others
}
