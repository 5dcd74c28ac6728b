//! Newtonian gravity between bodies. Knows nothing of files or windows.

mod body;
mod camera;
mod check;
mod components;
mod energy;
mod forces;
mod frame;
mod integrate;
mod kernel;
mod pace;
mod parallel;
mod real;
mod settings;
mod simulation;
#[cfg(test)]
mod tests;
mod tree;
mod units;

pub use body::{Body, MAX_BODIES, Scales};
pub(crate) use body::{centre_of_mass, distance, quantile};
pub use camera::{Camera, Position2D, Projection, Sprite};
pub use check::{SetupError, blurred_in_f32};
pub use components::{Mass, Position3D, Velocity};
pub use energy::Energy;
pub use forces::Forces;
pub use frame::LIGHT_GRAIN;
pub use integrate::{Fault, Integrate};
pub use kernel::Kernel;
pub use pace::{dt_for_pass, fitting_dt};
pub use parallel::{Ours, Parallel};
pub use real::Real;
pub(crate) use settings::find_by_name;
pub use settings::{Integrator, Method, Precision, Settings, UnknownName};
pub use simulation::{NotFinite, Simulation};
