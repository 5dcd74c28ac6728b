//! The links of one relation, between entity indices. It is plain data, and nothing in it recurses.
//!
//! **Trusted.** `propagate` relies on each source being listed under one target, and only once.

use std::iter::successors;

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
    /// Names the present links: it is 0 at first, and a change gives it a number that it never had.
    pub(super) version: u64,
    changes: u64,
}

/// A copy of one relation's links.
#[derive(Default)]
pub(super) struct LinksImage {
    nodes: Vec<Node>,
    version: u64,
}

impl LinksImage {
    /// The image must be of this table, or the default.
    pub(super) fn take(&mut self, table: &LinkTable) {
        if std::mem::replace(&mut self.version, table.version) != table.version {
            self.nodes.clone_from(&table.nodes);
        }
    }
}

impl LinkTable {
    pub(super) const fn new(name: &'static str, cascades: bool) -> Self {
        Self {
            cascades,
            nodes: Vec::new(),
            name,
            version: 0,
            changes: 0,
        }
    }

    fn note_change(&mut self) {
        self.changes += 1;
        self.version = self.changes;
    }

    /// The image must be of this table, or the default.
    pub(super) fn restore(&mut self, image: &LinksImage) {
        if std::mem::replace(&mut self.version, image.version) != image.version {
            self.nodes.clone_from(&image.nodes);
        }
    }

    /// Every linked index is below this.
    pub(super) fn index_bound(&self) -> u32 {
        self.nodes.len() as u32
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
        successors(first, move |&source| {
            Some(self.nodes[source as usize].next).filter(|&next| Some(next) != first)
        })
    }

    pub(super) fn link(&mut self, source: u32, target: u32) {
        self.unlink(source);
        let len = self.nodes.len().max(source.max(target) as usize + 1);
        self.nodes.resize(len, UNLINKED);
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
        self.note_change();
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
        self.note_change();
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
        self.nodes.clear();
        self.note_change();
    }

    pub(super) fn shrink_to_fit(&mut self) {
        while self.nodes.pop_if(|node| *node == UNLINKED).is_some() {}
        self.nodes.shrink_to_fit();
    }

    fn node(&mut self, index: u32) -> &mut Node {
        &mut self.nodes[index as usize]
    }
}
