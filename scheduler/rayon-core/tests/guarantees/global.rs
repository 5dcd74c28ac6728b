//! Setting the global pool up. Each test has a process of its own.

use std::cell::Cell;
use std::sync::Barrier;
use std::thread;

use rayon_core::{ThreadPoolBuilder, current_num_threads};

use crate::join_tree;
use crate::support::alone;

fn sizes() -> (usize, usize) {
    (current_num_threads(), scheduler::thread_count())
}

#[test]
fn rayons_builder_sizes_the_one_pool_once() {
    alone(&[], || {
        ThreadPoolBuilder::new()
            .num_threads(5)
            .build_global()
            .unwrap();
        assert_eq!(sizes(), (5, 5));
        assert!(ThreadPoolBuilder::new().build_global().is_err());
    });
}

#[test]
fn so_does_rayons_variable() {
    alone(&[("RAYON_NUM_THREADS", "6")], || {
        assert_eq!(sizes(), (6, 6))
    });
}

#[test]
fn the_schedulers_variable_comes_before_rayons() {
    let variables = [("RAYON_NUM_THREADS", "6"), ("SCHEDULER_THREADS", "3")];
    alone(&variables, || assert_eq!(sizes(), (3, 3)));
}

#[test]
fn a_program_gets_what_it_asks_for_though_the_scheduler_has_started() {
    alone(&[("SCHEDULER_THREADS", "2")], || {
        assert_eq!(scheduler::thread_count(), 2);
        ThreadPoolBuilder::new()
            .num_threads(4)
            .build_global()
            .unwrap();
        assert_eq!(sizes(), (4, 2));
        let all = Barrier::new(4);
        join_tree(4, &|| _ = all.wait());
    });
}

#[test]
fn with_a_start_handler_the_caller_does_no_work_of_rayons() {
    thread_local!(static HAS_STARTED: Cell<bool> = const { Cell::new(false) });
    alone(&[], || {
        let builder = ThreadPoolBuilder::new().num_threads(3).stack_size(16 << 20);
        builder
            .start_handler(|_| HAS_STARTED.set(true))
            .build_global()
            .unwrap();
        assert_eq!(sizes(), (3, 3));
        let all = Barrier::new(3);
        join_tree(3, &|| {
            std::hint::black_box(&mut [0_u8; 5 << 20]);
            assert!(HAS_STARTED.get());
            all.wait();
        });
        // The scheduler's own loops have the same workers.
        let caller = thread::current().id();
        let on_a_worker = |_| {
            assert!(HAS_STARTED.get() || thread::current().id() == caller);
            all.wait();
        };
        scheduler::parallel_for(on_a_worker, crate::support::singles(3));
    });
}
