//! Deques, stealing, waiting and sleeping. Everything else in the crate is built on [`fork`] and
//! [`swarm`].
//!
//! Three invariants hold here, and the unsafe blocks cite them by name.
//!
//! - **Calls outlive their jobs.** A function that pushes a job neither returns nor unwinds until
//!   it has popped the job again or its latch has opened. A call's parent is the root of the lane
//!   that it was made on, so while a job is queued or running, its call and all that call's
//!   ancestors are alive.
//! - **Deques are stacks.** A function leaves nothing of its own on the deque, and thieves take the
//!   oldest job. So a `pop` yields the job that the same function pushed last, or nothing.
//! - **A lane has one root.** Every job on a lane descends from the lane's root call, which is
//!   alive for as long as it is the root, and which changes only under a lock.

#[allow(unsafe_code, reason = "jobs point into the stacks of their callers")]
mod call;
#[allow(
    unsafe_code,
    reason = "a thread finds its context through a thread-local pointer"
)]
mod context;
mod crew;
mod family;
#[allow(unsafe_code, reason = "jobs point into the stacks of their callers")]
mod group;
#[allow(unsafe_code, reason = "jobs point into the stacks of their callers")]
mod join;
#[allow(unsafe_code, reason = "a deque passes from one borrower to the next")]
mod lane;
#[allow(unsafe_code, reason = "a latch may be gone the moment it opens")]
pub(crate) mod latch;
#[allow(unsafe_code, reason = "boxed tasks borrow from the caller")]
mod scope;
pub(crate) mod sleep;
mod spin;
#[allow(unsafe_code, reason = "jobs point into the stacks of their callers")]
mod swarm;

pub(crate) use context::Context;
pub(crate) use crew::Crew;
pub(crate) use family::Family;
pub(crate) use join::fork;
pub use join::join;
pub use scope::{Scope, scope};
pub(crate) use swarm::{Swarm, swarm};
