//! The 256 colours of a GIF. They come from the renderer's own ramp and serve every frame, so
//! that nothing flickers.

use super::{
    channels,
    look::{TOP_SPEED, colour, expose},
};

/// How many low bits of each channel the search for a colour ignores.
const IGNORED_BITS: u32 = 2;

#[derive(Debug)]
pub(super) struct Palette {
    colours: Vec<[u8; 3]>,
    /// The answers found so far, by the high bits of a colour.
    nearest: Vec<Option<u8>>,
}

impl Palette {
    pub(super) fn new() -> Self {
        let mut colours = vec![channels(expose([0.0; 3])), [255; 3]];
        // Where bodies of different speeds overlap, their light mixes to paler colours.
        for (hues, levels, paleness) in [(9_u8, 20_u8, 0.0), (5, 14, 0.3)] {
            for hue in 0..hues {
                let speed = TOP_SPEED * f32::from(hue) / f32::from(hues - 1);
                let tint = colour(speed).map(|it| it + (0.5 - it) * paleness);
                colours.extend((1..=levels).map(|level| {
                    // Finer steps in the dark, where most pixels are.
                    let shown = (f32::from(level) / (f32::from(levels) + 0.2)).powf(2.6);
                    channels(expose(tint.map(|it| it * shown / (1.0 - shown))))
                }));
            }
        }
        Self {
            colours,
            nearest: vec![None; 1 << (3 * (8 - IGNORED_BITS))],
        }
    }

    /// Red, green and blue of each colour in turn.
    pub(super) fn bytes(&self) -> &[u8] {
        self.colours.as_flattened()
    }

    /// The index of the colour that stands for a pixel.
    pub(super) fn index(&mut self, pixel: u32) -> u8 {
        let coarse = channels(pixel).map(|it| it >> IGNORED_BITS);
        let key = (coarse.iter()).fold(0, |key, &it| key << (8 - IGNORED_BITS) | usize::from(it));
        *self.nearest[key].get_or_insert_with(|| {
            let wanted = coarse.map(|it| it << IGNORED_BITS | 1 << (IGNORED_BITS - 1));
            let error = |colour: &[u8; 3]| -> u32 {
                let gaps = colour.iter().zip(wanted).map(|(a, b)| a.abs_diff(b));
                gaps.map(|gap| u32::from(gap).pow(2)).sum()
            };
            let best = (0..=u8::MAX)
                .zip(&self.colours)
                .min_by_key(|it| error(it.1));
            best.map_or(0, |(index, _)| index)
        })
    }
}
