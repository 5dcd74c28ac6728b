//! The store as its users see it.

mod aliasing;
mod handles;
mod memory;
mod model;
mod order;
mod panics;

mod loops;
mod schedule;

mod awkward;
mod support;
