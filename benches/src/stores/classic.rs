//! The classic access test: fetch every component of every entity, one by one, by its handle.

use std::{hash::RandomState, hint::black_box};

use rustc_hash::FxBuildHasher;

use super::{
    BEVY,
    baselines::{Hashed, Maps, Ordered, V3, V4},
    components::{Full, full, read_four},
    sides::Ours,
    store::Store,
};
use crate::{Answer, OURS, Row, Timer};

pub(super) fn row(scale: usize) -> Row {
    let count = 2000 * scale;
    let title = "classic access: 4 components of 2000 entities, 10,000 times";
    let mut row = Row::new("ecs/classic", title, 4 * count, 10_000);
    row.plan.warm_up = 100;
    row.shows_total = true;
    row.between_peers = Some(("V3", "V4", "published: 4.1x"));

    let by_world = |world: &Ours, id| {
        let (p, v) = (world.get(id)?, world.get(id)?);
        Some(read_four(p, v, world.get(id)?, world.get(id)?))
    };
    let by_entity = |world: &Ours, id| {
        let it = world.entity(id)?;
        Some(read_four(
            it.get_as()?,
            it.get_as()?,
            it.get_as()?,
            it.get_as()?,
        ))
    };
    row = row
        .side(OURS, "World::get", on_store(count, by_world))
        .side(OURS, "get_as", on_store(count, by_entity));
    #[cfg(feature = "peers")]
    let row = with_peers(row, count);
    let row = with_baselines::<Ordered>(row, count, "", "BTreeMap");
    let row = with_baselines::<Hashed<RandomState>>(row, count, "", "HashMap");
    with_baselines::<Hashed<FxBuildHasher>>(row, count, " with rustc-hash", "")
        .target("hecs World::get", 8.0)
        .target(BEVY, 2.5)
        .target("V3", 15.0)
        .target("V4", 1.5)
}

#[cfg(feature = "peers")]
fn with_peers(row: Row, count: usize) -> Row {
    use super::{components::*, sides::Bevy};

    /// hecs names a component by its reference type, and returns a guard.
    macro_rules! read_guards {
        ($from:ident.get($($id:ident)?)) => {
            read_four(
                &$from.get::<&Position>($($id)?).unwrap(),
                &$from.get::<&Velocity>($($id)?).unwrap(),
                &$from.get::<&Mass>($($id)?).unwrap(),
                &$from.get::<&Health>($($id)?).unwrap(),
            )
        };
    }
    let hecs_world = |world: &hecs::World, id| Some(read_guards!(world.get(id)));
    let hecs_entity = |world: &hecs::World, id| {
        let entity = world.entity(id).ok()?;
        Some(read_guards!(entity.get()))
    };
    let bevy_world = |Bevy { world, .. }: &Bevy, id| {
        let (p, v) = (world.get(id)?, world.get(id)?);
        Some(read_four(p, v, world.get(id)?, world.get(id)?))
    };
    let bevy_entity = |bevy: &Bevy, id| {
        let it = bevy.world.entity::<bevy_ecs::entity::Entity>(id);
        Some(read_four(it.get()?, it.get()?, it.get()?, it.get()?))
    };
    row.side("hecs World::get", "", on_store(count, hecs_world))
        .side("hecs EntityRef::get", "", on_store(count, hecs_entity))
        .side(BEVY, "World::get", on_store(count, bevy_world))
        .side(BEVY, "EntityRef::get", on_store(count, bevy_entity))
}

fn with_baselines<M: Maps>(row: Row, count: usize, suffix: &str, form: &'static str) -> Row {
    let values = move || (0..count).map(full).collect::<Vec<Full>>();
    row.side(format!("V3{suffix}"), form, move |timer| {
        total(timer, &V3::<M>::new(&values()), V3::read_all)
    })
    .side(format!("V4{suffix}"), form, move |timer| {
        total(timer, &V4::<M>::new(&values()), V4::read_all)
    })
}

fn on_store<S: Store>(
    count: usize,
    read: impl Fn(&S, S::Id) -> Option<u64>,
) -> impl Fn(&mut Timer) -> Answer {
    move |timer| {
        total(timer, &S::populated(count), |(store, ids)| {
            ids.iter().map(|&id| read(store, id).unwrap()).sum()
        })
    }
}

fn total<S>(timer: &mut Timer, store: &S, read_all: impl Fn(&S) -> u64) -> Answer {
    let mut total = 0_u64;
    timer.time(|| total = total.wrapping_add(read_all(black_box(store))));
    Answer::Exact(total)
}
