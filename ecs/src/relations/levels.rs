//! The hierarchy in breadth-first order, kept until a link changes.
//!
//! **Trusted.** `propagate` relies on each child being listed once, in the level after its parent, and
//! on [`Levels::parentless`] keeping to its range, with no index twice.

use std::iter;
use std::ops::Range;

use super::linked_entity;
use super::links::LinkTable;
use crate::Entity;
use crate::entity::Records;

#[derive(Default)]
pub(crate) struct Levels {
    /// That of the links.
    version: u64,
    /// Each child and its parent. The roots' children come first.
    pairs: Vec<[Entity; 2]>,
    /// Where each level ends in `pairs`.
    ends: Vec<usize>,
    /// A bit for each index that has a parent.
    children: Vec<u64>,
}

impl Levels {
    pub(super) fn update(&mut self, links: &LinkTable, records: &Records) {
        if std::mem::replace(&mut self.version, links.version) == links.version {
            return;
        }
        self.pairs.clear();
        self.ends.clear();
        self.children.clear();
        (self.children).resize(links.linked_bound().div_ceil(64), 0);
        for root in links.roots() {
            self.list_children(linked_entity(records, root), links, records);
        }
        let mut done = 0;
        while done < self.pairs.len() {
            let level = done..self.pairs.len();
            done = level.end;
            self.ends.push(done);
            level.for_each(|place| self.list_children(self.pairs[place][0], links, records));
        }
    }

    fn list_children(&mut self, parent: Entity, links: &LinkTable, records: &Records) {
        for child in links.sources(records.locator().index_of(parent)) {
            debug_assert!(!self.is_child(child), "a child is listed twice");
            self.children[child as usize / 64] |= 1 << (child % 64);
            self.pairs.push([linked_entity(records, child), parent]);
        }
    }

    #[inline]
    pub(crate) fn is_child(&self, index: u32) -> bool {
        let word = self.children.get(index as usize / 64);
        word.is_some_and(|word| word >> (index % 64) & 1 == 1)
    }

    /// The number of children.
    pub(crate) fn len(&self) -> usize {
        self.pairs.len()
    }

    /// Those of `indices` that have no parent. It passes over up to 64 children in a step.
    #[inline]
    pub(crate) fn parentless(&self, mut indices: Range<usize>) -> impl Iterator<Item = u32> {
        iter::from_fn(move || {
            while let Some(first) = indices.clone().next() {
                match !self.children.get(first / 64).unwrap_or(&0) >> (first % 64) {
                    0 => _ = indices.nth(63 - first % 64),
                    bits => return Some(indices.nth(bits.trailing_zeros() as usize)? as u32),
                }
            }
            None
        })
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &[[Entity; 2]]> {
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        (starts.zip(&self.ends)).map(|(start, &end)| &self.pairs[start..end])
    }
}
