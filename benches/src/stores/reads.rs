//! Reaching components through a view: by handle, and by iterating.

use std::hint::black_box;

use super::{
    HECS, PLAIN,
    components::{Position, Velocity, advance, bits, full, read_two},
    on_every_store,
    store::{Store, Workload, shuffled},
};
use crate::{Answer, Row, Timer};

pub(super) fn rows(scale: usize) -> Vec<Row> {
    let mut rows = Vec::new();
    for (size, count, runs) in [("2000", 2000, 2000), ("a million", 1_000_000, 2)] {
        for (order, shuffle) in [("in order", false), ("shuffled", true)] {
            let id = format!("ecs/view-get-{count}-{}", order.replace(' ', "-"));
            let title = format!("`get` through a view, {size} entities, {order}");
            let count = count * scale;
            let work = Get { count, shuffle };
            let row = on_every_store(Row::new(id, title, count, runs), work);
            rows.push(row.side(PLAIN, "", move |timer| work.on_vecs(timer)));
        }
    }
    for (id, title, layout) in [
        ("", "", Layout::Fresh),
        ("-churned", ", after churn", Layout::Churned),
        ("-tables", ", in 26 tables", Layout::Tables),
    ] {
        let count = 10_000 * scale;
        let title = format!("iterating 2 components of 10,000 entities{title}");
        let row = Row::new(format!("ecs/iterate{id}"), title, count, 1000);
        let row = on_every_store(row, Iterate { count, layout });
        rows.push(row.side(PLAIN, "", move |timer| advance_vecs(count, timer)));
    }
    rows.into_iter().map(|row| row.target(HECS, 0.95)).collect()
}

#[derive(Clone, Copy)]
struct Get {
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
        let mut total = 0_u64;
        timer.time(|| total = total.wrapping_add(read(black_box(&ids))));
        Answer::Exact(total)
    }

    fn on_vecs(self, timer: &mut Timer) -> Answer {
        let (positions, velocities) = vecs(self.count);
        self.time(timer, (0..self.count).collect(), |ids| {
            let read = |&id: &usize| read_two(&positions[id], &velocities[id]);
            ids.iter().map(read).sum()
        })
    }
}

impl Workload for Get {
    fn run<S: Store>(self, _: &str, timer: &mut Timer) -> Answer {
        let (mut store, ids) = S::populated(self.count);
        self.time(timer, ids, |ids| store.read_by_view(ids))
    }
}

#[derive(Clone, Copy)]
enum Layout {
    Fresh,
    /// A random half was replaced, and the other half gained and lost a component.
    Churned,
    /// Each entity has one of 26 further components.
    Tables,
}

#[derive(Clone, Copy)]
struct Iterate {
    count: usize,
    layout: Layout,
}

impl Workload for Iterate {
    const FORMS: &[&str] = &["for", "for_each"];

    fn run<S: Store>(self, form: &str, timer: &mut Timer) -> Answer {
        let (mut store, mut ids) = S::populated(self.count);
        match self.layout {
            Layout::Fresh => {}
            Layout::Churned => churn(&mut store, &mut ids),
            Layout::Tables => spread_over_tables(&mut store, &ids),
        }
        match form {
            "for" => timer.time(|| black_box(&mut store).advance_by_loop()),
            _ => timer.time(|| black_box(&mut store).advance_by_for_each()),
        }
        store.answer(&ids)
    }
}

fn churn<S: Store>(store: &mut S, ids: &mut [S::Id]) {
    let order = shuffled(ids.len());
    let (replaced, tagged) = order.split_at(ids.len() / 2);
    for &number in replaced {
        store.despawn(ids[number]);
    }
    for &number in tagged {
        store.add_tag::<0>(ids[number], 0);
    }
    for (&new, &old) in replaced.iter().zip(tagged) {
        ids[new] = store.spawn(full(new));
        store.remove_tag(ids[old]);
    }
}

fn spread_over_tables<S: Store>(store: &mut S, ids: &[S::Id]) {
    macro_rules! adders {
        ($($n:literal)*) => { [$(S::add_tag::<$n>),*] };
    }
    let adders = adders!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25);
    for (&id, add_tag) in ids.iter().zip(adders.iter().cycle()) {
        add_tag(store, id, 0);
    }
}

fn vecs(count: usize) -> (Vec<Position>, Vec<Velocity>) {
    (0..count).map(full).map(|it| (it.0, it.1)).unzip()
}

pub(super) fn advance_vecs(count: usize, timer: &mut Timer) -> Answer {
    let (mut positions, velocities) = vecs(count);
    timer.time(|| {
        for (position, velocity) in black_box(&mut positions).iter_mut().zip(&velocities) {
            advance(position, velocity);
        }
    });
    let entities = positions.into_iter().zip((0..count).map(full));
    Answer::exact(entities.map(|(position, it)| bits((position, it.1, it.2, it.3))))
}
