//! The consumer that stops at a find.

use std::marker::PhantomData;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::parallel_iter::ParallelIterator;
use crate::parallel_iter::consumer::{Combine, Consumer, SinkOf};
use crate::parallel_iter::drive::consume;
use crate::parallel_iter::shape::Cut;

/// A `Some` that `f` returns: the first in the items' order, unless `ANY` will do.
#[inline]
pub(crate) fn find_map<const ANY: bool, I: ParallelIterator, R: Send>(
    iter: I,
    f: impl Fn(I::Item) -> Option<R> + Sync,
) -> Option<R> {
    let consumer = Find::<ANY, R, _> {
        f,
        has_found: AtomicBool::new(false),
        find: PhantomData,
    };
    consume(iter, consumer).map(|it| it.value)
}

struct Found<R> {
    value: R,
    /// It may lie beyond the end of a `while_some`.
    is_provisional: bool,
}

struct Find<const ANY: bool, R, F> {
    f: F,
    /// It only spares needless work, so it is relaxed.
    has_found: AtomicBool,
    find: PhantomData<fn() -> R>,
}

impl<const ANY: bool, R: Send, F: Sync> Combine for Find<ANY, R, F> {
    type Scratch = ();
    type Part = Found<R>;
    const CUT: Cut = Cut::Anywhere;
    const STOPS: bool = true;

    fn combine(&self, mut left: Found<R>, mut right: Found<R>) -> Found<R> {
        // A sure find stops all threads, perhaps before one has come to the end that rules the other out.
        if ANY && left.is_provisional && !right.is_provisional {
            std::mem::swap(&mut left, &mut right);
        }
        // Before the return, because Rust leaks a return value if a local's destructor panics.
        drop(right);
        left
    }

    #[inline]
    fn is_final(&self, _: &Found<R>) -> bool {
        true
    }

    #[inline]
    fn is_stopped(&self) -> bool {
        ANY && self.has_found.load(Relaxed)
    }
}

impl<const ANY: bool, T, R: Send, F: Fn(T) -> Option<R> + Sync> Consumer<T> for Find<ANY, R, F> {
    #[inline]
    fn add(&self, sink: SinkOf<'_, Self>, mut items: impl Iterator<Item = T>) {
        if sink.part.is_none()
            && let Some(value) = items.find_map(&self.f)
        {
            let is_provisional = sink.place.is_provisional;
            *sink.part = Some(Found {
                value,
                is_provisional,
            });
            self.has_found.fetch_or(!is_provisional, Relaxed);
        }
    }
}
