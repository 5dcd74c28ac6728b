//! The accelerations of all bodies, by either method.

use super::{
    Kernel, Mass, Method, Parallel, Position3D, Real, Settings,
    kernel::{Pairs, Sources},
    tree::TreeForces,
};

/// The accelerations of all bodies. The rows of the bodies that pull come first. This is scratch:
/// nothing carries over from one [`Forces::prepare`] to the next.
#[derive(Debug)]
pub struct Forces<R> {
    kernel: Kernel,
    sum: Sum<R>,
}

#[derive(Debug)]
enum Sum<R> {
    /// `pairs` serves the bodies that pull, if they are many. Any other body makes its own sum.
    Direct {
        sources: Sources<R>,
        pairs: Option<Pairs<R>>,
    },
    Tree(Box<TreeForces<R>>),
}

impl<R: Real> Forces<R> {
    /// `masses` are those of the bodies that pull.
    #[must_use]
    pub fn new(kernel: Kernel, masses: &[Mass], settings: &Settings) -> Self {
        let sum = match settings.method {
            Method::Direct => Sum::Direct {
                sources: Sources::new(masses, settings.g, settings.softening),
                pairs: Pairs::new(masses.len()),
            },
            Method::Tree => Sum::Tree(Box::new(TreeForces::new(masses.len(), settings))),
        };
        Self { kernel, sum }
    }

    /// Does the work that the bodies share, for these positions of all rows.
    pub fn prepare<P: Parallel>(&mut self, positions: &[Position3D<R>], masses: &[Mass]) {
        match &mut self.sum {
            Sum::Direct { sources, pairs } => {
                sources.pack::<P>(positions, masses);
                if let Some(pairs) = pairs {
                    pairs.sum::<P>(self.kernel, sources);
                }
            }
            Sum::Tree(tree) => tree.sum::<P>(self.kernel, positions, masses),
        }
    }

    /// Writes the accelerations of `targets`, the bodies from row `first` on, to the start of `out`.
    ///
    /// # Panics
    ///
    /// If `out` is shorter than `targets`, or the rows were not prepared.
    pub fn accelerate(&self, first: usize, targets: &[Position3D<R>], out: &mut [[R; 3]]) {
        let out = &mut out[..targets.len()];
        match &self.sum {
            Sum::Direct { sources, pairs } => {
                let done = pairs.as_ref().map_or(0, |it| it.read(first, out));
                if done < targets.len() {
                    let (targets, out) = (&targets[done..], &mut out[done..]);
                    self.kernel.accelerate(sources, first + done, targets, out);
                }
            }
            Sum::Tree(tree) => tree.read(first, out),
        }
    }
}
