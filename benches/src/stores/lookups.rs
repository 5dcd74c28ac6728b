//! Reaching components by an entity's handle.

use std::{hash::RandomState, hint::black_box};

use rustc_hash::FxBuildHasher;

use super::{
    BEVY, HECS, PLAIN,
    baselines::{Hashed, MapPerEntity, MapPerType, Maps, Ordered},
    components::{Full, full, read_two},
    on_every_store,
    plain::Columns,
    store::{Forms, Read, Store, Workload, shuffled},
};
use crate::{Answer, Row, Timer};

const MAP_PER_TYPE: &str = "a map for each type";
const MAP_PER_ENTITY: &str = "a map in each entity";

pub(super) fn rows(scale: usize) -> Vec<Row> {
    let mut rows = vec![without_view(2000 * scale), four_by_view(2000 * scale)];
    for (size, count, runs) in [("2000", 2000, 1000), ("a million", 1_000_000, 1)] {
        for (order, shuffle) in [("in order", false), ("shuffled", true)] {
            let id = format!("ecs/view-get-{count}-{}", order.replace(' ', "-"));
            let title = format!("2 components through a view, {size} entities, {order}");
            let count = count * scale;
            let work = Get {
                path: Path::ViewOfTwo,
                count,
                shuffle,
            };
            let row = on_every_store(Row::new(id, title, count, runs), work);
            rows.push(
                row.side(PLAIN, "", move |timer| work.on_vecs(timer))
                    .target(HECS, 0.95),
            );
        }
    }
    rows
}

fn without_view(count: usize) -> Row {
    let title = "4 components by handle with no view, 2000 entities";
    let row = Row::new("ecs/get", title, 4 * count, 100);
    let row = on_every_store(
        row,
        Get {
            path: Path::NoView,
            count,
            shuffle: false,
        },
    );
    let row = with_baselines::<Ordered>(row, count, "BTreeMap");
    let row = with_baselines::<Hashed<RandomState>>(row, count, "HashMap");
    with_baselines::<Hashed<FxBuildHasher>>(row, count, "HashMap with rustc-hash")
        .target(HECS, 8.0)
        .target(BEVY, 2.5)
        .target(MAP_PER_TYPE, 15.0)
        .target(MAP_PER_ENTITY, 1.5)
}

fn four_by_view(count: usize) -> Row {
    let title = "4 components through a view, 2000 entities";
    let row = Row::new("ecs/view-get-four", title, 4 * count, 600);
    on_every_store(
        row,
        Get {
            path: Path::ViewOfFour,
            count,
            shuffle: false,
        },
    )
    .target(HECS, 0.95)
}

fn with_baselines<M: Maps>(row: Row, count: usize, form: &str) -> Row {
    let values = move || (0..count).map(full).collect::<Vec<Full>>();
    row.side(MAP_PER_TYPE, form, move |timer| {
        let store = MapPerType::<M>::new(&values());
        total(timer, || black_box(&store).read_all())
    })
    .side(MAP_PER_ENTITY, form, move |timer| {
        let store = MapPerEntity::<M>::new(&values());
        total(timer, || black_box(&store).read_all())
    })
}

#[derive(Clone, Copy)]
enum Path {
    NoView,
    ViewOfFour,
    ViewOfTwo,
}

#[derive(Clone, Copy)]
struct Get {
    path: Path,
    count: usize,
    shuffle: bool,
}

impl Get {
    fn time<Id: Copy>(
        self,
        timer: &mut Timer,
        mut ids: Vec<Id>,
        mut read: impl FnMut(&[Id]) -> u64,
    ) -> Answer {
        if self.shuffle {
            ids = shuffled(self.count).iter().map(|&it| ids[it]).collect();
        }
        total(timer, || read(black_box(&ids)))
    }

    fn on_vecs(self, timer: &mut Timer) -> Answer {
        let Columns {
            positions,
            velocities,
            ..
        } = Columns::new(self.count);
        self.time(timer, (0..self.count as u32).collect(), |ids| {
            let read = |&id: &u32| read_two((&positions[id as usize], &velocities[id as usize]));
            ids.iter().map(read).sum()
        })
    }
}

impl Workload for Get {
    type Form<S: Store> = Read<S>;

    fn forms<S: Store>(self) -> Forms<Read<S>> {
        match self.path {
            Path::NoView => S::ways_to_look_up(),
            Path::ViewOfFour => S::ways_to_read_four(),
            Path::ViewOfTwo => S::ways_to_read_two(),
        }
    }

    fn run<S: Store>(self, read: Read<S>, timer: &mut Timer) -> Answer {
        let (mut store, ids) = S::populated(self.count);
        self.time(timer, ids, |ids| read(&mut store, ids))
    }
}

fn total(timer: &mut Timer, mut read_all: impl FnMut() -> u64) -> Answer {
    let mut total = 0_u64;
    timer.time(|| total = total.wrapping_add(read_all()));
    Answer::Exact(total)
}
