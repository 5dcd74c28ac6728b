//! A waiting thread runs the work that came from its call, and no other.

use std::cell::RefCell;
use std::sync::{Barrier, Mutex};
use std::thread;
use std::time::Duration;

use scheduler::{Pool, join, parallel_for, scope};

use crate::support::{Counter, Event, in_pools, on_a_thief, singles, watchdog};

/// A loop that ends only if two threads take part.
fn loop_for_two() {
    let both = Barrier::new(2);
    parallel_for(|_| _ = both.wait(), singles(2));
}

#[test]
fn a_task_may_hold_a_lock_and_a_refcell_across_an_inner_loop() {
    thread_local!(static SCRATCH: RefCell<()> = const { RefCell::new(()) });
    in_pools(&[2, 3, 8], |_| {
        let (lock, inner_chunks) = (Mutex::new(()), Counter::default());
        let task = |index: usize| {
            let _held = index.is_multiple_of(2).then(|| lock.lock().unwrap());
            SCRATCH.with_borrow_mut(|()| {
                parallel_for(
                    |_| {
                        thread::sleep(Duration::from_micros(20));
                        inner_chunks.add(1);
                    },
                    singles(8),
                );
            });
        };
        parallel_for(|chunk| task(chunk.start), singles(40));
        scope(|scope| (0..40).for_each(|index| scope.spawn(move |_| task(index))));
        assert_eq!(inner_chunks.get(), 640);
    });
}

#[test]
fn a_waiter_leaves_a_strangers_job_alone() {
    let pool = Pool::new(2).unwrap();
    let (worker_busy, offered, wait_over) = (Event::default(), Event::default(), Event::default());
    let waiter = thread::current().id();
    watchdog(|| {
        thread::scope(|threads| {
            threads.spawn(|| {
                worker_busy.wait();
                let first = || (offered.set(), wait_over.wait());
                pool.install(|| join(first, || assert_ne!(thread::current().id(), waiter)));
            });
            pool.install(|| {
                on_a_thief(|| {
                    worker_busy.set();
                    offered.wait();
                    thread::sleep(Duration::from_millis(30));
                });
            });
            wait_over.set();
        });
    });
}

#[test]
fn an_inner_call_does_not_run_what_it_spawns_into_an_outer_scope() {
    in_pools(&[1, 2, 4], |_| {
        let lock = Mutex::new(0);
        scope(|outer| {
            let held = lock.lock().unwrap();
            let spawn = || outer.spawn(|_| *lock.lock().unwrap() += 1);
            parallel_for(|_| spawn(), singles(20));
            join(spawn, spawn);
            scope(|inner| (spawn(), inner.spawn(|_| spawn()), spawn()));
            assert_eq!(*held, 0);
        });
        assert_eq!(lock.into_inner().unwrap(), 25);
    });
}

#[test]
fn a_waiter_helps_with_nested_work_even_after_it_fell_asleep() {
    in_pools(&[2], |_| {
        for pause in [0, 20] {
            let nested = || (thread::sleep(Duration::from_millis(pause)), loop_for_two()).1;
            on_a_thief(nested);
            on_a_thief(|| on_a_thief(nested));
            let started = Event::default();
            scope(|scope| {
                scope.spawn(|_| (started.set(), nested()).1);
                started.wait();
            });
        }
    });
}

#[test]
fn a_waiter_helps_the_thief_of_its_thief() {
    in_pools(&[3], |_| {
        let (second_thief_busy, done) = (Event::default(), Event::default());
        let started = Event::default();
        let stolen_twice = || (second_thief_busy.set(), loop_for_two(), done.set());
        join(
            || (started.wait(), second_thief_busy.wait()),
            || (started.set(), join(|| done.wait(), stolen_twice)),
        );
    });
}

#[test]
fn a_thread_that_has_finished_its_share_helps_anywhere_in_the_loop() {
    in_pools(&[4], |_| {
        for roles in 0..12 {
            let (free, nested) = (roles / 3, (roles / 3 + 1 + roles % 3) % 4);
            let (all_busy, done) = (Barrier::new(4), Event::default());
            let task = |index: usize| {
                all_busy.wait();
                if index == nested {
                    thread::sleep(Duration::from_millis(2));
                    loop_for_two();
                    done.set();
                } else if index != free {
                    done.wait();
                }
            };
            parallel_for(|chunk| task(chunk.start), singles(4));
        }
    });
}

#[test]
fn ancestry_holds_from_one_pool_through_another_and_back() {
    let (a, b) = (Pool::new(2).unwrap(), Pool::new(2).unwrap());
    watchdog(|| {
        // The worker of `a` waits in `b`, so only the first caller is left to help in `a`.
        a.install(|| on_a_thief(|| b.install(|| on_a_thief(|| a.install(loop_for_two)))));

        let (lock, leaves) = (Mutex::new(()), Counter::default());
        let in_a = |_| a.install(|| parallel_for(|_| _ = leaves.add(1), singles(5)));
        let locked = |_| {
            let _held = lock.lock().unwrap();
            b.install(|| parallel_for(in_a, singles(5)));
        };
        a.install(|| parallel_for(locked, singles(100)));
        assert_eq!(leaves.get(), 2500);
    });
}

#[test]
fn a_scope_waits_for_a_long_chain_of_tasks_on_a_thief() {
    fn chain<'env>(scope: &scheduler::Scope<'env>, done: &'env Counter) {
        if done.add(1) < 150_000 {
            scope.spawn(move |scope| chain(scope, done));
        }
    }
    in_pools(&[2], |_| {
        let done = Counter::default();
        scope(|scope| {
            scope.spawn(|scope| chain(scope, &done));
            crate::support::wait_until(|| done.get() > 0);
        });
        assert_eq!(done.get(), 150_001);
    });
}

#[test]
fn a_reduction_of_large_results_fits_an_ordinary_stack() {
    in_pools(&[2, 8], |_| {
        let task = |chunk: std::ops::Range<usize>| {
            thread::sleep(Duration::from_micros(chunk.start as u64 % 7 * 30));
            [1_u64; 1024]
        };
        let add = |a: [u64; 1024], b: [u64; 1024]| std::array::from_fn(|bin| a[bin] + b[bin]);
        assert_eq!(
            scheduler::parallel_reduce(task, add, singles(512)),
            Some([512; 1024])
        );
    });
}

#[test]
fn stack_depth_does_not_follow_the_queue() {
    fn chain<'env>(scope: &scheduler::Scope<'env>, left: usize, done: &'env Counter) {
        parallel_for(|_| _ = done.add(1), singles(2));
        if left > 0 {
            scope.spawn(move |scope| chain(scope, left - 1, done));
        }
    }
    const STACK: usize = 256 << 10;
    let body = || {
        let done = Counter::default();
        Pool::builder()
            .threads(4)
            .stack_size(STACK)
            .build()
            .unwrap()
            .install(|| {
                scope(|scope| {
                    chain(scope, 9_999, &done);
                    (0..10_000).for_each(|_| scope.spawn(|scope| chain(scope, 0, &done)));
                });
            });
        done.get()
    };
    let caller = thread::Builder::new()
        .stack_size(STACK)
        .spawn(body)
        .unwrap();
    assert_eq!(watchdog(|| caller.join().unwrap()), 40_000);
}
