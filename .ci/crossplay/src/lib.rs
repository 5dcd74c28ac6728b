//! A report that must be the same, byte for byte, on every platform and any number of threads.
//!
//! Each line is a name and a result. Two of the results are saves of the example game, and a platform
//! plays on from the saves in the report that it is given. So if all give the native report when they
//! are given it, all write the same saves, and each can load any other's.

mod calls;
mod floats;
mod game;

// The example's modules name each other from the root of the crate.
#[path = "../../../ecs/examples/skirmish/routes.rs"]
mod routes;
#[path = "../../../ecs/examples/skirmish/rules.rs"]
mod rules;
#[allow(dead_code, reason = "only the example's `main` uses all of it")]
#[path = "../../../ecs/examples/skirmish/state.rs"]
mod state;

pub use game::report as game_report;

/// The first part of the report. It also asserts that each kind of call works.
pub fn scheduler_report() -> String {
    calls::check();
    floats::report()
}
