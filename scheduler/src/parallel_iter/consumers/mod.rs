//! What turns an iterator into a result.

pub(super) mod collect;
#[allow(unsafe_code, reason = "each chunk writes its own part of one vector")]
mod fill;
pub(super) mod gather;
pub(super) mod reduce;
pub(super) mod search;
