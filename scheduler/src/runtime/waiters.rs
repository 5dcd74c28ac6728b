//! The threads that are parked while they wait for a call.
//!
//! Unlike workers, they are not interchangeable: each may run only the work of its own call. So new
//! work wakes all those that may take it, and should cost nothing for the others.
//!
//! Invariant: a listed call is alive, since its waiter makes sure that it is off the list before it
//! goes on.

use std::cell::Cell;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::call::{Call, CallRef};
use super::queues::Queues;
use crate::sync::{AtomicU64, AtomicUsize, Mutex, MutexGuard, unpoisoned};
use crate::unwind::abort_on_unwind;

/// How many ancestors a thread checks for parked waiters, before it takes the lock to be sure.
const NEAR_ANCESTORS: usize = 32;

#[derive(Clone, Copy)]
struct Waiter {
    queue: usize,
    /// It may run the work of this call.
    call: CallRef,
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

    /// Lists the owner of `queue` as waiting for `call`, while `park` runs.
    pub(super) fn listed(&self, queue: usize, call: &Call, park: impl FnOnce()) {
        let mut list = self.lock();
        list.push(Waiter {
            queue,
            call: CallRef::new(call),
        });
        call.parked.fetch_add(1, Relaxed);
        self.len.store(list.len(), Relaxed);
        self.arrivals.fetch_add(1, Release); // Pairs with the `Acquire` in `wake_for`.
        drop(list);
        abort_on_unwind(park);
        self.remove(&|other, _| other == queue);
    }

    /// Wakes the waiters that may take work from a queue that has `root`. `seen` is
    /// `arrivals` at the last such call for that queue and root, or 0.
    #[inline]
    pub(super) fn wake_for(&self, queues: &Queues, root: &Call, seen: &Cell<u64>) {
        if self.is_empty() {
            return;
        }
        // Pairs with the `Release` in `listed`: who has seen an arrival finds its `parked`.
        let arrivals = self.arrivals.load(Acquire);
        if seen.replace(arrivals) != arrivals {
            self.wake_ancestors(queues, root);
        }
    }

    #[cold]
    fn wake_ancestors(&self, queues: &Queues, root: &Call) {
        let mut lineage = root.lineage().enumerate();
        if lineage.any(|(steps, call)| steps == NEAR_ANCESTORS || call.parked.load(Relaxed) > 0) {
            self.wake(queues, &|awaited| root.is_within(awaited));
        }
    }

    /// Wakes each waiter that is `chosen` by the call that it waits for. The lock is not held during the system
    /// calls.
    pub(super) fn wake(&self, queues: &Queues, chosen: &dyn Fn(&Call) -> bool) {
        // Bounded, since a woken waiter may soon be back. It has then seen the work for itself.
        let listed = self.lock().len();
        for _ in 0..listed {
            match self.remove(&|_, awaited| chosen(awaited)) {
                Some(queue) => queues.get(queue).parker().unpark(),
                None => return,
            }
        }
    }

    /// Takes the first waiter that is `chosen` off the list, and returns its queue.
    fn remove(&self, chosen: &dyn Fn(usize, &Call) -> bool) -> Option<usize> {
        let mut list = self.lock();
        // SAFETY: a listed call is alive, and its waiter needs the lock before it goes on.
        let call = |waiter: Waiter| unsafe { waiter.call.get() };
        let place = list.iter().position(|&it| chosen(it.queue, call(it)))?;
        let waiter = list.remove(place);
        call(waiter).parked.fetch_sub(1, Relaxed);
        self.len.store(list.len(), Relaxed);
        Some(waiter.queue)
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Waiter>> {
        unpoisoned(self.list.lock())
    }
}
