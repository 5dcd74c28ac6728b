//! What the scheduler does not use: memory when warm, and CPU when idle.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::Barrier;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicIsize, AtomicUsize};
use std::thread;

use scheduler::{GraphBuilder, Pool, join, label, parallel_for, parallel_for_mut, parallel_reduce};

use crate::support::{alone, on_a_thief, singles};

static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);
static LIVE_BYTES: AtomicIsize = AtomicIsize::new(0);

thread_local! {
/// Set on a pool's threads, and not on those of the test harness.
static IS_COUNTED: Cell<bool> = const { Cell::new(false) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: both methods pass their arguments on to `System`.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(usize::from(IS_COUNTED.get()), Relaxed);
        LIVE_BYTES.fetch_add(layout.size() as isize, Relaxed);
        // SAFETY: the caller's promises are those that `System` needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        LIVE_BYTES.fetch_sub(layout.size() as isize, Relaxed);
        // SAFETY: the block came from `System`.
        unsafe { System.dealloc(block, layout) }
    }
}

pub(crate) fn live_bytes() -> isize {
    LIVE_BYTES.load(Relaxed)
}

fn chain(depth: usize) -> usize {
    if depth == 0 {
        0
    } else {
        1 + join(|| chain(depth - 1), || ()).0
    }
}

#[test]
fn warm_calls_allocate_nothing() {
    alone(&[], || {
        IS_COUNTED.set(true);
        Pool::builder()
            .threads(4)
            .on_thread_start(|_| IS_COUNTED.set(true))
            .build_global()
            .unwrap();
        let mut builder = GraphBuilder::new();
        let root = builder.add_task("root", |()| {});
        for _ in 0..500 {
            let task = builder.add_task("leaf", |()| parallel_for(|_| {}, singles(4)));
            builder.add_dependency(task, root);
        }
        let (mut graph, mut items) = (builder.build().unwrap(), vec![0_u32; 2000]);
        let mut frame = || {
            parallel_for(|_| parallel_for(|_| {}, singles(20)), singles(20));
            label("pass", || {
                parallel_for_mut(|_, chunk| chunk.fill(1), &mut items, 20)
            });
            assert_eq!(
                parallel_reduce(|chunk| chunk.len(), |a, b| a + b, 0..5000),
                Some(5000)
            );
            assert_eq!(chain(150), 150);
            on_a_thief(|| on_a_thief(|| {}));
            graph.run(&());
        };
        (0..5).for_each(|_| frame());
        let before = ALLOCATIONS.load(Relaxed);
        (0..100).for_each(|_| frame());
        assert!(before > 0, "building the graph was not counted");
        assert_eq!(ALLOCATIONS.load(Relaxed), before);
    });
}

#[test]
fn warm_calls_allocate_nothing_beside_many_other_callers() {
    alone(&[], || {
        // Around each of the sizes at which the pool treats its queues differently.
        for callers in [70, 71, 72, 135, 136, 137, 300] {
            let (pool, meeting) = (Pool::new(2).unwrap(), Barrier::new(callers + 1));
            let block = || pool.install(|| (0..2).for_each(|_| _ = meeting.wait()));
            let allocations = thread::scope(|threads| {
                (0..callers).for_each(|_| _ = threads.spawn(block));
                meeting.wait();
                let call = || pool.install(|| parallel_for(|_| {}, singles(10)));
                (0..10).for_each(|_| call());
                IS_COUNTED.set(true);
                (0..50).for_each(|_| call());
                IS_COUNTED.set(false);
                meeting.wait();
                ALLOCATIONS.load(Relaxed)
            });
            assert_eq!(allocations, 0, "beside {callers} callers");
        }
    });
}

#[test]
fn short_lived_callers_leak_nothing() {
    alone(&[], || {
        let pool = Pool::new(3).unwrap();
        let live_after = |callers: usize| {
            for _ in 0..callers {
                let call = || pool.install(|| parallel_for(|_| {}, singles(10)));
                thread::scope(|threads| threads.spawn(call).join().unwrap());
            }
            live_bytes()
        };
        let warm = live_after(200);
        // crossbeam frees dead threads' records, of 2 kB each, in batches of 64 for each worker. So
        // the heap rises and falls by some 300 kB. A queue or a record per caller would be 10 MB.
        let grown = live_after(5000) - warm;
        assert!(grown < 600_000, "{grown} bytes more");
    });
}

/// Returns once no thread but this one has been on a CPU for a while. Hangs if one keeps spinning,
/// or keeps waking to look around.
#[cfg(target_os = "linux")]
pub(crate) fn wait_until_the_others_rest(workers: usize) {
    use std::{fs, time::Duration};

    let own = fs::read_link("/proc/thread-self").unwrap();
    let snapshot = || -> Vec<String> {
        let tasks = fs::read_dir("/proc/self/task").unwrap().map(Result::unwrap);
        let others = tasks.filter(|task| Some(&*task.file_name()) != own.file_name());
        let status: String = others
            .filter_map(|task| fs::read_to_string(task.path().join("status")).ok())
            // The pool's and the test's threads, and not those of a sanitizer or an emulator.
            .filter(|status| status.contains("\tscheduler-") || status.contains("\tresources::"))
            .collect();
        status
            .lines()
            .filter(|line| line.starts_with("State") || line.contains("ctxt"))
            .map(String::from)
            .collect()
    };
    loop {
        let before = snapshot();
        thread::sleep(Duration::from_millis(200));
        if before == snapshot() && !before.iter().any(|line| line.contains("running")) {
            return assert!(
                before.len() >= 3 * workers,
                "the pool's threads were not seen"
            );
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn idle_workers_and_waiters_use_no_cpu() {
    alone(&[("SCHEDULER_THREADS", "4")], || {
        parallel_for(|_| {}, singles(100));
        wait_until_the_others_rest(3);
        on_a_thief(|| wait_until_the_others_rest(3));
    });
}
