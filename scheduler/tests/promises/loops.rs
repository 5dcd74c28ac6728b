//! Every chunk runs exactly once, and results come in order.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Mutex;

use scheduler::{
    ParallelRange, PerThread, parallel_for, parallel_for_mut, parallel_map, parallel_reduce,
    try_parallel_for,
};

use crate::support::{Counter, in_pools, singles};

const TOP: usize = usize::MAX;

fn chunks_run(range: ParallelRange) -> Vec<Range<usize>> {
    let chunks = Mutex::new(Vec::new());
    parallel_for(|chunk| chunks.lock().unwrap().push(chunk), range);
    let mut chunks = chunks.into_inner().unwrap();
    chunks.sort_by_key(|chunk| chunk.start);
    chunks
}

#[test]
fn chunks_follow_the_grain_on_any_thread_count() {
    let cases = [
        (0, 1, 1),
        (0, 2000, 20),
        (7, 1000, 13),
        (0, 5, 100),
        (5, 5, 1),
        (9, 3, 2),
        (TOP - 100, TOP, 7),
        (0, TOP, TOP),
        (3, TOP, TOP / 5),
        (TOP - 1, TOP, TOP),
    ];
    in_pools(&[1, 2, 3, 8, 70], |_| {
        for (begin, end, grain) in cases {
            let expected: Vec<Range<usize>> = (begin..end)
                .step_by(grain)
                .map(|start| start..start.saturating_add(grain).min(end))
                .collect();
            let range = ParallelRange::new(begin, end, grain);
            assert_eq!(chunks_run(range), expected);
            let reduced = parallel_reduce(|chunk| vec![chunk], |a, b| [a, b].concat(), range);
            assert_eq!(reduced, (begin < end).then_some(expected));
        }
    });
}

#[test]
fn chosen_chunks_tile_the_range() {
    in_pools(&[1, 2, 5], |_| {
        for range in [0..0, 0..1, 3..1000, 0..1_000_003, 0..TOP, TOP - 3..TOP] {
            let mut next = range.start;
            for chunk in chunks_run(range.clone().into()) {
                assert!(chunk.start == next && !chunk.is_empty());
                next = chunk.end;
            }
            assert_eq!(next, range.end);
        }
    });
}

#[test]
fn the_far_half_of_the_longest_loop_is_on_offer_at_once() {
    in_pools(&[2], |_| {
        let outcome = try_parallel_for(
            |chunk| {
                if chunk.start >= TOP / 2 {
                    Err(())
                } else {
                    Ok(())
                }
            },
            singles(TOP),
        );
        assert_eq!(outcome, Err(()));
    });
}

/// Takes seconds even with optimisation, so `.ci/run` asks for it by `--cfg long_tests`.
#[cfg(all(long_tests, target_pointer_width = "64"))]
#[test]
fn more_than_2_to_the_32_chunks_run_once() {
    use std::cell::Cell;
    use std::sync::Barrier;

    thread_local!(static SEEN: Cell<(usize, u128)> = const { Cell::new((0, 0)) });
    const CHUNKS: usize = (1 << 32) + 12_345;
    let square = |number: usize| number as u128 * number as u128;
    scheduler::Pool::new(2).unwrap().install(|| {
        let note =
            |chunk: Range<usize>| SEEN.set((SEEN.get().0 + 1, SEEN.get().1 + square(chunk.start)));
        parallel_for(note, singles(CHUNKS));
        let both = Barrier::new(2);
        let read = || (both.wait(), SEEN.get()).1;
        let (a, b) = crate::support::watchdog(|| scheduler::join(read, read));
        let n = CHUNKS as u128;
        assert_eq!(
            (a.0 + b.0, a.1 + b.1),
            (CHUNKS, (n - 1) * n * (2 * n - 1) / 6)
        );
    });
}

#[test]
fn mutable_chunks_know_their_place() {
    in_pools(&[1, 2, 7], |_| {
        for grain in [0, 1, 20, 999, TOP] {
            let mut items = vec![0; 1001];
            parallel_for_mut(
                |first, chunk| {
                    chunk
                        .iter_mut()
                        .zip(first..)
                        .for_each(|(item, index)| *item += index + 1)
                },
                &mut items,
                grain,
            );
            assert!(items.into_iter().eq(1..=1001));
        }
        let seen = Counter::default();
        parallel_for_mut(|_, chunk| _ = seen.add(chunk.len()), &mut [(); 100], 3);
        assert_eq!(seen.get(), 100);
    });
}

#[test]
fn map_keeps_the_order() {
    in_pools(&[1, 4], |_| {
        for range in [
            singles(0),
            ParallelRange::new(10, 3000, 7),
            (TOP - 50..TOP).into(),
        ] {
            let expected: Vec<String> = (range.begin..range.end)
                .map(|index| index.to_string())
                .collect();
            assert_eq!(parallel_map(|index| index.to_string(), range), expected);
        }
        assert_eq!(parallel_map(|_| (), 0..77).len(), 77);
    });
}

#[test]
fn reduce_gives_the_same_bits_and_tree_everywhere() {
    let results = Mutex::new(HashSet::new());
    in_pools(&[1, 2, 3, 16, 64], |_| {
        let term = |index: usize| (index as f32).sin() * 1e3;
        let sum = parallel_reduce(
            |chunk| chunk.map(term).sum::<f32>(),
            |a, b| a + b,
            0..30_000,
        );
        let tree = parallel_reduce(
            |chunk| format!("{chunk:?}"),
            |a, b| format!("({a} {b})"),
            0..1000,
        );
        results
            .lock()
            .unwrap()
            .insert((sum.unwrap().to_bits(), tree));
    });
    assert_eq!(results.into_inner().unwrap().len(), 1);
}

#[test]
fn scratch_values_are_reused_and_nest() {
    in_pools(&[1, 4], |threads| {
        let mut counts = PerThread::new();
        for _ in 0..3 {
            parallel_for(
                |chunk| counts.with(|| 0, |count| *count += chunk.len()),
                singles(500),
            );
        }
        assert!(counts.iter_mut().count() <= threads);
        let inner = |_| counts.with(|| 0, |count| *count += 1);
        parallel_for(
            |_| counts.with(|| 0, |_| parallel_for(inner, singles(10))),
            singles(10),
        );
        assert_eq!(counts.into_iter().sum::<usize>(), 1600);
    });
}
