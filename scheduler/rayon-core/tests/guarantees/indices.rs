//! A pool is n numbered threads, whoever calls.

use std::sync::{Arc, Barrier, Mutex, mpsc};
use std::thread;
use std::time::Duration;

use rayon_core::{
    broadcast, current_num_threads, current_thread_index, in_place_scope, join, scope, scope_fifo,
    spawn, spawn_broadcast,
};

use crate::support::{Counter, Event, Random, alone, fail, failure, singles, wait_until};
use crate::{in_global_pools, join_tree, pool};

/// A place for each thread index, as unsafe code would keep without the locks.
struct Places(Vec<Mutex<()>>, Counter);

impl Places {
    fn visit(&self) {
        let index = current_thread_index().expect("rayon's work has an index");
        let _alone = self.0[index].try_lock().expect("no other thread has it");
        thread::yield_now();
        assert_eq!(
            (current_thread_index(), current_num_threads()),
            (Some(index), self.0.len())
        );
        self.1.add(1);
    }
}

/// Makes a random call that has the places visited, and returns how often.
fn random_call(places: &Arc<Places>, random: &mut Random, depth: usize) -> usize {
    let (visit, seed) = (|| places.visit(), random.below(1 << 30) as u64);
    let nested = Counter::default();
    let nest = |salt: u64| _ = nested.add(random_call(places, &mut Random(seed + salt), depth - 1));
    let own = match random.below(if depth == 0 { 7 } else { 11 }) {
        0 => (join_tree(9, &visit), 9).1,
        1 => {
            (
                scope(|scope| (0..70).for_each(|_| scope.spawn(|_| visit()))),
                70,
            )
                .1
        }
        2 => {
            (
                in_place_scope(|scope| (0..4).for_each(|_| scope.spawn(|_| visit()))),
                4,
            )
                .1
        }
        3 => broadcast(|_| visit()).len(),
        4 => {
            let places = places.clone();
            (spawn(move || places.visit()), 1).1
        }
        5 => {
            let own = places.clone();
            (spawn_broadcast(move |_| own.visit()), places.0.len()).1
        }
        6 => {
            (
                scope(|_| scheduler::parallel_for(|_| join_tree(2, &visit), singles(4))),
                8,
            )
                .1
        }
        7 => (join(|| nest(1), || nest(2)), 0).1,
        8 => {
            (
                scheduler::parallel_for(|it| nest(it.start as u64), singles(3)),
                0,
            )
                .1
        }
        9 => (scheduler::background(|| nest(1)), 0).1,
        _ => (scope_fifo(|scope| scope.spawn_fifo(|_| nest(1))), 0).1,
    };
    own + nested.get()
}

#[test]
fn no_two_running_threads_share_an_index_however_many_call() {
    in_global_pools(|threads| {
        let locks = (0..threads).map(|_| Mutex::new(())).collect();
        let (places, expected) = (
            Arc::new(Places(locks, Counter::default())),
            Counter::default(),
        );
        thread::scope(|callers| {
            for seed in 0..4 {
                let (places, expected, mut random) = (&places, &expected, Random(seed));
                callers.spawn(move || {
                    (0..60).for_each(|_| _ = expected.add(random_call(places, &mut random, 3)));
                    assert_eq!(current_thread_index(), None);
                });
            }
        });
        wait_until(|| places.1.get() == expected.get());
    });
}

#[test]
fn n_tasks_meet_at_a_barrier() {
    let meet = |threads: usize| {
        let with_caller = Arc::new(Barrier::new(threads + 1));
        for all in std::iter::repeat_n(with_caller.clone(), threads) {
            spawn(move || _ = all.wait());
        }
        with_caller.wait();
        in_place_scope(|scope| {
            (0..threads).for_each(|_| scope.spawn(|_| _ = with_caller.wait()));
            with_caller.wait();
        });
        let all = Barrier::new(threads);
        scope(|scope| (0..threads).for_each(|_| scope.spawn(|_| _ = all.wait())));
        join_tree(threads, &|| _ = all.wait());
        broadcast(|_| all.wait());
        let task = scheduler::spawn(move || join_tree(threads, &|| _ = all.wait()));
        wait_until(|| task.is_finished());
    };
    in_global_pools(|threads| {
        // The pauses let the threads park.
        for pause in [0, 1, 30] {
            meet(threads);
            thread::sleep(Duration::from_millis(pause));
        }
        let (own, all) = (pool(3), Arc::new(Barrier::new(4)));
        (0..3)
            .map(|_| all.clone())
            .for_each(|all| own.spawn(move || _ = all.wait()));
        all.wait();
    });
}

/// As a step of rapier does, in several worlds at once.
#[test]
fn every_thread_may_spawn_broadcast_and_then_block() {
    let step = || {
        let (sender, done) = mpsc::channel();
        spawn(move || sender.send(()).unwrap());
        broadcast(|_| ());
        done.recv().unwrap();
    };
    in_global_pools(|threads| {
        for _ in 0..30 {
            join_tree(2 * threads, &step);
            scheduler::parallel_for(|_| step(), singles(2 * threads));
        }
    });
}

#[test]
fn a_waiter_runs_a_spawned_task_that_nobody_else_can() {
    in_global_pools(|_| {
        let stolen = Event::default();
        let blocks = || {
            stolen.set();
            let (sender, done) = mpsc::channel();
            spawn(move || sender.send(3).unwrap());
            done.recv()
        };
        assert_eq!(pool(2).join(|| stolen.wait(), blocks).1, Ok(3));
    });
}

#[test]
fn join_runs_both_sides_whichever_panics() {
    in_global_pools(|_| {
        let runs = Counter::default();
        assert_eq!(failure(|| join(|| fail(1), || runs.add(1))), 1);
        assert_eq!(failure(|| join(|| runs.add(1), || fail(2))), 2);
        assert_eq!(failure(|| join(|| fail(1), || fail(2))), 1);
        assert_eq!(failure(|| join_tree(100, &|| fail(runs.add(1).min(2)))), 2);
        assert_eq!((runs.get(), current_thread_index()), (102, None));
    });
}

/// One thread blocks until a second caller's work has run, and the other waits for the first.
#[test]
fn a_waiter_runs_another_callers_work_that_nobody_else_can() {
    alone(&[("SCHEDULER_THREADS", "2")], || {
        let (stolen, has_run) = (Event::default(), Event::default());
        thread::scope(|callers| {
            callers.spawn(|| (stolen.wait(), scope(|_| has_run.set())));
            join(|| stolen.wait(), || (stolen.set(), has_run.wait()));
        });
    });
}
