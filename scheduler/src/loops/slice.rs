//! Loops that write to a slice.
//!
//! Invariant: the chunks of a loop are disjoint, lie inside its range and run at most once each. So
//! a chunk has its part of the slice to itself.

use std::ops::Range;
use std::{mem, ptr, slice};

use super::{ParallelRange, parallel_for, parallel_reduce};

/// The start of a slice whose parts go to different threads.
struct Parts<T>(*mut T);

// SAFETY: each element is used by one thread at a time, as through a `&mut T`.
unsafe impl<T: Send> Sync for Parts<T> {}

impl<T> Parts<T> {
    #[inline]
    fn at(&self, index: usize) -> *mut T {
        self.0.wrapping_add(index)
    }
}

/// Calls `task` with the first index and the items of each chunk of `items`.
///
/// In all else it is [`parallel_for`] over `0..items.len()`.
///
/// ```
/// let velocities = vec![2.0_f32; 2000];
/// let mut positions = vec![1.0_f32; 2000];
/// scheduler::parallel_for_mut(
///     |first, chunk| {
///         for (position, velocity) in chunk.iter_mut().zip(&velocities[first..]) {
///             *position += velocity * 0.5;
///         }
///     },
///     &mut positions,
///     20,
/// );
/// assert!(positions.iter().all(|position| *position == 2.0));
/// ```
#[inline]
pub fn parallel_for_mut<T: Send>(
    task: impl Fn(usize, &mut [T]) + Sync,
    items: &mut [T],
    grain: usize,
) {
    let range = ParallelRange::new(0, items.len(), grain);
    let parts = Parts(items.as_mut_ptr());
    let run = move |chunk: Range<usize>| {
        // SAFETY: `items` is borrowed for the whole loop, and this part of it is the chunk's alone.
        task(chunk.start, unsafe {
            slice::from_raw_parts_mut(parts.at(chunk.start), chunk.len())
        });
    };
    parallel_for(run, range);
}

/// Collects `task(index)` for each index of `range`, in order.
///
/// # Panics
///
/// A panic in `task` stops the loop and is passed on. The values made so far are dropped.
///
/// ```
/// let names = scheduler::parallel_map(|index| format!("body {index}"), 1..4);
/// assert_eq!(names, ["body 1", "body 2", "body 3"]);
/// ```
#[must_use = "use `parallel_for` for a loop without a result"]
pub fn parallel_map<R: Send>(
    task: impl Fn(usize) -> R + Sync,
    range: impl Into<ParallelRange>,
) -> Vec<R> {
    let range = range.into();
    let mut values = Vec::with_capacity(range.len());
    let parts = Parts(values.as_mut_ptr());
    let fill = |chunk: Range<usize>| {
        let mut filled = Filled::<R> {
            start: parts.at(chunk.start - range.begin),
            len: 0,
        };
        for index in chunk {
            // SAFETY: the place is within the capacity, and is this chunk's alone.
            unsafe { filled.start.add(filled.len).write(task(index)) };
            filled.len += 1;
        }
        filled
    };
    if let Some(filled) = parallel_reduce(fill, Filled::append, range) {
        mem::forget(filled);
        // SAFETY: the reduction returned a result, so every chunk has filled its part.
        unsafe { values.set_len(range.len()) };
    }
    values
}

/// Owns a run of values in a vector's spare capacity, so that a panic drops them.
struct Filled<T> {
    start: *mut T,
    len: usize,
}

// SAFETY: it owns its values.
unsafe impl<T: Send> Send for Filled<T> {}

impl<T> Filled<T> {
    /// Takes over the run that follows this one.
    fn append(mut self, next: Self) -> Self {
        debug_assert_eq!(self.start.wrapping_add(self.len), next.start);
        self.len += next.len;
        mem::forget(next);
        self
    }
}

impl<T> Drop for Filled<T> {
    fn drop(&mut self) {
        // SAFETY: these values were written, and nothing else owns them.
        unsafe { ptr::slice_from_raw_parts_mut(self.start, self.len).drop_in_place() };
    }
}
