//! Adapters that make one item from each item, and so keep the indices.
//!
//! **Trusted.** Each passes a claim on to its base alone, and has just that base's positions.

use std::sync::Mutex;

use crate::parallel_iter::consumers::nested::{self, Consumer, Nested};
use crate::parallel_iter::drive::Claim;
use crate::parallel_iter::shape::Shape;
use crate::prelude::*;
use crate::sync::unpoisoned;

iterator_type! {
    /// Made by [`ParallelIterator::map`].
    #[derive(Clone)]
    pub struct Map<I, F> {
        pub(crate) base: I,
        pub(crate) f: F,
    }
}

impl<I: ParallelIterator, F, R: Send> ParallelIterator for Map<I, F>
where
    F: Fn(I::Item) -> R + Sync + Send,
{
    type Item = R;

    fn par_shape(&self) -> Shape {
        self.base.par_shape()
    }

    #[inline]
    fn par_items(&self, claim: Claim) -> impl Iterator<Item = Self::Item> {
        self.base.par_items(claim).map(&self.f)
    }

    #[inline]
    fn par_nested<C: Consumer<Self::Item>>(self, consumer: &C) -> Nested<C, Self> {
        let outcome = nested::pass_on(self.base, |item| Some((self.f)(item)), consumer);
        nested::or_rebuild(outcome, self.f, |base, f| Self { base, f })
    }
}

impl<I: IndexedParallelIterator, F, R: Send> IndexedParallelIterator for Map<I, F> where
    F: Fn(I::Item) -> R + Sync + Send
{
}

iterator_type! {
    /// Made by [`ParallelIterator::inspect`].
    #[derive(Clone)]
    pub struct Inspect<I, F> {
        pub(crate) base: I,
        pub(crate) f: F,
    }
}

impl<I: ParallelIterator, F> ParallelIterator for Inspect<I, F>
where
    F: Fn(&I::Item) + Sync + Send,
{
    type Item = I::Item;

    fn par_shape(&self) -> Shape {
        self.base.par_shape()
    }

    #[inline]
    fn par_items(&self, claim: Claim) -> impl Iterator<Item = Self::Item> {
        self.base.par_items(claim).inspect(&self.f)
    }

    #[inline]
    fn par_nested<C: Consumer<Self::Item>>(self, consumer: &C) -> Nested<C, Self> {
        let outcome = nested::pass_on(self.base, |item| Some(item).inspect(&self.f), consumer);
        nested::or_rebuild(outcome, self.f, |base, f| Self { base, f })
    }
}

impl<I: IndexedParallelIterator, F> IndexedParallelIterator for Inspect<I, F> where
    F: Fn(&I::Item) + Sync + Send
{
}

iterator_type! {
    /// Made by [`ParallelIterator::cloned`].
    #[derive(Clone)]
    pub struct Cloned<I> {
        pub(crate) base: I,
    }
}

impl<'a, I: ParallelIterator<Item = &'a T>, T: 'a + Clone + Send> ParallelIterator for Cloned<I> {
    type Item = T;

    fn par_shape(&self) -> Shape {
        self.base.par_shape()
    }

    #[inline]
    fn par_items(&self, claim: Claim) -> impl Iterator<Item = Self::Item> {
        self.base.par_items(claim).cloned()
    }

    #[inline]
    fn par_nested<C: Consumer<Self::Item>>(self, consumer: &C) -> Nested<C, Self> {
        let outcome = nested::pass_on(self.base, |item| Some(item.clone()), consumer);
        outcome.map_err(|base| Self { base })
    }
}

impl<'a, I: IndexedParallelIterator<Item = &'a T>, T: 'a + Clone + Send> IndexedParallelIterator
    for Cloned<I>
{
}

iterator_type! {
    /// Made by [`ParallelIterator::copied`].
    #[derive(Clone)]
    pub struct Copied<I> {
        pub(crate) base: I,
    }
}

impl<'a, I: ParallelIterator<Item = &'a T>, T: 'a + Copy + Send> ParallelIterator for Copied<I> {
    type Item = T;

    fn par_shape(&self) -> Shape {
        self.base.par_shape()
    }

    #[inline]
    fn par_items(&self, claim: Claim) -> impl Iterator<Item = Self::Item> {
        self.base.par_items(claim).copied()
    }

    #[inline]
    fn par_nested<C: Consumer<Self::Item>>(self, consumer: &C) -> Nested<C, Self> {
        let outcome = nested::pass_on(self.base, |item| Some(*item), consumer);
        outcome.map_err(|base| Self { base })
    }
}

impl<'a, I: IndexedParallelIterator<Item = &'a T>, T: 'a + Copy + Send> IndexedParallelIterator
    for Copied<I>
{
}

iterator_type! {
    /// Made by [`IndexedParallelIterator::enumerate`].
    #[derive(Clone)]
    pub struct Enumerate<I> {
        pub(crate) base: I,
    }
}

impl<I: IndexedParallelIterator> ParallelIterator for Enumerate<I> {
    type Item = (usize, I::Item);

    fn par_shape(&self) -> Shape {
        self.base.par_shape()
    }

    #[inline]
    fn par_items(&self, claim: Claim) -> impl Iterator<Item = Self::Item> {
        let first = claim.range().start;
        let items = self.base.par_items(claim).enumerate();
        items.map(move |(offset, item)| (first + offset, item))
    }
}

impl<I: IndexedParallelIterator> IndexedParallelIterator for Enumerate<I> {}

iterator_type! {
    /// Made by [`ParallelIterator::map_init`].
    #[derive(Clone)]
    pub struct MapInit<I, INIT, F> {
        base: I,
        init: INIT,
        f: F,
    }
}

impl<I: ParallelIterator, INIT, F, T, R: Send> ParallelIterator for MapInit<I, INIT, F>
where
    INIT: Fn() -> T + Sync + Send,
    F: Fn(&mut T, I::Item) -> R + Sync + Send,
{
    type Item = R;

    fn par_shape(&self) -> Shape {
        self.base.par_shape()
    }

    #[inline]
    fn par_items(&self, claim: Claim) -> impl Iterator<Item = Self::Item> {
        with_state(self.base.par_items(claim), &self.init, &self.f)
    }
}

impl<I: IndexedParallelIterator, INIT, F, T, R: Send> IndexedParallelIterator
    for MapInit<I, INIT, F>
where
    INIT: Fn() -> T + Sync + Send,
    F: Fn(&mut T, I::Item) -> R + Sync + Send,
{
}

impl<I, INIT, F> MapInit<I, INIT, F> {
    pub(crate) fn new(base: I, init: INIT, f: F) -> Self {
        Self { base, init, f }
    }
}

iterator_type! {
    /// Made by [`ParallelIterator::map_with`].
    pub struct MapWith<I, T, F> {
        base: I,
        /// Locked to be cloned, because it need not be `Sync`.
        state: Mutex<T>,
        f: F,
    }
}

impl<I: ParallelIterator, T: Send + Clone, F, R: Send> ParallelIterator for MapWith<I, T, F>
where
    F: Fn(&mut T, I::Item) -> R + Sync + Send,
{
    type Item = R;

    fn par_shape(&self) -> Shape {
        self.base.par_shape()
    }

    #[inline]
    fn par_items(&self, claim: Claim) -> impl Iterator<Item = Self::Item> {
        with_state(self.base.par_items(claim), || self.clone_state(), &self.f)
    }
}

impl<I: IndexedParallelIterator, T: Send + Clone, F, R: Send> IndexedParallelIterator
    for MapWith<I, T, F>
where
    F: Fn(&mut T, I::Item) -> R + Sync + Send,
{
}

impl<I, T: Clone, F> MapWith<I, T, F> {
    pub(crate) fn new(base: I, state: T, f: F) -> Self {
        let state = Mutex::new(state);
        Self { base, state, f }
    }

    fn clone_state(&self) -> T {
        // A `clone` that panicked is on its way to the caller, and must not be joined by a second
        // panic.
        let state = unpoisoned(self.state.lock());
        state.clone()
    }
}

impl<I: Clone, T: Clone, F: Clone> Clone for MapWith<I, T, F> {
    fn clone(&self) -> Self {
        Self::new(self.base.clone(), self.clone_state(), self.f.clone())
    }
}

/// Maps `items` with a state, which is not made unless there is an item.
#[inline]
fn with_state<A, T, R>(
    items: impl Iterator<Item = A>,
    init: impl Fn() -> T,
    f: impl Fn(&mut T, A) -> R,
) -> impl Iterator<Item = R> {
    let mut state = None;
    items.map(move |item| f(state.get_or_insert_with(&init), item))
}
