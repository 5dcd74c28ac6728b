//! Measures what the primitives cost on this machine. Knows nothing of the scheduler.

use std::hint::{black_box, spin_loop};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::thread;
use std::time::{Duration, Instant};

use virtual_cores::Costs;

use crate::{median, real};

/// The median time of one call of `step`, in nanoseconds.
pub fn time(mut step: impl FnMut()) -> f64 {
    median((0..21).map(|_| {
        let start = real::now();
        (0..2000).for_each(|_| step());
        (real::now() - start) / 2000.0
    }))
}

pub fn costs() -> Costs {
    let word = AtomicU64::new(0);
    let (waking, wake_latency) = wake_up();
    Costs {
        transfer: transfer(),
        update: time(|| _ = black_box(&word).fetch_add(1, Relaxed)),
        pause: time(spin_loop),
        clock: time(|| _ = black_box(Instant::now())),
        yielding: time(thread::yield_now),
        waking,
        wake_latency,
    }
}

/// Two threads pass a token back and forth, each in a cache line of its own. A round is four
/// transfers: each line goes to its writer, and then to its reader.
pub fn transfer() -> f64 {
    #[derive(Default)]
    #[repr(align(128))]
    struct Line(AtomicU32);
    let (ping, pong) = (Line::default(), Line::default());
    thread::scope(|threads| {
        threads.spawn(|| {
            let mut last = 0;
            while last != u32::MAX {
                let round = ping.0.load(Relaxed);
                if round != last {
                    pong.0.store(round, Relaxed);
                    last = round;
                }
            }
        });
        let mut round = 0;
        let time = time(|| {
            round += 1;
            ping.0.store(round, Relaxed);
            // A pause here would be timed too.
            while black_box(pong.0.load(Relaxed)) != round {}
        });
        ping.0.store(u32::MAX, Relaxed);
        time / 4.0
    })
}

/// What waking a parked thread takes the waker, and how soon that thread runs.
fn wake_up() -> (f64, f64) {
    let woke_at = AtomicU64::new(0);
    let sample = |_| {
        thread::scope(|threads| {
            woke_at.store(0, Relaxed);
            let sleeper = threads.spawn(|| {
                thread::park();
                woke_at.store(real::now().to_bits(), Relaxed);
            });
            thread::sleep(Duration::from_millis(2));
            let start = real::now();
            sleeper.thread().unpark();
            let waking = real::now() - start;
            while woke_at.load(Relaxed) == 0 {
                spin_loop();
            }
            (waking, f64::from_bits(woke_at.load(Relaxed)) - start)
        })
    };
    let (waking, latency): (Vec<f64>, Vec<f64>) = (0..21).map(sample).unzip();
    (median(waking), median(latency))
}
