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
            Context::enter_as_worker(&registry, 1, |context| thief(context, &call));
            // SAFETY: this thread holds the count, and the registry outlives it.
            unsafe { CallRef::new(&call).report(1) };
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
    context.fork(LoopRoot::default(), || started.wait_for(1), second);
    assert_eq!(result.get(), 1);
}

/// Fails if another thread takes the second side.
fn fork_of_a_stranger(context: &Context<'_>) {
    let id = || thread::current().id();
    let (first, second) = context.fork(LoopRoot::default(), id, id);
    assert_eq!(first, second, "a waiter ran a stranger's work");
}

#[test]
fn a_fork_runs_its_second_side_once() {
    model(3, || {
        with_thief(|context| {
            let runs = Plain::default();
            runs.increment();
            context.fork(LoopRoot::default(), || (), || runs.increment());
            assert_eq!(runs.get(), 2);
        });
    });
}

/// The stranger's root and its parent end while the waiter may be looking at the queue. Under loom all
/// calls have one signature, so only the walk through the ancestors tells them from the awaited call.
#[test]
fn a_waiter_takes_no_strangers_work_and_reads_no_dead_root() {
    model(2, || {
        with_waiter(|context, _| {
            context.with_root(&context.new_call(0), || {
                context.with_root(&context.new_call(0), || fork_of_a_stranger(context));
            });
        });
    });
}

/// The waiter may see the mark of an offer that it could take, and lock the queue only at the next.
#[test]
fn a_waiter_notices_that_a_root_has_changed() {
    model(2, || {
        with_waiter(|context, awaited| {
            context.with_root(awaited, || context.fork(LoopRoot::default(), || (), || ()));
            fork_of_a_stranger(context);
        });
    });
}

#[test]
fn a_waiter_is_woken_by_work_of_a_descendant() {
    model(2, || {
        with_waiter(|context, awaited| {
            context.with_root(awaited, || {
                context.with_root(&context.new_call(0), || fork_that_needs_help(context));
            });
        });
    });
}

/// The queue has a mark already, but for work that the waiter may not take. So the push is news.
#[test]
fn a_waiter_is_woken_for_work_behind_a_strangers() {
    model(2, || {
        with_waiter(|context, awaited| {
            let inner = || context.with_root(awaited, || fork_that_needs_help(context));
            let owner = thread::current().id();
            let stranger = || assert_eq!(thread::current().id(), owner);
            let outer = || context.fork(LoopRoot::default(), inner, stranger);
            context.with_root(&context.new_call(0), outer);
        });
    });
}
