//! An array that grows behind a shared reference.

use std::sync::OnceLock;

/// An endless array of default values, which are made on first use and never move.
///
/// Row `r` holds the `2^r` values from index `2^r - 1`.
pub(crate) struct Shelf<T> {
    rows: [OnceLock<Box<[T]>>; 32],
}

impl<T> Shelf<T> {
    pub(crate) const fn new() -> Self {
        Self {
            rows: [const { OnceLock::new() }; 32],
        }
    }

    #[inline]
    pub(crate) fn get(&self, index: usize) -> &T
    where
        T: Default,
    {
        let row = (index + 1).ilog2() as usize;
        let len = 1 << row;
        &self.rows[row].get_or_init(|| (0..len).map(|_| T::default()).collect())[index + 1 - len]
    }

    /// The values made so far.
    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.rows.iter_mut().filter_map(OnceLock::get_mut).flatten()
    }
}
