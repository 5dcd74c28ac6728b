//! A stand-in for `rayon-core` 1.13 that runs on `scheduler`. With
//!
//! ```toml
//! [patch.crates-io]
//! rayon-core = { git = "URL" }
//! ```
//!
//! every crate in a program that uses rayon shares the scheduler's global pool. rayon's documentation
//! is the reference for what each call means.
//!
//! ```
//! let (even, odd) = rayon_core::join(|| 2 + 4, || 1 + 3);
//! assert_eq!((even, odd), (6, 4));
//! assert_eq!(rayon_core::current_num_threads(), scheduler::thread_count());
//! ```
//!
//! # Which threads run the work
//!
//! Here "our calls" are those of `scheduler`.
//!
//! | the program | rayon's work runs on |
//! |---|---|
//! | sets nothing, or only a size or a panic handler | the scheduler's workers, and a spare thread that is parked unless it is needed |
//! | gives `build_global` names, a stack size, a start or spawn handler, or `use_current_thread` | the threads that it asked for, and never on a caller. They are the scheduler's workers too, and run our iterators for a thread outside all our calls |
//! | sets up both global pools, with settings that differ | threads of its own, since each library gets what was asked of it |
//! | builds a `ThreadPool`, as exr and specs do | that pool's threads. Inside its `install`, our calls use them too |
//!
//! # Differences from rayon
//!
//! - A thread that waits in rayon's call may run any task of either library, so a lock that such tasks want must not be
//!   held across that call.
//! - A caller inside one of our calls stands in for the spare thread, with its own stack and thread-locals. If these
//!   must be set up everywhere, give `build_global` a stack size or a start handler.
//! - While another thread has that place, such a caller has no thread index, and hands its work over.
//! - Work that comes from the background is taken last. A worker is back after a whole piece of rayon's.
//! - In a browser, a thread outside the pool spins when it waits, with or without the feature `web_spin_lock`.
//! - A pool has at most `scheduler::MAX_THREADS` threads.
//!
//! # How it works
//!
//! Programs that block count on the order in which rayon starts its jobs, so this crate keeps rayon's
//! queues and rayon's order. It has no sleep protocol and, but for one, no threads: the scheduler's
//! workers poll the queues, and a thread that waits here counts as one of its idle workers.
//!
//! From the bottom up. A module uses only those above it in this list.
//!
//! | modules | job |
//! |---|---|
//! | `sync`, `error`, `context`, `latch`, `job` | small parts |
//! | `queues`, `slot`, `pool` | the order of jobs; what belongs to one index; what a pool's threads share |
//! | `thread`, `spare` | having an index, and running jobs; the thread behind index 0 |
//! | `global` | the global pool |
//! | `scope`, `join`, `spawn`, `broadcast`, `current` | rayon's calls |
//! | `thread_pool`, `thread_builder`, `builder`, `configuration` | pools of the user's own |

#![deny(unsafe_code)]

mod broadcast;
mod builder;
mod configuration;
mod context;
mod current;
mod error;
mod global;
#[allow(unsafe_code, reason = "jobs are closures without types")]
mod job;
#[allow(unsafe_code, reason = "a job points into its caller's stack")]
mod join;
#[allow(unsafe_code, reason = "a latch may be gone the moment it opens")]
mod latch;
mod pool;
mod queues;
#[cfg(all(test, checked))]
mod schedules;
#[allow(unsafe_code, reason = "boxed jobs borrow from the caller")]
mod scope;
#[allow(unsafe_code, reason = "a deque passes from one owner to the next")]
mod slot;
mod spare;
mod spawn;
mod sync;
#[allow(unsafe_code, reason = "a thread-local points at the thread's pool")]
mod thread;
mod thread_builder;
mod thread_pool;

pub use broadcast::{broadcast, spawn_broadcast};
pub use builder::{ThreadPoolBuilder, max_num_threads};
#[expect(deprecated, reason = "it is part of the interface")]
pub use configuration::{Configuration, initialize};
pub use context::{BroadcastContext, FnContext};
pub use current::{
    Yield, current_num_threads, current_thread_has_pending_tasks, current_thread_index,
    yield_local, yield_now,
};
pub use error::ThreadPoolBuildError;
pub use join::{join, join_context};
pub use scope::{Scope, ScopeFifo, in_place_scope, in_place_scope_fifo, scope, scope_fifo};
pub use spawn::{spawn, spawn_fifo};
pub use thread_builder::ThreadBuilder;
pub use thread_pool::ThreadPool;
