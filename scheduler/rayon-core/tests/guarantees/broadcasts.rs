//! A thread's part of a broadcast comes after the tasks that it has spawned, and before those of others.

use std::cell::Cell;
use std::sync::{Arc, mpsc};

use rayon_core::{
    ThreadPool, Yield, broadcast, in_place_scope, join, scope, spawn, spawn_broadcast, yield_now,
};

use crate::support::{Counter, Event, alone, watchdog};
use crate::{pool, spawn_awaited, spawn_chain};

#[test]
fn a_thread_runs_its_spawned_task_before_its_own_broadcast() {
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

/// Has the only thread run `task` while a caller's broadcast waits for it. Returns the count that the
/// thread's part then finds.
fn count_at_broadcast(task: impl FnOnce(&ThreadPool, Arc<Counter>) + Send + 'static) -> usize {
    let (own, count) = (Arc::new(pool(1)), Arc::<Counter>::default());
    let [is_busy, is_posted] = [(); 2].map(|()| Arc::<Event>::default());
    let tasks = (
        own.clone(),
        count.clone(),
        is_busy.clone(),
        is_posted.clone(),
    );
    own.spawn(move || {
        let (own, count, is_busy, is_posted) = tasks;
        is_busy.set();
        is_posted.wait();
        task(&own, count);
    });
    is_busy.wait();
    let (report, found) = mpsc::channel();
    own.spawn_broadcast(move |_| _ = report.send(count.get()));
    is_posted.set();
    found.recv().unwrap()
}

#[test]
fn a_thread_runs_its_spawned_tasks_before_anothers_broadcast() {
    /// How the thread comes to look for work: as a free worker, a waiter, or by yielding.
    const ENDINGS: [fn(&ThreadPool); 3] = [
        |_| (),
        |own| _ = own.broadcast(|_| ()),
        |_| while yield_now() == Some(Yield::Executed) {},
    ];
    watchdog(|| {
        for ending in ENDINGS {
            for (chains, links) in [(1, 1), (100, 1), (1, 16)] {
                let found = count_at_broadcast(move |own, ends| {
                    (0..chains).for_each(|_| spawn_chain(links, ends.clone()));
                    ending(own);
                });
                assert_eq!(found, chains, "chains of {links}");
            }
        }
    });
}

/// Seat 0 changes hands between the two calls. Nobody but the deputy and this thread could run the task.
#[test]
fn a_task_from_the_borrowed_seat_runs_before_that_seats_part() {
    alone(&[("SCHEDULER_THREADS", "1")], || {
        for _ in 0..200 {
            let ends = Arc::<Counter>::default();
            scope(|_| spawn_chain(1, ends.clone()));
            assert_eq!(broadcast(|_| ends.get()), [1]);

            scope(|_| spawn_chain(1, ends.clone()));
            in_place_scope(|it| it.spawn_broadcast(|_, _| assert_eq!(ends.get(), 2)));
        }
    });
}

/// The spawner stays busy, so the other thread finds both its part and the task.
#[test]
fn a_thread_runs_its_part_before_anothers_task() {
    watchdog(|| {
        let (own, is_posted) = (pool(2), Event::default());
        let (is_busy, has_run) = (Event::default(), Arc::<Event>::default());
        let (log, order) = mpsc::channel();
        let post = || {
            is_busy.wait();
            let (tasks_log, tasks_end) = (log.clone(), has_run.clone());
            spawn(move || _ = (tasks_log.send("task"), tasks_end.set()));
            spawn_broadcast(move |_| _ = log.send("part"));
            is_posted.set();
            has_run.wait();
        };
        own.join(post, || (is_busy.set(), is_posted.wait()));
        assert!(order.iter().eq(["part", "task", "part"]));
    });
}

/// Each task waits for its own part, and so lets the next task pass.
#[test]
fn tasks_that_wait_ahead_of_a_part_do_not_fill_the_stack() {
    const TASKS: usize = 2000;
    thread_local!(static DEPTH: Cell<usize> = const { Cell::new(0) });
    watchdog(|| {
        let (own, (report, depths)) = (pool(1), mpsc::channel());
        let task = move || {
            DEPTH.set(DEPTH.get() + 1);
            scope(|it| it.spawn_broadcast(|_, _| ()));
            report.send(DEPTH.replace(DEPTH.get() - 1)).unwrap();
        };
        own.install(move || (0..TASKS).for_each(|_| spawn(task.clone())));
        let depths: Vec<usize> = depths.iter().collect();
        assert_eq!(depths.len(), TASKS);
        assert_eq!(depths.into_iter().max(), Some(1 + 64));
    });
}

/// The first task ends the wait, and the last blocks until the waiter has gone on.
#[test]
fn a_waiter_goes_on_between_the_tasks_that_pass_its_part() {
    watchdog(|| {
        let (own, has_gone_on) = (pool(2), Arc::<Event>::default());
        let (is_stolen, may_end) = (Event::default(), Arc::<Event>::default());
        let is_free = Arc::<Event>::default();
        own.install(|| {
            let post = || {
                is_stolen.wait();
                let (may_end, is_seen_free) = (may_end.clone(), is_free.clone());
                spawn(move || _ = (may_end.set(), is_seen_free.wait()));
                let (is_free, keeps_the_thief) = (is_free.clone(), has_gone_on.clone());
                spawn_broadcast(move |_| _ = (is_free.set(), keeps_the_thief.wait()));
                let has_gone_on = has_gone_on.clone();
                spawn(move || has_gone_on.wait());
            };
            join(post, || (is_stolen.set(), may_end.wait()));
            has_gone_on.set();
        });
    });
}
