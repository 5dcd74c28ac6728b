//! Nothing grows with the pool, or with its history: counted on the shipped runtime, in virtual time.

use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use simulated_scheduler::{ParallelRange, Pool, join, parallel_for, parallel_reduce, scope};
use virtual_cores::primitives::{ThreadBuilder, sleep};
use virtual_cores::{Costs, Counts, counts, now, simulate, work};

const MILLISECOND: f64 = 1e6;
const SPIN_TIME: u64 = 100_000;

fn singles(count: usize) -> ParallelRange {
    ParallelRange::new(0, count, 1)
}

fn pool(threads: usize) -> Arc<Pool> {
    let builder = (Pool::builder().threads(threads)).spin_time(Duration::from_nanos(SPIN_TIME));
    Arc::new(
        builder
            .stack_size(if threads > 8 { 128 << 10 } else { 128 << 20 })
            .build()
            .unwrap(),
    )
}

/// Runs `body` on the first virtual thread, with a large stack.
fn run<R: 'static>(body: impl FnOnce() -> R + 'static) -> R {
    simulate(Costs::TYPICAL, body)
}

/// What happens during `body`.
fn counted(body: impl FnOnce()) -> Counts {
    let before = counts();
    body();
    let after = counts();
    Counts {
        own_accesses: after.own_accesses - before.own_accesses,
        own_yields: after.own_yields - before.own_yields,
        wake_ups: after.wake_ups - before.wake_ups,
        spinning: after.spinning - before.spinning,
    }
}

fn rest() {
    sleep(Duration::from_millis(5));
}

/// Runs `body` in `pool` while another thread's call runs `elsewhere` there.
fn beside<R>(pool: &Arc<Pool>, elsewhere: impl FnOnce() + 'static, body: impl FnOnce() -> R) -> R {
    let shared = Arc::clone(pool);
    let other = ThreadBuilder::new().spawn(move || shared.install(elsewhere));
    rest();
    let result = pool.install(body);
    other.unwrap().join().unwrap();
    result
}

fn join_tree(depth: u32) {
    if depth > 0 {
        join(|| join_tree(depth - 1), || join_tree(depth - 1));
    }
}

#[test]
fn a_loop_in_a_busy_pool_costs_the_same_at_any_size() {
    let accesses = |threads: usize| {
        run(move || {
            let block = move || parallel_for(|_| work(50.0 * MILLISECOND), singles(threads));
            beside(&pool(threads), block, || {
                counted(|| parallel_for(|_| {}, 0..16_000))
            })
            .own_accesses
        })
    };
    // Only the sets of idle workers grow, by a word for many threads.
    let (small, large) = (accesses(2), accesses(1024));
    assert!(
        small < 450 && large < small + 1024 / 4,
        "{small} and {large} accesses"
    );
}

#[test]
fn a_deep_nest_costs_its_depth() {
    /// Goes on in chunk `next`, which is a thief's if it is the last.
    fn loops(depth: usize, next: usize) {
        let task = |chunk: Range<usize>| match chunk.start == next {
            true if depth > 0 => loops(depth - 1, next),
            _ => work(5000.0),
        };
        parallel_for(task, singles(3));
    }
    fn reductions(depth: usize) {
        let task = |chunk: Range<usize>| {
            _ = (chunk.start == 0 && depth > 0).then(|| reductions(depth - 1))
        };
        assert!(parallel_reduce(task, |(), ()| (), singles(4)).is_some());
    }
    fn joins(depth: usize) {
        join(|| _ = (depth > 0).then(|| joins(depth - 1)), || ());
    }
    let nests: [fn(usize); 4] = [
        |depth| loops(depth, 0),
        |depth| loops(depth, 2),
        reductions,
        joins,
    ];
    for (kind, nest) in nests.into_iter().enumerate() {
        for threads in [2, 4] {
            // Virtual time, which is a weighted count of every thread's operations on the way.
            let cost = |depth: usize| {
                run(move || {
                    let (pool, start) = (pool(threads), now());
                    pool.install(|| nest(depth));
                    now() - start
                })
            };
            // Twice the depth adds twice as much, where a square would add four times as much.
            let [low, middle, high] = [3000, 6000, 12_000].map(cost);
            let growth = (high - middle) / (middle - low);
            assert!(
                growth < 2.5,
                "nest {kind} on {threads} threads grows by {growth:.1}"
            );
        }
    }
}

#[test]
fn an_unrelated_parked_waiter_costs_a_join_nothing() {
    // The worker is busy for long either way. The other caller is busy too, or waits for it.
    let accesses = |callers_work: f64| {
        run(move || {
            let other = move || _ = join(|| work(callers_work), || work(50.0 * MILLISECOND));
            beside(&pool(2), other, || counted(|| join_tree(12))).own_accesses
        })
    };
    assert_eq!(accesses(MILLISECOND), accesses(50.0 * MILLISECOND));
}

#[test]
fn a_parked_waiter_in_the_same_tree_costs_a_join_next_to_nothing() {
    let accesses = |waiters_work: f64| {
        run(move || {
            let (pool, mut accesses) = (pool(3), 0);
            let waiter = || join(|| work(waiters_work), || work(50.0 * MILLISECOND));
            let sibling = || (rest(), accesses = counted(|| join_tree(12)).own_accesses);
            pool.install(|| join(|| (work(MILLISECOND), waiter()), sibling));
            accesses
        })
    };
    let (parked, busy) = (accesses(MILLISECOND), accesses(50.0 * MILLISECOND));
    assert!(
        parked < busy + busy / 20,
        "{parked} accesses, and {busy} with no waiter"
    );
}

/// Wakes a resting pool for one job, and lets it come to rest again.
fn one_wake_up(pool: &Pool) -> Counts {
    rest();
    counted(|| {
        pool.install(|| join(|| work(60_000.0), || ()));
        rest();
    })
}

#[test]
fn one_job_wakes_one_worker_for_one_spin_time_at_any_size() {
    for threads in [2, 128, 1024] {
        let counts = run(move || one_wake_up(&pool(threads)));
        assert_eq!(counts.wake_ups, 1);
        let spun = counts.spinning;
        assert!(
            (1..SPIN_TIME * 11 / 10).contains(&spun),
            "{spun} ns on {threads}"
        );
    }
}

#[test]
fn a_burst_of_callers_leaves_a_worker_no_more_to_do() {
    let workers_accesses = |callers: usize| {
        run(move || {
            let pool = pool(2);
            let spawn = |_| {
                let pool = Arc::clone(&pool);
                let call = move || _ = pool.install(|| join(|| work(MILLISECOND), || ()));
                ThreadBuilder::new()
                    .stack_size(64 << 10)
                    .spawn(call)
                    .unwrap()
            };
            let threads: Vec<_> = (0..callers).map(spawn).collect();
            threads.into_iter().for_each(|it| it.join().unwrap());
            let spun = one_wake_up(&pool).spinning;
            assert!(
                spun < SPIN_TIME * 11 / 10,
                "{spun} ns after {callers} callers"
            );
            // Between two jobs, the worker spins, parks and wakes.
            let look = || pool.install(|| join(|| work(60_000.0), counts).1.own_accesses);
            let before = look();
            rest();
            look() - before
        })
    };
    let (fresh, used) = (workers_accesses(1), workers_accesses(1000));
    assert!(
        used < 2 * fresh,
        "{fresh} accesses, and {used} after a burst"
    );
}

#[test]
fn a_waiter_never_yields() {
    let counts = run(|| {
        let long = || work(MILLISECOND);
        pool(2).install(|| {
            counted(|| {
                join(|| work(60_000.0), long);
                parallel_for(
                    |chunk| work(60_000.0 * (1 + 9 * chunk.start) as f64),
                    singles(2),
                );
                scope(|scope| (scope.spawn(|_| long()), work(60_000.0)));
            })
        })
    });
    assert_eq!(counts.own_yields, 0);
    assert!(counts.wake_ups >= 3, "the waiter never parked");
}

#[test]
fn a_stream_of_short_loops_starves_no_task() {
    /// Runs loops until the task has started, and counts them.
    fn stream(started: &AtomicBool, chunk: f64) -> usize {
        let short_loop = |_| parallel_for(|_| work(chunk), singles(8));
        (0..5000)
            .take_while(|_| !started.load(Relaxed))
            .map(short_loop)
            .count()
    }
    fn spawn_and<R>(started: &AtomicBool, go_on: impl FnOnce() -> R) -> R {
        scope(|scope| (scope.spawn(|_| started.store(true, Relaxed)), go_on()).1)
    }
    for threads in [2, 3, 8, 16] {
        for chunk in [30.0, 100.0, 1000.0, 5000.0] {
            let loops = run(move || {
                let (pool, started) = (pool(threads), Arc::new(AtomicBool::new(false)));
                let warm_up = || (0..200).for_each(|_| parallel_for(|_| work(chunk), singles(8)));
                let own =
                    pool.install(|| (warm_up(), spawn_and(&started, || stream(&started, chunk))).1);

                // The task's spawner is busy for longer than the stream of another caller can last.
                started.store(false, Relaxed);
                let (other_pool, flag) = (Arc::clone(&pool), Arc::clone(&started));
                let busy = || sleep(Duration::from_secs(1));
                let spawner = move || {
                    (
                        sleep(Duration::from_micros(200)),
                        other_pool.install(|| spawn_and(&flag, busy)),
                    )
                        .1
                };
                let spawner = ThreadBuilder::new().spawn(spawner).unwrap();
                let beside = pool.install(|| stream(&started, chunk));
                spawner.join().unwrap();
                own.max(beside)
            });
            assert!(
                loops < 2000,
                "{threads} threads, chunks of {chunk} ns: {loops} loops"
            );
        }
    }
}

#[test]
fn a_worker_that_does_not_spin_takes_work_at_its_first_look() {
    run(|| {
        let builder = Pool::builder().threads(4).spin_time(Duration::ZERO);
        builder.build().unwrap().install(|| {
            let stolen_at = || join(|| work(MILLISECOND), counts).1.own_accesses;
            for _ in 0..5 {
                // The worker that this wakes comes too late for a share.
                parallel_for(|_| {}, singles(8));
                rest();
                let (before, after) = (stolen_at(), (rest(), stolen_at()).1);
                assert!(after - before < 300, "{} accesses", after - before);
                parallel_for(|_| {}, singles(8));
                rest();
                let late = stolen_at() - after;
                assert!(late < 600, "{late} accesses");
                rest();
            }
        });
    });
}

#[test]
fn a_short_loop_is_left_to_its_caller() {
    virtual_cores::thread_local! {
        static IS_CALLER: Cell<bool> = const { Cell::new(false) };
    }
    let shared = run(|| {
        IS_CALLER.with(|it| it.set(true));
        let is_shared = |_: &usize| {
            let is_stolen = AtomicBool::new(false);
            let task = |_| {
                is_stolen.fetch_or(!IS_CALLER.with(Cell::get), Relaxed);
                work(10.0);
            };
            parallel_for(task, singles(30));
            is_stolen.into_inner()
        };
        pool(2).install(|| (0..1000).filter(is_shared).count())
    });
    // A worker that has just been woken takes what it finds, and it parks once in a few hundred loops.
    assert!(shared <= 10, "{shared} of 1000 loops");
}
