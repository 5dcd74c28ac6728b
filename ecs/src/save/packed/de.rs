//! Reads a piece. It trusts nothing, since a checksum is easily forged: every value takes at least a
//! byte, and no length is passed on as a hint.
//!
//! The short ways are always inlined. A small value that is returned through memory costs more than
//! reading it.

use std::ptr;

use serde::de::value::BorrowedStrDeserializer;
use serde::de::{DeserializeSeed, EnumAccess, Error, MapAccess, SeqAccess, VariantAccess, Visitor};
use serde::{Deserialize, Deserializer, forward_to_deserialize_any};

use super::{MAX_DEPTH, checksum, tag, too_deep};
use crate::save::error::Message;

type Names = &'static [&'static str];
type Outcome<T = ()> = Result<T, Message>;

pub(in crate::save) struct Unpacker<'de> {
    values: &'de [u8],
    /// The end of `values` that has yet to be read.
    rest: &'de [u8],
    depth: u32,
    is_readable: bool,
    /// The depth at which a type first asked what comes next, in place of saying what it expects.
    guess: Option<u32>,
    shapes: Vec<Shape<'de>>,
}

struct Shape<'de> {
    names: Vec<&'de str>,
    /// A struct's fields that are known to be the same.
    matches: Option<Names>,
}

/// How a visitor is shown the parts of a value.
#[derive(Clone, Copy)]
enum Form {
    List,
    Map,
}

impl Form {
    #[inline(always)]
    fn visit<'de, V: Visitor<'de>, A>(self, visitor: V, parts: A) -> Outcome<V::Value>
    where
        A: SeqAccess<'de, Error = Message> + MapAccess<'de, Error = Message>,
    {
        match self {
            Self::List => visitor.visit_seq(parts),
            Self::Map => visitor.visit_map(parts),
        }
    }
}

/// Evaluates `$read` one level deeper. A closure would not be inlined.
macro_rules! nested {
    ($from:ident, $read:expr) => {{
        $from.descend()?;
        let value = $read;
        $from.depth -= 1;
        value
    }};
}

#[cold]
fn fault(cause: &str) -> Message {
    Message::custom(cause)
}

#[cold]
fn cut_short() -> Message {
    fault("a value is cut short")
}

impl<'de> Unpacker<'de> {
    /// Opens a piece that was saved under `name`.
    pub(in crate::save) fn new(piece: &'de [u8], name: &str) -> Outcome<Self> {
        let (checked, sum) = piece.split_last_chunk().ok_or_else(cut_short)?;
        if u64::from_le_bytes(*sum) != checksum(checked, name) {
            return Err(fault("the checksum is wrong"));
        }
        Self::unchecked(piece)
    }

    /// Opens a piece that has just been packed, and so needs no look at its checksum.
    pub(in crate::save) fn unchecked(piece: &'de [u8]) -> Outcome<Self> {
        let (checked, _sum) = piece.split_last_chunk::<8>().ok_or_else(cut_short)?;
        let (body, len) = checked.split_last_chunk().ok_or_else(cut_short)?;
        let len = usize::try_from(u64::from_le_bytes(*len)).ok();
        let (values, shapes) =
            (len.and_then(|it| body.split_at_checked(it))).ok_or_else(cut_short)?;
        let mut unpacker = Self::without_shapes(values);
        let first = std::mem::replace(&mut unpacker.rest, shapes);
        while !unpacker.is_at_end() {
            let names = (0..unpacker.length()?).map(|_| {
                let [len] = unpacker.array()?;
                unpacker.text(len.into())
            });
            let (names, matches) = (names.collect::<Outcome<_>>()?, None);
            unpacker.shapes.push(Shape { names, matches });
        }
        unpacker.rest = first;
        Ok(unpacker)
    }

    pub(super) fn without_shapes(values: &'de [u8]) -> Self {
        let readable = values.strip_prefix(&[tag::READABLE]);
        Self {
            values,
            rest: readable.unwrap_or(values),
            depth: 0,
            is_readable: readable.is_some(),
            guess: None,
            shapes: Vec::new(),
        }
    }

    /// Reads the next value.
    #[inline(always)]
    pub(in crate::save) fn next<T: Deserialize<'de>>(&mut self) -> Outcome<T> {
        let (left, value) = (self.bytes_left(), T::deserialize(&mut *self)?);
        if self.bytes_left() == left {
            return Err(fault("a `Deserialize` has read nothing"));
        }
        Ok(value)
    }

    pub(in crate::save) fn is_readable(&self) -> bool {
        self.is_readable
    }

    #[inline(always)]
    pub(in crate::save) fn has_guessed(&self) -> bool {
        self.guess.is_some()
    }

    /// The depth of the first guess since the last call.
    pub(in crate::save) fn take_guess(&mut self) -> Option<u32> {
        self.guess.take()
    }

    #[inline(always)]
    pub(in crate::save) fn position(&self) -> usize {
        self.values.len() - self.rest.len()
    }

    /// Goes to where a value starts.
    pub(in crate::save) fn seek(&mut self, position: usize) {
        self.rest = &self.values[position..];
    }

    /// Runs `look`, and goes back to where it started.
    pub(in crate::save) fn look_ahead<R>(&mut self, look: impl FnOnce(&mut Self) -> R) -> R {
        let start = (self.rest, self.depth, self.guess);
        let seen = look(self);
        (self.rest, self.depth, self.guess) = start;
        seen
    }

    /// The next tag.
    #[inline(always)]
    pub(super) fn peek(&self) -> Outcome<u8> {
        self.rest.first().copied().ok_or_else(cut_short)
    }

    pub(super) fn names(&self, shape: usize) -> &[&'de str] {
        &self.shapes[shape].names
    }

    #[inline(always)]
    pub(in crate::save) fn is_at_end(&self) -> bool {
        self.rest.is_empty()
    }

    #[inline(always)]
    fn bytes_left(&self) -> usize {
        self.rest.len()
    }

    #[inline(always)]
    fn array<const N: usize>(&mut self) -> Outcome<[u8; N]> {
        let (array, rest) = self.rest.split_first_chunk().ok_or_else(cut_short)?;
        self.rest = rest;
        Ok(*array)
    }

    /// The bytes after the next tag, if it is that one.
    #[inline(always)]
    fn tagged<const N: usize>(&mut self, tag: u8) -> Option<[u8; N]> {
        let (array, rest) = self.rest.strip_prefix(&[tag])?.split_first_chunk()?;
        self.rest = rest;
        Some(*array)
    }

    #[inline(always)]
    pub(super) fn skip(&mut self, tag: u8) -> bool {
        self.tagged::<0>(tag).is_some()
    }

    /// The next value, if it is an integer from 0 to `u32::MAX`.
    #[inline(always)]
    fn small_integer(&mut self) -> Option<u32> {
        match *self.rest.first()? {
            value @ ..=tag::LAST_SMALL => self.tagged::<0>(value).map(|[]| value.into()),
            tag::U8 => self.tagged(tag::U8).map(|[it]| it.into()),
            tag::U16 => self
                .tagged(tag::U16)
                .map(|it| u16::from_le_bytes(it).into()),
            _ => self.tagged(tag::U32).map(u32::from_le_bytes),
        }
    }

    fn length(&mut self) -> Outcome<usize> {
        let small = self.small_integer().map(u64::from);
        let length = small.or_else(|| self.tagged(tag::U64).map(u64::from_le_bytes));
        (length.and_then(|it| it.try_into().ok())).ok_or_else(|| fault("a length is missing"))
    }

    fn bytes(&mut self, len: usize) -> Outcome<&'de [u8]> {
        self.rest.split_off(..len).ok_or_else(cut_short)
    }

    fn text(&mut self, len: usize) -> Outcome<&'de str> {
        str::from_utf8(self.bytes(len)?).map_err(Message::custom)
    }

    /// The number of the shape that `tag`, which has been read, starts.
    #[inline(always)]
    pub(super) fn shape(&mut self, tag: u8) -> Outcome<usize> {
        let shape = match tag {
            tag::FIRST_RECORD..=tag::LAST_RECORD => usize::from(tag - tag::FIRST_RECORD),
            _ => self.length()?,
        };
        if shape >= self.shapes.len() {
            return Err(fault("a shape is missing"));
        }
        Ok(shape)
    }

    fn variant_name(&mut self, tag: u8) -> Outcome<&'de str> {
        let shape = self.shape(tag)?;
        match self.shapes[shape].names[..] {
            [name] => Ok(name),
            _ => Err(fault("expected a variant of an enum")),
        }
    }

    /// Whether the shape has exactly those fields, which can then be read without a look at names.
    #[inline(always)]
    fn has_fields(&mut self, shape: usize, fields: Names) -> bool {
        let Shape { names, matches } = &mut self.shapes[shape];
        if matches.is_some_and(|known| ptr::eq(known, fields)) {
            return true;
        }
        *matches = (names == fields).then_some(fields);
        matches.is_some()
    }

    #[inline(always)]
    fn descend(&mut self) -> Outcome {
        if self.depth == MAX_DEPTH {
            return Err(too_deep());
        }
        self.depth += 1;
        Ok(())
    }

    /// Reads a list or a map, whose tag has been read, and its end.
    #[inline(always)]
    fn until_end<V: Visitor<'de>>(&mut self, form: Form, visitor: V) -> Outcome<V::Value> {
        let value = nested!(self, form.visit(visitor, UntilEnd(self)))?;
        if !self.skip(tag::END) {
            return Err(fault("a list is longer than its type"));
        }
        Ok(value)
    }

    #[inline(always)]
    fn record<V: Visitor<'de>>(
        &mut self,
        shape: usize,
        form: Form,
        visitor: V,
    ) -> Outcome<V::Value> {
        let left = &mut self.shapes[shape].names.len();
        let value = nested!(
            self,
            form.visit(
                visitor,
                Fields {
                    from: self,
                    shape,
                    left
                }
            )
        )?;
        if *left > 0 {
            return Err(fault("a record has more fields than its type"));
        }
        Ok(value)
    }

    /// Reads an integer that is not small. From a human-readable format, a map's key comes as a text.
    #[inline(never)]
    fn integer<V: Visitor<'de>>(&mut self, visitor: V) -> Outcome<V::Value> {
        if !(self.is_readable && self.skip(tag::TEXT)) {
            return self.any(visitor);
        }
        let text = self.length().and_then(|it| self.text(it))?;
        match (text.parse(), text.parse()) {
            (Ok(number), _) => visitor.visit_u64(number),
            (_, Ok(number)) => visitor.visit_i64(number),
            _ => visitor.visit_borrowed_str(text),
        }
    }

    /// Out of line, so that the short ways for what a type expects can be inlined. Lists have no short way: as the
    /// only caller of a visitor's `visit_seq`, this gets it inlined, which saves a copy of the result.
    #[inline(never)]
    fn any<V: Visitor<'de>>(&mut self, visitor: V) -> Outcome<V::Value> {
        if let Some(value) = self.small_integer() {
            return visitor.visit_u64(value.into());
        }
        let [tag] = self.array()?;
        match tag {
            tag::FIRST_RECORD..=tag::RECORD => {
                let shape = self.shape(tag)?;
                self.record(shape, Form::Map, visitor)
            }
            tag::NAME => visitor.visit_borrowed_str(self.variant_name(tag)?),
            tag::LIST => self.until_end(Form::List, visitor),
            tag::MAP => self.until_end(Form::Map, visitor),
            tag::UNIT => visitor.visit_unit(),
            tag::NONE => visitor.visit_none(),
            tag::SOME => nested!(self, visitor.visit_some(&mut *self)),
            tag::FALSE | tag::TRUE => visitor.visit_bool(tag == tag::TRUE),
            tag::TEXT => visitor.visit_borrowed_str(self.length().and_then(|it| self.text(it))?),
            tag::BYTES => {
                visitor.visit_borrowed_bytes(self.length().and_then(|it| self.bytes(it))?)
            }
            tag::U64 => visitor.visit_u64(u64::from_le_bytes(self.array()?)),
            tag::U128 => visitor.visit_u128(u128::from_le_bytes(self.array()?)),
            tag::I8 => visitor.visit_i64(i8::from_le_bytes(self.array()?).into()),
            tag::I32 => visitor.visit_i64(i32::from_le_bytes(self.array()?).into()),
            tag::I64 => visitor.visit_i64(i64::from_le_bytes(self.array()?)),
            tag::I128 => visitor.visit_i128(i128::from_le_bytes(self.array()?)),
            tag::F32 => visitor.visit_f32(f32::from_le_bytes(self.array()?)),
            tag::F64 => visitor.visit_f64(f64::from_le_bytes(self.array()?)),
            tag::CHAR => match char::from_u32(u32::from_le_bytes(self.array()?)) {
                Some(letter) => visitor.visit_char(letter),
                None => Err(fault("a character is not Unicode")),
            },
            _ => Err(fault("expected a value")),
        }
    }
}

/// Methods that take whatever comes.
macro_rules! taking_any {
    ($($method:ident($($type:ty),*))*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, $(_: $type,)* visitor: V) -> Outcome<V::Value> {
            self.any(visitor)
        }
    )*};
}

/// Methods that first try the one tag that they expect.
macro_rules! expecting {
    ($($($method:ident)+ ($from:ident, $visitor:ident): $found:pat = $test:expr => $then:expr, $else:ident;)*) => {$($(
        #[inline(always)]
        fn $method<V: Visitor<'de>>(self, $visitor: V) -> Outcome<V::Value> {
            let $from = self;
            match $test {
                $found => $then,
                _ => $from.$else($visitor),
            }
        }
    )+)*};
}

impl<'de> Deserializer<'de> for &mut Unpacker<'de> {
    type Error = Message;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        self.guess.get_or_insert(self.depth);
        self.any(visitor)
    }

    forward_to_deserialize_any!(ignored_any);

    taking_any! {
        deserialize_bool() deserialize_char() deserialize_str() deserialize_string() deserialize_bytes()
        deserialize_byte_buf() deserialize_unit() deserialize_unit_struct(&'static str) deserialize_map()
        deserialize_identifier() deserialize_seq() deserialize_tuple(usize)
        deserialize_tuple_struct(&'static str, usize)
    }

    expecting! {
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128 (from, visitor):
            Some(value) = from.small_integer() => visitor.visit_u64(value.into()), integer;
        deserialize_f32(from, visitor):
            Some(bytes) = from.tagged(tag::F32) => visitor.visit_f32(f32::from_le_bytes(bytes)), any;
        deserialize_f64(from, visitor):
            Some(bytes) = from.tagged(tag::F64) => visitor.visit_f64(f64::from_le_bytes(bytes)), any;
    }

    #[inline(always)]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        // A text has one null for both `None` and the unit.
        if self.skip(tag::NONE) || self.is_readable && self.skip(tag::UNIT) {
            return visitor.visit_none();
        }
        // The tag is missing in a text, and where a field has become optional since the save.
        self.skip(tag::SOME);
        nested!(self, visitor.visit_some(&mut *self))
    }

    #[inline(always)]
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Outcome<V::Value> {
        nested!(self, visitor.visit_newtype_struct(&mut *self))
    }

    #[inline(always)]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: Names,
        visitor: V,
    ) -> Outcome<V::Value> {
        if let [tag @ tag::FIRST_RECORD..=tag::LAST_RECORD, rest @ ..] = self.rest {
            let shape = self.shape(*tag)?;
            if self.has_fields(shape, fields) {
                self.rest = rest;
                return self.record(shape, Form::List, visitor);
            }
        }
        self.any(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: Names,
        visitor: V,
    ) -> Outcome<V::Value> {
        let [tag] = self.array()?;
        match tag {
            // These two are how a variant comes from a text.
            tag::TEXT => {
                let name = self.length().and_then(|it| self.text(it))?;
                visitor.visit_enum(BorrowedStrDeserializer::new(name))
            }
            tag::MAP => {
                let name = <&str>::deserialize(&mut *self)?;
                let value = nested!(self, visitor.visit_enum(Variant(name, self)))?;
                (self.skip(tag::END).then_some(value))
                    .ok_or_else(|| fault("a variant has two names"))
            }
            tag::NAME => visitor.visit_enum(BorrowedStrDeserializer::new(self.variant_name(tag)?)),
            tag::FIRST_RECORD..=tag::RECORD => {
                let name = self.variant_name(tag)?;
                nested!(self, visitor.visit_enum(Variant(name, self)))
            }
            _ => Err(fault("expected a variant of an enum")),
        }
    }

    fn is_human_readable(&self) -> bool {
        self.is_readable
    }
}

/// The items of a list, or the entries of a map.
struct UntilEnd<'a, 'de>(&'a mut Unpacker<'de>);

impl<'de> SeqAccess<'de> for UntilEnd<'_, 'de> {
    type Error = Message;

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Outcome<Option<S::Value>> {
        match self.0.rest.first() {
            Some(&tag::END) => Ok(None),
            _ => {
                let (left, item) = (self.0.bytes_left(), seed.deserialize(&mut *self.0)?);
                // A type that swallows its errors would make items out of nothing for ever.
                (self.0.bytes_left() < left)
                    .then_some(Some(item))
                    .ok_or_else(cut_short)
            }
        }
    }
}

impl<'de> MapAccess<'de> for UntilEnd<'_, 'de> {
    type Error = Message;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Outcome<Option<S::Value>> {
        self.next_element_seed(seed)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Outcome<S::Value> {
        seed.deserialize(&mut *self.0)
    }
}

/// The fields of a record: as a list if they are the expected ones, and else as a map.
struct Fields<'a, 'de> {
    from: &'a mut Unpacker<'de>,
    shape: usize,
    left: &'a mut usize,
}

impl<'de> SeqAccess<'de> for Fields<'_, 'de> {
    type Error = Message;

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Outcome<Option<S::Value>> {
        if *self.left == 0 {
            return Ok(None);
        }
        *self.left -= 1;
        seed.deserialize(&mut *self.from).map(Some)
    }
}

impl<'de> MapAccess<'de> for Fields<'_, 'de> {
    type Error = Message;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Outcome<Option<S::Value>> {
        let names = &self.from.shapes[self.shape].names;
        let name = names.get(names.len() - *self.left);
        let key = name.map(|name| seed.deserialize(BorrowedStrDeserializer::new(name)));
        key.transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Outcome<S::Value> {
        self.next_element_seed(seed)?.ok_or_else(cut_short)
    }
}

/// A variant that has content.
struct Variant<'a, 'de>(&'de str, &'a mut Unpacker<'de>);

impl<'de> EnumAccess<'de> for Variant<'_, 'de> {
    type Error = Message;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Outcome<(S::Value, Self)> {
        let name = BorrowedStrDeserializer::<Message>::new(self.0);
        Ok((seed.deserialize(name)?, self))
    }
}

impl<'de> VariantAccess<'de> for Variant<'_, 'de> {
    type Error = Message;

    fn unit_variant(self) -> Outcome {
        <()>::deserialize(self.1)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Outcome<S::Value> {
        seed.deserialize(self.1)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Outcome<V::Value> {
        self.1.deserialize_seq(visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: Names, visitor: V) -> Outcome<V::Value> {
        self.1.deserialize_struct("", fields, visitor)
    }
}
