//! What must hold on wasm-bindgen-rayon's pool. A page's main thread calls these, and may not sleep.

use std::collections::HashSet;
use std::hint::{black_box, spin_loop};
use std::ops::Range;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread::{self, ThreadId};
use std::time::Duration;

use scheduler::{ParallelRange, PerThread};
use wasm_bindgen::prelude::*;
pub use wasm_bindgen_rayon::init_thread_pool;

/// Panics, or never returns, unless all is well.
#[wasm_bindgen]
pub fn check_threads() {
    // Or an idle pool would spin for ever.
    assert!(!rayon::broadcast(|_| scheduler::__interop::target::may_block()).contains(&false));
    both_libraries_run_on_the_same_threads();
    a_loop_that_repeats_is_still_shared();
    the_caller_waits_for_a_slow_worker();
    the_caller_waits_for_a_lock();
}

fn wait_until(condition: impl Fn() -> bool) {
    while !condition() {
        spin_loop();
    }
}

/// The threads on which `run` calls its argument. Each call waits until `count` have started, so there
/// must be that many at once.
fn threads_of(count: usize, run: impl FnOnce(&(dyn Fn() + Sync))) -> HashSet<ThreadId> {
    let (arrived, seen) = (AtomicUsize::new(0), PerThread::new());
    run(&|| {
        seen.with(Vec::new, |it| it.push(thread::current().id()));
        arrived.fetch_add(1, SeqCst);
        wait_until(|| arrived.load(SeqCst) >= count);
    });
    seen.into_iter().flatten().collect()
}

fn both_libraries_run_on_the_same_threads() {
    let mut pool = HashSet::from_iter(rayon::broadcast(|_| thread::current().id()));
    let count = pool.len();
    let rayons = threads_of(count, |meet| {
        use rayon::prelude::*;
        (0..count)
            .into_par_iter()
            .with_max_len(1)
            .for_each(|_| meet());
    });
    let iterators = threads_of(count, |meet| {
        use scheduler::prelude::*;
        (0..count)
            .into_par_iter()
            .with_max_len(1)
            .for_each(|_| meet());
    });
    assert_eq!([&rayons, &iterators], [&pool; 2]);

    // The caller of a loop works too.
    assert!(pool.insert(thread::current().id()));
    let loops = threads_of(count + 1, |meet| {
        scheduler::parallel_for(|_| meet(), ParallelRange::new(0, count + 1, 1));
    });
    assert_eq!(loops, pool);
}

/// With no clock to time it by, a loop must not be taken for short, and kept on its caller.
fn a_loop_that_repeats_is_still_shared() {
    let is_shared = |_: &usize| {
        let workers = PerThread::new();
        let work = |_| (0..100_000).for_each(|it| _ = black_box(it));
        scheduler::parallel_for(
            |chunk| workers.with(|| (), |()| chunk.for_each(work)),
            0..256,
        );
        workers.into_iter().count() > 1
    };
    let shared = (0..40).filter(is_shared).count();
    assert!(shared > 20, "only {shared} of 40 loops were shared");
}

/// Far longer than a waiter spins before it would park.
const SLOW: Duration = Duration::from_millis(30);

fn the_caller_waits_for_a_slow_worker() {
    let has_started = AtomicBool::new(false);
    let slow = || {
        has_started.store(true, SeqCst);
        thread::sleep(SLOW);
        7
    };
    let until_started = || wait_until(|| has_started.swap(false, SeqCst));
    assert_eq!(scheduler::join(until_started, slow).1, 7);
    assert_eq!(rayon::join(until_started, slow).1, 7);
}

/// `try_parallel_for` keeps its lowest error under a lock, and drops a higher one there.
fn the_caller_waits_for_a_lock() {
    /// It says when its drop has begun, and takes its time.
    struct Error<'a>(usize, &'a AtomicBool);

    impl Drop for Error<'_> {
        fn drop(&mut self) {
            if self.0 == 2 {
                self.1.store(true, SeqCst);
                thread::sleep(SLOW);
            }
        }
    }

    let (arrived, is_locked) = (AtomicUsize::new(0), AtomicBool::new(false));
    let fail = |chunk: Range<usize>| {
        arrived.fetch_add(1, SeqCst);
        wait_until(|| arrived.load(SeqCst) == 3);
        // Chunk 2 fails first. Chunk 1 then replaces its error, and the caller's chunk comes meanwhile.
        match chunk.start {
            0 => wait_until(|| is_locked.load(SeqCst)),
            1 => thread::sleep(10 * SLOW),
            _ => {}
        }
        Err(Error(chunk.start, &is_locked))
    };
    let outcome = scheduler::try_parallel_for(fail, ParallelRange::new(0, 3, 1));
    assert_eq!(outcome.map_err(|it| it.0), Err(0));
}
