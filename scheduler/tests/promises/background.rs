//! Work that gives way.

use std::collections::HashSet;
use std::sync::{Arc, Barrier, Mutex, mpsc};
use std::thread;
use std::time::Duration;

use scheduler::prelude::*;
use scheduler::{
    GraphBuilder, Pool, Scope, background, parallel_for, parallel_map, parallel_reduce,
    parallel_sort, scope, spawn, spawn_background,
};

use crate::support::{
    Counter, Event, Random, fail, failure, in_pools, singles, wait_until, watchdog,
};
use crate::tasks::Gate;

const CHUNKS: usize = 200;

/// Each kind of parallel work, as `CHUNKS` calls of a closure.
const KINDS: [fn(&(dyn Fn() + Sync)); 6] = [
    |chunk| parallel_for(|_| chunk(), singles(CHUNKS)),
    |chunk| _ = parallel_reduce(|_| chunk(), |(), ()| (), singles(CHUNKS)),
    |chunk| {
        _ = (0..CHUNKS)
            .into_par_iter()
            .with_max_len(1)
            .map(|_| chunk())
            .count()
    },
    |chunk| scope(|scope| (0..CHUNKS).for_each(|_| scope.spawn(|_| chunk()))),
    |chunk| {
        fn tree<'a>(scope: &Scope<'a>, size: usize, chunk: &'a (dyn Fn() + Sync)) {
            for size in [size / 2, (size - 1) / 2].into_iter().filter(|it| *it > 0) {
                scope.spawn(move |scope| tree(scope, size, chunk));
            }
            // The first few must not block, or there would be no tasks for the other threads.
            if size < CHUNKS / 8 {
                chunk();
            }
        }
        scope(|scope| tree(scope, CHUNKS, chunk));
    },
    |chunk| {
        let mut builder = GraphBuilder::new();
        let mut chains = [(); 8].map(|()| builder.add_task("first", |()| chunk()));
        for index in 0..CHUNKS {
            let next = builder.add_task("next", |()| chunk());
            builder.add_dependency(next, std::mem::replace(&mut chains[index % 8], next));
        }
        builder.build().unwrap().run(&());
    },
];

fn is_worker() -> bool {
    let name = thread::current().name().unwrap_or_default().to_owned();
    name.strip_prefix("scheduler-")
        .is_some_and(|it| it.parse::<u32>().is_ok())
}

/// All workers get into the background work, and stay in a chunk until a foreground loop is on offer.
/// That loop needs each of them, so any further chunk that they start came before it.
#[test]
fn every_worker_helps_and_is_back_after_its_chunk() {
    const WORKERS: usize = 3;
    in_pools(&[WORKERS + 1], |_| {
        for kind in KINDS {
            let shared = Arc::<(Counter, Event, Event)>::default();
            let own = shared.clone();
            let task = spawn_background(move || {
                let (on_workers, is_offered, is_over) = &*own;
                kind(&|| match is_worker() {
                    true => (on_workers.add(1), is_offered.wait()).1,
                    false => is_over.wait(),
                });
            });
            let (on_workers, is_offered, is_over) = &*shared;
            wait_until(|| on_workers.get() == WORKERS);
            let (all, seen) = (Barrier::new(WORKERS + 1), Counter::default());
            let meet = |_| {
                is_offered.set();
                all.wait();
                seen.add(on_workers.get());
                all.wait();
            };
            parallel_for(meet, singles(WORKERS + 1));
            assert_eq!(seen.get(), WORKERS * (WORKERS + 1));
            is_over.set();
            task.join();
        }
    });
}

#[test]
fn a_sort_shares_only_short_pieces() {
    // The worker stays in its first comparison until a task is queued, and is then to run that.
    in_pools(&[2], |_| {
        for is_stable in [true, false] {
            let (compared, is_queued) = (Arc::<Counter>::default(), Arc::<Event>::default());
            let (own_compared, own_is_queued) = (compared.clone(), is_queued.clone());
            let sort = spawn_background(move || {
                let compare = |a: &usize, b: &usize| {
                    if is_worker() && own_compared.add(1) == 0 {
                        own_is_queued.wait();
                    }
                    a.cmp(b)
                };
                let mut random = Random(1);
                let mut items: Vec<usize> = (0..400_000).map(|_| random.below(1 << 30)).collect();
                match is_stable {
                    true => items.par_sort_by(compare),
                    false => items.par_sort_unstable_by(compare),
                }
                items.is_sorted()
            });
            wait_until(|| compared.get() > 0 || sort.is_finished());
            let before_the_task = spawn(move || compared.get());
            is_queued.set();
            wait_until(|| before_the_task.is_finished());
            // 65,536 elements take about a million comparisons, and half of them all take four.
            assert!(before_the_task.join() < 1_500_000);
            assert!(sort.join());
        }
    });
}

#[test]
fn results_are_those_of_the_foreground() {
    let work = |len: usize| {
        let sum = |chunk: std::ops::Range<usize>| chunk.map(|n| 1.0 / (1 + n) as f32).sum::<f32>();
        let mut keys = parallel_map(|index| index * 7919 % 10_007, 0..len);
        let mut pairs: Vec<_> = keys.par_iter().copied().enumerate().collect();
        parallel_sort(&mut keys);
        pairs.par_sort_unstable_by_key(|pair| pair.1);
        let bits = parallel_reduce(sum, |a, b| a + b, 0..len).map(f32::to_bits);
        let order = parallel_reduce(|it| format!("{it:?}"), |a, b| format!("({a}{b})"), 0..len);
        let odd: Vec<_> = (0..len).into_par_iter().filter(|n| n % 2 == 1).collect();
        (keys, pairs, bits, order, odd)
    };
    let lengths = [0, 1, 2, 77, 70_001];
    let expected = lengths.map(work);
    in_pools(&[1, 3], |_| {
        assert!(background(|| lengths.map(work)) == expected)
    });
}

#[test]
fn a_panic_or_an_error_stops_a_background_loop() {
    in_pools(&[3], |_| {
        let endless = singles(1 << 31);
        assert_eq!(
            failure(|| background(|| parallel_for(|_| fail(1), endless))),
            1
        );
        assert_eq!(
            background(|| scheduler::try_parallel_for(|_| Err(2), endless)),
            Err(2)
        );
        let reduce = || parallel_reduce(|_| fail(3), |(), ()| (), singles(1 << 20));
        assert_eq!(failure(|| background(reduce)), 3);
    });
}

/// The foreground loop waits for the background's lock, and has chunks on offer all that time.
#[test]
fn a_background_loop_may_hold_a_lock_that_other_work_needs() {
    in_pools(&[2, 4], |_| {
        let shared = Arc::<(Mutex<()>, Event, Event)>::default();
        let own = shared.clone();
        spawn_background(move || {
            let (lock, is_held, is_wanted) = &*own;
            let _held = lock.lock();
            is_held.set();
            is_wanted.wait();
            parallel_for(|_| thread::sleep(Duration::from_micros(100)), singles(20));
        });
        let (lock, is_held, is_wanted) = &*shared;
        is_held.wait();
        parallel_for(|_| (is_wanted.set(), drop(lock.lock())).1, singles(100));
    });
}

#[test]
fn only_a_chosen_number_of_tasks_run_at_once() {
    let of = |threads| Pool::builder().threads(threads);
    let cases = [
        (of(1).background_threads(1), 1),
        (of(2).background_threads(3), 3),
        (of(9).background_threads(0), 1),
    ];
    watchdog(|| {
        for (builder, limit) in cases {
            let (pool, shared) = (builder.build().unwrap(), Arc::<(Counter, Event)>::default());
            pool.install(|| {
                for own in std::iter::repeat_n(shared.clone(), 12) {
                    spawn_background(move || (own.0.add(1), own.1.wait()));
                }
                wait_until(|| shared.0.get() == limit);
                // The pool has all its threads for other work meanwhile.
                let all = Barrier::new(pool.thread_count());
                parallel_for(|_| _ = all.wait(), singles(pool.thread_count()));
            });
            // Long enough to notice that they are blocked.
            thread::sleep(Duration::from_millis(100));
            assert_eq!(shared.0.get(), limit);
            shared.1.set();
            drop(pool);
            assert_eq!(shared.0.get(), 12);
        }
    });
}

/// Where a thread's CPU time cannot be read, any task that runs for long counts as blocked.
#[cfg(any(target_os = "linux", target_vendor = "apple", windows))]
#[test]
fn by_default_half_the_workers_number_of_busy_tasks_run_at_once() {
    watchdog(|| {
        for (threads, limit) in [(2, 1), (5, 2)] {
            let most_at_once = || {
                let (pool, shared) = (
                    Pool::new(threads).unwrap(),
                    Arc::<(Counter, Event)>::default(),
                );
                for own in std::iter::repeat_n(shared.clone(), 6) {
                    let spin = move || (own.0.add(1), while !own.1.is_set() {});
                    pool.install(|| drop(spawn_background(spin)));
                }
                wait_until(|| shared.0.get() >= limit);
                thread::sleep(Duration::from_millis(100));
                (shared.0.get(), shared.1.set()).0
            };
            // On a crowded machine, a task that gets no core looks blocked.
            wait_until(|| most_at_once() == limit);
        }
    });
}

#[test]
fn tasks_that_block_for_good_keep_no_later_one_from_starting() {
    watchdog(|| {
        for threads in [1, 2, 6] {
            Pool::new(threads).unwrap().install(|| {
                let ports = [(); 4].map(|()| {
                    let (port, messages) = mpsc::channel::<u8>();
                    (port, spawn_background(move || messages.iter().count()))
                });
                let asset = spawn_background(|| 7);
                wait_until(|| asset.is_finished());
                for (port, listener) in ports {
                    drop(port);
                    assert_eq!(listener.join(), 0);
                }
            });
        }
    });
}

/// Sums a stream's items, and calls a closure for each.
type Consume = fn(&mut (dyn Iterator<Item = usize> + Send), &(dyn Fn() + Sync)) -> usize;

const STREAMS: [Consume; 5] = [
    |items, work| items.par_bridge().inspect(|_| work()).sum(),
    |items, work| {
        items
            .par_bridge()
            .inspect(|_| work())
            .reduce(|| 0, |a, b| a + b)
    },
    |items, work| {
        items
            .par_bridge()
            .fold(|| 0, |sum, it| (work(), sum + it).1)
            .sum()
    },
    |items, work| {
        Vec::from_par_iter(items.par_bridge().inspect(|_| work()))
            .iter()
            .sum()
    },
    |items, work| {
        let sum = Counter::default();
        assert!(!items.par_bridge().any(|it| (work(), sum.add(it), false).2));
        sum.get()
    },
];

#[test]
fn a_bridge_leaves_the_workers_to_the_frame_and_gets_them_back() {
    in_pools(&[2, 4], |threads| {
        for consume in STREAMS {
            let shared = Arc::<(Event, Mutex<HashSet<_>>)>::default();
            let (own, (over, readers)) = (shared.clone(), &*shared);
            let loading = spawn_background(move || {
                let mut count = 0;
                let mut items = (0..)
                    .take_while(|_| !own.0.is_set())
                    .inspect(|_| count += 1);
                let sum = consume(&mut items, &|| {
                    own.1.lock().unwrap().insert(thread::current().id());
                    thread::sleep(Duration::from_micros(100));
                });
                assert_eq!(sum, (0..count).sum::<usize>());
            });
            for _ in 0..3 {
                readers.lock().unwrap().clear();
                wait_until(|| readers.lock().unwrap().len() == threads);
                let all = Barrier::new(threads);
                parallel_for(|_| _ = all.wait(), singles(threads));
            }
            over.set();
            loading.join();
        }
    });
}

#[test]
fn a_bridge_whose_source_blocks_keeps_one_thread_at_most() {
    in_pools(&[4], |threads| {
        let (sender, items) = mpsc::channel();
        let loading = spawn_background(|| items.into_iter().par_bridge().sum::<usize>());
        for item in 0..10 {
            sender.send(item).unwrap();
            thread::sleep(Duration::from_millis(1));
            let all_but_one = Barrier::new(threads - 1);
            parallel_for(|_| _ = all_but_one.wait(), singles(threads - 1));
        }
        drop(sender);
        assert_eq!(loading.join(), 45);
    });
}

#[test]
fn a_task_lets_queued_foreground_tasks_go_first_but_not_for_ever() {
    in_pools(&[1, 2], |_| {
        let (gate, runs) = (Gate::close(), Arc::<Counter>::default());
        let run = || {
            let runs = runs.clone();
            move || runs.add(1)
        };
        let late = spawn_background(run());
        (0..10).for_each(|_| drop(spawn(run())));
        thread::sleep(Duration::from_millis(5));
        drop(gate);
        wait_until(|| late.is_finished());
        // The last of them may have been taken, and not yet have counted itself.
        assert!(late.join() >= 9);
    });
    watchdog(|| {
        Pool::new(2).unwrap().install(|| {
            let (_gate, task) = (Gate::close(), spawn_background(|| ()));
            wait_until(|| task.is_finished());
        });
    });
}

/// Held back for a second each, they would outlast the watchdog.
#[test]
fn tasks_that_were_cancelled_or_joined_hold_no_other_back() {
    watchdog(|| {
        Pool::new(2).unwrap().install(|| {
            let _gate = Gate::close();
            for _ in 0..200 {
                spawn_background(|| ()).cancel();
                spawn_background(|| ()).join();
            }
            let task = spawn_background(|| ());
            wait_until(|| task.is_finished());
        });
    });
}
