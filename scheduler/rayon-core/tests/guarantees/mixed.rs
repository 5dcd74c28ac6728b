//! rayon's calls beside the scheduler's own.

use std::sync::{Arc, Barrier, Mutex};
use std::thread;
use std::time::Duration;

use rayon_core::{ThreadPool, broadcast, current_thread_index};
use scheduler::{GraphBuilder, Pool, Recorder, SpanKind, label, parallel_for, spawn_background};

use crate::support::{Counter, Event, Random, alone, on_a_thief, singles, watchdog};
use crate::{in_global_pools, join_tree, pool};

#[test]
fn both_run_on_the_same_threads_and_show_on_the_timeline() {
    in_global_pools(|threads| {
        let (all, ours, theirs) = (
            Barrier::new(threads),
            Mutex::new(vec![]),
            Mutex::new(vec![]),
        );
        let note = |list: &Mutex<Vec<_>>| {
            list.lock().unwrap().push(thread::current().id());
            all.wait();
        };
        let recorder = Recorder::start(10_000).unwrap();
        parallel_for(|_| note(&ours), singles(threads));
        label("theirs", || {
            rayon_core::scope(|_| join_tree(threads, &|| note(&theirs)));
        });
        let timeline = recorder.finish();
        for thread in theirs.into_inner().unwrap() {
            assert!(ours.lock().unwrap().contains(&thread));
            let mut spans = timeline.spans().filter(|it| it.thread == thread);
            assert!(spans.any(|it| it.kind != SpanKind::Label && it.label == Some("theirs")));
        }
    });
}

#[test]
fn a_lock_may_be_held_across_an_inner_join() {
    in_global_pools(|_| {
        let total = Mutex::new(0);
        join_tree(40, &|| {
            let (mut total, inner) = (total.lock().unwrap(), Counter::default());
            join_tree(8, &|| (thread::yield_now(), inner.add(1)).0);
            *total += inner.get();
        });
        assert_eq!(total.into_inner().unwrap(), 320);
    });
}

#[test]
fn a_background_task_does_not_hold_a_broadcast_up() {
    in_global_pools(|threads| {
        let stop = Arc::<Event>::default();
        let own = stop.clone();
        let task = spawn_background(move || {
            while !own.is_set() {
                parallel_for(|_| thread::sleep(Duration::from_micros(50)), singles(50));
            }
        });
        (0..50).for_each(|_| assert!(broadcast(|it| it.index()).into_iter().eq(0..threads)));
        stop.set();
        task.join();
    });
}

#[test]
fn a_waiter_of_the_schedulers_leaves_a_strangers_broadcast_alone() {
    alone(&[("SCHEDULER_THREADS", "3")], || {
        let is_waiting = Arc::<(Event, Event)>::default();
        let own = is_waiting.clone();
        let waiter = scheduler::spawn(move || {
            on_a_thief(|| {
                (
                    own.0.set(),
                    thread::sleep(Duration::from_millis(50)),
                    own.1.set(),
                )
                    .0
            });
        });
        is_waiting.0.wait();
        broadcast(|it| assert!(it.index() == 0 || is_waiting.1.is_set()));
        waiter.join();
    });
}

/// Two workers each wait for a call whose thief broadcasts, and so needs both of them.
#[test]
fn waiters_of_the_schedulers_do_not_deadlock_two_broadcasts() {
    alone(&[("SCHEDULER_THREADS", "5")], || {
        for _ in 0..20 {
            let all = Arc::new(Barrier::new(3));
            let tasks = [all.clone(), all.clone()].map(|all| {
                scheduler::spawn(move || on_a_thief(|| (all.wait(), broadcast(|_| ())).1.clear()))
            });
            all.wait();
            tasks.into_iter().for_each(scheduler::Task::join);
        }
    });
}

#[test]
fn rayons_work_stays_in_its_pool_inside_another_of_the_schedulers() {
    in_global_pools(|threads| {
        let other = Pool::new(7).unwrap();
        let check = || {
            assert!(current_thread_index().is_some_and(|index| index < threads));
            assert_eq!(scheduler::thread_count(), threads);
        };
        other.install(|| parallel_for(|_| join_tree(4, &check), singles(20)));
        rayon_core::scope(|_| other.install(|| join_tree(4, &check)));
    });
}

/// The caller has no seat. The work that it is needed for descends from rayon's, in another pool.
#[test]
fn a_waiter_is_woken_for_work_that_comes_back_through_rayon() {
    watchdog(|| {
        let (ours, theirs) = (Pool::new(2).unwrap(), pool(1));
        let needs_the_caller = || {
            thread::sleep(Duration::from_millis(30));
            on_a_thief(|| ());
        };
        ours.install(|| on_a_thief(|| theirs.install(|| ours.install(needs_the_caller))));
    });
}

/// The deputy cannot run the scheduler's queued task, so it must not give way to it.
#[test]
fn the_deputy_runs_background_work_that_the_workers_are_blocked_on() {
    alone(&[("SCHEDULER_THREADS", "2")], || {
        let events = Arc::<(Event, Event)>::default();
        let own = events.clone();
        scheduler::spawn(move || (own.0.set(), own.1.wait()));
        events.0.wait();
        scheduler::spawn(|| ());
        scheduler::background(|| {
            rayon_core::in_place_scope(|scope| {
                scope.spawn(|_| events.1.set());
                events.1.wait();
            });
        });
    });
}

#[test]
fn a_waiter_of_the_schedulers_leaves_a_strangers_broadcast_until_its_wait_ends() {
    watchdog(|| {
        let (pool, answers) = (pool(2), Arc::new(Counter::default()));
        pool.install(|| {
            on_a_thief(|| {
                let counted = answers.clone();
                rayon_core::spawn_broadcast(move |_| _ = counted.add(1));
                thread::sleep(Duration::from_millis(50));
                assert_eq!(answers.get(), 0);
            });
        });
        pool.broadcast(|_| ());
        assert_eq!(answers.get(), 2);
    });
}

/// Nests `depth` random calls of either kind, and returns how often they are to count a run.
///
/// No thread with a seat blocks on a task, or on another pool's loop, that needs that seat. That would
/// hang on rayon too. Nor is there a broadcast, which a waiter of the scheduler's may leave standing.
fn nest(shared: &([ThreadPool; 2], Counter), seed: u64, depth: usize) -> usize {
    let ((pools, runs), mut random) = (shared, Random(seed));
    if depth == 0 {
        thread::yield_now();
        runs.add(1);
        return 1;
    }
    let (seed, leaves) = (random.below(1 << 30) as u64, Counter::default());
    let inner = |salt: usize| _ = leaves.add(nest(shared, seed + salt as u64, depth - 1));
    let pool = &pools[random.below(2)];
    match random.below(12) {
        0 => _ = rayon_core::join(|| inner(0), || inner(1)),
        1 => rayon_core::scope(|scope| (scope.spawn(|_| inner(0)), inner(1)).1),
        2 => rayon_core::in_place_scope(|scope| (scope.spawn(|_| inner(0)), inner(1)).1),
        3 => _ = rayon_core::join(|| (rayon_core::yield_now(), inner(0)), || inner(1)),
        4 => pool.install(|| inner(0)),
        5 => pool.in_place_scope(|scope| scope.spawn(|_| inner(0))),
        6 => parallel_for(|it| inner(it.start), singles(3)),
        7 => _ = scheduler::join(|| inner(0), || inner(1)),
        8 => scheduler::scope(|scope| (scope.spawn(|_| inner(0)), inner(1)).1),
        9 => scheduler::background(|| inner(0)),
        10 => {
            let spawn = [scheduler::spawn, spawn_background][random.below(2)];
            let task = spawn(|| parallel_for(|_| thread::yield_now(), singles(3)));
            inner(0);
            task.join();
        }
        _ => {
            let (mut builder, caller) = (GraphBuilder::new(), thread::current().id());
            let first = builder.add_task("first", |()| inner(0));
            let pinned = builder.add_task("pinned", |()| {
                assert_eq!(thread::current().id(), caller);
                inner(1);
            });
            builder.add_task("beside", |()| inner(2));
            builder.add_dependency(pinned, first);
            builder.pin_to_caller(pinned);
            builder.build().unwrap().run(&());
        }
    }
    leaves.get()
}

#[test]
fn any_nest_of_calls_ends() {
    in_global_pools(|_| {
        let shared = ([pool(1), pool(3)], Counter::default());
        let expected = Counter::default();
        thread::scope(|callers| {
            for caller in 0..3 {
                let (shared, expected) = (&shared, &expected);
                callers.spawn(move || {
                    (0..30).for_each(|round| _ = expected.add(nest(shared, 3 * round + caller, 4)));
                });
            }
        });
        assert_eq!(shared.1.get(), expected.get());
    });
}
