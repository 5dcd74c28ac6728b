//! This crate and the scheduler together, under shuttle's seeded schedules. `.ci/shuttle` runs these
//! tests, and checks that they fail when a step is left out.
//!
//! Shuttle fails a test that deadlocks. So each test blocks until some work has run which only a thread
//! that had to be woken can run. It does not switch threads inside crossbeam's queues.

use std::env;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use scheduler::{ParallelRange, parallel_for};
use shuttle::rand::{Rng, thread_rng};
use shuttle::scheduler::{PctScheduler, RandomScheduler};
use shuttle::sync::{Barrier, mpsc};
use shuttle::{Config, FailurePersistence, Runner, thread};

use crate::pool::Pool;
use crate::{ThreadPool, ThreadPoolBuilder, current_num_threads, join, spawn};

/// The two faces of one shared pool.
struct Both {
    ours: scheduler::Pool,
    rayon: &'static Pool,
}

impl Both {
    fn install<R: Send>(&self, op: impl FnOnce() -> R + Send) -> R {
        self.rayon.install(|_, _| op())
    }
}

/// Runs `body` under `runs` random schedules and as many of PCT, with a shared pool of `least` to three.
fn explore(runs: usize, least: usize, body: fn(&Both)) {
    let run = move || {
        let spin_time = Duration::from_micros([0, 0, 3][thread_rng().gen_range(0..3)]);
        let builder = scheduler::Pool::builder().threads(thread_rng().gen_range(least..=3));
        let ours = builder.spin_time(spin_time).build().unwrap();
        let registry = ours.install(scheduler::__interop::current_pool);
        let rayon = Pool::start_shared(&registry, false, None).unwrap();
        body(&Both { ours, rayon });
        // The pool has closed. A real shared pool never does, so nothing else tells its spare thread.
        rayon.spare.as_ref().unwrap().parker.notify();
    };
    let seed = env::var("SCHEDULE_SEED").map_or(1, |seed| seed.parse().expect("a number"));
    let mut config = Config::new();
    config.stack_size = 1 << 20;
    config.silence_warnings = true;
    config.failure_persistence = FailurePersistence::None;
    Runner::new(RandomScheduler::new_from_seed(seed, runs), config.clone()).run(run);
    Runner::new(PctScheduler::new_from_seed(seed, 4, runs), config).run(run);
}

fn dedicated(threads: usize) -> ThreadPool {
    let start = |builder: crate::ThreadBuilder| Ok(_ = thread::spawn(|| builder.run()));
    let builder = ThreadPoolBuilder::new().num_threads(threads);
    builder.spawn_handler(start).build().unwrap()
}

fn join_tree(leaves: usize, leaf: &(dyn Fn() + Sync)) {
    match leaves / 2 {
        0 => leaf(),
        half => _ = join(|| join_tree(half, leaf), || join_tree(leaves - half, leaf)),
    }
}

/// Ends only if each thread of the current pool takes one leaf.
fn all_meet_in_joins() {
    let all = Barrier::new(current_num_threads());
    join_tree(current_num_threads(), &|| _ = all.wait());
}

/// Runs `stolen` on another thread, while this one waits in a call of the scheduler's.
fn on_a_thief(stolen: impl FnOnce() + Send) {
    let started = Barrier::new(2);
    scheduler::join(|| started.wait(), || (started.wait(), stolen()));
}

#[test]
fn a_call_from_outside_reaches_every_thread_but_its_own() {
    explore(1500, 1, |both| {
        let caller = thread::current().id();
        for _ in 0..2 {
            both.install(|| {
                assert_ne!(thread::current().id(), caller);
                all_meet_in_joins();
            });
        }
    });
}

#[test]
fn a_caller_of_the_schedulers_takes_turns_with_the_spare_thread() {
    explore(1500, 1, |both| {
        both.ours.install(|| both.install(all_meet_in_joins));
        both.install(all_meet_in_joins);
        both.ours.install(|| both.install(all_meet_in_joins));
    });
}

#[test]
fn no_two_threads_have_one_index() {
    explore(1000, 1, |both| {
        let users = [const { AtomicUsize::new(0) }; 3];
        let leaf = || {
            let users = &users[crate::current_thread_index().unwrap()];
            assert_eq!(users.fetch_add(1, Relaxed), 0);
            thread::sleep(Duration::ZERO);
            users.fetch_sub(1, Relaxed);
        };
        let call = || both.install(|| join_tree(3, &leaf));
        thread::scope(|callers| {
            callers.spawn(call);
            callers.spawn(|| both.ours.install(call));
            both.ours.install(call);
        });
    });
}

#[test]
fn jobs_that_a_borrower_leaves_behind_reach_every_thread() {
    explore(1500, 1, |both| {
        let all = Arc::new(Barrier::new(1 + both.rayon.threads()));
        let spawn_one = |_| {
            let all = Arc::clone(&all);
            spawn(move || _ = all.wait());
        };
        let spawn_all = || (0..current_num_threads()).for_each(spawn_one);
        both.ours.install(|| both.install(spawn_all));
        all.wait();
    });
}

#[test]
fn an_injected_job_starts_before_a_borrowers_later_work() {
    explore(1500, 1, |both| {
        let all = both.rayon.threads();
        let (senders, receivers): (Vec<_>, Vec<_>) = (0..all).map(|_| mpsc::channel()).unzip();
        (both.rayon).spawn(move || senders.iter().for_each(|it| it.send(()).unwrap()));
        both.ours.install(|| {
            both.rayon.in_place_scope(|scope| {
                (receivers.into_iter()).for_each(|it| scope.spawn(move |_| it.recv().unwrap()));
            });
        });
    });
}

#[test]
fn the_schedulers_work_inside_a_call_from_outside_reaches_every_thread() {
    explore(1500, 2, |both| {
        let threads = both.rayon.threads();
        let all = Barrier::new(threads);
        let meet = || parallel_for(|_| _ = all.wait(), ParallelRange::new(0, threads, 1));
        both.install(|| both.ours.install(meet));
    });
}

#[test]
fn a_broadcast_reaches_a_thread_that_waits_in_the_schedulers_call() {
    explore(1500, 2, |both| {
        let broadcast = || assert_eq!(both.rayon.broadcast(|_| ()).len(), both.rayon.threads());
        both.install(|| both.ours.install(|| on_a_thief(broadcast)));
    });
}

#[test]
fn a_thread_that_waits_in_the_schedulers_call_runs_what_nobody_else_can() {
    explore(1500, 2, |both| {
        both.install(|| both.ours.install(|| on_a_thief(all_meet_in_joins)));
    });
}

#[test]
fn broadcasts_from_two_threads_arrive_in_one_order() {
    explore(1000, 2, |both| {
        let broadcast = || {
            let all = Barrier::new(both.rayon.threads());
            both.rayon.broadcast(|_| _ = all.wait());
        };
        thread::scope(|callers| (callers.spawn(broadcast), broadcast()).1);
    });
}

#[test]
fn two_pools_call_into_each_other_and_close_after_their_last_job() {
    explore(500, 1, |both| {
        let (other, (done, wait)) = (dedicated(2), mpsc::channel());
        both.install(|| other.install(|| both.install(|| other.install(all_meet_in_joins))));
        other.spawn(move || crate::spawn_fifo(move || done.send(()).unwrap()));
        drop(other);
        wait.recv().unwrap();
    });
}
