//! The bodies that pull, packed for vector loads.

use crate::physics::{LIGHT_GRAIN, Mass, Parallel, Position3D, Real};

/// The sources in a [`Group`]: a multiple of every kernel's lane count.
pub(super) const GROUP_LEN: usize = 16;

/// Sources side by side. Spare places hold no mass, and lie too far away to divide by zero.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub(super) struct Group<R> {
    pub(super) position: [[R; GROUP_LEN]; 3],
    pub(super) mass: [R; GROUP_LEN],
}

/// The bodies that pull, packed for vector loads. This is scratch: pack it again every step.
#[derive(Clone, Debug)]
pub(crate) struct Sources<R> {
    pub(super) groups: Vec<Group<R>>,
    pub(super) softening_squared: R,
    /// Whether a body's weight on itself may be infinite. If it is finite, it meets a distance of
    /// zero and does no harm.
    pub(super) must_skip_self: bool,
    len: usize,
    g: f64,
}

impl<R: Real> Sources<R> {
    /// Room for one source for each of `masses`, which must be those of the first rows.
    #[must_use]
    pub(crate) fn new(masses: &[Mass], g: f64, softening: f64) -> Self {
        let zeros = [R::default(); GROUP_LEN];
        let spare = Group {
            position: [[R::FAR; GROUP_LEN], zeros, zeros],
            mass: zeros,
        };
        let heaviest = masses.iter().fold(1.0, |most, it| (g * it.0).max(most));
        Self {
            groups: vec![spare; masses.len().div_ceil(GROUP_LEN)],
            softening_squared: R::from_f64(softening * softening),
            must_skip_self: heaviest / softening.powi(3) > R::MAX.sqrt(),
            len: masses.len(),
            g,
        }
    }

    /// Copies the sources from the first rows of the bodies.
    ///
    /// # Panics
    ///
    /// If there are fewer rows than sources.
    pub(crate) fn pack<P: Parallel>(&mut self, positions: &[Position3D<R>], masses: &[Mass]) {
        let (positions, masses, g) = (&positions[..self.len], &masses[..self.len], self.g);
        let pack_groups = |first: usize, groups: &mut [Group<R>]| {
            let positions = positions[first * GROUP_LEN..].chunks(GROUP_LEN);
            let masses = masses[first * GROUP_LEN..].chunks(GROUP_LEN);
            for ((group, positions), masses) in groups.iter_mut().zip(positions).zip(masses) {
                for (lane, (position, mass)) in positions.iter().zip(masses).enumerate() {
                    for axis in 0..3 {
                        group.position[axis][lane] = position.0[axis];
                    }
                    group.mass[lane] = R::from_f64(g * mass.0);
                }
            }
        };
        P::for_chunks(&mut self.groups, LIGHT_GRAIN / GROUP_LEN, pack_groups);
    }
}
