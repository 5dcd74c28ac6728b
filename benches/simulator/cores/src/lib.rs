//! Threads, atomics and locks that run in virtual time, with a core for each thread.
//!
//! Each thread is a coroutine with a clock of its own, and the one whose clock is lowest runs next.
//! Work and primitives advance that clock by their [`Costs`]. A run is deterministic, but for which
//! values the allocator puts on one cache line.

mod machine;
mod memory;
pub mod primitives;

pub use machine::{Costs, Counts, counts, now, simulate, take_stalls, work};
