//! One loop and one `join`: on `scheduler`, on `rayon`, or with neither feature on one thread.

use std::hint::black_box;

#[cfg(all(feature = "rayon", not(feature = "scheduler")))]
mod runtime {
    pub use rayon::join;
    use rayon::prelude::*;

    pub fn for_chunks(task: impl Fn(&mut [u64]) + Send + Sync, items: &mut [u64]) {
        items.par_chunks_mut(20).for_each(task);
    }
}

#[cfg(feature = "scheduler")]
mod runtime {
    pub use scheduler::join;

    pub fn for_chunks(task: impl Fn(&mut [u64]) + Sync, items: &mut [u64]) {
        scheduler::parallel_for_mut(|_, chunk| task(chunk), items, 20);
    }
}

#[cfg(not(any(feature = "rayon", feature = "scheduler")))]
mod runtime {
    pub fn join<A, B>(a: impl FnOnce() -> A, b: impl FnOnce() -> B) -> (A, B) {
        (a(), b())
    }

    pub fn for_chunks(task: impl Fn(&mut [u64]), items: &mut [u64]) {
        items.chunks_mut(20).for_each(task);
    }
}

fn main() {
    let mut items: Vec<u64> = (0..black_box(2000)).collect();
    runtime::for_chunks(
        |chunk| chunk.iter_mut().for_each(|it| *it *= *it),
        &mut items,
    );
    let (sum, most) = runtime::join(|| items.iter().sum::<u64>(), || items.iter().max());
    println!("{sum} {most:?}");
}
