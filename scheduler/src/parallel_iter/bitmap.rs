//! A record of which elements of a buffer have been moved, so that the right ones are dropped.
//!
//! **Trusted.** Unsafe code relies on it to report exactly the indices that were marked.

use std::mem;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

const BITS: usize = usize::BITS as usize;

/// A bit for each element, which any thread may set.
#[derive(Default)]
pub(super) struct Bitmap {
    words: Vec<AtomicUsize>,
    len: usize,
}

impl Bitmap {
    /// For `len` elements of `T`. If they need no drop, it covers none and allocates nothing.
    #[inline]
    pub(super) fn for_drops_of<T>(len: usize) -> Self {
        let len = if mem::needs_drop::<T>() { len } else { 0 };
        let words = (0..len.div_ceil(BITS)).map(|_| AtomicUsize::new(0));
        Self {
            words: words.collect(),
            len,
        }
    }

    /// Marks `range`, if `T` needs a drop.
    #[inline]
    pub(super) fn mark<T>(&self, mut range: Range<usize>) {
        while mem::needs_drop::<T>() && !range.is_empty() {
            let offset = range.start % BITS;
            let count = range.len().min(BITS - offset);
            let mask = usize::MAX >> (BITS - count) << offset;
            // Pairs with nothing: the bits are read only after the loop, and the end of each chunk
            // happens before the loop's return.
            self.words[range.start / BITS].fetch_or(mask, Relaxed);
            range.start += count;
        }
    }

    /// The indices that are `marked`, or that are not, in rising order. No loop may be running.
    #[inline]
    pub(super) fn indices(&self, marked: bool) -> impl Iterator<Item = usize> {
        let flip = if marked { 0 } else { usize::MAX };
        // Ordered by the loop's return, as `mark` says.
        let words = self.words.iter().map(move |word| word.load(Relaxed) ^ flip);
        words
            .enumerate()
            .filter(|(_, word)| *word != 0)
            .flat_map(|(number, word)| {
                let bits = (0..BITS).filter(move |bit| word >> bit & 1 == 1);
                bits.map(move |bit| number * BITS + bit)
            })
            .take_while(|index| *index < self.len)
    }
}
