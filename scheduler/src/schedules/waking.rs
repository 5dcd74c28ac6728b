//! Work reaches the threads that it needs. Most of these tests block until it has, so a lost wake-up
//! shows as a deadlock.

use std::time::Duration;

use shuttle::rand::{Rng, thread_rng};
use shuttle::sync::{Barrier, Condvar, Mutex};
use shuttle::thread;

use super::{Runs, checked_for, checked_join, checked_scope, explore, explore_in_pool, nest, pool};
use crate::keep_awake;
use crate::runtime::{Context, Plan};

#[test]
fn no_chunk_is_stuck_behind_a_blocked_one() {
    explore_in_pool(6000, || {
        let (done, changed) = (Mutex::new(0), Condvar::new());
        let blocked = thread_rng().gen_range(0..7);
        checked_for(7, 1, |index| {
            let mut done = done.lock().unwrap();
            if index == blocked {
                drop(changed.wait_while(done, |done| *done < 6));
            } else {
                *done += 1;
                changed.notify_one();
            }
        });
    });
}

/// Ends only if each of the pool's threads takes one task, of a loop and then of a scope.
fn all_threads_meet() {
    let threads = crate::thread_count();
    let barrier = Barrier::new(threads);
    checked_for(threads, 1, |_| _ = barrier.wait());
    checked_scope(threads, |_| _ = barrier.wait());
}

#[test]
fn work_reaches_every_thread() {
    explore_in_pool(6000, all_threads_meet);
}

/// The caller waits for the outer call, and has to be woken for the inner ones.
#[test]
fn work_of_a_thief_reaches_its_waiter() {
    explore_in_pool(3000, || {
        let stolen = Barrier::new(2);
        let second = || {
            stolen.wait();
            all_threads_meet();
        };
        checked_join(|| _ = stolen.wait(), second);
    });
}

/// More than sixteen threads spread their searchers over two words.
#[test]
fn work_reaches_every_thread_of_a_large_pool() {
    explore(120, || {
        pool(18).install(|| {
            all_threads_meet();
            nest(2);
        });
    });
}

/// The loop invites nobody, and a thief has to fence for its owner. Only a loop that has been timed is
/// planned so, and the schedule does not choose that time. So this test gives the plan itself.
#[test]
fn a_brief_loop_goes_on_while_its_owner_blocks() {
    explore_in_pool(3000, || {
        let (runs, done, changed) = (Runs::new(6), Mutex::new(0), Condvar::new());
        let blocked = thread_rng().gen_range(0..3);
        let unit = |unit| {
            runs.add(unit);
            let mut done = done.lock().unwrap();
            if unit == blocked {
                drop(changed.wait_while(done, |done| *done < 5));
            } else {
                *done += 1;
                changed.notify_one();
            }
        };
        let plan = Plan {
            helpers: Some((0, 0)),
            is_brief: true,
        };
        Context::current(|it| {
            it.unwrap()
                .split(6, plan, &|it| it.run_while(|| true, unit))
        });
        runs.assert_each(1);
    });
}

fn needs_wake_up() -> bool {
    Context::current(|it| it.unwrap().registry.needs_wake_up())
}

fn wait_until_all_have_parked() {
    while !needs_wake_up() {
        thread::yield_now();
    }
}

/// A worker's clock moves only as it runs, and it yields far more often than these few times before
/// its longest spin is over.
#[test]
fn a_worker_that_is_kept_awake_is_up_with_no_work_and_parks_afterwards() {
    explore(300, || {
        let builder = crate::Pool::builder().threads(2).spin_time(Duration::ZERO);
        builder.build().unwrap().install(|| {
            wait_until_all_have_parked();
            keep_awake(|| {
                for _ in 0..30 {
                    assert!(!needs_wake_up());
                    thread::yield_now();
                }
            });
            wait_until_all_have_parked();
        });
    });
}

#[test]
fn work_reaches_every_thread_in_and_after_keep_awake() {
    explore_in_pool(300, || {
        keep_awake(|| {
            all_threads_meet();
            keep_awake(|| nest(1));
        });
        all_threads_meet();
    });
}
