//! Changes to which entities and components there are.

use super::{
    BEVY, HECS,
    components::full,
    on_every_store,
    store::{Store, Workload, shuffled},
};
use crate::{Answer, Row, Timer};

pub(super) fn rows(scale: usize) -> [Row; 4] {
    let count = 10_000 * scale;
    let row = |id, title, change| on_every_store(Row::new(id, title, count, 12), (change, count));
    let aim = |row: Row| row.target(HECS, 2.0).target(BEVY, 2.0);
    [
        aim(row(
            "ecs/spawn",
            "spawn 10,000 entities of 4 components",
            Change::Spawn,
        )),
        row(
            "ecs/batch",
            "spawn 10,000 entities as one batch",
            Change::SpawnBatch,
        ),
        aim(row(
            "ecs/add-remove",
            "add and remove a component, 10,000 entities",
            Change::AddAndRemove,
        )),
        aim(row(
            "ecs/despawn",
            "despawn and spawn, 10,000 entities",
            Change::Replace,
        )),
    ]
}

#[derive(Clone, Copy)]
enum Change {
    Spawn,
    SpawnBatch,
    AddAndRemove,
    Replace,
}

impl Workload for (Change, usize) {
    fn run<S: Store>(self, _: &str, timer: &mut Timer) -> Answer {
        let (change, count) = self;
        match change {
            Change::Spawn => fill(timer, count, |store: &mut S, ids| {
                ids.extend((0..count).map(|number| store.spawn(full(number))));
            }),
            Change::SpawnBatch => fill(timer, count, |store: &mut S, ids| {
                store.spawn_batch(count, ids);
            }),
            Change::AddAndRemove => add_and_remove::<S>(timer, count),
            Change::Replace => replace::<S>(timer, count),
        }
    }
}

/// Times `spawn` on an empty store. Making and dropping the store is not timed.
fn fill<S: Store>(
    timer: &mut Timer,
    count: usize,
    spawn: impl Fn(&mut S, &mut Vec<S::Id>),
) -> Answer {
    let mut state = (S::default(), Vec::with_capacity(count));
    let empty = |(store, ids): &mut (S, Vec<S::Id>)| {
        *store = S::default();
        ids.clear();
    };
    timer.time_each(&mut state, empty, |(store, ids)| spawn(store, ids));
    state.0.answer(&state.1)
}

fn add_and_remove<S: Store>(timer: &mut Timer, count: usize) -> Answer {
    let (mut store, ids) = S::populated(count);
    timer.time(|| {
        for (&id, value) in ids.iter().zip(0..) {
            store.add_tag::<0>(id, value);
        }
        for (&id, value) in ids.iter().zip(0..) {
            assert_eq!(store.remove_tag(id), value);
        }
    });
    store.answer(&ids)
}

/// Replaces every entity by a new one, in a random order.
fn replace<S: Store>(timer: &mut Timer, count: usize) -> Answer {
    let (mut store, mut ids) = S::populated(count);
    let order = shuffled(count);
    let mut spawned = count;
    timer.time(|| {
        for &place in &order {
            store.despawn(ids[place]);
            ids[place] = store.spawn(full(spawned));
            spawned += 1;
        }
    });
    store.answer(&ids)
}
