//! A stable sort that computes each key once.

use std::mem;

use crate::prelude::*;

/// Sorts the keys beside their indices, and then moves the items to match.
pub(crate) fn sort_by_cached_key<T: Send, K: Ord + Send>(
    items: &mut [T],
    key: impl Fn(&T) -> K + Sync,
) {
    if items.len() < 2 {
        return;
    }
    // Borrowed mutably because `T` need not be `Sync`.
    let keyed = items.par_iter_mut().map(|item| key(item));
    let mut order: Vec<(K, usize)> = keyed.zip(0..usize::MAX).collect();
    // The index breaks every tie, so the unstable sort gives the stable order.
    order.par_sort_unstable();
    permute(items, &mut order, |(_, index)| index);
}

/// Moves to each place the item whose `index` is at that place of `order`.
pub(super) fn permute<T, E>(
    items: &mut [T],
    order: &mut [E],
    index: impl Fn(&mut E) -> &mut usize,
) {
    // Follow each cycle of the permutation, and point every place that is settled at itself, so that no cycle is
    // followed twice.
    for first in 0..items.len() {
        let mut place = first;
        loop {
            let source = mem::replace(index(&mut order[place]), place);
            if source == first {
                break;
            }
            items.swap(place, source);
            place = source;
        }
    }
}
