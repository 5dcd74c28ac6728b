//! A work-stealing scheduler for game and simulation frames, after Intel's nulstein.
//!
//! ```
//! use scheduler::{parallel_for_mut, parallel_reduce};
//!
//! let mut squares = vec![0_u64; 1000];
//! parallel_for_mut(
//!     |first, chunk| {
//!         for (square, index) in chunk.iter_mut().zip(first as u64..) {
//!             *square = index * index;
//!         }
//!     },
//!     &mut squares,
//!     20,
//! );
//! let sum = parallel_reduce(|chunk| squares[chunk].iter().sum::<u64>(), |a, b| a + b, 0..1000);
//! assert_eq!(sum, Some(332_833_500));
//! ```
//!
//! | To | Use |
//! |---|---|
//! | iterate, as with rayon | [`prelude`], [`parallel_iter`] |
//! | loop | [`parallel_for`], [`try_parallel_for`], [`parallel_for_mut`] |
//! | collect results | [`parallel_map`], [`parallel_reduce`], [`parallel_scan`], [`PerThread`] |
//! | sort | [`parallel_sort`], [`parallel_sort_by`], [`parallel_sort_by_key`] |
//! | run unlike tasks | [`join()`], [`scope()`], [`Graph`] |
//! | work across frames | [`spawn`], [`spawn_background`], [`background`] |
//! | keep the workers up for a frame | [`keep_awake`] |
//! | choose the threads | [`Pool`], [`PoolBuilder`], [`thread_count`] |
//! | see what ran where | [`Recorder`], [`label`] |
//!
//! # Promises
//!
//! - **The caller is a worker.** It never depends on a free thread, and any number of threads may
//!   call at once.
//! - **A waiting thread runs only work that came from the call it waits for.** A task may hold a
//!   lock across an inner loop, and a frame never stalls on somebody's background job.
//! - **No chunk is stuck behind a running one** while a thread is free to take it.
//! - **An idle pool uses no CPU** after its [spin time](PoolBuilder::spin_time).
//! - **A panic reaches the caller** once the running tasks have ended, and the pool works on.
//! - **Warm loops, joins and graphs allocate nothing.**
//! - **No wake-up is lost.** A task is run even if its spawner then blocks, unless the pool's size was
//!   [chosen as 1](Pool::new).
//! - **A call costs no more in a large busy pool than in a small one**, or after a burst. A hundred nested
//!   loops fit a 2 MiB stack, and the memory of a burst is given back.

#![deny(unsafe_code)]

#[doc(hidden)]
#[path = "interop.rs"]
pub mod __interop;
#[cfg(doctest)]
mod compile_fail;
mod graph;
mod join;
mod loops;
#[allow(unsafe_code, reason = "calls of the operating system")]
#[cfg_attr(
    any(simulated, checked, all(test, any(loom, shuttle))),
    expect(dead_code, reason = "`sync` stands in for some")
)]
mod os;
pub mod parallel_iter;
mod per_thread;
mod pool;
pub mod prelude;
mod runtime;
#[cfg(all(test, shuttle))]
mod schedules;
#[allow(unsafe_code, reason = "boxed tasks borrow from the caller")]
mod scope;
mod segmented_vec;
mod sort;
mod sync;
mod task;
mod timeline;
mod unwind;

pub use graph::{CycleError, Graph, GraphBuilder, TaskId};
pub use join::join;
pub use loops::{
    ParallelRange, parallel_for, parallel_for_mut, parallel_map, parallel_reduce, parallel_scan,
    try_parallel_for,
};
pub use per_thread::PerThread;
pub use pool::{MAX_THREADS, Pool, PoolBuilder, keep_awake, thread_count};
pub use scope::{Scope, scope};
pub use sort::{parallel_sort, parallel_sort_by, parallel_sort_by_key};
pub use task::{Task, background, spawn, spawn_background};
pub use timeline::{AlreadyRecording, Recorder, SpanKind, Timeline, TimelineSpan, label};
