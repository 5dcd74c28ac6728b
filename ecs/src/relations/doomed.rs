//! Who goes with an entity that is despawned. Nothing here recurses.

use super::Relations;
use crate::bit_set::BitSet;

/// The indices of one despawn. It is kept for its memory.
#[derive(Default)]
pub(crate) struct Doomed {
    /// Each after the sources that go with it, which come in the order linked.
    pub(crate) order: Vec<u32>,
    members: BitSet,
    /// For a depth-first walk: an index, and whether its sources have been put above it.
    stack: Vec<(u32, bool)>,
}

impl Doomed {
    /// Finds `root`, and all that lead to it by relations that cascade.
    pub(crate) fn find(&mut self, root: u32, relations: &Relations) {
        (self.order.drain(..)).for_each(|index| self.members.set(index as usize, false));
        self.stack.push((root, false));
        while let Some((index, is_open)) = self.stack.pop() {
            if is_open {
                self.order.push(index);
            } else if !self.contains(index) {
                // Two relations may lead to the same entity, or round in a cycle.
                self.members.insert(index as usize);
                self.stack.push((index, true));
                let first = self.stack.len();
                for (_, table) in relations.in_order().filter(|it| it.1.cascades) {
                    (self.stack).extend(table.sources(Some(index)).map(|it| (it, false)));
                }
                self.stack[first..].reverse();
            }
        }
    }

    pub(crate) fn contains(&self, index: u32) -> bool {
        self.members.contains(index as usize)
    }
}
