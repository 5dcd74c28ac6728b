//! Collecting straight into the spare capacity of a vector, or of two.
//!
//! Invariant: the place for position `i` is written only by the chunk that claims `i`. A vector
//! grows only once every chunk has been seen to fill all its places. Until then, `written` records
//! the values that a panic must drop.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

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

/// The accumulator of a fold over `take(n)`. With this one, the fold's closure runs at most `n` times.
///
/// `take` leaves the calls to the iterator's `try_fold`, which may be the user's. That must pass an accumulator to each
/// call, and the last call gives none back. It could copy a number, such as the one that `for_each` counts down in, but
/// it can neither copy nor make this.
struct Baton<T>(T);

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
        .fold(Baton(()), |baton, item| {
            let (left, right) = halve(item);
            // SAFETY: with a `Baton`, `take` lets no more items through than there are places on each side.
            unsafe {
                lefts.get_unchecked_mut(progress.count).write(left);
                rights.get_unchecked_mut(progress.count).write(right);
            }
            progress.count += 1;
            baton
        });
    assert!(
        progress.count == lefts.len(),
        "a `ParallelSource` gave too few items"
    );
}

/// The most room that a filter makes at once, since it may keep few items.
const BLOCK: usize = 1024;

/// Up to this many bytes, a needless copy costs less than a mispredicted branch.
const CHEAP_COPY: usize = 32;

/// Pushes the values in each pair on `left` and `right`.
///
/// A filter's verdicts are hard to predict. So this writes a place on each side for every item, and goes on to the
/// next place by arithmetic and not by a branch.
#[inline]
pub(super) fn push_somes<A, B>(
    mut items: impl Iterator<Item = (Option<A>, Option<B>)>,
    left: &mut Vec<A>,
    right: &mut Vec<B>,
) {
    while let Some(most) = items.size_hint().1.filter(|most| *most > 0)
        && size_of::<A>().max(size_of::<B>()) <= CHEAP_COPY
    {
        let block = BLOCK.min(most);
        let (mut lefts, mut rights) = (Room::new(left, block), Room::new(right, block));
        let push = |Baton(count), (a, b)| {
            // SAFETY: with a `Baton`, `take` lets no more items through than there is room for.
            unsafe {
                lefts.push(a);
                rights.push(b);
            }
            Baton(count + 1)
        };
        let Baton(count) = items.by_ref().take(block).fold(Baton(0), push);
        if count < block {
            return;
        }
    }
    items.for_each(|(a, b)| {
        a.into_iter().for_each(|a| left.push(a));
        b.into_iter().for_each(|b| right.push(b));
    });
}

/// Spare capacity of a vector. What is pushed joins the vector on the drop, also after a panic.
struct Room<'a, T> {
    start: *mut MaybeUninit<T>,
    filled: usize,
    vec: &'a mut Vec<T>,
}

impl<'a, T> Room<'a, T> {
    #[inline]
    fn new(vec: &'a mut Vec<T>, len: usize) -> Self {
        vec.reserve(len);
        let (start, filled) = (vec.as_mut_ptr().wrapping_add(vec.len()).cast(), 0);
        Self { start, filled, vec }
    }

    /// # Safety
    ///
    /// It may be called `len` times.
    #[inline]
    unsafe fn push(&mut self, value: Option<T>) {
        let is_some = value.is_some();
        // SAFETY: `filled` is at most the number of earlier calls, so the place is within the capacity.
        unsafe {
            (self.start.add(self.filled))
                .write(value.map_or(MaybeUninit::uninit(), MaybeUninit::new))
        };
        self.filled += usize::from(is_some);
    }
}

impl<T> Drop for Room<'_, T> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: each of these places got a value before `filled` passed it.
        unsafe { self.vec.set_len(self.vec.len() + self.filled) };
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
