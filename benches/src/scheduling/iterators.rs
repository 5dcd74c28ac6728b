//! Parallel iterators: the same source text, under our prelude and under rayon's.

use std::{hint::black_box, iter, mem};

use scheduler::thread_count;

use super::{
    loops::{OURS_TUNED, RAYON_UNTUNED},
    recursion::sorting,
    work::mix,
};
use crate::{
    Answer, OURS, Row, SERIAL, Timer,
    harness::{Caller, RAYON, RAYON_INSIDE},
};

/// What the chains read and write.
struct Data {
    /// Below 4096, so that a million of them add up in a `u32`.
    numbers: Vec<u32>,
    speeds: Vec<f32>,
    output: Vec<u32>,
    positions: Vec<f32>,
    float_sum: f32,
}

impl Data {
    fn new(len: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(1);
        let numbers: Vec<u32> = iter::repeat_with(|| random.u32(..4096)).take(len).collect();
        Self {
            speeds: numbers.iter().map(|&it| it as f32).collect(),
            output: numbers.clone(),
            positions: vec![0.0; len],
            float_sum: 0.0,
            numbers,
        }
    }

    /// Only the sum of floats may be rounded in different ways.
    fn answer(self) -> Answer {
        if self.float_sum != 0.0 {
            return Answer::Near(vec![self.float_sum.into()]);
        }
        let positions = self.positions.into_iter().map(f32::to_bits);
        Answer::exact(self.output.into_iter().chain(positions))
    }
}

/// A chain, which gets the argument of its `with_min_len`.
type Chain = fn(&mut Data, usize);

/// Makes a chain for us, for rayon and for serial code. `$items` is an indexed parallel iterator,
/// `$serial` its serial twin, and `$rest` consumes either as `$it`.
macro_rules! chains {
    ($data:ident, $items:expr, $serial:expr, $it:ident => $rest:expr) => {
        [
            chains!(@parallel scheduler, $data, $items, $it => $rest),
            chains!(@parallel rayon, $data, $items, $it => $rest),
            |$data: &mut Data, _| {
                let $it = $serial;
                $rest
            },
        ]
    };
    (@parallel $library:ident, $data:ident, $items:expr, $it:ident => $rest:expr) => {
        (|$data: &mut Data, min_len: usize| {
            use $library::prelude::*;
            if min_len == 1 {
                let $it = $items;
                $rest
            } else {
                let $it = $items.with_min_len(min_len);
                $rest
            }
        }) as Chain
    };
}

#[rustfmt::skip]
fn loops() -> [(&'static str, &'static str, [Chain; 3]); 6] {
    [
        ("zip", "`zip` and `for_each`", chains!(data,
            data.positions.par_iter_mut().zip(&data.speeds), data.positions.iter_mut().zip(&data.speeds),
            it => it.for_each(|(position, speed)| *position += speed * 0.5))),
        ("sum", "`sum` of `u32`", chains!(data,
            data.numbers.par_iter(), data.numbers.iter(),
            it => data.output[0] = black_box(it.sum()))),
        ("float-sum", "`sum` of `f32`", chains!(data,
            data.speeds.par_iter(), data.speeds.iter(),
            it => data.float_sum = black_box(it.sum()))),
        ("map", "`map` and `collect`", chains!(data,
            data.numbers.par_iter(), data.numbers.iter(),
            it => data.output = it.map(|number| number * 3 + 1).collect())),
        ("filter", "`filter` and `collect`", chains!(data,
            data.numbers.par_iter().copied(), data.numbers.iter().copied(),
            it => data.output = it.filter(|number| number % 2 == 0).collect())),
        ("owned", "an owned `Vec`, `map` and `collect`", chains!(data,
            mem::take(&mut data.output).into_par_iter(), mem::take(&mut data.output).into_iter(),
            it => data.output = it.map(|number| number.wrapping_mul(3) ^ 1).collect())),
    ]
}

pub(crate) fn rows(scale: usize) -> Vec<Row> {
    let mut rows = Vec::new();
    for (size, len, runs, sorts) in [("2000", 2000, 400, 40), ("a million", 1_000_000, 10, 1)] {
        for (id, title, chains) in loops() {
            let (name, title) = (
                format!("iterators/{id}-{len}"),
                format!("{title}, {size} items"),
            );
            let row = chain_row(Row::new(name, title, len * scale, runs), chains);
            #[cfg(feature = "peers")]
            let row = with_orx(row, id);
            rows.push(if len == 2000 {
                row.target(RAYON, 5.0)
            } else {
                row
            });
        }
        let title = format!("unstable sort, {size} random `u64`");
        rows.push(sort(Row::new(
            format!("iterators/sort-{len}"),
            title,
            len * scale,
            sorts,
        )));
    }
    rows.push(clump(scale));
    rows
}

fn side(len: usize, chain: Chain, min_len: usize) -> impl Fn(&mut Timer) -> Answer + Copy {
    move |timer| {
        let mut data = Data::new(len);
        timer.time(|| chain(&mut data, min_len));
        data.answer()
    }
}

/// Our line is the chain as it is first written. rayon's lines are its best, but for the untuned.
fn chain_row(row: Row, [ours, rayon, serial]: [Chain; 3]) -> Row {
    let len = row.items;
    let piece = |pieces: usize| len.div_ceil(pieces * thread_count());
    let forms = [
        ("", 1),
        ("8 pieces a thread", piece(8)),
        ("1 piece a thread", piece(1)),
    ];
    row.side(OURS, "", side(len, ours, 1))
        .side(SERIAL, "", side(len, serial, 1))
        .each(forms, |row, (form, min_len)| {
            row.rayon(form, side(len, rayon, min_len))
        })
        .side(RAYON_UNTUNED, "", move |timer| {
            Caller::Inside.run(|| side(len, rayon, 1)(timer))
        })
        .each(&forms[1..], |row, &(form, min_len)| {
            row.side(OURS_TUNED, form, side(len, ours, min_len))
        })
        .target(RAYON_UNTUNED, 0.97)
        .target(RAYON_INSIDE, 0.95)
}

/// Adds orx-parallel to the row `id`, with its own choice of chunks and with one for each thread.
#[cfg(feature = "peers")]
fn with_orx(row: Row, id: &str) -> Row {
    use orx_parallel::*;
    fn tuned<P: Par>(items: P, chunk: usize) -> P {
        items.num_threads(thread_count()).chunk_size(chunk)
    }
    let chain: Chain = match id {
        "sum" => |data, chunk| data.output[0] = black_box(tuned(data.numbers.par(), chunk).sum()),
        "float-sum" => {
            |data, chunk| data.float_sum = black_box(tuned(data.speeds.par(), chunk).sum())
        }
        "map" => |data, chunk| {
            data.output = tuned(data.numbers.par(), chunk)
                .map(|it| it * 3 + 1)
                .collect()
        },
        "filter" => |data, chunk| {
            data.output = tuned(data.numbers.par(), chunk)
                .copied()
                .filter(|it| it % 2 == 0)
                .collect();
        },
        "owned" => |data, chunk| {
            let numbers = tuned(mem::take(&mut data.output).into_par(), chunk);
            data.output = numbers.map(|it| it.wrapping_mul(3) ^ 1).collect();
        },
        // It has no `zip`.
        _ => return row,
    };
    let len = row.items;
    let forms = [("", 0), ("1 piece a thread", len.div_ceil(thread_count()))];
    row.each(forms, |row, (form, chunk)| {
        row.side("orx-parallel", form, side(len, chain, chunk))
    })
}

fn sort(row: Row) -> Row {
    let len = row.items;
    let by = move |sort| sorting(len, sort);
    row.side(
        OURS,
        "",
        by(scheduler::prelude::ParallelSliceMut::par_sort_unstable as fn(&mut [u64])),
    )
    .side(SERIAL, "", by(<[u64]>::sort_unstable))
    .rayon("", by(rayon::prelude::ParallelSliceMut::par_sort_unstable))
    .target(RAYON_INSIDE, 0.97)
}

fn clump(scale: usize) -> Row {
    fn work(len: usize) -> impl Fn((usize, &mut u32)) + Sync {
        move |(index, number)| {
            let is_heavy = (len / 2..len / 2 + len / 64).contains(&index);
            *number = mix(*number, if is_heavy { 40_000 } else { 1 });
        }
    }
    let split_fully: Chain = |data, _| {
        use rayon::prelude::*;
        let items = data.output.par_iter_mut().enumerate().with_max_len(1);
        items.for_each(work(data.numbers.len()));
    };
    let len = 4096 * scale;
    let [ours, rayon, serial] = chains!(data,
        data.output.par_iter_mut().enumerate(), data.output.iter_mut().enumerate(),
        it => it.for_each(work(data.numbers.len())));
    Row::new(
        "iterators/clump",
        "`for_each`, 64 heavy items among 4096",
        len,
        2,
    )
    .side(OURS, "", side(len, ours, 1))
    .side(SERIAL, "", side(len, serial, 1))
    .rayon("", side(len, rayon, 1))
    .rayon("with_max_len(1)", side(len, split_fully, 1))
    .side(RAYON_UNTUNED, "", move |timer| {
        Caller::Inside.run(|| side(len, rayon, 1)(timer))
    })
    .target(RAYON_UNTUNED, 1.7)
}
