//! Values as bytes that describe themselves. A binary format gets the bytes, and a human-readable one
//! their spelling in `text`. **Saves hold these bytes**: a change here needs a new format number.
//!
//! A *piece* is some values, then their shapes, then the length of the values and a checksum, as two
//! `u64`. All numbers are little-endian. A *shape* is a list of field names: each is a length byte and
//! UTF-8, and the list is led by its length as a value. Shapes are numbered from 0.
//!
//! A value starts with one of the tags below. A newtype is its content, a tuple is a list, and a unit
//! struct is the unit. An enum's variant is its name if it has no content, and else a record with one
//! field of that name.

mod de;
mod ser;
mod text;

pub(super) use de::Unpacker;
pub(super) use ser::{Packer, Route};
pub(super) use text::{FieldOrder, Rehearsal, Text};

mod tag {
    /// Tags up to here are the integers from 0 themselves.
    pub(super) const LAST_SMALL: u8 = 0x7F;
    /// A record whose shape is the tag less this. A value follows for each field.
    pub(super) const FIRST_RECORD: u8 = 0x80;
    pub(super) const LAST_RECORD: u8 = 0xBF;
    /// The number of a shape follows as a value, and then a value for each field.
    pub(super) const RECORD: u8 = 0xC0;
    /// The number of a shape with one name follows as a value.
    pub(super) const NAME: u8 = 0xC1;
    /// Values follow, and then [`END`].
    pub(super) const LIST: u8 = 0xC2;
    /// Keys and values follow in turn, and then [`END`].
    pub(super) const MAP: u8 = 0xC3;
    pub(super) const END: u8 = 0xC4;
    pub(super) const UNIT: u8 = 0xC5;
    pub(super) const NONE: u8 = 0xC6;
    /// A value follows.
    pub(super) const SOME: u8 = 0xC7;
    pub(super) const FALSE: u8 = 0xC8;
    pub(super) const TRUE: u8 = 0xC9;
    /// The length follows as a value, and then the bytes.
    pub(super) const TEXT: u8 = 0xCA;
    pub(super) const BYTES: u8 = 0xCB;
    /// Comes before the first value, if the types were asked for their human-readable forms. Not in
    /// format 1.
    pub(super) const READABLE: u8 = 0xCC;
    /// In no save. It marks a whole piece that has been read from a text.
    pub(super) const PIECE: u8 = 0xCD;
    /// The bytes of such a number follow. An integer takes the first of these that can hold it.
    pub(super) const U8: u8 = 0xD0;
    pub(super) const U16: u8 = 0xD1;
    pub(super) const U32: u8 = 0xD2;
    pub(super) const U64: u8 = 0xD3;
    pub(super) const U128: u8 = 0xD4;
    pub(super) const I8: u8 = 0xD5;
    pub(super) const I32: u8 = 0xD6;
    pub(super) const I64: u8 = 0xD7;
    pub(super) const I128: u8 = 0xD8;
    pub(super) const F32: u8 = 0xD9;
    pub(super) const F64: u8 = 0xDA;
    pub(super) const CHAR: u8 = 0xDB;
}

/// How deep values may nest, so that no save can overflow the stack. Writing has the same bound, so
/// whatever is saved can be loaded.
const MAX_DEPTH: u32 = 256;

#[cold]
fn too_deep() -> super::error::Message {
    serde::de::Error::custom(format_args!("values nest more than {MAX_DEPTH} deep"))
}

/// Adds a word to a hash.
#[inline(always)]
pub(super) fn mix(sum: u64, word: u64) -> u64 {
    // 2^64 over the golden ratio, which is odd.
    (sum ^ word)
        .wrapping_mul(0x9E37_79B9_7F4A_7C15)
        .rotate_left(29)
}

/// Shows accidental damage to `bytes`, or to the `name` that they are saved under. Each step can be
/// undone, so a change to any one word always shows.
pub(super) fn checksum(bytes: &[u8], name: &str) -> u64 {
    // Several sums side by side, since each multiplication waits for the one before.
    let mut sums = [1, 2, 3, 4, 5, 6, 7, 8];
    let (blocks, rest) = bytes.as_chunks::<64>();
    for block in blocks {
        for (sum, word) in sums.iter_mut().zip(block.as_chunks().0) {
            *sum = mix(*sum, u64::from_le_bytes(*word));
        }
    }
    let rest = rest.iter().copied().chain(name.bytes()).map(u64::from);
    sums.into_iter().chain(rest).fold(bytes.len() as u64, mix)
}
