//! Pools with threads of their own.

use std::sync::{Arc, Barrier, mpsc};
use std::thread;

use rayon_core::{
    ThreadPool, ThreadPoolBuilder, Yield, current_thread_has_pending_tasks, yield_local, yield_now,
};

use crate::support::{Counter, Event, fail, singles, wait_until, watchdog};
use crate::{join_tree, pool};

#[test]
fn work_runs_on_the_pools_threads_which_end_after_its_last_task() {
    watchdog(|| {
        let (exits, runs) = (Arc::<Counter>::default(), Arc::<Counter>::default());
        let (own_exits, own_runs) = (exits.clone(), runs.clone());
        let builder = ThreadPoolBuilder::new()
            .num_threads(3)
            .thread_name(|n| format!("own-{n}"));
        let pool = builder
            .exit_handler(move |_| _ = own_exits.add(own_runs.get()))
            .build()
            .unwrap();
        let check = || {
            let name = format!("own-{}", pool.current_thread_index().unwrap());
            assert_eq!(thread::current().name(), Some(&*name));
        };
        pool.install(|| {
            join_tree(50, &check);
            scheduler::parallel_for(|_| check(), singles(50));
            assert_eq!(scheduler::thread_count(), 3);
        });
        let dropped = Arc::<Event>::default();
        let own_dropped = dropped.clone();
        pool.spawn(move || {
            own_dropped.wait();
            rayon_core::spawn_broadcast(move |_| _ = runs.add(1));
        });
        drop(pool);
        dropped.set();
        wait_until(|| Arc::strong_count(&exits) == 1);
        assert_eq!(exits.get(), 3 * 3);
    });
}

#[test]
fn work_comes_back_to_a_pool_whose_only_thread_waits_in_another() {
    watchdog(|| {
        let (first, second) = (pool(1), pool(1));
        let back = || first.install(|| second.install(|| first.broadcast(|it| it.index())));
        assert_eq!(first.install(|| second.install(back)), [0]);
    });
}

#[test]
fn yielding_runs_the_threads_own_work() {
    watchdog(|| {
        assert_eq!(
            (yield_now(), current_thread_has_pending_tasks()),
            (None, None)
        );
        for yielding in [yield_now, yield_local] {
            let runs = Arc::<Counter>::default();
            pool(1).scope(|scope| {
                let own = runs.clone();
                rayon_core::spawn(move || _ = own.add(1));
                scope.spawn(|_| _ = runs.add(1));
                for before in 0..2 {
                    assert_eq!(
                        (runs.get(), current_thread_has_pending_tasks()),
                        (before, Some(true))
                    );
                    assert_eq!(yielding(), Some(Yield::Executed));
                }
                assert_eq!(
                    (runs.get(), current_thread_has_pending_tasks()),
                    (2, Some(false))
                );
                assert_eq!(yielding(), Some(Yield::Idle));
            });
        }
    });
}

#[test]
fn panics_that_nobody_waits_for_go_to_the_handler() {
    watchdog(|| {
        let (sender, panics) = mpsc::channel();
        let pool = ThreadPoolBuilder::new()
            .num_threads(1)
            .panic_handler(move |payload| {
                sender.send(*payload.downcast::<usize>().unwrap()).unwrap()
            })
            .start_handler(|_| fail(0))
            .exit_handler(|_| fail(3))
            .build()
            .unwrap();
        pool.spawn_broadcast(|_| fail(1));
        pool.broadcast(|_| ());
        pool.spawn(|| fail(2));
        drop(pool);
        // The channel ends when the pool's memory is freed.
        assert!(panics.iter().eq(0..4));
    });
}

#[test]
fn a_thread_that_cannot_start_is_an_error_and_the_others_end() {
    watchdog(|| {
        let mut threads = Vec::new();
        let builder = ThreadPoolBuilder::new()
            .num_threads(3)
            .spawn_handler(|thread| {
                if thread.index() == 2 {
                    return Err(std::io::Error::other("no more threads"));
                }
                threads.push(thread::spawn(|| thread.run()));
                Ok(())
            });
        assert_eq!(builder.build().unwrap_err().to_string(), "no more threads");
        assert_eq!(
            threads
                .into_iter()
                .flat_map(thread::JoinHandle::join)
                .count(),
            2
        );
    });
}

/// Every thread of each pool waits in the other, for work that none of them is free for.
#[test]
fn two_pools_may_call_into_each_other_at_once() {
    let calls: [fn(&ThreadPool, &Counter); 2] = [
        |pool, runs| _ = pool.install(|| runs.add(40)),
        |pool, runs| pool.in_place_scope(|it| (0..40).for_each(|_| it.spawn(|_| _ = runs.add(1)))),
    ];
    watchdog(|| {
        for (threads, call) in [1, 3].into_iter().flat_map(|n| calls.map(|it| (n, it))) {
            let (first, second) = (pool(threads), pool(threads));
            let (all, runs) = (Barrier::new(2 * threads), Counter::default());
            let cross = |from: &ThreadPool, to| {
                from.install(|| join_tree(threads, &|| (all.wait(), call(to, &runs)).1));
            };
            thread::scope(|callers| {
                callers.spawn(|| cross(&first, &second));
                cross(&second, &first);
            });
            assert_eq!(runs.get(), 2 * threads * 40);
        }
    });
}

/// A scope's tasks are on no deque if they are spawned inside a `join`, or if there are many.
#[test]
fn yielding_runs_all_tasks_of_the_threads_scope() {
    watchdog(|| {
        for yielding in [yield_now, yield_local] {
            let runs = Counter::default();
            pool(1).scope(|scope| {
                rayon_core::join(|| scope.spawn(|_| _ = runs.add(1)), || ());
                (0..100).for_each(|_| scope.spawn(|_| _ = runs.add(1)));
                while runs.get() < 101 {
                    assert_eq!(yielding(), Some(Yield::Executed));
                }
            });
        }
    });
}
