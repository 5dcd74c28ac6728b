//! Newtonian gravity between all pairs of bodies. Knows nothing of files or windows.

mod camera;
mod settings;

pub use camera::{Camera, Position2D, Sprite};
pub use settings::{Integrator, Precision, Settings, UnknownName};

/// The most bodies that a run may have.
pub const MAX_BODIES: usize = 10_000_000;

/// One body, in the user's units.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Body {
    /// Not negative. A body of mass 0 feels gravity and exerts none.
    pub mass: f64,
    /// x, y and z.
    pub position: [f64; 3],
    /// Along x, y and z.
    pub velocity: [f64; 3],
}

/// The distance between two points, also where its square would overflow or vanish.
pub(crate) fn distance(a: [f64; 3], b: [f64; 3]) -> f64 {
    (a[0] - b[0]).hypot(a[1] - b[1]).hypot(a[2] - b[2])
}

/// The value that `share` of the others lie below, in linear time. `None` if there is none.
pub(crate) fn quantile(values: impl Iterator<Item = f64>, share: f64) -> Option<f64> {
    let mut values: Vec<f64> = values.collect();
    let rank = (values.len().checked_sub(1)? as f64 * share) as usize;
    Some(*values.select_nth_unstable_by(rank, f64::total_cmp).1)
}
