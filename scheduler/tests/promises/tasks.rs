//! Detached tasks.

use std::pin::pin;
use std::sync::{Arc, Barrier, Mutex, mpsc};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::Duration;

use scheduler::{Pool, Task, join, parallel_for, spawn, spawn_background, thread_count};

use crate::resources::live_bytes;
use crate::support::{
    Counter, Event, alone, fail, failure, in_pools, on_a_thief, singles, wait_until, watchdog,
};

type Spawn = fn(Box<dyn FnOnce() -> usize + Send>) -> Task<usize>;
const BOTH_KINDS: [Spawn; 2] = [spawn, spawn_background];

/// Keeps the threads that run foreground tasks busy, until it is dropped.
pub(crate) struct Gate(Arc<Event>);

impl Gate {
    pub(crate) fn close() -> Self {
        let (open, arrived) = (Arc::<Event>::default(), Arc::<Counter>::default());
        let threads = (thread_count() - 1).max(1);
        for _ in 0..threads {
            let (open, arrived) = (open.clone(), arrived.clone());
            spawn(move || (arrived.add(1), open.wait()));
        }
        wait_until(|| arrived.get() == threads);
        Self(open)
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        self.0.set();
    }
}

fn block_on<T>(future: impl Future<Output = T>) -> T {
    struct Unpark(Thread);
    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }
    let (mut future, waker) = (
        pin!(future),
        Waker::from(Arc::new(Unpark(thread::current()))),
    );
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(value) => return value,
            Poll::Pending => thread::park(),
        }
    }
}

#[test]
fn a_task_runs_in_its_pool_though_nobody_waits() {
    in_pools(&[1, 2, 5], |threads| {
        for (spawn, round) in BOTH_KINDS.into_iter().cycle().zip(0..200) {
            let (sender, answer) = mpsc::channel();
            spawn(Box::new(move || {
                sender.send(thread_count()).map_or(0, |()| 1)
            }));
            assert_eq!(answer.recv(), Ok(threads));
            // The next one finds the threads searching, parking or parked.
            thread::sleep(Duration::from_micros(round));
        }
    });
}

#[test]
fn join_runs_a_task_that_has_not_started_and_cancel_drops_it() {
    in_pools(&[1, 3], |_| {
        let _gate = Gate::close();
        for spawn in BOTH_KINDS {
            let (caller, token) = (thread::current().id(), Arc::new(()));
            let task = spawn(Box::new(move || {
                usize::from(thread::current().id() == caller)
            }));
            assert!(!task.is_finished());
            assert_eq!(task.join(), 1);

            let held = token.clone();
            assert!(spawn(Box::new(move || fail(Arc::strong_count(&held)))).cancel());
            assert_eq!(Arc::strong_count(&token), 1);
        }
    });
}

#[test]
fn cancel_detaches_a_task_that_has_started() {
    in_pools(&[1, 2], |_| {
        let (steps, go_on) = (Arc::<Counter>::default(), Arc::<Event>::default());
        let (own_steps, own_go_on) = (steps.clone(), go_on.clone());
        let task = spawn(move || (own_steps.add(1), own_go_on.wait(), own_steps.add(1)));
        wait_until(|| steps.get() == 1);
        assert!(!task.cancel());
        go_on.set();
        wait_until(|| steps.get() == 2);
    });
}

#[test]
fn a_joiner_helps_with_the_loops_of_a_running_task() {
    in_pools(&[2], |_| {
        let started = Arc::<Event>::default();
        let own_started = started.clone();
        let task = spawn(move || {
            own_started.set();
            let both = Barrier::new(2);
            parallel_for(|_| _ = both.wait(), singles(2));
            7
        });
        started.wait();
        assert_eq!(task.join(), 7);
    });
}

#[test]
fn a_waiting_thread_takes_no_task() {
    in_pools(&[2], |_| {
        let ran_on = Arc::new(Mutex::new(None));
        let own_ran_on = ran_on.clone();
        on_a_thief(|| {
            spawn(move || *own_ran_on.lock().unwrap() = Some(thread::current().id()));
            thread::sleep(Duration::from_millis(30));
            assert_eq!(*ran_on.lock().unwrap(), None);
        });
        wait_until(|| ran_on.lock().unwrap().is_some());
        assert_ne!(*ran_on.lock().unwrap(), Some(thread::current().id()));
    });
}

#[test]
fn a_stream_of_tasks_starves_no_call() {
    fn again(stop: Arc<Event>) {
        if !stop.is_set() {
            spawn(|| again(stop));
        }
    }
    in_pools(&[2], |_| {
        let stop = Arc::<Event>::default();
        again(stop.clone());
        let both = Barrier::new(2);
        join(|| both.wait(), || both.wait());
        stop.set();
    });
}

#[test]
fn a_task_is_a_future() {
    fn is_send_and_sync(_: &(impl Send + Sync + Unpin)) {}
    in_pools(&[1, 2], |_| {
        for spawn in BOTH_KINDS {
            let gate = Gate::close();
            let mut task = spawn(Box::new(|| 3));
            is_send_and_sync(&task);
            // The waker of the last poll is the one that counts.
            assert!(
                pin!(&mut task)
                    .poll(&mut Context::from_waker(Waker::noop()))
                    .is_pending()
            );
            drop(gate);
            assert_eq!(block_on(&mut task), 3);
            assert!(task.is_finished());
            assert_eq!(failure(|| block_on(spawn(Box::new(|| fail(4))))), 4);
        }
        is_send_and_sync(&spawn(|| std::cell::Cell::new(0)));
    });
}

#[test]
fn a_panic_reaches_the_joiner_or_is_reported() {
    struct PanicsOnDrop;
    impl Drop for PanicsOnDrop {
        fn drop(&mut self) {
            fail(0);
        }
    }
    let errors = alone(&[], || {
        let pool = Pool::new(2).unwrap();
        pool.install(|| {
            let finished = spawn(|| fail(5));
            wait_until(|| finished.is_finished());
            assert_eq!(failure(|| finished.join()), 5);

            let unjoined = spawn(|| std::panic::resume_unwind(Box::new("after the end")));
            wait_until(|| unjoined.is_finished());
            drop(unjoined);
            let gate = Gate::close();
            spawn(|| std::panic::resume_unwind(Box::new("before the start".to_owned())));
            spawn(|| PanicsOnDrop);
            drop(gate);
            on_a_thief(|| ());
        });
    });
    if let Some(errors) = errors {
        assert_eq!(errors.matches("nobody joined").count(), 2, "{errors}");
        assert!(errors.contains("after the end") && errors.contains("before the start"));
    }
}

#[test]
fn dropping_a_pool_loses_no_task() {
    fn tree(depth: usize, runs: Arc<Counter>) -> usize {
        thread::sleep(Duration::from_micros(100));
        for spawn in BOTH_KINDS.iter().filter(|_| depth > 0) {
            let runs = runs.clone();
            spawn(Box::new(move || tree(depth - 1, runs)));
        }
        runs.add(1)
    }
    watchdog(|| {
        for threads in [1, 2, 6] {
            let (pool, runs) = (Pool::new(threads).unwrap(), Arc::<Counter>::default());
            pool.install(|| tree(6, runs.clone()));
            let outlives = pool.install(|| spawn(|| 9));
            drop(pool);
            assert_eq!((runs.get(), Arc::strong_count(&runs)), (127, 1));
            assert!(outlives.is_finished());
            assert_eq!(outlives.join(), 9);
        }
    });
}

#[test]
fn a_task_may_drop_its_own_pool() {
    let by_itself: fn(Pool) = drop;
    let on_another_pools_worker: fn(Pool) =
        |pool| Pool::new(2).unwrap().install(|| on_a_thief(|| drop(pool)));
    watchdog(|| {
        for (threads, spawn) in [1, 3]
            .into_iter()
            .flat_map(|n| BOTH_KINDS.map(|it| (n, it)))
        {
            for drop_it in [by_itself, on_another_pools_worker] {
                let (give, take) = mpsc::channel();
                let (sender, answer) = mpsc::channel();
                let pool = Pool::new(threads).unwrap();
                pool.install(|| {
                    spawn(Box::new(move || {
                        drop_it(take.recv().unwrap());
                        // The pool still works, for as long as it has tasks.
                        scheduler::spawn(move || sender.send(thread_count()));
                        0
                    }))
                });
                give.send(pool).unwrap();
                assert_eq!(answer.recv(), Ok(threads));
            }
        }
    });
}

#[test]
fn tasks_leave_no_memory_behind() {
    alone(&[], || {
        let at_first = live_bytes();
        let pool = Pool::new(2).unwrap();
        pool.install(|| {
            let gate = Gate::close();
            let before = live_bytes();
            assert!((0..50_000).all(|number| spawn(move || number).join() == number));
            assert!(live_bytes() - before < 1_000_000, "joined tasks pile up");

            let runs = Arc::<Counter>::default();
            for runs in std::iter::repeat_n(runs.clone(), 50_000) {
                spawn(move || runs.add(1));
            }
            drop(gate);
            wait_until(|| runs.get() == 50_000);
            assert!(live_bytes() - before < 50_000, "a burst is kept");
            spawn_background(|| ()).join();
        });
        drop(pool);
        assert!(live_bytes() - at_first < 20_000, "the pool is kept");
    });
}

#[test]
fn a_cancelled_task_may_own_its_pool() {
    watchdog(|| {
        let pool = Arc::new(Pool::new(2).unwrap());
        // The closure's drop opens the gate, and then drops the pool.
        let owned = (pool.install(Gate::close), pool.clone());
        let task = pool.install(|| spawn(move || drop(owned)));
        drop(pool);
        assert!(task.cancel());
    });
}

/// The waker is still running, since it needs a lock that the joiner holds.
#[test]
fn join_does_not_wait_once_the_task_is_finished() {
    struct Locks(Mutex<()>);
    impl Wake for Locks {
        fn wake(self: Arc<Self>) {
            drop(self.0.lock());
        }
    }
    in_pools(&[1, 2], |_| {
        let (gate, executor) = (Gate::close(), Arc::new(Locks(Mutex::new(()))));
        let (mut task, waker) = (spawn(|| 3), Waker::from(executor.clone()));
        let poll = pin!(&mut task).poll(&mut Context::from_waker(&waker));
        assert!(poll.is_pending());
        let _held = executor.0.lock();
        drop(gate);
        wait_until(|| task.is_finished());
        assert_eq!(task.join(), 3);
    });
}

#[test]
fn a_long_chain_of_tasks_that_each_join_the_one_before_ends() {
    in_pools(&[1, 2], |_| {
        for spawn in BOTH_KINDS {
            // The chain is complete before any of it can end.
            let (open, _gate) = (Arc::<Event>::default(), Gate::close());
            let own = open.clone();
            let mut last = spawn(Box::new(move || (own.wait(), 0).1));
            for _ in 0..20_000 {
                last = spawn(Box::new(|| last.join() + 1));
            }
            let end = spawn(Box::new(move || (open.set(), last.join()).1));
            assert_eq!(end.join(), 20_000);
        }
    });
}
