//! Parallel loops. A range is cut into chunks (`range`), the chunks are shared out among seats
//! (`board`), and each seat is offered to a thread (`run`).

pub(crate) mod board;
mod range;
mod reduce;
mod run;
#[allow(unsafe_code, reason = "each chunk gets its own part of one slice")]
mod slice;

pub use range::ParallelRange;
pub use reduce::parallel_reduce;
pub use run::{parallel_for, try_parallel_for};
pub use slice::{parallel_for_mut, parallel_map};
