//! How often an iterator makes what may be costly: accumulators, scratch states and allocations.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use scheduler::prelude::*;

use crate::items::{in_each_pool, in_pool};
use crate::support::Counter;

thread_local! {
    /// The calls and the bytes that this thread has asked for.
    static ASKED: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
}

struct Counting;

// SAFETY: both methods pass their arguments on to `System`.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ASKED.set((ASKED.get().0 + 1, ASKED.get().1 + layout.size()));
        // SAFETY: the caller's promises are those that `System` needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the block came from `System`.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The calls and the bytes that `body` asks for, in a pool of one.
fn asked<R>(body: impl FnOnce() -> R) -> (usize, usize) {
    in_pool(1, || {
        ASKED.set((0, 0));
        body();
        ASKED.get()
    })
}

#[test]
fn flattening_options_results_and_arrays_allocates_nothing() {
    let numbers = || (0..1000_u32).into_par_iter();
    let mut options: Vec<Option<u32>> = numbers().map(Some).collect();
    let sums = || {
        let sums: [u32; 5] = [
            options.par_iter().flatten().sum(),
            options.par_iter_mut().flatten().map(|n| *n).sum(),
            numbers().flat_map(Some).sum(),
            numbers().flat_map(Ok::<u32, ()>).sum(),
            numbers().flat_map(|n| [n, 0]).sum(),
        ];
        assert_eq!(sums, [499_500; 5]);
    };
    assert_eq!(asked(sums), (0, 0));
}

#[test]
fn an_unzip_of_a_known_length_allocates_its_result_alone() {
    let pairs = (0..10_000_u32).into_par_iter().map(|n| (n, n as u8));
    assert_eq!(asked(|| pairs.unzip::<_, _, Vec<_>, Vec<_>>()), (2, 50_000));
}

#[test]
fn a_million_items_make_at_most_thirty_accumulators() {
    fn count<T: Send>(items: impl ParallelIterator, make: fn() -> T) -> usize {
        let made = Counter::default();
        let totals = items.fold(|| (made.add(1), make()).1, |total, _| total);
        assert_eq!(totals.count(), made.get());
        made.get()
    }
    in_each_pool(|| {
        let items = |len: usize| (0..len).into_par_iter();
        for len in [0, 1, 29, 31, 1000, 5000, 1 << 20] {
            for made in [
                count(items(len), Vec::<u8>::new),
                count(items(len), || [0_u8; 64]),
            ] {
                assert!((len.clamp(1, 12)..=30).contains(&made), "{made} for {len}");
            }
            assert!(
                count(items(len).with_min_len(7), Vec::<u8>::new)
                    <= count(items(len), Vec::<u8>::new)
            );
        }
        for (outer, inner) in [
            (1, 50_000),
            (2, 50_000),
            (7, 3000),
            (40, 3000),
            (1000, 100),
            (5, 0),
        ] {
            let made = count(items(outer).flat_map(|_| 0..inner), Vec::<u8>::new);
            assert!((1..=30).contains(&made), "{made} for {outer} by {inner}");
            let values = items(outer).flat_map(|_| 0..inner).map(Some).while_some();
            assert!(count(values, Vec::<u8>::new) <= 30);
        }
        assert!(
            count(
                items(9000).filter(|_| true).chain(items(9000)),
                Vec::<u8>::new
            ) <= 30
        );
    });
}

#[test]
fn scratch_state_is_made_a_few_times_a_thread_in_every_chain() {
    const LEN: usize = 20_000;
    fn with(made: &Counter) -> impl IndexedParallelIterator<Item = usize> {
        (0..LEN).into_par_iter().map_init(|| made.add(1), |_, n| n)
    }
    fn after(items: impl ParallelIterator<Item = usize>, made: &Counter) -> usize {
        items.map_init(|| made.add(1), |_, n| n).sum()
    }
    let chains: [fn(&Counter); 14] = [
        |made| with(made).for_each(drop),
        |made| _ = with(made).sum::<usize>(),
        |made| _ = with(made).map(|n| vec![n]).reduce_with(|a, _| a),
        |made| _ = with(made).fold(|| 0, |a, b| a + b).count(),
        |made| _ = with(made).collect::<Vec<_>>(),
        |made| _ = with(made).filter(|n| n % 2 == 0).collect::<Vec<_>>(),
        |made| _ = with(made).any(|n| n == LEN),
        |made| _ = with(made).rev().step_by(2).zip(0..LEN).max(),
        |made| _ = with(made).with_min_len(2).count(),
        |made| _ = with(made).with_max_len(1).count(),
        |made| _ = with(made).flat_map(|n| 0..n % 3).count(),
        |made| _ = after((0..200_usize).into_par_iter().flat_map(|_| 0..100), made),
        |made| _ = after((0..LEN).into_par_iter().flat_map(Some), made),
        |made| _ = after((0..LEN).par_bridge(), made),
    ];
    for (number, chain) in chains.into_iter().enumerate() {
        let made = |threads| {
            let made = Counter::default();
            in_pool(threads, || chain(&made));
            made.get()
        };
        assert_eq!(made(1), 1, "chain {number}");
        // A state for each steal, which takes half of what is left.
        let least = (0..3).map(|_| made(3)).min();
        assert!(least <= Some(3 * 8), "{least:?} in chain {number}");
    }
}
