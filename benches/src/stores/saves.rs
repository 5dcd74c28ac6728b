//! Saving a world to a buffer that is warm, loading one from it, and a world's checksum.

use std::hint::black_box;

use ecs::{Schema, World};
use serde::{Deserializer, Serializer};

use super::HECS;
use super::components::*;
use crate::{Answer, OURS, Row, Timer};

const BINARY_SAVE: &str = "our save, postcard";

#[derive(Clone, Copy)]
enum Format {
    Postcard,
    Json,
}

trait Saved {
    fn new(count: usize) -> Self;
    fn save<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error>;
    fn load<'de>(from: impl Deserializer<'de>) -> Self;
    fn values(&self) -> Vec<Full>;
}

pub(super) fn rows(scale: usize) -> [Row; 5] {
    use Format::*;
    let count = 100_000 * scale;
    let row = |id, title, format, runs, is_load| {
        let row = Row::new(id, title, count, runs).target(HECS, 1.0);
        let row = row.side(OURS, "", move |it| run::<World>(count, format, is_load, it));
        #[cfg(feature = "peers")]
        let row = row.side(HECS, "columns", move |it| {
            run::<hecs::World>(count, format, is_load, it)
        });
        row
    };
    [
        row(
            "ecs/save",
            "save 100,000 entities, postcard",
            Postcard,
            10,
            false,
        ),
        row("ecs/load", "load them", Postcard, 10, true),
        Row::new("ecs/checksum", "their checksum", count, 10)
            .target(BINARY_SAVE, 3.0)
            .side(OURS, "", move |it| checksum(count, it))
            .side(BINARY_SAVE, "", move |it| {
                run::<World>(count, Postcard, false, it)
            }),
        row(
            "ecs/save-json",
            "save 100,000 entities, JSON",
            Json,
            2,
            false,
        ),
        row("ecs/load-json", "load them", Json, 2, true),
    ]
}

fn run<W: Saved>(count: usize, format: Format, is_load: bool, timer: &mut Timer) -> Answer {
    let world = W::new(count);
    let save = |bytes: &mut Vec<u8>| {
        bytes.clear();
        match format {
            Format::Json => world.save(&mut serde_json::Serializer::new(bytes)).ok(),
            Format::Postcard => {
                let output = postcard::ser_flavors::ExtendFlavor::new(std::mem::take(bytes));
                let mut to = postcard::Serializer { output };
                world.save(&mut to).ok().map(|()| {
                    *bytes =
                        postcard::ser_flavors::Flavor::finalize(to.output).expect("it is a Vec");
                })
            }
        }
        .expect("the world can be saved");
    };
    let load = |bytes: &[u8]| match format {
        Format::Json => W::load(&mut serde_json::Deserializer::from_slice(bytes)),
        Format::Postcard => W::load(&mut postcard::Deserializer::from_bytes(bytes)),
    };
    let mut bytes = Vec::new();
    if is_load {
        save(&mut bytes);
        timer.time_each(&mut None, |it| *it = None, |it| *it = Some(load(&bytes)));
    } else {
        timer.time(|| save(&mut bytes));
    }
    Answer::exact(load(&bytes).values().into_iter().map(bits))
}

fn checksum(count: usize, timer: &mut Timer) -> Answer {
    let (schema, world) = (schema(), <World as Saved>::new(count));
    timer.time(|| _ = black_box(schema.checksum(&world).expect("all types are listed")));
    Answer::exact(world.values().into_iter().map(bits))
}

fn schema() -> Schema {
    Schema::new()
        .component::<Position>("position")
        .component::<Velocity>("velocity")
        .component::<Mass>("mass")
        .component::<Health>("health")
}

impl Saved for World {
    fn new(count: usize) -> Self {
        let mut world = World::new();
        world.spawn_batch((0..count).map(full));
        world
    }

    fn save<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        serde::Serialize::serialize(&schema().saving(self), to)
    }

    fn load<'de>(from: impl Deserializer<'de>) -> Self {
        schema().load(from).expect("the save is whole")
    }

    fn values(&self) -> Vec<Full> {
        self.read::<Four>().iter().map(copied).collect()
    }
}

#[cfg(feature = "peers")]
mod on_hecs {
    use hecs::serialize::column::{
        self, DeserializeContext, SerializeContext, deserialize_column, try_serialize,
    };
    use hecs::{Archetype, ColumnBatchBuilder, ColumnBatchType, World};
    use serde::de::SeqAccess;
    use serde::ser::SerializeTuple;

    use super::*;

    /// Every entity has all four types, so their ids are just 0 to 3.
    struct AllFour;

    impl SerializeContext for AllFour {
        fn component_count(&self, _: &Archetype) -> usize {
            4
        }

        fn serialize_component_ids<S: SerializeTuple>(
            &mut self,
            _: &Archetype,
            mut ids: S,
        ) -> Result<S::Ok, S::Error> {
            (0..4_u8).try_for_each(|id| ids.serialize_element(&id))?;
            ids.end()
        }

        fn serialize_components<S: SerializeTuple>(
            &mut self,
            table: &Archetype,
            mut columns: S,
        ) -> Result<S::Ok, S::Error> {
            try_serialize::<Position, S>(table, &mut columns)?;
            try_serialize::<Velocity, S>(table, &mut columns)?;
            try_serialize::<Mass, S>(table, &mut columns)?;
            try_serialize::<Health, S>(table, &mut columns)?;
            columns.end()
        }
    }

    impl DeserializeContext for AllFour {
        fn deserialize_component_ids<'de, A: SeqAccess<'de>>(
            &mut self,
            mut ids: A,
        ) -> Result<ColumnBatchType, A::Error> {
            while ids.next_element::<u8>()?.is_some() {}
            let mut types = ColumnBatchType::new();
            types.add_bundle::<Full>();
            Ok(types)
        }

        fn deserialize_components<'de, A: SeqAccess<'de>>(
            &mut self,
            rows: u32,
            mut columns: A,
            batch: &mut ColumnBatchBuilder,
        ) -> Result<(), A::Error> {
            deserialize_column::<Position, A>(rows, &mut columns, batch)?;
            deserialize_column::<Velocity, A>(rows, &mut columns, batch)?;
            deserialize_column::<Mass, A>(rows, &mut columns, batch)?;
            deserialize_column::<Health, A>(rows, &mut columns, batch)
        }
    }

    impl Saved for World {
        fn new(count: usize) -> Self {
            let mut world = World::new();
            world.spawn_batch((0..count).map(full));
            world
        }

        fn save<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
            column::serialize(self, &mut AllFour, to)
        }

        fn load<'de>(from: impl Deserializer<'de>) -> Self {
            column::deserialize(&mut AllFour, from).expect("the save is whole")
        }

        fn values(&self) -> Vec<Full> {
            self.query::<Four>().iter().map(copied).collect()
        }
    }
}
