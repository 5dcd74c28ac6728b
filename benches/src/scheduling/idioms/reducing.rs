//! Idioms that end in one value.

use std::collections::HashMap;

use crate::scheduling::work::mix;

fn bins() -> Vec<u32> {
    vec![0; 1 << 16]
}

fn count_in<H: AsMut<[u32]>>(mut bins: H, number: &u32) -> H {
    let slice = bins.as_mut();
    slice[*number as usize % slice.len()] += 1;
    bins
}

fn add_bins<H: AsMut<[u32]>>(mut left: H, mut right: H) -> H {
    (left.as_mut().iter_mut().zip(right.as_mut())).for_each(|(left, right)| *left += *right);
    left
}

type Counts = HashMap<u32, u32>;

fn count_key(mut counts: Counts, number: &u32) -> Counts {
    *counts.entry(number % 2000).or_default() += 1;
    counts
}

fn add_counts(mut left: Counts, right: Counts) -> Counts {
    right
        .into_iter()
        .for_each(|(key, count)| *left.entry(key).or_default() += count);
    left
}

fn concatenate(mut left: Vec<u32>, right: Vec<u32>) -> Vec<u32> {
    left.extend(right);
    left
}

fn bounds(a: (f32, f32), b: (f32, f32)) -> (f32, f32) {
    (a.0.min(b.0), a.1.max(b.1))
}

fn skewed(outer: &u32, numbers: &[u32]) -> std::ops::Range<u32> {
    0..if *outer == numbers[7] { 20_000 } else { 10 }
}

#[rustfmt::skip]
idioms! {
    "dot", "a dot product", 200_000, 20,
    |data| data.floats.par_iter().zip(&data.floats).map(|(a, b)| f64::from(a * b)).sum::<f64>(),
    serial: data.floats.iter().zip(&data.floats).map(|(a, b)| f64::from(a * b)).sum::<f64>();

    "count", "`filter` and `count`", 200_000, 40,
    |data| data.numbers.par_iter().filter(|n| *n % 3 == 0).count(),
    serial: data.numbers.iter().filter(|n| *n % 3 == 0).count(),
    orx: data.numbers.par().num_threads(thread_count()).filter(|n| *n % 3 == 0).count();

    "nearest", "`min_by_key`", 200_000, 20,
    |data| data.numbers.par_iter().copied().min_by_key(|n| n.abs_diff(1 << 29)),
    serial: data.numbers.iter().copied().min_by_key(|n| n.abs_diff(1 << 29)),
    orx: data.numbers.par().num_threads(thread_count()).copied().min_by_key(|n| n.abs_diff(1 << 29));

    "bounds", "`reduce` to the bounds of 10,000 points", 10_000, 100,
    |data| data.floats.par_iter().map(|x| (*x, *x)).reduce(|| (f32::MAX, f32::MIN), bounds),
    serial: data.floats.iter().map(|x| (*x, *x)).fold((f32::MAX, f32::MIN), bounds);

    "try-reduce", "`try_fold` and `try_reduce`", 200_000, 20,
    |data| data.numbers.par_iter().try_fold(|| 0_u64, |sum, n| sum.checked_add(u64::from(*n))).try_reduce(|| 0, u64::checked_add),
    serial: data.numbers.iter().try_fold(0_u64, |sum, n| sum.checked_add(u64::from(*n)));

    "histogram", "`fold` and `reduce` with a histogram of 65,536 bins", 200_000, 6,
    |data| data.numbers.par_iter().fold(bins, count_in).reduce(bins, add_bins),
    serial: data.numbers.iter().fold(bins(), count_in),
    orx: data.numbers.par().num_threads(thread_count()).fold(bins, |bins, n| _ = count_in(bins, n)).into_iter().reduce(add_bins).unwrap_or_else(bins);

    "array", "the same with an array of 256", 20_000, 6,
    |data| data.numbers.par_iter().fold(|| [0; 256], count_in).reduce(|| [0; 256], add_bins),
    serial: { let mut bins = [0; 256]; data.numbers.iter().fold(&mut bins, count_in); bins };

    "word-count", "the same with a `HashMap`", 200_000, 2,
    |data| data.numbers.par_iter().fold(Counts::new, count_key).reduce(Counts::new, add_counts),
    serial: data.numbers.iter().fold(Counts::new(), count_key);

    "merge-maps", "`map` of chunks to a `HashMap` each, and `reduce`", 100_000, 2,
    |data| data.numbers.par_chunks(200).map(|chunk| chunk.iter().fold(Counts::new(), count_key)).reduce(Counts::new, add_counts),
    serial: data.numbers.iter().fold(Counts::new(), count_key);

    "concatenate", "`map` to vectors, and `reduce` by `extend`", 20_000, 6,
    |data| data.numbers.par_iter().map(|n| vec![*n; 4]).reduce(Vec::new, concatenate),
    serial: data.numbers.iter().map(|n| vec![*n; 4]).fold(Vec::new(), concatenate);

    "options", "`flatten` over `Option`s, then `sum`", 200_000, 10,
    |data| data.numbers.par_iter().map(|n| n.checked_sub(1 << 28)).flatten().map(u64::from).sum::<u64>(),
    serial: data.numbers.iter().filter_map(|n| n.checked_sub(1 << 28)).map(u64::from).sum::<u64>(),
    orx: data.numbers.par().num_threads(thread_count()).filter_map(|n| n.checked_sub(1 << 28)).map(u64::from).sum::<u64>();

    "skewed", "`flat_map` where one inner iterator holds the work", 40, 4,
    |data| data.numbers.par_iter().flat_map(|n| skewed(n, &data.numbers)).map(|n| u64::from(mix(n, 50))).sum::<u64>(),
    serial: data.numbers.iter().flat_map(|n| skewed(n, &data.numbers)).map(|n| u64::from(mix(n, 50))).sum::<u64>(),
    orx: data.numbers.par().num_threads(thread_count()).flat_map(|n| skewed(n, &data.numbers)).map(|n| u64::from(mix(n, 50))).sum::<u64>();

    "row-sums", "a `sum` of 250 floats inside an outer loop", 200_000, 20,
    |data| data.floats.par_chunks(250).map(|row| row.par_iter().sum::<f32>()).collect::<Vec<_>>(),
    serial: data.floats.chunks(250).map(|row| row.iter().sum::<f32>()).collect::<Vec<_>>();

    "row-totals", "the same with integers", 200_000, 20,
    |data| data.numbers.par_chunks(250).map(|row| row.par_iter().map(|n| n >> 8).sum::<u32>()).collect::<Vec<_>>(),
    serial: data.numbers.chunks(250).map(|row| row.iter().map(|n| n >> 8).sum::<u32>()).collect::<Vec<_>>();

    "row-maxima", "a `max` of 16 inside an outer loop", 100_000, 10,
    |data| data.numbers.par_chunks(16).map(|row| row.par_iter().copied().max()).collect::<Vec<_>>(),
    serial: data.numbers.chunks(16).map(|row| row.iter().copied().max()).collect::<Vec<_>>();

    "words", "`par_split_whitespace`, parsed and added", 50_000, 6,
    |data| data.text.par_split_whitespace().filter_map(|word| word.parse::<u64>().ok()).sum::<u64>(),
    serial: data.text.split_whitespace().filter_map(|word| word.parse::<u64>().ok()).sum::<u64>();

    "fields", "`par_split` of a string, and `count`", 50_000, 6,
    |data| data.text.par_split(' ').count(),
    serial: data.text.split(' ').count();

    "split", "`par_split` of bytes into lines", 100_000, 10,
    |data| data.text.as_bytes().par_split(|byte| *byte == b'\n').map(<[u8]>::len).max(),
    serial: data.text.as_bytes().split(|byte| *byte == b'\n').map(<[u8]>::len).max();
}
