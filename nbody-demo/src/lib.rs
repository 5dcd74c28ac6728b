//! The physics and the scenes of the n-body demo.
//!
//! This library exists so that the benchmarks can time what the `nbody-demo` program runs. It has
//! no stable interface: anything in it may change in any release.
#![deny(unsafe_code)]
#![doc(hidden)]

mod physics;

pub use physics::{
    Body, Camera, Integrator, MAX_BODIES, Position2D, Precision, Settings, Sprite, UnknownName,
};
