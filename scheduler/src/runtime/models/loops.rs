//! Parts and shares: each unit runs once, and none is stuck behind another.

use std::ops::Range;

use super::{
    Events, Plain, model, registry_with_absent_worker, side_by_side, with_thief, with_worker,
};
use crate::runtime::queue::Work;
use crate::runtime::{Claims, Context};

/// Runs a loop that expects `idle` workers, and checks that each unit has run once by its end.
fn run_loop(context: &Context<'_>, units: usize, idle: usize, unit: impl Fn(usize) + Sync) {
    let runs: Vec<Plain> = (0..units).map(|_| Plain::default()).collect();
    let run = |claim: Range<usize>| {
        for number in claim {
            unit(number);
            runs[number].increment();
        }
    };
    let body = |claims: &Claims<'_>| claims.run_while(|| true, run);
    context.split(units, 1, idle, &body);
    assert!(runs.iter().all(|runs| runs.get() == 1));
}

#[test]
fn parts_hand_out_each_unit_once() {
    model(2, || with_thief(|context| run_loop(context, 4, 1, |_| ())));
}

/// Unit 0 blocks the owner. Unit 2 is the first of the half that a thief takes.
#[test]
fn no_unit_is_stuck_behind_a_blocked_one() {
    for blocked in [0, 2] {
        model(1, move || {
            let others = Events::default();
            let unit = |number| {
                if number == blocked {
                    others.wait_for(3);
                } else {
                    others.add();
                }
            };
            with_worker(|context| run_loop(context, 4, 1, unit));
        });
    }
}

/// A worker draws without a lock, and may come early, late, or in time for the next deal.
#[test]
fn shares_hand_out_each_unit_once() {
    model(2, || {
        let registry = registry_with_absent_worker();
        let worker = || {
            Context::enter_on(&registry, Some(1), None, &mut |context| {
                if let Some(share) = registry.queues.get(0).shares().take(1) {
                    context.run_stolen(Work::Part(share), &|| ());
                }
            });
        };
        Context::enter(&registry, |context| {
            let caller = || (3..5).for_each(|units| run_loop(context, units, 2, |_| ()));
            side_by_side(caller, &[&worker]);
        });
    });
}

#[test]
fn no_share_is_stuck_behind_a_blocked_dealer() {
    model(1, || {
        let others = Events::default();
        let unit = |number| match number {
            0 => others.wait_for(2),
            _ => others.add(),
        };
        with_worker(|context| run_loop(context, 3, 2, unit));
    });
}
