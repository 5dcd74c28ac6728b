//! Adapters that make any number of items from each item, and so lose the indices.
//!
//! **Trusted.** Each passes a claim on to its base alone, and has just that base's positions.

use crate::parallel_iter::consumers::fill;
use crate::parallel_iter::consumers::nested::{self, Consumer, Nested};
use crate::parallel_iter::drive::Claim;
use crate::parallel_iter::serial::serial;
use crate::parallel_iter::shape::Shape;
use crate::prelude::*;

iterator_type! {
    /// Made by [`ParallelIterator::filter`].
    #[derive(Clone)]
    pub struct Filter<I, F> {
        pub(crate) base: I,
        pub(crate) f: F,
    }
}

impl<I: ParallelIterator, F> ParallelIterator for Filter<I, F>
where
    F: Fn(&I::Item) -> bool + Sync + Send,
{
    type Item = I::Item;

    fn par_shape(&self) -> Shape {
        self.base.par_shape().inexact()
    }

    #[inline]
    fn par_items(&self, claim: Claim) -> impl Iterator<Item = Self::Item> {
        self.base.par_items(claim).filter(&self.f)
    }

    #[inline]
    fn par_push_items(&self, claim: Claim, buffer: &mut Vec<Self::Item>) {
        let shape = self.base.par_shape();
        if shape.exact && fill::is_cheap_to_discard::<I::Item>() {
            if buffer.capacity() == 0 {
                // Spares a run of short chunks the first few reallocations.
                buffer.reserve(fill::BLOCK.min(shape.positions - claim.range().start));
            }
            let count = claim.range().len();
            fill::push_filtered(self.base.par_items(claim), count, &self.f, buffer);
        } else {
            self.par_items(claim).for_each(|item| buffer.push(item));
        }
    }

    #[inline]
    fn par_nested<C: Consumer<Self::Item>>(self, consumer: &C) -> Nested<C, Self> {
        let outcome = nested::pass_on(self.base, |item| Some(item).filter(&self.f), consumer);
        nested::or_rebuild(outcome, self.f, |base, f| Self { base, f })
    }
}

iterator_type! {
    /// Made by [`ParallelIterator::filter_map`].
    #[derive(Clone)]
    pub struct FilterMap<I, F> {
        pub(crate) base: I,
        pub(crate) f: F,
    }
}

impl<I: ParallelIterator, F, R: Send> ParallelIterator for FilterMap<I, F>
where
    F: Fn(I::Item) -> Option<R> + Sync + Send,
{
    type Item = R;

    fn par_shape(&self) -> Shape {
        self.base.par_shape().inexact()
    }

    #[inline]
    fn par_items(&self, claim: Claim) -> impl Iterator<Item = Self::Item> {
        self.base.par_items(claim).filter_map(&self.f)
    }

    #[inline]
    fn par_nested<C: Consumer<Self::Item>>(self, consumer: &C) -> Nested<C, Self> {
        let outcome = nested::pass_on(self.base, &self.f, consumer);
        nested::or_rebuild(outcome, self.f, |base, f| Self { base, f })
    }
}

iterator_type! {
    /// Made by [`ParallelIterator::flat_map`].
    #[derive(Clone)]
    pub struct FlatMap<I, F> {
        pub(crate) base: I,
        pub(crate) f: F,
    }
}

impl<I: ParallelIterator, F, R: IntoParallelIterator> ParallelIterator for FlatMap<I, F>
where
    F: Fn(I::Item) -> R + Sync + Send,
{
    type Item = R::Item;

    fn par_shape(&self) -> Shape {
        self.base.par_shape().fanned_out()
    }

    #[inline]
    fn par_items(&self, claim: Claim) -> impl Iterator<Item = Self::Item> {
        let inners = self.base.par_items(claim).map(&self.f);
        inners.flat_map(|inner| serial(inner.into_par_iter()))
    }

    #[inline]
    fn par_nested<C: Consumer<Self::Item>>(self, consumer: &C) -> Nested<C, Self> {
        let outcome = nested::flatten(self.base, &self.f, consumer);
        nested::or_rebuild(outcome, self.f, |base, f| Self { base, f })
    }
}

iterator_type! {
    /// Made by [`ParallelIterator::flat_map_iter`].
    #[derive(Clone)]
    pub struct FlatMapIter<I, F> {
        pub(crate) base: I,
        pub(crate) f: F,
    }
}

impl<I: ParallelIterator, F, R: IntoIterator<Item: Send>> ParallelIterator for FlatMapIter<I, F>
where
    F: Fn(I::Item) -> R + Sync + Send,
{
    type Item = R::Item;

    fn par_shape(&self) -> Shape {
        self.base.par_shape().fanned_out()
    }

    #[inline]
    fn par_items(&self, claim: Claim) -> impl Iterator<Item = Self::Item> {
        self.base.par_items(claim).flat_map(&self.f)
    }

    #[inline]
    fn par_nested<C: Consumer<Self::Item>>(self, consumer: &C) -> Nested<C, Self> {
        let outcome = nested::pass_on(self.base, &self.f, consumer);
        nested::or_rebuild(outcome, self.f, |base, f| Self { base, f })
    }
}

iterator_type! {
    /// Made by [`ParallelIterator::flatten`].
    #[derive(Clone)]
    pub struct Flatten<I> {
        pub(crate) base: I,
    }
}

impl<I: ParallelIterator<Item: IntoParallelIterator>> ParallelIterator for Flatten<I> {
    type Item = <I::Item as IntoParallelIterator>::Item;

    fn par_shape(&self) -> Shape {
        self.base.par_shape().fanned_out()
    }

    #[inline]
    fn par_items(&self, claim: Claim) -> impl Iterator<Item = Self::Item> {
        let inners = self.base.par_items(claim);
        inners.flat_map(|inner| serial(inner.into_par_iter()))
    }

    #[inline]
    fn par_nested<C: Consumer<Self::Item>>(self, consumer: &C) -> Nested<C, Self> {
        let outcome = nested::flatten(self.base, |inner| inner, consumer);
        outcome.map_err(|base| Self { base })
    }
}

iterator_type! {
    /// Made by [`ParallelIterator::flatten_iter`].
    #[derive(Clone)]
    pub struct FlattenIter<I> {
        pub(crate) base: I,
    }
}

impl<I: ParallelIterator<Item: IntoIterator<Item: Send>>> ParallelIterator for FlattenIter<I> {
    type Item = <I::Item as IntoIterator>::Item;

    fn par_shape(&self) -> Shape {
        self.base.par_shape().fanned_out()
    }

    #[inline]
    fn par_items(&self, claim: Claim) -> impl Iterator<Item = Self::Item> {
        self.base.par_items(claim).flatten()
    }

    #[inline]
    fn par_nested<C: Consumer<Self::Item>>(self, consumer: &C) -> Nested<C, Self> {
        let outcome = nested::pass_on(self.base, |inner| inner, consumer);
        outcome.map_err(|base| Self { base })
    }
}
