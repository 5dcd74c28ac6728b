//! A spawned task starts before its spawner's later work, and no stream of tasks starves other work.

use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::Duration;

use rayon_core::{
    Scope, ThreadPool, Yield, current_num_threads, in_place_scope, join, scope, spawn,
    spawn_broadcast, yield_now,
};

use crate::support::{Counter, Event, alone, wait_until, watchdog};
use crate::{in_global_pools, join_tree, pool};

type Work<'a> = &'a (dyn Fn() + Sync);

/// Spawns two tasks, and then has `fill` take up every thread with work that blocks on the second.
fn block_on_an_earlier_task(fill: impl FnOnce(usize, Work<'_>)) {
    spawn(thread::yield_now);
    let wait = spawn_awaited();
    fill(2 * current_num_threads(), &wait);
}

fn fill_scope<'a>(scope: &Scope<'a>, tasks: usize, task: Work<'a>) {
    (0..tasks).for_each(|_| scope.spawn(|_| task()));
}

#[test]
fn a_call_may_wait_for_a_task_that_was_spawned_before_it() {
    in_global_pools(|_| {
        let own = pool(2);
        for _ in 0..100 {
            block_on_an_earlier_task(join_tree);
            block_on_an_earlier_task(|n, task| in_place_scope(|it| fill_scope(it, n, task)));
            let (sender, done) = mpsc::channel();
            own.spawn(move || sender.send(()).unwrap());
            let done = Mutex::new(done);
            own.install(|| join_tree(4, &|| _ = done.lock().unwrap().recv()));
        }
    });
}

/// The other thread is a free worker at first, and then one that waits for this very work.
#[test]
fn a_thief_takes_a_spawned_task_before_what_its_spawner_offers_later() {
    let block_in_every_way = || {
        block_on_an_earlier_task(join_tree);
        block_on_an_earlier_task(|n, task| scope(|it| fill_scope(it, n, task)));
    };
    let twice = || {
        block_in_every_way();
        let stolen = Event::default();
        join(|| stolen.wait(), || (stolen.set(), block_in_every_way()));
    };
    alone(&[("SCHEDULER_THREADS", "2")], || {
        let own = pool(2);
        for _ in 0..50 {
            scope(|_| twice());
            own.install(twice);
        }
    });
}

/// Spawns a task, and returns a closure that blocks until it has run.
fn spawn_awaited() -> impl Fn() + Clone + Send + Sync + 'static {
    let produced = Arc::<Event>::default();
    let own = produced.clone();
    spawn(move || own.set());
    move || produced.wait()
}

#[test]
fn a_thread_that_yields_takes_a_spawned_task_before_a_later_scopes() {
    watchdog(|| {
        let (own, produced) = (pool(1), Arc::<Event>::default());
        let [is_busy, offered] = [(); 2].map(|()| Event::default());
        own.in_place_scope(|scope| {
            scope.spawn(|_| {
                is_busy.set();
                offered.wait();
                while yield_now() == Some(Yield::Executed) {}
            });
            is_busy.wait();
            let set = produced.clone();
            own.spawn(move || set.set());
            scope.spawn(|_| produced.wait());
            offered.set();
        });
    });
}

#[test]
fn a_thread_runs_its_spawned_task_before_its_later_broadcast() {
    watchdog(|| {
        let own = pool(1);
        own.scope(|scope| {
            let wait = spawn_awaited();
            scope.spawn_broadcast(move |_, _| wait());
        });
        own.install(|| {
            let wait = spawn_awaited();
            spawn_broadcast(move |_| wait());
        });
        own.broadcast(|_| ());
    });
}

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

/// Each task spawns the next, and the first is still running when the call comes.
#[test]
fn a_call_may_wait_for_the_last_of_a_chain_of_tasks() {
    fn chain(left: usize, end: Arc<Counter>) {
        match left {
            0 => _ = end.add(1),
            _ => spawn(move || chain(left - 1, end)),
        }
    }
    let start = |len, ends: &Arc<Counter>| {
        let end = ends.clone();
        move || _ = (thread::sleep(Duration::from_millis(10)), chain(len, end))
    };
    in_global_pools(|threads| {
        for (own, len) in [(pool(threads), 1), (pool(1), 16)] {
            let (ends, threads) = (Arc::<Counter>::default(), own.current_num_threads());
            (0..threads).for_each(|_| own.spawn(start(len, &ends)));
            let wait = || wait_until(|| ends.get() == threads);
            own.in_place_scope(|it| fill_scope(it, threads, &wait));

            let end = Arc::<Counter>::default();
            spawn(start(len, &end));
            join(|| wait_until(|| end.get() == 1), || ());
        }
    });
}

#[test]
fn a_waiting_task_does_not_change_the_order_of_a_scopes_tasks() {
    watchdog(|| {
        for is_in_a_join in [false, true] {
            let ran = Mutex::new(Vec::new());
            let note = |number| ran.lock().unwrap().push(number);
            let fill = || {
                scope(|scope| {
                    let add_all = || {
                        scope.spawn(|_| note(0));
                        spawn(|| ());
                        scope.spawn(|_| note(1));
                        // This runs the waiting task, so the next one has none to wait for.
                        rayon_core::broadcast(|_| ());
                        scope.spawn(|_| note(2));
                    };
                    match is_in_a_join {
                        true => join(add_all, || ()).0,
                        false => add_all(),
                    }
                });
            };
            pool(1).join(fill, || ());
            assert_eq!(ran.into_inner().unwrap(), [2, 1, 0]);
        }
    });
}

/// Runs `meanwhile` while the only thread is in a task, which then spawns `child`.
fn beside_a_parent<'a>(
    child: impl FnOnce() + Send + 'static,
    meanwhile: impl FnOnce(&ThreadPool, &Scope<'a>),
) {
    let (own, is_done) = (pool(1), Arc::<Event>::default());
    let parents = is_done.clone();
    own.spawn(move || _ = (parents.wait(), spawn(child)));
    own.in_place_scope(|scope| {
        meanwhile(&own, scope);
        is_done.set();
    });
}

#[test]
fn a_tasks_child_lets_no_other_task_pass_older_work() {
    watchdog(|| {
        let (send, receive) = mpsc::channel();
        beside_a_parent(
            || (),
            |own, scope| {
                scope.spawn(move |_| _ = send.send(()));
                own.spawn(move || _ = receive.recv());
            },
        );
    });
}

#[test]
fn a_tasks_child_starts_after_older_tasks_if_there_is_no_other_work() {
    watchdog(|| {
        let (log, order) = mpsc::channel();
        let childs = log.clone();
        beside_a_parent(
            move || _ = childs.send("child"),
            |own, _| own.spawn(move || _ = log.send("older")),
        );
        assert!(order.iter().eq(["older", "child"]));
    });
}

/// The other thread is kept busy until both are on offer.
#[test]
fn a_waiting_task_does_not_let_a_thief_take_a_newer_job_first() {
    let newer_jobs: [fn(usize, Work<'_>); 2] =
        [join_tree, |n, task| scope(|it| fill_scope(it, n, task))];
    watchdog(|| {
        let own = pool(2);
        for offer in newer_jobs.into_iter().cycle().take(100) {
            let [is_busy, offered, older_has_run] = [(); 3].map(|()| Event::default());
            let newer = || {
                spawn(|| ());
                offer(2, &|| _ = (offered.set(), older_has_run.wait()));
            };
            own.join(
                || (is_busy.wait(), join(newer, || older_has_run.set())),
                || (is_busy.set(), offered.wait()),
            );
        }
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

#[test]
fn a_yield_takes_the_newest_of_the_tasks_that_are_on_no_deque() {
    watchdog(|| {
        let newest_has_run = Event::default();
        pool(1).scope(|scope| {
            let add_and_yield = || {
                spawn(|| ());
                scope.spawn(|_| newest_has_run.wait());
                scope.spawn(|_| newest_has_run.set());
                while !newest_has_run.is_set() {
                    yield_now();
                }
            };
            join(add_and_yield, || ());
        });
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
