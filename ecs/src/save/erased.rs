//! Reads the values of a human-readable save of format 1, which are in the format's own forms. The
//! format is put behind trait objects, so that it can talk to a type that it never meets at compile time.
//!
//! A type asks a [`Source`] for a value, and its [`Receiver`] gets what the format finds. Typed results
//! cannot cross a trait object, so they are left in the caller's stack frame. Errors cross as their text.
//! A format's guesses at lengths are not passed on, so no memory is reserved on a save's word.

use std::fmt;

use serde::de::{
    DeserializeSeed, EnumAccess, Error, IgnoredAny, MapAccess, SeqAccess, VariantAccess, Visitor,
};
use serde::{Deserialize, Deserializer, forward_to_deserialize_any};

use super::error::Message;

/// Only a faulty `Deserialize` asks a format for something that it can no longer be asked.
const OUT_OF_TURN: &str = "serde's methods were called out of turn";

type Name = &'static str;
type Names = &'static [Name];
type Outcome<T = ()> = Result<T, Message>;

/// A type's seed.
type Seed<'a, 'de> = &'a mut dyn FnMut(&mut dyn Source<'de>) -> Outcome;

/// A format's access to the parts of a list, a map or an enum.
pub(super) trait Parts<'de> {
    /// Reads the next element or key, or the variant's name. False at the end.
    fn next(&mut self, seed: Seed<'_, 'de>) -> Outcome<bool>;

    /// Reads what belongs to the last key or name.
    fn content(&mut self, _: Content<'_, 'de>) -> Outcome {
        Err(Error::custom(OUT_OF_TURN))
    }
}

pub(super) enum Content<'a, 'de> {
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

impl<'de, V: Visitor<'de>> Slot<'de, V> {
    #[inline]
    fn fill(&mut self, visit: impl FnOnce(V) -> Outcome<V::Value>) -> Outcome {
        self.value = Some(visit(present(self.visitor.take())?)?);
        Ok(())
    }
}

/// A seed, as the format sees it.
struct Lent<'a, 'de>(Seed<'a, 'de>);

/// A receiver, as the format sees it. It ends with whatever the visitor `V` makes of a unit.
struct Forward<'a, 'de, V>(&'a mut dyn Receiver<'de>, V);

/// Gives `to` the next value, whatever it is.
///
/// RON tells the name of a variant only to the visitor of serde's own buffer, which it knows by the type
/// of its result. A receiver hides that type, and serde does not export it. But an untagged enum hands
/// that visitor to its deserializer, and with it a [`Forward`] has the same type of result.
fn read_any<'de>(from: impl Deserializer<'de>, to: &mut dyn Receiver<'de>) -> Outcome {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Untagged {
        Unit,
    }
    struct Redirect<'a, 'de, D>(D, &'a mut dyn Receiver<'de>);
    impl<'de, D: Deserializer<'de>> Deserializer<'de> for Redirect<'_, 'de, D> {
        type Error = D::Error;

        fn deserialize_any<V: Visitor<'de>>(self, buffer: V) -> Result<V::Value, D::Error> {
            self.0.deserialize_any(Forward(self.1, buffer))
        }

        forward_to_deserialize_any! {
            u8 u16 u32 u64 i8 i16 i32 i64 f32 f64 bool char str string bytes byte_buf option unit seq map
            identifier ignored_any unit_struct newtype_struct tuple tuple_struct struct enum
        }
    }
    Untagged::deserialize(Redirect(from, to))
        .map(drop)
        .map_err(convert)
}

/// The value of a map's entry. An identifier there is the tag of an enum, which RON has written as a text
/// and reads as one only if it can see serde's types.
struct MapValue<'a, 'de>(&'a mut dyn Source<'de>);

/// Defines [`Source`], its implementation for every format, and the `Deserializer` that calls it.
macro_rules! source {
    ($($method:ident($($name:ident: $type:ty),*))*) => {
        /// A format's deserializer for one value.
        pub(super) trait Source<'de> {
            fn deserialize_any(&mut self, to: &mut dyn Receiver<'de>) -> Outcome;
            $(fn $method(&mut self, $($name: $type,)* to: &mut dyn Receiver<'de>) -> Outcome;)*
        }

        impl<'de, D: Deserializer<'de>> Source<'de> for Option<D> {
            fn deserialize_any(&mut self, to: &mut dyn Receiver<'de>) -> Outcome {
                read_any(present(self.take())?, to)
            }

            $(fn $method(&mut self, $($name: $type,)* to: &mut dyn Receiver<'de>) -> Outcome {
                present(self.take())?.$method($($name,)* Forward(to, IgnoredAny)).map(drop).map_err(convert)
            })*
        }

        impl<'de> Source<'de> for MapValue<'_, 'de> {
            fn deserialize_any(&mut self, to: &mut dyn Receiver<'de>) -> Outcome {
                self.0.deserialize_any(to)
            }

            $(fn $method(&mut self, $($name: $type,)* to: &mut dyn Receiver<'de>) -> Outcome {
                match stringify!($method) {
                    "deserialize_identifier" => self.0.deserialize_any(to),
                    _ => self.0.$method($($name,)* to),
                }
            })*
        }

        impl<'de> Deserializer<'de> for &mut (dyn Source<'de> + '_) {
            type Error = Message;

            fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
                with_visitor(visitor, |to| Source::deserialize_any(self, to))
            }

            $(fn $method<V: Visitor<'de>>(self, $($name: $type,)* visitor: V) -> Outcome<V::Value> {
                with_visitor(visitor, |to| Source::$method(self, $($name,)* to))
            })*
        }
    };
}

source! {
    deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128()
    deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128()
    deserialize_f32() deserialize_f64() deserialize_bool() deserialize_char()
    deserialize_str() deserialize_string() deserialize_bytes() deserialize_byte_buf()
    deserialize_option() deserialize_unit() deserialize_seq() deserialize_map()
    deserialize_identifier() deserialize_ignored_any()
    deserialize_unit_struct(name: Name)
    deserialize_newtype_struct(name: Name)
    deserialize_tuple(len: usize)
    deserialize_tuple_struct(name: Name, len: usize)
    deserialize_struct(name: Name, fields: Names)
    deserialize_enum(name: Name, variants: Names)
}

/// Defines [`Receiver`], its implementation for every visitor, and the `Visitor` that calls it.
macro_rules! receiver {
    (
        simple { $($simple:ident($($name:ident: $type:ty)?);)* }
        nested { $($nested:ident($inner:ident: $theirs:ident as $ours:ident) => $wrapped:expr;)* }
    ) => {
        /// A type's visitor.
        pub(super) trait Receiver<'de> {
            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result;
            $(fn $simple(&mut self, $($name: $type)?) -> Outcome;)*
            $(fn $nested(&mut self, $inner: &mut dyn $ours<'de>) -> Outcome;)*
        }

        impl<'de, V: Visitor<'de>> Receiver<'de> for Slot<'de, V> {
            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.visitor.as_ref().map_or(Ok(()), |it| it.expecting(f))
            }

            $(fn $simple(&mut self, $($name: $type)?) -> Outcome {
                self.fill(|visitor| visitor.$simple($($name)?))
            })*

            $(fn $nested(&mut self, $inner: &mut dyn $ours<'de>) -> Outcome {
                self.fill(|visitor| visitor.$nested($inner))
            })*
        }

        impl<'de, V: Visitor<'de>> Visitor<'de> for Forward<'_, 'de, V> {
            type Value = V::Value;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.expecting(f)
            }

            $(#[inline]
            fn $simple<E: Error>(self, $($name: $type)?) -> Result<V::Value, E> {
                self.0.$simple($($name)?).map_err(convert::<E>)?;
                self.1.visit_unit()
            })*

            $(#[inline]
            fn $nested<A: $theirs<'de>>(self, $inner: A) -> Result<V::Value, A::Error> {
                self.0.$nested(&mut $wrapped).map_err(convert::<A::Error>)?;
                self.1.visit_unit()
            })*
        }
    };
}

receiver! {
    simple {
        visit_i8(it: i8); visit_i16(it: i16); visit_i32(it: i32); visit_i64(it: i64); visit_i128(it: i128);
        visit_u8(it: u8); visit_u16(it: u16); visit_u32(it: u32); visit_u64(it: u64); visit_u128(it: u128);
        visit_f32(it: f32); visit_f64(it: f64); visit_bool(it: bool); visit_char(it: char);
        visit_str(it: &str); visit_borrowed_str(it: &'de str);
        visit_bytes(it: &[u8]); visit_borrowed_bytes(it: &'de [u8]);
        visit_none(); visit_unit();
    }
    // `A as B`: an argument of serde's trait `A` crosses as our `dyn B`.
    nested {
        visit_some(inner: Deserializer as Source) => Some(inner);
        visit_newtype_struct(inner: Deserializer as Source) => Some(inner);
        visit_seq(access: SeqAccess as Parts) => Elements(access);
        visit_map(access: MapAccess as Parts) => Entries(access);
        visit_enum(access: EnumAccess as Parts) => Variant(Some(access), None);
    }
}

impl<'de> DeserializeSeed<'de> for Lent<'_, 'de> {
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
            Content::Value(seed) => {
                let seed: Seed<'_, 'de> = &mut |source| seed(&mut MapValue(source));
                self.0.next_value_seed(Lent(seed)).map_err(convert)
            }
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
            Content::Tuple(len, receiver) => variant
                .tuple_variant(len, Forward(receiver, IgnoredAny))
                .map(drop),
            Content::Struct(fields, receiver) => variant
                .struct_variant(fields, Forward(receiver, IgnoredAny))
                .map(drop),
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
