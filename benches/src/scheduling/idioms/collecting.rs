//! Idioms that end in a collection.

use std::collections::HashMap;
use std::num::ParseIntError;

use crate::scheduling::work::mix;

fn table() -> Vec<u32> {
    vec![1; 1 << 17]
}

fn look_up(table: &mut [u32], number: u32) -> u32 {
    table[number as usize % table.len()] ^ mix(number, 50)
}

fn line_total(line: &str) -> Result<u32, ParseIntError> {
    line.split_ascii_whitespace().map(str::parse::<u32>).sum()
}

#[rustfmt::skip]
idioms! {
    "index", "a range, `map` by index and `collect`", 200_000, 20,
    |data| (0..data.floats.len()).into_par_iter().map(|i| data.floats[i] * 2.0 + data.numbers[i] as f32).collect::<Vec<_>>(),
    serial: (0..data.floats.len()).map(|i| data.floats[i] * 2.0 + data.numbers[i] as f32).collect::<Vec<_>>(),
    orx: (0..data.floats.len()).par().num_threads(thread_count()).map(|i| data.floats[i] * 2.0 + data.numbers[i] as f32).collect::<Vec<_>>();

    "strings", "`map` to strings and `collect`", 20_000, 4,
    |data| data.numbers.par_iter().map(u32::to_string).collect::<Vec<_>>(),
    serial: data.numbers.iter().map(u32::to_string).collect::<Vec<_>>(),
    orx: data.numbers.par().num_threads(thread_count()).map(u32::to_string).collect::<Vec<_>>();

    "filter-map", "`filter_map` and `collect`", 200_000, 6,
    |data| data.numbers.par_iter().filter_map(|n| n.checked_sub(1 << 29)).collect::<Vec<_>>(),
    serial: data.numbers.iter().filter_map(|n| n.checked_sub(1 << 29)).collect::<Vec<_>>(),
    orx: data.numbers.par().num_threads(thread_count()).filter_map(|n| n.checked_sub(1 << 29)).collect::<Vec<_>>();

    "indices", "`enumerate`, `filter`, `map` and `collect`", 200_000, 6,
    |data| data.numbers.par_iter().enumerate().filter(|(_, n)| *n % 8 == 0).map(|(i, _)| i).collect::<Vec<_>>(),
    serial: data.numbers.iter().enumerate().filter(|(_, n)| *n % 8 == 0).map(|(i, _)| i).collect::<Vec<_>>();

    "unzip", "`unzip` of a known length", 200_000, 20,
    |data| data.numbers.par_iter().map(|n| (n >> 8, n & 255)).unzip::<_, _, Vec<_>, Vec<_>>(),
    serial: data.numbers.iter().map(|n| (n >> 8, n & 255)).unzip::<_, _, Vec<_>, Vec<_>>();

    "partition", "`partition`", 200_000, 4,
    |data| data.numbers.par_iter().copied().partition::<Vec<_>, Vec<_>, _>(|n| n % 2 == 0),
    serial: data.numbers.iter().copied().partition::<Vec<_>, _>(|n| n % 2 == 0);

    "parse", "`par_lines`, parsed into a `Result`", 80_000, 4,
    |data| data.text.par_lines().map(line_total).collect::<Result<Vec<_>, _>>(),
    serial: data.text.lines().map(line_total).collect::<Result<Vec<_>, _>>();

    "checked", "a light `map` into an `Option`", 200_000, 10,
    |data| data.numbers.par_iter().map(|n| n.checked_mul(2)).collect::<Option<Vec<_>>>(),
    serial: data.numbers.iter().map(|n| n.checked_mul(2)).collect::<Option<Vec<_>>>();

    "chars", "`par_chars`, `filter` and `collect` into a `String`", 40_000, 6,
    |data| data.text.par_chars().filter(char::is_ascii_digit).collect::<String>(),
    serial: data.text.chars().filter(char::is_ascii_digit).collect::<String>();

    "hash-map", "`collect` into a `HashMap`", 20_000, 4,
    |data| data.numbers.par_iter().map(|n| (*n, mix(*n, 20))).collect::<HashMap<_, _>>(),
    serial: data.numbers.iter().map(|n| (*n, mix(*n, 20))).collect::<HashMap<_, _>>();

    "scratch", "`map_init` with a scratch buffer", 4000, 6,
    |data| data.numbers.par_iter().map_init(table, |table, n| look_up(table, *n)).collect::<Vec<_>>(),
    serial: { let mut table = table(); data.numbers.iter().map(|n| look_up(&mut table, *n)).collect::<Vec<_>>() },
    orx: data.numbers.par().num_threads(thread_count()).use_new(|_| table()).map(|table, n| look_up(table, *n)).collect::<Vec<_>>();

    "grid", "`flat_map` over a grid of ranges", 300, 10,
    |data| data.numbers.par_iter().flat_map(|y| (0..300).into_par_iter().map(move |x| x ^ y)).collect::<Vec<u32>>(),
    serial: data.numbers.iter().flat_map(|y| (0..300).map(move |x| x ^ y)).collect::<Vec<u32>>(),
    orx: data.numbers.par().num_threads(thread_count()).flat_map(|y| (0..300).map(move |x| x ^ y)).collect::<Vec<u32>>();

    "vectors", "`flat_map` to short vectors", 20_000, 4,
    |data| data.numbers.par_iter().flat_map(|n| vec![*n; *n as usize % 5]).collect::<Vec<_>>(),
    serial: data.numbers.iter().flat_map(|n| vec![*n; *n as usize % 5]).collect::<Vec<_>>(),
    orx: data.numbers.par().num_threads(thread_count()).flat_map(|n| vec![*n; *n as usize % 5]).collect::<Vec<_>>();

    "bytes", "`flat_map_iter` to arrays", 50_000, 10,
    |data| data.numbers.par_iter().flat_map_iter(|n| n.to_le_bytes()).collect::<Vec<_>>(),
    serial: data.numbers.iter().flat_map(|n| n.to_le_bytes()).collect::<Vec<_>>(),
    orx: data.numbers.par().num_threads(thread_count()).flat_map(|n| n.to_le_bytes()).collect::<Vec<_>>();

    "chunks", "`chunks` of 64", 200_000, 10,
    |data| data.numbers.par_iter().copied().chunks(64).map(|chunk| chunk.into_iter().max()).collect::<Vec<_>>(),
    serial: data.numbers.chunks(64).map(|chunk| chunk.iter().copied().max()).collect::<Vec<_>>();

    "chain", "`chain` and `collect`", 100_000, 20,
    |data| data.numbers.par_iter().chain(&data.output).map(|n| n >> 1).collect::<Vec<_>>(),
    serial: data.numbers.iter().chain(&data.output).map(|n| n >> 1).collect::<Vec<_>>();

    "rev", "`rev` and `collect`", 200_000, 20,
    |data| data.numbers.par_iter().rev().copied().collect::<Vec<_>>(),
    serial: data.numbers.iter().rev().copied().collect::<Vec<_>>();

    "drain", "`par_drain`, and `par_extend` by `repeat_n`", 200_000, 20,
    |data| {
        let total = data.output.par_drain(..).map(u64::from).sum::<u64>();
        data.output.par_extend(library::repeat_n(7, data.numbers.len()));
        total
    },
    serial: {
        let total = data.output.drain(..).map(u64::from).sum::<u64>();
        data.output.resize(data.numbers.len(), 7);
        total
    };
}
