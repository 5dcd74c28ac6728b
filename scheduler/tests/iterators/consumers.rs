//! The consumers and adapters that the random chains leave out.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::ops::ControlFlow;
use std::rc::Rc;
use std::sync::{Arc, mpsc};

use scheduler::prelude::*;

use crate::items::in_each_pool;
use crate::support::Counter;

#[test]
fn reductions_match_at_every_kind_of_length() {
    in_each_pool(|| {
        for len in [0, 1, 2, 128, 129, 2048, 2049, 8192, 8193, 20_000_u64] {
            let ours = || (0..len).into_par_iter();
            assert_eq!(ours().sum::<u64>(), (0..len).sum());
            assert_eq!(ours().with_max_len(3).sum::<u64>(), (0..len).sum());
            assert_eq!(ours().count() as u64, len);
            assert_eq!(
                (ours().min(), ours().max()),
                ((0..len).min(), (0..len).max())
            );
            // The start is no identity, and still counts once, as in a serial fold.
            assert_eq!(ours().reduce(|| 5, |a, b| a + b), 5 + (0..len).sum::<u64>());
        }
        assert_eq!(
            (1..=20_u64).into_par_iter().product::<u64>(),
            (1..=20).product()
        );
        assert_eq!(
            (0..0)
                .into_par_iter()
                .fold(|| 9, |a, b| a + b)
                .collect::<Vec<i32>>(),
            [9]
        );

        let checked = |n: u32| {
            if n % 700 == 699 {
                Err(n.to_string())
            } else {
                Ok(n)
            }
        };
        let total: Result<u32, String> = (0..5000).into_par_iter().map(checked).sum();
        assert_eq!(total, Err("699".into()));
    });
}

#[test]
fn ties_go_as_in_std() {
    in_each_pool(|| {
        let items: Vec<u8> = (0..3000).map(|n| (n % 7) as u8).collect();
        let address = |item: Option<&u8>| item.map(std::ptr::from_ref);
        let (ours, serial) = (|| items.par_iter(), || items.iter());
        assert_eq!(address(ours().min()), address(serial().min()));
        assert_eq!(address(ours().max()), address(serial().max()));
        assert_eq!(
            address(ours().min_by(|a, b| b.cmp(a))),
            address(serial().min_by(|a, b| b.cmp(a)))
        );
        assert_eq!(
            address(ours().max_by(|a, b| b.cmp(a))),
            address(serial().max_by(|a, b| b.cmp(a)))
        );
        assert_eq!(
            address(ours().min_by_key(|n| *n / 2)),
            address(serial().min_by_key(|n| *n / 2))
        );
    });
}

#[test]
fn collections_are_built_as_in_std() {
    macro_rules! check {
        ($make:expr => $($collection:ty),+) => {$(
            assert_eq!(
                (0..1000_u32).into_par_iter().map($make).collect::<$collection>(),
                (0..1000_u32).map($make).collect::<$collection>(),
            );
        )+};
    }
    in_each_pool(|| {
        check!(|n| n % 90 => VecDeque<_>, HashSet<_>, BTreeSet<_>, Box<[_]>, Arc<[_]>);
        check!(|n| (n % 90, n) => HashMap<_, _>, BTreeMap<_, _>, (Vec<u32>, BTreeSet<u32>));
        check!(|n| char::from(n as u8) => String);
        check!(|n| n.to_string() => String);
        check!(|n| ["a", "bc"][n as usize % 2] => String);
        check!(Some => Option<Vec<_>>);
        check!(|n| (n != 900).then_some(n) => Option<Vec<_>>);
        check!(|n| if n < 400 { Ok(()) } else { Err(n) } => Result<(), _>);
        check!(|n| Ok((n % 90, n)) => Result<HashMap<_, _>, ()>);
    });
}

#[test]
fn extending_keeps_what_is_there() {
    in_each_pool(|| {
        let mut numbers = vec![0];
        numbers.par_extend(1..300);
        numbers.par_extend((300..600).into_par_iter().filter(|_| true));
        numbers.par_extend(vec![600, 601]);
        numbers.par_extend(&[602, 603]);
        assert_eq!(numbers, Vec::from_iter(0..604));

        let memory = numbers.as_ptr();
        (5..500).into_par_iter().collect_into_vec(&mut numbers);
        assert_eq!((numbers.as_ptr(), &numbers), (memory, &(5..500).collect()));

        let mut map = HashMap::from([(0, 0), (9, 9)]);
        map.par_extend((0..500).into_par_iter().map(|n| (n % 2, n)));
        assert_eq!(map, HashMap::from([(0, 498), (1, 499), (9, 9)]));

        let (left, right): (Vec<u8>, String) = [(1, 'a'), (2, 'b')].into_par_iter().unzip();
        assert_eq!((left, right.as_str()), (vec![1, 2], "ab"));
    });
}

#[test]
fn searches_match() {
    in_each_pool(|| {
        let ours = || (0..5000_usize).into_par_iter();
        let wanted = |n: usize| n % 1300 == 1299;
        assert_eq!(ours().position_first(wanted), Some(1299));
        assert_eq!(ours().rev().position_first(wanted), Some(1100));
        assert_eq!(
            ours().find_map_first(|n| wanted(n).then_some(n + 1)),
            Some(1300)
        );
        assert!(ours().position_any(wanted).is_some_and(wanted));
        assert!(ours().find_any(|n| wanted(*n)).is_some_and(wanted));
        assert_eq!(ours().find_any(|n| *n > 5000), None);
        assert!(ours().any(wanted) && !ours().any(|n| n > 5000));
        assert!(!ours().all(wanted) && ours().all(|n| n < 5000));

        assert_eq!(ours().try_for_each(|_| Some(())), Some(()));
        assert_eq!(ours().try_for_each(|n| (!wanted(n)).then_some(())), None);
        let stop = |n| {
            if wanted(n) {
                ControlFlow::Break(n)
            } else {
                ControlFlow::Continue(())
            }
        };
        assert_eq!(ours().try_for_each(stop), ControlFlow::Break(1299));
        assert_eq!(
            ours().try_for_each_init(|| (), |(), n| stop(n)),
            ControlFlow::Break(1299)
        );
        assert_eq!(
            ours().try_for_each_with((), |(), n| stop(n)),
            ControlFlow::Break(1299)
        );
    });
}

#[test]
fn state_need_not_be_shared_or_sent() {
    in_each_pool(|| {
        let ours = || (0..1000_usize).into_par_iter();
        let shifted: Vec<_> = ours().map_init(|| Rc::new(1), |one, n| n + **one).collect();
        assert_eq!(shifted, Vec::from_iter(1..1001));
        assert_eq!(
            ours()
                .map_with(Cell::new(2), |two, _| two.get())
                .sum::<usize>(),
            2000
        );

        let total = Counter::default();
        ours().for_each_init(|| Rc::new(1), |one, _| _ = total.add(**one));
        assert_eq!(total.get(), 1000);

        let (sender, receiver) = mpsc::channel();
        ours().for_each_with(sender, |sender, n| sender.send(n).unwrap());
        assert_eq!(BTreeSet::from_iter(receiver), (0..1000).collect());

        let mut cells = vec![Cell::new(1); 100];
        cells.par_iter_mut().for_each(|cell| cell.set(2));
        assert_eq!(
            cells.into_par_iter().map(Cell::into_inner).sum::<i32>(),
            200
        );
    });
}

#[test]
fn nested_iterators_flatten_in_order() {
    in_each_pool(|| {
        let rows: Vec<Vec<usize>> = (0..60).map(|len| (0..len).collect()).collect();
        let (flat, seen) = (rows.concat(), Counter::default());
        assert_eq!(rows.par_iter().flatten().copied().collect::<Vec<_>>(), flat);
        assert_eq!(
            rows.par_iter().flatten_iter().cloned().collect::<Vec<_>>(),
            flat
        );
        let lazy = (0..60).into_par_iter().flat_map_iter(|len| 0..len);
        assert_eq!(lazy.inspect(|_| _ = seen.add(1)).collect::<Vec<_>>(), flat);
        assert_eq!(seen.get(), flat.len());

        let deep = (0..2)
            .into_par_iter()
            .flat_map(|_| rows.par_iter().flatten());
        let checked: Option<Vec<usize>> = deep.map(|n| Some(*n)).collect();
        assert_eq!(checked, Some(flat.repeat(2)));
    });
}

#[test]
fn leaves_respect_the_limits() {
    fn leaf_lens(iter: impl ParallelIterator) -> Vec<usize> {
        iter.fold(|| 0, |len, _| len + 1).collect()
    }
    in_each_pool(|| {
        let ours = || (0..10_007).into_par_iter();
        for (min, max) in [(0, 0), (1, 5), (100, usize::MAX), (1234, 10), (10_007, 1)] {
            let lens = leaf_lens(ours().with_min_len(min).zip(ours().with_max_len(max)));
            assert_eq!(lens.iter().sum::<usize>(), 10_007);
            assert!(
                lens.iter()
                    .all(|len| *len >= min && (min > 1 || *len <= max.max(1)))
            );
        }
        assert_eq!(leaf_lens(ours().with_min_len(usize::MAX)), [10_007]);
    });
}

#[test]
fn a_filter_keeps_little_room_for_what_it_rejects() {
    in_each_pool(|| {
        for (len, step) in [(5, 1), (900, 300), (300_000, 7), (300_000, 100_000)] {
            let kept: Vec<u32> = (0..len).into_par_iter().filter(|n| n % step == 0).collect();
            assert!(kept.iter().copied().eq((0..len).step_by(step as usize)));
            assert!(kept.capacity() <= 4 * kept.len() + 4, "{}", kept.capacity());
        }
    });
}
