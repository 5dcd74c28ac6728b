//! The order in which a schedule's systems and steps come: as added, unless `before` or `after` says otherwise.
//!
//! **Trusted.** A stage lends each of its systems to one task, so none may be listed twice.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::mem;

use super::{Entry, Schedule};

/// The systems between two barriers, and the step that ends them.
#[derive(Default)]
pub(super) struct Span {
    /// Each system's place in the schedule, and the earlier places in this list that it is told to follow.
    pub(super) systems: Vec<(usize, Vec<usize>)>,
    pub(super) step: Option<usize>,
}

/// # Errors
/// The text of a panic, if the constraints form a cycle or name a system that is not there.
pub(super) fn spans(schedule: &Schedule) -> Result<Vec<Span>, String> {
    if schedule.systems.iter().all(|it| it.constraints.is_empty()) {
        return Ok(split(schedule, 0..schedule.added.len(), &[]));
    }
    let mut earlier = vec![Vec::new(); schedule.added.len()];
    let mut pulled = earlier.clone();
    for (own, &entry) in schedule.added.iter().enumerate() {
        let Entry::System(system) = entry else {
            continue;
        };
        for constraint in &schedule.systems[system].constraints {
            let is_named = |&other: &usize| schedule.identity(other).0 == Some(constraint.id);
            let mut others = Vec::from_iter((0..earlier.len()).filter(is_named));
            if others.is_empty() {
                let (own, other) = (schedule.identity(own).1, &constraint.name);
                let word = if constraint.is_before {
                    "before"
                } else {
                    "after"
                };
                return Err(format!(
                    "`{own}` is to run {word} `{other}`, which is not in the same schedule. Add it there, or order \
                     the two by phases"
                ));
            } else if others != [own] {
                others.retain(|&other| other != own);
            }
            for other in others {
                if constraint.is_before {
                    earlier[other].push(own);
                    pulled[other].push(own);
                } else {
                    earlier[own].push(other);
                }
            }
        }
    }

    let any_order = sort(&earlier, |entry| entry).map_err(|cycle| {
        let names = Vec::from_iter(cycle.iter().map(|&it| schedule.identity(it).1));
        let names = names.join("` runs before `");
        format!("`before` and `after` form a cycle: `{names}`")
    })?;
    // The system that has the constraint is the one to move. An `after` waits in any case, and a `before` takes the
    // turn of the first that it precedes.
    let mut turns = Vec::from_iter(0..earlier.len());
    for &entry in any_order.iter().rev() {
        (pulled[entry].iter()).for_each(|&it| turns[it] = turns[it].min(turns[entry]));
    }

    let order = sort(&earlier, |entry| turns[entry]).expect("it has no cycle");
    Ok(split(schedule, order.into_iter(), &earlier))
}

/// Cuts the entries of `order` at their steps. `earlier` has what each must follow, or is empty.
fn split(
    schedule: &Schedule,
    order: impl Iterator<Item = usize>,
    earlier: &[Vec<usize>],
) -> Vec<Span> {
    let (mut spans, mut last) = (Vec::new(), Span::default());
    // For each system so far, its span and its place there.
    let mut places = vec![None; schedule.added.len()];
    for entry in order {
        match schedule.added[entry] {
            Entry::System(system) => {
                let in_this_span =
                    |&it: &usize| places[it].filter(|&(span, _)| span == spans.len());
                let follows = earlier
                    .get(entry)
                    .into_iter()
                    .flatten()
                    .filter_map(in_this_span)
                    .map(|it| it.1)
                    .collect();
                places[entry] = Some((spans.len(), last.systems.len()));
                last.systems.push((system, follows));
            }
            Entry::Step(step) => {
                last.step = Some(step);
                spans.push(mem::take(&mut last));
            }
        }
    }
    spans.push(last);
    spans
}

/// Kahn's topological sort, which always takes the ready entry of the least `turn`.
///
/// # Errors
/// A cycle, in its order and with its first entry again at the end.
fn sort(earlier: &[Vec<usize>], turn: impl Fn(usize) -> usize) -> Result<Vec<usize>, Vec<usize>> {
    let mut later = vec![Vec::new(); earlier.len()];
    for (entry, list) in earlier.iter().enumerate() {
        list.iter().for_each(|&it| later[it].push(entry));
    }
    let mut waits = Vec::from_iter(earlier.iter().map(Vec::len));
    let key = |entry| Reverse((turn(entry), entry));
    let mut ready = BinaryHeap::from_iter((0..waits.len()).filter(|&it| waits[it] == 0).map(key));
    let mut order = Vec::new();
    while let Some(Reverse((_, entry))) = ready.pop() {
        order.push(entry);
        for &next in &later[entry] {
            waits[next] -= 1;
            ready.extend((waits[next] == 0).then(|| key(next)));
        }
    }
    // Each entry that is left waits for another that is, so going back from one ends in a cycle.
    let Some(mut entry) = waits.iter().position(|&it| it > 0) else {
        return Ok(order);
    };
    let mut path = Vec::new();
    while !path.contains(&entry) {
        path.push(entry);
        entry = *earlier[entry]
            .iter()
            .find(|&&it| waits[it] > 0)
            .expect("it waits");
    }
    let cycle = path
        .into_iter()
        .skip_while(|&it| it != entry)
        .chain([entry]);
    Err(Vec::from_iter(cycle).into_iter().rev().collect())
}
