//! What the runtime knows of a *guest*: an interface with rules of its own that shares the pool. There
//! is one, the `rayon-core` stand-in, and `interop` has the calls that it makes.
//!
//! A guest's work may count on a fixed set of numbered threads. So a pool has *seats*: each worker
//! has one for life, and the guest may lend a further one to a caller. Work with the flag
//! [`SEATED`](super::call::Signature::SEATED) runs only on a thread that has a seat.
//!
//! A guest may also have *errands* for a certain seat, such as its part of a broadcast. Workers and
//! waiters ask for those wherever they look for work. Without a guest, that costs one load.
//!
//! The guest's work may block on a detached task that came before it, so that must start first. The guest
//! numbers such tasks, and offers the later work behind a [`Gate`].

use std::any::Any;
use std::fmt;

use super::call::Call;
use super::gate::Gate;

/// A pool's guest.
pub trait Guest: Any + Send + Sync {
    /// Whether [`Self::run_errand`] would run one. It must not block or unwind.
    fn has_errand(&self, seat: usize, doing: Doing<'_>) -> bool;

    /// Runs an errand of this thread's `seat`, if there is one. It must not unwind.
    fn run_errand(&self, seat: usize, doing: Doing<'_>) -> bool;

    /// Whether a thief in `seat` must leave the work behind `gate` alone for now. It is asked under a
    /// queue's lock, so it must not block or unwind.
    fn holds_back(&self, seat: usize, gate: Gate) -> bool;

    /// Runs some of the waiting tasks that were spawned from `seat`, since the work that its worker is
    /// about to steal may block on them. It must not unwind.
    fn run_spawned(&self, seat: usize);
}

/// What a thread is doing when it asks for an errand.
#[derive(Clone, Copy, Debug)]
pub enum Doing<'a> {
    /// It is a free worker, which goes on to the pool's detached tasks by itself.
    Idle,
    /// It is about to steal, is a free worker about to park, or is still searching in a wait of the guest's.
    Searching,
    /// It is about to park in a wait of the guest's.
    Parking,
    /// It waits for one of the scheduler's own calls, and is promised to run only that call's work.
    Waiting(Awaited<'a>),
}

/// A call that a thread waits for.
#[derive(Clone, Copy)]
pub struct Awaited<'a>(pub(super) &'a Call);

impl fmt::Debug for Awaited<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Awaited").finish_non_exhaustive()
    }
}
