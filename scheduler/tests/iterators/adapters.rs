//! Adapters and consumers that regroup items, compare them, or stop early.

use std::collections::VecDeque;
use std::ops::ControlFlow::{Break, Continue};
use std::sync::Mutex;

use scheduler::parallel_iter::{Either, empty, once, repeat, repeat_n};
use scheduler::prelude::*;

use crate::items::{in_each_pool, in_pool};
use crate::support::{Counter, Event};

const LENS: [usize; 6] = [0, 1, 2, 33, 1025, 17_000];

fn upto(len: usize) -> impl IndexedParallelIterator<Item = usize> + Clone {
    (0..len).into_par_iter()
}

#[track_caller]
fn assert_items(
    ours: impl ParallelIterator<Item = usize> + Clone,
    expected: impl IntoIterator<Item = usize>,
) {
    let expected = Vec::from_iter(expected);
    assert_eq!(ours.clone().collect::<Vec<_>>(), expected);
    let in_leaves = ours.fold(Vec::new, |mut list, it| (list.push(it), list).1);
    assert_eq!(in_leaves.flatten_iter().collect::<Vec<_>>(), expected);
}

#[test]
fn items_are_regrouped_in_order() {
    in_each_pool(|| {
        for len in LENS {
            let all = Vec::from_iter(0..len);
            let sums = || all.chunks(7).map(|it| it.iter().sum());
            assert_items(upto(len).chunks(7).map(|it| it.iter().sum()), sums());
            assert_items(upto(len).fold_chunks(7, || 0, |a, b| a + b), sums());
            assert_items(upto(len).fold_chunks_with(7, 0, |a, b| a + b), sums());
            assert_items(upto(len).update(|n| *n += 1).panic_fuse(), 1..len + 1);
            assert_items(upto(len).positions(|n| n % 3 == 0), (0..len).step_by(3));
            assert_items(upto(len).by_exponential_blocks(), 0..len);

            let spaced = |step| (0..len).step_by(step).flat_map(|n| [9, n]).skip(1);
            assert_items(
                upto(len).intersperse(9).rev(),
                Vec::from_iter(spaced(1)).into_iter().rev(),
            );
            assert_items(upto(len).intersperse(9), spaced(1));
            assert_items(upto(len).filter(|n| n % 5 == 0).intersperse(9), spaced(5));

            let turns =
                (0..len.max(33)).flat_map(|n| [(n < len).then_some(n), (n < 33).then_some(7)]);
            assert_items(
                upto(len).interleave(repeat_n(7, 33)),
                turns.clone().flatten(),
            );
            assert_items(
                upto(len).interleave_shortest(repeat_n(7, 33)),
                turns.map_while(|it| it),
            );
        }
        assert_items(once(1).chain(empty()).chain(repeat(2).take(2)), [1, 2, 2]);
        assert_items(repeat(5).zip(0..3).map(|(a, b)| a + b), 5..8);
    });
}

#[test]
fn collections_are_filled_in_order() {
    in_each_pool(|| {
        for len in LENS {
            let (mut left, mut right) = (vec![9], vec![String::new()]);
            upto(len)
                .map(|n| (n, n.to_string()))
                .unzip_into_vecs(&mut left, &mut right);
            assert_eq!((left, right), (0..len).map(|n| (n, n.to_string())).unzip());

            let sort = |n| {
                if n % 3 == 0 {
                    Either::Left(n)
                } else {
                    Either::Right([n; 9])
                }
            };
            let (thirds, others): (VecDeque<_>, Vec<_>) = upto(len).partition_map(sort);
            assert!(thirds.into_iter().eq((0..len).step_by(3)));
            assert!(
                others
                    .into_iter()
                    .eq((0..len).filter(|n| n % 3 != 0).map(|n| [n; 9]))
            );

            let lists = || upto(len).filter(|n| n % 2 == 0).collect_vec_list();
            assert!(lists().into_iter().flatten().eq((0..len).step_by(2)));
            assert_eq!(lists(), in_pool(1, lists));
        }
    });
}

#[test]
fn the_last_find_and_comparisons_are_those_of_std() {
    in_each_pool(|| {
        for len in LENS {
            let expected = (0..len).rfind(|n| n % 30 == 1);
            assert_eq!(upto(len).find_last(|n| n % 30 == 1), expected);
            assert_eq!(
                upto(len).find_map_last(|n| (n % 30 == 1).then_some(n)),
                expected
            );
            assert_eq!(upto(len).position_last(|n| n % 30 == 1), expected);
            for other in [0..len, 0..len + 1, 0..len / 2, 1..len] {
                let (ours, std, it) = (|| upto(len), || 0..len, || other.clone());
                assert_eq!(
                    (ours().cmp(it()), ours().partial_cmp(it())),
                    (std().cmp(it()), std().partial_cmp(it()))
                );
                assert_eq!(
                    [
                        ours().eq(it()),
                        ours().ne(it()),
                        ours().lt(it()),
                        ours().le(it()),
                        ours().gt(it()),
                        ours().ge(it())
                    ],
                    [
                        std().eq(it()),
                        std().ne(it()),
                        std().lt(it()),
                        std().le(it()),
                        std().gt(it()),
                        std().ge(it())
                    ],
                );
            }
        }
        assert_eq!(
            upto(usize::MAX).find_last(|n| n % 2 == 1),
            Some(usize::MAX - 2)
        );
        assert_eq!(
            upto(99).filter(|n| n % 2 == 1).find_last(|_| true),
            Some(97)
        );
        assert_eq!(
            [1.0, f32::NAN].into_par_iter().partial_cmp([1.0, 2.0]),
            None
        );
    });
}

#[test]
fn a_fallible_reduction_returns_the_first_failure() {
    in_each_pool(|| {
        for len in LENS {
            for bad in [0, len / 2, len] {
                let check = |n| if n >= bad { Err(n) } else { Ok(n) };
                let expected: Result<usize, usize> = (0..len).map(check).sum();
                let add = |a, b| Ok(a + b);
                assert_eq!(upto(len).map(check).try_reduce(|| 0, add), expected);
                let step = |sum, n| Ok(sum + check(n)?);
                assert_eq!(
                    upto(len).try_fold(|| 0, step).try_reduce(|| 0, add),
                    expected
                );
                assert_eq!(
                    upto(len).try_fold_with(0, step).try_reduce_with(add),
                    Some(expected)
                );
            }
        }
        let flow = |n| if n < 5000 { Continue(n) } else { Break(n) };
        assert_eq!(
            (0..u64::MAX)
                .into_par_iter()
                .map(flow)
                .try_reduce(|| 0, |a, b| Continue(a + b)),
            Break(5000)
        );
        assert_eq!(
            upto(300)
                .map(|_| Some(1_u8))
                .try_reduce_with(u8::checked_add),
            Some(None)
        );
        assert_eq!(upto(10).fold_with(0, |a, b| a + b).sum::<usize>(), 45);
    });
}

#[test]
fn while_some_yields_just_what_is_before_the_first_none() {
    in_each_pool(|| {
        for end in LENS {
            let values = (0..usize::MAX)
                .into_par_iter()
                .map(move |n| (n != end).then_some(n))
                .while_some();
            assert_items(values.clone(), 0..end);
            assert_eq!(values.clone().sum::<usize>(), (0..end).sum());
            assert_eq!(values.clone().flat_map(|n| [n, n]).count(), 2 * end);
            assert_eq!(values.take_any(40).count(), end.min(40));
            assert_items(upto(20_000).take_any_while(move |n| *n != end), 0..end);
        }
    });
}

#[test]
fn a_find_beyond_the_first_none_neither_counts_nor_stops_the_search() {
    in_pool(2, || {
        for early_one_matches in [false, true] {
            let found_late = Event::default();
            let values = upto(10_000)
                .with_min_len(5000)
                .with_max_len(5000)
                .map(|n| (n != 4000).then_some(n))
                .while_some();
            let test = |n| {
                match n {
                    0 => found_late.wait(),
                    5000 => found_late.set(),
                    _ => {}
                }
                n == 5000 || n == 3000 && early_one_matches
            };
            assert_eq!(values.any(test), early_one_matches);
        }
    });
}

#[test]
fn while_some_keeps_what_a_bridge_gave_before_the_none() {
    in_each_pool(|| {
        let values = (0..)
            .par_bridge()
            .map(|n| (n < 500).then_some(n))
            .while_some();
        assert_eq!(values.sum::<u32>(), (0..500).sum());
    });
}

#[test]
fn any_items_are_taken_or_skipped_in_the_right_number() {
    in_each_pool(|| {
        for count in LENS {
            let taken: Vec<_> = upto(2000).filter(|n| n % 2 == 0).take_any(count).collect();
            assert!(taken.len() == count.min(1000) && taken.is_sorted_by(|a, b| a < b));
            assert_eq!(
                upto(1000).skip_any(count).count(),
                1000_usize.saturating_sub(count)
            );
            let endless = repeat(1).take_any(count).flat_map(|n| repeat_n(n, 40));
            assert_eq!(endless.fold(|| 0, |a, b| a + b).sum::<usize>(), 40 * count);
        }
        let kept: Vec<_> = upto(1000).skip_any_while(|n| *n < 600).collect();
        assert!(kept.ends_with(&Vec::from_iter(600..1000)));
        assert_eq!(upto(1000).skip_any_while(|_| true).count(), 0);
    });
}

#[test]
fn uniform_blocks_run_one_after_the_other() {
    in_each_pool(|| {
        let blocks = Mutex::new(Vec::new());
        upto(1000)
            .by_uniform_blocks(64)
            .for_each(|n| blocks.lock().unwrap().push(n / 64));
        assert!(
            blocks
                .into_inner()
                .unwrap()
                .into_iter()
                .eq((0..1000).map(|n| n / 64))
        );
    });
}

#[test]
fn a_search_wastes_few_heavy_items() {
    in_pool(2, || {
        let (started, found, wasted) = (Event::default(), Event::default(), Counter::default());
        let test = |n: &usize| {
            if *n == 0 {
                started.wait();
                found.set();
            } else {
                started.set();
                found.wait();
                std::thread::sleep(std::time::Duration::from_millis(5));
                wasted.add(1);
            }
            *n == 0
        };
        assert_eq!(upto(60_000).find_first(test), Some(0));
        assert!(wasted.get() < 200, "{} items", wasted.get());
    });
}

#[test]
fn a_long_chain_after_a_flat_map_compiles() {
    macro_rules! chain {
        ($items:expr; $($step:tt)+) => { $items$(.map(|n| n + $step).filter(|n| n % 11 != $step).inspect(|_| {}))+ };
    }
    let ours = chain!(upto(9).flat_map(|n| 0..n); 1 2 3 4 5 6 7 8 9 10).sum::<usize>();
    assert_eq!(
        ours,
        chain!((0..9).flat_map(|n| 0..n); 1 2 3 4 5 6 7 8 9 10).sum()
    );
}

#[test]
fn a_find_beyond_the_first_none_loses_to_one_that_stops_the_search_before_that_none() {
    in_pool(4, || {
        let [beyond, sure] = &[(); 2].map(|()| Event::default());
        let value = |n| {
            if n == 0 {
                sure.wait();
                std::thread::sleep(std::time::Duration::from_millis(20));
            } else if n == 5099 {
                beyond.set();
            }
            (n != 100).then_some(n)
        };
        let halves = upto(10_000).with_min_len(5000).with_max_len(5000);
        let values = halves.map(value).while_some().filter(|n| *n >= 5099);
        let last = once(1).inspect(|_| {
            beyond.wait();
            sure.set();
        });
        assert_eq!(values.chain(last).find_any(|_| true), Some(1));
    });
}

#[test]
fn what_is_beyond_the_first_none_is_neither_counted_nor_folded() {
    in_pool(4, || {
        // The later half runs first.
        let late = &[(); 4].map(|()| Event::default());
        let values = |round: usize| {
            let value = move |n| {
                match n {
                    0 => late[round].wait(),
                    5099 => late[round].set(),
                    _ => {}
                }
                (n != 100).then_some(n)
            };
            upto(10_000)
                .with_min_len(5000)
                .with_max_len(5000)
                .map(value)
                .while_some()
        };
        assert_eq!(values(0).take_any(1000).count(), 100);
        assert_eq!(values(1).skip_any(60).count(), 40);
        let last = once(1).inspect(|_| late[2].wait());
        assert_eq!(
            values(2)
                .filter(|n| *n >= 5099)
                .chain(last)
                .find_any(|_| true),
            Some(1)
        );
        let folded = values(3).try_fold(|| 0, |_, n| if n == 10 { Err(n) } else { Ok(n) });
        assert_eq!(folded.collect::<Vec<_>>(), [Err(10)]);
    });
}

#[test]
fn a_failure_ends_an_endless_reduction_however_it_is_cut() {
    in_each_pool(|| {
        let check = |n: usize| (n != 5).then_some(n);
        for max_len in [1, 1000, usize::MAX] {
            let all = || upto(usize::MAX).with_max_len(max_len);
            assert_eq!(all().map(check).while_some().max(), Some(4));
            assert_eq!(
                all()
                    .map(|n| Some(check(n)?.to_string()))
                    .try_reduce_with(|a, _| Some(a)),
                Some(None)
            );
            assert_eq!(
                all()
                    .try_fold(|| 0, |_, n| check(n))
                    .try_reduce(|| 0, |a, _| Some(a)),
                None
            );
        }
        let endless = once(())
            .flat_map_iter(|()| 0..)
            .try_fold(|| 0, |_, n| check(n));
        assert_eq!(endless.try_reduce(|| 0, |a, _| Some(a)), None);
    });
}
