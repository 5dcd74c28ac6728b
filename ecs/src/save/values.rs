//! Lists of values whose type is known only at run time, on their way into and out of a format.
//!
//! A human-readable format gets the values themselves. A binary one gets a list of `packed` pieces.

use std::any::Any;
use std::fmt;
use std::ops::Range;

use serde::de::{self, DeserializeOwned, DeserializeSeed, IgnoredAny, SeqAccess, Visitor};
use serde::ser::{self, SerializeSeq};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::erased::{self, Source};
use super::error::Message;
use super::packed::{Packer, Unpacker};
use crate::panics::CarefulVec;

/// The values in each piece but the last. A piece of small ones stays in the cache until it is written.
const PIECE_VALUES: usize = 4096;

/// The most that room is made for in advance, in bytes for each value that the save has announced.
const TRUSTED_SIZE: usize = 256;

/// A slice of values to save.
pub(super) trait Outgoing {
    fn len(&self) -> usize;
    fn get(&self, index: usize) -> &dyn erased::Value;
    fn pack(&self, range: Range<usize>, packer: &mut Packer) -> Result<(), Message>;
}

impl<T: Serialize> Outgoing for &[T] {
    fn len(&self) -> usize {
        <[T]>::len(self)
    }

    fn get(&self, index: usize) -> &dyn erased::Value {
        &self[index]
    }

    fn pack(&self, range: Range<usize>, packer: &mut Packer) -> Result<(), Message> {
        (self[range].iter()).try_for_each(|value| value.serialize(&mut *packer))
    }
}

/// A `Vec` that values are loaded into.
pub(super) trait Incoming: Any {
    fn len(&self) -> usize;
    fn expect(&mut self, count: usize);
    fn push(&mut self, source: &mut dyn Source<'_>) -> Result<(), Message>;
    fn unpack(&mut self, unpacker: &mut Unpacker<'_>) -> Result<(), Message>;
}

impl<T: DeserializeOwned + 'static> Incoming for CarefulVec<T> {
    fn len(&self) -> usize {
        self.0.len()
    }

    fn expect(&mut self, count: usize) {
        if size_of::<T>() <= TRUSTED_SIZE {
            self.0.reserve_exact(count);
        }
    }

    fn push(&mut self, source: &mut dyn Source<'_>) -> Result<(), Message> {
        T::deserialize(source).map(|value| self.0.push(value))
    }

    fn unpack(&mut self, unpacker: &mut Unpacker<'_>) -> Result<(), Message> {
        while !unpacker.is_at_end() {
            let left = unpacker.bytes_left();
            self.0.push(T::deserialize(&mut *unpacker)?);
            if unpacker.bytes_left() == left {
                return Err(de::Error::custom("a `Deserialize` has read nothing"));
            }
        }
        Ok(())
    }
}

impl dyn Incoming {
    pub(super) fn into_vec<T: 'static>(self: Box<Self>) -> Vec<T> {
        let values = (self as Box<dyn Any>).downcast::<CarefulVec<T>>();
        values.expect("the list was made for this type").into_vec()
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

/// Serialises some slices as one list.
pub(super) struct Writing<'a> {
    /// Part of the checksums, which then also show a damaged name.
    pub(super) name: &'a str,
    pub(super) slices: Vec<Box<dyn Outgoing + 'a>>,
    pub(super) count: Count,
}

impl Serialize for Writing<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let len = self.slices.iter().map(|slice| slice.len()).sum();
        if !serializer.is_human_readable() {
            return self.write_pieces(len, serializer);
        } else if self.count == Count::One {
            return self.slices[0].get(0).serialize(serializer);
        }
        let mut list = serializer.serialize_seq(Some(len))?;
        for slice in &self.slices {
            (0..slice.len()).try_for_each(|index| list.serialize_element(slice.get(index)))?;
        }
        list.end()
    }
}

impl Writing<'_> {
    fn write_pieces<S: Serializer>(&self, len: usize, serializer: S) -> Result<S::Ok, S::Error> {
        struct Piece<'a>(&'a [u8]);
        impl Serialize for Piece<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_bytes(self.0)
            }
        }
        let mut pieces = serializer.serialize_seq(Some(len.div_ceil(PIECE_VALUES)))?;
        let (mut packer, mut packed) = (Packer::default(), 0);
        for slice in &self.slices {
            let mut start = 0;
            while start < slice.len() {
                let end = slice
                    .len()
                    .min(start + PIECE_VALUES - packed % PIECE_VALUES);
                (slice.pack(start..end, &mut packer)).map_err(ser::Error::custom)?;
                packed += end - start;
                start = end;
                if packed % PIECE_VALUES == 0 || packed == len {
                    pieces.serialize_element(&Piece(packer.finish(self.name)))?;
                    packer.clear();
                }
            }
        }
        pieces.end()
    }
}

/// Deserialises what [`Writing`] wrote.
pub(super) struct Reading<'a> {
    pub(super) name: &'a str,
    /// `None` to pass over the values.
    pub(super) values: Option<&'a mut dyn Incoming>,
    pub(super) count: Count,
    /// Gets the text of an error in a piece.
    pub(super) fault: &'a mut Option<String>,
}

impl<'de> DeserializeSeed<'de> for Reading<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        if !deserializer.is_human_readable() {
            return deserializer.deserialize_seq(Pieces(self));
        }
        match (self.values, self.count) {
            (None, _) => IgnoredAny::deserialize(deserializer).map(drop),
            (Some(values), Count::One) => OneValue(values).deserialize(deserializer),
            (Some(values), Count::Many) => deserializer.deserialize_seq(ManyValues(values)),
        }
    }
}

struct OneValue<'a>(&'a mut dyn Incoming);

impl<'de> DeserializeSeed<'de> for OneValue<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        (self.0.push(&mut Some(deserializer))).map_err(de::Error::custom)
    }
}

struct ManyValues<'a>(&'a mut dyn Incoming);

impl<'de> Visitor<'de> for ManyValues<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of values")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        while list.next_element_seed(OneValue(self.0))?.is_some() {}
        Ok(())
    }
}

struct Pieces<'a>(Reading<'a>);

impl<'de> Visitor<'de> for Pieces<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of byte strings")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<(), A::Error> {
        while list.next_element_seed(OnePiece(&mut self.0))?.is_some() {}
        Ok(())
    }
}

struct OnePiece<'a, 'b>(&'a mut Reading<'b>);

impl<'de> DeserializeSeed<'de> for OnePiece<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        // Not `deserialize_bytes`, for which some formats have only a small buffer.
        deserializer.deserialize_byte_buf(self)
    }
}

impl<'de> Visitor<'de> for OnePiece<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a byte string")
    }

    fn visit_bytes<E: de::Error>(self, piece: &[u8]) -> Result<(), E> {
        let reading = self.0;
        let unpacked = Unpacker::new(piece, reading.name).and_then(|mut unpacker| {
            (reading.values.as_mut()).map_or(Ok(()), |values| values.unpack(&mut unpacker))
        });
        unpacked.map_err(|message| E::custom(reading.fault.insert(message.to_string())))
    }

    /// For a format that has no byte strings.
    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        let bytes = std::iter::from_fn(|| list.next_element::<u8>().transpose());
        self.visit_bytes(&bytes.collect::<Result<Vec<_>, _>>()?)
    }
}
