//! Filters, iterators, chunks and parallel loops.

use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::thread;

use ecs::{Entity, Filter, Next, Or, ReadOnlyQuery, With, Without, World};

use crate::support::{Tag, meet, on_threads, panic_message, scattered, tag};

#[test]
fn filters_choose_the_right_tables() {
    fn chosen<F: Filter + ReadOnlyQuery>() -> Vec<usize> {
        let mut world = World::new();
        for bits in 0..8 {
            let entity = world.spawn((bits,));
            tag(&mut world, entity, bits);
        }
        let mut found: Vec<usize> = world
            .read::<(&usize, F)>()
            .iter()
            .map(|(&n, _)| n)
            .collect();
        found.sort_unstable();
        found
    }
    assert_eq!(chosen::<With<Tag<0>>>(), [1, 3, 5, 7]);
    assert_eq!(chosen::<(With<Tag<0>>, Without<Tag<1>>)>(), [1, 5]);
    assert_eq!(
        chosen::<Or<(With<Tag<1>>, Without<Tag<2>>)>>(),
        [0, 1, 2, 3, 6, 7]
    );
    assert_eq!(
        chosen::<Or<((With<Tag<0>>, With<Tag<1>>), With<Tag<2>>)>>(),
        [3, 4, 5, 6, 7]
    );
    assert_eq!(chosen::<Or<()>>(), []);
}

#[test]
fn an_iterator_knows_its_length_and_folds_from_any_point() {
    let world = scattered(40);
    let view = world.read::<&usize>();
    let all: Vec<&usize> = view.into_iter().collect();
    for taken in 0..=42 {
        let mut iter = view.into_iter();
        (0..taken).for_each(|_| _ = iter.next());
        let mut rest = Vec::new();
        let len = iter.len();
        iter.for_each(|number| rest.push(number));
        assert_eq!((&rest[..], len), (&all[taken.min(40)..], rest.len()));
    }
}

#[test]
fn chunks_cover_every_place_once() {
    let world = scattered(500);
    let mut view = world.read::<(&usize, Option<&Tag<0>>)>();
    let order: Vec<_> = view
        .iter()
        .map(|(&n, tag)| (n, tag.is_some()))
        .enumerate()
        .collect();
    let places = |first: usize, (numbers, tags): (&[usize], Option<&[Tag<0>]>)| {
        assert!(!numbers.is_empty());
        (first..)
            .zip(numbers.iter().map(|&n| (n, tags.is_some())))
            .collect::<Vec<_>>()
    };
    assert!(
        view.chunks()
            .flat_map(|(first, chunk)| places(first, chunk))
            .eq(order.clone())
    );

    for grain in [0, 1, 7, 499, usize::MAX] {
        let seen = Mutex::new(Vec::new());
        on_threads(4, || {
            view.par_chunks(grain, |first, chunk| {
                assert!(grain == 0 || first % grain + chunk.0.len() <= grain);
                seen.lock().unwrap().extend(places(first, chunk));
            });
        });
        let mut seen = seen.into_inner().unwrap();
        seen.sort_unstable();
        assert_eq!(seen, order, "grain {grain}");
    }
}

#[test]
fn loops_over_nothing_do_nothing() {
    let mut world = scattered(10);
    world.clear();
    let mut view = world.query::<&mut usize>();
    view.par_for_each(1, |_| panic!("no entity matches"));
    assert_eq!(view.par_reduce(0, |_| 1, |a, b| a + b), None);
    assert_eq!(view.chunks().count(), 0);
}

#[test]
fn a_loop_spreads_over_small_tables_and_within_a_large_one() {
    for tables in [1, 32] {
        let mut world = World::new();
        for number in 0..32 {
            let entity = world.spawn((number,));
            tag(&mut world, entity, number % tables);
        }
        let arrived = AtomicUsize::new(0);
        on_threads(2, || {
            world.read::<&usize>().par_for_each(4, |_| meet(&arrived))
        });
        assert_eq!(arrived.into_inner(), 32);
    }
}

#[test]
fn a_loop_reads_every_old_value_while_it_writes_its_own() {
    struct Left(Entity);
    let mut world = scattered(200);
    let ring = world.entities_with::<usize>().to_vec();
    let values =
        |world: &World| Vec::from_iter(ring.iter().map(|&e| *world.get::<usize>(e).unwrap()));
    let mut expected = values(&world);
    for (index, &entity) in ring.iter().enumerate() {
        world
            .add_bundle(entity, (Left(ring[(index + 1) % 200]), Next(0_usize)))
            .unwrap();
    }
    on_threads(4, || {
        for _ in 0..5 {
            let (all, mut own) = world.split::<(&usize, (&Left, &mut Next<usize>))>();
            own.par_for_each(3, |(left, next)| {
                assert_eq!(all.into_iter().sum::<usize>(), 199 * 100);
                next.0 = *all.get(left.0).unwrap();
            });
            world.flip::<usize>();
        }
    });
    expected.rotate_left(5);
    assert_eq!(values(&world), expected);
}

#[test]
fn flip_moves_no_value_and_spares_those_without_both() {
    let mut world = World::new();
    let both = world.spawn((1_u32, Next(2_u32)));
    let (now, next) = (world.spawn((3_u32,)), world.spawn((Next(4_u32),)));
    _ = world.query::<&mut Next<u32>>().iter();
    let address = &raw const world.read::<&Next<u32>>().get(both).unwrap().0;
    world.flip::<u32>();
    assert!(std::ptr::eq(
        world.read::<&u32>().get(both).unwrap(),
        address
    ));
    assert_eq!(world.read::<&Next<u32>>().get(both), Some(&Next(1)));
    assert_eq!(
        (world.get(now), world.get(next)),
        (Some(&3_u32), Some(&Next(4_u32)))
    );
}

#[test]
fn many_threads_warm_up_the_same_queries_at_once() {
    let mut world = scattered(100);
    for round in 1..=20 {
        let entity = world.spawn((0_usize, 'x'));
        tag(&mut world, entity, round);
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    assert_eq!(world.entities_with::<usize>().len(), 100 + round);
                    let sum = world.read::<&usize>().par_reduce(9, |&n| n, |a, b| a + b);
                    assert_eq!(sum, Some(4950));
                });
            }
        });
    }
}

#[test]
fn a_forgotten_iterator_or_a_loop_that_panics_holds_nothing() {
    let mut world = scattered(100);
    let _forgotten = std::mem::ManuallyDrop::new(world.query::<&mut usize>().into_iter());
    let message = panic_message(|| {
        world
            .query::<&mut usize>()
            .par_for_each(1, |_| panic!("stop"))
    });
    assert_eq!(message, "stop");
    world.spawn((0_usize,));
    assert_eq!(world.query::<&mut usize>().iter().count(), 101);
}

#[test]
fn a_parallel_iterator_has_the_order_and_the_places_of_a_serial_one() {
    use scheduler::prelude::*;

    for count in [0, 1, 700] {
        let mut world = scattered(count);
        let order = Vec::from_iter(world.read::<&usize>().iter().copied());
        on_threads(3, || {
            let mut view = world.query::<&mut usize>();
            assert_eq!(view.par_iter().map(|n| *n).collect::<Vec<_>>(), order);
            let back: Vec<_> = view.par_iter().rev().skip(3).map(|n| *n).collect();
            assert!(back.iter().eq(order.iter().rev().skip(3)));
            view.par_iter()
                .enumerate()
                .for_each(|(place, n)| *n = place);
        });
        assert!(world.read::<&usize>().iter().copied().eq(0..count));
    }
}

#[test]
fn generic_code_needs_no_bound_for_a_parallel_iterator() {
    fn count<Q: ecs::Query>(mut view: ecs::View<'_, Q>) -> usize {
        scheduler::prelude::ParallelIterator::count(view.par_iter())
    }
    assert_eq!(count(scattered(70).query::<ecs::Mut<usize>>()), 70);
}

#[test]
fn skipping_through_a_view_lands_where_walking_does() {
    let world = crate::support::scattered(100);
    let view = world.read::<&usize>();
    let all = Vec::from_iter(view);
    for step in [1, 2, 7, 99, 100, 500] {
        assert!(
            view.into_iter()
                .step_by(step)
                .eq(all.iter().copied().step_by(step))
        );
        let mut rest = view.into_iter();
        assert_eq!(rest.nth(step), all.get(step).copied());
        assert_eq!(rest.count(), all.len().saturating_sub(step + 1));
    }
    assert_eq!(view.into_iter().last(), all.last().copied());
}
