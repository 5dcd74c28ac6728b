//! What the force sums need of a scheduler, so that the benchmarks can run them on another.

use scheduler::prelude::*;

/// A scheduler. No result may depend on how it divides the work.
pub trait Parallel {
    /// Runs both, perhaps at once.
    fn join<A: Send, B: Send>(a: impl FnOnce() -> A + Send, b: impl FnOnce() -> B + Send)
    -> (A, B);

    /// Passes `body` each chunk of about `grain` items, after the index of its first item.
    fn for_chunks<T: Send>(items: &mut [T], grain: usize, body: impl Fn(usize, &mut [T]) + Sync);

    /// Sorts distinct keys.
    fn sort(keys: &mut [u64]);
}

/// Our scheduler, on the caller's current pool.
#[derive(Clone, Copy, Debug)]
pub struct Ours;

impl Parallel for Ours {
    fn join<A: Send, B: Send>(
        a: impl FnOnce() -> A + Send,
        b: impl FnOnce() -> B + Send,
    ) -> (A, B) {
        scheduler::join(a, b)
    }

    fn for_chunks<T: Send>(items: &mut [T], grain: usize, body: impl Fn(usize, &mut [T]) + Sync) {
        scheduler::parallel_for_mut(body, items, grain);
    }

    fn sort(keys: &mut [u64]) {
        keys.par_sort_unstable();
    }
}
