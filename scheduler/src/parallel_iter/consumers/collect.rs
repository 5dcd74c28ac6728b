//! Collecting. The items are made in parallel and land in a `Vec` or a `String`, in order. Any other collection
//! is built from that on the caller's thread, so it treats duplicates as it always does.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::ffi::OsString;
use std::ops::ControlFlow::{Break, Continue};
use std::rc::Rc;
use std::sync::Arc;

use super::fill::append_exact;
use super::gather::gather;
use crate::parallel_iter::Either;
use crate::parallel_iter::adapters::until::gather_until;
use crate::prelude::*;

pub(crate) fn append<I: ParallelIterator>(iter: I, target: &mut Vec<I::Item>) {
    match iter.opt_len() {
        Some(_) => append_exact(iter, |item| (item, ()), (target, &mut Vec::new())),
        None => gather::<Vec<_>, I>(iter).append_to(target),
    }
}

pub(crate) fn append_pairs<A: Send, B: Send>(
    pairs: impl ParallelIterator<Item = (A, B)>,
    targets: (&mut Vec<A>, &mut Vec<B>),
) {
    if pairs.opt_len().is_some() {
        return append_exact(pairs, |pair| pair, targets);
    }
    let (left, right) = gather::<(Vec<A>, Vec<B>), _>(pairs).unzip();
    targets.0.par_extend(left);
    targets.1.par_extend(right);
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
    [T,] Box<[T]>, [T,] Rc<[T]>, [T,] Arc<[T]>,
}

collect_and_extend_as_std_does! {
    [K, V, S,] HashMap<K, V, S>, [K, V,] BTreeMap<K, V>, [T, S,] HashSet<T, S>, [T,] BTreeSet<T>,
    [T,] VecDeque<T>, [T,] BinaryHeap<T>, [T,] LinkedList<T>, [] OsString, [] (),
}

impl<T: Send> ParallelExtend<T> for String
where
    Self: Extend<T>,
{
    fn par_extend<I: IntoParallelIterator<Item = T>>(&mut self, items: I) {
        for piece in gather::<String, _>(items.into_par_iter()).into_each() {
            match self.capacity() {
                0 => *self = piece,
                _ => self.push_str(&piece),
            }
        }
    }
}

impl<T: Send> FromParallelIterator<T> for String
where
    Self: Extend<T>,
{
    fn from_par_iter<I: IntoParallelIterator<Item = T>>(items: I) -> Self {
        let mut text = String::new();
        text.par_extend(items);
        text
    }
}

impl<T: Send> FromParallelIterator<T> for Box<str>
where
    String: Extend<T>,
{
    fn from_par_iter<I: IntoParallelIterator<Item = T>>(items: I) -> Self {
        String::from_par_iter(items).into()
    }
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
        let test = |item| match item {
            Ok(value) if !C::par_stops_at(&value) => Continue(value),
            failure => Break(failure),
        };
        let (values, failure) = gather_until(items.into_par_iter(), test);
        if let Some(failure) = failure {
            // Before the result is made, because Rust leaks a return value if a local's destructor
            // panics.
            drop(values);
            return failure.map(|value| C::from_par_iter([value]));
        }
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

/// Lets a pair of collections be made from, and extended by, an item that holds an `A` and a `B`, or one of them.
macro_rules! two_collections {
    ($($item:ty, |$items:ident| $vectors:expr;)+) => {$(
        impl<A: Send, B: Send, FromA, FromB> FromParallelIterator<$item> for (FromA, FromB)
        where
            FromA: Default + ParallelExtend<A>,
            FromB: Default + ParallelExtend<B>,
        {
            fn from_par_iter<I: IntoParallelIterator<Item = $item>>(items: I) -> Self {
                let mut pair = Self::default();
                pair.par_extend(items);
                pair
            }
        }

        impl<A: Send, B: Send, FromA, FromB> ParallelExtend<$item> for (FromA, FromB)
        where
            FromA: ParallelExtend<A>,
            FromB: ParallelExtend<B>,
        {
            fn par_extend<I: IntoParallelIterator<Item = $item>>(&mut self, items: I) {
                let $items = items.into_par_iter();
                let (left, right) = $vectors;
                self.0.par_extend(left);
                self.1.par_extend(right);
            }
        }
    )+};
}

two_collections! {
    (A, B), |pairs| {
        let (mut left, mut right) = (Vec::new(), Vec::new());
        append_pairs(pairs, (&mut left, &mut right));
        (left, right)
    };
    Either<A, B>, |items| gather::<(Vec<A>, Vec<B>), _>(items).unzip();
}
