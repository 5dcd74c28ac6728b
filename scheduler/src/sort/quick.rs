//! An unstable sort in place: quicksort cuts the slice into pieces, and std's stable sort does each piece.
//!
//! Elements only ever swap, so no comparator can lose or double one. The cuts depend on the data alone, so equal
//! elements end in the same order on any number of threads, and on any machine. std's unstable sort would not do:
//! it chooses its methods by the size of an element, and may change them with the version of Rust.

use std::cmp::Ordering;

use super::fork;
use crate::pool::hosted;

/// A piece of this length is not worth cutting.
const MIN_PIECE: usize = 1024;

/// About as many pieces as a long slice is cut into.
const PIECES: usize = 128;

/// Even cuts reach the pieces in 7 levels. Input that defeats the pivots for this many goes to std,
/// whose worst case is O(n log n).
const MAX_DEPTH: u32 = 20;

pub(crate) fn sort_unstable<T: Send>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering + Sync) {
    hosted(|| sort_all(items, &compare));
}

fn sort_all<T: Send>(items: &mut [T], compare: &(impl Fn(&T, &T) -> Ordering + Sync)) {
    if items.len() <= MIN_PIECE {
        return items.sort_by(compare);
    }
    // On shuffled input, both checks end within a few elements.
    if items.is_sorted_by(|a, b| compare(a, b).is_le()) {
        return;
    }
    if items.is_sorted_by(|a, b| compare(a, b).is_ge()) {
        return items.reverse();
    }
    let piece = MIN_PIECE.max(items.len() / PIECES);
    sort(items, piece, MAX_DEPTH, compare);
}

fn sort<T: Send>(
    items: &mut [T],
    piece: usize,
    depth: u32,
    compare: &(impl Fn(&T, &T) -> Ordering + Sync),
) {
    if items.len() <= piece || depth == 0 {
        return items.sort_by(compare);
    }
    let (below, above) = split(items, compare);
    fork(
        below.len() + above.len(),
        || sort(below, piece, depth - 1, compare),
        || sort(above, piece, depth - 1, compare),
    );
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

/// Lomuto's partition: moves the items that pass `test` to the front, and counts them.
fn partition<T>(items: &mut [T], test: impl Fn(&T) -> bool) -> usize {
    let mut passed = 0;
    for index in 0..items.len() {
        let passes = test(&items[index]);
        // Swapping an item that failed is harmless: it changes places with another that did.
        items.swap(passed, index);
        passed += usize::from(passes);
    }
    passed
}
