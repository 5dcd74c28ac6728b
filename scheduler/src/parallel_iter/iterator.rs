//! The methods of every parallel iterator.
//!
//! **Trusted.** Unsafe code relies on `opt_len` being the number of positions.

use std::cmp::{self, Ordering};
use std::collections::LinkedList;
use std::iter::{self, Product, Sum};
use std::marker::PhantomData;

use super::adapters::fold::{Always, Trying};
use super::adapters::mapping::{
    Changes, Clones, Copies, Countdown, Keeps, Looks, Same, SkipsWhile,
};
use super::adapters::stage::{Inners, SerialInners, Somes};
use super::adapters::tuning::Counted;
use super::consumer::{Consumer, SinkOf};
use super::consumers::gather::Gather;
use super::consumers::{collect, reduce, search};
use super::convert::Inner;
use super::drive::{self, Claim, consume};
use super::fallible::{Try, try_fold};
use super::make::Original;
use super::shape::Shape;
use super::{
    Chain, Cloned, Copied, Either, Filter, FilterMap, FlatMap, FlatMapIter, Flatten, FlattenIter,
    Fold, FoldWith, FromParallelIterator, IndexedParallelIterator, Inspect, Intersperse,
    IntoParallelIterator, Map, MapInit, MapWith, PanicFuse, ParallelExtend, SkipAny, SkipAnyWhile,
    TakeAny, TakeAnyWhile, TryFold, TryFoldWith, Update, WhileSome,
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

    /// What a thread keeps from one call of `par_items` to the next.
    #[doc(hidden)]
    type ParScratch: Default;

    /// The positions. Unsafe code trusts that their number never changes, unless `par_items` has no
    /// use for them.
    #[doc(hidden)]
    fn par_shape(&self) -> Shape;

    /// The items at the positions of `claim`, in order. An iterator that is never exact and has its own
    /// `par_drive` is not asked for them.
    #[doc(hidden)]
    fn par_items(&self, _: &mut Self::ParScratch, _: Claim) -> impl Iterator<Item = Self::Item> {
        iter::from_fn(|| unreachable!("this iterator has no items by position"))
    }

    /// Adds all items to `sink`.
    #[doc(hidden)]
    #[inline]
    fn par_drive<C: Consumer<Self::Item>>(self, consumer: &C, sink: SinkOf<'_, C>) {
        drive::pull(self, consumer, sink);
    }

    /// Appends all items to `target`. An iterator that is still a `Vec` has a shorter way.
    #[doc(hidden)]
    fn par_append_to(self, target: &mut Vec<Self::Item>) {
        collect::append(self, target);
    }

    /// The number of items, if that is known before they are made.
    fn opt_len(&self) -> Option<usize> {
        let shape = self.par_shape();
        shape.exact.then_some(shape.positions)
    }

    /// Replaces each item with `f(item)`.
    fn map<F: Fn(Self::Item) -> R + Sync + Send, R: Send>(self, f: F) -> Map<Self, F> {
        Map::new(self, f)
    }

    /// As `map`, with scratch state that `init` makes a few times for each thread. It need not be `Send`.
    fn map_init<F, INIT, T, R: Send>(self, init: INIT, f: F) -> MapInit<Self, INIT, F>
    where
        F: Fn(&mut T, Self::Item) -> R + Sync + Send,
        INIT: Fn() -> T + Sync + Send,
    {
        MapInit::new(self, init, f)
    }

    /// As `map`, with a few clones of `state` for each thread. It need not be `Sync`.
    fn map_with<F, T: Send + Clone, R: Send>(self, state: T, f: F) -> MapWith<Self, T, F>
    where
        F: Fn(&mut T, Self::Item) -> R + Sync + Send,
    {
        MapWith::new(self, Original::new(state), f)
    }

    /// Clones what each item refers to.
    fn cloned<'a, T: 'a + Clone + Send>(self) -> Cloned<Self>
    where
        Self: ParallelIterator<Item = &'a T>,
    {
        Cloned::new(self, Clones)
    }

    /// Copies what each item refers to.
    fn copied<'a, T: 'a + Copy + Send>(self) -> Copied<Self>
    where
        Self: ParallelIterator<Item = &'a T>,
    {
        Copied::new(self, Copies)
    }

    /// Shows each item to `f` as it passes.
    fn inspect<F: Fn(&Self::Item) + Sync + Send>(self, f: F) -> Inspect<Self, F> {
        Inspect::new(self, Looks(f))
    }

    /// Lets `f` change each item as it passes.
    fn update<F: Fn(&mut Self::Item) + Sync + Send>(self, f: F) -> Update<Self, F> {
        Update::new(self, Changes(f))
    }

    /// Changes nothing: a panic stops every iterator, once the running chunks have ended.
    fn panic_fuse(self) -> PanicFuse<Self> {
        PanicFuse::new(self, Same)
    }

    /// Keeps the items for which `f` is true.
    fn filter<F: Fn(&Self::Item) -> bool + Sync + Send>(self, f: F) -> Filter<Self, F> {
        Filter::new(self, Somes(Keeps(f)))
    }

    /// Keeps the values that `f` returns in a `Some`.
    fn filter_map<F, R: Send>(self, f: F) -> FilterMap<Self, F>
    where
        F: Fn(Self::Item) -> Option<R> + Sync + Send,
    {
        FilterMap::new(self, Somes(f))
    }

    /// Replaces each item with the items of the parallel iterator `f(item)`.
    ///
    /// Threads share out the outer items, and each inner iterator too, unless it is short and one of many.
    fn flat_map<F, R: Inner>(self, f: F) -> FlatMap<Self, F>
    where
        F: Fn(Self::Item) -> R + Sync + Send,
    {
        FlatMap::new(self, Inners(f))
    }

    /// Replaces each item with the items of the serial iterator `f(item)`.
    fn flat_map_iter<F, R: IntoIterator<Item: Send>>(self, f: F) -> FlatMapIter<Self, F>
    where
        F: Fn(Self::Item) -> R + Sync + Send,
    {
        FlatMapIter::new(self, SerialInners(f))
    }

    /// Short for `flat_map(|item| item)`.
    fn flatten(self) -> Flatten<Self>
    where
        Self::Item: Inner,
    {
        Flatten::new(self, Inners(Same))
    }

    /// Short for `flat_map_iter(|item| item)`.
    fn flatten_iter(self) -> FlattenIter<Self>
    where
        Self::Item: IntoIterator<Item: Send>,
    {
        FlattenIter::new(self, SerialInners(Same))
    }

    /// These items, and then those of `next`.
    fn chain<C: IntoParallelIterator<Item = Self::Item>>(self, next: C) -> Chain<Self, C::Iter> {
        Chain::new(self, next.into_par_iter())
    }

    /// Puts a clone of `separator` between each two items. Items that cannot be counted are collected first.
    fn intersperse(self, separator: Self::Item) -> Intersperse<Self>
    where
        Self::Item: Clone,
    {
        let separator = Original::new(separator);
        Intersperse {
            base: self,
            separator,
        }
    }

    /// The values up to the first `None`. Closures may see some later ones, but no result has them.
    ///
    /// ```
    /// # use scheduler::prelude::*;
    /// let squares = (0..=u8::MAX).into_par_iter().map(|n| n.checked_mul(n)).while_some();
    /// assert_eq!(squares.max(), Some(225));
    /// ```
    fn while_some<T: Send>(self) -> WhileSome<Self>
    where
        Self: ParallelIterator<Item = Option<T>>,
    {
        WhileSome { base: self }
    }

    /// The items up to the first for which `f` is false, as in [`while_some`](Self::while_some).
    fn take_any_while<F: Fn(&Self::Item) -> bool + Sync + Send>(
        self,
        f: F,
    ) -> TakeAnyWhile<Self, F> {
        TakeAnyWhile { base: self, f }
    }

    /// At most `count` items: whichever the threads come to soonest.
    fn take_any(self, count: usize) -> TakeAny<Self> {
        TakeAny { base: self, count }
    }

    /// All but `count` items: whichever the threads come to soonest.
    fn skip_any(self, count: usize) -> SkipAny<Self> {
        SkipAny::new(self, Somes(Countdown(count.into())))
    }

    /// Skips items until some thread comes to one for which `f` is false.
    fn skip_any_while<F: Fn(&Self::Item) -> bool + Sync + Send>(
        self,
        f: F,
    ) -> SkipAnyWhile<Self, F> {
        SkipAnyWhile::new(self, Somes(SkipsWhile(f, false.into())))
    }

    /// Folds each leaf, starting from `identity()`, and yields the results in order.
    ///
    /// A leaf is a run of neighbouring items. They are the same on any number of threads, and a million items have
    /// at most 30. But after a `flat_map`, a long inner iterator may get some more accumulators that need no drop.
    /// For many threads, ask for more with
    /// [`with_max_len`](super::IndexedParallelIterator::with_max_len).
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
        Fold::new(self, Always(identity, f))
    }

    /// As [`fold`](Self::fold), starting from clones of `start`.
    fn fold_with<F, T: Send + Clone>(self, start: T, f: F) -> FoldWith<Self, T, F>
    where
        F: Fn(T, Self::Item) -> T + Sync + Send,
    {
        FoldWith::new(self, Always(Original::new(start), f))
    }

    /// As [`fold`](Self::fold), but a leaf ends at its first failure, and yields that.
    ///
    /// ```
    /// # use scheduler::prelude::*;
    /// let sums = (1..=22).into_par_iter().try_fold(|| 0_u8, u8::checked_add);
    /// assert_eq!(sums.try_reduce(|| 0, u8::checked_add), Some(253));
    /// ```
    fn try_fold<T, R: Try<Output = T> + Send, ID, F>(
        self,
        identity: ID,
        f: F,
    ) -> TryFold<Self, R, ID, F>
    where
        ID: Fn() -> T + Sync + Send,
        F: Fn(T, Self::Item) -> R + Sync + Send,
    {
        TryFold::new(self, Trying::new(identity, f))
    }

    /// As [`try_fold`](Self::try_fold), starting from clones of `start`.
    fn try_fold_with<F, T: Send + Clone, R>(self, start: T, f: F) -> TryFoldWith<Self, T, R, F>
    where
        F: Fn(T, Self::Item) -> R + Sync + Send,
        R: Try<Output = T> + Send,
    {
        TryFoldWith::new(self, Trying::new(Original::new(start), f))
    }

    /// Calls `f` with each item.
    fn for_each<F: Fn(Self::Item) + Sync + Send>(self, f: F) {
        consume(self, reduce::ForEach(f));
    }

    /// As `for_each`, with scratch state as in [`map_init`](Self::map_init).
    fn for_each_init<F, INIT, T>(self, init: INIT, f: F)
    where
        F: Fn(&mut T, Self::Item) + Sync + Send,
        INIT: Fn() -> T + Sync + Send,
    {
        self.map_init(init, f).for_each(drop);
    }

    /// As `for_each`, with clones of `state` as in [`map_with`](Self::map_with).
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
    fn try_for_each<F: Fn(Self::Item) -> R + Sync + Send, R: Try<Output = ()> + Send>(
        self,
        f: F,
    ) -> R {
        let failure = self.find_map_first(|item| f(item).branch().break_value());
        failure.unwrap_or_else(|| R::from_output(()))
    }

    /// As `try_for_each`, with scratch state as in [`map_init`](Self::map_init).
    fn try_for_each_init<F, INIT, T, R: Try<Output = ()> + Send>(self, init: INIT, f: F) -> R
    where
        F: Fn(&mut T, Self::Item) -> R + Sync + Send,
        INIT: Fn() -> T + Sync + Send,
    {
        self.map_init(init, f).try_for_each(|outcome| outcome)
    }

    /// As `try_for_each`, with clones of `state` as in [`map_with`](Self::map_with).
    fn try_for_each_with<F, T: Send + Clone, R: Try<Output = ()> + Send>(self, state: T, f: F) -> R
    where
        F: Fn(&mut T, Self::Item) -> R + Sync + Send,
    {
        self.map_with(state, f).try_for_each(|outcome| outcome)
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
        consume(self, reduce::Reduce(f, PhantomData))
    }

    /// As [`reduce`](Self::reduce), for items and an `f` that can fail. Stops at the first failure, and returns it.
    fn try_reduce<T, F, ID>(self, identity: ID, f: F) -> Self::Item
    where
        F: Fn(T, T) -> Self::Item + Sync + Send,
        ID: Fn() -> T + Sync + Send,
        Self::Item: Try<Output = T>,
    {
        match self.try_reduce_with(&f) {
            Some(total) => try_fold(total, iter::once(()), |total, ()| f(identity(), total)),
            None => Try::from_output(identity()),
        }
    }

    /// As [`try_reduce`](Self::try_reduce), but `None` if there are no items.
    fn try_reduce_with<T, F>(self, f: F) -> Option<Self::Item>
    where
        F: Fn(T, T) -> Self::Item + Sync + Send,
        Self::Item: Try<Output = T>,
    {
        consume(self, reduce::TryReduce(f, PhantomData))
    }

    /// Adds the items. Floats round the same on every run, though not as in a serial sum.
    fn sum<S: Send + Sum<Self::Item> + Sum<S>>(self) -> S {
        consume(self, reduce::Sum(PhantomData)).unwrap_or_else(|| iter::empty::<S>().sum())
    }

    /// Multiplies the items, in the grouping of [`sum`](Self::sum).
    fn product<P: Send + Product<Self::Item> + Product<P>>(self) -> P {
        consume(self, reduce::Product(PhantomData)).unwrap_or_else(|| iter::empty::<P>().product())
    }

    /// Makes all items, and counts them.
    fn count(self) -> usize {
        consume(self, reduce::Count).unwrap_or(0)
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
        search::find_map::<true, Self, R>(self, f)
    }

    /// The first `Some` that `f` returns, in the items' order.
    fn find_map_first<F, R: Send>(self, f: F) -> Option<R>
    where
        F: Fn(Self::Item) -> Option<R> + Sync + Send,
    {
        search::find_map::<false, Self, R>(self, f)
    }

    /// The last item for which `f` is true. `f` may see earlier items too.
    fn find_last<F: Fn(&Self::Item) -> bool + Sync + Send>(self, f: F) -> Option<Self::Item> {
        self.find_map_last(|item| f(&item).then_some(item))
    }

    /// The last `Some` that `f` returns, in the items' order. Items that can be counted are searched
    /// from the end. Of any others, `f` sees all.
    fn find_map_last<F, R: Send>(self, f: F) -> Option<R>
    where
        F: Fn(Self::Item) -> Option<R> + Sync + Send,
    {
        match Counted::new(self) {
            Ok(items) => IndexedParallelIterator::rev(items).find_map_first(f),
            Err(items) => items
                .filter_map(f)
                .reduce_with(|earlier, later| (drop(earlier), later).1),
        }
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

    /// Gathers the items in a vector for each leaf, which spares the copy into one. None of them is empty.
    fn collect_vec_list(self) -> LinkedList<Vec<Self::Item>> {
        let buffers = consume(self, Gather::<Vec<_>, true>(PhantomData)).unwrap_or_default();
        buffers.into_each().filter(|it| !it.is_empty()).collect()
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
        self.partition_map(|item| {
            if f(&item) {
                Either::Left(item)
            } else {
                Either::Right(item)
            }
        })
    }

    /// Gathers the `Left` values that `f` returns, and apart from them the `Right` ones. The `Either` may be
    /// ours, or that of the crate `either`.
    ///
    /// ```
    /// # use scheduler::{parallel_iter::Either, prelude::*};
    /// let parse = |text: &'static str| text.parse::<u8>().map_or(Either::Right(text), Either::Left);
    /// let (numbers, others): (Vec<u8>, Vec<_>) = ["1", "two"].into_par_iter().partition_map(parse);
    /// assert_eq!((numbers, others), (vec![1], vec!["two"]));
    /// ```
    fn partition_map<A, B, E: Into<Result<R, L>>, L: Send, R: Send>(
        self,
        f: impl Fn(Self::Item) -> E + Sync + Send,
    ) -> (A, B)
    where
        A: Default + ParallelExtend<L>,
        B: Default + ParallelExtend<R>,
    {
        let sorted = self.map(|item| f(item).into().map_or_else(Either::Left, Either::Right));
        sorted.collect()
    }
}
