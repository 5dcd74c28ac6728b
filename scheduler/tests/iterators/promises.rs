//! What the iterators promise beyond the serial result.

use std::collections::HashSet;
use std::sync::Mutex;
use std::thread;

use scheduler::prelude::*;

use crate::items::{in_each_pool, in_pool};
use crate::support::{Counter, Event, Random, fail, failure, wait_until};

/// What a test does with each item.
type Work<'a, R> = &'a (dyn Fn(usize) -> R + Sync);
type Outcome = Result<(), usize>;

#[test]
fn float_sums_have_the_same_bits_on_any_number_of_threads() {
    let mut random = Random(1);
    let values: Vec<f32> = (0..30_000)
        .map(|_| random.below(1 << 20) as f32 * 0.37 - 1e5)
        .collect();
    let bits = || {
        [100, 2000, 30_000].map(|len| {
            let ours = || values[..len].par_iter().copied();
            let leaves: Vec<f32> = ours().fold(|| 0.0, |a, b| a + b).collect();
            [
                ours().sum(),
                ours().with_max_len(2).sum(),
                ours().filter(|value| *value > 0.0).sum(),
                ours().reduce(|| 0.0, |a, b| a + b),
                leaves.iter().sum(),
                values[..len].par_chunks(len / 3).flatten().sum(),
            ]
            .map(f32::to_bits)
        })
    };
    let expected = in_pool(1, bits);
    assert_ne!(
        expected[2][0],
        values.iter().sum::<f32>().to_bits(),
        "the grouping must matter"
    );
    for threads in [2, 3, 8, 17] {
        assert_eq!(in_pool(threads, bits), expected);
    }
}

#[test]
fn the_first_error_wins_though_a_later_one_came_sooner() {
    in_pool(2, || {
        let race = |consume: &dyn Fn(Work<'_, Outcome>) -> Outcome| {
            let (late_one_failed, handled) = (Event::default(), Counter::default());
            let result = consume(&|n| {
                match n {
                    0 => late_one_failed.wait(),
                    1..400 => _ = handled.add(1),
                    400 => return Err(n),
                    900 => {
                        late_one_failed.set();
                        return Err(n);
                    }
                    _ => {}
                }
                Ok(())
            });
            assert_eq!((result, handled.get()), (Err(400), 399));
        };
        // Two chunks, so that the early error can come only after the late one.
        let halves = || (0..1000).into_par_iter().with_min_len(500);
        race(&|check| halves().try_for_each(check));
        race(&|check| halves().map(check).collect());
    });
}

#[test]
fn searches_stop_early_in_ranges_without_a_reachable_end() {
    in_each_pool(|| {
        let all = || (0..u64::MAX).into_par_iter();
        let calls = Counter::default();
        let counted = all().inspect(|_| _ = calls.add(1));
        assert_eq!(counted.find_first(|n| *n >= 70_000), Some(70_000));
        assert!(calls.get() <= 1 << 17);

        assert_eq!(all().filter(|n| *n == 900).find_any(|_| true), Some(900));
        assert_eq!(all().position_first(|n| n == 900), Some(900));
        assert!(all().any(|n| n == 900) && !all().all(|n| n != 900));
        assert_eq!(
            all()
                .map(|n| (n != 900).then_some(n))
                .collect::<Option<Vec<_>>>(),
            None
        );
        assert_eq!(all().chain(all()).find_first(|n| *n == 900), Some(900));
        assert_eq!(
            (0..=u128::MAX).into_par_iter().find_first(|n| *n == 900),
            Some(900)
        );
        assert!(
            (0..4)
                .into_par_iter()
                .flat_map(|row| all().map(move |n| (row, n)))
                .any(|cell| cell == (0, 900))
        );
        assert_eq!(failure(|| all().any(|n| n == 900 && fail(3))), 3);
    });
}

#[test]
fn searches_stop_early_where_one_inner_position_has_no_end() {
    in_each_pool(|| {
        let once = || (0..1).into_par_iter();
        let grid = |_| once().flat_map(|_| 0..=u64::MAX);
        assert_eq!(
            once().flat_map(grid).find_first(|n| *n == 70_000),
            Some(70_000)
        );
        assert!(
            once()
                .flat_map(|_| (0_u64..).par_bridge())
                .any(|n| n == 900)
        );
    });
}

#[test]
fn the_first_failure_wins_where_failures_nest() {
    type Item = Result<Option<Result<usize, usize>>, usize>;
    type Collected = Result<Option<Result<Vec<usize>, usize>>, usize>;
    in_each_pool(|| {
        for [outer, none, inner] in [[3, 400, 900], [900, 3, 400], [400, 900, 3], [1000; 3]] {
            let item = |n| -> Item {
                match n {
                    _ if n == outer => Err(n),
                    _ if n == none => Ok(None),
                    _ if n == inner => Ok(Some(Err(n))),
                    _ => Ok(Some(Ok(n))),
                }
            };
            let expected: Collected = (0..1000).map(item).collect();
            assert_eq!(
                (0..1000).into_par_iter().map(item).collect::<Collected>(),
                expected
            );
        }
        let endless = (0..u64::MAX)
            .into_par_iter()
            .map(|n| Some((n != 900).then_some(())));
        assert_eq!(endless.collect::<Option<Option<()>>>(), Some(None));
    });
}

/// `0..len`, as the only inner iterator of a `flat_map`.
fn one_inner(len: usize) -> impl ParallelIterator<Item = usize> {
    (0..1).into_par_iter().flat_map(move |_| 0..len)
}

/// The same among many empty ones, and made long enough to be shared there.
fn among_many(len: usize) -> impl ParallelIterator<Item = usize> {
    let outer = (0..40).into_par_iter().filter(|_| true);
    outer.flat_map(move |row| 0..if row == 7 { len.max(32) } else { 0 })
}

/// Each heavy item waits until `threads` threads have been in one, so the test hangs unless the
/// heavy items are spread that widely.
fn assert_spreads(threads: usize, len: usize, heavy: std::ops::Range<usize>) {
    let consumers: [fn(usize, Work<'_, ()>); 22] = [
        |len, work| one_inner(len).for_each(work),
        |len, work| _ = one_inner(len).map(work).any(|()| false),
        |len, work| _ = one_inner(len).map(work).try_for_each(Some),
        |len, work| {
            _ = one_inner(len)
                .map(work)
                .map(Some)
                .collect::<Option<Vec<_>>>()
        },
        |len, work| {
            _ = one_inner(len)
                .map(|n| (n, work(n)))
                .collect::<(Vec<_>, Vec<_>)>()
        },
        |len, work| {
            _ = one_inner(len)
                .map(work)
                .partition::<Vec<_>, Vec<_>, _>(|()| true)
        },
        |len, work| one_inner(len).chain(None).for_each(work),
        |len, work| one_inner(len).for_each_init(|| (), |(), n| work(n)),
        |len, work| one_inner(len).map(Some).while_some().for_each(work),
        |len, work| among_many(len).for_each(work),
        |len, work| _ = among_many(len).map(|n| (work(n), 1.0).1).sum::<f32>(),
        |len, work| _ = among_many(len).map(work).find_first(|()| false),
        |len, work| among_many(len).for_each_with((), |(), n| work(n)),
        |len, work| _ = one_inner(len).map(work).count(),
        |len, work| {
            _ = one_inner(len)
                .filter(|_| true)
                .flat_map(Some)
                .map(work)
                .max()
        },
        |len, work| _ = one_inner(len).map(work).collect::<Vec<_>>(),
        |len, work| (0..len).into_par_iter().for_each(work),
        |len, work| _ = (0..len).into_par_iter().map(work).count(),
        |len, work| _ = (0..len).into_par_iter().map(work).max(),
        |len, work| _ = (0..len).into_par_iter().map(work).collect::<Vec<_>>(),
        |len, work| {
            _ = (0..len)
                .into_par_iter()
                .map(work)
                .filter(|()| true)
                .collect::<Vec<_>>()
        },
        |len, work| _ = (0..len).into_par_iter().map(work).any(|()| false),
    ];
    for consumer in consumers {
        let arrived = Mutex::new(HashSet::new());
        let work = |index| {
            if heavy.contains(&index) {
                arrived.lock().unwrap().insert(thread::current().id());
                wait_until(|| arrived.lock().unwrap().len() >= threads);
            }
        };
        in_pool(threads, || consumer(len, &work));
        assert_eq!(arrived.into_inner().unwrap().len(), threads);
    }
}

#[test]
fn a_few_heavy_items_all_run_at_once() {
    assert_spreads(6, 6, 0..6);
}

#[test]
fn a_clump_of_heavy_items_spreads() {
    assert_spreads(2, 4096, 1000..1064);
}

#[test]
fn an_inner_iterator_spreads_under_a_fold() {
    let meeting = |arrived: &Mutex<HashSet<_>>| {
        arrived.lock().unwrap().insert(thread::current().id());
        wait_until(|| arrived.lock().unwrap().len() == 2);
    };
    let [few, many] = [(); 2].map(|()| Mutex::new(HashSet::new()));
    in_pool(2, || {
        let lists = one_inner(200).fold(Vec::<()>::new, |list, _| (meeting(&few), list).1);
        let counts = among_many(200).fold(|| 0, |count, _| (meeting(&many), count + 1).1);
        assert_eq!((lists.flatten().count(), counts.sum::<usize>()), (0, 200));
    });
}

#[test]
fn a_search_ends_an_endless_inner_iterator_whose_items_are_all_filtered_out() {
    in_pool(2, || {
        for is_serial in [false, true] {
            let started = Event::default();
            let keep = |&(row, _): &(u8, u64)| {
                if row == 0 {
                    started.wait()
                } else {
                    started.set()
                }
                row == 0
            };
            let rows = (0..2).into_par_iter().with_max_len(1);
            let len = |row| if row == 0 { 1 } else { u64::MAX };
            let found = match is_serial {
                true => (rows.flat_map_iter(|row| (0..len(row)).map(move |n| (row, n))))
                    .find_first(keep),
                false => (rows
                    .flat_map(|row| (0..len(row)).into_par_iter().map(move |n| (row, n))))
                .filter(keep)
                .find_first(|_| true),
            };
            assert_eq!(found, Some((0, 0)));
        }
    });
}

#[test]
fn a_closure_may_hold_a_lock_across_an_inner_iterator() {
    in_each_pool(|| {
        let total = Mutex::new(0);
        (0..40).into_par_iter().for_each(|_| {
            let mut total = total.lock().unwrap();
            let odd: Vec<usize> = (0..1000).into_par_iter().filter(|n| n % 2 == 1).collect();
            *total += odd.par_iter().sum::<usize>();
        });
        assert_eq!(total.into_inner().unwrap(), 40 * 250_000);
    });
}
