//! An unstable sort in place: quicksort cuts the slice into pieces, and std's stable sort does each piece.
//!
//! The cuts depend on the data alone, so equal elements end in the same order on any number of threads, and on any machine. std's unstable sort would not do:
//! it chooses its methods by the size of an element, and may change them with the version of Rust.

use std::cmp::Ordering;

use super::cached::permute;
use super::fork;
use super::partition::partition;
use crate::pool::hosted;

/// A piece of this length is not cut.
const PIECE: usize = 1024;

/// Larger elements are sorted by their indices, and then moved once. That changes no result.
const LARGE: usize = 48;

pub(crate) fn sort_unstable<T: Send>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering + Sync) {
    hosted(|| sort_all(items, &compare));
}

fn sort_all<T: Send>(items: &mut [T], compare: &(impl Fn(&T, &T) -> Ordering + Sync)) {
    if items.len() <= PIECE {
        return sort_piece(items, compare);
    }
    // On shuffled input, both checks end within a few elements.
    if items.is_sorted_by(|a, b| compare(a, b).is_le()) {
        return;
    }
    if items.is_sorted_by(|a, b| compare(a, b).is_ge()) {
        return items.reverse();
    }
    // Input that defeats the pivots for this many levels goes to std, whose worst case is O(n log n).
    let depth = 2 * items.len().ilog2();
    sort(items, depth, compare);
}

fn sort<T: Send>(items: &mut [T], depth: u32, compare: &(impl Fn(&T, &T) -> Ordering + Sync)) {
    let len = items.len();
    if len <= PIECE {
        return sort_piece(items, compare);
    }
    if depth == 0 {
        return items.sort_by(compare);
    }
    let (below, above) = split(items, compare);
    let sort = |side| sort(side, depth - 1, compare);
    fork(len, || sort(below), || sort(above));
}

/// A stable sort.
fn sort_piece<T>(items: &mut [T], compare: &impl Fn(&T, &T) -> Ordering) {
    if size_of::<T>() <= LARGE {
        return items.sort_by(compare);
    }
    let mut order: Vec<usize> = (0..items.len()).collect();
    order.sort_by(|a, b| compare(&items[*a], &items[*b]));
    permute(items, &mut order, |index| index);
}

/// Puts a pivot in its final place, and returns what is left to sort on either side of it.
fn split<'a, T>(
    items: &'a mut [T],
    compare: &impl Fn(&T, &T) -> Ordering,
) -> (&'a mut [T], &'a mut [T]) {
    move_pivot_to_front(items, compare);
    let (pivot, rest) = items.split_at_mut(1);
    let less = partition(rest, |item| compare(item, &pivot[0]).is_lt());
    // A cut this uneven suggests many copies of the pivot. Once beside it, they are sorted.
    let equal = if less < rest.len() / 4 {
        partition(&mut rest[less..], |item| compare(item, &pivot[0]).is_le())
    } else {
        0
    };
    items.swap(0, less);
    let (below, others) = items.split_at_mut(less);
    (below, &mut others[1 + equal..])
}

/// The pivot is the median of an evenly spaced sample.
fn move_pivot_to_front<T>(items: &mut [T], compare: &impl Fn(&T, &T) -> Ordering) {
    let samples = items.len().isqrt() / 2;
    let stride = items.len() / samples;
    for sample in 0..samples {
        items.swap(sample, sample * stride + stride / 2);
    }
    items[..samples].sort_by(compare);
    items.swap(0, samples / 2);
}
