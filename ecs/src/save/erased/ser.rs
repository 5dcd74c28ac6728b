//! The way out: a [`Value`] writes itself to a [`Sink`].

use std::any::{Any, type_name};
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

/// A format's serializer, as far as it has got with one value.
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
    /// Makes the first call for a value, which writes it whole or opens it.
    #[inline]
    fn start(&mut self, call: impl FnOnce(S) -> Result<Self, S::Error>) -> Outcome {
        let Self::Ready(serializer) = mem::replace(self, Self::Taken) else {
            return Err(Error::custom(OUT_OF_TURN));
        };
        *self = call(serializer).map_err(|error| self.fail(error))?;
        Ok(())
    }

    #[cold]
    fn fail(&mut self, error: S::Error) -> Message {
        let message = Message::custom(&error);
        *self = Self::Failed(error);
        message
    }
}

/// JSON writes infinity and NaN as `null`, and the loss would show only when the save is loaded.
/// [`Sink`] calls this for every kind of scalar, and for all but floats it compiles to nothing.
#[inline]
fn refuse_non_finite<S: Serializer>(scalar: &dyn Any) -> Outcome {
    let number = match (scalar.downcast_ref::<f32>(), scalar.downcast_ref::<f64>()) {
        (Some(&number), _) => number.into(),
        (_, Some(&number)) => number,
        _ => return Ok(()),
    };
    if number.is_finite() || !type_name::<S>().contains("json::") {
        return Ok(());
    }
    Err(Error::custom(format_args!(
        "JSON cannot hold the number {number}: save in another format"
    )))
}

/// Defines [`Sink`], its implementation for every format, and the `Serializer` that calls it.
macro_rules! define {
    ($($type:ty, $serialize:ident $_deserialize:ident $_visit:ident;)*) => {
        define! {
            scalars { $($serialize($type);)* }
            simple {
                serialize_str(text: &str);
                serialize_bytes(bytes: &[u8]);
                serialize_none();
                serialize_unit();
                serialize_unit_struct(name: Name);
                serialize_unit_variant(of: Name, number: u32, name: Name);
            }
            wrappers {
                serialize_some();
                serialize_newtype_struct(name: Name);
                serialize_newtype_variant(of: Name, number: u32, name: Name);
            }
            compounds {
                serialize_seq(len: Option<usize>) => Seq;
                serialize_tuple(len: usize) => Tuple;
                serialize_tuple_struct(name: Name, len: usize) => TupleStruct;
                serialize_tuple_variant(of: Name, number: u32, name: Name, len: usize) => TupleVariant;
                serialize_map(len: Option<usize>) => Map;
                serialize_struct(name: Name, len: usize) => Struct;
                serialize_struct_variant(of: Name, number: u32, name: Name, len: usize) => StructVariant;
            }
        }
    };
    (
        scalars { $($scalar:ident($type:ty);)* }
        simple { $($simple:ident($($a:ident: $A:ty),*);)* }
        wrappers { $($wrapper:ident($($b:ident: $B:ty),*);)* }
        compounds { $($compound:ident($($c:ident: $C:ty),*) => $state:ident;)* }
    ) => {
        /// A format's serializer for one value. A compound value is opened, added to and closed.
        pub(in crate::save) trait Sink: Parts {
            $(fn $scalar(&mut self, value: $type) -> Outcome;)*
            $(fn $simple(&mut self, $($a: $A),*) -> Outcome;)*
            $(fn $wrapper(&mut self, $($b: $B,)* value: &dyn Value) -> Outcome;)*
            $(fn $compound(&mut self, $($c: $C),*) -> Outcome;)*
        }

        impl<S: Serializer> Sink for State<S> {
            $(fn $scalar(&mut self, value: $type) -> Outcome {
                refuse_non_finite::<S>(&value)?;
                self.start(|to| to.$scalar(value).map(Self::Done))
            })*

            $(fn $simple(&mut self, $($a: $A),*) -> Outcome {
                self.start(|to| to.$simple($($a),*).map(Self::Done))
            })*

            $(fn $wrapper(&mut self, $($b: $B,)* value: &dyn Value) -> Outcome {
                self.start(|to| to.$wrapper($($b,)* value).map(Self::Done))
            })*

            $(fn $compound(&mut self, $($c: $C),*) -> Outcome {
                self.start(|to| to.$compound($($c),*).map(Self::$state))
            })*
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

            $(#[inline]
            fn $scalar(self, value: $type) -> Outcome {
                Sink::$scalar(self, value)
            })*

            $(#[inline]
            fn $simple(self, $($a: $A),*) -> Outcome {
                Sink::$simple(self, $($a),*)
            })*

            $(#[inline]
            fn $wrapper<T: Serialize + ?Sized>(self, $($b: $B,)* value: &T) -> Outcome {
                Sink::$wrapper(self, $($b,)* &value)
            })*

            $(#[inline]
            fn $compound(self, $($c: $C),*) -> Result<Self, Message> {
                Sink::$compound(self, $($c),*).map(|()| self)
            })*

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
    };
}
with_scalars!(define);

/// What follows the opening of a compound value.
pub(in crate::save) trait Parts {
    /// Adds an element, a field or the value of a map's entry.
    fn add(&mut self, field: Name, value: &dyn Value) -> Outcome;
    fn add_key(&mut self, key: &dyn Value) -> Outcome;
    fn close(&mut self) -> Outcome;
}

impl<S: Serializer> Parts for State<S> {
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
