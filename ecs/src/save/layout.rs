//! What the writer and the reader of a save agree on. **Saves hold all of this**: a change here needs a
//! new format number.

use super::packed::checksum;

/// The number that saves are written with. Every earlier one must stay readable.
pub(super) const FORMAT: u32 = 1;

macro_rules! fields {
    ($($field:ident $name:literal)*) => {
        #[derive(Clone, Copy, PartialEq)]
        pub(super) enum Field { $($field),* }

        impl Field {
            pub(super) const ALL: &[Self] = &[$(Self::$field),*];
            pub(super) const NAMES: &[&str] = &[$($name),*];
        }
    };
}

// In the order written. It is alphabetical, and so survives a format that sorts its keys.
fields! {
    Format "format"
    Free "free"
    Indices "indices"
    Links "links"
    Resources "resources"
    Tables "tables"
    Tally "tally"
}

impl Field {
    pub(super) fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    /// How many a save has. Only a binary one has the last.
    pub(super) fn count(is_human_readable: bool) -> usize {
        Self::ALL.len() - usize::from(is_human_readable)
    }
}

/// A checksum of the names of all relations, resources and columns. In a binary format a damaged count
/// could otherwise drop some unnoticed.
#[derive(Default)]
pub(super) struct Tally(u64);

impl Tally {
    pub(super) fn add(&mut self, name: &str) {
        self.0 = self.0.wrapping_add(checksum(&[], name));
    }

    pub(super) fn to_bytes(&self) -> [u8; 8] {
        self.0.to_le_bytes()
    }
}
