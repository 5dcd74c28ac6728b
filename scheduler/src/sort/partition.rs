//! Lomuto's partition, without a branch and with two moves for each element.
//!
//! Invariant: the first element is held outside the slice, and its place is a *gap* that moves on behind the element
//! being tested. Every other place has an element of its own. The held one fills the gap in the end, or on a panic.

use std::mem::ManuallyDrop;
use std::ptr;

struct Gap<T> {
    place: *mut T,
    held: ManuallyDrop<T>,
}

impl<T> Drop for Gap<T> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: by the invariant, the gap lies in the slice and nothing else owns the held element.
        unsafe {
            self.place
                .copy_from_nonoverlapping(&raw const *self.held, 1)
        };
    }
}

impl<T> Gap<T> {
    /// Fills the gap with the element at `from`, whose place becomes the gap.
    ///
    /// # Safety
    ///
    /// `from` must lie in the slice. It may be the gap.
    #[inline]
    unsafe fn fill(&mut self, from: *mut T) {
        // SAFETY: guaranteed by the caller.
        unsafe { ptr::copy(from, self.place, 1) };
        self.place = from;
    }
}

/// Moves the items that pass `test` to the front, and counts them.
pub(super) fn partition<T>(items: &mut [T], test: impl Fn(&T) -> bool) -> usize {
    let Some(first_passes) = items.first().map(&test) else {
        return 0;
    };
    let (len, start, mut passed) = (items.len(), items.as_mut_ptr(), 0);
    // SAFETY: `passed` is below `index`, which is below `len`. The gap is at `index - 1`, so the element that is
    // tested is in its place.
    unsafe {
        let held = ManuallyDrop::new(start.read());
        let mut gap = Gap { place: start, held };
        for index in 1..len {
            let passes = test(&*start.add(index));
            // The first that has failed goes to the back of those that have, and this one takes its place.
            gap.fill(start.add(passed));
            gap.fill(start.add(index));
            passed += usize::from(passes);
        }
        gap.fill(start.add(passed));
    }
    passed + usize::from(first_passes)
}
