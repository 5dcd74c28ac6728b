//! The runtime: offering work, stealing it, waiting for it, and sleeping while there is none.
//!
//! Each fork, loop, scope and graph run is a *call*. The thread that makes a call pushes an *offer* of
//! the call's work on its own *queue*, and starts on that work. Other threads, the *thieves*, may take
//! some from the offer. In the end the caller pops its offer, and waits until the thieves have reported
//! to the call's *latch*, which is a count of unreported work. While it waits it steals too, but only work
//! that descends from its call. `fork` widens that for the forks of one reduction, and `wait` for outside work.
//!
//! Two more kinds of work have no caller who waits. A *detached task* outlives the function that spawns it.
//! *Outside work* is queued by another library.
//!
//! A pool has a *worker* thread for each core but one. A worker owns a queue for life. Any other thread
//! borrows one for the length of its call, so it starts at once, and finishes alone if nobody comes.
//!
//! A loop offers a range, not jobs. Its owner claims chunks from the front, and a thief takes the back half and offers
//! that in turn. So any chunk that has not started can be stolen.
//!
//! ```text
//! caller   [ 0  1  2 | 3  4  5  6  7  8  9 10 11 ]      claims 0, 1, 2, ...
//! thief A                        [ 7 | 8  9 10 11 ]     takes the back half, and offers all but its first
//! thief B                                [10 |11 ]      takes half of that
//! ```
//!
//! The model is nulstein (Jérôme Muffat-Méridol, Intel, 2009): each thread owns a pile of work, whoever waits works, and
//! an idle pool costs nothing. Since a waiter here takes only its own call's work, it stays idle while only unrelated
//! work is on offer.
//!
//! From the bottom up. A module uses only those above it in this list.
//!
//! | modules | job |
//! |---|---|
//! | `lock`, `parker` | a lock for a few instructions; where one thread sleeps |
//! | `call` | calls, their latches, and which descends from which |
//! | `range`, `task_list`, `offer` | the two kinds of work: part of a loop, and tasks |
//! | `queue`, `queues` | one thread's offers; all queues of a pool |
//! | `task_queue`, `runners` | detached tasks that wait for a thread; threads for them alone |
//! | `idle`, `outside`, `registry`, `sleep` | what a pool's threads share, and **why no wake-up is lost** |
//! | `member`, `context` | one thread's place in a pool |
//! | `pacing`, `background`, `thief`, `execute` | how long to spin; giving way; finding work; running it |
//! | `wait`, `worker` | doing all that until something happens |
//! | `fork`, `split`, `group`, `dag`, `detached` | the calls that the rest of the crate is built on |
//!
//! For a first reading, follow a `join`: `fork`, `queue`, `thief`, `execute`, `wait`, and then `sleep`.
//!
//! # Why a task may borrow
//!
//! An offer, its call, the user's closure and all that the closure borrows stay on the caller's stack, and
//! thieves follow pointers to them. Only a scope's tasks are boxed, and the scope's signature lets them borrow
//! nothing that ends before it does. Detached tasks may not borrow at all. Three invariants make the rest sound.
//!
//! - **Queues are stacks.** A function pops the offer that it has pushed before it returns, and does not
//!   unwind in between: tasks' panics are caught, and any other aborts. Pushes, pops and steals all hold
//!   the queue's lock. So a thief that has the lock may read every offer on the queue, and nothing can
//!   be stolen from an offer once it has been popped.
//! - **Calls outlive their work.** The latch counts whatever a thief has taken, from before the thief
//!   unlocks the queue until its last use of the work. The caller returns only after its pop, and once all
//!   that was stolen is reported. (A fork or a loop pops and then waits. A `group` waits and then pops, since
//!   thieves may add to its offer.) A thief that offers its work in turn is the caller's case again: it reports
//!   only after its own pop. So while any work of a call is on offer or running, the call is alive, and
//!   so is what its closure borrows.
//! - **A live call's ancestors are alive.** A thread's *root* is the call whose stolen work it is running, or
//!   else the detached task or the reduction that it is in. A new call's parent is its thread's root. The
//!   parent waits for the work in which the child was made, so it outlives the child. Each offer names its
//!   root, and a thief follows the parents from there to learn whether a waiter may take it.
//!
//! A caller runs its own share under the root that it had before, so the calls that it makes there are its
//! call's siblings, not its children. It need not find their work: they have ended by the time that it waits.
//!
//! The closures are `Send` or `Sync`, as the public functions demand. The queue's lock orders all that
//! the caller wrote before the thief's reads, and the latch orders the thief's writes before the return.
//!
//! # Trusted code
//!
//! A slip in a module that allows `unsafe_code` can be undefined behaviour, in its safe functions too.
//! So can one in `lock`, `range`, `queues` or `wait`, which say so, and in `registry`, which each thread of a
//! pool must keep alive. The other modules decide only who looks for
//! work and when, so a slip there costs time or hangs.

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
#[allow(unsafe_code, reason = "a task points into its caller's stack")]
mod fork;
#[allow(unsafe_code, reason = "a task points into its caller's stack")]
mod group;
mod idle;
mod lock;
#[allow(unsafe_code, reason = "a thread-local points at the thread's pool")]
mod member;
#[cfg(all(test, loom))]
mod models;
#[allow(unsafe_code, reason = "an offer points at its call")]
mod offer;
mod outside;
mod pacing;
mod parker;
#[allow(unsafe_code, reason = "a queue lists offers on its owner's stack")]
mod queue;
mod queues;
mod range;
mod registry;
mod runners;
mod sleep;
#[allow(unsafe_code, reason = "a part points into its caller's stack")]
mod split;
#[allow(unsafe_code, reason = "tasks have no types, and link to each other")]
mod task_list;
mod task_queue;
mod thief;
mod wait;
mod worker;

pub(crate) use context::Context;
pub(crate) use dag::Dag;
pub(crate) use detached::TaskRoot;
pub(crate) use fork::LoopRoot;
pub(crate) use group::TaskGroup;
pub use member::{Member, as_call, at_end_of_call, is_in_call};
pub use outside::{OutsideWork, Reach};
pub use parker::Parker;
pub(crate) use range::Claims;
pub use registry::Registry;
pub(crate) use registry::Settings;
pub(crate) use split::Plan;
pub(crate) use task_list::Task;
pub(crate) use task_queue::Runnable;
