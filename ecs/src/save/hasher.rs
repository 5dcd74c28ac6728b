//! Hashes a value by way of its `Serialize`, alike on every platform and without allocating. **Peers compare these
//! hashes**, so a change here needs a line in the changelog.
//!
//! Only numbers, texts and choices count. The names of types and fields are the same in every value of a type.

use std::fmt::{self, Write};

use serde::ser::{
    Error, SerializeMap, SerializeSeq, SerializeStruct, SerializeStructVariant, SerializeTuple,
    SerializeTupleStruct, SerializeTupleVariant,
};
use serde::{Serialize, Serializer};

use super::error::Message;
use super::unordered::is_unordered;

type Name = &'static str;
type Outcome<T = ()> = Result<T, Message>;

#[derive(Clone, Copy)]
pub(super) struct Hasher(pub(super) u64);

impl Hasher {
    /// One that has taken `word`.
    #[inline(always)]
    pub(super) fn of(word: u64) -> Self {
        // The first bits of the fraction of pi.
        let mut hasher = Self(0x243F_6A88_85A3_08D3);
        hasher.add(word);
        hasher
    }

    /// Folds a wide product, so that each bit of the result depends on all of the input. Hashes can then be added up.
    #[inline(always)]
    pub(super) fn add(&mut self, word: u64) {
        let product = u128::from(self.0 ^ word) * 0x9E37_79B9_7F4A_7C15;
        self.0 = product as u64 ^ (product >> 64) as u64;
    }

    pub(super) fn add_bytes(&mut self, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks();
        self.add(bytes.len() as u64);
        (words.iter()).for_each(|it| self.add(u64::from_le_bytes(*it)));
        self.add((rest.iter()).fold(0, |word, &byte| word << 8 | u64::from(byte)));
    }

    /// The hash once `value` is added.
    #[inline(always)]
    pub(super) fn with<T: Serialize + ?Sized>(mut self, value: &T) -> Outcome<u64> {
        value.serialize(&mut self).map(|()| self.0)
    }

    #[inline(always)]
    fn open(&mut self) -> Parts<'_> {
        Parts {
            hasher: self,
            total: 0,
            key: Self(0),
        }
    }
}

/// A byte at a time, so that it does not matter how the text is cut.
impl Write for Hasher {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        text.bytes().for_each(|byte| self.add(byte.into()));
        Ok(())
    }
}

macro_rules! words {
    ($($method:ident($($name:tt: $type:ty),*) => $($word:expr),*;)*) => {$(
        #[inline(always)]
        fn $method(self, $($name: $type),*) -> Outcome {
            $(self.add($word as u64);)*
            Ok(())
        }
    )*};
}

macro_rules! compound {
    ($($method:ident($($name:tt: $type:ty),*) $(=> $variant:ident)?;)*) => {$(
        #[inline(always)]
        fn $method(self, $($name: $type),*) -> Outcome<Parts<'a>> {
            $(self.add($variant.into());)?
            Ok(self.open())
        }
    )*};
}

impl<'a> Serializer for &'a mut Hasher {
    type Ok = ();
    type Error = Message;
    type SerializeSeq = Parts<'a>;
    type SerializeTuple = Parts<'a>;
    type SerializeTupleStruct = Parts<'a>;
    type SerializeTupleVariant = Parts<'a>;
    type SerializeMap = Parts<'a>;
    type SerializeStruct = Parts<'a>;
    type SerializeStructVariant = Parts<'a>;

    words! {
        serialize_bool(it: bool) => it;
        serialize_char(it: char) => it;
        serialize_u8(it: u8) => it;
        serialize_u16(it: u16) => it;
        serialize_u32(it: u32) => it;
        serialize_u64(it: u64) => it;
        serialize_u128(it: u128) => it, it >> 64;
        serialize_i8(it: i8) => it;
        serialize_i16(it: i16) => it;
        serialize_i32(it: i32) => it;
        serialize_i64(it: i64) => it;
        serialize_i128(it: i128) => it, it >> 64;
        // Processors give other bits to the NaN of the same operation.
        serialize_f32(it: f32) => if it.is_nan() { u32::MAX } else { it.to_bits() };
        serialize_f64(it: f64) => if it.is_nan() { u64::MAX } else { it.to_bits() };
        serialize_none() => 0;
        serialize_unit() => ;
        serialize_unit_struct(_: Name) => ;
        serialize_unit_variant(_: Name, variant: u32, _: Name) => variant;
    }

    compound! {
        serialize_seq(_: Option<usize>);
        serialize_map(_: Option<usize>);
        serialize_tuple(_: usize);
        serialize_tuple_struct(_: Name, _: usize);
        serialize_struct(_: Name, _: usize);
        serialize_tuple_variant(_: Name, variant: u32, _: Name, _: usize) => variant;
        serialize_struct_variant(_: Name, variant: u32, _: Name, _: usize) => variant;
    }

    fn serialize_str(self, text: &str) -> Outcome {
        self.serialize_bytes(text.as_bytes())
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Outcome {
        self.add_bytes(bytes);
        Ok(())
    }

    fn collect_str<T: fmt::Display + ?Sized>(self, value: &T) -> Outcome {
        write!(self, "{value}").map_err(Error::custom)?;
        // No byte is this, so it marks the end.
        self.serialize_u64(u64::MAX)
    }

    #[inline(always)]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Outcome {
        self.add(1);
        value.serialize(self)
    }

    #[inline(always)]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: Name, value: &T) -> Outcome {
        value.serialize(self)
    }

    #[inline(always)]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: Name,
        variant: u32,
        _: Name,
        value: &T,
    ) -> Outcome {
        self.add(variant.into());
        value.serialize(self)
    }

    #[inline]
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Outcome {
        let (mut parts, mut items) = (self.open(), items.into_iter());
        match is_unordered::<I>() {
            true => items.try_for_each(|item| parts.serialize_entry(&item, &()))?,
            false => {
                items.try_for_each(|item| SerializeSeq::serialize_element(&mut parts, &item))?
            }
        }
        SerializeSeq::end(parts)
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

/// A compound value that is being hashed.
pub(super) struct Parts<'a> {
    hasher: &'a mut Hasher,
    /// The length of a list. For a map, the sum of its entries' hashes, in which their order does not count.
    total: u64,
    /// Has taken the key whose value is next.
    key: Hasher,
}

macro_rules! of_fixed_length {
    ($($trait:ident $method:ident($($name:ident)?);)*) => {$(
        impl $trait for Parts<'_> {
            type Ok = ();
            type Error = Message;

            #[inline(always)]
            fn $method<T: Serialize + ?Sized>(&mut self, $(_: $name,)? value: &T) -> Outcome {
                value.serialize(&mut *self.hasher)
            }

            $(fn skip_field(&mut self, name: $name) -> Outcome {
                self.hasher.serialize_str(name)
            })?

            #[inline(always)]
            fn end(self) -> Outcome {
                Ok(())
            }
        }
    )*};
}

of_fixed_length! {
    SerializeTuple serialize_element();
    SerializeTupleStruct serialize_field();
    SerializeTupleVariant serialize_field();
    SerializeStruct serialize_field(Name);
    SerializeStructVariant serialize_field(Name);
}

impl SerializeSeq for Parts<'_> {
    type Ok = ();
    type Error = Message;

    #[inline(always)]
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Outcome {
        self.total += 1;
        value.serialize(&mut *self.hasher)
    }

    #[inline(always)]
    fn end(self) -> Outcome {
        self.hasher.serialize_u64(self.total)
    }
}

impl SerializeMap for Parts<'_> {
    type Ok = ();
    type Error = Message;

    #[inline]
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Outcome {
        self.key = Hasher::of(0);
        key.serialize(&mut self.key)
    }

    #[inline]
    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Outcome {
        self.total = self.total.wrapping_add(self.key.with(value)?);
        Ok(())
    }

    fn end(self) -> Outcome {
        SerializeSeq::end(self)
    }
}
