//! Iterators that wrap other iterators.

pub(super) mod fold;
pub(super) mod map;
pub(super) mod mapping;
#[allow(unsafe_code, reason = "turns a claim into claims on other iterators")]
pub(super) mod regroup;
#[allow(unsafe_code, reason = "turns a claim into claims on other iterators")]
pub(super) mod reindex;
pub(super) mod scratch;
pub(super) mod stage;
pub(super) mod tuning;
pub(super) mod unindexed;
pub(super) mod until;
