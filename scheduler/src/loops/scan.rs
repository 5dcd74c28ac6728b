//! Running totals, over fixed blocks.

use super::parallel_for_mut;

/// A long slice is cut into this many blocks.
const BLOCKS: usize = 512;

/// Replaces each item by the combination of all up to it, itself included.
///
/// `combine` must be associative but need not commute, and is called about twice for each item. The grouping
/// depends on the length alone, so floats have the same bits on every run and any number of threads.
///
/// # Panics
///
/// Passes on a panic of `combine`. Each item is then its old value or a combination.
///
/// ```
/// let mut offsets = [3, 1, 4, 1];
/// scheduler::parallel_scan(&mut offsets, |a, b| a + b);
/// assert_eq!(offsets, [3, 4, 8, 9]);
/// ```
pub fn parallel_scan<T: Clone + Send + Sync>(
    items: &mut [T],
    combine: impl Fn(&T, &T) -> T + Sync,
) {
    let scan = |items: &mut [T]| {
        let mut items = items.iter_mut();
        if let Some(first) = items.next() {
            items.fold(first, |last, item| {
                *item = combine(last, item);
                item
            });
        }
    };
    let block_len = (items.len() / BLOCKS).max(items.len().isqrt()).max(1);
    let mut blocks: Vec<&mut [T]> = items.chunks_mut(block_len).collect();
    parallel_for_mut(
        |_, blocks| blocks.iter_mut().for_each(|block| scan(block)),
        &mut blocks,
        0,
    );

    // Each block now holds its own totals, and lacks that of all the blocks before it.
    let mut totals: Vec<T> = blocks.iter().filter_map(|it| it.last().cloned()).collect();
    scan(&mut totals);
    let shift = |first: usize, blocks: &mut [&mut [T]]| {
        for (block, before) in blocks.iter_mut().zip(&totals[first..]) {
            let before = before.clone();
            block.iter_mut().for_each(|it| *it = combine(&before, it));
        }
    };
    parallel_for_mut(shift, blocks.get_mut(1..).unwrap_or_default(), 0);
}
