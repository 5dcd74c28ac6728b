//! rayon's calls beside the scheduler's own.

use std::cell::Cell;
use std::sync::{Arc, Barrier, Mutex};
use std::thread;
use std::time::Duration;

use rayon_core::{ThreadPool, broadcast, current_thread_index};
use scheduler::{GraphBuilder, Pool, Recorder, SpanKind, label, parallel_for, spawn_background};

use crate::support::{Counter, Event, Random, alone, on_a_thief, singles, wait_until};
use crate::{Work, in_global_pools, join_tree, pool};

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
        let meet = || rayon_core::scope(|_| join_tree(threads, &|| note(&theirs)));
        label("theirs", || scheduler::scope(|_| meet()));
        let timeline = recorder.finish();
        for thread in theirs.into_inner().unwrap() {
            assert!(ours.lock().unwrap().contains(&thread));
            let mut spans = timeline.spans().filter(|it| it.thread == thread);
            assert!(spans.any(|it| it.kind != SpanKind::Label && it.label == Some("theirs")));
        }
    });
}

#[test]
fn a_caller_inside_any_call_of_the_schedulers_starts_at_once() {
    let calls: [fn(Work<'_>); 5] = [
        |work| scheduler::keep_awake(work),
        |work| scheduler::scope(|_| work()),
        |work| scheduler::join(work, || ()).0,
        |work| parallel_for(|_| work(), singles(1)),
        |work| Pool::new(2).unwrap().install(work),
    ];
    in_global_pools(|_| {
        let caller = thread::current().id();
        let here = || (thread::current().id() == caller, current_thread_index());
        for call in calls.into_iter().cycle().take(100) {
            assert!(!rayon_core::scope(|_| here()).0);
            call(&|| assert_eq!(rayon_core::scope(|_| here()), (true, Some(0))));
            call(&|| assert_eq!((here(), here()), ((true, Some(0)), (true, Some(0)))));
            assert_eq!(current_thread_index(), None);
        }
    });
}

/// The third thread is free for the task. It can look busy if it loses its core between two pieces of work, so one
/// clean series of rounds is enough.
#[test]
fn a_waiter_of_the_schedulers_leaves_rayons_work_to_a_free_thread() {
    thread_local!(static IS_WAITING: Cell<bool> = const { Cell::new(false) });
    let leaves_the_task = || {
        let ran_on_the_waiter = Event::default();
        rayon_core::scope(|scope| {
            IS_WAITING.set(true);
            let started = Event::default();
            // With no spinning, the waiter comes to the task before the third thread has woken.
            let spawn = || {
                started.wait();
                thread::sleep(Duration::from_millis(1));
                scope.spawn(|_| _ = IS_WAITING.get().then(|| ran_on_the_waiter.set()));
            };
            scheduler::join(spawn, || {
                started.set();
                thread::sleep(Duration::from_millis(3));
            });
            IS_WAITING.set(false);
        });
        !ran_on_the_waiter.is_set()
    };
    alone(&[], || {
        let builder = Pool::builder().threads(3).spin_time(Duration::ZERO);
        builder.build_global().unwrap();
        wait_until(|| (0..30).all(|_| leaves_the_task()));
    });
}

/// Each kind of work in turn is an endless series of short loops in the background. The other kind is a
/// frame that ends only if every worker joins it.
#[test]
fn background_work_of_either_library_gives_way_to_the_other() {
    let ours: fn(usize, Work<'_>) = |len, work| parallel_for(|_| work(), singles(len));
    let tasks: fn(usize, Work<'_>) = |len, work| {
        rayon_core::in_place_scope(|scope| crate::fill_scope(scope, len, work));
    };
    alone(&[("SCHEDULER_THREADS", "3")], || {
        for (behind, frame) in [(ours, tasks), (tasks, ours)] {
            let state = Arc::<(Event, Counter)>::default();
            let own = state.clone();
            let task = spawn_background(move || {
                let piece = || (own.1.add(1), thread::sleep(Duration::from_micros(200))).1;
                behind(100_000, &|| _ = (!own.0.is_set()).then(piece));
            });
            wait_until(|| state.1.get() > 20);
            let all = Barrier::new(3);
            (0..10).for_each(|_| frame(3, &|| _ = all.wait()));
            assert!(state.1.get() < 50_000, "the frames waited for its end");
            state.0.set();
            task.join();
        }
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

/// The wait ends only after the broadcast, which a stranger has made.
#[test]
fn a_waiter_of_the_schedulers_runs_its_part_of_a_broadcast() {
    alone(&[("SCHEDULER_THREADS", "3")], || {
        let events = Arc::<(Event, Counter)>::default();
        let own = events.clone();
        let block = move || (own.0.set(), wait_until(|| own.1.get() >= 2)).0;
        let waiter = scheduler::spawn(|| on_a_thief(block));
        events.0.wait();
        thread::sleep(Duration::from_millis(5));
        broadcast(|_| events.1.add(1));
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
            assert_eq!(rayon_core::current_num_threads(), threads);
        };
        other.install(|| parallel_for(|_| join_tree(4, &check), singles(20)));
        rayon_core::scope(|_| other.install(|| join_tree(4, &check)));
    });
}

/// Nests `depth` random calls of either kind, and returns how often they are to count a run.
///
/// No thread blocks on anything but the calls that it has made.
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
    match random.below(13) {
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
        10 => _ = broadcast(|_| ()),
        11 => {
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
