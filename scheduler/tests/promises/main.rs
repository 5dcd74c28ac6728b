//! The scheduler's promises, tested through its public interface.

mod graphs;
mod loops;
mod panics;
mod pools;
mod progress;
mod resources;
mod sorting;
mod stress;
mod support;
mod timeline;
mod waiting;
