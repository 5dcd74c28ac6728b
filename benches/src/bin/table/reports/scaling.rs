//! Our cost for each item, at each row's size and at ten times that.

use benches::{OURS, Plan, Row, Spread};

use crate::markdown::{figure, header, row, time};

pub(super) fn report() -> String {
    let mut text = "Our side alone. An item is an element, a task, a `join`, a component fetched, \
        an entity or a pair\nof bodies.\n\n"
        .to_owned();
    text += &header(&["workload", "per item", "at ten times the size", "growth"]);
    for (small, large) in crate::rows(1).zip(crate::rows(10)) {
        // The large sample does about as much work, and needs no warming if one run exceeds that.
        let fewer = |runs: u64| runs * small.items as u64 / large.items as u64;
        let plan = Plan {
            warm_up: fewer(small.plan.warm_up).max(fewer(10 * small.plan.runs).min(1)),
            runs: fewer(small.plan.runs).max(1),
        };
        let (before, after) = (per_item(&small, small.plan), per_item(&large, plan));
        let growth = format!("{}x", figure(after / before));
        text += &row(&[&small.title, &time(before), &time(after), &growth]);
    }
    text
}

/// The seconds of our fastest form.
fn per_item(row: &Row, plan: Plan) -> f64 {
    let ours = row.sides.iter().filter(|side| side.name == OURS);
    let medians = ours.map(|side| Spread::of((0..3).map(|_| side.sample(plan).0.as_secs_f64())));
    let seconds = medians.map(|it| it.median).fold(f64::INFINITY, f64::min);
    seconds / (plan.runs as f64 * row.items as f64)
}
