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

    // `order[place]` names the item that belongs at `place`. Follow each cycle of that permutation,
    // and point every place that is settled at itself, so that no cycle is followed twice.
    for first in 0..items.len() {
        let mut place = first;
        loop {
            let source = mem::replace(&mut order[place].1, place);
            if source == first {
                break;
            }
            items.swap(place, source);
            place = source;
        }
    }
}
