//! Compares values that need not be `PartialEq`, by a hash of all that their `Serialize` says.
//!
//! That is more than any format keeps: the width of each number, and the name of each struct. So it
//! tells apart two variants of an untagged enum that a format would write alike.

use std::hash::{Hash, Hasher};

use serde::ser::{
    SerializeMap, SerializeSeq, SerializeStruct, SerializeStructVariant, SerializeTuple,
    SerializeTupleStruct, SerializeTupleVariant,
};
use serde::{Serialize, Serializer};

use super::error::Message;
use super::packed::mix;
use super::unordered::is_unordered;

type Name = &'static str;
type Outcome<T = u64> = Result<T, Message>;

pub(super) fn fingerprint<T: Serialize + ?Sized>(value: &T) -> Outcome {
    value.serialize(Fingerprint)
}

#[inline(always)]
fn hash(value: impl Hash) -> u64 {
    let mut hasher = Mixer(1);
    value.hash(&mut hasher);
    hasher.finish()
}

/// Much faster than the standard hasher, and nobody gains by a collision here.
struct Mixer(u64);

impl Hasher for Mixer {
    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks();
        let last = (rest.iter()).fold(1, |word, &byte| word << 8 | u64::from(byte));
        let words = words.iter().map(|it| u64::from_le_bytes(*it));
        self.0 = mix(words.fold(self.0, mix), last);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

struct Fingerprint;

/// Methods that hash their own name and their arguments. `then` makes the result from that hash.
macro_rules! hashing {
    ($result:ty, $then:expr; $($method:ident($($name:ident: $type:ty),*))*) => {$(
        #[inline]
        fn $method(self, $($name: $type),*) -> Outcome<$result> {
            Ok($then(hash((stringify!($method), $($name),*))))
        }
    )*};
}

impl Serializer for Fingerprint {
    type Ok = u64;
    type Error = Message;
    type SerializeSeq = Parts;
    type SerializeTuple = Parts;
    type SerializeTupleStruct = Parts;
    type SerializeTupleVariant = Parts;
    type SerializeMap = Parts;
    type SerializeStruct = Parts;
    type SerializeStructVariant = Parts;

    hashing! {
        u64, u64::from;
        serialize_bool(it: bool) serialize_char(it: char) serialize_str(it: &str) serialize_bytes(it: &[u8])
        serialize_u8(it: u8) serialize_u16(it: u16) serialize_u32(it: u32) serialize_u64(it: u64)
        serialize_i8(it: i8) serialize_i16(it: i16) serialize_i32(it: i32) serialize_i64(it: i64)
        serialize_u128(it: u128) serialize_i128(it: i128)
        serialize_none() serialize_unit() serialize_unit_struct(name: Name)
        serialize_unit_variant(of: Name, number: u32, name: Name)
    }

    hashing! {
        Parts, |sum| Parts { sum, key: 0 };
        serialize_seq(len: Option<usize>) serialize_map(len: Option<usize>) serialize_tuple(len: usize)
        serialize_tuple_struct(name: Name, len: usize) serialize_struct(name: Name, len: usize)
        serialize_tuple_variant(of: Name, number: u32, name: Name, len: usize)
        serialize_struct_variant(of: Name, number: u32, name: Name, len: usize)
    }

    fn serialize_f32(self, number: f32) -> Outcome {
        Ok(hash(("f32", number.to_bits())))
    }

    fn serialize_f64(self, number: f64) -> Outcome {
        Ok(hash(("f64", number.to_bits())))
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Outcome {
        Ok(hash(("some", fingerprint(value)?)))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: Name, value: &T) -> Outcome {
        Ok(hash(("newtype", name, fingerprint(value)?)))
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        of: Name,
        _: u32,
        name: Name,
        value: &T,
    ) -> Outcome {
        Ok(hash(("variant", of, name, fingerprint(value)?)))
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Outcome {
        let items = items.into_iter().map(|item| fingerprint(&item));
        let mut items = items.collect::<Outcome<Vec<_>>>()?;
        if is_unordered::<I>() {
            items.sort_unstable();
        }
        Ok(hash(("collection", is_unordered::<I>(), items)))
    }

    /// The binary form, in which a handle does not look like a text.
    fn is_human_readable(&self) -> bool {
        false
    }
}

/// The hash of a compound value so far.
struct Parts {
    sum: u64,
    /// Of the map's key whose value is next.
    key: u64,
}

macro_rules! in_order {
    ($($trait:ident $method:ident($($field:ident)?);)*) => {$(
        impl $trait for Parts {
            type Ok = u64;
            type Error = Message;

            fn $method<T: Serialize + ?Sized>(&mut self, $($field: Name,)? value: &T) -> Outcome<()> {
                self.sum = hash((self.sum, $($field,)? fingerprint(value)?));
                Ok(())
            }

            fn end(self) -> Outcome {
                Ok(self.sum)
            }
        }
    )*};
}

in_order! {
    SerializeSeq serialize_element();
    SerializeTuple serialize_element();
    SerializeTupleStruct serialize_field();
    SerializeTupleVariant serialize_field();
    SerializeStruct serialize_field(field);
    SerializeStructVariant serialize_field(field);
}

/// The entries are added up, so that their order does not count.
impl SerializeMap for Parts {
    type Ok = u64;
    type Error = Message;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Outcome<()> {
        fingerprint(key).map(|key| self.key = key)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Outcome<()> {
        self.sum = self.sum.wrapping_add(hash((self.key, fingerprint(value)?)));
        Ok(())
    }

    fn end(self) -> Outcome {
        Ok(self.sum)
    }
}
