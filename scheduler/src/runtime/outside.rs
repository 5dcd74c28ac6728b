//! The hook for *outside work*: work that another library queues by its own rules, and that a pool's
//! threads run beside their own.
//!
//! Idle workers poll the source, and take its work first. A thread that has an index in the pool is a
//! *member*. Outside work may need every member, so one that waits for a call also runs it, if no other thread
//! can.
//!
//! When the source has added work, it calls `announce_outside_work`. For work that is *pinned* to one member it
//! calls `wake_all`, since that member may be an idle worker or a waiter.

use std::any::Any;

/// Which outside work a thread asks for. Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// What no other thread may run.
    Pinned,
    /// All but the background's.
    Foreground,
    /// All.
    All,
}

/// A pool's source of outside work. Its methods must not unwind.
pub trait OutsideWork: Any + Send + Sync {
    /// Whether there is work for the member with this `index`, or else for any. It must not block,
    /// since a thief asks while it holds a lock.
    fn has_work(&self, index: Option<usize>, reach: Reach) -> bool;

    /// Takes a piece of work if there is one, calls `on_taken`, and runs the piece on this thread. Tells whether
    /// it did.
    fn run(&self, reach: Reach, on_taken: &mut dyn FnMut()) -> bool;

    /// No worker is idle. Tells whether a thread of the source's own will come for the work.
    fn wake_spare(&self) -> bool;
}
