//! Collecting straight into the spare capacity of a vector, or of two.
//!
//! Invariant: the place for position `i` is written only by the chunk that claims `i`. A vector
//! grows only once every chunk has been seen to fill all its places. Until then, `written` records
//! the values that a panic must drop.

use std::marker::PhantomData;
use std::mem::{self, MaybeUninit};

use crate::parallel_iter::ParallelIterator;
use crate::parallel_iter::bitmap::Bitmap;
use crate::parallel_iter::drive::{Claim, for_each_claim};
use crate::parallel_iter::sources::slice_mut::Parts;
use crate::unwind::on_panic;

/// Appends the two halves that `halve` makes of each item to `left` and `right`. Panics unless each position holds
/// an item.
pub(crate) fn append_exact<I: ParallelIterator, A: Send, B: Send>(
    iter: I,
    halve: impl Fn(I::Item) -> (A, B) + Copy + Sync,
    (left, right): (&mut Vec<A>, &mut Vec<B>),
) {
    let len = iter.opt_len().expect("the shape is exact");
    left.reserve(len);
    right.reserve(len);
    let lefts = Parts::new(&mut left.spare_capacity_mut()[..len]);
    let rights = Parts::new(&mut right.spare_capacity_mut()[..len]);
    let written = Bitmap::for_drops_of::<(A, B)>(len);
    let run = |iter: &I, scratch: &mut I::ParScratch, claim: Claim| {
        // SAFETY: there is a place for each position, and these are claimed.
        let (lefts, rights) = unsafe { (lefts.take(claim.range()), rights.take(claim.range())) };
        fill(lefts, rights, iter, scratch, claim, halve, &written);
    };
    let drop_written = || {
        for index in written.indices(true) {
            // SAFETY: the loop has ended, so its parts are no longer in use. These places were
            // written, and nothing else will drop their values.
            unsafe {
                lefts.take(index..index + 1)[0].assume_init_drop();
                rights.take(index..index + 1)[0].assume_init_drop();
            }
        }
    };
    on_panic(|| for_each_claim(iter, run), drop_written);
    // SAFETY: the loop returned, so every chunk ran, and `fill` checked that it wrote every place.
    unsafe {
        left.set_len(left.len() + len);
        right.set_len(right.len() + len);
    }
}

/// Not inlined, because only an argument tells the compiler that the places alias nothing that the
/// user's closures read. Without that, a closure that borrows a variable does not vectorise.
/// `iter` is an argument for a like reason: what the closures hold may then be loaded before the
/// loop, even where a bounds check comes first.
#[inline(never)]
fn fill<I: ParallelIterator, A, B>(
    lefts: &mut [MaybeUninit<A>],
    rights: &mut [MaybeUninit<B>],
    iter: &I,
    scratch: &mut I::ParScratch,
    claim: Claim,
    halve: impl Fn(I::Item) -> (A, B),
    written: &Bitmap,
) {
    let mut progress = Progress::<(A, B)> {
        start: claim.range().start,
        count: 0,
        written,
        item: PhantomData,
    };
    iter.par_items(scratch, claim)
        .take(lefts.len())
        .for_each(|item| {
            let (left, right) = halve(item);
            // SAFETY: `take` lets no more items through than there are places on each side.
            unsafe {
                lefts.get_unchecked_mut(progress.count).write(left);
                rights.get_unchecked_mut(progress.count).write(right);
            }
            progress.count += 1;
        });
    assert!(
        progress.count == lefts.len(),
        "a `ParallelSource` gave too few items"
    );
}

/// The most room that a filter makes at once, since it may keep few items.
const BLOCK: usize = 1024;

/// Whether a needless copy of a `T` costs less than a mispredicted branch.
pub(crate) const fn is_cheap_to_discard<T>() -> bool {
    !mem::needs_drop::<T>() && size_of::<T>() <= 32
}

/// Pushes those of `count` items that `keep` wants. The others are forgotten, not dropped.
///
/// A filter's verdicts are hard to predict. So this writes every item, and goes on to the next place
/// by arithmetic and not by a branch.
#[inline]
pub(crate) fn push_filtered<T>(
    items: &mut impl Iterator<Item = T>,
    count: usize,
    keep: impl Fn(&T) -> bool,
    buffer: &mut Vec<T>,
) {
    for start in (0..count).step_by(BLOCK) {
        let block = BLOCK.min(count - start);
        buffer.reserve(block);
        let (places, mut kept) = (buffer.spare_capacity_mut(), 0);
        items.by_ref().take(block).for_each(|item| {
            let is_kept = keep(&item);
            places[kept].write(item);
            kept += usize::from(is_kept);
        });
        // SAFETY: each of the first `kept` places was written before `kept` passed it.
        unsafe { buffer.set_len(buffer.len() + kept) };
    }
}

/// Records the places that a chunk has filled, whether it returns or unwinds.
struct Progress<'a, T> {
    start: usize,
    count: usize,
    written: &'a Bitmap,
    item: PhantomData<T>,
}

impl<T> Drop for Progress<'_, T> {
    #[inline]
    fn drop(&mut self) {
        self.written.mark::<T>(self.start..self.start + self.count);
    }
}
