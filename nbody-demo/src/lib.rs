//! The physics and the scenes of the n-body demo.
//!
//! This library exists so that the benchmarks can time what the `nbody-demo` program runs. It has
//! no stable interface: anything in it may change in any release.
#![deny(unsafe_code)]
#![doc(hidden)]

mod physics;
mod scenes;

pub use physics::{
    Body, Camera, Energy, Integrator, Kernel, MAX_BODIES, Method, NotFinite, Position2D, Precision,
    Scales, Settings, SetupError, Simulation, Sprite, UnknownName, blurred_in_f32, dt_for_pass,
    fitting_dt,
};
pub use scenes::Scene;

/// The parts of a step, for running the same step on another scheduler: [`Forces::prepare`], then
/// [`Integrate::run`] on each chunk, then a swap of the positions, then [`Projection::apply`] on
/// each body in chunks of [`LIGHT_GRAIN`].
///
/// [`Forces::prepare`]: passes::Forces::prepare
/// [`Integrate::run`]: passes::Integrate::run
/// [`Projection::apply`]: passes::Projection::apply
/// [`LIGHT_GRAIN`]: passes::LIGHT_GRAIN
pub mod passes {
    pub use crate::physics::{
        Fault, Forces, Integrate, LIGHT_GRAIN, Mass, Ours, Parallel, Position3D, Projection, Real,
        Velocity,
    };
}
