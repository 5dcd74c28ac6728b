//! What the workloads stand on when they run for real.

use std::hint::black_box;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use scheduler as library;

#[path = "workloads.rs"]
#[allow(clippy::duplicate_mod, reason = "once for each scheduler")]
mod workloads;

pub use workloads::time;

/// In nanoseconds.
pub fn now() -> f64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as f64
}

fn rest(nanoseconds: f64) {
    std::thread::sleep(Duration::from_nanos(nanoseconds as u64));
}

/// Computes for about this long, and touches no shared memory.
fn work(nanoseconds: f64) {
    static ROUNDS_PER_NANOSECOND: LazyLock<f64> =
        LazyLock::new(|| 1000.0 / crate::calibrate::time(|| chain(1000)));
    chain((nanoseconds * *ROUNDS_PER_NANOSECOND).round() as u64);
}

/// Each round needs the result of the last.
fn chain(rounds: u64) {
    black_box((0..rounds).fold(black_box(1_u64), |value, _| {
        (value ^ value >> 15).wrapping_mul(0x2c92_77b5)
    }));
}
