//! Idioms that change data in place, or search it.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::scheduling::work::mix;

const WIDTH: usize = 512;

/// One row of a blur of three pixels.
fn blur(image: &[u32]) -> impl Fn((usize, &mut [u32])) + Sync {
    |(y, row)| {
        let source = image[y * WIDTH..].windows(3);
        (row.iter_mut().zip(source))
            .for_each(|(pixel, near)| *pixel = (near[0] + near[1] + near[2]) / 3);
    }
}

/// Sorts a copy of `row` in `scratch`, and leaves the median in front.
fn median(scratch: &mut Vec<u32>, (row, source): (&mut [u32], &[u32])) {
    scratch.clear();
    scratch.extend(source);
    scratch.sort_unstable();
    row[0] = scratch[scratch.len() / 2];
}

fn bins() -> Vec<AtomicU32> {
    (0..4096).map(|_| AtomicU32::new(0)).collect()
}

fn records(numbers: &[u32]) -> Vec<[u32; 24]> {
    numbers.iter().map(|number| [*number; 24]).collect()
}

fn check(number: &u32) -> Result<(), u32> {
    if *number < 1 << 30 {
        Ok(())
    } else {
        Err(*number)
    }
}

#[rustfmt::skip]
idioms! {
    "rows", "`par_chunks_mut` and `enumerate`, over the rows of an image", 131_072, 40,
    |data| data.output.par_chunks_mut(WIDTH).enumerate().for_each(blur(&data.numbers)),
    serial: data.output.chunks_mut(WIDTH).enumerate().for_each(blur(&data.numbers));

    "pixels", "`par_chunks_exact_mut` of 4, over pixels", 200_000, 40,
    |data| data.output.par_chunks_exact_mut(4).for_each(|pixel| pixel[3] = (pixel[0] + pixel[1] + pixel[2]) / 3),
    serial: data.output.chunks_exact_mut(4).for_each(|pixel| pixel[3] = (pixel[0] + pixel[1] + pixel[2]) / 3);

    "particles", "`zip` of three, over 5000 particles", 5000, 400,
    |data| data.output.par_iter_mut().zip(&data.numbers).zip(&data.floats).for_each(|((p, v), m)| *p ^= v + *m as u32),
    serial: data.output.iter_mut().zip(&data.numbers).zip(&data.floats).for_each(|((p, v), m)| *p ^= v + *m as u32);

    "heavy", "`for_each` over 100 items of uneven cost", 100, 4,
    |data| data.output.par_iter_mut().zip(&data.numbers).for_each(|(out, n)| *out = mix(*n, *n as usize % 10_000)),
    serial: data.output.iter_mut().zip(&data.numbers).for_each(|(out, n)| *out = mix(*n, *n as usize % 10_000));

    "nested", "a loop in a loop, over rows of 512", 131_072, 40,
    |data| data.output.par_chunks_mut(WIDTH).for_each(|row| row.par_iter_mut().for_each(|it| *it = it.rotate_left(1))),
    serial: data.output.chunks_mut(WIDTH).for_each(|row| row.iter_mut().for_each(|it| *it = it.rotate_left(1)));

    "scratch-rows", "`for_each_init` with a buffer, for each row's median", 50_000, 10,
    |data| data.output.par_chunks_mut(25).zip(data.numbers.par_chunks(25)).for_each_init(Vec::new, median),
    serial: {
        let mut scratch = Vec::new();
        data.output.chunks_mut(25).zip(data.numbers.chunks(25)).for_each(|rows| median(&mut scratch, rows));
    };

    "atomic", "`for_each` into atomic counters", 100_000, 4,
    |data| {
        let bins = bins();
        data.numbers.par_iter().for_each(|n| _ = bins[mix(*n, 20) as usize % 4096].fetch_add(1, Relaxed));
        bins
    },
    serial: {
        let mut bins = bins();
        data.numbers.iter().for_each(|n| *bins[mix(*n, 20) as usize % 4096].get_mut() += 1);
        bins
    };

    "try", "`try_for_each` that finds no fault", 200_000, 20,
    |data| data.numbers.par_iter().try_for_each(check),
    serial: data.numbers.iter().try_for_each(check);

    "all", "`all` over `par_windows`", 200_000, 20,
    |data| data.numbers.par_windows(2).all(|pair| pair[0].abs_diff(pair[1]) < 1 << 30),
    serial: data.numbers.windows(2).all(|pair| pair[0].abs_diff(pair[1]) < 1 << 30);

    "find", "`find_first` of a hash with 18 zero bits", 1, 2,
    |data| (0..u32::MAX).into_par_iter().find_first(|n| mix(n ^ data.numbers[0], 10) >> 14 == 0),
    serial: (0..u32::MAX).find(|n| mix(n ^ data.numbers[0], 10) >> 14 == 0);

    "position", "`position_any` of the last item", 200_000, 20,
    |data| data.numbers.par_iter().position_any(|n| Some(n) == data.numbers.last()),
    serial: data.numbers.iter().position(|n| Some(n) == data.numbers.last());

    "bridge", "`par_bridge` over lines, with some work for each", 16_000, 2,
    |data| data.text.lines().par_bridge().map(|line| u64::from(mix(line.len() as u32, 1000))).sum::<u64>(),
    serial: data.text.lines().map(|line| u64::from(mix(line.len() as u32, 1000))).sum::<u64>(),
    orx: data.text.lines().iter_into_par().num_threads(thread_count()).map(|line| u64::from(mix(line.len() as u32, 1000))).sum::<u64>();

    "sort-by-key", "`par_sort_unstable_by_key`", 100_000, 2,
    |data| { data.output.clone_from(&data.numbers); data.output.par_sort_unstable_by_key(|n| n.reverse_bits()) },
    serial: { data.output.clone_from(&data.numbers); data.output.sort_unstable_by_key(|n| n.reverse_bits()) };

    "sort-records", "the same with records of 96 bytes", 20_000, 2,
    |data| { let mut all = records(&data.numbers); all.par_sort_unstable_by_key(|it| it[0]); all[7] },
    serial: { let mut all = records(&data.numbers); all.sort_unstable_by_key(|it| it[0]); all[7] };
}
