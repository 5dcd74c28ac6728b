//! A panic or an error stops the loop, arrives once, and leaves the pool working.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Barrier};
use std::thread;
use std::time::Duration;

use scheduler::{join, parallel_for, parallel_map, parallel_reduce, scope, try_parallel_for};

use crate::support::{Counter, Event, fail, failure, in_pools, on_a_thief, singles};

/// Checks a loop whose first chunk to start fails while each other thread is in a slow one.
fn check_stops(
    threads: usize,
    run: impl Fn(&(dyn Fn(Range<usize>) -> Result<(), usize> + Sync)) -> usize,
) {
    let (started, ended, all_busy) = (
        Counter::default(),
        Counter::default(),
        Barrier::new(threads),
    );
    let payload = run(&|_| {
        let place = started.add(1);
        if place < threads {
            all_busy.wait();
        }
        if place == 0 {
            return Err(7);
        }
        thread::sleep(Duration::from_millis(50));
        ended.add(1);
        Ok(())
    });
    assert_eq!(payload, 7);
    assert_eq!(ended.get(), started.get() - 1, "a chunk was still running");
    // Slack for a failing thread that loses its core before it has stopped the loop.
    assert!(
        started.get() <= 10 * threads,
        "{} chunks started",
        started.get()
    );
    parallel_for(|_| _ = all_busy.wait(), singles(threads));
}

#[test]
fn a_panic_or_an_error_stops_the_loop() {
    in_pools(&[1, 2, 6], |threads| {
        let range = singles(1000);
        check_stops(threads, |task| try_parallel_for(task, range).unwrap_err());
        check_stops(threads, |task| {
            failure(|| parallel_for(|chunk| task(chunk).unwrap_or_else(|e| fail(e)), range))
        });
        check_stops(threads, |task| {
            failure(|| {
                parallel_reduce(
                    |chunk| task(chunk).unwrap_or_else(|e| fail(e)),
                    |(), ()| (),
                    range,
                )
            })
        });
        assert_eq!(try_parallel_for(|_| Ok::<(), ()>(()), range), Ok(()));
        assert_eq!(
            failure(|| parallel_reduce(|_| (), |(), ()| fail(3), range)),
            3
        );
    });
}

#[test]
fn of_several_errors_the_lowest_arrives() {
    in_pools(&[4], |_| {
        let all = Barrier::new(4);
        assert_eq!(
            try_parallel_for(|chunk| (all.wait(), Err(chunk.start)).1, singles(4)),
            Err(0)
        );
    });
}

#[test]
fn one_payload_arrives_even_if_the_others_panic_when_dropped() {
    struct Bomb;
    impl Drop for Bomb {
        fn drop(&mut self) {
            fail(0);
        }
    }
    in_pools(&[4], |_| {
        let all = Barrier::new(4);
        let explode = || -> () {
            all.wait();
            resume_unwind(Box::new(Bomb))
        };
        let in_loop = catch_unwind(|| parallel_for(|_| explode(), singles(4)));
        let in_scope =
            catch_unwind(|| scope(|scope| (0..4).for_each(|_| scope.spawn(|_| explode()))));
        for outcome in [in_loop, in_scope] {
            assert_eq!(failure(|| drop(outcome)), 0);
        }
    });
}

#[test]
fn join_waits_for_the_other_side_before_it_unwinds() {
    in_pools(&[2], |_| {
        let (started, ended) = (Event::default(), Event::default());
        let slow = || {
            (
                started.set(),
                thread::sleep(Duration::from_millis(20)),
                ended.set(),
            )
        };
        assert_eq!(
            failure(|| join(
                || -> () {
                    started.wait();
                    fail(1)
                },
                slow
            )),
            1
        );
        assert!(ended.is_set());
        assert_eq!(failure(|| on_a_thief(|| fail(2))), 2);
    });
}

#[test]
fn a_scope_runs_all_its_tasks_despite_a_panic() {
    in_pools(&[1, 3], |_| {
        let done = Counter::default();
        let body = || {
            scope(|scope| {
                (0..50).for_each(|_| scope.spawn(|_| _ = done.add(1)));
                scope.spawn(|_| fail(4));
                fail(4)
            })
        };
        assert_eq!(failure(body), 4);
        assert_eq!(done.get(), 50);
    });
}

#[test]
fn a_map_that_panics_drops_what_it_made() {
    in_pools(&[1, 4], |_| {
        let value = Arc::new(());
        let task = |index: usize| {
            if index == 777 {
                fail(5)
            } else {
                Arc::clone(&value)
            }
        };
        assert!(catch_unwind(AssertUnwindSafe(|| parallel_map(task, 0..2000))).is_err());
        assert_eq!(Arc::strong_count(&value), 1);
    });
}
