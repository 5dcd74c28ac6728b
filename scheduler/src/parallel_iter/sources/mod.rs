//! The iterators that a chain starts from.

#[allow(
    unsafe_code,
    reason = "each claim takes its own items out of one array"
)]
pub(super) mod array;
pub(super) mod bridge;
mod collections;
pub(super) mod custom;
pub(super) mod range;
pub(super) mod repeat;
#[allow(unsafe_code, reason = "a claim needs no bounds check")]
pub(super) mod slice;
pub(super) mod slice_methods;
#[allow(unsafe_code, reason = "each claim gets its own part of one slice")]
pub(super) mod slice_mut;
pub(super) mod slice_split;
pub(super) mod text;
pub(super) mod tree;
pub(super) mod tuple;
#[allow(
    unsafe_code,
    reason = "each claim moves its own items out of one buffer"
)]
pub(super) mod vec;
