//! A waiter runs the work that descends from its call, is woken for it, and runs nothing else.

use loom::thread;

use super::{Events, Plain, model, registry_with_absent_worker, side_by_side, with_thief};
use crate::runtime::call::{Call, CallRef};
use crate::runtime::{Context, LoopRoot};

/// One thread waits for a call, while another holds the call's count and runs `thief`.
fn with_waiter(thief: impl Fn(&Context<'_>, &Call)) {
    let registry = registry_with_absent_worker();
    Context::enter(&registry, |context| {
        let call = context.new_call(1);
        let thief = || {
            Context::enter_on(&registry, Some(1), None, &mut |context| {
                thief(context, &call)
            });
            // SAFETY: this thread holds the count, and the registry outlives it.
            unsafe { CallRef::new(&call).finish(1) };
        };
        side_by_side(|| context.wait(&call, &call), &[&thief]);
    });
}

/// Ends only if another thread takes the second side.
fn fork_that_needs_help(context: &Context<'_>) {
    let (started, result) = (Events::default(), Plain::default());
    let second = || {
        // The waiter has come. How forks and waits end is left to other models.
        loom::skip_branch();
        started.add();
        result.increment();
    };
    context.fork(LoopRoot::NONE, || started.wait_for(1), second);
    assert_eq!(result.get(), 1);
}

/// Fails if another thread takes the second side.
fn fork_of_a_stranger(context: &Context<'_>) {
    let id = || thread::current().id();
    let (first, second) = context.fork(LoopRoot::NONE, id, id);
    assert_eq!(first, second, "a waiter ran a stranger's work");
}

#[test]
fn a_fork_runs_its_second_side_once() {
    model(3, || {
        with_thief(|context| {
            let runs = Plain::default();
            runs.increment();
            context.fork(LoopRoot::NONE, || (), || runs.increment());
            assert_eq!(runs.get(), 2);
        });
    });
}

/// The stranger's root ends while the waiter may be looking at the queue.
#[test]
fn a_waiter_takes_no_strangers_work_and_reads_no_dead_root() {
    model(2, || {
        with_waiter(|context, _| context.with_root(&context.new_call(0), fork_of_a_stranger));
    });
}

/// The waiter may see an offer that it could take, and lock the queue only under the next root.
#[test]
fn a_waiter_notices_that_a_root_has_changed() {
    model(2, || {
        with_waiter(|context, awaited| {
            context.with_root(awaited, |context| {
                context.fork(LoopRoot::NONE, || (), || ())
            });
            fork_of_a_stranger(context);
        });
    });
}

#[test]
fn a_waiter_is_woken_by_work_of_a_descendant() {
    model(2, || {
        with_waiter(|context, awaited| {
            context.with_root(awaited, |context| {
                context.with_root(&context.new_call(0), fork_that_needs_help);
            });
        });
    });
}

/// The first push remembers which arrivals it has dealt with. The second relies on that.
#[test]
fn a_waiter_is_woken_by_a_second_push() {
    model(2, || {
        with_waiter(|context, awaited| {
            context.with_root(awaited, |context| {
                // As for a job that is popped again before anybody sees it.
                context.publish();
                fork_that_needs_help(context);
            });
        });
    });
}

/// What a push under one root remembers does not hold under the next, inwards or outwards.
#[test]
fn a_waiter_is_woken_after_a_push_under_another_root() {
    for inwards in [true, false] {
        model(1, move || {
            with_waiter(|context, awaited| {
                let stranger = context.new_call(0);
                let outer = if inwards { &stranger } else { awaited };
                context.with_root(outer, |context| {
                    if inwards {
                        fork_of_a_stranger(context);
                        context.with_root(awaited, fork_that_needs_help);
                    } else {
                        context.with_root(&stranger, fork_of_a_stranger);
                        fork_that_needs_help(context);
                    }
                });
            });
        });
    }
}
