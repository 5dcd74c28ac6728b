//! A histogram with per-thread scratch: how many steps the Collatz sequence of each number takes.
//!
//! Each thread counts into bins of its own, so the threads share no counter.

use scheduler::{PerThread, parallel_for};

const NUMBERS: usize = 1_000_000;
const BINS: usize = 16;
const BIN_WIDTH: usize = 20;

fn steps(mut number: u64) -> usize {
    let mut steps = 0;
    while number > 1 {
        number = if number.is_multiple_of(2) {
            number / 2
        } else {
            3 * number + 1
        };
        steps += 1;
    }
    steps
}

fn main() {
    let scratch = PerThread::new();
    parallel_for(
        |chunk| {
            scratch.with(
                || [0_usize; BINS],
                |bins| {
                    chunk.for_each(|number| {
                        bins[(steps(number as u64) / BIN_WIDTH).min(BINS - 1)] += 1
                    })
                },
            );
        },
        1..NUMBERS + 1,
    );

    let parts: Vec<[usize; BINS]> = scratch.into_iter().collect();
    for bin in 0..BINS {
        let count: usize = parts.iter().map(|bins| bins[bin]).sum();
        println!(
            "from {:3} steps {count:7} {}",
            bin * BIN_WIDTH,
            "#".repeat(300 * count / NUMBERS)
        );
    }
}
