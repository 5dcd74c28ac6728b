//! Detached tasks, pinned tasks and outside work reach a thread that is about to park.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use loom::thread;

use super::{Events, Plain, model, registry, side_by_side, with_thief, with_worker};
use crate::runtime::{Context, Dag, OutsideWork, Priority, Reach, TaskRoot};
use crate::spawn;
use crate::sync::AtomicBool;

#[test]
fn a_task_reaches_a_worker_that_is_parking() {
    model(2, || {
        let has_run = Arc::new(Events::default());
        with_worker(|context| {
            // Or the pool would start a thread of its own for the task.
            context.registry.count_workers(1);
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
        let root = TaskRoot::new(&registry, Priority::Foreground);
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
fn a_pinned_node_wakes_the_caller_and_runs_there() {
    model(2, || {
        let (mut dag, runs) = (Dag::new(&[vec![], vec![0]]).unwrap(), Plain::default());
        dag.pin(1);
        let caller = thread::current().id();
        let task = |node: usize| {
            assert!(runs.get() == node && (node == 0 || thread::current().id() == caller));
            runs.increment();
        };
        with_thief(|context| dag.run(context, &task));
        assert_eq!(runs.get(), 2);
    });
}

#[test]
fn outside_work_reaches_a_worker_that_is_parking() {
    #[derive(Default)]
    struct OnePiece(AtomicBool, Events);

    impl OutsideWork for Arc<OnePiece> {
        fn has_work(&self, _: Option<usize>, _: Reach) -> bool {
            self.0.load(Relaxed)
        }

        fn run(&self, _: Reach, on_taken: &mut dyn FnMut()) {
            if self.0.swap(false, Relaxed) {
                on_taken();
                self.1.add();
            }
        }

        fn wake_spare(&self) -> bool {
            false
        }
    }

    model(2, || {
        let (registry, piece) = (registry(2), Arc::<OnePiece>::default());
        registry.attach(Box::new(Arc::clone(&piece)));
        let poster = || {
            piece.0.store(true, Relaxed);
            registry.announce();
            piece.1.wait_for(1);
            registry.release();
        };
        side_by_side(
            poster,
            &[&|| registry.work_until(1, &|| registry.is_closing())],
        );
    });
}

#[test]
fn a_thread_that_stands_by_is_woken() {
    model(3, || {
        let (registry, is_done) = (registry(1), AtomicBool::new(false));
        Context::enter(&registry, |context| {
            let parker = context.guard.queue.parker();
            let waker = || {
                is_done.store(true, Relaxed);
                parker.notify();
            };
            let sleeper = || parker.park_unless(&|| is_done.load(Relaxed));
            side_by_side(sleeper, &[&waker]);
            assert!(is_done.load(Relaxed));
        });
    });
}
