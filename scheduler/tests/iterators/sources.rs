//! Each source yields what its serial twin does.

use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::fmt::Debug;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, mpsc};

use scheduler::parallel_iter::from_source;
use scheduler::prelude::*;

use crate::items::{Census, Counted, in_each_pool};
use crate::support::{fail, failure};

#[track_caller]
fn assert_yields<T: Debug + PartialEq + Send>(
    ours: impl IntoParallelIterator<Item = T, Iter: IndexedParallelIterator>,
    serial: impl IntoIterator<Item = T>,
) {
    let (ours, expected) = (ours.into_par_iter(), Vec::from_iter(serial));
    assert_eq!(ours.len(), expected.len());
    assert_eq!(ours.collect::<Vec<T>>(), expected);
}

#[test]
fn ranges_reach_the_ends_of_their_types() {
    macro_rules! check {
        ($($integer:ty),+) => {$({
            let (min, max) = (<$integer>::MIN, <$integer>::MAX);
            assert_yields(min..min + 100, min..min + 100);
            assert_yields(max - 100..=max, max - 100..=max);
            assert_yields(max..min, []);
            assert_yields(max..=min, []);
            assert_yields(max..=max, [max]);
        })+};
    }
    in_each_pool(|| {
        check!(
            u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize
        );
        assert_yields(i8::MIN..=i8::MAX, i8::MIN..=i8::MAX);
        assert_yields('\u{D700}'..='\u{E100}', '\u{D700}'..='\u{E100}');
        assert_yields('\u{D7FF}'..'\u{E000}', ['\u{D7FF}']);
        assert_yields(
            (0..usize::MAX).into_par_iter().rev().take(2),
            [usize::MAX - 1, usize::MAX - 2],
        );
        assert_yields(
            (0..usize::MAX).into_par_iter().step_by(usize::MAX - 1),
            [0, usize::MAX - 1],
        );

        let mut exhausted = 3..=3;
        exhausted.next();
        assert_yields(exhausted, []);
    });
}

#[test]
fn chunks_and_windows_are_those_of_std() {
    in_each_pool(|| {
        for (len, size) in [
            (0, 3),
            (2, 3),
            (3, 3),
            (500, 1),
            (500, 7),
            (500, usize::MAX),
        ] {
            let mut ours: Vec<usize> = (0..len).collect();
            let mut twin = ours.clone();
            assert_yields(ours.par_chunks(size), twin.chunks(size));
            assert_yields(ours.par_chunks_exact(size), twin.chunks_exact(size));
            assert_yields(ours.par_windows(size), twin.windows(size));
            assert_yields(ours.par_chunks_mut(size).rev(), twin.chunks_mut(size).rev());
            assert_yields(ours.par_chunks_exact_mut(size), twin.chunks_exact_mut(size));
            assert_yields(ours.par_chunks_mut(size).chain(None), twin.chunks_mut(size));

            let rest = twin.chunks_exact(size).remainder();
            assert_eq!(ours.par_chunks_exact(size).remainder(), rest);
            assert_eq!(ours.par_chunks_exact_mut(size).into_remainder(), rest);
            let mut chunks = ours.par_chunks_exact_mut(size);
            assert_eq!(chunks.take_remainder(), rest);
            assert!(chunks.remainder().is_empty());
        }
    });
}

#[test]
fn sizes_of_zero_and_unequal_lengths_panic() {
    let misuses: [fn(&mut [u8]); 7] = [
        |slice| _ = slice.par_chunks(0),
        |slice| _ = slice.par_chunks_exact(0),
        |slice| _ = slice.par_chunks_mut(0),
        |slice| _ = slice.par_chunks_exact_mut(0),
        |slice| _ = slice.par_windows(0),
        |slice| _ = slice.par_iter().step_by(0),
        |slice| _ = slice.par_iter().zip_eq(0..3),
    ];
    for misuse in misuses {
        assert!(catch_unwind(|| misuse(&mut [1, 2])).is_err());
    }
    assert_yields([1, 2].into_par_iter().zip_eq(0..2), [(1, 0), (2, 1)]);
}

#[test]
fn collections_keep_their_own_order() {
    macro_rules! check {
        ($($collection:expr),+) => {$({
            let collection = $collection;
            assert_yields(collection.par_iter(), collection.iter());
            assert_yields(collection.clone(), collection);
        })+};
    }
    macro_rules! check_mut {
        ($($collection:expr),+) => {$({
            let mut collection = $collection;
            let mut twin = collection.clone();
            assert_yields(collection.par_iter_mut(), twin.iter_mut());
            check!(collection);
        })+};
    }
    in_each_pool(|| {
        let pairs = || (0..300).map(|key| (key, key * 2));
        let mut wrapped: VecDeque<_> = (0..300).collect();
        wrapped.rotate_left(100);
        assert!(!wrapped.as_slices().1.is_empty());
        check_mut!(
            wrapped,
            vec![1, 2],
            [1, 2, 3],
            Box::<[u8]>::from([1, 2]),
            Some(1),
            Ok::<u8, ()>(1)
        );
        check_mut!(
            HashMap::<_, _>::from_iter(pairs()),
            BTreeMap::from_iter(pairs()),
            LinkedList::from_iter(0..9)
        );
        check!(
            HashSet::<_>::from_iter(0..300),
            BTreeSet::from_iter(0..300),
            BinaryHeap::from_iter(0..9)
        );
    });
}

#[test]
fn tuples_zip_their_parts() {
    in_each_pool(|| {
        assert_yields((0..2,), [(0,), (1,)]);
        assert_yields(
            (0..9, vec!['a', 'b'], &[true; 5]),
            [(0, 'a', &true), (1, 'b', &true)],
        );
        let mut columns = (vec![1; 100], vec![2; 100]);
        columns.par_iter_mut().for_each(|(a, b)| *a += *b);
        assert_yields(columns.par_iter(), [(&3, &2); 100]);
    });
}

#[test]
fn a_bridge_yields_each_item_once_and_stops_at_the_first_none() {
    in_each_pool(|| {
        let (sender, receiver) = mpsc::channel();
        (0..1000).for_each(|n| sender.send(n).unwrap());
        drop(sender);
        let bridge = receiver.into_iter().par_bridge();
        let mut all: Vec<i32> = (-50..0).into_par_iter().chain(bridge).collect();
        all.sort_unstable();
        assert_eq!(all, Vec::from_iter(-50..1000));

        let mut calls = 0;
        let resuming = std::iter::from_fn(|| {
            calls += 1;
            (calls != 100).then_some(())
        });
        assert_eq!(resuming.par_bridge().count(), 99);
    });
}

#[test]
fn an_endless_bridge_stops_at_a_find_or_a_panic() {
    in_each_pool(|| {
        let endless = || (0_usize..).par_bridge();
        assert_eq!(
            endless().filter(|n| *n == 500).find_first(|_| true),
            Some(500)
        );
        assert_eq!(
            failure(|| endless().for_each(|n| if n == 500 {
                fail(1)
            })),
            1
        );
        let broken = (0..).inspect(|n| {
            if *n == 500 {
                fail(2)
            }
        });
        assert_eq!(failure(|| broken.par_bridge().count()), 2);
    });
}

/// Notes the ranges that it is asked for.
struct Recording<'a>(&'a Mutex<Vec<Range<usize>>>);

impl ParallelSource for Recording<'_> {
    type Item = usize;

    fn len(&self) -> usize {
        1000
    }

    fn items(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        self.0.lock().unwrap().push(range.clone());
        range
    }
}

#[test]
fn a_custom_source_is_asked_for_no_index_twice() {
    in_each_pool(|| {
        let ranges = Mutex::new(Vec::new());
        let source = || from_source(Recording(&ranges));
        let assert_disjoint = || {
            let mut asked: Vec<usize> = ranges.lock().unwrap().drain(..).flatten().collect();
            asked.sort_unstable();
            assert!(
                asked.is_sorted_by(|a, b| a < b) && asked.last().is_some_and(|last| *last < 1000)
            );
        };
        assert_yields(
            source().skip(3).step_by(2).rev(),
            (3..1000).step_by(2).rev(),
        );
        assert_disjoint();
        assert_eq!(
            source()
                .chain(0..10)
                .fold(|| 0, |count, _| count + 1)
                .sum::<u32>(),
            1010
        );
        assert_disjoint();
        let nested = (0..1)
            .into_par_iter()
            .flat_map(|_| source().filter(|n| n % 2 == 1));
        assert_eq!(nested.max(), Some(999));
        assert_disjoint();
    });
}

/// Gives `error` more items than it is asked for, and another length each time.
struct Lying<'a> {
    error: isize,
    len: Mutex<usize>,
    census: &'a Census,
    made: &'a Mutex<usize>,
}

impl<'a> ParallelSource for Lying<'a> {
    type Item = Counted<'a>;

    fn len(&self) -> usize {
        let mut len = self.len.lock().unwrap();
        *len += 100;
        *len
    }

    fn items(&self, range: Range<usize>) -> impl Iterator<Item = Counted<'a>> {
        (0..range.len().saturating_add_signed(self.error)).map(|_| {
            let mut made = self.made.lock().unwrap();
            *made += 1;
            self.census.item(*made - 1)
        })
    }
}

#[test]
fn a_lying_source_leaves_no_gap_in_a_vector_and_loses_no_item() {
    in_each_pool(|| {
        for error in [-1, 1] {
            let (census, made) = (&Census::new(1000), &Mutex::new(0));
            let source = from_source(Lying {
                error,
                len: Mutex::new(200),
                census,
                made,
            });
            let mut target = Vec::new();
            let outcome = catch_unwind(AssertUnwindSafe(|| target.par_extend(source)));
            let expected = if error < 0 { (true, 0) } else { (false, 300) };
            assert_eq!((outcome.is_err(), target.len()), expected);
            drop(target);
            let (drops, made) = (census.drops(), *made.lock().unwrap());
            assert_eq!(drops, [vec![1; made], vec![0; 1000 - made]].concat());
        }
    });
}

/// Has one item, which its `try_fold` passes on several times if it can copy the accumulator.
#[derive(Clone)]
struct Stuttering(Option<u64>);

/// Safe code can do this too: by cloning an array in Rust 1.89, or with a crate that casts between equal types.
fn copy_if_usize<T>(value: &T) -> Option<T> {
    // SAFETY: no other type has that name, and a `usize` is `Copy`.
    (std::any::type_name::<T>() == "usize").then(|| unsafe { std::ptr::read(value) })
}

impl Iterator for Stuttering {
    type Item = u64;

    fn next(&mut self) -> Option<u64> {
        self.0.take()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.iter().size_hint()
    }

    /// Stable Rust allows this, since it leaves out the bound that is unstable.
    fn try_fold<B, F: FnMut(B, u64) -> R, R>(&mut self, start: B, mut step: F) -> R {
        let item = self.0.take().unwrap();
        for copy in (0..1000).filter_map(|_| copy_if_usize(&start)) {
            step(copy, item);
        }
        step(start, item)
    }
}

impl ParallelSource for Stuttering {
    type Item = u64;

    fn len(&self) -> usize {
        1
    }

    fn items(&self, _: Range<usize>) -> impl Iterator<Item = u64> {
        self.clone()
    }
}

#[test]
fn an_iterator_with_its_own_try_fold_cannot_overrun_a_vector() {
    let source = || from_source(Stuttering(Some(7)));
    assert_eq!(source().collect::<Vec<_>>(), [7]);
    assert_eq!(source().filter(|_| true).collect::<Vec<_>>(), [7]);
}

#[test]
fn slices_of_as_many_items_as_a_usize_counts_do_not_overflow() {
    in_each_pool(|| {
        let (mut units, max) = ([(); usize::MAX], usize::MAX);
        let half = max / 2 + 1;
        assert_yields(units.par_chunks(half).map(<[()]>::len), [half, half - 1]);
        assert_yields(units.par_windows(max - 1).map(<[()]>::len), [max - 1; 2]);
        assert_yields(
            units.par_chunks_mut(half).rev().map(|chunk| chunk.len()),
            [half - 1, half],
        );
        assert_yields(
            units
                .par_iter_mut()
                .enumerate()
                .skip(max - 1)
                .map(|(index, _)| index),
            [max - 1],
        );
        let doubled = || units.par_iter().chain(&units);
        assert_eq!(doubled().position_first(|()| true), Some(0));
        assert!(catch_unwind(|| doubled().skip(1)).is_err());
    });
}
