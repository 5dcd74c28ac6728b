//! Lists of values whose type is known only at run time, on their way out of a format.

use std::any::Any;
use std::fmt;

use serde::de::{self, DeserializeOwned, DeserializeSeed, IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::erased::Source;
use super::error::Message;
use super::layout::Count;
use super::packed::{Packer, Unpacker};
use crate::entity::with_compact_handles;
use crate::panics::CarefulVec;

/// The most that room is made for in advance, in bytes for each value that the save has announced.
const TRUSTED_SIZE: usize = 256;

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
            self.0.push(unpacker.next()?);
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

/// How a save holds its values.
#[derive(Clone, Copy)]
pub(super) enum Encoding {
    /// As a list of `packed` pieces.
    Pieces(ByteAccess),
    /// In the spelling of `packed::text`.
    Spelled,
    /// In the format's own forms, as human-readable saves of format 1 do.
    Native,
}

/// How to ask a format for bytes, so that a damaged length makes it reserve no memory.
#[derive(Clone, Copy)]
pub(super) enum ByteAccess {
    /// Borrow them from the input. For a copy, bincode would first reserve whatever the length says.
    Borrow,
    /// Ask for a copy. ciborium lends only short ones, and fills a copy as the bytes arrive.
    Copy,
}

/// Deserialises what [`Writing`](super::outgoing::Writing) wrote.
pub(super) struct Reading<'a> {
    pub(super) name: &'a str,
    /// `None` to pass over the values.
    pub(super) values: Option<&'a mut dyn Incoming>,
    pub(super) count: Count,
    pub(super) encoding: Encoding,
    /// Gets the text of an error in a piece.
    pub(super) fault: &'a mut Option<String>,
}

fn unpack(values: &mut dyn Incoming, mut from: Unpacker<'_>) -> Result<(), Message> {
    match from.is_readable() {
        true => values.unpack(&mut from),
        false => with_compact_handles(|| values.unpack(&mut from)),
    }
}

impl<'de> DeserializeSeed<'de> for Reading<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        if let Encoding::Pieces(_) = self.encoding {
            return deserializer.deserialize_seq(Pieces(self));
        }
        let Some(values) = self.values else {
            return IgnoredAny::deserialize(deserializer).map(drop);
        };
        let mut texts = Texts {
            name: self.name,
            values,
            packer: matches!(self.encoding, Encoding::Spelled).then(Packer::default),
        };
        match self.count {
            Count::One => texts.deserialize(deserializer),
            Count::Many => deserializer.deserialize_seq(texts),
        }
    }
}

/// Reads from a human-readable format: one value as a seed, and a list of them as a visitor.
struct Texts<'a> {
    name: &'a str,
    values: &'a mut dyn Incoming,
    /// Takes each value on its way, if they are spelled.
    packer: Option<Packer>,
}

impl<'de> DeserializeSeed<'de> for &mut Texts<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        let read = match &mut self.packer {
            Some(packer) => {
                packer.read_text(deserializer)?;
                (packer.open_text(self.name)).and_then(|from| unpack(self.values, from))
            }
            None => self.values.push(&mut Some(deserializer)),
        };
        read.map_err(de::Error::custom)
    }
}

impl<'de> Visitor<'de> for Texts<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of values")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<(), A::Error> {
        while list.next_element_seed(&mut self)?.is_some() {}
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
        match self.0.encoding {
            Encoding::Pieces(ByteAccess::Copy) => deserializer.deserialize_byte_buf(self),
            _ => deserializer.deserialize_bytes(self),
        }
    }
}

impl<'de> Visitor<'de> for OnePiece<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a byte string")
    }

    fn visit_bytes<E: de::Error>(self, piece: &[u8]) -> Result<(), E> {
        let reading = self.0;
        let unpacked = Unpacker::new(piece, reading.name).and_then(|from| {
            (reading.values.as_deref_mut()).map_or(Ok(()), |values| unpack(values, from))
        });
        unpacked.map_err(|message| E::custom(reading.fault.insert(message.to_string())))
    }

    /// For a format that has no byte strings.
    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        let bytes = std::iter::from_fn(|| list.next_element::<u8>().transpose());
        self.visit_bytes(&bytes.collect::<Result<Vec<_>, _>>()?)
    }
}
