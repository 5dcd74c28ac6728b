//! Nothing grows with the pool, or with its history. What is counted here can be seen from outside:
//! chunks, stack and memory. The simulator's tests count atomic operations and wake-ups.

use std::ops::Range;
use std::sync::{Barrier, Mutex};
use std::thread;

use scheduler::{MAX_THREADS, Pool, join, parallel_for, parallel_reduce, scope};

use crate::resources::live_bytes;
use crate::support::{Counter, alone, in_pools, singles, wait_until, watchdog};

/// Emulators and sanitizers make threads too dear for the largest pool.
const LARGE: usize = if cfg!(long_tests) { MAX_THREADS } else { 260 };

/// Runs `body` in a pool whose workers are all blocked.
fn in_busy_pool<R>(threads: usize, body: impl FnOnce() -> R) -> R {
    let pool = Pool::new(threads).unwrap();
    let meeting = Barrier::new(threads + 1);
    let block = |_| (0..2).for_each(|_| _ = meeting.wait());
    thread::scope(|others| {
        others.spawn(|| pool.install(|| parallel_for(block, singles(threads))));
        meeting.wait();
        let result = pool.install(body);
        meeting.wait();
        result
    })
}

fn chunks_of(range: Range<usize>) -> Vec<Range<usize>> {
    let chunks = Mutex::new(Vec::new());
    parallel_for(|chunk| chunks.lock().unwrap().push(chunk), range);
    chunks.into_inner().unwrap()
}

#[test]
fn a_large_pool_cuts_a_light_loop_into_few_chunks() {
    watchdog(|| {
        in_busy_pool(128, || {
            // It learns that the loop is light, but a run that loses its core can mislead it.
            wait_until(|| chunks_of(0..20_000).len() <= 128);
        });
    });
}

#[test]
fn a_clump_of_heavy_items_spreads_wherever_it_lies() {
    in_pools(&[2, 3, 8, 40], |_| {
        for start in (0..=4096).step_by(59).chain([64, 2048, 4096]) {
            // The clump ends only if two threads are in it at once.
            let (clump, inside) = (start..start + 64, Counter::default());
            let task = |chunk: Range<usize>| {
                if chunk.start < clump.end && clump.start < chunk.end {
                    inside.add(1);
                    wait_until(|| inside.get() >= 2);
                    // Or the loop would be remembered as short.
                    std::thread::sleep(std::time::Duration::from_micros(200));
                }
            };
            parallel_for(task, 0..4096 + 64);
        }
    });
}

#[test]
fn a_chosen_chunk_may_wait_for_all_the_others() {
    in_pools(&[2, 5], |_| {
        for slow in [0, 17, 999, 1000, 1990] {
            let done = Counter::default();
            let task = |chunk: Range<usize>| {
                wait_until(|| !chunk.contains(&slow) || done.get() == 2000 - chunk.len());
                done.add(chunk.len());
            };
            parallel_for(task, 0..2000);
            assert_eq!(done.get(), 2000);
        }
    });
}

/// Loops of `width` chunks, each inside the first chunk of the one before.
fn nest(depth: usize, width: usize, innermost: &(dyn Fn() + Sync)) {
    if depth == 0 {
        return innermost();
    }
    let task =
        |chunk: Range<usize>| _ = (chunk.start == 0).then(|| nest(depth - 1, width, innermost));
    parallel_for(task, singles(width));
}

fn on_a_stack_of(bytes: usize, body: impl FnOnce() + Send) {
    thread::scope(|threads| {
        let builder = thread::Builder::new().stack_size(bytes);
        builder.spawn_scoped(threads, body).unwrap().join().unwrap();
    });
}

#[test]
fn a_hundred_nested_loops_fit_an_ordinary_stack_in_any_pool() {
    watchdog(|| {
        for threads in [2, LARGE] {
            let (pool, reached) = (Pool::new(threads).unwrap(), Counter::default());
            let body = || pool.install(|| nest(100, 2 * threads, &|| _ = reached.add(1)));
            on_a_stack_of(2 << 20, body);
            assert_eq!(reached.get(), 1);
        }
    });
}

/// Checks that `burst` leaves under `bound` bytes behind, in a warm pool of three.
fn check_given_back(bound: isize, burst: impl Fn(&Pool) + Sync) {
    alone(&[], || {
        let pool = Pool::builder()
            .threads(3)
            .stack_size(256 << 20)
            .build()
            .unwrap();
        pool.install(|| parallel_for(|_| {}, singles(100)));
        let before = live_bytes();
        on_a_stack_of(256 << 20, || burst(&pool));
        let held = live_bytes() - before;
        assert!(held < bound, "{held} bytes are held");
    });
}

const SPAWNS: usize = if cfg!(long_tests) { 1_000_000 } else { 100_000 };

#[test]
fn a_burst_of_spawns_from_a_loop_is_given_back() {
    check_given_back(30_000, |pool| {
        pool.install(|| scope(|scope| parallel_for(|_| scope.spawn(|_| {}), singles(SPAWNS))));
    });
}

#[test]
fn a_burst_of_spawns_from_the_body_or_from_outside_is_given_back() {
    check_given_back(30_000, |pool| {
        pool.install(|| {
            scope(|scope| {
                let burst = || (0..SPAWNS).for_each(|_| scope.spawn(|_| {}));
                burst();
                thread::scope(|threads| _ = threads.spawn(burst));
            });
        });
    });
}

/// Each level of these holds a queue, of 3 kB.
#[test]
fn the_queues_of_deep_nests_are_given_back() {
    fn reductions(depth: usize) {
        let task = |chunk: Range<usize>| {
            _ = (chunk.start == 0 && depth > 0).then(|| reductions(depth - 1))
        };
        join(|| parallel_reduce(task, |(), ()| (), singles(3)), || ());
    }
    fn installs(pool: &Pool, depth: usize) {
        pool.install(|| _ = (depth > 0).then(|| installs(pool, depth - 1)));
    }
    check_given_back(1_000_000, |pool| {
        pool.install(|| reductions(900));
        installs(pool, 1900);
    });
}

/// The pool keeps what the first 76 callers needed, at 6.5 kB each. All would be 2.6 MB or more.
#[test]
fn a_burst_of_callers_is_given_back() {
    const CALLERS: usize = if cfg!(long_tests) { 1000 } else { 400 };
    check_given_back(900_000, |pool| {
        let all_inside = Barrier::new(CALLERS);
        let call = || pool.install(|| (join(|| (), || ()), all_inside.wait()));
        thread::scope(|threads| {
            let callers: Vec<_> = (0..CALLERS).map(|_| threads.spawn(call)).collect();
            callers.into_iter().for_each(|it| _ = it.join().unwrap());
        });
    });
}
