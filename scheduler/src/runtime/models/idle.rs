//! While there is work and a worker is parked, some worker is searching.

use std::ptr::NonNull;

use super::{Events, add_worker, model, offer_of, park_until_woken, registry, side_by_side};
use crate::runtime::call::Wanted;
use crate::runtime::{Context, Plan, Registry, Task};

/// Calls `body` with a function that it must call once, and that offers a task on the context's queue.
/// Tells whether the task was taken. These models never run or report what they take.
fn with_task(context: &Context<'_>, body: impl FnOnce(&dyn Fn())) -> bool {
    let (call, task) = (context.new_call(0), Task::new(|_| ()));
    let offer = offer_of(&call, NonNull::from(&task));
    // SAFETY: it is popped below. After a panic, loom resumes no thread.
    body(&|| unsafe { context.push(&offer) });
    context.queue.lock().pop(&offer) == 0
}

fn steal(registry: &Registry, victim: usize) -> bool {
    let locked = registry.queues.get(victim).lock();
    locked.steal(Wanted::Any, &mut |_| true).is_some()
}

/// A worker whose search has just failed, and that stops at its first task as if that blocked for good.
/// It steals without regard to the marks, which spares loom a thief's loads. To park it needs them right.
fn take_one_task(registry: &Registry, worker: usize, victim: usize) {
    registry.park_worker(worker, &|| false);
    while !steal(registry, victim) {
        registry.park_worker(worker, &|| false);
    }
    registry.stop_searching(worker);
}

/// Runs `body` as the caller of a pool whose workers all count as searching.
fn with_searchers(workers: usize, body: impl FnOnce(&Registry, &Context<'_>)) {
    let registry = registry(1 + workers);
    (1..=workers).for_each(|worker| add_worker(&registry, worker));
    Context::enter(&registry, |context| body(&registry, context));
}

#[test]
fn a_push_reaches_a_worker_that_is_parking() {
    model(4, || {
        with_searchers(1, |registry, context| {
            let worker = || take_one_task(registry, 1, 0);
            assert!(with_task(context, |push| side_by_side(push, &[&worker])));
        });
    });
}

/// The worker may not know yet that the second caller's queue is in use.
#[test]
fn a_push_on_a_further_queue_reaches_a_worker() {
    model(3, || {
        with_searchers(1, |registry, _| {
            // Loom does not see the lock under which a further queue is made.
            registry.queues.get(2);
            let taken = Events::default();
            let caller = || {
                Context::enter(registry, |context| {
                    assert!(with_task(context, |push| {
                        push();
                        taken.wait_for(1);
                    }));
                });
            };
            let worker = || {
                take_one_task(registry, 1, 2);
                taken.add();
            };
            side_by_side(worker, &[&caller]);
        });
    });
}

/// A loop in its last unit has left a mark too many, which the worker may clear before or after the push.
#[test]
fn a_push_behind_a_stale_mark_reaches_a_worker() {
    let last_unit = |context: &Context<'_>| {
        assert_ne!(context.queue.mark(), 0);
        let worker = || take_one_task(context.registry, 1, 0);
        assert!(with_task(context, |push| side_by_side(push, &[&worker])));
    };
    model(4, move || {
        let unit = |unit| Context::current(|it| it.filter(|_| unit == 1).map_or((), last_unit));
        with_searchers(1, |_, context| {
            context.split(2, Plan::default(), &|it| it.run_while(|| true, unit));
        });
    });
}

/// The push has seen searchers, and woken nobody. Each of them may count on the other.
#[test]
fn of_two_searchers_that_park_at_once_one_stays_up() {
    model(2, || {
        with_searchers(2, |registry, context| {
            let worker = |index| {
                while !registry.is_closed() {
                    registry.park_worker(index, &|| registry.is_closed());
                    if steal(registry, 0) {
                        registry.release();
                    }
                }
            };
            assert!(with_task(context, |push| {
                push();
                side_by_side(|| worker(1), &[&|| worker(2)]);
            }));
        });
    });
}

/// The second push is no news, so the worker that takes one task must see to the other.
#[test]
fn two_tasks_reach_two_workers() {
    model(2, || {
        with_searchers(2, |registry, context| {
            let worker = |index| take_one_task(registry, index, 0);
            assert!(with_task(context, |outer| {
                assert!(with_task(context, |inner| {
                    let owner = || [outer, inner].iter().for_each(|push| push());
                    side_by_side(owner, &[&|| worker(1), &|| worker(2)]);
                }));
            }));
        });
    });
}

/// One worker is parked, and the other has just found work elsewhere.
#[test]
fn the_last_searcher_wakes_a_successor() {
    model(2, || {
        with_searchers(2, |registry, context| {
            let parked = Events::default();
            let successor = || {
                park_until_woken(registry, 2, || parked.add());
                assert!(steal(registry, 0));
            };
            assert!(with_task(context, |push| {
                let owner = || {
                    parked.wait_for(1);
                    side_by_side(push, &[&|| registry.stop_searching(1)]);
                };
                side_by_side(owner, &[&successor]);
            }));
        });
    });
}

/// `wake_more` has no fence. If it takes a worker from the parked, it must still find the parker armed.
#[test]
fn a_worker_that_is_taken_from_the_parked_wakes() {
    model(3, || {
        with_searchers(1, |registry, _| {
            let waker = || {
                while !registry.idle.wake(1) {
                    loom::thread::yield_now();
                }
            };
            side_by_side(|| park_until_woken(registry, 1, || ()), &[&waker]);
        });
    });
}
