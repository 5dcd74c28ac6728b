//! No job goes unnoticed: the marks on a queue, and the waking of idle workers.

use std::ptr;

use super::{
    Events, add_worker, model, park_worker, registry, registry_with_absent_worker, side_by_side,
    with_worker,
};
use crate::runtime::call::{Call, CallRef, Wanted};
use crate::runtime::job::Job;
use crate::runtime::thief::Thief;
use crate::runtime::{Context, Registry};

/// A job that does nothing. These models take it and never report it.
fn job(call: &Call) -> Job {
    // SAFETY: the function does nothing, and each model joins its threads before the call ends.
    unsafe { Job::new(CallRef::new(call), |_| (), ptr::null_mut()) }
}

fn offer_job(context: &Context<'_>, call: &Call) {
    context.push(job(call));
    context.publish();
}

/// A worker that stops at its first job, as if that blocked for good. It steals from queue 0 without
/// regard to the marks, which spares loom a thief's loads. To park it needs them to be right.
fn take_one_job(registry: &Registry, worker: usize) {
    let mut just_woken = false;
    while registry.queues.get(0).lock().steal_job(false).is_none() {
        just_woken = park_worker(registry, worker);
    }
    registry.found_work(worker, just_woken);
}

/// The marks that earlier work may have left on an empty queue.
#[derive(Clone, Copy)]
enum Marks {
    None,
    Listed,
    ListedWithOffer,
}

impl Marks {
    fn put_on(self, context: &Context<'_>) {
        if !matches!(self, Self::None) {
            context.registry.queues.list(context.guard.index);
        }
        if matches!(self, Self::ListedWithOffer) {
            context.guard.queue.make_offer(false);
        }
    }
}

/// A parking worker withdraws a stale offer and unlists the queue, while the owner pushes.
#[test]
fn a_push_reaches_a_worker_that_is_parking() {
    for marks in [Marks::None, Marks::Listed, Marks::ListedWithOffer] {
        // A push on an empty deque makes its own offer. An injected task leaves that to `publish`.
        for makes_offer in [true, false] {
            model(3, move || {
                let registry = registry(2);
                add_worker(&registry, 1);
                Context::enter(&registry, |context| {
                    marks.put_on(context);
                    let call = context.new_call(1);
                    let owner = || {
                        if makes_offer {
                            context.push(job(&call));
                        } else {
                            context.guard.deque().push(job(&call));
                        }
                        context.publish();
                    };
                    side_by_side(owner, &[&|| take_one_job(&registry, 1)]);
                    assert!(context.guard.deque().is_empty());
                });
            });
        }
    }
}

#[test]
fn a_thief_leaves_no_job_without_an_offer() {
    model(3, || {
        let registry = registry_with_absent_worker();
        Context::enter(&registry, |context| {
            Marks::ListedWithOffer.put_on(context);
            let call = context.new_call(1);
            let thief = || {
                Context::enter_on(&registry, Some(1), None, &mut |context| {
                    Thief::new(context, Wanted::default()).search(&|| false);
                });
            };
            side_by_side(|| offer_job(context, &call), &[&thief]);
            assert!(context.guard.is_marked() || context.guard.deque().is_empty());
        });
    });
}

/// The pool closes, so the worker only tidies the marks and takes nothing.
#[test]
fn a_parking_worker_leaves_no_job_unlisted() {
    for marks in [Marks::Listed, Marks::ListedWithOffer] {
        model(3, move || {
            let registry = registry_with_absent_worker();
            registry.release();
            Context::enter(&registry, |context| {
                marks.put_on(context);
                let call = context.new_call(1);
                let worker = || _ = park_worker(&registry, 1);
                side_by_side(|| offer_job(context, &call), &[&worker]);
                assert!(context.guard.is_marked());
            });
        });
    }
}

/// A push that sees a searcher wakes nobody. So if that one takes the other job, it must wake the
/// second worker.
#[test]
fn two_jobs_reach_two_workers() {
    model(2, || {
        let registry = registry(3);
        add_worker(&registry, 1);
        add_worker(&registry, 2);
        Context::enter(&registry, |context| {
            let call = context.new_call(2);
            let owner = || (0..2).for_each(|_| offer_job(context, &call));
            let worker = |index| take_one_job(&registry, index);
            side_by_side(owner, &[&|| worker(1), &|| worker(2)]);
            assert!(context.guard.deque().is_empty());
        });
    });
}

/// The same moment more closely: one worker is parked, and the other has just found its work.
#[test]
fn the_last_searcher_wakes_a_successor() {
    model(2, || {
        let (registry, parked) = (registry(3), Events::default());
        add_worker(&registry, 1);
        add_worker(&registry, 2);
        let successor = || {
            let was_woken = registry.idle.park_unless(2, |_| {
                parked.add();
                false
            });
            assert!(was_woken);
        };
        Context::enter(&registry, |context| {
            let call = context.new_call(1);
            let owner = || {
                parked.wait_for(1);
                let searcher = || registry.found_work(1, false);
                side_by_side(|| offer_job(context, &call), &[&searcher]);
            };
            side_by_side(owner, &[&successor]);
        });
    });
}

#[test]
fn closing_ends_a_worker() {
    model(3, || {
        with_worker(|context| assert!(!context.registry.is_closing()))
    });
}
