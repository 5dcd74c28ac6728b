//! Results that show the order of the work: the bits of float sums, and where sorts leave equal keys.

use scheduler::prelude::*;
use scheduler::{parallel_reduce, parallel_scan, parallel_sort_by};

/// Of both signs and many sizes, so that another order of additions rounds differently.
fn values(len: u32) -> Vec<f32> {
    let value = |index: u32| {
        let bits = index.wrapping_mul(0x9E37_79B9);
        (bits.cast_signed() >> (bits % 19)) as f32 / 977.0
    };
    (0..len).map(value).collect()
}

/// A hash that depends on the order.
fn digest(items: impl IntoIterator<Item = u32>) -> u64 {
    let mix = |hash: u64, item| (hash.rotate_left(5) ^ u64::from(item)).wrapping_mul(0x1_0000_01B3);
    items.into_iter().fold(1, mix)
}

fn sums(values: &[f32]) -> [u64; 6] {
    let add = |a: f32, b: f32| a + b;
    let roots = values.par_iter().map(|it| f64::from(*it).abs().sqrt());
    // Neither an item nor a total of this has the same size on 32 and 64 bits.
    let counted = (values.par_iter().map(|it| (*it, 1_usize)))
        .filter(|it| it.0 < 1000.0)
        .reduce(|| (0.0, 0), |a, b| (a.0 + b.0, a.1 + b.1));
    let chunks = parallel_reduce(|chunk| values[chunk].iter().sum(), add, 0..values.len());
    let folded = values.par_iter().copied().fold(|| 0.0, add);
    let mut running = values.to_vec();
    parallel_scan(&mut running, |a, b| a + b);
    [
        values.par_iter().sum::<f32>().to_bits().into(),
        roots.sum::<f64>().to_bits(),
        counted.0.to_bits().into(),
        chunks.unwrap().to_bits().into(),
        folded.sum::<f32>().to_bits().into(),
        digest(running.into_iter().map(f32::to_bits)),
    ]
}

fn sorts(values: &[f32]) -> [u64; 4] {
    type Item = (f32, usize);
    let by_key = |a: &Item, b: &Item| a.0.total_cmp(&b.0);
    let sorted = |sort: &dyn Fn(&mut [Item])| {
        // Few keys, and so many ties.
        let mut items: Vec<Item> = values.iter().map(|it| it.trunc() % 50.0).zip(0..).collect();
        sort(&mut items);
        assert!(items.is_sorted_by_key(|it| it.0));
        digest(items.iter().map(|it| it.1 as u32))
    };
    [
        sorted(&|items| items.par_sort_by(by_key)),
        sorted(&|items| items.par_sort_unstable_by(by_key)),
        sorted(&|items| items.par_sort_by_cached_key(|it| it.0 as i32)),
        sorted(&|items| parallel_sort_by(items, by_key)),
    ]
}

pub(crate) fn report() -> String {
    let lines = |len| {
        let values = values(len);
        let (sums, sorts) = (sums(&values), sorts(&values));
        format!("sums of {len}: {sums:x?}\nsorts of {len}: {sorts:x?}\n")
    };
    [25, 1000, 30_000, 200_000].map(lines).concat()
}
