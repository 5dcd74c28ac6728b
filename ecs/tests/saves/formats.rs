//! The formats that the tests run on.

use std::cell::RefCell;

use bincode::config::{legacy, standard};
use ecs::{LoadError, Schema, World};
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Format {
    Json,
    /// By way of `serde_json::Value`, which sorts the keys of maps.
    JsonTree,
    Ron,
    Postcard,
    Bincode,
    /// With lengths of eight bytes, as in bincode 1.
    BincodeFixed,
    MessagePack,
    /// With the names of fields.
    MessagePackNamed,
    Cbor,
}

pub(crate) const FORMATS: [Format; 9] = {
    use Format::*;
    [
        Json,
        JsonTree,
        Ron,
        Postcard,
        Bincode,
        BincodeFixed,
        MessagePack,
        MessagePackNamed,
        Cbor,
    ]
};

thread_local! {
    static SCHEMA: RefCell<Schema> = RefCell::default();
    static ERROR: RefCell<Option<LoadError>> = const { RefCell::new(None) };
}

/// A world as a part of a file, for [`Format::load_as`].
pub(crate) struct Loaded(pub(crate) World);

impl<'de> Deserialize<'de> for Loaded {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        SCHEMA
            .with_borrow(|schema| schema.load(from))
            .map(Self)
            .map_err(|error| {
                ERROR.set(Some(error));
                Error::custom("the world does not load")
            })
    }
}

fn text<T>(result: Result<T, impl ToString>) -> Result<T, String> {
    result.map_err(|error| error.to_string())
}

impl Format {
    pub(crate) fn is_binary(self) -> bool {
        !matches!(self, Self::Json | Self::JsonTree | Self::Ron)
    }

    pub(crate) fn write(self, file: &impl Serialize) -> Result<Vec<u8>, String> {
        match self {
            Self::Json => text(serde_json::to_vec(file)),
            Self::JsonTree => text(serde_json::to_value(file)).map(|it| it.to_string().into()),
            Self::Ron => text(ron::to_string(file)).map(Vec::from),
            Self::Postcard => text(postcard::to_stdvec(file)),
            Self::Bincode => text(bincode::serde::encode_to_vec(file, standard())),
            Self::BincodeFixed => text(bincode::serde::encode_to_vec(file, legacy())),
            Self::MessagePack => text(rmp_serde::to_vec(file)),
            Self::MessagePackNamed => text(rmp_serde::to_vec_named(file)),
            Self::Cbor => {
                let mut bytes = Vec::new();
                text(ciborium::into_writer(file, &mut bytes)).map(|()| bytes)
            }
        }
    }

    fn read<T: DeserializeOwned>(self, file: &[u8]) -> Result<T, String> {
        match self {
            Self::Json => text(serde_json::from_slice(file)),
            Self::JsonTree => text(serde_json::from_slice(file).and_then(serde_json::from_value)),
            Self::Ron => text(ron::de::from_bytes(file)),
            Self::Postcard => text(postcard::from_bytes(file)),
            Self::Bincode => {
                text(bincode::serde::decode_from_slice(file, standard())).map(|it| it.0)
            }
            Self::BincodeFixed => {
                text(bincode::serde::decode_from_slice(file, legacy())).map(|it| it.0)
            }
            Self::MessagePack | Self::MessagePackNamed => text(rmp_serde::from_slice(file)),
            Self::Cbor => text(ciborium::from_reader(file)),
        }
    }

    pub(crate) fn try_save(self, schema: &Schema, world: &World) -> Result<Vec<u8>, String> {
        self.write(&schema.saving(world))
    }

    pub(crate) fn save(self, schema: &Schema, world: &World) -> Vec<u8> {
        self.try_save(schema, world).unwrap()
    }

    /// Reads a file that has a [`Loaded`] in it.
    pub(crate) fn load_as<T: DeserializeOwned>(
        self,
        schema: &Schema,
        file: &[u8],
    ) -> Result<T, LoadError> {
        SCHEMA.set(schema.clone());
        (self.read(file)).map_err(|cause| ERROR.take().unwrap_or(LoadError::Damaged(cause)))
    }

    pub(crate) fn load(self, schema: &Schema, save: &[u8]) -> Result<World, LoadError> {
        self.load_as(schema, save).map(|Loaded(world)| world)
    }

    /// Saves and loads, and checks that the new world saves to the same bytes.
    #[track_caller]
    pub(crate) fn reload(self, schema: &Schema, world: &World) -> World {
        let save = self.save(schema, world);
        let loaded = self.load(schema, &save).unwrap();
        assert!(self.save(schema, &loaded) == save, "{self:?}: other bytes");
        loaded
    }
}

/// A linear congruential generator with Knuth's MMIX constants.
#[derive(Clone)]
pub(crate) struct Random(pub(crate) u64);

impl Random {
    pub(crate) fn below(&mut self, bound: usize) -> usize {
        self.0 = (self.0.wrapping_mul(6364136223846793005)).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }
}
