//! The sorts of `ParallelSliceMut`.

use std::cell::Cell;
use std::cmp::Ordering;
use std::panic::{AssertUnwindSafe, catch_unwind};

use scheduler::prelude::*;

use crate::items::{Census, Counted, in_each_pool, in_pool};
use crate::support::{Counter, Random, fail, failure};

/// Keys in the patterns that trouble a quicksort, each beside its index.
fn patterns(len: usize) -> [Vec<(usize, usize)>; 7] {
    let random = &mut Random(len as u64);
    let keyed =
        |key: &mut dyn FnMut(usize) -> usize| (0..len).map(|index| (key(index), index)).collect();
    [
        keyed(&mut |_| random.below(1 << 30)),
        keyed(&mut |_| random.below(3)),
        keyed(&mut |index| {
            if index % 50 == 0 {
                random.below(100)
            } else {
                50
            }
        }),
        keyed(&mut |index| index),
        keyed(&mut |index| (len - index) / 2),
        keyed(&mut |index| index.min(len - index)),
        keyed(&mut |index| index % 100),
    ]
}

#[test]
fn every_sort_agrees_with_std() {
    type Sort = fn(&mut [(usize, usize)]);
    let stable: [Sort; 6] = [
        |items| items.par_sort(),
        |items| items.par_sort_by(|a, b| a.0.cmp(&b.0)),
        |items| items.par_sort_by_key(|item| item.0),
        |items| items.par_sort_by_cached_key(|item| item.0),
        // With the index in the key there are no ties.
        |items| items.par_sort_unstable(),
        |items| items.par_sort_unstable_by(Ord::cmp),
    ];
    in_pool(3, || {
        for input in [0, 1, 2, 1025, 5000].into_iter().flat_map(patterns) {
            let mut expected = input.clone();
            expected.sort_by_key(|item| item.0);
            for sort in stable {
                let mut items = input.clone();
                sort(&mut items);
                assert_eq!(items, expected);
            }
        }
    });
}

#[test]
fn an_unstable_sort_orders_ties_alike_on_any_number_of_threads_and_in_few_comparisons() {
    for input in patterns(10_000) {
        let sorted = || {
            let (mut items, keys) = (input.clone(), Counter::default());
            items.par_sort_unstable_by_key(|item| {
                keys.add(1);
                item.0
            });
            // Two keys a comparison, and twice n log n comparisons.
            assert!(keys.get() < 2 * 2 * 10_000 * 14);
            items
        };
        let mut items = in_pool(1, sorted);
        assert!(items.is_sorted_by_key(|item| item.0));
        assert_eq!(in_pool(4, sorted), items);
        items.sort_by_key(|item| item.1);
        assert_eq!(items, input);
    }
}

#[test]
fn large_unshared_and_zero_sized_elements_sort() {
    in_each_pool(|| {
        let mut large: Vec<_> = (0..3000)
            .map(|n| (Cell::new(n * 7 % 3000), [n; 40]))
            .collect();
        large.par_sort_unstable_by_key(|item| item.0.get());
        assert!(large.iter().map(|item| item.0.get()).eq(0..3000));

        let keys = Counter::default();
        large.par_sort_by_cached_key(|item| (item.1[0], keys.add(1)));
        assert!(large.iter().map(|item| item.1[0]).eq(0..3000));
        assert_eq!(keys.get(), 3000);

        let mut units = [(); 3000];
        units.par_sort_unstable();
        units.par_sort_by_cached_key(|()| keys.add(1));
        assert_eq!(keys.get(), 6000);
    });
}

#[test]
fn a_comparator_that_panics_or_lies_loses_no_element() {
    let scrambled = |item: &Counted<'_>| item.id() * 7919 % 4000;
    in_each_pool(|| {
        for limit in [0, 20, 3000, 20_000] {
            let (census, calls) = (Census::new(4000), Counter::default());
            let mut items = census.items();
            let key = |item: &Counted<'_>| {
                if calls.add(1) == limit {
                    fail(limit)
                } else {
                    scrambled(item)
                }
            };
            assert_eq!(failure(|| items.par_sort_unstable_by_key(key)), limit);

            let lie = |_: &_, _: &_| {
                [Ordering::Less, Ordering::Greater][Random(calls.add(1) as u64).below(2)]
            };
            // Whether it notices the lie, and panics, is not promised.
            _ = catch_unwind(AssertUnwindSafe(|| items.par_sort_unstable_by(lie)));
            drop(items);
            census.assert_each_dropped_once();
        }
    });
}
