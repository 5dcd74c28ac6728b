//! The small protocols, each by itself.

use super::{Plain, model, registry, side_by_side};
use crate::runtime::Context;
use crate::runtime::call::CallRef;
use crate::runtime::parker::Parker;
use crate::runtime::spin_lock::SpinLock;

#[test]
fn a_spin_lock_has_one_holder_and_hands_its_value_on() {
    model(3, || {
        let lock = SpinLock::<Plain>::default();
        let add = || lock.lock().increment();
        let add_twice = || {
            lock.try_lock().unwrap_or_else(|| lock.lock()).increment();
            add();
        };
        side_by_side(add, &[&add_twice]);
        assert_eq!(lock.lock().get(), 3);
    });
}

#[test]
fn a_parked_thread_sees_why_it_was_woken() {
    model(3, || {
        let (parker, reason) = (Parker::default(), Plain::default());
        parker.arm();
        let sleeper = || {
            parker.park();
            assert_eq!(reason.get(), 1);
        };
        let waker = || {
            reason.increment();
            parker.unpark();
        };
        side_by_side(sleeper, &[&waker]);
    });
}

#[test]
fn a_latch_wakes_its_waiter_and_hands_the_results_over() {
    model(2, || {
        let (registry, results) = (registry(1), <[Plain; 2]>::default());
        Context::enter(&registry, |context| {
            let call = context.new_call(2);
            let finish = |result: &Plain| {
                result.increment();
                // SAFETY: the call counts each of the two threads, and the registry outlives them.
                unsafe { CallRef::new(&call).finish(1) };
            };
            let waiter = || {
                context.wait(&call, &call);
                assert_eq!(results.each_ref().map(Plain::get), [1, 1]);
            };
            side_by_side(waiter, &[&|| finish(&results[0]), &|| finish(&results[1])]);
        });
    });
}

#[test]
fn a_queue_has_one_owner_and_hands_its_deque_on() {
    model(3, || {
        let registry = registry(1);
        let own = || {
            let guard = registry.take_queue(None);
            // The deque's stand-in fails the model if this races with another owner's pop.
            assert!(guard.deque().pop().is_none());
        };
        side_by_side(own, &[&own]);
    });
}
