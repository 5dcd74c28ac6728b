//! The chunks of a loop whose grain is 0.
//!
//! Nothing is known of what the items cost, and a chunk that has started cannot be shared. So chunks
//! must be small enough to spread a clump of heavy items, and few enough to cost light items little.
//! The range is cut finely, by the threads that are free. A thread that finds itself with a long
//! part, since the others have not come, runs several of these cuts as one chunk.

/// Enough to spread a cost that sits in 1/64 of the range, and under a microsecond to claim.
const CUTS_PER_THREAD: usize = 64;
/// Cuts are multiples of this where they can be, or each would end in a scalar tail.
const VECTOR: usize = 16;
/// The fewest light items that outweigh a claim.
const LIGHT_CHUNK: usize = 32;

/// The length of a cut, in a pool that has `idle` of its `workers` free.
pub(super) fn finest(len: usize, idle: usize, workers: usize) -> usize {
    if len <= 1 + workers {
        // Each thread can have an item, however late it comes.
        return 1;
    }
    let cuts = (1 + idle.max(1)) * CUTS_PER_THREAD;
    match len / cuts + usize::from(len % cuts >= cuts / 2) {
        short @ ..VECTOR => short.max(1),
        long => (long + VECTOR / 2) / VECTOR * VECTOR,
    }
}

/// The most cuts of length `cut` in one chunk. Short ranges keep about 64 chunks.
pub(super) fn max_stride(len: usize, cut: usize, workers: usize) -> u32 {
    if len <= 1 + workers {
        return 1;
    }
    let short = LIGHT_CHUNK.min(len / (CUTS_PER_THREAD - 2));
    let longest = (len / (2 * CUTS_PER_THREAD)).clamp(short, 2 * LIGHT_CHUNK);
    (longest / cut).max(1) as u32
}

/// A background loop is cut as for a larger pool, since other work may wait for the end of a chunk.
pub(super) fn as_if_idle_in_background(workers: usize) -> usize {
    4 * (1 + workers)
}
