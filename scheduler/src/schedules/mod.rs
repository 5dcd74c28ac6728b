//! The whole runtime under shuttle's seeded schedules, mostly through the public API. `.ci/shuttle`
//! runs these tests, and checks that they fail when a step of the runtime is left out.
//!
//! Shuttle switches threads at each atomic access, and fails a test that deadlocks or never ends.
//! It treats every access as `SeqCst`, so the orderings are left to loom. The seeds are fixed; set
//! `SCHEDULE_SEED` to a number to try other schedules.
//!
//! std's atomics count results here, since shuttle does not switch threads at them.

mod waking;

use std::cell::RefCell;
use std::env;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use shuttle::rand::{Rng, thread_rng};
use shuttle::scheduler::{PctScheduler, RandomScheduler};
use shuttle::sync::{Barrier, Condvar, Mutex};
use shuttle::{Config, FailurePersistence, Runner, thread};

use crate::{
    GraphBuilder, ParallelRange, Pool, background, join, parallel_for, parallel_map,
    parallel_reduce, scope, spawn, spawn_background,
};

/// How many times PCT lowers a thread's priority, plus one.
const PCT_DEPTH: usize = 4;

/// Runs `body` under `runs` random schedules, and as many of PCT (probabilistic concurrency
/// testing). The first switch threads all the time; the second stall a thread for long.
fn explore(runs: usize, body: impl Fn() + Copy + Send + Sync + 'static) {
    let seed = env::var("SCHEDULE_SEED").map_or(1, |seed| seed.parse().expect("a number"));
    let mut config = Config::new();
    config.stack_size = 1 << 20;
    config.silence_warnings = true;
    config.failure_persistence = FailurePersistence::None;
    Runner::new(RandomScheduler::new_from_seed(seed, runs), config.clone()).run(body);
    Runner::new(PctScheduler::new_from_seed(seed, PCT_DEPTH, runs), config).run(body);
}

/// A pool that spins or not, as the schedule chooses.
fn pool(threads: usize) -> Pool {
    let spin_time = Duration::from_micros([0, 0, 3, 15][thread_rng().gen_range(0..4)]);
    let builder = Pool::builder().threads(threads).spin_time(spin_time);
    builder.build().unwrap()
}

/// Explores `body` in pools of two to four threads.
fn explore_in_pool(runs: usize, body: fn()) {
    explore(runs, move || {
        pool(thread_rng().gen_range(2..=4)).install(body)
    });
}

/// Lets shuttle switch threads. Unlike a yield, it leaves PCT's priorities alone.
fn switch() {
    thread::sleep(Duration::ZERO);
}

shuttle::thread_local! {
    /// The innermost call that the thread is waiting for or working on.
    static CURRENT: RefCell<Call> = RefCell::default();
}

/// The tests' own record of a call: its ancestors' numbers, and then its own.
#[derive(Clone, Default)]
struct Call(Vec<usize>);

impl Call {
    /// Runs `body`, which is to make one call of the API and wrap its tasks in [`Self::task`].
    fn make<R>(body: impl FnOnce(&Self) -> R) -> R {
        static NUMBERS: AtomicUsize = AtomicUsize::new(0);
        let mut call = CURRENT.with(|current| current.borrow().clone());
        call.0.push(NUMBERS.fetch_add(1, Relaxed));
        call.enter(|| body(&call))
    }

    fn task<R>(&self, body: impl FnOnce() -> R) -> R {
        let is_related = CURRENT.with(|awaited| self.0.starts_with(&awaited.borrow().0));
        assert!(is_related, "a waiter ran a stranger's work");
        switch();
        self.enter(body)
    }

    fn enter<R>(&self, body: impl FnOnce() -> R) -> R {
        let outer = CURRENT.with(|current| current.replace(self.clone()));
        let result = catch_unwind(AssertUnwindSafe(body));
        CURRENT.with(|current| current.replace(outer));
        result.unwrap_or_else(|payload| resume_unwind(payload))
    }
}

/// How often each of some tasks has run.
struct Runs(Vec<AtomicUsize>);

impl Runs {
    fn new(tasks: usize) -> Self {
        Self((0..tasks).map(|_| AtomicUsize::new(0)).collect())
    }

    fn add(&self, task: usize) {
        self.0[task].fetch_add(1, Relaxed);
    }

    fn get(&self, task: usize) -> usize {
        self.0[task].load(Relaxed)
    }

    fn assert_each(&self, times: usize) {
        (0..self.0.len()).for_each(|task| assert_eq!(self.get(task), times, "task {task}"));
    }
}

/// A loop that checks who runs its items, and that each runs once.
fn checked_for(len: usize, grain: usize, item: impl Fn(usize) + Sync) {
    let runs = Runs::new(len);
    let run = |index| {
        item(index);
        runs.add(index);
    };
    let range = ParallelRange::new(0, len, grain);
    Call::make(|call| parallel_for(|chunk| call.task(|| chunk.for_each(run)), range));
    runs.assert_each(1);
}

fn checked_join<A: Send, B: Send>(
    a: impl FnOnce() -> A + Send,
    b: impl FnOnce() -> B + Send,
) -> (A, B) {
    Call::make(|call| join(|| call.task(a), || call.task(b)))
}

/// A scope whose body spawns all the tasks.
fn checked_scope(tasks: usize, task: impl Fn(usize) + Sync) {
    let runs = Runs::new(tasks);
    let run = &|index| {
        task(index);
        runs.add(index);
    };
    Call::make(|call| {
        scope(|scope| (0..tasks).for_each(|it| scope.spawn(move |_| call.task(|| run(it)))));
    });
    runs.assert_each(1);
}

/// A reduction whose combination does not commute.
fn checked_reduce(len: usize, item: impl Fn(usize) + Sync) {
    let list = |chunk: Range<usize>| chunk.inspect(|&it| item(it)).collect::<Vec<_>>();
    let concat = |a, b| [a, b].concat();
    let all = Call::make(|call| parallel_reduce(|it| call.task(|| list(it)), concat, 0..len));
    assert!(all.unwrap().into_iter().eq(0..len));
}

/// Runs a graph twice: two sources, a diamond below them, and a node that stands alone.
fn checked_graph(task: impl Fn(usize) + Sync) {
    const DEPENDENCIES: [&[usize]; 6] = [&[], &[], &[0, 1], &[0], &[2, 3], &[]];
    let (runs, task) = (&Runs::new(DEPENDENCIES.len()), &task);
    let (mut builder, mut ids) = (GraphBuilder::<Call>::new(), Vec::new());
    for (node, earlier) in DEPENDENCIES.into_iter().enumerate() {
        let id = builder.add_task("node", move |call| {
            assert!(earlier.iter().all(|&it| runs.get(it) == runs.get(node) + 1));
            call.task(|| task(node));
            runs.add(node);
        });
        (earlier.iter()).for_each(|&it| builder.add_dependency(id, ids[it]));
        ids.push(id);
    }
    let mut graph = builder.build().unwrap();
    for frame in 1..=2 {
        Call::make(|call| graph.run(call));
        runs.assert_each(frame);
    }
}

/// One call of a kind that the schedule chooses, with at least two tasks.
fn any_call(task: impl Fn(usize) + Sync) {
    match thread_rng().gen_range(0..5) {
        0 => checked_for(4, 1, task),
        1 => _ = checked_join(|| task(0), || task(1)),
        2 => checked_scope(3, task),
        3 => checked_reduce(4, task),
        _ => checked_graph(task),
    }
}

fn nest(depth: usize) {
    if depth > 0 {
        any_call(|_| nest(depth - 1));
    }
}

#[test]
fn nested_loops() {
    explore_in_pool(3000, || {
        checked_for(4, 1, |_| checked_for(3, 1, |_| checked_for(2, 1, |_| ())));
    });
}

#[test]
fn loops_that_choose_their_grain() {
    explore_in_pool(900, || {
        checked_for(300, 0, |_| ());
        let squares = parallel_map(|index| index * index, 0..20);
        assert!(squares.into_iter().eq((0..20).map(|it| it * it)));
    });
}

#[test]
fn a_tree_of_joins() {
    fn leaves(depth: usize) -> usize {
        if depth == 0 {
            return 1;
        }
        let (left, right) = checked_join(|| leaves(depth - 1), || leaves(depth - 1));
        left + right
    }
    explore_in_pool(3000, || assert_eq!(leaves(4), 16));
}

#[test]
fn nested_reductions() {
    explore_in_pool(1500, || checked_reduce(6, |_| checked_reduce(3, |_| ())));
}

#[test]
fn graphs_with_loops_in_their_tasks() {
    explore_in_pool(1500, || checked_graph(|_| checked_for(2, 1, |_| ())));
}

#[test]
fn nests_of_every_kind() {
    explore_in_pool(600, || nest(3));
}

#[test]
fn scopes_take_tasks_from_tasks_inner_calls_and_other_threads() {
    explore_in_pool(3000, || {
        let runs = &Runs::new(6);
        Call::make(|call| {
            let task = move |index| call.task(|| runs.add(index));
            scope(|scope| {
                scope.spawn(move |scope| {
                    scope.spawn(move |_| task(0));
                    call.task(|| checked_for(3, 1, |it| scope.spawn(move |_| task(1 + it))));
                });
                thread::scope(|threads| {
                    threads.spawn(|| scope.spawn(move |_| task(4)));
                    scope.spawn(move |_| task(5));
                });
            });
        });
        runs.assert_each(1);
    });
}

/// A thief's task adds to the home offer from an inner scope, and may end before the caller looks again.
#[test]
fn a_scope_runs_a_task_that_a_thief_leaves_behind() {
    explore_in_pool(2000, || {
        let (stolen, runs) = (&Barrier::new(2), &Runs::new(1));
        scope(|outer| {
            outer.spawn(move |outer| {
                stolen.wait();
                scope(|_| outer.spawn(move |_| runs.add(0)));
            });
            stolen.wait();
        });
        runs.assert_each(1);
    });
}

/// The thieves are held up until the list has runs of many lengths, which their steals must cut.
#[test]
fn a_scope_shares_out_a_long_list() {
    explore_in_pool(300, || {
        let (gate, runs) = (&Mutex::new(()), &Runs::new(110));
        let task = &|index| {
            drop(gate.lock());
            runs.add(index);
            if index % 40 == 0 {
                nest(1);
            }
        };
        Call::make(|call| {
            scope(|scope| {
                let _closed = gate.lock();
                (0..110).for_each(|it| scope.spawn(move |_| call.task(|| task(it))));
                // The offer of this fork lies inside the long one.
                checked_reduce(2, |_| ());
            });
        });
        runs.assert_each(1);
    });
}

#[test]
fn a_panic_reaches_the_caller_after_the_running_tasks() {
    struct Planned;
    explore_in_pool(3000, || {
        let running = AtomicUsize::new(0);
        let task = |index| {
            if index == 1 {
                // Unlike `panic!`, this prints nothing.
                resume_unwind(Box::new(Planned));
            }
            running.fetch_add(1, Relaxed);
            switch();
            running.fetch_sub(1, Relaxed);
        };
        let payload = catch_unwind(|| any_call(|_| any_call(task))).unwrap_err();
        assert!(payload.is::<Planned>());
        assert_eq!(running.into_inner(), 0);
        nest(1);
    });
}

#[test]
fn several_callers_share_a_pool() {
    explore(900, || {
        let pool = pool(thread_rng().gen_range(2..=3));
        thread::scope(|threads| {
            for _ in 0..3 {
                threads.spawn(|| pool.install(|| nest(2)));
            }
        });
    });
}

#[test]
fn calls_pass_from_one_pool_to_another_and_back() {
    explore(900, || {
        let (outer, inner) = (pool(2), pool(3));
        let back = |_| outer.install(|| checked_for(2, 1, |_| ()));
        outer.install(|| any_call(|_| inner.install(|| any_call(back))));
    });
}

/// A waiter that took another outer task would ask for the lock that it holds.
#[test]
fn a_task_holds_a_lock_across_an_inner_call() {
    explore_in_pool(1500, || {
        let holders = Mutex::new(0);
        checked_for(4, 1, |_| {
            let mut holders = holders.lock().unwrap();
            nest(1);
            *holders += 1;
        });
        assert_eq!(holders.into_inner().unwrap(), 4);
    });
}

#[test]
fn a_pool_starts_and_joins_its_workers() {
    explore(3000, || {
        let (threads, started) = (thread_rng().gen_range(2..=4), Arc::new(Runs::new(4)));
        let hook_runs = Arc::clone(&started);
        let builder = Pool::builder().threads(threads).spin_time(Duration::ZERO);
        let hooked = builder.on_thread_start(move |index| hook_runs.add(index));
        let first = hooked.build().unwrap();
        assert_eq!(first.thread_count(), threads);
        assert!((1..threads).all(|index| started.get(index) == 1));
        first.install(|| nest(thread_rng().gen_range(0..2)));
        drop(first);
        assert_eq!(Arc::strong_count(&started), 1);
    });
}

#[test]
fn background_work_runs_beside_other_work() {
    explore_in_pool(150, || {
        let work = || {
            checked_for(5, 1, |_| checked_scope(2, |_| ()));
            parallel_reduce(
                |chunk| chunk.len(),
                |a, b| a + b,
                ParallelRange::new(0, 6, 1),
            )
        };
        let task = spawn_background(work);
        checked_join(|| checked_for(4, 1, |_| ()), || background(work));
        assert_eq!(task.join(), Some(6));
    });
}

/// A task is joined, cancelled or left, and spawns another. Perhaps one of them drops the pool.
#[test]
fn closing_loses_no_task() {
    explore(400, || {
        let random = |bound: usize| thread_rng().gen_range(0..bound);
        let (pool, runs) = (
            Arc::new(pool(1 + random(3))),
            Arc::new((Mutex::new(0), Condvar::new())),
        );
        let mut expected = 0;
        for _ in 0..3 {
            let (runs, kept) = (
                Arc::clone(&runs),
                (random(4) == 0).then(|| Arc::clone(&pool)),
            );
            let count = move || {
                *runs.0.lock().unwrap() += 1;
                runs.1.notify_one();
            };
            let work = move || {
                drop(kept);
                spawn(count);
            };
            let task = pool.install(|| [spawn, spawn_background][random(2)](work));
            expected += match random(3) {
                0 => usize::from(!task.cancel()),
                1 => (task.join(), 1).1,
                _ => 1,
            };
        }
        drop(pool);
        let all = (runs.1).wait_while(runs.0.lock().unwrap(), |runs| *runs < expected);
        assert_eq!(*all.unwrap(), expected);
    });
}

#[test]
fn pinned_tasks_run_on_the_caller() {
    explore_in_pool(2000, || {
        let (caller, runs) = (thread::current().id(), &Runs::new(5));
        // It ends only after a pinned task, so the end of the graph cannot be what wakes the caller.
        let (has_run, changed) = (&Mutex::new(false), &Condvar::new());
        let mut builder = GraphBuilder::new();
        let tasks = [0, 1, 2, 3, 4].map(|index| {
            builder.add_task("task", move |()| {
                // The first may last until the caller has parked.
                (0..=thread_rng().gen_range(0..if index == 0 { 100 } else { 1 }))
                    .for_each(|_| switch());
                runs.add(index);
                let is_on_caller = thread::current().id() == caller;
                if index == 1 && !is_on_caller {
                    drop(changed.wait_while(has_run.lock().unwrap(), |it| !*it));
                } else if index == 2 || index == 4 {
                    assert!(is_on_caller);
                    *has_run.lock().unwrap() = true;
                    changed.notify_one();
                }
            })
        });
        // Without the first, no other task becomes ready with the pinned one and wakes the caller.
        for &(task, earlier) in &[(1, 0), (2, 0), (4, 2), (4, 3)][thread_rng().gen_range(0..2)..] {
            builder.add_dependency(tasks[task], tasks[earlier]);
        }
        builder.pin_to_caller(tasks[2]);
        builder.pin_to_caller(tasks[4]);
        builder.build().unwrap().run(&());
        runs.assert_each(1);
    });
}
