//! What the demo's force sums run on in place of our scheduler.

use nbody_demo::passes::Parallel;
use rayon::prelude::*;

pub(super) struct Rayon;

impl Parallel for Rayon {
    fn join<A: Send, B: Send>(
        a: impl FnOnce() -> A + Send,
        b: impl FnOnce() -> B + Send,
    ) -> (A, B) {
        rayon::join(a, b)
    }

    fn for_chunks<T: Send>(items: &mut [T], grain: usize, body: impl Fn(usize, &mut [T]) + Sync) {
        let chunks = items.par_chunks_mut(grain).enumerate();
        chunks.for_each(|(index, chunk)| body(index * grain, chunk));
    }

    fn sort(keys: &mut [u64]) {
        keys.par_sort_unstable();
    }
}

pub(super) struct Serial;

impl Parallel for Serial {
    fn join<A: Send, B: Send>(
        a: impl FnOnce() -> A + Send,
        b: impl FnOnce() -> B + Send,
    ) -> (A, B) {
        (a(), b())
    }

    fn for_chunks<T: Send>(items: &mut [T], _: usize, body: impl Fn(usize, &mut [T]) + Sync) {
        body(0, items);
    }

    fn sort(keys: &mut [u64]) {
        keys.sort_unstable();
    }
}
