//! Parallel loops. A range is cut into chunks (`range`, `grain`), which `run` hands to the runtime
//! to share out. A reduction forks down a fixed tree instead.

mod grain;
mod range;
mod reduce;
mod run;
#[allow(unsafe_code, reason = "each chunk gets its own part of one slice")]
mod slice;
mod stop;

pub use range::ParallelRange;
pub use reduce::parallel_reduce;
pub(crate) use run::parallel_for_runs;
pub use run::{parallel_for, try_parallel_for};
pub use slice::{parallel_for_mut, parallel_map};
