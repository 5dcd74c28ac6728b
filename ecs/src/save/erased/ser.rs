//! The way out: a [`Value`] writes itself to a [`Sink`].

use std::any::type_name;
use std::mem;

use serde::ser::{
    Error, SerializeMap, SerializeSeq, SerializeStruct, SerializeStructVariant, SerializeTuple,
    SerializeTupleStruct, SerializeTupleVariant,
};
use serde::{Serialize, Serializer};

use super::{OUT_OF_TURN, with_scalars};
use crate::save::error::Message;
use crate::save::unordered;

type Name = &'static str;
/// The name of an enum, and the number and name of one of its variants.
type Variant = (Name, u32, Name);
type Outcome = Result<(), Message>;

/// Anything that is `Serialize`.
pub(in crate::save) trait Value {
    fn write(&self, sink: &mut dyn Sink) -> Outcome;
}

impl<T: Serialize> Value for T {
    fn write(&self, sink: &mut dyn Sink) -> Outcome {
        self.serialize(sink)
    }
}

impl Serialize for dyn Value + '_ {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut state = State::Ready(serializer);
        match (self.write(&mut state), state) {
            (Ok(()), State::Done(done)) => Ok(done),
            // The format's own error, which may be one of input and output.
            (_, State::Failed(error)) => Err(error),
            (Err(message), _) => Err(Error::custom(message)),
            (Ok(()), _) => Err(Error::custom(OUT_OF_TURN)),
        }
    }
}

/// A format's serializer for one value.
pub(in crate::save) trait Sink {
    /// Writes a simple value, or opens a compound one.
    fn start(&mut self, start: Start<'_>) -> Outcome;
    /// Adds an element, a field or the value of a map's entry.
    fn add(&mut self, field: Name, value: &dyn Value) -> Outcome;
    fn add_key(&mut self, key: &dyn Value) -> Outcome;
    fn close(&mut self) -> Outcome;
}

enum State<S: Serializer> {
    Ready(S),
    Seq(S::SerializeSeq),
    Tuple(S::SerializeTuple),
    TupleStruct(S::SerializeTupleStruct),
    TupleVariant(S::SerializeTupleVariant),
    Map(S::SerializeMap),
    Struct(S::SerializeStruct),
    StructVariant(S::SerializeStructVariant),
    Done(S::Ok),
    Failed(S::Error),
    Taken,
}

impl<S: Serializer> State<S> {
    #[cold]
    fn fail(&mut self, error: S::Error) -> Message {
        let message = Message::custom(&error);
        *self = Self::Failed(error);
        message
    }
}

/// JSON writes these as `null`, and the loss would show only when the save is loaded.
#[inline]
fn refuse_non_finite<S: Serializer>(start: &Start<'_>) -> Outcome {
    let number = match *start {
        Start::F32(number) => number.into(),
        Start::F64(number) => number,
        _ => return Ok(()),
    };
    if number.is_finite() || !type_name::<S>().contains("json::") {
        return Ok(());
    }
    Err(Error::custom(format_args!(
        "JSON cannot hold the number {number}: save in another format"
    )))
}

/// Methods of `Serializer` that do nothing but make a [`Start`].
macro_rules! simple {
    ($($method:ident($($name:ident: $type:ty),*) => $start:expr;)*) => {$(
        #[inline]
        fn $method(self, $($name: $type),*) -> Outcome {
            self.start($start)
        }
    )*};
}

macro_rules! compound {
    ($($method:ident($($name:ident: $type:ty),*) => $start:expr;)*) => {$(
        #[inline]
        fn $method(self, $($name: $type),*) -> Result<Self, Message> {
            self.start($start).map(|()| self)
        }
    )*};
}

macro_rules! define {
    ($($variant:ident $type:ty, $serialize:ident $_deserialize:ident $_visit:ident;)*) => {
        /// A call of a method of `Serializer`.
        pub(in crate::save) enum Start<'a> {
            $($variant($type),)*
            Str(&'a str),
            Bytes(&'a [u8]),
            None,
            Some(&'a dyn Value),
            Unit,
            UnitStruct(Name),
            UnitVariant(Variant),
            NewtypeStruct(Name, &'a dyn Value),
            NewtypeVariant(Variant, &'a dyn Value),
            Seq(Option<usize>),
            Tuple(usize),
            TupleStruct(Name, usize),
            TupleVariant(Variant, usize),
            Map(Option<usize>),
            Struct(Name, usize),
            StructVariant(Variant, usize),
        }

        #[inline]
        fn call<S: Serializer>(to: S, start: Start<'_>) -> Result<State<S>, S::Error> {
            use State::Done;
            match start {
                $(Start::$variant(value) => to.$serialize(value).map(Done),)*
                Start::Str(text) => to.serialize_str(text).map(Done),
                Start::Bytes(bytes) => to.serialize_bytes(bytes).map(Done),
                Start::None => to.serialize_none().map(Done),
                Start::Some(value) => to.serialize_some(value).map(Done),
                Start::Unit => to.serialize_unit().map(Done),
                Start::UnitStruct(name) => to.serialize_unit_struct(name).map(Done),
                Start::UnitVariant((of, number, name)) => {
                    to.serialize_unit_variant(of, number, name).map(Done)
                }
                Start::NewtypeStruct(name, value) => {
                    to.serialize_newtype_struct(name, value).map(Done)
                }
                Start::NewtypeVariant((of, number, name), value) => {
                    to.serialize_newtype_variant(of, number, name, value).map(Done)
                }
                Start::Seq(len) => to.serialize_seq(len).map(State::Seq),
                Start::Tuple(len) => to.serialize_tuple(len).map(State::Tuple),
                Start::TupleStruct(name, len) => {
                    to.serialize_tuple_struct(name, len).map(State::TupleStruct)
                }
                Start::TupleVariant((of, number, name), len) => {
                    to.serialize_tuple_variant(of, number, name, len).map(State::TupleVariant)
                }
                Start::Map(len) => to.serialize_map(len).map(State::Map),
                Start::Struct(name, len) => to.serialize_struct(name, len).map(State::Struct),
                Start::StructVariant((of, number, name), len) => {
                    to.serialize_struct_variant(of, number, name, len).map(State::StructVariant)
                }
            }
        }

        macro_rules! scalar_methods {
            () => { simple! { $($serialize(value: $type) => Start::$variant(value);)* } };
        }
    };
}
with_scalars!(define);

impl<S: Serializer> Sink for State<S> {
    fn start(&mut self, start: Start<'_>) -> Outcome {
        refuse_non_finite::<S>(&start)?;
        let Self::Ready(serializer) = mem::replace(self, Self::Taken) else {
            return Err(Error::custom(OUT_OF_TURN));
        };
        *self = call(serializer, start).map_err(|error| self.fail(error))?;
        Ok(())
    }

    fn add(&mut self, field: Name, value: &dyn Value) -> Outcome {
        let added = match self {
            Self::Seq(it) => it.serialize_element(value),
            Self::Tuple(it) => it.serialize_element(value),
            Self::TupleStruct(it) => it.serialize_field(value),
            Self::TupleVariant(it) => it.serialize_field(value),
            Self::Map(it) => it.serialize_value(value),
            Self::Struct(it) => it.serialize_field(field, value),
            Self::StructVariant(it) => it.serialize_field(field, value),
            _ => return Err(Error::custom(OUT_OF_TURN)),
        };
        added.map_err(|error| self.fail(error))
    }

    fn add_key(&mut self, key: &dyn Value) -> Outcome {
        let Self::Map(map) = self else {
            return Err(Error::custom(OUT_OF_TURN));
        };
        map.serialize_key(key).map_err(|error| self.fail(error))
    }

    fn close(&mut self) -> Outcome {
        let closed = match mem::replace(self, Self::Taken) {
            Self::Seq(it) => it.end(),
            Self::Tuple(it) => it.end(),
            Self::TupleStruct(it) => it.end(),
            Self::TupleVariant(it) => it.end(),
            Self::Map(it) => it.end(),
            Self::Struct(it) => it.end(),
            Self::StructVariant(it) => it.end(),
            _ => return Err(Error::custom(OUT_OF_TURN)),
        };
        *self = Self::Done(closed.map_err(|error| self.fail(error))?);
        Ok(())
    }
}

impl Serializer for &mut (dyn Sink + '_) {
    type Ok = ();
    type Error = Message;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    scalar_methods!();

    simple! {
        serialize_str(text: &str) => Start::Str(text);
        serialize_bytes(bytes: &[u8]) => Start::Bytes(bytes);
        serialize_none() => Start::None;
        serialize_unit() => Start::Unit;
        serialize_unit_struct(name: Name) => Start::UnitStruct(name);
        serialize_unit_variant(of: Name, number: u32, name: Name)
            => Start::UnitVariant((of, number, name));
    }

    compound! {
        serialize_seq(len: Option<usize>) => Start::Seq(len);
        serialize_tuple(len: usize) => Start::Tuple(len);
        serialize_tuple_struct(name: Name, len: usize) => Start::TupleStruct(name, len);
        serialize_tuple_variant(of: Name, number: u32, name: Name, len: usize)
            => Start::TupleVariant((of, number, name), len);
        serialize_map(len: Option<usize>) => Start::Map(len);
        serialize_struct(name: Name, len: usize) => Start::Struct(name, len);
        serialize_struct_variant(of: Name, number: u32, name: Name, len: usize)
            => Start::StructVariant((of, number, name), len);
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Outcome {
        self.start(Start::Some(&value))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: Name, value: &T) -> Outcome {
        self.start(Start::NewtypeStruct(name, &value))
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        of: Name,
        number: u32,
        name: Name,
        value: &T,
    ) -> Outcome {
        self.start(Start::NewtypeVariant((of, number, name), &value))
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Outcome {
        unordered::collect_seq(self, items)
    }

    fn collect_map<K: Serialize, V: Serialize, I>(self, entries: I) -> Outcome
    where
        I: IntoIterator<Item = (K, V)>,
    {
        unordered::collect_map(self, entries)
    }
}

macro_rules! parts {
    ($($trait:ident $method:ident($($field:ident)?) => $name:expr $(, $key:ident)?;)*) => {$(
        impl $trait for &mut (dyn Sink + '_) {
            type Ok = ();
            type Error = Message;

            $(fn $key<T: Serialize + ?Sized>(&mut self, key: &T) -> Outcome {
                self.add_key(&key)
            })?

            #[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, $($field: Name,)? value: &T) -> Outcome {
                self.add($name, &value)
            }

            #[inline]
            fn end(self) -> Outcome {
                self.close()
            }
        }
    )*};
}

parts! {
    SerializeSeq serialize_element() => "";
    SerializeTuple serialize_element() => "";
    SerializeTupleStruct serialize_field() => "";
    SerializeTupleVariant serialize_field() => "";
    SerializeMap serialize_value() => "", serialize_key;
    SerializeStruct serialize_field(field) => field;
    SerializeStructVariant serialize_field(field) => field;
}
