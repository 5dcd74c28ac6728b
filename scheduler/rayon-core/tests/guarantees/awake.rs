//! `keep_awake` around rayon's work. It counts as a call of the scheduler's, so its caller may borrow index 0 until it ends.

use std::sync::{Arc, Barrier, Mutex};
use std::thread;
use std::time::Duration;

use rayon_core::{ThreadPool, broadcast, current_thread_index, in_place_scope, join, scope};
use scheduler::{keep_awake, parallel_reduce};

use crate::support::{Counter, Event, Random, fail, failure, singles, wait_until};
use crate::{in_global_pools, join_tree, pool};

/// A value that depends on every leaf of a seeded tree, and on their order. The branches run in turn, or by random
/// calls if there is a `dedicated` pool for some of them.
fn tree(seed: u64, depth: usize, dedicated: Option<&ThreadPool>) -> u64 {
    if depth == 0 {
        return seed;
    }
    let mut random = Random(seed);
    let (kind, seed) = (random.below(8), random.below(1 << 30) as u64);
    let branch = |side: usize| tree(seed + side as u64, depth - 1, dedicated);
    let combine = |left: u64, right: u64| left.wrapping_mul(31) ^ right;
    let Some(dedicated) = dedicated else {
        return combine(branch(0), branch(1));
    };
    let (both, mut right) = (|| join(|| branch(0), || branch(1)), 0);
    let (left, right) = match kind {
        0 => both(),
        1 => keep_awake(both),
        2 => keep_awake(|| (current_thread_index(), both()).1),
        3 => dedicated.install(|| keep_awake(both)),
        4 => keep_awake(|| dedicated.install(both)),
        5 => (
            scope(|it| keep_awake(|| (it.spawn(|_| right = branch(1)), branch(0)).1)),
            right,
        ),
        6 => (
            keep_awake(|| in_place_scope(|it| (it.spawn(|_| right = branch(1)), branch(0)).1)),
            right,
        ),
        _ => return parallel_reduce(|it| branch(it.start), combine, singles(2)).unwrap(),
    };
    combine(left, right)
}

#[test]
fn frames_of_several_callers_agree_with_a_serial_run() {
    in_global_pools(|_| {
        let dedicated = &pool(2);
        let play = |caller: u64| {
            for seed in 10 * caller..10 * caller + 10 {
                let found = keep_awake(|| tree(seed, 4, Some(dedicated)));
                assert_eq!(found, tree(seed, 4, None));
                assert_eq!(current_thread_index(), None);
            }
        };
        thread::scope(|callers| (0..3).for_each(|it| _ = callers.spawn(move || play(it))));
    });
}

#[test]
fn no_two_threads_have_one_index() {
    in_global_pools(|threads| {
        let holders = Vec::from_iter((0..threads).map(|_| Mutex::new(())));
        let hold = || {
            if let Some(index) = current_thread_index() {
                let _held = holders[index].try_lock().expect("another thread has it");
                thread::yield_now();
            }
        };
        let play = || (0..20).for_each(|_| keep_awake(|| (hold(), join_tree(8, &hold), hold()).0));
        thread::scope(|callers| (0..3).for_each(|_| _ = callers.spawn(play)));
    });
}

/// They lie on the deque of index 0 when its loan ends.
#[test]
fn jobs_that_a_frame_leaves_behind_run_even_if_it_panics() {
    in_global_pools(|threads| {
        for round in 0..20 {
            let runs = Arc::<Counter>::default();
            let frame = || {
                // Asking takes the loan, if the index is free.
                _ = current_thread_index();
                let [a, b, c] = [(); 3].map(|()| runs.clone());
                rayon_core::spawn(move || _ = a.add(1));
                rayon_core::spawn_fifo(move || _ = b.add(1));
                rayon_core::spawn_broadcast(move |_| _ = c.add(1));
            };
            let failing_frame = || {
                frame();
                fail(round)
            };
            match round % 2 {
                0 => keep_awake(frame),
                _ => assert_eq!(failure(|| keep_awake(failing_frame)), round),
            }
            assert_eq!(current_thread_index(), None);
            wait_until(|| runs.get() == 2 + threads);
        }
    });
}

#[test]
fn work_reaches_every_thread_after_a_pause_in_which_they_park() {
    in_global_pools(|threads| {
        let all = Barrier::new(threads);
        keep_awake(|| {
            for pause in [0, 1, 5, 0].map(Duration::from_millis) {
                thread::sleep(pause);
                scope(|_| join_tree(threads, &|| _ = all.wait()));
                assert!(broadcast(|it| it.index()).into_iter().eq(0..threads));
            }
        });
    });
}

/// The frame has no use for index 0, so a stranger's work must not wait for its end.
#[test]
fn a_frame_that_only_waits_holds_no_index_back() {
    in_global_pools(|threads| {
        let is_served = Event::default();
        thread::scope(|strangers| {
            keep_awake(|| {
                join_tree(4, &|| ());
                strangers.spawn(|| {
                    (
                        assert_eq!(broadcast(|_| ()).len(), threads),
                        is_served.set(),
                    )
                });
                is_served.wait();
            });
        });
    });
}
