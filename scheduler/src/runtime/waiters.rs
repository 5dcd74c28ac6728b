//! The threads that are parked while they wait for a call.
//!
//! Unlike workers, they are not interchangeable: each may run only the work of its own call. So new
//! work wakes all those that may take it, and should cost nothing for the others.
//!
//! Invariant: a listed call is alive, since its waiter makes sure that it is off the list before it
//! goes on.

use std::cell::Cell;
use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::call::{Call, CallRef, Wanted};
use super::queues::Queues;
use crate::sync::{AtomicU64, AtomicUsize, Mutex, MutexGuard, unpoisoned};
use crate::unwind::abort_on_unwind;

/// How many ancestors a thread checks for parked waiters, before it takes the lock to be sure.
const NEAR_ANCESTORS: usize = 32;

#[derive(Clone, Copy)]
struct Waiter {
    queue: usize,
    /// It may run the work of this call, unless that has one of these flags.
    call: CallRef,
    without: u64,
}

/// The atomics, and each call's `parked`, are written under the lock. The fences of the handshake
/// order the reads outside it.
pub(super) struct ParkedWaiters {
    len: AtomicUsize,
    /// How often a waiter has parked. A thread that has woken all who may take its work need not
    /// look again until this changes, or its root does.
    arrivals: AtomicU64,
    list: Mutex<Vec<Waiter>>,
}

impl ParkedWaiters {
    pub(super) fn new(threads: usize) -> Self {
        Self {
            len: AtomicUsize::new(0),
            arrivals: AtomicU64::new(0),
            list: Mutex::new(Vec::with_capacity(2 * threads)),
        }
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.len.load(Relaxed) == 0
    }

    /// Lists the owner of `queue` as waiting for `wanted` work, while `park` runs.
    pub(super) fn listed(&self, queue: usize, wanted: Wanted<'_>, park: impl FnOnce()) {
        let call = wanted.within.expect("a waiter has a call");
        let mut list = self.lock();
        list.push(Waiter {
            queue,
            call: CallRef::new(call),
            without: wanted.without,
        });
        call.parked.fetch_add(1, Relaxed);
        self.len.store(list.len(), Relaxed);
        self.arrivals.fetch_add(1, Release); // Pairs with the `Acquire` in `wake_for`.
        drop(list);
        abort_on_unwind(park);
        // A guest's code in `park` can wait on the same queue, so the queue alone names no entry.
        let is_ours = |it: &Call| ptr::eq(it, call);
        self.remove(&|other, wanted| other == queue && wanted.within.is_some_and(is_ours));
    }

    /// Wakes the waiters that may take work from queue `index`, which has `root`. `seen` is
    /// `arrivals` at the last such call for that queue and root, or 0.
    #[inline]
    pub(super) fn wake_for(&self, queues: &Queues, index: usize, root: &Call, seen: &Cell<u64>) {
        if self.is_empty() {
            return;
        }
        // Pairs with the `Release` in `listed`: who has seen an arrival finds its `parked`.
        let arrivals = self.arrivals.load(Acquire);
        if seen.replace(arrivals) != arrivals {
            self.wake_ancestors(queues, index, root);
        }
    }

    #[cold]
    fn wake_ancestors(&self, queues: &Queues, index: usize, root: &Call) {
        let mut lineage = root.lineage().enumerate();
        if lineage.any(|(steps, call)| steps == NEAR_ANCESTORS || call.parked.load(Relaxed) > 0) {
            let signature = queues.get(index).signature();
            self.wake(queues, &|wanted| wanted.matches(signature, root));
        }
    }

    /// Wakes each waiter that is `chosen` by what it wants. The lock is not held during the system
    /// calls.
    pub(super) fn wake(&self, queues: &Queues, chosen: &dyn Fn(Wanted<'_>) -> bool) {
        // Bounded, since a woken waiter may soon be back. It has then seen the work for itself.
        let listed = self.lock().len();
        for _ in 0..listed {
            match self.remove(&|_, wanted| chosen(wanted)) {
                Some(queue) => queues.get(queue).parker().unpark(),
                None => return,
            }
        }
    }

    /// Takes the first waiter that is `chosen` off the list, and returns its queue.
    fn remove(&self, chosen: &dyn Fn(usize, Wanted<'_>) -> bool) -> Option<usize> {
        let mut list = self.lock();
        // SAFETY: a listed call is alive, and its waiter needs the lock before it goes on.
        let call = |waiter: Waiter| unsafe { waiter.call.get() };
        let wanted = |waiter: Waiter| Wanted {
            within: Some(call(waiter)),
            without: waiter.without,
            with: 0,
        };
        let place = list.iter().position(|&it| chosen(it.queue, wanted(it)))?;
        let waiter = list.remove(place);
        call(waiter).parked.fetch_sub(1, Relaxed);
        self.len.store(list.len(), Relaxed);
        Some(waiter.queue)
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Waiter>> {
        unpoisoned(self.list.lock())
    }
}

#[cfg(all(test, not(any(loom, shuttle))))]
mod tests {
    use super::super::call::Ancestry;
    use super::super::parker::Parker;
    use super::*;

    /// A guest that is asked for errands may wait in its turn, on the same queue.
    #[test]
    fn a_nested_wait_takes_its_own_call_off_the_list() {
        let (waiters, parker) = (ParkedWaiters::new(1), Parker::default());
        // SAFETY: the ancestry lives for ever, and has no parent.
        let [outer, inner] =
            [(); 2].map(|()| unsafe { Call::new(0, &parker, Ancestry::TOP_LEVEL) });
        let within = |call| Wanted {
            within: Some(call),
            ..Wanted::default()
        };
        let mut left = Vec::new();
        waiters.listed(0, within(&outer), || {
            waiters.listed(0, within(&inner), || ());
            left.extend(waiters.lock().iter().map(|it| it.call));
        });
        assert!(left == [CallRef::new(&outer)] && waiters.is_empty());
    }
}
