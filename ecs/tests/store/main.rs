//! The store as its users see it.

mod aliasing;
mod handles;
mod memory;
mod model;
mod order;
mod panics;

mod changes;
mod disjoint;
mod events;
mod game_model;
mod hooks;
mod loops;
mod relations;
mod replay;
mod rollback;
mod rollback_panics;
mod schedule;
mod slips;
mod spawner;
mod systems;
mod watched;

mod awkward;
mod support;
