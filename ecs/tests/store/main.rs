//! The store as its users see it.

mod aliasing;
mod handles;
mod memory;
mod model;
mod order;
mod panics;

mod bursts;
mod cascades;
mod changes;
mod derives;
mod disjoint;
mod events;
mod flip;
mod game_model;
mod hooks;
mod loops;
mod misuse;
mod observers;
mod ordering;
mod params;
mod propagation;
mod relations;
mod replay;
mod reports;
mod rollback;
mod rollback_panics;
mod schedule;
mod sparse;
mod spawner;
mod states;
mod systems;
mod unlisted;
mod watched;

mod awkward;
mod support;
