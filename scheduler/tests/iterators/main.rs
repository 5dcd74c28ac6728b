//! The parallel iterators, tested from outside against std's serial ones.

mod adapters;
mod chains;
mod consumers;
mod costs;
mod differences;
mod drops;
mod generic;
mod items;
mod pieces;
mod portable;
mod promises;
mod sorts;
mod sources;
#[allow(dead_code, reason = "shared with the other test binary")]
#[path = "../promises/support.rs"]
mod support;
