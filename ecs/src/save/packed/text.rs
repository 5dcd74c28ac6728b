//! Packed values in a human-readable format. **Saves hold this spelling**: a change here needs a new
//! format number.
//!
//! A save cannot ask a format what it holds, so it uses only what every one does: null, booleans, 64-bit
//! integers, finite floats, texts, lists, and maps whose keys are texts. For ordinary values that is just
//! what serde_json would write. Anything else is an *escape*: a map with one of the keys below. Any other
//! key that starts with `$` gets a second one.

use std::cell::RefCell;
use std::fmt::{self, Write};

use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::ser::{self, SerializeMap, SerializeSeq};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{MAX_DEPTH, Packer, Unpacker, tag};
use crate::save::error::Message;

/// Holds the content of a `Some` that would otherwise be null, like `None`.
const SOME: &str = "$some";
/// Holds keys and values in turn, as a list, for keys that are neither texts nor integers.
const MAP: &str = "$map";
/// Holds a text: the digits of a wide integer, `inf`, `-inf`, or `NaN:` and its bits in hexadecimal.
const NUMBER: &str = "$number";
/// Holds a whole piece in hexadecimal, for a value that this spelling would not bring back.
const PIECE: &str = "$piece";
/// How serde_json shows a number if some crate has turned on its feature `arbitrary_precision`.
const JSON_NUMBER: &str = "$serde_json::private::Number";

/// How deep a spelled value may nest. serde_json reads 128 levels and RON under half as many, and the save
/// and the user's own file around it take some of those.
const MAX_TEXT_DEPTH: u32 = 32;

/// An `f32` is read as an `f64` and then rounded again. This is the only one, with its negative, whose
/// shortest digits come back as its neighbour that way.
const ROUNDS_TWICE: f32 = 7.038_531e-26;

/// Serialises as the next value of a piece, and moves past it.
struct Spelled<'a, 'de> {
    from: &'a RefCell<Unpacker<'de>>,
    order: FieldOrder,
}

/// The order in which a format gives back the fields of a struct. It can matter: an enum with `tag` and
/// `content` goes through serde's buffer only if the content comes first.
#[derive(Clone, Copy)]
pub(in crate::save) enum FieldOrder {
    Written,
    /// As from `serde_json::Value`.
    Sorted,
}

/// One value, ready for a human-readable format.
pub(in crate::save) enum Text<'a, 'de> {
    /// The next value of a piece.
    Next(&'a RefCell<Unpacker<'de>>),
    /// A piece with that value alone.
    Piece(&'a [u8]),
}

impl Serialize for Text<'_, '_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self {
            &Self::Next(from) => Spelled {
                from,
                order: FieldOrder::Written,
            }
            .serialize(to),
            Self::Piece(bytes) => {
                let mut digits = String::new();
                bytes.iter().for_each(|it| _ = write!(digits, "{it:02x}"));
                to.collect_map([(PIECE, digits)])
            }
        }
    }
}

/// Spells a value and reads it again, with a packer in the place of the format.
#[derive(Default)]
pub(in crate::save) struct Rehearsal {
    format: Packer,
    loaded: Packer,
}

impl Rehearsal {
    /// What a load would get for the next value of `from`, which stays where it is.
    pub(in crate::save) fn run(
        &mut self,
        from: &RefCell<Unpacker<'_>>,
        order: FieldOrder,
    ) -> Result<Unpacker<'_>, Message> {
        self.format.start(true);
        self.format.depth = MAX_DEPTH - MAX_TEXT_DEPTH;
        let start = from.borrow().position();
        let spelled = Spelled { from, order }.serialize(&mut self.format);
        from.borrow_mut().seek(start);
        spelled?;
        self.loaded
            .read_text(&mut Unpacker::without_shapes(&self.format.bytes))?;
        self.loaded.open_text("")
    }
}

impl Spelled<'_, '_> {
    fn write_list<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let mut list = to.serialize_seq(None)?;
        while !self.from.borrow_mut().skip(tag::END) {
            list.serialize_element(self)?;
        }
        list.end()
    }

    fn write_record<S: Serializer>(&self, shape: usize, to: S) -> Result<S::Ok, S::Error> {
        let len = self.from.borrow().names(shape).len();
        let mut map = to.serialize_map(Some(len))?;
        let name = |field: usize| self.from.borrow().names(shape)[field];
        if let FieldOrder::Written = self.order {
            (0..len).try_for_each(|field| map.serialize_entry(&Key::Text(name(field)), self))?;
            return map.end();
        }
        let mut fields = Vec::new();
        for field in 0..len {
            fields.push((name(field), self.from.borrow().position()));
            (self.from.borrow_mut().next::<IgnoredAny>()).map_err(ser::Error::custom)?;
        }
        let end = self.from.borrow().position();
        fields.sort_unstable();
        for (name, start) in fields {
            self.from.borrow_mut().seek(start);
            map.serialize_entry(&Key::Text(name), self)?;
        }
        self.from.borrow_mut().seek(end);
        map.end()
    }

    fn write_map<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        struct InTurn<'a, 'b, 'de>(&'a Spelled<'b, 'de>);
        impl Serialize for InTurn<'_, '_, '_> {
            fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                self.0.write_list(to)
            }
        }
        let len = self.from.borrow_mut().look_ahead(count_plain_entries);
        let Ok(len) = len else {
            return to.collect_map([(MAP, InTurn(self))]);
        };
        let mut map = to.serialize_map(Some(len))?;
        while !self.from.borrow_mut().skip(tag::END) {
            let key = Key::deserialize(&mut *self.from.borrow_mut());
            map.serialize_entry(&key.map_err(ser::Error::custom)?, self)?;
        }
        map.end()
    }
}

/// Fails if one of the map's keys is not a [`Key`].
fn count_plain_entries(from: &mut Unpacker<'_>) -> Result<usize, Message> {
    let mut count = 0;
    while !from.skip(tag::END) {
        Key::deserialize(&mut *from)?;
        IgnoredAny::deserialize(&mut *from)?;
        count += 1;
    }
    Ok(count)
}

fn is_null(from: &mut Unpacker<'_>) -> bool {
    while from.skip(tag::SOME) {}
    from.skip(tag::NONE) || from.skip(tag::UNIT)
}

impl Serialize for Spelled<'_, '_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let mut from = self.from.borrow_mut();
        let first = from.peek().map_err(ser::Error::custom)?;
        if first == tag::F32 {
            // The commonest value in a game, by a short way.
            return (from.deserialize_f32(Leaf(to))).map_err(ser::Error::custom)?;
        } else if !matches!(
            first,
            tag::FIRST_RECORD..=tag::RECORD | tag::LIST | tag::MAP | tag::SOME
        ) {
            return (from.deserialize_any(Leaf(to))).map_err(ser::Error::custom)?;
        }
        from.skip(first);
        drop(from);
        match first {
            tag::LIST => self.write_list(to),
            tag::MAP => self.write_map(to),
            tag::SOME if self.from.borrow_mut().look_ahead(is_null) => {
                to.collect_map([(SOME, self)])
            }
            tag::SOME => self.serialize(to),
            _ => {
                let shape = self.from.borrow_mut().shape(first);
                self.write_record(shape.map_err(ser::Error::custom)?, to)
            }
        }
    }
}

/// Writes a value that has no parts to a format.
struct Leaf<S>(S);

impl<S: Serializer> Leaf<S> {
    fn escape(self, number: impl fmt::Display) -> Result<S::Ok, S::Error> {
        self.0.collect_map([(NUMBER, number.to_string())])
    }
}

/// Methods of a visitor that cannot fail.
macro_rules! visits {
    ($($method:ident($visitor:tt $(, $name:ident: $type:ty)?) => $value:expr;)*) => {$(
        #[inline]
        fn $method<E: de::Error>(self $(, $name: $type)?) -> Result<Self::Value, E> {
            let $visitor = self;
            Ok($value)
        }
    )*};
}

impl<S: Serializer> Visitor<'_> for Leaf<S> {
    type Value = Result<S::Ok, S::Error>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value without parts")
    }

    visits! {
        visit_unit(to) => to.0.serialize_none();
        visit_none(to) => to.0.serialize_none();
        visit_bool(to, value: bool) => to.0.serialize_bool(value);
        visit_str(to, text: &str) => to.0.serialize_str(text);
        visit_bytes(to, bytes: &[u8]) => to.0.collect_seq(bytes);
        visit_u64(to, number: u64) => to.0.serialize_u64(number);
        visit_i64(to, number: i64) => to.0.serialize_i64(number);
        visit_u128(to, number: u128) => to.escape(number);
        visit_i128(to, number: i128) => to.escape(number);
        visit_f32(to, number: f32) => match number {
            _ if number.is_nan() => to.escape(format_args!("NaN:{:x}", number.to_bits())),
            _ if number.is_infinite() => to.escape(number),
            _ if number.abs() == ROUNDS_TWICE => to.0.serialize_f64(number.into()),
            _ => to.0.serialize_f32(number),
        };
        visit_f64(to, number: f64) => match number {
            _ if number.is_nan() => to.escape(format_args!("NaN:{:x}", number.to_bits())),
            _ if number.is_infinite() => to.escape(number),
            _ => to.0.serialize_f64(number),
        };
    }
}

/// A map's key that can be written as a text.
enum Key<'de> {
    Text(&'de str),
    Integer(i128),
}

impl Serialize for Key<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Text(text) if text.starts_with('$') => to.collect_str(&format_args!("${text}")),
            Self::Text(text) => to.serialize_str(text),
            Self::Integer(number) => to.collect_str(number),
        }
    }
}

impl<'de> Deserialize<'de> for Key<'de> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct AnyKey;
        impl<'de> Visitor<'de> for AnyKey {
            type Value = Key<'de>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a text or an integer")
            }

            visits! {
                visit_borrowed_str(_, text: &'de str) => Key::Text(text);
                visit_u64(_, number: u64) => Key::Integer(number.into());
                visit_i64(_, number: i64) => Key::Integer(number.into());
            }
        }
        from.deserialize_any(AnyKey)
    }
}

impl Packer {
    /// Replaces what is packed by the one value that `from` spells.
    pub(in crate::save) fn read_text<'de, D: Deserializer<'de>>(
        &mut self,
        from: D,
    ) -> Result<(), D::Error> {
        self.start(true);
        Repack::value(self).deserialize(from).map(drop)
    }

    /// Opens what [`read_text`](Self::read_text) has read, which was saved under `name`.
    pub(in crate::save) fn open_text(&self, name: &str) -> Result<Unpacker<'_>, Message> {
        match &self.bytes[..] {
            [tag::READABLE, tag::PIECE, piece @ ..] => Unpacker::new(piece, name),
            values => Ok(Unpacker::without_shapes(values)),
        }
    }

    fn add_escaped_number(&mut self, text: &str) -> Option<()> {
        if let Some(bits) = text.strip_prefix("NaN:") {
            let bits = u64::from_str_radix(bits, 16).ok()?;
            return match u32::try_from(bits) {
                Ok(bits) => self.serialize_f32(f32::from_bits(bits)).ok(),
                Err(_) => self.serialize_f64(f64::from_bits(bits)).ok(),
            };
        }
        match (text.parse(), text.parse()) {
            (Ok(number), _) => self.serialize_u128(number).ok(),
            (_, Ok(number)) => self.serialize_i128(number).ok(),
            _ => self.serialize_f64(text.parse().ok()?).ok(),
        }
    }

    fn add_escaped_piece(&mut self, digits: &str) -> Option<()> {
        self.bytes.push(tag::PIECE);
        for at in (0..digits.len()).step_by(2) {
            (self.bytes).push(u8::from_str_radix(digits.get(at..at + 2)?, 16).ok()?);
        }
        Some(())
    }
}

/// Packs the next value of a format. For a key that starts an escape it returns that key instead.
struct Repack<'a> {
    to: &'a mut Packer,
    is_key: bool,
}

impl<'a> Repack<'a> {
    fn value(to: &'a mut Packer) -> Self {
        Self { to, is_key: false }
    }

    fn key(to: &'a mut Packer) -> Self {
        Self { to, is_key: true }
    }

    /// For values without parts, which always fit.
    fn leaf(self, value: impl Serialize) -> Option<&'static str> {
        _ = value.serialize(self.to);
        None
    }

    fn text(self, text: &str) -> Option<&'static str> {
        match text.strip_prefix('$') {
            Some(rest) if self.is_key => {
                let mut escapes = [SOME, MAP, NUMBER, PIECE, JSON_NUMBER].into_iter();
                escapes.find(|it| *it == text).or_else(|| self.leaf(rest))
            }
            _ => self.leaf(text),
        }
    }
}

/// Packs what an escape stands for.
fn read_escape<'de, A: MapAccess<'de>>(
    key: &str,
    map: &mut A,
    to: &mut Packer,
) -> Result<(), A::Error> {
    let start = to.bytes.len();
    let read = match key {
        SOME => {
            to.bytes.push(tag::SOME);
            return map.next_value_seed(Repack::value(to)).map(drop);
        }
        MAP => {
            map.next_value_seed(Repack::value(to))?;
            let list = to.bytes.get_mut(start).filter(|it| **it == tag::LIST);
            list.map(|it| *it = tag::MAP)
        }
        PIECE => to.add_escaped_piece(&map.next_value::<String>()?),
        _ => to.add_escaped_number(&map.next_value::<String>()?),
    };
    read.ok_or_else(|| de::Error::custom(format_args!("`{key}` holds something else")))
}

impl<'de> DeserializeSeed<'de> for Repack<'_> {
    type Value = Option<&'static str>;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Self::Value, D::Error> {
        from.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Repack<'_> {
    type Value = Option<&'static str>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    visits! {
        visit_unit(to) => to.leaf(());
        visit_none(to) => to.leaf(());
        visit_bool(to, value: bool) => to.leaf(value);
        visit_u64(to, number: u64) => to.leaf(number);
        visit_i64(to, number: i64) => to.leaf(number);
        visit_f64(to, number: f64) => to.leaf(number);
        visit_str(to, text: &str) => to.text(text);
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let to = self.to;
        to.descend().map_err(de::Error::custom)?;
        to.bytes.push(tag::LIST);
        while list.next_element_seed(Repack::value(to))?.is_some() {}
        to.bytes.push(tag::END);
        to.depth -= 1;
        Ok(None)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let (to, mut is_escape) = (self.to, false);
        let start = to.bytes.len();
        to.descend().map_err(de::Error::custom)?;
        to.bytes.push(tag::MAP);
        while let Some(escape) = map.next_key_seed(Repack::key(to))? {
            match (escape, is_escape) {
                (None, false) => _ = map.next_value_seed(Repack::value(to))?,
                (Some(key), false) if to.bytes.len() == start + 1 => {
                    to.bytes.pop();
                    read_escape(key, &mut map, to)?;
                    is_escape = true;
                }
                _ => {
                    return Err(de::Error::custom(
                        "a key with one `$` is not alone in its map",
                    ));
                }
            }
        }
        if !is_escape {
            to.bytes.push(tag::END);
        }
        to.depth -= 1;
        Ok(None)
    }
}
