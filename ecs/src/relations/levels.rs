//! The hierarchy in breadth-first order, kept until a link changes.
//!
//! **Trusted.** `propagate` relies on each child being listed once, in the level after its parent, and
//! on `children` having the bits of exactly those.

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
        (self.children).resize(links.index_bound().div_ceil(64) as usize, 0);
        for index in 0..links.index_bound() {
            if links.target(index).is_none() && links.first_source(index).is_some() {
                self.list_children(linked_entity(records, index), links, records);
            }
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

    /// Those of the 64 indices of `block` that have no parent.
    #[inline]
    pub(crate) fn parentless(&self, block: usize) -> impl Iterator<Item = u32> + use<> {
        let bits = !self.children.get(block).unwrap_or(&0);
        let left = std::iter::successors(Some(bits), |bits| Some(bits & bits.wrapping_sub(1)));
        (left.take_while(|&bits| bits != 0))
            .map(move |bits| block as u32 * 64 + bits.trailing_zeros())
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &[[Entity; 2]]> {
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        (starts.zip(&self.ends)).map(|(start, &end)| &self.pairs[start..end])
    }
}
