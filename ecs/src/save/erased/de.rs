//! The way in: a type asks a [`Source`] with a [`Hint`], and its [`Receiver`] gets an [`Item`]. Typed
//! results cannot cross a trait object, so they are left in the caller's stack frame.
//!
//! A format's guesses at lengths are not passed on, so no memory is reserved on a save's word.

use std::fmt;

use serde::Deserializer;
use serde::de::{DeserializeSeed, EnumAccess, Error, MapAccess, SeqAccess, VariantAccess, Visitor};

use super::{OUT_OF_TURN, with_scalars};
use crate::save::error::Message;

type Name = &'static str;
type Names = &'static [Name];
type Outcome<T = ()> = Result<T, Message>;

/// A format's deserializer for one value.
pub(in crate::save) trait Source<'de> {
    fn read(&mut self, hint: Hint, receiver: &mut dyn Receiver<'de>) -> Outcome;
}

/// A type's visitor.
pub(in crate::save) trait Receiver<'de> {
    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result;
    fn receive(&mut self, item: Item<'_, 'de>) -> Outcome;
}

/// A type's seed.
type Seed<'a, 'de> = &'a mut dyn FnMut(&mut dyn Source<'de>) -> Outcome;

/// A format's access to the parts of a list, a map or an enum.
pub(in crate::save) trait Parts<'de> {
    /// Reads the next element or key, or the variant's name. False at the end.
    fn next(&mut self, seed: Seed<'_, 'de>) -> Outcome<bool>;

    /// Reads what belongs to the last key or name.
    fn content(&mut self, _: Content<'_, 'de>) -> Outcome {
        Err(Error::custom(OUT_OF_TURN))
    }
}

pub(in crate::save) enum Content<'a, 'de> {
    Unit,
    Value(Seed<'a, 'de>),
    Tuple(usize, &'a mut dyn Receiver<'de>),
    Struct(Names, &'a mut dyn Receiver<'de>),
}

#[cold]
fn convert<E: Error>(error: impl fmt::Display) -> E {
    E::custom(error)
}

fn present<T>(value: Option<T>) -> Outcome<T> {
    value.ok_or_else(|| convert(OUT_OF_TURN))
}

/// Lends `visitor` to `read` as a receiver, and returns what it has made.
#[inline]
fn with_visitor<'de, V: Visitor<'de>>(
    visitor: V,
    read: impl FnOnce(&mut dyn Receiver<'de>) -> Outcome,
) -> Outcome<V::Value> {
    let mut slot = Slot {
        visitor: Some(visitor),
        value: None,
    };
    read(&mut slot)?;
    present(slot.value)
}

/// Lends `seed` to `read`, and returns what it has made, if it was used.
#[inline]
fn with_seed<'de, S: DeserializeSeed<'de>, T>(
    seed: S,
    read: impl FnOnce(Seed<'_, 'de>) -> Outcome<T>,
) -> Outcome<Option<S::Value>> {
    let (mut seed, mut value) = (Some(seed), None);
    read(&mut |source| (present(seed.take())?.deserialize(source)).map(|it| value = Some(it)))?;
    Ok(value)
}

struct Slot<'de, V: Visitor<'de>> {
    visitor: Option<V>,
    value: Option<V::Value>,
}

/// A receiver or a seed, as the format sees it.
struct Lent<T>(T);

macro_rules! define {
    ($($variant:ident $type:ty, $_serialize:ident $deserialize:ident $visit:ident;)*) => {
        define! {
            hints {
                $($variant $deserialize();)*
                Any deserialize_any();
                Str deserialize_str();
                String deserialize_string();
                Bytes deserialize_bytes();
                ByteBuf deserialize_byte_buf();
                Option deserialize_option();
                Unit deserialize_unit();
                UnitStruct deserialize_unit_struct(name: Name);
                NewtypeStruct deserialize_newtype_struct(name: Name);
                Seq deserialize_seq();
                Tuple deserialize_tuple(len: usize);
                TupleStruct deserialize_tuple_struct(name: Name, len: usize);
                Map deserialize_map();
                Struct deserialize_struct(name: Name, fields: Names);
                Enum deserialize_enum(name: Name, variants: Names);
                Identifier deserialize_identifier();
                IgnoredAny deserialize_ignored_any();
            }
            scalars { $($variant $visit($type);)* }
        }
    };
    (
        hints { $($hint:ident $deserialize:ident($($name:ident: $part:ty),*);)* }
        scalars { $($scalar:ident $visit:ident($type:ty);)* }
    ) => {
        /// A call of a method of `Deserializer`.
        pub(in crate::save) enum Hint {
            $($hint($($part),*),)*
        }

        /// A call of a method of `Visitor`.
        pub(in crate::save) enum Item<'a, 'de> {
            $($scalar($type),)*
            Str(&'a str),
            BorrowedStr(&'de str),
            Bytes(&'a [u8]),
            BorrowedBytes(&'de [u8]),
            None,
            Some(&'a mut dyn Source<'de>),
            Unit,
            Newtype(&'a mut dyn Source<'de>),
            Seq(&'a mut dyn Parts<'de>),
            Map(&'a mut dyn Parts<'de>),
            Enum(&'a mut dyn Parts<'de>),
        }

        impl<'de> Deserializer<'de> for &mut (dyn Source<'de> + '_) {
            type Error = Message;

            $(#[inline]
            fn $deserialize<V: Visitor<'de>>(self, $($name: $part,)* visitor: V) -> Outcome<V::Value> {
                with_visitor(visitor, |receiver| self.read(Hint::$hint($($name),*), receiver))
            })*
        }

        impl<'de, D: Deserializer<'de>> Source<'de> for Option<D> {
            fn read(&mut self, hint: Hint, receiver: &mut dyn Receiver<'de>) -> Outcome {
                let from = present(self.take())?;
                let read = match hint {
                    $(Hint::$hint($($name),*) => from.$deserialize($($name,)* Lent(receiver)),)*
                };
                read.map_err(convert)
            }
        }

        impl<'de, V: Visitor<'de>> Receiver<'de> for Slot<'de, V> {
            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.visitor.as_ref().map_or(Ok(()), |it| it.expecting(f))
            }

            fn receive(&mut self, item: Item<'_, 'de>) -> Outcome {
                let visitor = present(self.visitor.take())?;
                self.value = Some(match item {
                    $(Item::$scalar(value) => visitor.$visit(value),)*
                    Item::Str(text) => visitor.visit_str(text),
                    Item::BorrowedStr(text) => visitor.visit_borrowed_str(text),
                    Item::Bytes(bytes) => visitor.visit_bytes(bytes),
                    Item::BorrowedBytes(bytes) => visitor.visit_borrowed_bytes(bytes),
                    Item::None => visitor.visit_none(),
                    Item::Some(source) => visitor.visit_some(source),
                    Item::Unit => visitor.visit_unit(),
                    Item::Newtype(source) => visitor.visit_newtype_struct(source),
                    Item::Seq(parts) => visitor.visit_seq(parts),
                    Item::Map(parts) => visitor.visit_map(parts),
                    Item::Enum(parts) => visitor.visit_enum(parts),
                }?);
                Ok(())
            }
        }

        macro_rules! scalar_visits {
            () => { visits! { $($visit(value: $type) => Item::$scalar(value);)* } };
        }
    };
}
with_scalars!(define);

macro_rules! visits {
    ($($visit:ident($($name:ident: $type:ty)?) => $item:expr;)*) => {$(
        #[inline]
        fn $visit<E: Error>(self, $($name: $type)?) -> Result<(), E> {
            self.0.receive($item).map_err(convert)
        }
    )*};
}

impl<'de> Visitor<'de> for Lent<&mut (dyn Receiver<'de> + '_)> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.expecting(f)
    }

    scalar_visits!();

    visits! {
        visit_str(text: &str) => Item::Str(text);
        visit_borrowed_str(text: &'de str) => Item::BorrowedStr(text);
        visit_bytes(bytes: &[u8]) => Item::Bytes(bytes);
        visit_borrowed_bytes(bytes: &'de [u8]) => Item::BorrowedBytes(bytes);
        visit_none() => Item::None;
        visit_unit() => Item::Unit;
    }

    fn visit_some<D: Deserializer<'de>>(self, inner: D) -> Result<(), D::Error> {
        (self.0.receive(Item::Some(&mut Some(inner)))).map_err(convert)
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<(), D::Error> {
        (self.0.receive(Item::Newtype(&mut Some(inner)))).map_err(convert)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, access: A) -> Result<(), A::Error> {
        (self.0.receive(Item::Seq(&mut Elements(access)))).map_err(convert)
    }

    fn visit_map<A: MapAccess<'de>>(self, access: A) -> Result<(), A::Error> {
        (self.0.receive(Item::Map(&mut Entries(access)))).map_err(convert)
    }

    fn visit_enum<A: EnumAccess<'de>>(self, access: A) -> Result<(), A::Error> {
        (self.0.receive(Item::Enum(&mut Variant(Some(access), None)))).map_err(convert)
    }
}

impl<'de> DeserializeSeed<'de> for Lent<Seed<'_, 'de>> {
    type Value = ();

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        self.0(&mut Some(deserializer)).map_err(convert)
    }
}

struct Elements<A>(A);

impl<'de, A: SeqAccess<'de>> Parts<'de> for Elements<A> {
    fn next(&mut self, seed: Seed<'_, 'de>) -> Outcome<bool> {
        let element = self.0.next_element_seed(Lent(seed));
        Ok(element.map_err(convert::<Message>)?.is_some())
    }
}

struct Entries<A>(A);

impl<'de, A: MapAccess<'de>> Parts<'de> for Entries<A> {
    fn next(&mut self, seed: Seed<'_, 'de>) -> Outcome<bool> {
        let key = self.0.next_key_seed(Lent(seed));
        Ok(key.map_err(convert::<Message>)?.is_some())
    }

    fn content(&mut self, content: Content<'_, 'de>) -> Outcome {
        match content {
            Content::Value(seed) => self.0.next_value_seed(Lent(seed)).map_err(convert),
            _ => Err(convert(OUT_OF_TURN)),
        }
    }
}

/// An enum before its variant's name is read, and after.
struct Variant<'de, A: EnumAccess<'de>>(Option<A>, Option<A::Variant>);

impl<'de, A: EnumAccess<'de>> Parts<'de> for Variant<'de, A> {
    fn next(&mut self, seed: Seed<'_, 'de>) -> Outcome<bool> {
        let named = present(self.0.take())?.variant_seed(Lent(seed));
        self.1 = Some(named.map_err(convert::<Message>)?.1);
        Ok(true)
    }

    fn content(&mut self, content: Content<'_, 'de>) -> Outcome {
        let variant = present(self.1.take())?;
        let read = match content {
            Content::Unit => variant.unit_variant(),
            Content::Value(seed) => variant.newtype_variant_seed(Lent(seed)),
            Content::Tuple(len, receiver) => variant.tuple_variant(len, Lent(receiver)),
            Content::Struct(fields, receiver) => variant.struct_variant(fields, Lent(receiver)),
        };
        read.map_err(convert)
    }
}

impl<'de> SeqAccess<'de> for &mut (dyn Parts<'de> + '_) {
    type Error = Message;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Outcome<Option<S::Value>> {
        with_seed(seed, |seed| self.next(seed))
    }
}

impl<'de> MapAccess<'de> for &mut (dyn Parts<'de> + '_) {
    type Error = Message;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Outcome<Option<S::Value>> {
        with_seed(seed, |seed| self.next(seed))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Outcome<S::Value> {
        present(with_seed(seed, |seed| self.content(Content::Value(seed)))?)
    }
}

impl<'de> EnumAccess<'de> for &mut (dyn Parts<'de> + '_) {
    type Error = Message;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(mut self, seed: S) -> Outcome<(S::Value, Self)> {
        Ok((present(self.next_key_seed(seed)?)?, self))
    }
}

impl<'de> VariantAccess<'de> for &mut (dyn Parts<'de> + '_) {
    type Error = Message;

    fn unit_variant(self) -> Outcome {
        self.content(Content::Unit)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(mut self, seed: S) -> Outcome<S::Value> {
        self.next_value_seed(seed)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Outcome<V::Value> {
        with_visitor(visitor, |it| self.content(Content::Tuple(len, it)))
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: Names, visitor: V) -> Outcome<V::Value> {
        with_visitor(visitor, |it| self.content(Content::Struct(fields, it)))
    }
}
