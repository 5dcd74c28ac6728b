//! Bodies as users give and get them, and measures of a set of them.

use std::array;

use super::Settings;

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

impl Body {
    /// Whether it exerts gravity.
    pub(crate) fn pulls(&self, settings: &Settings) -> bool {
        self.mass > 0.0 && settings.g > 0.0
    }
}

/// What is typical of a set of bodies, whatever a few outliers do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scales {
    /// The median distance from the origin.
    pub offset: f64,
    /// The median speed or, if they are slower, the speed that the bodies will gain by falling.
    pub speed: f64,
    /// The mean mass.
    pub mass: f64,
}

impl Scales {
    /// Measures the bodies, in linear time.
    #[must_use]
    pub fn of(bodies: &[Body], settings: &Settings) -> Self {
        let median = |length: &dyn Fn(&Body) -> f64| {
            quantile(bodies.iter().map(length).filter(|&it| it > 0.0), 0.5).unwrap_or(0.0)
        };
        let mass: f64 = bodies.iter().map(|it| it.mass).sum();
        let centre = centre_of_mass(bodies.iter(), |it| it.position).unwrap_or_default();
        let radius = median(&|it| distance(it.position, centre));
        let falling = if radius > 0.0 {
            0.6 * (settings.g * mass / radius).sqrt()
        } else {
            0.0
        };
        Self {
            offset: median(&|it| distance(it.position, [0.0; 3])),
            speed: median(&|it| distance(it.velocity, [0.0; 3])).max(falling),
            mass: mass / bodies.len().max(1) as f64,
        }
    }
}

/// The mean of `vector`, weighted by mass. `None` if there is no mass.
pub(crate) fn centre_of_mass<'a>(
    bodies: impl Iterator<Item = &'a Body> + Clone,
    vector: impl Fn(&Body) -> [f64; 3],
) -> Option<[f64; 3]> {
    let total: f64 = bodies.clone().map(|it| it.mass).sum();
    let centre = array::from_fn(|axis| {
        let moments = bodies.clone().map(|it| it.mass / total * vector(it)[axis]);
        moments.sum()
    });
    (total > 0.0 && total.is_finite()).then_some(centre)
}

/// The distance between two points, also where its square would overflow or vanish.
pub(crate) fn distance(a: [f64; 3], b: [f64; 3]) -> f64 {
    let [x, y, z] = [a[0] - b[0], a[1] - b[1], a[2] - b[2]];
    let square = x * x + y * y + z * z;
    // `hypot` is slow enough to hold up the window of a million bodies.
    if square.is_normal() {
        square.sqrt()
    } else {
        x.hypot(y).hypot(z)
    }
}

/// The value that `share` of the others lie below, in linear time. `None` if there is none.
pub(crate) fn quantile(values: impl Iterator<Item = f64>, share: f64) -> Option<f64> {
    let mut values: Vec<f64> = values.collect();
    let rank = (values.len().checked_sub(1)? as f64 * share) as usize;
    Some(*values.select_nth_unstable_by(rank, f64::total_cmp).1)
}
