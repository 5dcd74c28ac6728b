//! A group ends when its last task has, wherever the tasks were added and run.

use super::{Plain, model, registry, side_by_side, with_thief};
use crate::runtime::{Context, Dag};
use crate::scope;

/// The owner and the thief each reserve a block of the count, and report what is left of it.
#[test]
fn a_scope_waits_for_the_tasks_of_its_tasks() {
    model(2, || {
        with_thief(|_| {
            let runs = <[Plain; 3]>::default();
            scope(|scope| {
                scope.spawn(|scope| {
                    scope.spawn(|_| runs[0].increment());
                    runs[1].increment();
                });
                scope.spawn(|_| runs[2].increment());
            });
            assert_eq!(runs.each_ref().map(Plain::get), [1; 3]);
        });
    });
}

/// A task that is spawned inside another call goes to the injector, which a thief empties by batch.
#[test]
fn a_scope_waits_for_injected_tasks() {
    model(2, || {
        with_thief(|_| {
            let runs = <[Plain; 2]>::default();
            scope(|outer| scope(|_| runs.iter().for_each(|it| outer.spawn(|_| it.increment()))));
            assert_eq!(runs.each_ref().map(Plain::get), [1; 2]);
        });
    });
}

/// The thief's task makes the injector's queue, perhaps after the owner has looked for one.
#[test]
fn a_scope_waits_for_a_task_that_a_thief_injects() {
    model(2, || {
        with_thief(|_| {
            let runs = Plain::default();
            scope(|outer| outer.spawn(|outer| scope(|_| outer.spawn(|_| runs.increment()))));
            assert_eq!(runs.get(), 1);
        });
    });
}

/// Two threads outside the pool race to make the injector's queue.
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
        let (mut dag, runs) = (Dag::new(&dependencies).unwrap(), <[Plain; 3]>::default());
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
