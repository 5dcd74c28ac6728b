//! What a program sets up through rayon's builder holds for the iterators. Each test has a process of its own.

#[expect(dead_code, reason = "it serves the scheduler's tests too")]
#[path = "../../tests/promises/support.rs"]
mod support;

use std::cell::Cell;
use std::hint::black_box;
use std::sync::Mutex;
use std::thread;

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;
use scheduler_rayon as rayon;
use support::{alone, fail, failure};

thread_local! {
    static IS_SET_UP: Cell<bool> = const { Cell::new(false) };
}

/// Calls `work` from each kind of consumer, source and sort.
fn in_every_way(work: impl Fn() + Sync) {
    let key = |n: &u32| (work(), *n).1;
    for len in [1, 2, 40] {
        let mut items: Vec<u32> = (0..len).rev().collect();
        items.par_iter().for_each(|_| work());
        assert_eq!(items.par_iter().map(key).collect::<Vec<_>>(), items);
        assert_eq!(items.par_iter().map(key).max(), Some(len - 1));
        assert_eq!(items.iter().par_bridge().filter(|n| key(n) == 0).count(), 1);
        items.par_sort_by_key(key);
        items.par_sort_unstable_by_key(key);
        items.par_sort_by_cached_key(key);
    }
}

fn check() {
    assert!(IS_SET_UP.get() && rayon::current_thread_index().is_some());
}

#[test]
fn the_start_handler_has_run_wherever_a_closure_does() {
    alone(&[], || {
        let builder = |threads| {
            ThreadPoolBuilder::new()
                .num_threads(threads)
                .start_handler(|_| IS_SET_UP.set(true))
        };
        builder(2).build().unwrap().install(|| in_every_way(check));
        builder(3).build_global().unwrap();
        in_every_way(check);
        rayon::in_place_scope(|_| in_every_way(check));
        assert_eq!(failure(|| (0..9).into_par_iter().for_each(|_| fail(4))), 4);
        assert!(!IS_SET_UP.get());
    });
}

#[test]
fn every_closure_has_the_stack_that_was_asked_for() {
    #[inline(never)]
    fn use_the_stack() {
        black_box(&mut [0_u8; 1 << 20]);
    }
    alone(&[], || {
        let builder = ThreadPoolBuilder::new().num_threads(2).stack_size(16 << 20);
        builder.build_global().unwrap();
        let small = thread::Builder::new().stack_size(256 << 10);
        small
            .spawn(|| in_every_way(use_the_stack))
            .unwrap()
            .join()
            .unwrap();
    });
}

#[test]
fn a_caller_of_the_schedulers_may_still_hold_a_lock_across_an_iterator() {
    alone(&[], || {
        let builder = ThreadPoolBuilder::new().num_threads(2).stack_size(4 << 20);
        builder.build_global().unwrap();
        let total = Mutex::new(0);
        let add = |_| {
            let mut total = total.lock().unwrap();
            *total += (0..100).into_par_iter().sum::<u32>();
        };
        scheduler::parallel_for(add, support::singles(50));
        assert_eq!(total.into_inner().unwrap(), 50 * 4950);
    });
}
