//! The links of one relation, between entity indices. It is plain data, and nothing in it recurses.
//!
//! **Trusted.** `propagate` relies on each source being listed under one target, and only once.

use std::iter::successors;

use crate::bit_set::BitSet;
use crate::retention::bytes_of;

const NONE: u32 = u32::MAX;

/// The sources of one target form a ring, so that the last is found from the first.
#[derive(Clone, Copy, PartialEq)]
struct Node {
    target: u32,
    first_source: u32,
    previous: u32,
    next: u32,
}

const UNLINKED: Node = Node {
    target: NONE,
    first_source: NONE,
    previous: NONE,
    next: NONE,
};

fn index(value: u32) -> Option<u32> {
    (value != NONE).then_some(value)
}

pub(super) struct LinkTable {
    pub(super) cascades: bool,
    pub(super) name: &'static str,
    /// By index. Those past the end are unlinked.
    nodes: Vec<Node>,
    /// The indices that have a target or a source.
    linked: BitSet,
    /// Names the present links: it is 0 at first, and a change gives it a number that it never had.
    pub(super) version: u64,
    changes: u64,
}

/// A copy of one relation's links.
#[derive(Default)]
pub(super) struct LinksImage {
    nodes: Vec<(u32, Node)>,
    version: u64,
}

impl LinksImage {
    /// The image must be of this table, or the default.
    pub(super) fn take(&mut self, table: &LinkTable) {
        if std::mem::replace(&mut self.version, table.version) != table.version {
            self.nodes.clear();
            (table.linked()).for_each(|it| self.nodes.push((it, table.nodes[it as usize])));
        }
    }
}

impl LinkTable {
    pub(super) const fn new(name: &'static str, cascades: bool) -> Self {
        Self {
            cascades,
            nodes: Vec::new(),
            linked: BitSet::new(),
            name,
            version: 0,
            changes: 0,
        }
    }

    fn note_change(&mut self, ends: &[u32]) {
        for &index in ends {
            self.linked
                .set(index as usize, self.nodes[index as usize] != UNLINKED);
        }
        self.changes += 1;
        self.version = self.changes;
    }

    /// The image must be of this table, or the default.
    pub(super) fn restore(&mut self, image: &LinksImage) {
        if std::mem::replace(&mut self.version, image.version) != image.version {
            self.unlink_all();
            self.make_room(image.nodes.last().map_or(0, |it| it.0 as usize + 1));
            for &(index, node) in &image.nodes {
                *self.node(index) = node;
                self.linked.set(index as usize, true);
            }
        }
    }

    fn unlink_all(&mut self) {
        self.linked.drain(|index| self.nodes[index] = UNLINKED);
    }

    fn make_room(&mut self, bound: usize) {
        if self.nodes.len() < bound {
            self.nodes.resize(bound, UNLINKED);
            self.linked.resize(bound);
        }
    }

    /// The indices that have a target or a source, in rising order.
    pub(super) fn linked(&self) -> impl Iterator<Item = u32> {
        self.linked.iter().map(|index| index as u32)
    }

    pub(super) fn bytes(&self) -> usize {
        bytes_of(&self.nodes)
    }

    /// Every linked index is below this.
    pub(super) fn linked_bound(&self) -> usize {
        self.linked.iter().last().map_or(0, |last| last + 1)
    }

    #[inline]
    pub(super) fn target(&self, source: u32) -> Option<u32> {
        index(self.nodes.get(source as usize)?.target)
    }

    #[inline]
    pub(super) fn first_source(&self, target: u32) -> Option<u32> {
        index(self.nodes.get(target as usize)?.first_source)
    }

    #[inline]
    pub(super) fn sources(&self, target: Option<u32>) -> impl Iterator<Item = u32> {
        let first = target.and_then(|target| self.first_source(target));
        successors(first, move |&source| self.next_source(source, first))
    }

    /// What follows `source` among those that begin with `first`.
    #[inline]
    pub(super) fn next_source(&self, source: u32, first: Option<u32>) -> Option<u32> {
        Some(self.nodes[source as usize].next).filter(|&next| Some(next) != first)
    }

    pub(super) fn link(&mut self, source: u32, target: u32) {
        self.unlink(source);
        self.make_room(source.max(target) as usize + 1);
        let (previous, next) = match self.first_source(target) {
            Some(first) => (self.node(first).previous, first),
            None => {
                self.node(target).first_source = source;
                (source, source)
            }
        };
        self.node(previous).next = source;
        self.node(next).previous = source;
        let node = self.node(source);
        (node.target, node.previous, node.next) = (target, previous, next);
        self.note_change(&[source, target]);
    }

    /// Returns the former target.
    pub(super) fn unlink(&mut self, source: u32) -> Option<u32> {
        let target = self.target(source)?;
        let Node { previous, next, .. } = *self.node(source);
        self.node(previous).next = next;
        self.node(next).previous = previous;
        if self.first_source(target) == Some(source) {
            self.node(target).first_source = if next == source { NONE } else { next };
        }
        let node = self.node(source);
        (node.target, node.previous, node.next) = (NONE, NONE, NONE);
        self.note_change(&[source, target]);
        Some(target)
    }

    /// Whether `member` is `root` or leads to it. The links must have no cycle.
    ///
    /// The way up from a member is shorter than the subtree is large. So this climbs only for as
    /// long as a walk through the subtree lasts, and costs the lesser of the two: a long chain
    /// builds in linear time from either end.
    pub(super) fn is_in_subtree(&self, member: u32, root: u32) -> bool {
        let ancestors = successors(Some(member), |&it| self.target(it));
        let subtree = successors(Some(root), |&it| self.next_in_subtree(it, root));
        ancestors.zip(subtree).any(|(ancestor, _)| ancestor == root)
    }

    /// How many sources lead to an entity that has no target. Those on a cycle, or below one, do not.
    #[cfg(feature = "serde")]
    pub(super) fn count_below_roots(&self) -> usize {
        let below = |root| successors(Some(root), |&it| self.next_in_subtree(it, root)).count() - 1;
        let roots = self.linked().filter(|&it| self.target(it).is_none());
        roots.map(below).sum()
    }

    /// What follows `at` in a depth-first walk from `root`.
    fn next_in_subtree(&self, mut at: u32, root: u32) -> Option<u32> {
        if let Some(child) = self.first_source(at) {
            return Some(child);
        }
        while at != root {
            let Node { target, next, .. } = self.nodes[at as usize];
            if self.first_source(target) != Some(next) {
                return Some(next);
            }
            at = target;
        }
        None
    }

    pub(super) fn clear(&mut self) {
        self.unlink_all();
        self.note_change(&[]);
    }

    pub(super) fn shrink_to_fit(&mut self) {
        while self.nodes.pop_if(|node| *node == UNLINKED).is_some() {}
        self.nodes.shrink_to_fit();
        self.linked.resize(self.nodes.len());
        self.linked.shrink_to_fit();
    }

    fn node(&mut self, index: u32) -> &mut Node {
        &mut self.nodes[index as usize]
    }
}
