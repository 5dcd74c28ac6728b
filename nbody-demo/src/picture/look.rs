//! The artistic choices: colours, sizes and exposure.

use std::array;

use nbody_demo::Sprite;

use super::Size;

/// Red, green and blue light. It adds up, and has no upper limit.
pub(super) type Light = [f32; 3];

/// The colours from rest to [`TOP_SPEED`], evenly spaced. As with stars, blue is hot.
const RAMP: [Light; 6] = [
    [1.00, 0.36, 0.06],
    [1.00, 0.18, 0.07],
    [0.70, 0.12, 0.55],
    [0.16, 0.18, 1.00],
    [0.05, 0.36, 1.00],
    [0.12, 0.65, 1.00],
];
/// The speed at which the colour stops changing, in typical speeds.
pub(super) const TOP_SPEED: f32 = 2.1;
/// The light of empty space.
const BACKGROUND: Light = [0.0002, 0.0003, 0.0012];

/// With more bodies, a picture gets finer but no brighter, or its dense parts would all be white.
const BRIGHTEST_CROWD: f32 = 5000.0;
/// With more bodies, trails are too short and faint to be worth their time.
const MOST_WITH_TRAILS: usize = 50_000;

/// The colour of a body at this speed.
pub(super) fn colour(speed: f32) -> Light {
    let last = RAMP.len() - 1;
    // `min` also turns NaN into a number.
    let along = (speed.abs() / TOP_SPEED).min(1.0) * last as f32;
    let below = (along as usize).min(last - 1);
    let (from, to) = (RAMP[below], RAMP[below + 1]);
    array::from_fn(|channel| from[channel] + (to[channel] - from[channel]) * (along - below as f32))
}

/// The pixel that shows this much light. More light gets ever closer to white.
#[inline]
pub(super) fn expose(light: Light) -> u32 {
    // Adding 2^23 leaves a small number, rounded, in the low bits. Unlike `as`, that vectorises.
    const ROUNDER: f32 = 8_388_608.0;
    // Strong light of one colour spills into the others, as on film.
    let spill = 0.008 * (light[0] + light[1] + light[2]).powi(2);
    let level = |channel: usize| {
        let light = light[channel] + spill + BACKGROUND[channel];
        (255.0 * (light / (1.0 + light)).sqrt() + ROUNDER).to_bits() & 0xff
    };
    level(0) << 16 | level(1) << 8 | level(2)
}

/// A body as it is drawn: a bright core that falls off into a halo. Lengths are in pixels.
#[derive(Clone, Copy, Debug)]
pub(super) struct Glow {
    pub(super) centre: [f32; 2],
    pub(super) core: f32,
    pub(super) halo: f32,
    pub(super) light: Light,
    /// How many pixels' worth of that light go into the haze.
    pub(super) haze: f32,
}

/// How bodies are drawn: a few as large lamps with long trails, a crowd as fine dust.
///
/// Halos shrink as the crowd grows, so that their total area, and the time to draw them, hardly
/// depends on the number of bodies.
#[derive(Clone, Copy, Debug)]
pub(super) struct Look {
    size: Size,
    core: f32,
    halo: f32,
    haze: f32,
    brightness: f32,
    trail_brightness: f32,
    pub(super) has_trails: bool,
    /// Half the width of a trail, in pixels.
    pub(super) trail_radius: f32,
    /// How many pixels the average body moves while trails fade by a factor of e.
    pub(super) trail_length: f32,
}

impl Look {
    pub(super) fn new(size: Size, bodies: usize) -> Self {
        // Narrower than this, a body would flicker as it crosses from pixel to pixel.
        const FINEST_CORE: f32 = 0.7;
        let crowd = bodies.max(1) as f32;
        let unit = size.unit();
        let ideal_core = unit * 0.018 * crowd.powf(-0.22);
        let core = ideal_core.max(FINEST_CORE);
        // Brightness times area falls as `crowd^-0.66`, so the light of all bodies would grow.
        let excess = (crowd / BRIGHTEST_CROWD).max(1.0).powf(0.34);
        let dimming = (ideal_core / core).powi(2) / excess;
        Self {
            size,
            core,
            halo: (unit * 0.5 * crowd.powf(-0.38)).max(2.0),
            haze: 0.9 * crowd / (crowd + 100.0),
            brightness: 28.0 * crowd.powf(-0.22) * dimming,
            trail_brightness: 1.3 * crowd.powf(-0.27) * dimming,
            has_trails: bodies <= MOST_WITH_TRAILS,
            trail_radius: (core * 0.45).max(1.0),
            trail_length: unit * 1.5 * crowd.powf(-0.45),
        }
    }

    /// A body's place, in pixels from the top left. Not finite if it is behind the camera.
    pub(super) fn place(&self, sprite: &Sprite) -> [f32; 2] {
        [
            f32::from(self.size.width) / 2.0 + sprite.at.x * self.size.unit(),
            f32::from(self.size.height) / 2.0 - sprite.at.y * self.size.unit(),
        ]
    }

    /// Whether a place is within `margin` pixels of the picture.
    pub(super) fn shows(&self, [x, y]: [f32; 2], margin: f32) -> bool {
        (-margin..f32::from(self.size.width) + margin).contains(&x)
            && (-margin..f32::from(self.size.height) + margin).contains(&y)
    }

    /// `None` if no part of the body is in the picture.
    pub(super) fn glow(&self, sprite: &Sprite) -> Option<Glow> {
        let nearness = sprite.at.depth.recip().clamp(0.5, 2.0);
        let scale = nearness * (0.5 + 0.5 * sprite.mass.sqrt().sqrt()).min(5.0);
        // A small body gets fainter rather than finer than a pixel.
        let core = (self.core * scale).max(self.core.min(1.0));
        let brightness = self.brightness * scale * (self.core * scale / core);
        let glow = Glow {
            centre: self.place(sprite),
            core,
            halo: self.halo * core / self.core,
            light: colour(sprite.speed).map(|it| it * brightness),
            haze: self.haze * core * core,
        };
        self.shows(glow.centre, glow.halo).then_some(glow)
    }

    /// The light that a body leaves on each pixel that it passes.
    pub(super) fn trail_light(&self, sprite: &Sprite) -> Light {
        colour(sprite.speed).map(|it| it * self.trail_brightness)
    }
}
