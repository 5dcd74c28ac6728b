//! The hierarchy, or some of its subtrees, in breadth-first order.
//!
//! **Trusted.** `propagate` relies on each child being listed once, in a later level than its parent, and
//! on [`Hierarchy::parentless`] keeping to its range, with no index twice.

use std::iter;
use std::ops::Range;

use super::linked_entity;
use super::links::LinkTable;
use crate::Entity;
use crate::bit_set::BitSet;
use crate::entity::Records;

#[derive(Default)]
pub(crate) struct Levels {
    /// Each entity and its parent.
    pairs: Vec<[Entity; 2]>,
    /// Where each level ends in `pairs`.
    ends: Vec<usize>,
}

impl Levels {
    fn list_children(&mut self, parent: Entity, links: &LinkTable, records: &Records) {
        let children = links.sources(records.locator().index_of(parent));
        children.for_each(|child| self.pairs.push([linked_entity(records, child), parent]));
    }

    /// Takes the pairs so far as the first level, and adds all below them.
    fn descend(&mut self, links: &LinkTable, records: &Records) {
        self.ends.clear();
        let mut done = 0;
        while done < self.pairs.len() {
            let level = done..self.pairs.len();
            done = level.end;
            self.ends.push(done);
            level.for_each(|place| self.list_children(self.pairs[place][0], links, records));
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &[[Entity; 2]]> {
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        (starts.zip(&self.ends)).map(|(start, &end)| &self.pairs[start..end])
    }
}

/// Some entities and all below them, each once. The parents of the first level are not among them.
#[derive(Default)]
pub(super) struct Subtrees {
    pub(super) levels: Levels,
    wanted: BitSet,
    /// The indices that are known to have a wanted ancestor, and to have none. They keep the search linear.
    covered: BitSet,
    clear: BitSet,
}

impl Subtrees {
    pub(super) fn find(
        &mut self,
        wanted: impl Iterator<Item = u32>,
        links: &LinkTable,
        records: &Records,
    ) {
        wanted.for_each(|index| self.wanted.insert(index as usize));
        self.levels.pairs.clear();
        for index in self.wanted.iter().map(|it| it as u32) {
            let ancestors = || {
                iter::successors(links.target(index), |&it| links.target(it)).map(|it| it as usize)
            };
            let is_covered = |it| self.wanted.contains(it) || self.covered.contains(it);
            let known = ancestors().find(|&it| is_covered(it) || self.clear.contains(it));
            let verdicts = if known.is_some_and(is_covered) {
                &mut self.covered
            } else {
                let parent = links
                    .target(index)
                    .map_or(Entity::PLACEHOLDER, |it| linked_entity(records, it));
                self.levels
                    .pairs
                    .extend(records.entity_at(index).map(|it| [it, parent]));
                &mut self.clear
            };
            ancestors()
                .take_while(|&it| Some(it) != known)
                .for_each(|it| verdicts.insert(it));
        }
        for set in [&mut self.wanted, &mut self.covered, &mut self.clear] {
            set.drain(drop);
        }
        self.levels.descend(links, records);
    }
}

/// All that have a parent. It is kept until a link changes.
#[derive(Default)]
pub(crate) struct Hierarchy {
    /// That of the links.
    version: u64,
    pub(crate) levels: Levels,
    /// A bit for each index that has a parent.
    children: Vec<u64>,
}

impl Hierarchy {
    pub(super) fn update(&mut self, links: &LinkTable, records: &Records) {
        if std::mem::replace(&mut self.version, links.version) == links.version {
            return;
        }
        self.levels.pairs.clear();
        self.children.clear();
        self.children.resize(links.linked_bound().div_ceil(64), 0);
        for index in links.linked() {
            match links.target(index) {
                Some(_) => self.children[index as usize / 64] |= 1 << (index % 64),
                None => (self.levels).list_children(linked_entity(records, index), links, records),
            }
        }
        self.levels.descend(links, records);
    }

    #[inline]
    pub(crate) fn is_child(&self, index: u32) -> bool {
        let word = self.children.get(index as usize / 64);
        word.is_some_and(|word| word >> (index % 64) & 1 == 1)
    }

    /// The number of children.
    pub(crate) fn len(&self) -> usize {
        self.levels.pairs.len()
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
}
