//! The formats that the tests run on.

use ecs::{LoadError, Schema, World};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Format {
    Json,
    /// By way of `serde_json::Value`, which sorts the keys of maps.
    JsonTree,
    Postcard,
}

pub(crate) const FORMATS: [Format; 3] = [Format::Json, Format::JsonTree, Format::Postcard];

impl Format {
    pub(crate) fn try_save(self, schema: &Schema, world: &World) -> Result<Vec<u8>, String> {
        let saving = schema.saving(world);
        match self {
            Self::Json => serde_json::to_vec(&saving).map_err(|it| it.to_string()),
            Self::JsonTree => (serde_json::to_value(&saving))
                .map(|tree| tree.to_string().into_bytes())
                .map_err(|it| it.to_string()),
            Self::Postcard => postcard::to_stdvec(&saving).map_err(|it| it.to_string()),
        }
    }

    pub(crate) fn save(self, schema: &Schema, world: &World) -> Vec<u8> {
        self.try_save(schema, world).unwrap()
    }

    pub(crate) fn load(self, schema: &Schema, save: &[u8]) -> Result<World, LoadError> {
        match self {
            Self::Json => schema.load(&mut serde_json::Deserializer::from_slice(save)),
            Self::JsonTree => {
                schema.load(serde_json::from_slice::<serde_json::Value>(save).unwrap())
            }
            Self::Postcard => schema.load(&mut postcard::Deserializer::from_bytes(save)),
        }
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
