//! Iterators that wrap other iterators.

pub(super) mod filter;
pub(super) mod map;
#[allow(unsafe_code, reason = "turns a claim into claims on other iterators")]
pub(super) mod reindex;
pub(super) mod tuning;
