//! The methods of every parallel iterator.
//!
//! **Trusted.** Unsafe code relies on `opt_len` being the number of positions.

use std::cmp::{self, Ordering};
use std::iter::{Product, Sum};

use super::consumers::collect;
use super::consumers::nested::{self, Consumer, Nested};
use super::consumers::search::{self, Try, Wanted};
use super::drive::{self, Claim};
use super::shape::Shape;
use super::{
    Chain, Cloned, Copied, Filter, FilterMap, FlatMap, FlatMapIter, Flatten, FlattenIter, Fold,
    FromParallelIterator, Inspect, IntoParallelIterator, Map, MapInit, MapWith, ParallelExtend,
};

/// An iterator whose items are handled on the caller's thread and any that are free.
///
/// A method with a namesake in [`Iterator`] has the same result, but its closure is called in no
/// particular order. A panic stops the iterator, and is passed on once the running chunks have
/// ended. For a source of your own, implement [`ParallelSource`](super::ParallelSource).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a parallel iterator",
    note = "make one with `.par_iter()`, `.par_iter_mut()`, `.into_par_iter()` or `.par_bridge()`"
)]
pub trait ParallelIterator: Sized + Send + Sync {
    /// What it yields.
    type Item: Send;

    /// The positions. Unsafe code trusts that their number never changes, unless `par_items` has no
    /// use for them.
    #[doc(hidden)]
    fn par_shape(&self) -> Shape;

    /// The items at the positions of `claim`, in order.
    #[doc(hidden)]
    fn par_items(&self, claim: Claim) -> impl Iterator<Item = Self::Item>;

    /// Pushes the items at the positions of `claim` on `buffer`.
    #[doc(hidden)]
    #[inline]
    fn par_push_items(&self, claim: Claim, buffer: &mut Vec<Self::Item>) {
        self.par_items(claim).for_each(|item| buffer.push(item));
    }

    /// Appends all items to `target`. An iterator that is still a `Vec` has a shorter way.
    #[doc(hidden)]
    fn par_append_to(self, target: &mut Vec<Self::Item>) {
        collect::append(self, target);
    }

    /// Runs `consumer` on the inner iterators of a `flat_map` with few outer items, if this is one
    /// or is made from one. Otherwise gives `self` back, with no claim made.
    #[doc(hidden)]
    #[inline]
    fn par_nested<C: Consumer<Self::Item>>(self, _consumer: &C) -> Nested<C, Self> {
        Err(self)
    }

    /// The number of items, if that is known before they are made.
    fn opt_len(&self) -> Option<usize> {
        let shape = self.par_shape();
        shape.exact.then_some(shape.positions)
    }

    /// Replaces each item with `f(item)`.
    fn map<F: Fn(Self::Item) -> R + Sync + Send, R: Send>(self, f: F) -> Map<Self, F> {
        Map { base: self, f }
    }

    /// As `map`, with scratch state that `init` makes for each chunk. It need not be `Send`.
    fn map_init<F, INIT, T, R: Send>(self, init: INIT, f: F) -> MapInit<Self, INIT, F>
    where
        F: Fn(&mut T, Self::Item) -> R + Sync + Send,
        INIT: Fn() -> T + Sync + Send,
    {
        MapInit::new(self, init, f)
    }

    /// As `map`, with a clone of `state` for each chunk. It need not be `Sync`.
    fn map_with<F, T: Send + Clone, R: Send>(self, state: T, f: F) -> MapWith<Self, T, F>
    where
        F: Fn(&mut T, Self::Item) -> R + Sync + Send,
    {
        MapWith::new(self, state, f)
    }

    /// Clones what each item refers to.
    fn cloned<'a, T: 'a + Clone + Send>(self) -> Cloned<Self>
    where
        Self: ParallelIterator<Item = &'a T>,
    {
        Cloned { base: self }
    }

    /// Copies what each item refers to.
    fn copied<'a, T: 'a + Copy + Send>(self) -> Copied<Self>
    where
        Self: ParallelIterator<Item = &'a T>,
    {
        Copied { base: self }
    }

    /// Shows each item to `f` as it passes.
    fn inspect<F: Fn(&Self::Item) + Sync + Send>(self, f: F) -> Inspect<Self, F> {
        Inspect { base: self, f }
    }

    /// Keeps the items for which `f` is true.
    fn filter<F: Fn(&Self::Item) -> bool + Sync + Send>(self, f: F) -> Filter<Self, F> {
        Filter { base: self, f }
    }

    /// Keeps the values that `f` returns in a `Some`.
    fn filter_map<F, R: Send>(self, f: F) -> FilterMap<Self, F>
    where
        F: Fn(Self::Item) -> Option<R> + Sync + Send,
    {
        FilterMap { base: self, f }
    }

    /// Replaces each item with the items of the parallel iterator `f(item)`.
    ///
    /// Threads share out the outer items. If there are fewer than 32, they share out each inner
    /// iterator too, except in a search, `try_for_each`, `unzip`, `partition` or a `collect` that
    /// can fail, and where `chain`, `fold` or a method with scratch state follows.
    fn flat_map<F, R: IntoParallelIterator>(self, f: F) -> FlatMap<Self, F>
    where
        F: Fn(Self::Item) -> R + Sync + Send,
    {
        FlatMap { base: self, f }
    }

    /// Replaces each item with the items of the serial iterator `f(item)`.
    fn flat_map_iter<F, R: IntoIterator<Item: Send>>(self, f: F) -> FlatMapIter<Self, F>
    where
        F: Fn(Self::Item) -> R + Sync + Send,
    {
        FlatMapIter { base: self, f }
    }

    /// Short for `flat_map(|item| item)`.
    fn flatten(self) -> Flatten<Self>
    where
        Self::Item: IntoParallelIterator,
    {
        Flatten { base: self }
    }

    /// Short for `flat_map_iter(|item| item)`.
    fn flatten_iter(self) -> FlattenIter<Self>
    where
        Self::Item: IntoIterator<Item: Send>,
    {
        FlattenIter { base: self }
    }

    /// These items, and then those of `next`.
    fn chain<C: IntoParallelIterator<Item = Self::Item>>(self, next: C) -> Chain<Self, C::Iter> {
        Chain::new(self, next.into_par_iter())
    }

    /// Folds each leaf, starting from `identity()`, and yields the results in order.
    ///
    /// A leaf is a run of neighbouring items. There are up to 512, the same on any number of
    /// threads. If an accumulator is costly, ask for fewer with
    /// [`with_min_len`](super::IndexedParallelIterator::with_min_len).
    ///
    /// ```
    /// # use scheduler::prelude::*;
    /// let digits = (0..10).into_par_iter().fold(String::new, |text, n| text + &n.to_string());
    /// assert_eq!(digits.reduce(String::new, |a, b| a + &b), "0123456789");
    /// ```
    fn fold<T: Send, ID, F>(self, identity: ID, f: F) -> Fold<Self, ID, F>
    where
        ID: Fn() -> T + Sync + Send,
        F: Fn(T, Self::Item) -> T + Sync + Send,
    {
        Fold::new(self, identity, f)
    }

    /// Calls `f` with each item.
    fn for_each<F: Fn(Self::Item) + Sync + Send>(self, f: F) {
        if let Err(iter) = self.par_nested(&nested::ForEach(&f)) {
            drive::for_each(iter, move |chunk| chunk.items().for_each(&f));
        }
    }

    /// As `for_each`, with scratch state as in [`map_init`](Self::map_init).
    fn for_each_init<F, INIT, T>(self, init: INIT, f: F)
    where
        F: Fn(&mut T, Self::Item) + Sync + Send,
        INIT: Fn() -> T + Sync + Send,
    {
        self.map_init(init, f).for_each(drop);
    }

    /// As `for_each`, with a clone of `state` for each chunk.
    fn for_each_with<F, T: Send + Clone>(self, state: T, f: F)
    where
        F: Fn(&mut T, Self::Item) + Sync + Send,
    {
        self.map_with(state, f).for_each(drop);
    }

    /// Calls `f` with each item until it returns an `Err`, a `None` or a `Break`.
    ///
    /// Returns the first failure in the items' order. All items before it have been handled, and
    /// some after it may have been.
    ///
    /// ```
    /// # use scheduler::prelude::*;
    /// let check = |n| if n < 9 { Ok(()) } else { Err(n) };
    /// assert_eq!((0..u64::MAX).into_par_iter().try_for_each(check), Err(9));
    /// ```
    fn try_for_each<F: Fn(Self::Item) -> R + Sync + Send, R: Try + Send>(self, f: F) -> R {
        search::first_failure(self.map(f))
    }

    /// As `try_for_each`, with scratch state as in [`map_init`](Self::map_init).
    fn try_for_each_init<F, INIT, T, R: Try + Send>(self, init: INIT, f: F) -> R
    where
        F: Fn(&mut T, Self::Item) -> R + Sync + Send,
        INIT: Fn() -> T + Sync + Send,
    {
        search::first_failure(self.map_init(init, f))
    }

    /// As `try_for_each`, with a clone of `state` for each chunk.
    fn try_for_each_with<F, T: Send + Clone, R: Try + Send>(self, state: T, f: F) -> R
    where
        F: Fn(&mut T, Self::Item) -> R + Sync + Send,
    {
        search::first_failure(self.map_with(state, f))
    }

    /// Combines `identity()` and all items by `f`, which must be associative but need not commute.
    fn reduce<F, ID>(self, identity: ID, f: F) -> Self::Item
    where
        F: Fn(Self::Item, Self::Item) -> Self::Item + Sync + Send,
        ID: Fn() -> Self::Item + Sync + Send,
    {
        self.reduce_with(&f).into_iter().fold(identity(), &f)
    }

    /// As [`reduce`](Self::reduce), but `None` if there are no items.
    fn reduce_with<F>(self, f: F) -> Option<Self::Item>
    where
        F: Fn(Self::Item, Self::Item) -> Self::Item + Sync + Send,
    {
        nested::consume(self, &nested::Reduce(f))
    }

    /// Adds the items. Floats round the same on every run, though not as in a serial sum.
    fn sum<S: Send + Sum<Self::Item> + Sum<S>>(self) -> S {
        nested::Sum::of(self)
    }

    /// Multiplies the items, in the grouping of [`sum`](Self::sum).
    fn product<P: Send + Product<Self::Item> + Product<P>>(self) -> P {
        nested::Product::of(self)
    }

    /// Makes all items, and counts them.
    fn count(self) -> usize {
        nested::consume(self, &nested::Count).unwrap_or(0)
    }

    /// The least item; of equals, the first.
    fn min(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        self.min_by(Ord::cmp)
    }

    /// The least item by `compare`; of equals, the first.
    fn min_by<F>(self, compare: F) -> Option<Self::Item>
    where
        F: Fn(&Self::Item, &Self::Item) -> Ordering + Sync + Send,
    {
        self.reduce_with(|a, b| cmp::min_by(a, b, &compare))
    }

    /// The item with the least key; of equals, the first.
    fn min_by_key<K: Ord + Send, F>(self, key: F) -> Option<Self::Item>
    where
        F: Fn(&Self::Item) -> K + Sync + Send,
    {
        let keyed = self.map(|item| (key(&item), item));
        Some(keyed.min_by(|a, b| a.0.cmp(&b.0))?.1)
    }

    /// The greatest item; of equals, the last.
    fn max(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        self.max_by(Ord::cmp)
    }

    /// The greatest item by `compare`; of equals, the last.
    fn max_by<F>(self, compare: F) -> Option<Self::Item>
    where
        F: Fn(&Self::Item, &Self::Item) -> Ordering + Sync + Send,
    {
        self.reduce_with(|a, b| cmp::max_by(a, b, &compare))
    }

    /// The item with the greatest key; of equals, the last.
    fn max_by_key<K: Ord + Send, F>(self, key: F) -> Option<Self::Item>
    where
        F: Fn(&Self::Item) -> K + Sync + Send,
    {
        let keyed = self.map(|item| (key(&item), item));
        Some(keyed.max_by(|a, b| a.0.cmp(&b.0))?.1)
    }

    /// Whether `f` is true of some item. Stops once it is.
    fn any<F: Fn(Self::Item) -> bool + Sync + Send>(self, f: F) -> bool {
        self.map(f).find_any(|&holds| holds).is_some()
    }

    /// Whether `f` is true of every item. Stops once it is not.
    fn all<F: Fn(Self::Item) -> bool + Sync + Send>(self, f: F) -> bool {
        self.map(f).find_any(|&holds| !holds).is_none()
    }

    /// An item for which `f` is true: whichever a thread comes to soonest.
    fn find_any<F: Fn(&Self::Item) -> bool + Sync + Send>(self, f: F) -> Option<Self::Item> {
        self.find_map_any(|item| f(&item).then_some(item))
    }

    /// The first item for which `f` is true. `f` may see some later items too.
    fn find_first<F: Fn(&Self::Item) -> bool + Sync + Send>(self, f: F) -> Option<Self::Item> {
        self.find_map_first(|item| f(&item).then_some(item))
    }

    /// A `Some` that `f` returns: whichever a thread comes to soonest.
    fn find_map_any<F: Fn(Self::Item) -> Option<R> + Sync + Send, R: Send>(
        self,
        f: F,
    ) -> Option<R> {
        search::find_map(self, Wanted::Any, f)
    }

    /// The first `Some` that `f` returns, in the items' order.
    fn find_map_first<F, R: Send>(self, f: F) -> Option<R>
    where
        F: Fn(Self::Item) -> Option<R> + Sync + Send,
    {
        search::find_map(self, Wanted::First, f)
    }

    /// Gathers the items, in order. A `Result` or an `Option` stops at the first failure.
    ///
    /// ```
    /// # use scheduler::prelude::*;
    /// let numbers: Result<Vec<u8>, _> = ["1", "2"].par_iter().map(|text| text.parse()).collect();
    /// assert_eq!(numbers, Ok(vec![1, 2]));
    /// ```
    fn collect<C: FromParallelIterator<Self::Item>>(self) -> C {
        C::from_par_iter(self)
    }

    /// Gathers the two halves of each pair in two collections.
    fn unzip<A: Send, B: Send, FromA, FromB>(self) -> (FromA, FromB)
    where
        Self: ParallelIterator<Item = (A, B)>,
        FromA: Default + ParallelExtend<A>,
        FromB: Default + ParallelExtend<B>,
    {
        self.collect()
    }

    /// Gathers the items for which `f` is true, and apart from them the others.
    fn partition<A, B, F>(self, f: F) -> (A, B)
    where
        A: Default + ParallelExtend<Self::Item>,
        B: Default + ParallelExtend<Self::Item>,
        F: Fn(&Self::Item) -> bool + Sync + Send,
    {
        collect::partition(self, f)
    }
}
