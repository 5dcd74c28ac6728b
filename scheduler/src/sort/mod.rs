//! A stable merge sort: std sorts the pieces, and the merges are parallel too. The unstable sort
//! is in `quick`, and the sort by cached keys in `cached`.
//!
//! **Trusted.** `merge` relies on `halves` and `fork` running both parts, or its buffer is not
//! full.

mod cached;
#[allow(unsafe_code, reason = "elements move through a buffer")]
mod merge;
#[allow(unsafe_code, reason = "one element is held outside the slice")]
mod partition;
mod quick;

use std::cmp::Ordering;
use std::mem::MaybeUninit;

use crate::join;
use crate::pool::hosted;
use crate::runtime::Context;
use crate::thread_count;

pub(crate) use cached::sort_by_cached_key;
pub(crate) use quick::sort_unstable;

/// A shorter slice is not worth cutting in four.
const MIN_SPLIT: usize = 2048;
/// In the background no longer piece is shared, since a worker cannot leave it for other work.
const MAX_BACKGROUND_SPLIT: usize = 1 << 16;

/// Sorts `items`, keeping equal ones in order. See [`parallel_sort_by`].
///
/// ```
/// let mut numbers = [3, 1, 2];
/// scheduler::parallel_sort(&mut numbers);
/// assert_eq!(numbers, [1, 2, 3]);
/// ```
pub fn parallel_sort<T: Ord + Send>(items: &mut [T]) {
    parallel_sort_by(items, T::cmp);
}

/// Sorts `items` by a key, which is computed for every comparison. See [`parallel_sort_by`].
///
/// ```
/// let mut words = ["three", "one", "two"];
/// scheduler::parallel_sort_by_key(&mut words, |word| word.len());
/// assert_eq!(words, ["one", "two", "three"]);
/// ```
pub fn parallel_sort_by_key<T: Send, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K + Sync) {
    parallel_sort_by(items, |a, b| key(a).cmp(&key(b)));
}

/// Sorts `items` by `compare`, keeping equal ones in order.
///
/// Allocates a buffer as large as `items`, beside what [`slice::sort_by`] needs for the pieces.
///
/// # Panics
///
/// Passes on a panic of `compare`, and may panic if it is no total order. In both cases `items`
/// keeps each of its elements exactly once, in some order.
///
/// ```
/// let mut depths = [0.5_f32, 2.0, 1.0];
/// scheduler::parallel_sort_by(&mut depths, |a, b| b.total_cmp(a));
/// assert_eq!(depths, [2.0, 1.0, 0.5]);
/// ```
pub fn parallel_sort_by<T: Send>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering + Sync) {
    hosted(|| sort_all(items, &compare));
}

fn sort_all<T: Send>(items: &mut [T], compare: &(impl Fn(&T, &T) -> Ordering + Sync)) {
    if items.len() < MIN_SPLIT || size_of::<T>() == 0 || thread_count() == 1 {
        return items.sort_by(compare);
    }
    let mut buffer = Box::new_uninit_slice(items.len());
    let pieces = match is_background() {
        true => items.len() / MIN_SPLIT,
        false => 2 * thread_count(),
    };
    sort(items, &mut buffer, pieces, compare);
}

/// Sorts `items` in at least `pieces` pieces. Four at a time, so that the two rounds of merging end
/// where they began.
fn sort<T: Send>(
    items: &mut [T],
    buffer: &mut [MaybeUninit<T>],
    pieces: usize,
    compare: &(impl Fn(&T, &T) -> Ordering + Sync),
) {
    if pieces == 1 || items.len() < MIN_SPLIT {
        return items.sort_by(compare);
    }
    halves(items, buffer, |half, buffer| {
        halves(half, buffer, |quarter, buffer| {
            sort(quarter, buffer, pieces.div_ceil(4), compare)
        });
    });
    let middle = items.len() / 2;
    let seams = [middle / 2, middle, middle + (items.len() - middle) / 2];
    if seams
        .iter()
        .any(|&seam| compare(&items[seam], &items[seam - 1]).is_lt())
    {
        merge::merge_quarters(items, buffer, compare);
    }
}

/// Runs `task` on the first halves of both slices beside the second halves.
fn halves<T: Send>(
    items: &mut [T],
    buffer: &mut [MaybeUninit<T>],
    task: impl Fn(&mut [T], &mut [MaybeUninit<T>]) + Sync,
) {
    let len = items.len();
    let (front, back) = items.split_at_mut(len / 2);
    let (front_buffer, back_buffer) = buffer.split_at_mut(front.len());
    fork(
        len,
        || task(front, front_buffer),
        || task(back, back_buffer),
    );
}

/// Runs the two parts of the work on `len` elements.
#[inline]
fn fork(len: usize, a: impl FnOnce(), b: impl FnOnce() + Send) {
    if len > MAX_BACKGROUND_SPLIT && is_background() {
        a();
        b();
    } else {
        join::fork(a, b);
    }
}

fn is_background() -> bool {
    Context::current(|context| context.is_some_and(Context::is_background))
}
