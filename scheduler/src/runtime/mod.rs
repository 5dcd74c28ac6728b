//! Work queues, stealing, waiting and parking. `docs/scheduler.md` tells the story, with pictures.
//!
//! Each fork, loop, scope and graph run is a *call*. The thread that makes a call offers the call's
//! *work* on its own queue, starts on it, and in the end waits for whatever was stolen.
//!
//! From the bottom up. A module uses only those above it in this list.
//!
//! | modules | job |
//! |---|---|
//! | `spin_lock`, `parker`, `latch`, `atomic_range`, `process` | small protocols |
//! | `call`, `job`, `part` | calls and their ancestry; the kinds of work |
//! | `queue`, `queues` | one thread's work; all queues of a pool |
//! | `task_queue`, `runners` | detached tasks that wait for a thread; threads for them alone |
//! | `idle`, `waiters`, `outside`, `registry` | who is parked, and whom new work must wake |
//! | `context` | one thread's place in a pool |
//! | `background`, `pacing`, `thief`, `execute` | giving way; finding work; running it |
//! | `wait`, `worker` | doing all that until something happens |
//! | `fork`, `split`, `group`, `dag`, `detached` | the calls that the rest of the crate is built on |
//!
//! # Invariants
//!
//! The unsafe blocks cite these by name.
//!
//! - **Calls outlive their work.** A function that offers work neither returns nor unwinds until it
//!   has taken that work back or its latch has opened. A call's parent is the root of the queue
//!   that it was made on. So while work is queued or running, its call and all of that call's
//!   ancestors are alive.
//! - **Deques are stacks.** A function leaves no job of its own on the deque, and thieves take the
//!   oldest. So a `pop` yields the job that the same function pushed last, or nothing.
//! - **A queue has one root.** The root is a live call that all work on the queue belongs to or
//!   descends from. It changes only under the queue's lock, while there is nothing to steal. Only
//!   stolen work, a detached task and a [`LoopRoot`] set it, so the calls that nest in a thread's own work are
//!   siblings. That is enough: a thread cannot wait for a call while it runs that call's work.
//!
//! # Trusted code
//!
//! A slip in a module that allows `unsafe_code` can be undefined behaviour, in its safe functions
//! too. So can one in `atomic_range`, `queues`, `registry` or `wait`, which say so. The other modules
//! decide only who looks for work and when, so a slip there costs time or hangs.

mod atomic_range;
mod background;
#[allow(unsafe_code, reason = "calls point at their ancestors on other stacks")]
mod call;
#[allow(unsafe_code, reason = "a thread-local points at the thread's context")]
mod context;
#[allow(unsafe_code, reason = "a task points at its node and at the run")]
mod dag;
#[allow(unsafe_code, reason = "a task's call lives on the heap")]
mod detached;
#[allow(unsafe_code, reason = "stolen work points into its caller's stack")]
mod execute;
#[allow(unsafe_code, reason = "a job points into its caller's stack")]
mod fork;
#[allow(unsafe_code, reason = "a task points into its caller's stack")]
mod group;
mod idle;
#[allow(unsafe_code, reason = "jobs and tasks are closures without types")]
mod job;
#[allow(unsafe_code, reason = "a latch may be gone the moment it opens")]
mod latch;
#[allow(unsafe_code, reason = "a thread-local points at the thread's pool")]
mod member;
#[cfg(all(test, loom))]
mod models;
mod outside;
mod pacing;
mod parker;
#[allow(unsafe_code, reason = "a queue lists ranges on its owner's stack")]
mod part;
#[allow(unsafe_code, reason = "the kernel zeroes a page at a fork")]
mod process;
#[allow(unsafe_code, reason = "a deque passes from one owner to the next")]
mod queue;
mod queues;
mod registry;
mod runners;
#[allow(unsafe_code, reason = "a lock hands out its value")]
mod spin_lock;
#[allow(unsafe_code, reason = "a part points into its caller's stack")]
mod split;
mod task_queue;
mod thief;
mod wait;
#[allow(unsafe_code, reason = "waiters are listed by their calls")]
mod waiters;
mod worker;

pub(crate) use atomic_range::{Claims, MAX_UNITS};
pub(crate) use context::Context;
pub(crate) use dag::Dag;
pub(crate) use detached::{Priority, TaskRoot};
pub(crate) use fork::LoopRoot;
pub(crate) use group::TaskGroup;
pub(crate) use job::Task;
pub use member::{Member, as_call, at_end_of_call, is_in_call};
pub use outside::{OutsideWork, Reach};
pub use parker::Parker;
pub use registry::Registry;
pub(crate) use registry::Settings;
pub(crate) use task_queue::Runnable;
