//! Loops: each unit runs once, and none is stuck behind another.

use std::cell::Cell;

use super::{Events, Plain, model, side_by_side, with_thief, with_worker};
use crate::runtime::lock::SpinLock;
use crate::runtime::range::SharedRange;
use crate::runtime::{Claims, Context, Plan};

/// A thief takes its place in the team at once.
const WITH_HELPER: Plan = Plan {
    helpers: Some((1, 1)),
    is_brief: false,
};
/// A thief watches the loop first, and fences for its owner.
const BRIEF: Plan = Plan {
    helpers: Some((0, 0)),
    is_brief: true,
};

/// Runs a loop, and checks that each unit has run once by its end.
fn run_loop(context: &Context<'_>, units: usize, plan: Plan, unit: impl Fn(usize) + Sync) {
    let runs: Vec<Plain> = (0..units).map(|_| Plain::default()).collect();
    let run = |number: usize| {
        unit(number);
        runs[number].increment();
    };
    context.split(units, plan, &|claims| claims.run_while(|| true, run));
    assert!(runs.iter().all(|runs| runs.get() == 1));
}

/// The owner claims from the front while a thief takes from the back, twice.
#[test]
fn a_range_gives_each_unit_to_one_thread() {
    for is_brief in [false, true] {
        model(4, move || {
            let (range, lock) = (SharedRange::new(&(0..4), is_brief), SpinLock::default());
            let runs = <[Plain; 4]>::default();
            let settled_end = || {
                lock.lock();
                let end = range.get().end;
                lock.unlock();
                end
            };
            let claims = Claims {
                units: Cell::new(0..4),
                range: &range,
                settled_end: &settled_end,
                give_way: None,
            };
            let steal = || {
                lock.lock();
                let taken = range.take_back(range.get().len().div_ceil(2));
                lock.unlock();
                taken
                    .into_iter()
                    .flatten()
                    .for_each(|it| runs[it].increment());
            };
            let owner = || claims.run_while(|| true, |it| runs[it].increment());
            side_by_side(owner, &[&|| (0..2).for_each(|_| steal())]);
            assert_eq!(runs.each_ref().map(Plain::get), [1; 4]);
        });
    }
}

/// The thief offers what it has taken, and the owner may take some of that back.
#[test]
fn a_loop_runs_each_unit_once() {
    for plan in [WITH_HELPER, BRIEF] {
        model(2, move || with_thief(|it| run_loop(it, 4, plan, |_| ())));
    }
}

/// Unit 0 blocks the owner. Unit 2 is the first of the half that a thief takes.
#[test]
fn no_unit_is_stuck_behind_a_blocked_one() {
    for (blocked, plan) in [(0, WITH_HELPER), (2, WITH_HELPER), (0, BRIEF)] {
        model(1, move || {
            let others = Events::default();
            let unit = |number| {
                if number == blocked {
                    others.wait_for(3);
                } else {
                    others.add();
                }
            };
            with_worker(|context| run_loop(context, 4, plan, unit));
        });
    }
}
