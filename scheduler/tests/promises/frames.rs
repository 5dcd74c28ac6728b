//! Loops as a game calls them: the same ones again and again, with pauses between.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::{Barrier, Mutex};
use std::thread;
use std::time::Duration;

use scheduler::{Pool, keep_awake, parallel_for};

use crate::support::{Counter, fail, failure, in_pools, singles, wait_until, watchdog};

/// Always the same site, whatever the task.
fn at_one_site(task: &(dyn Fn(Range<usize>) + Sync), range: scheduler::ParallelRange) {
    parallel_for(task, range);
}

#[test]
fn a_clump_of_heavy_items_spreads_over_half_the_pool_the_first_time() {
    watchdog(|| {
        let pool = Pool::new(8).unwrap();
        for clump in [0, 1000, 4032].map(|start| start..start + 64) {
            let threads = Mutex::new(HashSet::new());
            let task = |chunk: Range<usize>| {
                if chunk.start < clump.end && clump.start < chunk.end {
                    threads.lock().unwrap().insert(thread::current().id());
                    wait_until(|| threads.lock().unwrap().len() >= 4);
                }
            };
            // A new thread remembers no loop.
            thread::scope(|it| _ = it.spawn(|| pool.install(|| parallel_for(task, 0..4096))));
        }
    });
}

#[test]
fn a_loop_that_was_short_spreads_again_once_it_is_long() {
    in_pools(&[2, 4], |_| {
        for heavy in [0..64, 900..964] {
            (0..500).for_each(|_| at_one_site(&|_| (), (0..1024).into()));
            let (caller, helped) = (thread::current().id(), Counter::default());
            let task = |chunk: Range<usize>| {
                for _ in chunk.filter(|it| heavy.contains(it)) {
                    helped.add(usize::from(thread::current().id() != caller));
                    thread::sleep(Duration::from_micros(200));
                }
            };
            while helped.get() == 0 {
                at_one_site(&task, (0..1024).into());
            }
        }
    });
}

#[test]
fn chunks_of_a_given_grain_may_wait_for_each_other_in_a_loop_that_was_short() {
    in_pools(&[2, 4], |threads| {
        for _ in 0..20 {
            (0..200).for_each(|_| at_one_site(&|_| (), singles(threads)));
            let all = Barrier::new(threads);
            at_one_site(&|_| _ = all.wait(), singles(threads));
        }
    });
}

#[test]
fn each_item_runs_once_whatever_the_loop_was_like_before() {
    in_pools(&[2, 5], |_| {
        let runs: Vec<Counter> = (0..3000).map(|_| Counter::default()).collect();
        for round in 0..600 {
            let task = |chunk: Range<usize>| {
                if round % 37 == 0 && chunk.contains(&(round * 5)) {
                    thread::sleep(Duration::from_micros(100));
                }
                chunk.for_each(|index| assert_eq!(runs[index].add(1), round));
            };
            at_one_site(
                &task,
                scheduler::ParallelRange::new(0, 3000, [0, 300][round / 300]),
            );
        }
        assert!(runs.iter().all(|it| it.get() == 600));
    });
}

#[test]
fn keep_awake_nests_and_passes_results_and_panics_on() {
    in_pools(&[1, 3], |threads| {
        let all = Barrier::new(threads);
        let meet = || parallel_for(|_| _ = all.wait(), singles(threads));
        assert_eq!(keep_awake(|| keep_awake(|| (meet(), 7).1)), 7);
        assert_eq!(failure(|| keep_awake(|| fail(3))), 3);
        meet();
    });
}

/// How often the pool's workers have gone to sleep.
#[cfg(target_os = "linux")]
fn sleeps() -> usize {
    let tasks = std::fs::read_dir("/proc/self/task").unwrap();
    let status =
        tasks.filter_map(|it| std::fs::read_to_string(it.ok()?.path().join("status")).ok());
    let count = |status: String| {
        let mut lines = status.lines();
        let count = lines.find_map(|it| it.strip_prefix("voluntary_ctxt_switches:"));
        count.unwrap().trim().parse::<usize>().unwrap()
    };
    status
        .filter(|it| it.contains("\tscheduler-"))
        .map(count)
        .sum()
}

#[cfg(target_os = "linux")]
#[test]
fn a_short_loop_wakes_nobody_and_keep_awake_wakes_all_for_a_while() {
    use crate::resources::wait_until_the_others_rest;

    crate::support::alone(&[("SCHEDULER_THREADS", "4")], || {
        let short_loop = || at_one_site(&|_| (), (0..2000).into());
        // This starts the pool.
        short_loop();
        // A loop that loses its core looks long, so one quiet stretch is enough.
        let is_quiet = || {
            (0..1000).for_each(|_| short_loop());
            wait_until_the_others_rest(3);
            let before = sleeps();
            (0..1000).for_each(|_| short_loop());
            wait_until_the_others_rest(3);
            sleeps() == before
        };
        // Emulators make any loop long.
        wait_until(|| std::env::var_os("TEST_RUNNER").is_some() || is_quiet());

        wait_until_the_others_rest(3);
        let before = sleeps();
        keep_awake(|| {
            wait_until(|| sleeps() >= before + 3);
            wait_until_the_others_rest(3);
        });
    });
}
