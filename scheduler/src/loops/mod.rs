//! Parallel loops. A range is cut into chunks (`range`), which `run` hands to the runtime to share
//! out, by what `site` remembers of the loop. A reduction forks down a fixed tree instead.

mod range;
mod reduce;
mod run;
mod scan;
mod site;
#[allow(unsafe_code, reason = "each chunk gets its own part of one slice")]
mod slice;
mod stop;

pub use range::ParallelRange;
pub use reduce::parallel_reduce;
pub(crate) use run::{Shared, run_alone};
pub use run::{parallel_for, try_parallel_for};
pub use scan::parallel_scan;
pub use slice::{parallel_for_mut, parallel_map};
