//! What the writer and the reader of a save agree on. **Saves hold all of this**: a change here needs a
//! new format number.

use super::packed::checksum;

/// The number that saves are written with. Every earlier one must stay readable.
pub(super) const FORMAT: u32 = 2;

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
    IsBinary "format_is_binary"
    Free "free"
    Gaps "gaps"
    Indices "indices"
    Links "links"
    Resources "resources"
    Sections "sections"
    Tables "tables"
    Tally "tally"
}

impl Field {
    pub(super) fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    /// Whether a save of that format number has it.
    pub(super) fn is_in(self, format: u32, is_binary: bool) -> bool {
        match self {
            Self::IsBinary | Self::Gaps | Self::Sections => format >= 2,
            Self::Tally => is_binary,
            _ => true,
        }
    }
}

/// How values appear in a human-readable format.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Count {
    /// By itself.
    One,
    /// As a list.
    Many,
}

/// A checksum of the names of all relations, resources, sections and columns. In a binary format a damaged count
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
