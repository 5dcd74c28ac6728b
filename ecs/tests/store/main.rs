//! The store as its users see it.

mod aliasing;
mod handles;
mod memory;
mod model;
mod order;
mod panics;

mod bursts;
mod changes;
mod disjoint;
mod events;
mod flip;
mod game_model;
mod hooks;
mod loops;
mod misuse;
mod relations;
mod replay;
mod rollback;
mod rollback_panics;
mod schedule;
mod spawner;
mod systems;
mod unlisted;
mod watched;

mod awkward;
mod support;
