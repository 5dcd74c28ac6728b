//! Which iterator each of std's collections becomes.

use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::ops::RangeBounds;

use super::array;
use super::slice::Iter;
use super::slice_mut::IterMut;
use super::vec::IntoIter;
use crate::parallel_iter::Chain;
use crate::prelude::*;

/// Each row reads `[generics] collection => iterator, how to make it;`.
macro_rules! become_iterators {
    ($([$($generics:tt)*] $collection:ty => $iter:ty, |$this:ident| $make:expr;)+) => {$(
        impl<$($generics)*> IntoParallelIterator for $collection {
            type Iter = $iter;
            type Item = <$iter as ParallelIterator>::Item;

            fn into_par_iter(self) -> Self::Iter {
                let $this = self;
                $make
            }
        }
    )+};
}

become_iterators! {
    ['a, T: Sync] &'a [T] => Iter<'a, T>, |slice| Iter { slice };
    ['a, T: Sync] &'a Vec<T> => Iter<'a, T>, |slice| Iter { slice };
    ['a, T: Sync] &'a Box<[T]> => Iter<'a, T>, |slice| Iter { slice };
    ['a, T: Sync, const N: usize] &'a [T; N] => Iter<'a, T>, |slice| Iter { slice };

    ['a, T: Send] &'a mut [T] => IterMut<'a, T>, |slice| IterMut::new(slice);
    ['a, T: Send] &'a mut Vec<T> => IterMut<'a, T>, |slice| IterMut::new(slice);
    ['a, T: Send] &'a mut Box<[T]> => IterMut<'a, T>, |slice| IterMut::new(slice);
    ['a, T: Send, const N: usize] &'a mut [T; N] => IterMut<'a, T>, |slice| IterMut::new(slice);

    [T: Send] Vec<T> => IntoIter<T>, |items| IntoIter::new(items);
    [T: Send] Box<[T]> => IntoIter<T>, |items| IntoIter::new(items.into());
    [T: Send] VecDeque<T> => IntoIter<T>, |items| IntoIter::new(items.into());
    [T: Send, const N: usize] [T; N] => array::IntoIter<T, N>, |items| array::IntoIter::new(items.map(Some), N);

    [T: Send] Option<T> => array::IntoIter<T, 1>, |item| {
        let len = usize::from(item.is_some());
        array::IntoIter::new([item], len)
    };
    ['a, T: Sync] &'a Option<T> => array::IntoIter<&'a T, 1>, |item| item.as_ref().into_par_iter();
    ['a, T: Send] &'a mut Option<T> => array::IntoIter<&'a mut T, 1>, |item| item.as_mut().into_par_iter();
    [T: Send, E] Result<T, E> => array::IntoIter<T, 1>, |item| item.ok().into_par_iter();
    ['a, T: Sync, E] &'a Result<T, E> => array::IntoIter<&'a T, 1>, |item| item.as_ref().into_par_iter();
    ['a, T: Send, E] &'a mut Result<T, E> => array::IntoIter<&'a mut T, 1>, |item| item.as_mut().into_par_iter();

    ['a, T: Sync] &'a VecDeque<T> => Chain<Iter<'a, T>, Iter<'a, T>>, |deque| {
        let (front, back) = deque.as_slices();
        front.into_par_iter().chain(back)
    };
    ['a, T: Send] &'a mut VecDeque<T> => Chain<IterMut<'a, T>, IterMut<'a, T>>, |deque| {
        let (front, back) = deque.as_mut_slices();
        front.into_par_iter().chain(back)
    };
}

/// For collections that have no way to reach their nth item: a serial pass gathers the items, or
/// the references to them, in the collection's own order.
macro_rules! gather_first {
    ($([$($generics:tt)*] $collection:ty => $item:ty;)+) => {
        become_iterators! {$(
            [$($generics)*] $collection => IntoIter<$item>,
                |items| IntoIter::new(items.into_iter().collect());
        )+}
    };
}

gather_first! {
    [K: Send, V: Send, S] HashMap<K, V, S> => (K, V);
    ['a, K: Sync, V: Sync, S] &'a HashMap<K, V, S> => (&'a K, &'a V);
    ['a, K: Sync, V: Send, S] &'a mut HashMap<K, V, S> => (&'a K, &'a mut V);
    [K: Send, V: Send] BTreeMap<K, V> => (K, V);
    ['a, K: Sync, V: Sync] &'a BTreeMap<K, V> => (&'a K, &'a V);
    ['a, K: Sync, V: Send] &'a mut BTreeMap<K, V> => (&'a K, &'a mut V);
    [T: Send, S] HashSet<T, S> => T;
    ['a, T: Sync, S] &'a HashSet<T, S> => &'a T;
    [T: Send] BTreeSet<T> => T;
    ['a, T: Sync] &'a BTreeSet<T> => &'a T;
    [T: Send] BinaryHeap<T> => T;
    ['a, T: Sync] &'a BinaryHeap<T> => &'a T;
    [T: Send] LinkedList<T> => T;
    ['a, T: Sync] &'a LinkedList<T> => &'a T;
    ['a, T: Send] &'a mut LinkedList<T> => &'a mut T;
}

/// These too are gathered first, so they are empty at once.
macro_rules! drain_first {
    ($([$($generics:tt)*] $collection:ty => $item:ty;)+) => {$(
        impl<$($generics)*> ParallelDrainFull for &mut $collection {
            type Iter = IntoIter<$item>;
            type Item = $item;

            fn par_drain(self) -> Self::Iter {
                IntoIter::new(self.drain().collect())
            }
        }
    )+};
}

drain_first! {
    [K: Send, V: Send, S] HashMap<K, V, S> => (K, V);
    [T: Send, S] HashSet<T, S> => T;
    [T: Send] BinaryHeap<T> => T;
}

impl<T: Send> ParallelDrainRange for &mut VecDeque<T> {
    type Iter = IntoIter<T>;
    type Item = T;

    #[track_caller]
    fn par_drain<R: RangeBounds<usize>>(self, range: R) -> IntoIter<T> {
        IntoIter::new(self.drain(range).collect())
    }
}
