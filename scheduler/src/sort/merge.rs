//! Merging by bitwise copies.
//!
//! Invariant: a merge only reads its source, which owns the elements until the merge has returned.
//! Each element is copied after the last time it is compared, so what a comparator changes inside
//! an element is never lost. Whatever the comparator answers, each element is copied exactly once.

use std::cmp::Ordering;
use std::mem::MaybeUninit;
use std::{hint, ptr, slice};

use super::{fork, halves};
use crate::unwind::on_panic;

/// A shorter merge stays on one thread.
const MIN_SPLIT: usize = 4096;

/// Merges the four sorted quarters of `items`, by way of `buffer`.
pub(super) fn merge_quarters<T: Send>(
    items: &mut [T],
    buffer: &mut [MaybeUninit<T>],
    compare: &(impl Fn(&T, &T) -> Ordering + Sync),
) {
    let merge_halves = |source: &mut [T], target: &mut [MaybeUninit<T>]| {
        let (left, right) = source.split_at_mut(source.len() / 2);
        merge(left, right, target, compare);
    };

    assert_eq!(items.len(), buffer.len());
    halves(items, buffer, merge_halves);
    let len = items.len();
    let (from, to) = (buffer.as_mut_ptr().cast::<T>(), items.as_mut_ptr());
    on_panic(
        // SAFETY: the first round filled the buffer. Either this round or the copy below fills
        // `items` again, with each element once.
        || unsafe {
            merge_halves(
                slice::from_raw_parts_mut(from, len),
                slice::from_raw_parts_mut(to.cast(), len),
            );
        },
        // SAFETY: the buffer still owns all the elements, and no merge is running any more.
        || unsafe { ptr::copy_nonoverlapping(from, to, len) },
    );
}

/// Fills `target` from `left` and `right`. They are `&mut` because `T` need not be `Sync`.
fn merge<T: Send>(
    left: &mut [T],
    right: &mut [T],
    target: &mut [MaybeUninit<T>],
    compare: &(impl Fn(&T, &T) -> Ordering + Sync),
) {
    if target.len() < MIN_SPLIT {
        return merge_here(left, right, target, compare);
    }
    // Halve the longer run, and cut the other where equal elements of `left` stay first.
    let (left_cut, right_cut) = if left.len() >= right.len() {
        let cut = left.len() / 2;
        (
            cut,
            right.partition_point(|item| compare(item, &left[cut]).is_lt()),
        )
    } else {
        let cut = right.len() / 2;
        (
            left.partition_point(|item| !compare(&right[cut], item).is_lt()),
            cut,
        )
    };
    let (left_low, left_high) = left.split_at_mut(left_cut);
    let (right_low, right_high) = right.split_at_mut(right_cut);
    let (low, high) = target.split_at_mut(left_cut + right_cut);
    fork(
        low.len() + high.len(),
        || merge(left_low, right_low, low, compare),
        || merge(left_high, right_high, high, compare),
    );
}

fn merge_here<T>(
    left: &[T],
    right: &[T],
    target: &mut [MaybeUninit<T>],
    compare: &impl Fn(&T, &T) -> Ordering,
) {
    assert_eq!(left.len() + right.len(), target.len());
    let target = target.as_mut_ptr().cast::<T>();
    let (mut l, mut r) = (0, 0);
    while l < left.len() && r < right.len() {
        let take_right = compare(&right[r], &left[l]).is_lt();
        let next = hint::select_unpredictable(take_right, &right[r], &left[l]);
        // SAFETY: `l + r` is below the target's length, and the slices do not overlap.
        unsafe { ptr::copy_nonoverlapping(next, target.add(l + r), 1) };
        r += usize::from(take_right);
        l += usize::from(!take_right);
    }
    let rest = if l < left.len() {
        &left[l..]
    } else {
        &right[r..]
    };
    // SAFETY: one run is used up, so the rest of the other fills the target exactly.
    unsafe { ptr::copy_nonoverlapping(rest.as_ptr(), target.add(l + r), rest.len()) };
}
