//! The order in which spawned tasks and other work start, since either may block on the other.

use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::Duration;

use rayon_core::{Yield, current_num_threads, in_place_scope, join, scope, spawn, yield_now};

use crate::support::{Counter, Event, alone, wait_until, watchdog};
use crate::{
    Work, beside_a_parent, fill_scope, in_global_pools, join_tree, pool, spawn_awaited, spawn_chain,
};

/// Spawns two tasks, and then has `fill` take up every thread with work that blocks on the second.
fn block_on_an_earlier_task(fill: impl FnOnce(usize, Work<'_>)) {
    spawn(thread::yield_now);
    let wait = spawn_awaited();
    fill(2 * current_num_threads(), &wait);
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

/// Each task spawns the next, and the first is still running when the call comes.
#[test]
fn a_call_may_wait_for_the_last_of_a_chain_of_tasks() {
    let start = |len, ends: &Arc<Counter>| {
        let end = ends.clone();
        move || {
            thread::sleep(Duration::from_millis(10));
            spawn_chain(len, end);
        }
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
