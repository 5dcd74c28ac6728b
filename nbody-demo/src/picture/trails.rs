//! The fading light that bodies leave behind.
//!
//! Trails fade with the distance that bodies move across the picture, not with time, so they look
//! alike in any units and at any dt. Strokes wait in a queue until a picture is wanted: in a long
//! run most fade away there, and never cost a pixel.

use std::collections::VecDeque;

use nbody_demo::Sprite;
use scheduler::{label, parallel_for_mut};

use super::{
    Size,
    band::{Band, Bins, ROWS},
    look::{Light, Look},
};

/// The queue is painted when it grows past this.
const MAX_STROKES: usize = 1 << 18;
/// The age at which a stroke is too faint to see.
const LIFETIME: f64 = 8.0;
/// Less light than this is set to 0, before it reaches the slow subnormal numbers.
const FAINTEST: f32 = 1e-6;

#[derive(Clone, Copy, Debug)]
struct Stroke {
    from: [f32; 2],
    to: [f32; 2],
    light: Light,
    born: f64,
}

#[derive(Debug)]
pub(super) struct Trails {
    size: Size,
    /// Where each body's trail ends.
    ends: Vec<[f32; 2]>,
    strokes: VecDeque<Stroke>,
    bins: Bins,
    /// Light fades by a factor of e for each unit of this clock.
    now: f64,
    /// The strokes painted so far, laid out as in a [`Band`], and the time that they show.
    light: Vec<f32>,
    painted: f64,
}

impl Trails {
    pub(super) fn new(size: Size) -> Self {
        Self {
            size,
            ends: Vec::new(),
            strokes: VecDeque::new(),
            bins: Bins::default(),
            now: 0.0,
            light: vec![0.0; 3 * size.area()],
            painted: 0.0,
        }
    }

    pub(super) fn clear(&mut self) {
        self.ends.clear();
        self.strokes.clear();
        self.painted = f64::NEG_INFINITY;
    }

    /// Extends each trail to its body. Returns the mean length added, in pixels.
    pub(super) fn extend(&mut self, look: &Look, sprites: &[Sprite]) -> f32 {
        // A straight line would say nothing true about the path of a body that jumped this far.
        let longest = self.size.unit() / 4.0;
        self.ends.resize(sprites.len(), [f32::NAN; 2]);
        let (mut moved, mut visible) = (0.0, 0_u32);
        for (sprite, end) in sprites.iter().zip(&mut self.ends) {
            let (from, to) = (*end, look.place(sprite));
            *end = to;
            let length = ((to[0] - from[0]).powi(2) + (to[1] - from[1]).powi(2)).sqrt();
            if length > 0.0 && (look.shows(from, 0.0) || look.shows(to, 0.0)) {
                moved += length.min(longest);
                visible += 1;
                if length < longest {
                    self.strokes.push_back(Stroke {
                        from,
                        to,
                        light: look.trail_light(sprite),
                        born: self.now,
                    });
                }
            }
        }
        let mean = moved / visible.max(1) as f32;
        // Fading by at most 1 keeps the newest strokes visible, however long they are.
        self.now += f64::from((mean / look.trail_length).min(1.0));
        while (self.strokes.front()).is_some_and(|it| self.now - it.born > LIFETIME) {
            self.strokes.pop_front();
        }
        if self.strokes.len() > MAX_STROKES {
            self.paint(look);
        }
        mean
    }

    /// The light of all trails, laid out as in a [`Band`].
    pub(super) fn paint(&mut self, look: &Look) -> &[f32] {
        let (width, radius) = (usize::from(self.size.width), look.trail_radius);
        let extents = self.strokes.iter().map(|Stroke { from, to, .. }| {
            [from[1].min(to[1]) - radius, from[1].max(to[1]) + radius]
        });
        self.bins.fill(self.size, extents);
        let fading = |since: f64| ((since - self.now) as f32).exp();
        let kept = fading(self.painted);
        let paint_band = |start: usize, light: &mut [f32]| {
            for light in &mut *light {
                *light = if *light > FAINTEST {
                    *light * kept
                } else {
                    0.0
                };
            }
            let top = start / (3 * width);
            let mut band = Band::new(light, width, top);
            for stroke in self.bins.of(top).map(|index| &self.strokes[index]) {
                let kept = fading(stroke.born);
                let light = stroke.light.map(|it| it * kept);
                band.add_line(stroke.from, stroke.to, radius, light);
            }
        };
        label("Trails", || {
            parallel_for_mut(paint_band, &mut self.light, 3 * width * ROWS)
        });
        self.strokes.clear();
        self.painted = self.now;
        &self.light
    }
}
