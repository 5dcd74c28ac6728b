//! A stand-in for `rayon-core` 1.13 that runs on `scheduler`. With
//!
//! ```toml
//! [patch.crates-io]
//! rayon-core = { git = "URL" }
//! ```
//!
//! every crate in a program that uses rayon shares the scheduler's global pool. rayon's documentation
//! is the reference for what each call means, and `docs/rayon-core.md` lists the differences.
//!
//! ```
//! let (even, odd) = rayon_core::join(|| 2 + 4, || 1 + 3);
//! assert_eq!((even, odd), (6, 4));
//! assert_eq!(rayon_core::current_num_threads(), scheduler::thread_count());
//! ```
//!
//! # Seats
//!
//! rayon's users count on a pool of n numbered threads. So a pool here has n *seats*, and rayon's work
//! runs only on a thread that has one. Its number is what [`current_thread_index`] returns. A worker
//! has a seat for life. The scheduler's pool has one worker fewer, so it lends seat 0 to a caller, or
//! else to a deputy. A caller that gets no seat hands its work over and waits.

#![deny(unsafe_code)]

mod broadcast;
mod builder;
mod configuration;
mod error;
mod global;
mod join;
mod mail;
mod pool;
#[allow(
    unsafe_code,
    reason = "rayon's scopes have no lifetime for the scope that they wrap"
)]
mod scope;
mod spare_seat;
mod spawn;
mod spawned;
mod thread_pool;
mod threads;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use broadcast::{BroadcastContext, broadcast, spawn_broadcast};
pub use builder::{ThreadPoolBuilder, max_num_threads};
#[expect(deprecated, reason = "it is part of the interface")]
pub use configuration::{Configuration, initialize};
pub use error::ThreadPoolBuildError;
pub use join::{FnContext, join, join_context};
pub use scope::{Scope, ScopeFifo, in_place_scope, in_place_scope_fifo, scope, scope_fifo};
pub use spawn::{spawn, spawn_fifo};
pub use thread_pool::{
    ThreadPool, Yield, current_num_threads, current_thread_has_pending_tasks, current_thread_index,
    yield_local, yield_now,
};
pub use threads::ThreadBuilder;

/// Ignores poison. No lock in this crate guards state that a panic can leave half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
