//! Generic code as it is written for rayon, and programs written for the crate's root alone.

use std::borrow::Cow;

use scheduler::parallel_iter::{
    FromParallelIterator, IndexedParallelIterator, IntoParallelIterator, IntoParallelRefIterator,
    Map, MultiZip, ParallelBridge, ParallelExtend, ParallelIterator, range, slice,
};

use crate::items::in_each_pool;

fn indexed<T: Send>(items: impl IndexedParallelIterator<Item = T>) -> Vec<(usize, T)> {
    items.enumerate().collect()
}

fn total<C>(items: C) -> u32
where
    C: IntoParallelIterator<Item = u32>,
{
    items.into_par_iter().sum()
}

fn borrowed_count<'a, C: IntoParallelRefIterator<'a> + ?Sized>(items: &'a C) -> usize {
    items.par_iter().count()
}

fn doubled(items: &[u32]) -> impl IndexedParallelIterator<Item = u32> + Clone + '_ {
    items.par_iter().map(|n| n * 2)
}

type Named<'a> = Map<slice::Iter<'a, u32>, fn(&u32) -> u32>;

#[derive(Debug, Default, PartialEq)]
struct Bag(Vec<u32>);

impl FromParallelIterator<u32> for Bag {
    fn from_par_iter<I>(par_iter: I) -> Self
    where
        I: IntoParallelIterator<Item = u32>,
    {
        Self(Vec::from_par_iter(par_iter))
    }
}

impl ParallelExtend<u32> for Bag {
    fn par_extend<I>(&mut self, par_iter: I)
    where
        I: IntoParallelIterator<Item = u32>,
    {
        self.0.par_extend(par_iter);
    }
}

#[test]
fn generic_functions_and_collections_work() {
    in_each_pool(|| {
        let numbers = [1, 2, 3];
        assert_eq!(indexed(doubled(&numbers).clone()), [(0, 2), (1, 4), (2, 6)]);
        assert_eq!(
            (total(numbers), total(1..4), total(doubled(&numbers))),
            (6, 6, 12)
        );
        assert_eq!(borrowed_count(&numbers[..]), 3);

        let named: Named<'_> = numbers.par_iter().map(|n| n + 1);
        assert_eq!(format!("{named:?}"), "Map { .. }");
        assert_eq!(
            named.map(Some).collect::<Option<Bag>>(),
            Some(Bag(vec![2, 3, 4]))
        );
        assert_eq!(
            doubled(&numbers).partition(|n| *n == 4),
            (Bag(vec![4]), Bag(vec![2, 6]))
        );
    });
}

fn twice(items: impl ParallelIterator<Item = u32> + Clone) -> u32 {
    items.clone().chain(items).sum()
}

fn to_cow<'a, B, T: Send>(items: impl ParallelIterator<Item = T>) -> Cow<'a, B>
where
    B: ?Sized + ToOwned<Owned: FromParallelIterator<T>>,
{
    items.collect()
}

fn sum_of_borrowed<C>(items: C) -> u32
where
    for<'a> &'a C: IntoParallelIterator<Item = &'a u32>,
{
    items.par_iter().sum()
}

fn rows<'a, C>(columns: &'a (C, C)) -> usize
where
    C: IntoParallelRefIterator<'a, Iter: IndexedParallelIterator>,
{
    columns.into_par_iter().len()
}

#[test]
fn bounds_and_type_parameters_are_those_of_rayon() {
    in_each_pool(|| {
        assert_eq!(sum_of_borrowed(vec![1, 2]), 3);
        assert_eq!(rows(&(vec![1, 2], vec![3])), 1);
        assert_eq!(twice((1..4).par_bridge()), 12);
        assert_eq!(to_cow::<str, _>(['a', 'b'].par_iter()), "ab");
        let pairs: MultiZip<(slice::Iter<'_, u32>, range::Iter<u32>)> =
            (&[1, 2], 3..9).into_par_iter();
        assert_eq!(twice(pairs.map(|(a, b)| a * b)), 22);
    });
}

/// A module of ours with one of these names would make it ambiguous.
#[test]
fn a_glob_of_the_root_goes_with_a_glob_of_std() {
    use ::scheduler::*;
    use ::std::*;

    let ones: vec::Vec<u8> = parallel_map(|_| 1, 0..2);
    assert!(iter::repeat_n(slice::from_ref(&1), 2).eq(ones.chunks(1)));
}
