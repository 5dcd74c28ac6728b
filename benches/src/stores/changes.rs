//! Changes to which entities and components there are.

use super::{
    BEVY, HECS, on_every_store,
    store::{Forms, Replace, Retag, Spawn, Store, Workload, shuffled},
};
use crate::{Answer, Row, Timer};

pub(super) fn rows(scale: usize) -> [Row; 4] {
    let count = 10_000 * scale;
    let row = |id, title| Row::new(id, title, count, 12);
    let aim = |row: Row| row.target(HECS, 2.0).target(BEVY, 2.0);
    let spawn = row("ecs/spawn", "spawn 10,000 entities of 4 components");
    let batch = row("ecs/batch", "spawn 10,000 entities as one batch");
    let retag = row(
        "ecs/add-remove",
        "add and remove a component, 10,000 entities",
    );
    let replace = row("ecs/despawn", "despawn and spawn, 10,000 entities");
    [
        aim(on_every_store(spawn, Fill::OneByOne(count))),
        on_every_store(batch, Fill::AsBatch(count)),
        aim(on_every_store(retag, AddAndRemove(count))),
        aim(on_every_store(replace, ReplaceAll(count))),
    ]
}

/// Spawns into an empty store. Making and dropping the store is not timed, and reserving room is.
#[derive(Clone, Copy)]
enum Fill {
    OneByOne(usize),
    AsBatch(usize),
}

impl Workload for Fill {
    type Form<S: Store> = Spawn<S>;

    fn forms<S: Store>(self) -> Forms<Spawn<S>> {
        match self {
            Self::OneByOne(_) => S::ways_to_spawn(),
            Self::AsBatch(_) => S::ways_to_spawn_batch(),
        }
    }

    fn run<S: Store>(self, spawn: Spawn<S>, timer: &mut Timer) -> Answer {
        let (Self::OneByOne(count) | Self::AsBatch(count)) = self;
        let mut state = (S::default(), Vec::with_capacity(count));
        let empty = |(store, ids): &mut (S, Vec<S::Id>)| {
            *store = S::default();
            ids.clear();
        };
        timer.time_each(&mut state, empty, |(store, ids)| spawn(store, count, ids));
        state.0.answer(&state.1)
    }
}

#[derive(Clone, Copy)]
pub(super) struct AddAndRemove(pub(super) usize);

impl Workload for AddAndRemove {
    type Form<S: Store> = [Retag<S>; 2];

    fn forms<S: Store>(self) -> Forms<[Retag<S>; 2]> {
        S::ways_to_add_and_remove()
    }

    fn run<S: Store>(self, [add, remove]: [Retag<S>; 2], timer: &mut Timer) -> Answer {
        let (mut store, ids) = S::populated(self.0);
        timer.time(|| {
            add(&mut store, &ids);
            remove(&mut store, &ids);
        });
        // A run leaves no trace, so each half is checked by itself.
        assert!(ids.iter().all(|&id| store.tag(id).is_none()));
        add(&mut store, &ids);
        assert!(
            ids.iter()
                .zip(0..)
                .all(|(&id, value)| store.tag(id) == Some(value))
        );
        store.answer(&ids)
    }

    fn uses_tags(self) -> bool {
        true
    }
}

/// Replaces every entity by a new one, in a random order.
#[derive(Clone, Copy)]
struct ReplaceAll(usize);

impl Workload for ReplaceAll {
    type Form<S: Store> = Replace<S>;

    fn forms<S: Store>(self) -> Forms<Replace<S>> {
        S::ways_to_replace()
    }

    fn run<S: Store>(self, replace: Replace<S>, timer: &mut Timer) -> Answer {
        let (mut store, mut ids) = S::populated(self.0);
        let changes: Vec<_> = shuffled(self.0).into_iter().zip(self.0..).collect();
        timer.time(|| replace(&mut store, &mut ids, &changes));
        store.answer(&ids)
    }
}
