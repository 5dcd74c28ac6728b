//! What turns an iterator into a result, on top of the loops in `drive`.

pub(super) mod collect;
#[allow(unsafe_code, reason = "each chunk writes its own part of one vector")]
pub(super) mod fill;
pub(super) mod nested;
mod runs;
pub(super) mod search;
mod sum;
