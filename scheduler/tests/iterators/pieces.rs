//! The pieces of strings, slices and trees, beside std's.

use std::collections::{BinaryHeap, HashMap, HashSet, VecDeque};

use scheduler::parallel_iter::{split, walk_tree_postfix, walk_tree_prefix};
use scheduler::prelude::*;

use crate::items::in_each_pool;
use crate::support::Random;

/// Asserts that each parallel method has the items of the serial one beside it, however it is cut.
macro_rules! assert_alike {
    ($whole:expr; $($parallel:ident $serial:ident ($($argument:expr)?)),+ $(,)?) => {$(
        let expected: Vec<String> = $whole.$serial($($argument)?).map(|it| format!("{it:?}")).collect();
        let in_runs: Vec<String> = $whole.$parallel($($argument)?).map(|it| format!("{it:?}")).collect();
        let in_leaves = $whole.$parallel($($argument)?).map(|it| vec![format!("{it:?}")]);
        let in_leaves = in_leaves.reduce(Vec::new, |mut a, b| (a.extend(b), a).1);
        assert_eq!([&in_runs, &in_leaves], [&expected; 2], "{} of {:?}", stringify!($parallel), $whole);
    )+};
}

#[test]
fn strings_are_cut_as_by_std() {
    let parts = [
        ",",
        " ",
        "\n",
        "\r\n",
        "\r",
        "é",
        "🦀",
        "\u{2003}",
        "word",
        "a word that is longer than two blocks",
    ];
    in_each_pool(|| {
        for seed in 1..120 {
            let random = &mut Random(seed);
            let count = [0, 1, 3, 40][seed as usize % 4];
            let text: String = (0..count)
                .map(|_| parts[random.below(parts.len())])
                .collect();
            assert_alike! {
                text;
                par_chars chars(), par_char_indices char_indices(), par_bytes bytes(),
                par_encode_utf16 encode_utf16(), par_lines lines(), par_split_whitespace split_whitespace(),
                par_split_ascii_whitespace split_ascii_whitespace(),
                par_split split(','), par_split split('🦀'), par_split split(char::is_whitespace),
                par_split_inclusive split_inclusive(['é', ',']), par_split_terminator split_terminator(&['\n', ' '][..]),
                par_matches matches(&['é', 'w']), par_match_indices match_indices('🦀'),
            }
        }
    });
}

#[test]
fn slices_are_cut_as_by_std() {
    in_each_pool(|| {
        for seed in 1..60 {
            let random = &mut Random(seed);
            let (len, kinds) = (
                [0, 1, 2, 30, 700][seed as usize % 5],
                [1, 2, 40][seed as usize % 3],
            );
            let mut items: Vec<usize> = (0..len).map(|_| random.below(kinds)).collect();
            assert_alike! {
                items;
                par_split split(|it| *it == 0), par_split_mut split_mut(|it| *it == 0),
                par_split_inclusive split_inclusive(|it| *it == 0),
                par_split_inclusive_mut split_inclusive_mut(|it| *it == 0),
                par_chunk_by chunk_by(|a, b| a <= b), par_chunk_by_mut chunk_by_mut(|a, b| a <= b),
                par_rchunks rchunks(4), par_rchunks_mut rchunks_mut(4),
                par_rchunks_exact rchunks_exact(4), par_rchunks_exact_mut rchunks_exact_mut(4),
            }
            let head = items[..len % 4].to_vec();
            assert_eq!(items.par_rchunks_exact(4).remainder(), head);
            assert_eq!(items.par_rchunks_exact_mut(4).into_remainder(), head);
            let triples: Vec<&[usize; 3]> = items.par_array_windows().collect();
            assert!(triples.into_iter().eq(items.windows(3)));
        }
    });
}

#[test]
fn drains_take_what_std_takes() {
    in_each_pool(|| {
        let mut text = "één twee".repeat(9);
        assert_eq!(text.par_drain(2..text.len() - 3).count(), 68);
        assert_eq!(text, "éwee");
        let mut deque = VecDeque::from_iter(0..100);
        deque.rotate_left(30);
        assert_eq!(deque.par_drain(1..).sum::<u32>(), 4950 - 30);
        assert_eq!(deque, [30]);

        let (mut map, mut set) = (HashMap::from([(1, 2)]), HashSet::from([3]));
        let mut heap = BinaryHeap::from([4]);
        let all = (map.par_drain().flat_map(|(k, v)| [k, v]))
            .chain(set.par_drain())
            .chain(heap.par_drain());
        assert_eq!(all.collect::<Vec<u8>>(), [1, 2, 3, 4]);
        assert_eq!(map.len() + set.len() + heap.len(), 0);
    });
}

#[test]
fn a_drain_out_of_bounds_panics_and_loses_nothing() {
    let mut items = vec![1, 2, 3];
    for (start, end) in [(2, 1), (0, 4)] {
        let drain = std::panic::AssertUnwindSafe(|| items.par_drain(start..end).count());
        assert!(std::panic::catch_unwind(drain).is_err());
    }
    assert_eq!(items, [1, 2, 3]);
}

#[test]
fn trees_are_walked_in_order_at_any_depth() {
    fn serial(node: u32, children: &dyn Fn(&u32) -> Vec<u32>, order: &mut [Vec<u32>; 2]) {
        order[0].push(node);
        children(&node)
            .into_iter()
            .for_each(|it| serial(it, children, order));
        order[1].push(node);
    }
    let bushy = |n: &u32| {
        (3 * n + 1..3 * n + 4)
            .filter(|it| *it < 9000 && it % 7 != 0)
            .collect()
    };
    let mut expected = [Vec::new(), Vec::new()];
    serial(0, &bushy, &mut expected);
    in_each_pool(|| {
        let ours: [Vec<u32>; 2] = [
            walk_tree_prefix(0, bushy).collect(),
            walk_tree_postfix(0, bushy).collect(),
        ];
        assert_eq!(ours, expected);
        let list = walk_tree_postfix(0, |n: &u32| Some(n + 1).filter(|it| *it < 100_000));
        assert!(list.collect::<Vec<_>>().into_iter().eq((0..100_000).rev()));
    });
}

#[test]
fn a_split_makes_the_same_pieces_on_any_number_of_threads() {
    in_each_pool(|| {
        let halves = split(0..1024_u32, |all| {
            (
                all.start..all.start.midpoint(all.end),
                Some(all.start.midpoint(all.end)..all.end),
            )
        });
        let expected = (0..128_u32).map(|n| 8 * n..8 * n + 8);
        assert!(
            halves
                .collect::<Vec<std::ops::Range<u32>>>()
                .into_iter()
                .eq(expected)
        );
    });
}
