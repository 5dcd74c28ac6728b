//! An array that grows behind a shared reference.
//!
//! **Trusted.** The runtime relies on an index giving the same queue every time, and no other index
//! giving that one.

use crate::sync::target::OnceLock;

/// An endless array of default values, which are made on first use and never move.
///
/// Segment `s` holds the `2^s` values from index `2^s - 1`.
pub(crate) struct SegmentedVec<T> {
    segments: [OnceLock<Box<[T]>>; 32],
}

impl<T> Default for SegmentedVec<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> SegmentedVec<T> {
    pub(crate) const fn new() -> Self {
        Self {
            segments: [const { OnceLock::new() }; 32],
        }
    }

    #[inline]
    pub(crate) fn get(&self, index: usize) -> &T
    where
        T: Default,
    {
        let segment = (index + 1).ilog2() as usize;
        let len = 1 << segment;
        &self.segments[segment].get_or_init(|| (0..len).map(|_| T::default()).collect())
            [index + 1 - len]
    }

    /// The values made so far.
    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.segments
            .iter_mut()
            .filter_map(OnceLock::get_mut)
            .flatten()
    }
}
