//! A whole parallel iterator as a serial one, for the inner iterators of `flat_map`.
//!
//! It must stay lazy, because a search may stop within an inner iterator that has no end.

use std::cell::Cell;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};
use std::{future, iter, mem};

use super::ParallelIterator;
use super::drive::Cursor;

/// The positions that `suspend` claims at a time. Not all at once, because a range of 2⁶⁴ items
/// refuses a claim that reaches its end.
const STRETCH: usize = 1 << 16;

#[inline]
pub(super) fn serial<I: ParallelIterator>(iter: I) -> impl Iterator<Item = I::Item> {
    Serial {
        exact: iter.par_shape().exact,
        cursor: Some(Cursor::new(iter)),
        suspended: None,
        suspend,
    }
}

struct Serial<I, S> {
    exact: bool,
    /// Moves into `suspended` at the first `next`, unless each position holds one item.
    cursor: Option<Cursor<I>>,
    suspended: Option<S>,
    /// Always the function of this name. As a field, it lets `S` be a type that has no name.
    suspend: fn(Cursor<I>) -> S,
}

impl<I: ParallelIterator, S: Iterator<Item = I::Item>> Iterator for Serial<I, S> {
    type Item = I::Item;

    #[inline]
    fn next(&mut self) -> Option<I::Item> {
        if self.exact {
            return self.cursor.as_mut()?.advance(1)?.items().next();
        }
        if let Some(cursor) = self.cursor.take() {
            self.suspended = Some((self.suspend)(cursor));
        }
        self.suspended.as_mut()?.next()
    }

    #[inline]
    fn fold<B, F: FnMut(B, I::Item) -> B>(self, init: B, fold: F) -> B {
        let Some(mut cursor) = self.cursor else {
            return self.suspended.into_iter().flatten().fold(init, fold);
        };
        let folded = match cursor.advance(usize::MAX) {
            Some(rest) => rest.items().fold(init, fold),
            None => init,
        };
        // Before the return, because Rust leaks a return value if a local's destructor panics.
        drop(cursor);
        folded
    }
}

/// The items of `cursor`, one at a time, however many a position holds.
///
/// A chunk's serial iterator borrows the cursor, so no struct can hold both. An `async` block can:
/// here it serves as a generator, which puts an item in a slot and then suspends.
fn suspend<I: ParallelIterator>(mut cursor: Cursor<I>) -> impl Iterator<Item = I::Item> {
    let slot = Rc::new(Cell::new(None));
    let output = Rc::clone(&slot);
    let mut generator = Box::pin(async move {
        while let Some(chunk) = cursor.advance(STRETCH) {
            for item in chunk.items() {
                output.set(Some(item));
                let mut resumed = false;
                future::poll_fn(|_| match mem::replace(&mut resumed, true) {
                    true => Poll::Ready(()),
                    false => Poll::Pending,
                })
                .await;
            }
        }
    });
    let next = move || {
        let _ = (generator.as_mut()).poll(&mut Context::from_waker(Waker::noop()));
        slot.take()
    };
    // The slot stays empty only when the generator ends, and it must not be polled after that.
    iter::from_fn(next).fuse()
}
