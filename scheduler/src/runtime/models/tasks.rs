//! Detached tasks reach a worker and end their joiner's wait, and a pool closes after the last.

use std::sync::Arc;

use super::{Events, Plain, model, registry, side_by_side, with_worker};
use crate::runtime::TaskRoot;
use crate::spawn;

#[test]
fn a_task_reaches_a_worker_that_is_parking() {
    model(2, || {
        let has_run = Arc::new(Events::default());
        with_worker(|_| {
            let own = Arc::clone(&has_run);
            spawn(move || own.add());
            has_run.wait_for(1);
        });
    });
}

#[test]
fn a_joiner_is_woken_and_sees_what_the_task_did() {
    model(3, || {
        let (registry, result) = (registry(1), Plain::default());
        let root = TaskRoot::new(&registry, false);
        let joiner = || {
            root.wait();
            assert_eq!(result.get(), 1);
        };
        let task = || {
            result.increment();
            root.finish();
        };
        side_by_side(joiner, &[&task]);
    });
}

#[test]
fn closing_ends_a_worker() {
    model(3, || {
        with_worker(|context| assert!(!context.registry.is_closed()));
    });
}

#[test]
fn a_closed_pool_shows_what_its_holders_did() {
    model(3, || {
        let (registry, results) = (registry(1), <[Plain; 2]>::default());
        assert!(registry.hold());
        let holder = |result: &Plain| {
            result.increment();
            registry.release();
        };
        let observer = || {
            if registry.is_closed() {
                assert_eq!(results.each_ref().map(Plain::get), [1, 1]);
            }
        };
        side_by_side(
            || holder(&results[0]),
            &[&|| holder(&results[1]), &observer],
        );
        assert!(registry.is_closed() && !registry.hold());
    });
}
