//! Collecting. The items are made in parallel and land in a `Vec`, in order. Any other collection
//! is built from that on the caller's thread, so it treats duplicates as it always does.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::ffi::OsString;
use std::rc::Rc;
use std::sync::Arc;

use super::fill::append_exact;
use super::nested::Collect;
use super::runs::{Runs, concatenate};
use super::search::{Wanted, search};
use crate::parallel_iter::drive;
use crate::prelude::*;

pub(crate) fn append<I: ParallelIterator>(iter: I, target: &mut Vec<I::Item>) {
    match iter.par_nested(&Collect) {
        Ok(buffers) => concatenate(buffers.unwrap_or_default(), target),
        Err(iter) => append_by_position(iter, target),
    }
}

pub(super) fn append_by_position<I: ParallelIterator>(iter: I, target: &mut Vec<I::Item>) {
    if iter.opt_len().is_some() {
        return append_exact(iter, target);
    }
    let runs = Runs::<Vec<I::Item>>::new();
    drive::for_each_in_runs(
        iter,
        || runs.start(),
        |run, chunk| {
            let buffer = run.buffer(chunk.range().start);
            chunk.push_on(buffer);
        },
    );
    concatenate(runs.into_buffers(), target);
}

fn to_vec<T: Send>(items: impl IntoParallelIterator<Item = T>) -> Vec<T> {
    let mut vec = Vec::new();
    items.into_par_iter().par_append_to(&mut vec);
    vec
}

impl<T: Send> FromParallelIterator<T> for Vec<T> {
    fn from_par_iter<I: IntoParallelIterator<Item = T>>(items: I) -> Self {
        to_vec(items)
    }
}

impl<T: Send> ParallelExtend<T> for Vec<T> {
    fn par_extend<I: IntoParallelIterator<Item = T>>(&mut self, items: I) {
        items.into_par_iter().par_append_to(self);
    }
}

impl<'a, T: Copy + Send + Sync> ParallelExtend<&'a T> for Vec<T> {
    fn par_extend<I: IntoParallelIterator<Item = &'a T>>(&mut self, items: I) {
        items.into_par_iter().copied().par_append_to(self);
    }
}

/// Lets these collections be made from whatever they can be made from serially.
macro_rules! collect_as_std_does {
    ($([$($generics:tt)*] $collection:ty),+ $(,)?) => {$(
        impl<$($generics)* Item: Send> FromParallelIterator<Item> for $collection
        where
            Self: FromIterator<Item>,
        {
            fn from_par_iter<I: IntoParallelIterator<Item = Item>>(items: I) -> Self {
                to_vec(items).into_iter().collect()
            }
        }
    )+};
}

/// The same, and extended by whatever they can be extended by serially.
macro_rules! collect_and_extend_as_std_does {
    ($([$($generics:tt)*] $collection:ty),+ $(,)?) => {$(
        collect_as_std_does!([$($generics)*] $collection);

        impl<$($generics)* Item: Send> ParallelExtend<Item> for $collection
        where
            Self: Extend<Item>,
        {
            fn par_extend<I: IntoParallelIterator<Item = Item>>(&mut self, items: I) {
                self.extend(to_vec(items));
            }
        }
    )+};
}

collect_as_std_does! {
    [T,] Box<[T]>, [T,] Rc<[T]>, [T,] Arc<[T]>, [] Box<str>,
}

collect_and_extend_as_std_does! {
    [K, V, S,] HashMap<K, V, S>, [K, V,] BTreeMap<K, V>, [T, S,] HashSet<T, S>, [T,] BTreeSet<T>,
    [T,] VecDeque<T>, [T,] BinaryHeap<T>, [T,] LinkedList<T>, [] String, [] OsString, [] (),
}

impl<B, T: Send> FromParallelIterator<T> for Cow<'_, B>
where
    B: ?Sized + ToOwned<Owned: FromParallelIterator<T>>,
{
    fn from_par_iter<I: IntoParallelIterator<Item = T>>(items: I) -> Self {
        Cow::Owned(B::Owned::from_par_iter(items))
    }
}

impl<C, T: Send, E: Send> FromParallelIterator<Result<T, E>> for Result<C, E>
where
    C: FromParallelIterator<T>,
{
    fn from_par_iter<I: IntoParallelIterator<Item = Result<T, E>>>(items: I) -> Self {
        let runs = Runs::<Vec<T>>::new();
        let failure = search(
            items.into_par_iter(),
            Wanted::First,
            || runs.start(),
            |run, chunk, limit| {
                let buffer = run.buffer(chunk.range().start);
                limit.find_map(chunk, |item| match item {
                    Ok(value) if !C::par_stops_at(&value) => {
                        buffer.push(value);
                        None
                    }
                    failure => Some(failure),
                })
            },
        );
        if let Some(failure) = failure {
            // Before the result is made, because Rust leaks a return value if a local's destructor
            // panics.
            drop(runs);
            return failure.map(|value| C::from_par_iter([value]));
        }
        let mut values = Vec::new();
        concatenate(runs.into_buffers(), &mut values);
        Ok(C::from_par_iter(values))
    }

    fn par_stops_at(item: &Result<T, E>) -> bool {
        item.as_ref().map_or(true, C::par_stops_at)
    }
}

impl<C: FromParallelIterator<T>, T: Send> FromParallelIterator<Option<T>> for Option<C> {
    fn from_par_iter<I: IntoParallelIterator<Item = Option<T>>>(items: I) -> Self {
        let results = items.into_par_iter().map(|item| item.ok_or(()));
        results.collect::<Result<C, ()>>().ok()
    }

    fn par_stops_at(item: &Option<T>) -> bool {
        item.as_ref().is_none_or(C::par_stops_at)
    }
}

impl<A: Send, B: Send, FromA, FromB> FromParallelIterator<(A, B)> for (FromA, FromB)
where
    FromA: Default + ParallelExtend<A>,
    FromB: Default + ParallelExtend<B>,
{
    fn from_par_iter<I: IntoParallelIterator<Item = (A, B)>>(items: I) -> Self {
        let mut pair = Self::default();
        pair.par_extend(items);
        pair
    }
}

impl<A: Send, B: Send, FromA, FromB> ParallelExtend<(A, B)> for (FromA, FromB)
where
    FromA: ParallelExtend<A>,
    FromB: ParallelExtend<B>,
{
    fn par_extend<I: IntoParallelIterator<Item = (A, B)>>(&mut self, items: I) {
        extend_both(self, items.into_par_iter(), |(a, b), left, right| {
            left.push(a);
            right.push(b);
        });
    }
}

pub(crate) fn partition<I: ParallelIterator, A, B>(
    iter: I,
    goes_left: impl Fn(&I::Item) -> bool + Sync,
) -> (A, B)
where
    A: Default + ParallelExtend<I::Item>,
    B: Default + ParallelExtend<I::Item>,
{
    let mut pair = Default::default();
    extend_both(&mut pair, iter, |item, left, right| {
        match goes_left(&item) {
            true => left.push(item),
            false => right.push(item),
        }
    });
    pair
}

/// Extends two collections in one pass, with what `deal` gives to each.
fn extend_both<I: ParallelIterator, A: Send, B: Send>(
    targets: &mut (impl ParallelExtend<A>, impl ParallelExtend<B>),
    iter: I,
    deal: impl Fn(I::Item, &mut Vec<A>, &mut Vec<B>) + Sync,
) {
    let runs = Runs::<(Vec<A>, Vec<B>)>::new();
    drive::for_each_in_runs(
        iter,
        || runs.start(),
        |run, chunk| {
            let (left, right) = run.buffer(chunk.range().start);
            chunk.items().for_each(|item| deal(item, left, right));
        },
    );
    let (lefts, rights) = runs.into_buffers().into_iter().unzip();
    let (mut left, mut right) = (Vec::new(), Vec::new());
    concatenate(lefts, &mut left);
    concatenate(rights, &mut right);
    targets.0.par_extend(left);
    targets.1.par_extend(right);
}
