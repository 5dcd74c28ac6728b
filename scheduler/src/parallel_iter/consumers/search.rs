//! Consumers that may stop before the end.
//!
//! A find must stop the chunks after it, but not those before it, which may hold an earlier one.
//! So threads share a limit instead of a flag: a chunk runs while it starts below the limit.

use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::parallel_iter::ParallelIterator;
use crate::parallel_iter::drive::{self, Chunk};
use crate::sync::unpoisoned;
use crate::unwind::on_panic;

/// Which of several finds will do.
#[derive(Clone, Copy)]
pub(crate) enum Wanted {
    First,
    Any,
}

/// The position from which on nothing needs to be looked at.
///
/// Its accesses are relaxed and pair with nothing. It only falls, so a stale value costs some
/// needless work and never a result; and the finds themselves travel under a lock.
pub(super) struct Limit(AtomicUsize);

impl Limit {
    #[inline]
    fn allows(&self, position: usize) -> bool {
        position < self.0.load(Relaxed)
    }

    #[inline]
    fn lower_to(&self, position: usize) {
        self.0.fetch_min(position, Relaxed);
    }

    /// The first `Some` that `f` returns in `chunk`, unless the chunk ceases to matter before that.
    #[inline]
    pub(super) fn find_map<I: ParallelIterator, R>(
        &self,
        chunk: Chunk<'_, I>,
        f: impl FnMut(I::Item) -> Option<R>,
    ) -> Option<R> {
        let start = chunk.range().start;
        let mut items = chunk.items().take_while(|_| self.allows(start));
        let found = items.find_map(f);
        // Before the return, because Rust leaks a return value if a local's destructor panics.
        drop(items);
        found
    }
}

/// Calls `task` for the chunks of `iter` until the wanted `Some` is known. `init` makes a state for
/// each run of chunks.
pub(super) fn search<I: ParallelIterator, R: Send, S>(
    iter: I,
    wanted: Wanted,
    init: impl Fn() -> S + Sync,
    task: impl Fn(&mut S, Chunk<'_, I>, &Limit) -> Option<R> + Sync,
) -> Option<R> {
    let limit = Limit(AtomicUsize::new(usize::MAX));
    // The find of the earliest chunk so far, with that chunk's start.
    let best = Mutex::new(None);
    let run = |state: &mut S, chunk: Chunk<'_, I>| {
        let start = chunk.range().start;
        if limit.allows(start)
            && let Some(found) = on_panic(|| task(state, chunk, &limit), || limit.lower_to(0))
        {
            limit.lower_to(match wanted {
                Wanted::First => start,
                Wanted::Any => 0,
            });
            let mut best = unpoisoned(best.lock());
            if best.as_ref().is_none_or(|(other, _)| start < *other) {
                *best = Some((start, found));
            }
        }
    };
    drive::in_waves(iter, init, run, || !limit.allows(usize::MAX - 1));
    let best = unpoisoned(best.into_inner());
    best.map(|(_, found)| found)
}

pub(crate) fn find_map<I: ParallelIterator, R: Send>(
    iter: I,
    wanted: Wanted,
    f: impl Fn(I::Item) -> Option<R> + Sync,
) -> Option<R> {
    search(
        iter,
        wanted,
        || (),
        |(), chunk, limit| limit.find_map(chunk, &f),
    )
}

pub(crate) fn first_failure<I: ParallelIterator<Item: Try>>(outcomes: I) -> I::Item {
    let failure = outcomes.find_first(Try::is_failure);
    failure.unwrap_or_else(Try::success)
}

/// What the closure of `try_for_each` may return.
#[diagnostic::on_unimplemented(
    message = "this closure must return `Result<(), E>`, `Option<()>` or `ControlFlow<B>`, not `{Self}`"
)]
pub trait Try {
    /// The outcome if no item fails.
    fn success() -> Self;

    /// Whether this stops the iterator.
    fn is_failure(&self) -> bool;
}

impl<E> Try for Result<(), E> {
    fn success() -> Self {
        Ok(())
    }

    fn is_failure(&self) -> bool {
        self.is_err()
    }
}

impl Try for Option<()> {
    #[inline]
    fn success() -> Self {
        Some(())
    }

    #[inline]
    fn is_failure(&self) -> bool {
        self.is_none()
    }
}

impl<B> Try for ControlFlow<B> {
    fn success() -> Self {
        Self::Continue(())
    }

    fn is_failure(&self) -> bool {
        self.is_break()
    }
}
