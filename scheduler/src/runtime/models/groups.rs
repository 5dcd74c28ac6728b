//! A group ends when its last task has, wherever the tasks were added and run.

use std::ptr::NonNull;

use loom::thread;

use super::{Plain, model, offer_of, registry, side_by_side, with_thief};
use crate::runtime::{Context, Dag, Task};
use crate::scope;

/// The owner and the thief each add to an offer of their own.
#[test]
fn a_scope_waits_for_the_tasks_of_its_tasks() {
    for (preemptions, siblings) in [(2, 0), (1, 2)] {
        model(preemptions, move || {
            with_thief(|_| {
                let runs: Vec<_> = (0..2 + siblings).map(|_| Plain::default()).collect();
                scope(|scope| {
                    scope.spawn(|scope| {
                        scope.spawn(|_| runs[0].increment());
                        runs[1].increment();
                    });
                    (runs[2..].iter()).for_each(|it| scope.spawn(|_| it.increment()));
                });
                assert!(runs.iter().all(|it| it.get() == 1));
            });
        });
    }
}

/// The home offer gets its tasks while it is not the innermost.
#[test]
fn a_scope_waits_for_tasks_from_an_inner_call() {
    model(2, || {
        with_thief(|_| {
            let runs = <[Plain; 2]>::default();
            scope(|outer| scope(|_| runs.iter().for_each(|it| outer.spawn(|_| it.increment()))));
            assert_eq!(runs.each_ref().map(Plain::get), [1; 2]);
        });
    });
}

/// The task may arrive after the owner has found the home offer empty.
#[test]
fn a_scope_waits_for_a_task_that_a_thief_adds_at_home() {
    model(2, || {
        with_thief(|_| {
            let runs = Plain::default();
            scope(|outer| outer.spawn(|outer| scope(|_| outer.spawn(|_| runs.increment()))));
            assert_eq!(runs.get(), 1);
        });
    });
}

/// A task is left at home, and a thief takes it between the end of the wait and the owner's lock.
#[test]
fn a_group_does_not_end_while_a_late_thief_has_a_task() {
    #[repr(C)] // So that the task's address is this one's.
    struct Counted(Task, Plain);

    model(2, || {
        with_thief(|context| {
            // SAFETY: the task is the first field of a `Counted`, which outlives the group.
            let run = |this: *mut ()| unsafe { &*this.cast::<Counted>() }.1.increment();
            let (call, task) = (
                context.new_call(0),
                Counted(Task::new(run), Plain::default()),
            );
            let home = offer_of(&call, NonNull::from(&task).cast());
            // SAFETY: `finish_group` pops it.
            unsafe { context.push(&home) };
            context.finish_group(&call, &home);
            assert_eq!(task.1.get(), 1);
        });
    });
}

/// Two threads outside the pool add to the home offer at once.
#[test]
fn a_scope_takes_tasks_from_other_threads() {
    model(2, || {
        let (registry, runs) = (registry(1), Plain::default());
        Context::enter(&registry, |_| {
            scope(|scope| {
                let spawn = || scope.spawn(|_| runs.increment());
                side_by_side(|| (), &[&spawn, &spawn]);
            });
        });
        assert_eq!(runs.get(), 2);
    });
}

#[test]
fn a_node_runs_once_and_after_its_dependencies() {
    model(2, || {
        let dependencies = [vec![], vec![], vec![0, 1]];
        let (mut dag, runs) = (
            Dag::new(&dependencies, &[]).unwrap(),
            <[Plain; 3]>::default(),
        );
        let task = |node: usize| {
            assert!(dependencies[node].iter().all(|&it| runs[it].get() == 1));
            runs[node].increment();
        };
        with_thief(|context| {
            dag.run(context, &task);
            assert_eq!(runs.each_ref().map(Plain::get), [1; 3]);
        });
    });
}

#[test]
fn a_pinned_node_wakes_the_caller_and_runs_there() {
    model(2, || {
        let (mut dag, runs) = (
            Dag::new(&[vec![], vec![0]], &[1]).unwrap(),
            Plain::default(),
        );
        let caller = thread::current().id();
        let task = |node: usize| {
            assert!(runs.get() == node && (node == 0 || thread::current().id() == caller));
            runs.increment();
        };
        with_thief(|context| dag.run(context, &task));
        assert_eq!(runs.get(), 2);
    });
}
