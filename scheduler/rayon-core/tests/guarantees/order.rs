//! Programs that block, and end only if their tasks start in rayon's order and on rayon's threads.

use std::cell::Cell;
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::Duration;

use rayon_core::{broadcast, current_num_threads, in_place_scope, join, scope, spawn};

use crate::support::{Counter, Event, singles, wait_until, watchdog};
use crate::{Work, fill_scope, in_global_pools, join_tree, pool};

/// A producer, and a consumer that blocks until that has run.
fn pipe() -> (
    impl FnOnce() + Send + 'static,
    impl Fn() + Clone + Send + Sync + 'static,
) {
    let produced = Arc::<Event>::default();
    let own = produced.clone();
    (move || own.set(), move || produced.wait())
}

/// Runs `body` often, with the pool's threads searching and then with them parked.
fn hot_and_cold(body: impl Fn()) {
    for pause in [0, 0, 0, 400].into_iter().cycle().take(40) {
        thread::sleep(Duration::from_micros(pause));
        body();
    }
}

/// Ways to keep every thread of the pool in a closure: two of rayon's, and one of the scheduler's.
const FILLS: [fn(Work<'_>); 3] = [
    |work| join_tree(2 * current_num_threads(), work),
    |work| in_place_scope(|it| fill_scope(it, 2 * current_num_threads(), work)),
    |work| scheduler::parallel_for(|_| work(), singles(2 * current_num_threads())),
];

#[test]
fn a_scopes_producer_starts_before_its_consumers() {
    in_global_pools(|threads| {
        hot_and_cold(|| {
            let (produce, consume) = pipe();
            in_place_scope(|scope| {
                scope.spawn(|_| produce());
                fill_scope(scope, threads, &consume);
            });
        });
    });
}

#[test]
fn a_thread_runs_its_own_tasks_before_its_part_of_a_broadcast() {
    in_global_pools(|_| {
        hot_and_cold(|| {
            let (produce, consume) = pipe();
            scope(|scope| {
                scope.spawn(|_| produce());
                broadcast(|_| consume());
            });
        });
    });
}

#[test]
fn a_pipeline_of_spawns_starts_in_order() {
    in_global_pools(|threads| {
        hot_and_cold(|| {
            let ((produce, consume), ends) = (pipe(), Arc::<Counter>::default());
            spawn(produce);
            for (consume, ends) in vec![(consume, ends.clone()); threads] {
                spawn(move || _ = (consume(), ends.add(1)));
            }
            wait_until(|| ends.get() == threads);
        });
    });
}

#[test]
fn a_spawned_producer_starts_before_later_work_of_either_library() {
    in_global_pools(|_| {
        for (number, fill) in FILLS.into_iter().enumerate() {
            let body = |is_rayons: bool| {
                let (produce, consume) = pipe();
                match is_rayons {
                    true => spawn(produce),
                    false => drop(scheduler::spawn(produce)),
                }
                fill(&consume);
            };
            for is_rayons in [true, number == 2] {
                hot_and_cold(|| body(is_rayons));
                hot_and_cold(|| scheduler::scope(|_| body(is_rayons)));
            }
        }
    });
}

/// The spawner ends up in a consumer, so one thread is too few.
#[test]
fn a_scopes_producer_starts_before_later_work_of_the_other_library() {
    in_global_pools(|threads| {
        if threads == 1 {
            return;
        }
        for fill in &FILLS[..2] {
            hot_and_cold(|| {
                let (produce, consume) = pipe();
                scheduler::scope(|scope| (scope.spawn(|_| produce()), fill(&consume)));
            });
        }
        hot_and_cold(|| {
            let (produce, consume) = pipe();
            let body = || scope(|scope| (scope.spawn(|_| produce()), FILLS[2](&consume)));
            scheduler::scope(|_| body());
        });
    });
}

#[test]
fn an_outside_caller_runs_no_task_and_so_may_hold_a_lock() {
    static STATE: Mutex<usize> = Mutex::new(0);
    in_global_pools(|_| {
        let caller = thread::current().id();
        let elsewhere = || assert_ne!(thread::current().id(), caller);
        hot_and_cold(|| {
            let held = STATE.lock().unwrap();
            join(elsewhere, elsewhere);
            in_place_scope(|scope| {
                scope.spawn(|_| (elsewhere(), thread::sleep(Duration::from_micros(200))).0);
                // With one thread, the scope's task has to start first.
                spawn(|| *STATE.lock().unwrap() += 1);
            });
            drop(held);
            wait_until(|| {
                STATE
                    .try_lock()
                    .is_ok_and(|mut it| std::mem::take(&mut *it) == 1)
            });
        });
    });
}

#[test]
fn thread_locals_from_a_broadcast_are_there_for_all_work() {
    thread_local!(static SUM: Cell<Option<usize>> = const { Cell::new(None) });
    in_global_pools(|_| {
        broadcast(|_| SUM.set(Some(0)));
        hot_and_cold(|| join_tree(50, &|| SUM.set(Some(SUM.get().unwrap() + 1))));
        let sums = broadcast(|_| SUM.get().unwrap());
        assert_eq!(sums.iter().sum::<usize>(), 40 * 50);
    });
}

#[test]
fn a_tree_of_spawns_is_walked_depth_first() {
    fn walk(depth: usize, waiting: Arc<Counter>, report: mpsc::Sender<usize>) {
        report.send(Arc::strong_count(&waiting)).unwrap();
        for (waiting, report) in vec![(waiting, report); 2 * depth.min(1)] {
            spawn(move || walk(depth - 1, waiting, report));
        }
    }
    watchdog(|| {
        let (own, (report, waiting)) = (pool(3), mpsc::channel());
        own.spawn(|| walk(13, Arc::default(), report));
        assert!(waiting.iter().max().unwrap() <= 3 * 16);
    });
}

#[test]
fn breadth_first_makes_a_thread_take_its_oldest_task() {
    watchdog(|| {
        #[expect(deprecated, reason = "it is part of the interface")]
        let builder = rayon_core::ThreadPoolBuilder::new().breadth_first();
        let order = &Mutex::new(Vec::new());
        builder.num_threads(1).build().unwrap().scope(|scope| {
            (0..5).for_each(|it| scope.spawn(move |_| order.lock().unwrap().push(it)));
        });
        assert_eq!(*order.lock().unwrap(), [0, 1, 2, 3, 4]);
    });
}
