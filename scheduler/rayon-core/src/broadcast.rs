//! Running a closure once in every seat.

use std::marker::PhantomData;
use std::sync::Arc;

use scheduler::__interop as interop;

use crate::mail::Mail;
use crate::pool::Pool;
use crate::spare_seat::SpareSeat;

/// Tells a broadcast's closure where it runs.
#[derive(Debug)]
pub struct BroadcastContext<'a> {
    index: usize,
    num_threads: usize,
    /// It is about one thread, and stays there.
    not_send: PhantomData<&'a *const ()>,
}

impl BroadcastContext<'_> {
    pub(crate) fn new(index: usize, num_threads: usize) -> Self {
        Self {
            index,
            num_threads,
            not_send: PhantomData,
        }
    }

    /// This thread's index, below [`Self::num_threads`].
    #[must_use]
    pub fn index(&self) -> usize {
        self.index
    }

    /// How many threads the broadcast reaches.
    #[must_use]
    pub fn num_threads(&self) -> usize {
        self.num_threads
    }
}

/// Runs `op` once for each thread index of the current pool, and returns the results in that order.
///
/// A caller in the pool first runs the tasks that it has [spawned](crate::spawn()) there, unless another
/// thread has taken them. Tasks that were spawned outside the pool may start later.
///
/// # Panics
///
/// Passes on one panic of `op`, once all have ended.
pub fn broadcast<OP, R>(op: OP) -> Vec<R>
where
    OP: Fn(BroadcastContext<'_>) -> R + Sync,
    R: Send,
{
    Pool::with_current(|pool| pool.broadcast(op))
}

/// As [`broadcast`], without waiting. A panic is handled as in [`spawn`](crate::spawn()).
pub fn spawn_broadcast<OP>(op: OP)
where
    OP: Fn(BroadcastContext<'_>) + Send + Sync + 'static,
{
    Pool::with_current(|pool| pool.spawn_broadcast(op));
}

impl Pool<'_> {
    pub(crate) fn broadcast<R: Send>(
        self,
        op: impl Fn(BroadcastContext<'_>) -> R + Sync,
    ) -> Vec<R> {
        let (seats, op) = (self.state.seats, &op);
        let mut results: Vec<Option<R>> = (0..seats).map(|_| None).collect();
        let slots = results.iter_mut().enumerate();
        self.scope_in_place(true, |scope| {
            self.post(slots.map(|(seat, slot)| {
                Mail::Scoped(interop::letter(scope, move |_| {
                    *slot = Some(op(BroadcastContext::new(seat, seats)));
                }))
            }));
            self.run_own_tasks();
        });
        results.into_iter().flatten().collect()
    }

    /// Programs that later block until a task is done count on a broadcast to have run it. Unlike the tasks
    /// that pass mail, these run however deeply the waits are nested.
    fn run_own_tasks(self) {
        let Some(seat) = self.seat() else { return };
        let spawned = &self.state.spawned;
        if spawned.any() {
            spawned.run_all_of(Some(seat));
            // On a target without threads, nobody else would run the rest.
            let lacks_threads = |it: &SpareSeat| self.state.seats == 1 && !it.has_deputy();
            if self.state.spare_seat.as_ref().is_some_and(lacks_threads) {
                spawned.run_all_of(None);
            }
        }
    }

    pub(crate) fn spawn_broadcast(self, op: impl Fn(BroadcastContext<'_>) + Send + Sync + 'static) {
        let (seats, op) = (self.state.seats, Arc::new(op));
        self.post((0..seats).map(|seat| {
            let op = Arc::clone(&op);
            Mail::Detached(self.detach(false, move |_| op(BroadcastContext::new(seat, seats))))
        }));
    }
}
