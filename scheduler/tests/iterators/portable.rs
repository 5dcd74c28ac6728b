//! No order depends on the size of a type, which differs between machines.

use std::iter::Sum;

use scheduler::parallel_scan;
use scheduler::prelude::*;

use crate::items::{in_each_pool, in_pool};
use crate::support::Random;

fn values(len: usize) -> Vec<f32> {
    let mut random = Random(7);
    (0..len)
        .map(|_| random.below(1 << 20) as f32 * 0.37 - 1e5)
        .collect()
}

#[derive(Clone, Copy)]
struct Padded<const N: usize>(f32, [u8; N]);

impl<const N: usize> Sum for Padded<N> {
    fn sum<I: Iterator<Item = Self>>(items: I) -> Self {
        Self(items.map(|it| it.0).sum(), [0; N])
    }
}

fn totals<const N: usize>(values: &[f32]) -> [u32; 3] {
    let padded = || values.par_iter().map(|it| Padded(*it, [0; N]));
    let add = |a: Padded<N>, b: Padded<N>| Padded(a.0 + b.0, a.1);
    let zero = || Padded(0.0, [0; N]);
    [
        padded().sum(),
        padded().reduce(zero, add),
        padded().fold(zero, add).sum(),
    ]
    .map(|it| it.0.to_bits())
}

#[test]
fn sums_round_alike_for_types_of_any_size() {
    in_each_pool(|| {
        for values in [100, 3000, 20_000].map(values) {
            assert_eq!(
                [
                    totals::<12>(&values),
                    totals::<28>(&values),
                    totals::<300>(&values)
                ],
                [totals::<0>(&values); 3]
            );
        }
    });
}

fn ties<const N: usize>(len: usize) -> Vec<u16> {
    let mut random = Random(3);
    let mut items: Vec<_> = (0..len)
        .map(|index| (random.below(200) as u8, index as u16, [0_u8; N]))
        .collect();
    items.par_sort_unstable_by_key(|it| it.0);
    items.into_iter().map(|it| it.1).collect()
}

#[test]
fn an_unstable_sort_leaves_ties_alike_for_elements_of_any_size() {
    in_pool(2, || {
        for len in [30, 500, 9000] {
            for other in [ties::<12>(len), ties::<70>(len), ties::<200>(len)] {
                assert_eq!(other, ties::<0>(len));
            }
        }
    });
}

/// A change of these figures changes users' results, and needs a line in the changelog.
#[test]
fn the_orders_are_the_same_on_every_machine() {
    let digest = |ties: Vec<u16>| {
        ties.iter()
            .fold(0_u32, |sum, it| sum.wrapping_mul(31) ^ u32::from(*it))
    };
    let mut running = values(20_000);
    in_pool(2, || {
        assert_eq!(
            [1000, 3000, 20_000].map(|len| totals::<0>(&values(len))),
            [
                [1287507455, 1287507455, 1287507456],
                [1300656759; 3],
                [1323256154, 1323256154, 1323256153]
            ]
        );
        parallel_scan(&mut running, |a, b| a + b);
        assert_eq!(
            (running[19_999].to_bits(), digest(ties::<0>(9000))),
            (1323256158, 2363593032)
        );
    });
}

#[test]
fn a_scan_is_the_serial_one_and_has_the_same_bits_on_any_number_of_threads() {
    let scanned = |threads| {
        let mut running = values(30_000);
        in_pool(threads, || parallel_scan(&mut running, |a, b| a + b));
        running
    };
    assert!([2, 3, 8].map(scanned).iter().all(|it| *it == scanned(1)));
    in_each_pool(|| {
        for len in [0, 1, 2, 3, 17, 300] {
            let mut texts: Vec<String> = (0..len).map(|n| n.to_string()).collect();
            let expected: Vec<String> = (1..=len).map(|end| texts[..end].concat()).collect();
            parallel_scan(&mut texts, |a, b| format!("{a}{b}"));
            assert_eq!(texts, expected);
        }
    });
}
