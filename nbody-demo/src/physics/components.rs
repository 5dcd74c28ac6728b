//! What the store holds of a body, besides its [`Position2D`](super::Position2D).

/// Where a body is, in the simulation's units.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Position3D<R>(pub [R; 3]);

/// How fast a body moves, in the simulation's units.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Velocity<R>(pub [R; 3]);

/// A body's mass, as the user gave it: it never changes, so it is never rounded.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Mass(pub f64);
