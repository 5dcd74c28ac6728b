//! A test for each difference from rayon that `docs/migrating.md` lists.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::{Arc, Barrier, Mutex};
use std::thread;

use scheduler::prelude::*;
use scheduler::{Pool, join, parallel_for_mut};

use crate::items::{in_each_pool, in_pool};
use crate::support::{Counter, Event, Random, fail, failure, watchdog};

#[test]
fn a_comparator_that_is_no_total_order_may_panic() {
    let lenient = |a: &f32, b: &f32| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal);
    let sorted_bits = |mut values: Vec<f32>| {
        values.par_sort_by(f32::total_cmp);
        Vec::from_iter(values.into_iter().map(f32::to_bits))
    };
    let panics = |seed| {
        let mut random = Random(seed);
        let value = |_| match random.below(5) {
            0 => f32::NAN,
            _ => random.below(1000) as f32,
        };
        let input: Vec<f32> = (0..21 + seed).map(value).collect();
        let mut values = input.clone();
        let outcome = catch_unwind(AssertUnwindSafe(|| values.par_sort_by(lenient)));
        assert_eq!(sorted_bits(values), sorted_bits(input));
        outcome.is_err()
    };
    in_each_pool(|| assert!((0..50).any(panics)));
}

#[test]
fn join_may_skip_its_second_side_after_a_panic() {
    let ran = Event::default();
    assert_eq!(in_pool(1, || failure(|| join(|| fail(1), || ran.set()))), 1);
    assert!(!ran.is_set());
}

#[test]
fn the_caller_runs_tasks_on_its_own_thread_without_the_start_hook() {
    let hooked = Arc::new(Mutex::new(HashSet::new()));
    let list = Arc::clone(&hooked);
    let hook = move |_| _ = list.lock().unwrap().insert(thread::current().id());
    let pool = Pool::builder()
        .threads(2)
        .on_thread_start(hook)
        .build()
        .unwrap();
    let (both, unsendable) = (Barrier::new(2), Rc::new(2));
    let meet = |_| (both.wait(), thread::current().id()).1;
    let ran: HashSet<_> =
        watchdog(|| pool.install(|| (0..*unsendable).into_par_iter().map(meet).collect()));
    let hooked = hooked.lock().unwrap();
    assert_eq!(
        Vec::from_iter(ran.difference(&hooked)),
        [&thread::current().id()]
    );
}

#[test]
fn a_pool_does_not_cap_how_many_callers_run_at_once() {
    let (pool, all, met) = (Pool::new(1).unwrap(), Barrier::new(4), Counter::default());
    let call = || {
        pool.install(|| {
            (0..1)
                .into_par_iter()
                .for_each(|_| _ = (all.wait(), met.add(1)))
        })
    };
    watchdog(|| thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(call))));
    assert_eq!(met.get(), 4);
}

#[test]
fn a_search_for_any_item_goes_front_to_back() {
    let found = in_pool(4, || {
        (0..u64::MAX).into_par_iter().find_any(|n| *n >= 60_000)
    });
    assert!(found.is_some_and(|n| n < 1 << 16));
}

#[test]
fn floats_round_as_in_no_serial_sum() {
    // Serially, each 1 is lost against the first term.
    let terms = || [1e8_f32].into_iter().chain([1.0; 1023]).collect::<Vec<_>>();
    assert_eq!(terms().into_iter().sum::<f32>(), 1e8);
    in_each_pool(|| assert_eq!(terms().into_par_iter().sum::<f32>(), 1e8 + 992.0));
}

#[test]
fn the_zip_recipes_allow_a_shorter_second_slice() {
    in_each_pool(|| {
        let (speeds, mut distances) = ([1; 10], [0; 1000]);
        distances
            .par_iter_mut()
            .zip(&speeds)
            .for_each(|(d, s)| *d += s);
        let len = distances.len().min(speeds.len());
        parallel_for_mut(
            |first, chunk| {
                chunk
                    .iter_mut()
                    .zip(&speeds[first..])
                    .for_each(|(d, s)| *d += s)
            },
            &mut distances[..len],
            0,
        );
        assert_eq!(distances[..], [vec![2; 10], vec![0; 990]].concat());
    });
}
