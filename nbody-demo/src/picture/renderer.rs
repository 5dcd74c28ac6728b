//! From sprites to pixels.

use nbody_demo::Sprite;
use scheduler::{PerThread, label, parallel_for_mut};

use super::{
    Picture, Size,
    band::{Band, ROWS},
    glows::Glows,
    haze::Haze,
    look::Look,
    trails::Trails,
};

/// Draws bodies as glows that add up, coloured by speed, over their trails.
#[derive(Debug)]
pub(crate) struct Renderer {
    look: Look,
    trails: Trails,
    haze: Haze,
    glows: Glows,
    /// Where a thread adds up the light of one band.
    scratch: PerThread<Vec<f32>>,
    picture: Picture,
}

impl Renderer {
    /// A renderer for about this many bodies. A side of 0 pixels counts as 1.
    pub(crate) fn new(size: Size, bodies: usize) -> Self {
        let size = Size {
            width: size.width.max(1),
            height: size.height.max(1),
        };
        Self {
            look: Look::new(size, bodies),
            trails: Trails::new(size),
            haze: Haze::new(size),
            glows: Glows::default(),
            scratch: PerThread::new(),
            picture: Picture {
                size,
                pixels: vec![0; size.area()],
            },
        }
    }

    pub(crate) fn size(&self) -> Size {
        self.picture.size
    }

    /// Extends the trails to the sprites, which must keep their order from call to call. Returns
    /// how far they moved on average, in pixels. The cost does not depend on the picture's size.
    pub(crate) fn trace(&mut self, sprites: &[Sprite]) -> f32 {
        if !self.has_trails() {
            return 0.0;
        }
        self.trails.extend(&self.look, sprites)
    }

    pub(crate) fn has_trails(&self) -> bool {
        self.look.has_trails
    }

    pub(crate) fn clear_trails(&mut self) {
        self.trails.clear();
    }

    /// Draws the sprites over the trails traced so far, on the current pool.
    pub(crate) fn draw(&mut self, sprites: &[Sprite]) -> &Picture {
        let size = self.size();
        let width = usize::from(size.width);
        self.glows.fill(size, &self.look, sprites);
        self.haze.gather(&self.glows);

        let trails = self.trails.paint(&self.look);
        let draw_band = |start: usize, pixels: &mut [u32]| {
            self.scratch.with(Vec::new, |light| {
                trails[3 * start..][..3 * pixels.len()].clone_into(light);
                let mut band = Band::new(light, width, start / width);
                (self.glows.of(start / width)).for_each(|glow| band.add_glow(glow));
                band.add_gradient(&self.haze.edges(start / width, width));
                band.expose(pixels);
            });
        };
        let pixels = &mut self.picture.pixels;
        label("Draw", || parallel_for_mut(draw_band, pixels, width * ROWS));
        &self.picture
    }
}
