//! The scheduler's promises, tested through its public interface.

mod background;
mod frames;
mod graphs;
mod growth;
mod loops;
mod one_core;
mod panics;
mod pools;
mod progress;
mod resources;
mod sorting;
mod stress;
mod support;
mod tasks;
mod timeline;
mod waiting;
