//! Taking a snapshot, and going back to it, in memory that is warm. Before each, an untimed frame moves
//! every entity, and replaces one in a thousand.

use std::hint::black_box;

use ecs::{Entity, Rollback, Snapshot, World};

use super::components::*;
use crate::{Answer, OURS, Row, Timer};

const MEMCPY: &str = "a memcpy of the components";

/// A world and one snapshot of it.
trait Rewindable {
    fn new(count: usize) -> Self;
    /// Moves all, and replaces those of the first entities that are [`doomed`], if they still live.
    fn play(&mut self);
    fn take(&mut self);
    fn restore(&mut self);
    fn values(&mut self) -> Vec<Full>;
}

fn doomed<Id: Copy>(ids: &[Id]) -> impl Iterator<Item = Id> {
    ids.iter().copied().step_by(1000)
}

pub(super) fn rows(scale: usize) -> [Row; 4] {
    let row = |id, title, count: usize, runs, is_restore| {
        let count = count * scale;
        let side = |row: Row, (name, form, run): (_, _, fn(_, _, &mut Timer) -> _)| {
            row.side(name, form, move |timer| run(count, is_restore, timer))
        };
        let row = Row::new(id, title, count, runs).target(MEMCPY, 0.333);
        let row = side(row, (OURS, "", run::<Ours>));
        let row = side(row, (MEMCPY, "", run::<Plain>));
        #[cfg(feature = "peers")]
        let row = {
            let row = side(row, (super::HECS, "in place", run::<on_peers::Hecs<false>>));
            let row = side(
                row,
                (super::HECS, "column batch", run::<on_peers::Hecs<true>>),
            );
            side(row, (super::BEVY, "in place", run::<on_peers::Bevy>))
        };
        row
    };
    [
        row(
            "ecs/retake-25k",
            "snapshot of 25,000 entities",
            25_000,
            40,
            false,
        ),
        row(
            "ecs/restore-25k",
            "restore 25,000 entities",
            25_000,
            40,
            true,
        ),
        row(
            "ecs/retake-1m",
            "snapshot of a million entities",
            1_000_000,
            3,
            false,
        ),
        row(
            "ecs/restore-1m",
            "restore a million entities",
            1_000_000,
            3,
            true,
        ),
    ]
}

fn run<S: Rewindable>(count: usize, is_restore: bool, timer: &mut Timer) -> Answer {
    let mut side = S::new(count);
    side.take();
    if is_restore {
        timer.time_each(&mut side, S::play, S::restore);
    } else {
        timer.time_each(&mut side, S::play, S::take);
        side.play();
        side.restore();
    }
    let mut values = side.values();
    values.sort_unstable_by_key(|it| it.3.0);
    Answer::exact(values.into_iter().map(bits))
}

/// A replacement has the values of the entity that it replaces, so that all sides hold the same.
struct Ours {
    world: World,
    ids: Vec<Entity>,
    rollback: Rollback,
    snapshot: Snapshot,
}

impl Rewindable for Ours {
    fn new(count: usize) -> Self {
        let mut world = World::new();
        let ids = world.spawn_batch((0..count).map(full)).to_vec();
        let rollback = (Rollback::new()
            .component::<Position>()
            .component::<Velocity>())
        .component::<Mass>()
        .component::<Health>();
        let snapshot = Snapshot::default();
        Self {
            world,
            ids,
            rollback,
            snapshot,
        }
    }

    fn play(&mut self) {
        let world = &mut self.world;
        (world.query::<Moving>().iter())
            .for_each(|(position, velocity)| advance(position, velocity));
        for id in doomed(&self.ids) {
            if let Some(values) = world.read::<Four>().get(id).map(copied) {
                world.despawn(id).expect("it is alive");
                world.spawn(values);
            }
        }
    }

    fn take(&mut self) {
        (self.rollback.retake(&self.world, &mut self.snapshot)).expect("every type is listed");
    }

    fn restore(&mut self) {
        self.world
            .restore(&self.snapshot)
            .expect("it is of this world");
    }

    fn values(&mut self) -> Vec<Full> {
        self.world.read::<Four>().iter().map(copied).collect()
    }
}

#[derive(Default)]
struct Columns(Vec<Position>, Vec<Velocity>, Vec<Mass>, Vec<Health>);

impl Columns {
    fn copy_from(&mut self, (a, b, c, d): (&[Position], &[Velocity], &[Mass], &[Health])) {
        a.clone_into(&mut self.0);
        b.clone_into(&mut self.1);
        c.clone_into(&mut self.2);
        d.clone_into(&mut self.3);
        black_box(self);
    }

    fn slices(&self) -> (&[Position], &[Velocity], &[Mass], &[Health]) {
        (&self.0, &self.1, &self.2, &self.3)
    }

    fn rows(&self) -> impl Iterator<Item = Full> {
        let rows = self.0.iter().zip(&self.1).zip(&self.2).zip(&self.3);
        rows.map(|(((a, b), c), d)| (*a, *b, *c, *d))
    }
}

/// The columns alone, with no entities.
#[derive(Default)]
struct Plain {
    live: Columns,
    saved: Columns,
}

impl Rewindable for Plain {
    fn new(count: usize) -> Self {
        let (a, b, c, d) = (0..count).map(full).collect();
        let (live, saved) = (Columns(a, b, c, d), Columns::default());
        Self { live, saved }
    }

    fn play(&mut self) {
        advance_all(&mut self.live.0, &self.live.1);
    }

    fn take(&mut self) {
        self.saved.copy_from(self.live.slices());
    }

    fn restore(&mut self) {
        self.live.copy_from(self.saved.slices());
    }

    fn values(&mut self) -> Vec<Full> {
        self.live.rows().collect()
    }
}

/// Neither has snapshots, so these are written on their public interfaces, for a world of one archetype
/// that is known in advance. "In place" writes each entity's values back, despawns the newcomers and
/// spawns the missing. It does not bring the order of iteration back, nor bevy's handles.
#[cfg(feature = "peers")]
mod on_peers {
    use super::*;

    type Writing<'a> = (
        &'a mut Position,
        &'a mut Velocity,
        &'a mut Mass,
        &'a mut Health,
    );

    pub(super) struct Hecs<const BATCH: bool> {
        world: hecs::World,
        ids: Vec<hecs::Entity>,
        newcomers: Vec<hecs::Entity>,
        saved: Columns,
        saved_ids: Vec<hecs::Entity>,
        saved_free: Vec<hecs::Entity>,
    }

    impl<const BATCH: bool> Rewindable for Hecs<BATCH> {
        fn new(count: usize) -> Self {
            let mut world = hecs::World::new();
            let ids = world.spawn_batch((0..count).map(full)).collect();
            let (newcomers, saved, saved_ids, saved_free) = Default::default();
            Self {
                world,
                ids,
                newcomers,
                saved,
                saved_ids,
                saved_free,
            }
        }

        fn play(&mut self) {
            let world = &mut self.world;
            (world.query_mut::<Moving>().into_iter())
                .for_each(|(at, velocity)| advance(at, velocity));
            for id in doomed(&self.ids) {
                if let Ok(values) = world.query_one_mut::<Four>(id).map(copied) {
                    world.despawn(id).expect("it is alive");
                    self.newcomers.push(world.spawn(values));
                }
            }
        }

        fn take(&mut self) {
            let archetype = self.world.archetypes().find(|it| !it.is_empty());
            let archetype = archetype.expect("there are entities");
            let columns = (|| {
                let (a, b) = (archetype.get::<&Position>()?, archetype.get::<&Velocity>()?);
                Some((a, b, archetype.get::<&Mass>()?, archetype.get::<&Health>()?))
            })();
            let (a, b, c, d) = columns.expect("they have all four");
            self.saved.copy_from((&a, &b, &c, &d));
            self.saved_ids.clear();
            (self.world.query::<hecs::Entity>().iter()).for_each(|id| self.saved_ids.push(id));
            self.saved_free.clear();
            self.saved_free.extend(self.world.freelist());
            self.newcomers.clear();
        }

        fn restore(&mut self) {
            (self.newcomers.drain(..)).for_each(|id| _ = self.world.despawn(id));
            if BATCH {
                let mut types = hecs::ColumnBatchType::new();
                types.add_bundle::<Full>();
                let batch = types.into_batch(self.saved_ids.len() as u32);
                fn fill<T: hecs::Component + Copy>(batch: &hecs::ColumnBatchBuilder, values: &[T]) {
                    let mut writer = batch.writer().expect("the batch has the type");
                    values.iter().for_each(|&value| _ = writer.push(value));
                }
                fill(&batch, &self.saved.0);
                fill(&batch, &self.saved.1);
                fill(&batch, &self.saved.2);
                fill(&batch, &self.saved.3);
                // It replaces the living. In an empty world, ids out of order take quadratic time.
                (self.world)
                    .spawn_column_batch_at(&self.saved_ids, batch.build().expect("it is full"));
            } else {
                let (mut view, mut missing) = (self.world.view_mut::<Writing>(), Vec::new());
                for (&id, values) in self.saved_ids.iter().zip(self.saved.rows()) {
                    match view.get_mut(id) {
                        Some((a, b, c, d)) => (*a, *b, *c, *d) = values,
                        None => missing.push((id, values)),
                    }
                }
                (missing.into_iter()).for_each(|(id, values)| self.world.spawn_at(id, values));
            }
            self.world.set_freelist(&self.saved_free);
        }

        fn values(&mut self) -> Vec<Full> {
            self.world
                .query_mut::<Four>()
                .into_iter()
                .map(copied)
                .collect()
        }
    }

    use bevy_ecs::{entity::Entity as Id, query::QueryState};

    pub(super) struct Bevy {
        world: bevy_ecs::world::World,
        reading: QueryState<(Id, Four<'static>)>,
        writing: QueryState<Writing<'static>>,
        ids: Vec<Id>,
        newcomers: Vec<Id>,
        saved: Columns,
        saved_ids: Vec<Id>,
    }

    impl Rewindable for Bevy {
        fn new(count: usize) -> Self {
            let mut world = bevy_ecs::world::World::new();
            let ids = world.spawn_batch((0..count).map(full)).collect();
            let (reading, writing) = (world.query(), world.query());
            let (newcomers, saved, saved_ids) = Default::default();
            Self {
                world,
                reading,
                writing,
                ids,
                newcomers,
                saved,
                saved_ids,
            }
        }

        fn play(&mut self) {
            let world = &mut self.world;
            (self.writing.iter_mut(world))
                .for_each(|(mut at, velocity, ..)| advance(&mut at, &velocity));
            for id in doomed(&self.ids) {
                if let Ok(values) = self.reading.get(world, id).map(|it| copied(it.1)) {
                    world.despawn(id);
                    self.newcomers.push(world.spawn(values).id());
                }
            }
        }

        fn take(&mut self) {
            let tables = self.reading.contiguous_iter(&self.world);
            for (ids, columns) in tables.expect("the query is dense") {
                ids.clone_into(&mut self.saved_ids);
                self.saved.copy_from(columns);
            }
            self.newcomers.clear();
        }

        fn restore(&mut self) {
            (self.newcomers.drain(..)).for_each(|id| _ = self.world.despawn(id));
            let (mut query, mut missing) = (self.writing.query_mut(&mut self.world), Vec::new());
            for (row, (&id, values)) in self.saved_ids.iter().zip(self.saved.rows()).enumerate() {
                match query.get_mut(id) {
                    Ok((mut a, mut b, mut c, mut d)) => (*a, *b, *c, *d) = values,
                    Err(_) => missing.push((row, values)),
                }
            }
            for (row, values) in missing {
                let id = self.world.spawn(values).id();
                (self.saved_ids[row], self.ids[values.3.0 as usize]) = (id, id);
            }
        }

        fn values(&mut self) -> Vec<Full> {
            self.reading
                .iter(&self.world)
                .map(|it| copied(it.1))
                .collect()
        }
    }
}
