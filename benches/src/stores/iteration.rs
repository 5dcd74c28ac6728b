//! Iterating over a query on one thread.

use std::hint::black_box;

use super::{
    HECS, PLAIN,
    components::full,
    on_every_store, plain,
    store::{Forms, Store, Workload, shuffled},
};
use crate::{Answer, Row, Timer};

pub(super) fn rows(scale: usize) -> [Row; 3] {
    [
        ("", "", Layout::Fresh),
        ("-churned", ", after churn", Layout::Churned),
        ("-tables", ", of 26 kinds", Layout::Tables),
    ]
    .map(|(id, title, layout)| {
        let count = 10_000 * scale;
        let title = format!("iterating 2 components of 10,000 entities{title}");
        let row = Row::new(format!("ecs/iterate{id}"), title, count, 400);
        let row = on_every_store(row, Iterate { count, layout });
        plain::add_advance(row, PLAIN, count).target(HECS, 0.95)
    })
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
    type Form<S: Store> = fn(&mut S);

    fn forms<S: Store>(self) -> Forms<fn(&mut S)> {
        S::ways_to_advance()
    }

    fn run<S: Store>(self, advance: fn(&mut S), timer: &mut Timer) -> Answer {
        let (mut store, mut ids) = S::populated(self.count);
        match self.layout {
            Layout::Fresh => {}
            Layout::Churned => churn(&mut store, &mut ids),
            Layout::Tables => spread_over_tables(&mut store, &ids),
        }
        timer.time(|| advance(black_box(&mut store)));
        store.answer(&ids)
    }

    fn uses_tags(self) -> bool {
        !matches!(self.layout, Layout::Fresh)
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
