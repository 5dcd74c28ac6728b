//! The small protocols, each by itself.

use std::sync::atomic::Ordering::Relaxed;

use super::{Events, Plain, model, registry, side_by_side};
use crate::runtime::Context;
use crate::runtime::call::CallRef;
use crate::runtime::lock::SpinLock;
use crate::runtime::parker::Parker;
use crate::sync::AtomicBool;

#[test]
fn a_spin_lock_has_one_holder_and_hands_its_value_on() {
    model(3, || {
        let (lock, value) = (SpinLock::default(), Plain::default());
        let add = |has_lock: bool| {
            if !has_lock {
                lock.lock();
            }
            value.increment();
            lock.unlock();
        };
        let add_twice = || {
            add(lock.try_lock());
            add(false);
        };
        side_by_side(|| add(false), &[&add_twice]);
        assert_eq!(value.get(), 3);
    });
}

#[test]
fn a_parker_loses_no_wake_up() {
    model(3, || {
        let (parker, is_done) = (Parker::default(), AtomicBool::new(false));
        let sleeper = || {
            parker.park_unless(&|| is_done.load(Relaxed));
            assert!(is_done.load(Relaxed));
        };
        let waker = || {
            is_done.store(true, Relaxed);
            parker.notify();
        };
        side_by_side(sleeper, &[&waker]);
    });
}

#[test]
fn a_parked_thread_sees_why_it_was_woken() {
    model(3, || {
        let (parker, armed, reason) = (Parker::default(), Events::default(), Plain::default());
        let sleeper = || {
            parker.park_unless(&|| {
                armed.add();
                false
            });
            assert_eq!(reason.get(), 1);
        };
        let waker = || {
            armed.wait_for(1);
            reason.increment();
            parker.unpark();
        };
        side_by_side(waker, &[&sleeper]);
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
                unsafe { CallRef::new(&call).report(1) };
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
fn a_queue_has_one_borrower_at_a_time() {
    model(3, || {
        let (registry, uses) = (registry(1), <[Plain; 2]>::default());
        // Loom does not see the lock under which a further queue is made.
        registry.queues.get(1);
        let borrow = || {
            Context::enter(&registry, |context| {
                assert!(context.index < registry.queues.len());
                uses[context.index].increment();
            });
        };
        side_by_side(borrow, &[&borrow]);
        assert_eq!(
            (uses[0].get() + uses[1].get(), registry.queues.len()),
            (2, 1)
        );
    });
}
