//! Setting the global pool up. Each test has a process of its own.

use std::cell::Cell;
use std::sync::Barrier;
use std::thread;

use rayon_core::{ThreadPoolBuilder, current_num_threads};

use crate::join_tree;
use crate::support::{alone, wait_until};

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
fn so_does_rayons_variable_if_the_scheduler_is_called_first() {
    for (name, size) in [("RAYON_NUM_THREADS", "5"), ("RAYON_RS_NUM_CPUS", "5")] {
        let body = || {
            scheduler::join(|| (), || ());
            assert_eq!(sizes(), (5, 5));
        };
        if alone(&[(name, size)], body).is_none() {
            return;
        }
    }
}

#[test]
fn so_does_rayons_builder_if_the_scheduler_is_called_first() {
    alone(&[("SCHEDULER_THREADS", "2")], || {
        assert_eq!(scheduler::thread_count(), 2);
        let builder = ThreadPoolBuilder::new().num_threads(4);
        builder.build_global().unwrap();
        assert_eq!(sizes(), (4, 4));
        let index = scheduler::spawn(rayon_core::current_thread_index);
        wait_until(|| index.is_finished());
        assert!(index.join().is_some());
    });
}

#[test]
fn the_schedulers_builder_comes_before_rayons_variable() {
    alone(&[("RAYON_NUM_THREADS", "6")], || {
        scheduler::Pool::builder()
            .threads(3)
            .build_global()
            .unwrap();
        assert_eq!(sizes(), (3, 3));
    });
}

/// No stack of that size can be had.
#[test]
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
fn where_no_thread_can_start_yielding_runs_spawned_tasks() {
    use rayon_core::{Yield, spawn, yield_local, yield_now};

    alone(&[("SCHEDULER_THREADS", "2")], || {
        let builder = scheduler::Pool::builder().stack_size(1 << 60);
        builder.build_global().unwrap();
        let ways: [fn(); 3] = [
            || assert_eq!(yield_now(), Some(Yield::Executed)),
            || assert_eq!(yield_local(), Some(Yield::Executed)),
            || _ = rayon_core::broadcast(|_| ()),
        ];
        for way in ways {
            let (send, receive) = std::sync::mpsc::channel();
            spawn(move || send.send(thread::current().id()).unwrap());
            assert!(receive.try_recv().is_err());
            way();
            assert_eq!(receive.try_recv(), Ok(thread::current().id()));
        }
        assert_eq!((sizes(), yield_now()), ((1, 1), Some(Yield::Idle)));
        assert_eq!(rayon_core::join(|| 1, || 2), (1, 2));
    });
}

#[test]
fn the_schedulers_variable_comes_before_rayons() {
    let variables = [("RAYON_NUM_THREADS", "6"), ("SCHEDULER_THREADS", "3")];
    alone(&variables, || assert_eq!(sizes(), (3, 3)));
}

#[test]
fn a_program_that_asks_both_builders_gets_both_sizes() {
    alone(&[], || {
        scheduler::Pool::builder()
            .threads(2)
            .build_global()
            .unwrap();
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
