//! A few rows of a picture: the share of one task.
//!
//! Bands have a fixed height, and each adds up its light in a fixed order. So a picture has the
//! same pixels on any number of threads.

use std::ops::Range;

use super::{
    Size,
    look::{Glow, Light, expose},
};

/// The height of every band but the last.
pub(super) const ROWS: usize = 8;

/// For each band, the indices of the shapes that reach into it.
#[derive(Debug, Default)]
pub(super) struct Bins(Vec<Vec<usize>>);

impl Bins {
    /// Sorts shapes into bands, given the top and the bottom of each.
    pub(super) fn fill(&mut self, size: Size, extents: impl Iterator<Item = [f32; 2]>) {
        let height = usize::from(size.height);
        self.0.resize_with(height.div_ceil(ROWS), Vec::new);
        self.0.iter_mut().for_each(Vec::clear);
        for (index, [top, bottom]) in extents.enumerate() {
            let rows = covered(top, bottom, 0..height);
            for bin in &mut self.0[rows.start / ROWS..rows.end.div_ceil(ROWS)] {
                bin.push(index);
            }
        }
    }

    /// The shapes of the band that starts at row `top`.
    pub(super) fn of(&self, top: usize) -> impl Iterator<Item = usize> {
        self.0[top / ROWS].iter().copied()
    }
}

/// The rows or columns `within` whose centres lie between two coordinates.
fn covered(low: f32, high: f32, within: Range<usize>) -> Range<usize> {
    let [start, end] = [low, high].map(|it| ((it + 0.5) as usize).clamp(within.start, within.end));
    start..end
}

/// The light at the centre of a pixel between two points that are [`ROWS`] pixels apart.
#[inline]
pub(super) fn between(first: f32, second: f32, pixel: usize) -> f32 {
    first + (second - first) * ((pixel as f32 + 0.5) / ROWS as f32)
}

/// The light on a band. Each row holds all its reds, then its greens, then its blues.
#[derive(Debug)]
pub(super) struct Band<'a> {
    light: &'a mut [f32],
    width: usize,
    rows: Range<usize>,
}

impl<'a> Band<'a> {
    pub(super) fn new(light: &'a mut [f32], width: usize, top: usize) -> Self {
        let rows = top..top + light.len() / (3 * width);
        Self { light, width, rows }
    }

    fn channels(&mut self, row: usize, columns: Range<usize>) -> [&mut [f32]; 3] {
        let row = &mut self.light[(row - self.rows.start) * 3 * self.width..];
        let (red, rest) = row.split_at_mut(self.width);
        let (green, blue) = rest.split_at_mut(self.width);
        [red, green, blue].map(|channel| &mut channel[columns.clone()])
    }

    /// Adds `light` round a centre, weighted by `shape` of the squared distance from there.
    #[inline]
    fn add_spot(
        &mut self,
        [x, y]: [f32; 2],
        radius: f32,
        light: Light,
        shape: impl Fn(f32) -> f32,
    ) {
        let columns = covered(x - radius, x + radius, 0..self.width);
        let left = columns.start as f32 + 0.5 - x;
        for row in covered(y - radius, y + radius, self.rows.clone()) {
            let down = row as f32 + 0.5 - y;
            let [red, green, blue] = self.channels(row, columns.clone());
            for (column, ((red, green), blue)) in red.iter_mut().zip(green).zip(blue).enumerate() {
                let across = left + column as i32 as f32;
                let weight = shape(across * across + down * down);
                *red += weight * light[0];
                *green += weight * light[1];
                *blue += weight * light[2];
            }
        }
    }

    pub(super) fn add_glow(&mut self, glow: &Glow) {
        let (per_core, per_halo) = (glow.core.powi(-2), glow.halo.powi(-2));
        self.add_spot(glow.centre, glow.halo, glow.light, |squared| {
            let falloff = 1.0 / (1.0 + squared * per_core);
            let rim = (1.0 - squared * per_halo).max(0.0);
            (0.97 * falloff * falloff + 0.03) * falloff * rim * rim * rim
        });
    }

    /// Adds a soft line, as spots less than a pixel apart. Lines that meet end to end leave no seam.
    pub(super) fn add_line(&mut self, from: [f32; 2], to: [f32; 2], radius: f32, light: Light) {
        let [across, down] = [to[0] - from[0], to[1] - from[1]];
        let length = (across * across + down * down).sqrt();
        let spots = (1.5 * length / radius) as u32 + 1;
        let light = light.map(|it| it * length / (spots as f32 * radius));
        let per_radius = radius.powi(-2);
        for spot in 0..spots {
            let along = (spot as f32 + 0.5) / spots as f32;
            let centre = [from[0] + along * across, from[1] + along * down];
            self.add_spot(centre, radius, light, |squared| {
                (1.0 - squared * per_radius).max(0.0).powi(2)
            });
        }
    }

    /// Adds light that changes evenly from the band's upper edge to its lower one. Each edge is
    /// laid out like a row.
    pub(super) fn add_gradient(&mut self, [upper, lower]: &[Vec<f32>; 2]) {
        for (row, light) in self.light.chunks_mut(3 * self.width).enumerate() {
            for ((light, &upper), &lower) in light.iter_mut().zip(upper).zip(lower) {
                *light += between(upper, lower, row);
            }
        }
    }

    /// Turns the light into pixels.
    pub(super) fn expose(&mut self, pixels: &mut [u32]) {
        for (row, pixels) in self.rows.clone().zip(pixels.chunks_mut(self.width)) {
            let [red, green, blue] = self.channels(row, 0..self.width);
            for (((pixel, red), green), blue) in pixels.iter_mut().zip(red).zip(green).zip(blue) {
                *pixel = expose([*red, *green, *blue]);
            }
        }
    }
}
