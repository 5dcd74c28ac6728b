//! Parallel queries.

use scheduler::thread_count;

use super::{
    BEVY,
    components::{Moving, advance, advance_all},
    plain,
    sides::Ours,
    store::Store,
};
use crate::{OURS, Row, SERIAL};

pub(super) fn rows(scale: usize) -> [Row; 2] {
    [
        row("2000", 2000 * scale, 600).target(BEVY, 2.0),
        row("100,000", 100_000 * scale, 50).target(BEVY, 1.0),
    ]
}

/// The batch sizes that every store is tried with, each with its name.
fn batches(count: usize) -> [(&'static str, usize); 2] {
    let size = |per_thread: usize| count.div_ceil(per_thread * thread_count());
    [
        ("1 batch a thread", size(1)),
        ("8 batches a thread", size(8)),
    ]
}

fn row(size: &str, count: usize, runs: u64) -> Row {
    let id = format!("ecs/parallel-{}", size.replace(',', ""));
    let title = format!("a parallel query of {size} entities");
    let grains = batches(count).into_iter().chain([("grain 0", 0)]);
    let row = Row::new(id, title, count, runs).each(grains, |row, (batch, grain)| {
        row.side(OURS, format!("par_for_each, {batch}"), move |timer| {
            Ours::side(timer, count, |world| {
                world
                    .query::<Moving>()
                    .par_for_each(grain, |(p, v)| advance(p, v))
            })
        })
        .side(OURS, format!("par_chunks, {batch}"), move |timer| {
            Ours::side(timer, count, |world| {
                world
                    .query::<Moving>()
                    .par_chunks(grain, |_, (p, v)| advance_all(p, v))
            })
        })
    });
    let row = plain::add_advance(row, SERIAL, count);
    #[cfg(feature = "peers")]
    let row = peers::add_shipyard(peers::add_bevy(peers::add_hecs(row, count), count), count);
    row
}

/// Each is called from inside its pool, as a system would be.
#[cfg(feature = "peers")]
mod peers {
    use bevy_ecs::{batching::BatchingStrategy, prelude::DetectChangesMut};
    use rayon::prelude::*;
    use shipyard::IntoIter;

    use super::{BEVY, Moving, Row, Store, advance, advance_all, batches};
    use crate::{
        harness::Caller,
        stores::{
            HECS, SHIPYARD,
            components::{Position, Velocity},
            sides::{Bevy, Hecs, MovingViews, inside_bevy_pool},
        },
    };

    /// hecs has no pool, and hands out batches or columns for one.
    pub(super) fn add_hecs(row: Row, count: usize) -> Row {
        row.each(batches(count), |row, (batch, size)| {
            let by_batches = move |hecs: &mut Hecs| {
                let batches = hecs
                    .world
                    .query_mut::<Moving>()
                    .into_iter_batched(size as u32);
                let batches: Vec<_> = batches.collect();
                batches
                    .into_par_iter()
                    .for_each(|batch| batch.for_each(|(p, v)| advance(p, v)));
            };
            let by_columns = move |hecs: &mut Hecs| {
                for table in hecs.world.archetypes() {
                    if let (Some(mut p), Some(v)) =
                        (table.get::<&mut Position>(), table.get::<&Velocity>())
                    {
                        let batches = p.par_chunks_mut(size).zip(v.par_chunks(size));
                        batches.for_each(|(p, v)| advance_all(p, v));
                    }
                }
            };
            row.side(HECS, format!("columns on rayon, {batch}"), move |timer| {
                Caller::Inside.run(|| Hecs::side(timer, count, by_columns))
            })
            .side(HECS, format!("batches on rayon, {batch}"), move |timer| {
                Caller::Inside.run(|| Hecs::side(timer, count, by_batches))
            })
        })
    }

    pub(super) fn add_bevy(row: Row, count: usize) -> Row {
        row.each(batches(count), |row, (batch, size)| {
            let by_items = move |bevy: &mut Bevy| {
                (bevy.moving.par_iter_mut(&mut bevy.world))
                    .batching_strategy(BatchingStrategy::fixed(size))
                    .for_each(|(mut p, v)| advance(p.bypass_change_detection(), v));
            };
            let by_slices = move |bevy: &mut Bevy| {
                (bevy
                    .moving
                    .contiguous_par_iter_mut(&mut bevy.world)
                    .unwrap())
                .batching_strategy(BatchingStrategy::fixed(size))
                .for_each(|(mut p, v)| advance_all(p.bypass_change_detection(), v));
            };
            row.side(BEVY, format!("par_iter_mut, {batch}"), move |timer| {
                inside_bevy_pool(|| Bevy::side(timer, count, by_items))
            })
            .side(BEVY, format!("contiguous, {batch}"), move |timer| {
                inside_bevy_pool(|| Bevy::side(timer, count, by_slices))
            })
        })
    }

    /// Its parallel iterator is not indexed, so it has no batch size.
    pub(super) fn add_shipyard(row: Row, count: usize) -> Row {
        let run = |world: &mut shipyard::World| {
            let (mut positions, velocities) = world.borrow::<MovingViews>().unwrap();
            (&mut positions, &velocities)
                .par_iter()
                .for_each(|(p, v)| advance(p, v));
        };
        row.side(SHIPYARD, "par_iter", move |timer| {
            Caller::Inside.run(|| Store::side(timer, count, run))
        })
    }
}
