//! Work gets its turn, however many tasks are spawned after it.

use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use rayon_core::{ThreadPool, broadcast, current_num_threads, join, scope, spawn};

use crate::support::{Counter, Event, wait_until, watchdog};
use crate::{Work, beside_a_parent, fill_scope, in_global_pools, pool};

#[test]
fn tasks_that_are_spawned_later_do_not_hold_a_call_up() {
    watchdog(|| {
        let (spawned, has_run) = (Event::default(), Arc::<Event>::default());
        let flood = || {
            (0..4).for_each(|_| spawn(respawn_until(has_run.clone())));
            spawned.set();
            has_run.wait();
        };
        // The other thread is kept busy until there are tasks, and from then on there always are.
        pool(2).join(|| join(flood, || has_run.set()), || spawned.wait());
    });
}

fn respawn_until(stop: Arc<Event>) -> Box<dyn FnOnce() + Send> {
    Box::new(move || {
        if !stop.is_set() {
            spawn(respawn_until(stop));
        }
    })
}

/// Keeps more tasks waiting than the current pool has threads, until `stop` is set. Each is due, since its
/// spawner goes on to a `join`.
fn spawn_endless_series(stop: &Arc<Event>) {
    fn series(stop: Arc<Event>) {
        if !stop.is_set() {
            spawn(move || series(stop));
            join(|| (), || ());
        }
    }
    for stop in std::iter::repeat_n(stop.clone(), 4 * current_num_threads()) {
        spawn(move || series(stop));
    }
}

#[test]
fn an_endless_series_of_tasks_does_not_starve_the_schedulers_own() {
    in_global_pools(|_| {
        let stop = Arc::<Event>::default();
        spawn_endless_series(&stop);
        thread::sleep(Duration::from_millis(2));
        let task = scheduler::spawn(move || stop.set());
        wait_until(|| task.is_finished());
    });
}

#[test]
fn an_endless_series_of_tasks_does_not_starve_a_caller() {
    in_global_pools(|threads| {
        let (own, stop) = (pool(threads), Arc::<Event>::default());
        own.install(|| spawn_endless_series(&stop));
        spawn_endless_series(&stop);
        for n in 0..20 {
            assert_eq!(own.install(|| n), n);
            assert_eq!(join(|| n, || 1), (n, 1));
        }
        stop.set();
    });
}

#[test]
fn an_endless_series_of_tasks_does_not_starve_a_broadcast() {
    in_global_pools(|threads| {
        let (own, stop) = (pool(threads), Arc::<Event>::default());
        own.install(|| spawn_endless_series(&stop));
        spawn_endless_series(&stop);
        for _ in 0..20 {
            assert!(own.broadcast(|it| it.index()).into_iter().eq(0..threads));
            assert!(broadcast(|it| it.index()).into_iter().eq(0..threads));
        }
        stop.set();
    });
}

#[test]
fn an_endless_series_of_tasks_that_wait_does_not_starve_a_broadcast() {
    fn link(other: Arc<ThreadPool>, stop: Arc<Counter>) {
        if stop.get() == 0 {
            let next = other.clone();
            spawn(move || link(next, stop));
            other.install(|| thread::sleep(Duration::from_micros(50)));
        }
    }
    watchdog(|| {
        let (own, other, stop) = (pool(1), Arc::new(pool(1)), Arc::<Counter>::default());
        own.install(|| {
            let links_stop = stop.clone();
            spawn(move || link(other, links_stop));
            assert_eq!(broadcast(|it| (stop.add(1), it.index()).1), [0]);
        });
    });
}

/// The scope's own thread is waiting by the time the tasks come. A deque cannot hold them all, so some
/// have to be stolen.
#[test]
fn an_endless_series_of_tasks_does_not_starve_a_scope() {
    in_global_pools(|threads| {
        let (stop, stolen, runs) = (Arc::default(), Event::default(), Counter::default());
        pool(1 + threads).scope(|scope| {
            scope.spawn(|scope| {
                stolen.set();
                thread::sleep(Duration::from_millis(5));
                spawn_endless_series(&stop);
                (0..100).for_each(|_| scope.spawn(|_| _ = runs.add(1)));
            });
            stolen.wait();
        });
        stop.set();
        assert_eq!(runs.get(), 100);
    });
}

/// Spawns tasks in such a step with the other thread that one of them is always due.
fn produce_until(has_run: &Event, has_spawned: &Event, offer_and_run: impl Fn(Work<'_>)) {
    let [started, marked] = [(); 2].map(|()| Arc::<Counter>::default());
    for number in (0..).take_while(|_| !has_run.is_set()) {
        let (own_started, own_marked) = (started.clone(), marked.clone());
        spawn(move || {
            own_started.add(1);
            wait_until(|| own_marked.get() > number + 1);
        });
        offer_and_run(&|| _ = marked.add(1));
        has_spawned.set();
        wait_until(|| started.get() >= number || has_run.is_set());
    }
    marked.add(1);
}

#[test]
fn a_threads_later_tasks_do_not_hold_up_its_earlier_job() {
    let offers: [fn(Work<'_>); 2] = [
        |work| _ = join(work, || ()),
        |work| scope(|it| it.spawn(|_| work())),
    ];
    watchdog(|| {
        for offer in offers {
            let (has_spawned, has_run) = (Event::default(), Event::default());
            let produce = || produce_until(&has_run, &has_spawned, offer);
            pool(2).join(|| join(produce, || has_run.set()), || has_spawned.wait());
        }
    });
}

/// Inside a `join`, a scope's tasks go on no deque.
#[test]
fn a_scopes_later_tasks_do_not_hold_up_its_earlier_ones() {
    watchdog(|| {
        let (has_spawned, has_run) = (Event::default(), Event::default());
        let produce = || {
            scope(|scope| {
                let add = || scope.spawn(|_| has_run.set());
                produce_until(&has_run, &has_spawned, |mark| {
                    _ = join(|| (add(), mark()), || ())
                });
            });
        };
        pool(2).join(produce, || has_spawned.wait());
    });
}

/// The scope's tasks are work on offer, so the chain passes older tasks. Each 50th link spawns one.
#[test]
fn a_long_chain_passes_another_task_only_a_few_times() {
    fn chain(links: Arc<Counter>, report: mpsc::Sender<usize>) {
        links.add(1);
        let so_far = links.get();
        if so_far.is_multiple_of(50) {
            let (links, report) = (links.clone(), report.clone());
            drop(scheduler::spawn(move || {
                _ = report.send(links.get() - so_far)
            }));
        }
        if so_far < 500 {
            spawn(move || chain(links, report));
        }
    }
    watchdog(|| {
        let (report, passed) = mpsc::channel();
        let start = move || chain(Arc::default(), report);
        beside_a_parent(start, |_, scope| fill_scope(scope, 10_000, &|| ()));
        let passed = Vec::from_iter(passed);
        assert!(
            passed.len() == 10 && passed.iter().all(|&it| it <= 34),
            "{passed:?}"
        );
    });
}

/// The only thread waits in another pool, for the last of the tasks.
#[test]
fn all_of_a_callers_tasks_become_overdue_together() {
    const TASKS: usize = 10_000;
    watchdog(|| {
        let (own, other, runs) = (pool(1), pool(1), Counter::default());
        let (is_busy, offered) = (Event::default(), Event::default());
        let count = || _ = runs.add(1);
        let wait_elsewhere = || {
            is_busy.set();
            offered.wait();
            other.install(|| wait_until(|| runs.get() == TASKS));
        };
        thread::scope(|callers| {
            callers.spawn(|| own.install(wait_elsewhere));
            is_busy.wait();
            own.in_place_scope(|scope| {
                own.spawn(|| ());
                fill_scope(scope, TASKS, &count);
                offered.set();
            });
        });
    });
}
