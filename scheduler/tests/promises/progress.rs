//! Work that can run does run: it is never hidden, and nobody sleeps through it. Each test here
//! ends only if that holds.

use std::sync::Barrier;
use std::time::{Duration, Instant};
use std::{hint, thread};

use scheduler::{GraphBuilder, Pool, join, parallel_for, parallel_map, parallel_reduce, scope};

use crate::support::{Counter, Event, Random, in_pools, singles, wait_until, watchdog};

#[test]
fn a_caller_finishes_alone_while_every_worker_is_blocked() {
    let pool = Pool::new(4).unwrap();
    let (blocked, release, done) = (Counter::default(), Event::default(), Counter::default());
    watchdog(|| {
        thread::scope(|threads| {
            threads.spawn(|| {
                pool.install(|| parallel_for(|_| (blocked.add(1), release.wait()).1, singles(4)))
            });
            wait_until(|| blocked.get() == 4);
            pool.install(|| {
                parallel_for(|_| _ = join(|| done.add(1), || done.add(1)), singles(100));
                scope(|scope| scope.spawn(|scope| scope.spawn(|_| _ = done.add(1))));
            });
            release.set();
        });
    });
    assert_eq!(done.get(), 201);
}

#[test]
fn many_threads_call_at_once() {
    let pool = Pool::new(3).unwrap();
    let all_inside = Barrier::new(100);
    let call = || {
        all_inside.wait();
        assert_eq!(
            parallel_reduce(|chunk| chunk.sum::<usize>(), |a, b| a + b, 0..1000),
            Some(499_500)
        );
    };
    watchdog(|| {
        thread::scope(|threads| (0..100).for_each(|_| _ = threads.spawn(|| pool.install(call))))
    });
}

#[test]
fn one_chunk_may_wait_for_all_the_others() {
    in_pools(&[2, 3], |_| {
        for slow in [0, 1, 250, 499, 500, 501, 750, 998, 999] {
            let done = Counter::default();
            let task = |index: usize, others: usize| {
                wait_until(|| index != slow || done.get() == others);
                done.add(1);
            };
            parallel_for(|chunk| task(chunk.start, 999), singles(1000));
            let _ = parallel_reduce(|chunk| task(chunk.start, 1999), |(), ()| (), singles(1000));
            assert_eq!(done.get(), 2000);
        }
    });
}

#[test]
fn any_chunks_may_block_while_a_thread_is_left() {
    in_pools(&[4], |_| {
        let mut random = Random(1);
        for _ in 0..100 {
            let (first, step) = (random.below(100), 1 + random.below(30));
            let meeting = Barrier::new(4);
            let blocks = |index: usize| (0..4).any(|k| index == first + k * step);
            let task = |index: usize| _ = blocks(index).then(|| meeting.wait());
            parallel_for(|chunk| task(chunk.start), singles(200));
            assert_eq!(parallel_map(task, singles(200)).len(), 200);
        }
    });
}

/// A `join` tree whose left sides have `left(leaves)` of the leaves.
fn tree(leaves: usize, left: fn(usize) -> usize, meeting: &Barrier) {
    if leaves == 1 {
        meeting.wait();
    } else {
        join(
            || tree(left(leaves), left, meeting),
            || tree(leaves - left(leaves), left, meeting),
        );
    }
}

#[test]
fn as_many_tasks_as_threads_all_block_at_once() {
    in_pools(&[64, 100], |threads| {
        let meeting = Barrier::new(threads);
        let mut builder = GraphBuilder::new();
        (0..threads).for_each(|_| _ = builder.add_task("meet", |()| _ = meeting.wait()));
        let mut graph = builder.build().unwrap();
        for _ in 0..3 {
            parallel_for(|_| _ = meeting.wait(), singles(threads));
            parallel_for(|_| _ = meeting.wait(), 0..threads);
            tree(threads, |leaves| leaves / 2, &meeting);
            tree(threads, |leaves| leaves - 1, &meeting);
            tree(threads, |_| 1, &meeting);
            scope(|scope| (0..threads).for_each(|_| scope.spawn(|_| _ = meeting.wait())));
            graph.run(&());
        }
    });
}

#[test]
fn a_task_spawned_as_the_last_worker_falls_asleep_is_run() {
    watchdog(|| {
        for spin in [0, 5] {
            let pool = Pool::builder()
                .threads(2)
                .spin_time(Duration::from_micros(spin))
                .build()
                .unwrap();
            let mut random = Random(spin);
            for _ in 0..1000 {
                let until = Instant::now() + Duration::from_nanos(random.below(30_000) as u64);
                while Instant::now() < until {
                    hint::spin_loop();
                }
                let meeting = Barrier::new(2);
                pool.install(|| {
                    scope(|scope| (scope.spawn(|_| _ = meeting.wait()), meeting.wait()))
                });
            }
        }
    });
}

#[test]
fn a_task_spawned_from_a_foreign_thread_or_pool_is_run() {
    in_pools(&[2], |_| {
        let (from_thread, from_pool) = (Event::default(), Event::default());
        scope(|scope| {
            thread::scope(|threads| _ = threads.spawn(|| scope.spawn(|_| from_thread.set())));
            from_thread.wait();
            Pool::new(1)
                .unwrap()
                .install(|| scope.spawn(|_| from_pool.set()));
            from_pool.wait();
        });
    });
}
