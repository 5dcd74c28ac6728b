//! The bodies of one picture as glows, sorted by the bands that they reach into.

use nbody_demo::Sprite;
use scheduler::parallel_for_mut;

use super::{
    Size,
    band::Bins,
    look::{Glow, Look},
};

/// How many sprites one task prepares.
const BATCH: usize = 8192;

#[derive(Debug, Default)]
struct Batch {
    glows: Vec<Glow>,
    bins: Bins,
}

#[derive(Debug, Default)]
pub(super) struct Glows(Vec<Batch>);

impl Glows {
    pub(super) fn fill(&mut self, size: Size, look: &Look, sprites: &[Sprite]) {
        (self.0).resize_with(sprites.len().div_ceil(BATCH), Batch::default);
        let prepare = |start: usize, batches: &mut [Batch]| {
            for (Batch { glows, bins }, sprites) in batches
                .iter_mut()
                .zip(sprites[start * BATCH..].chunks(BATCH))
            {
                glows.clear();
                glows.extend(sprites.iter().filter_map(|it| look.glow(it)));
                let extent = |it: &Glow| [it.centre[1] - it.halo, it.centre[1] + it.halo];
                bins.fill(size, glows.iter().map(extent));
            }
        };
        parallel_for_mut(prepare, &mut self.0, 1);
    }

    /// Those that reach into the band that starts at row `top`, in the order of the sprites.
    pub(super) fn of(&self, top: usize) -> impl Iterator<Item = &Glow> {
        (self.0.iter()).flat_map(move |it| it.bins.of(top).map(|index| &it.glows[index]))
    }
}
