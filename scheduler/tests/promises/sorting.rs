//! The sort is stable, and keeps every element whatever the comparator does.

use std::cell::Cell;
use std::cmp::Ordering;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

use scheduler::{parallel_sort, parallel_sort_by, parallel_sort_by_key};

use crate::support::{Counter, Random, fail, failure, in_pools};

#[test]
fn agrees_with_the_stable_sort_of_std() {
    in_pools(&[1, 2, 9], |_| {
        let mut random = Random(2);
        for len in [0, 1, 2047, 2049, 20_011] {
            let shapes: [&mut dyn FnMut(usize) -> usize; 5] = [
                &mut |_| random.below(50),
                &mut |i| i,
                &mut |i| (len - i) / 3,
                &mut |_| 0,
                &mut |i| i % 6000,
            ];
            for key in shapes {
                let mut ours: Vec<(usize, usize)> =
                    (0..len).map(|index| (key(index), index)).collect();
                let mut expected = ours.clone();
                expected.sort_by_key(|item| item.0);
                parallel_sort_by_key(&mut ours, |item| item.0);
                assert!(ours == expected);
            }
        }
        parallel_sort(&mut [(); 10_000]);
    });
}

/// Owns memory, and counts its comparisons in a field that a stale copy would lose.
struct Item {
    key: Box<usize>,
    compared: Cell<usize>,
}

const ITEMS: usize = 9001;

fn shuffled() -> Vec<Item> {
    (0..ITEMS)
        .map(|index| Item {
            key: Box::new(index * 4001 % ITEMS),
            compared: Cell::new(0),
        })
        .collect()
}

fn assert_all_there(items: &[Item]) {
    let mut keys: Vec<usize> = items.iter().map(|item| *item.key).collect();
    keys.sort_unstable();
    assert!(keys.into_iter().eq(0..ITEMS));
}

#[test]
fn a_comparator_that_panics_loses_nothing() {
    in_pools(&[3], |_| {
        let sort = |items: &mut [Item], calls: &Counter, fail_at: usize| {
            parallel_sort_by(items, |a, b| {
                a.compared.set(a.compared.get() + 1);
                if calls.add(1) == fail_at {
                    fail(1)
                } else {
                    a.key.cmp(&b.key)
                }
            });
        };
        let total = Counter::default();
        sort(&mut shuffled(), &total, usize::MAX);
        // In the pieces, and in each round of merging.
        for before_end in [
            1,
            100,
            ITEMS / 2,
            ITEMS * 3 / 2,
            ITEMS * 5 / 2,
            ITEMS * 7 / 2,
            total.get(),
        ] {
            let (mut items, calls) = (shuffled(), Counter::default());
            assert_eq!(
                failure(|| sort(&mut items, &calls, total.get() - before_end)),
                1
            );
            assert_all_there(&items);
            assert_eq!(
                items.iter().map(|item| item.compared.get()).sum::<usize>(),
                calls.get()
            );
        }
    });
}

#[test]
fn a_comparator_that_is_no_order_loses_nothing() {
    in_pools(&[2], |_| {
        let honest = Counter::default();
        parallel_sort_by(&mut shuffled(), |a, b| (honest.add(1), a.key.cmp(&b.key)).1);
        // Lies that start late get past std's own check, and into the merges.
        for start in [0, honest.get() - ITEMS * 3 / 2, honest.get() - ITEMS] {
            for answers in [
                &[Ordering::Less][..],
                &[Ordering::Greater],
                &[Ordering::Less, Ordering::Greater],
            ] {
                let (mut items, calls, random) =
                    (shuffled(), Counter::default(), Mutex::new(Random(3)));
                let compare = |a: &Item, b: &Item| match calls.add(1) < start {
                    true => a.key.cmp(&b.key),
                    false => answers[random.lock().unwrap().below(answers.len())],
                };
                let _ = catch_unwind(AssertUnwindSafe(|| parallel_sort_by(&mut items, compare)));
                assert_all_there(&items);
            }
        }
    });
}
