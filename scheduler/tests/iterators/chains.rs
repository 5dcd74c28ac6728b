//! Random chains, each run beside its serial twin.
//!
//! A chain's type is fixed when it is compiled. So a few long chains have every adapter, in
//! different orders, and the seed sets each adapter's argument: often to one that does nothing.

use scheduler::prelude::*;

use crate::items::{Census, Counted, Unit, in_each_pool};
use crate::support::Random;

const ROUNDS: u64 = 120;

trait Item: Send {
    fn key(&self) -> usize;
}

impl Item for usize {
    fn key(&self) -> usize {
        *self
    }
}

impl Item for Counted<'_> {
    fn key(&self) -> usize {
        self.id()
    }
}

impl Item for Unit {
    fn key(&self) -> usize {
        7
    }
}

impl<A: Item, B: Item> Item for (A, B) {
    fn key(&self) -> usize {
        (self.0.key() * 31 + self.1.key()) % 1_000_003
    }
}

/// The arguments of one chain.
#[derive(Clone, Copy, Debug)]
struct Plan {
    lens: [usize; 3],
    skip: usize,
    take: usize,
    step: usize,
    min_len: usize,
    max_len: usize,
    modulus: usize,
    chain: usize,
    consumer: usize,
}

impl Plan {
    fn new(seed: u64) -> Self {
        let random = &mut Random(seed.wrapping_mul(0x9E37_79B9_7F4A_7C15));
        let scale = [3, 70, 300, 1500][random.below(4)];
        let mut sometimes = |bound: usize, otherwise: usize| match random.below(2) {
            0 => random.below(bound),
            _ => otherwise,
        };
        Self {
            lens: [(); 3].map(|()| sometimes(scale, scale)),
            skip: sometimes(scale, 0),
            take: sometimes(2 * scale, usize::MAX),
            step: sometimes(5, 0) + 1,
            min_len: sometimes(40, 0),
            max_len: sometimes(40, usize::MAX),
            modulus: sometimes(50, 2) + 1,
            chain: random.below(4),
            consumer: random.below(7),
        }
    }
}

/// Lets the serial twin be written with the same words.
trait SerialTwin: Iterator + Sized {
    fn with_min_len(self, _: usize) -> Self {
        self
    }

    fn with_max_len(self, _: usize) -> Self {
        self
    }
}

impl<I: Iterator> SerialTwin for I {}

/// Builds the plan's chain on three vectors, and consumes it.
macro_rules! run_chain {
    ($plan:ident, $vectors:expr, $into_iter:ident, $consume:ident) => {{
        let [a, b, c] = $vectors.map(|vector| vector.$into_iter());
        let Plan {
            skip,
            take,
            step,
            min_len,
            max_len,
            modulus,
            ..
        } = $plan;
        match $plan.chain {
            0 => $consume(
                $plan,
                a.chain(b)
                    .skip(skip)
                    .zip(c.rev())
                    .step_by(step)
                    .take(take)
                    .with_min_len(min_len),
            ),
            1 => $consume(
                $plan,
                a.step_by(step)
                    .with_max_len(max_len)
                    .enumerate()
                    .rev()
                    .zip(b.skip(skip).chain(c.take(take))),
            ),
            2 => $consume(
                $plan,
                a.take(take)
                    .rev()
                    .with_min_len(min_len)
                    .filter(|item| item.key() % modulus != 0)
                    .chain(b.chain(c).with_max_len(max_len).skip(skip)),
            ),
            _ => $consume(
                $plan,
                (a.zip(b).with_max_len(max_len).flat_map(|(a, b)| [a, b])).chain(
                    c.rev()
                        .enumerate()
                        .filter_map(|(index, item)| (index % step == 0).then_some(item)),
                ),
            ),
        }
    }};
}

fn keys<T: Item>(items: impl IntoIterator<Item = T>) -> Vec<usize> {
    items.into_iter().map(|item| item.key()).collect()
}

/// Defines a function that runs the plan's consumer, and describes the result by numbers.
macro_rules! consumer {
    ($name:ident, $Iterator:ident, $find:ident, $reduce:ident) => {
        fn $name<T: Item>(plan: Plan, iter: impl $Iterator<Item = T>) -> Vec<usize> {
            let class = |item: &T| item.key() % plan.modulus;
            match plan.consumer {
                0 => keys(iter.collect::<Vec<T>>()),
                1 => vec![iter.map(|item| item.key()).sum()],
                2 => keys({ iter }.$find(|item| class(item) == 2)),
                3 => keys(iter.max_by_key(class)),
                4 => {
                    let (even, odd): (Vec<T>, Vec<T>) = iter.partition(|item| class(item) % 2 == 0);
                    [vec![even.len()], keys(even), keys(odd)].concat()
                }
                5 => {
                    let checked = iter.map(|item| {
                        if class(&item) == 30 {
                            Err(item)
                        } else {
                            Ok(item)
                        }
                    });
                    checked
                        .collect::<Result<Vec<T>, T>>()
                        .map_or_else(|error| vec![0, error.key()], keys)
                }
                _ => (iter
                    .map(|item| vec![item.key()])
                    .$reduce(|a, b| [a, b].concat()))
                .unwrap_or_default(),
            }
        }
    };
}

consumer!(in_parallel, ParallelIterator, find_first, reduce_with);
consumer!(serially, Iterator, find, reduce);

/// Three vectors of the plan's lengths, with ids that count up through them all.
fn vectors<T>(plan: Plan, make: impl Fn(usize) -> T) -> [Vec<T>; 3] {
    let mut ids = 0..;
    plan.lens
        .map(|len| ids.by_ref().take(len).map(&make).collect())
}

#[test]
fn counted_items_give_the_serial_result_and_are_dropped_once() {
    in_each_pool(|| {
        for plan in (0..ROUNDS).map(Plan::new) {
            let census = Census::new(plan.lens.iter().sum());
            let ours = run_chain!(
                plan,
                vectors(plan, |id| census.item(id)),
                into_par_iter,
                in_parallel
            );
            let expected = run_chain!(plan, vectors(plan, |id| id), into_iter, serially);
            assert_eq!(ours, expected, "{plan:?}");
            census.assert_each_dropped_once();
        }
    });
}

#[test]
fn plain_items_give_the_serial_result() {
    in_each_pool(|| {
        for plan in (ROUNDS..2 * ROUNDS).map(Plan::new) {
            let ours = run_chain!(plan, vectors(plan, |id| id), into_par_iter, in_parallel);
            let expected = run_chain!(plan, vectors(plan, |id| id), into_iter, serially);
            assert_eq!(ours, expected, "{plan:?}");
        }
    });
}

#[test]
fn zero_sized_items_give_the_serial_result_and_are_all_dropped() {
    in_each_pool(|| {
        for plan in (2 * ROUNDS..3 * ROUNDS).map(Plan::new) {
            let ours = run_chain!(
                plan,
                vectors(plan, |_| Unit::new()),
                into_par_iter,
                in_parallel
            );
            let expected = run_chain!(plan, vectors(plan, |_| 7_usize), into_iter, serially);
            assert_eq!((ours, Unit::live()), (expected, 0), "{plan:?}");
        }
    });
}

#[test]
fn nested_iterators_give_the_serial_result_for_few_outer_items_and_for_many() {
    macro_rules! nested {
        ($rows:expr, $plan:ident, $into_iter:ident) => {
            ($rows.$into_iter().filter(|row| row.len() != 2).flatten())
                .flat_map(|item| vec![item].$into_iter().filter(|item| item.key() % 7 != 0))
                .inspect(|_| {})
                .filter_map(|item| (item.key() % 11 != $plan.step).then_some(item))
        };
    }
    fn rows<T>(count: usize, len: usize, make: impl Fn(usize) -> T) -> Vec<Vec<T>> {
        let row = |row| (row * len..(row + 1) * len).map(&make).collect();
        (0..count).map(row).collect()
    }
    in_each_pool(|| {
        for plan in (0..ROUNDS / 2).map(Plan::new) {
            let (count, len) = (plan.lens[0] % 40, plan.lens[1] % 50);
            let census = Census::new(count * len);
            let ours = nested!(rows(count, len, |id| census.item(id)), plan, into_par_iter);
            let expected = serially(plan, nested!(rows(count, len, |id| id), plan, into_iter));
            assert_eq!(in_parallel(plan, ours), expected, "{plan:?}");
            census.assert_each_dropped_once();
        }
    });
}
