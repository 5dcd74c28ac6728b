//! The machine's rate of fused multiply-adds, and how much of it the force kernel reaches.

use std::{hint::black_box, time::Instant};

use benches::Spread;
use fearless_simd::{Level, dispatch, prelude::*};
use scheduler::{ParallelRange, parallel_map, thread_count};

use crate::markdown::{figure, header, row};

/// The multiplications and multiply-adds of one interaction, which is half of a pair. A pair takes 3
/// for the squared distance, 4 for the weight, 2 for the masses and 6 for the sums. Subtractions
/// and the root's estimate can run on other ports.
const FMAS_PER_INTERACTION: f64 = 7.5;

/// Enough independent sums to hide the latency, and few enough to stay in registers.
const CHAINS: usize = if cfg!(target_arch = "aarch64") {
    24
} else {
    12
};
const ROUNDS: usize = 200_000;

pub(super) fn report() -> String {
    let peak = (0..9).map(|_| fma_rate()).fold(0.0, f64::max);
    let bound = peak / FMAS_PER_INTERACTION;
    let mut text = format!(
        "All threads together reach {} GFLOP/s of f32 FMA. At {FMAS_PER_INTERACTION} \
        multiplications or FMAs for each\ninteraction, that allows {}e9 interactions a second.\n\n",
        figure(2.0 * peak / 1e9),
        figure(bound / 1e9),
    );
    text += &header(&["workload", "interactions a second", "share of the bound"]);
    for step in crate::rows(1).filter(|row| row.id.starts_with("nbody/step")) {
        let seconds = (0..9).map(|_| step.sides[0].sample(step.plan).0.as_secs_f64());
        let rate = step.items as f64 * step.plan.runs as f64 / Spread::of(seconds).median;
        let share = format!("{:.0}%", 100.0 * rate / bound);
        text += &row(&[&step.title, &format!("{}e9", figure(rate / 1e9)), &share]);
    }
    text
}

/// In f32 lanes a second, on all threads.
fn fma_rate() -> f64 {
    let bursts = ParallelRange::new(0, 64 * thread_count(), 1);
    let start = Instant::now();
    let done = parallel_map(|_| dispatch!(Level::new(), simd => burst(simd)), bursts);
    done.iter().sum::<usize>() as f64 / start.elapsed().as_secs_f64()
}

/// Returns how many lanes of multiply-adds it did.
#[inline(always)]
fn burst<S: Simd>(simd: S) -> usize {
    let half = S::f32s::splat(simd, black_box(0.5));
    let mut sums = black_box([half; CHAINS]);
    for _ in 0..ROUNDS {
        for sum in &mut sums {
            *sum = sum.mul_add(half, half);
        }
    }
    black_box(sums);
    ROUNDS * CHAINS * S::f32s::LEN
}
